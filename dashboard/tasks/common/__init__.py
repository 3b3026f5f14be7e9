"""Pieces that several tasks, or a task and a page, build from. None knows a task by name."""
