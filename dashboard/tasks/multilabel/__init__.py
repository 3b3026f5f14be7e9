"""Any number of labels for each row."""

from dashboard.tasks.multilabel.task import TASK

__all__ = ["TASK"]
