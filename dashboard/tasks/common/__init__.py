"""Building blocks shared by several tasks, or by a task and a page. None refers to a task by name."""
