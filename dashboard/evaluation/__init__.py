"""`Evaluation` and the `Task` record; intervals, groups, comparisons and findings for any task."""
