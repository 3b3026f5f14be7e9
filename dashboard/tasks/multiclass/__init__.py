"""One class of several for each row."""

from dashboard.tasks.multiclass.task import TASK

__all__ = ["TASK"]
