"""Two classes, and a threshold between them."""

from dashboard.tasks.binary.task import TASK

__all__ = ["TASK"]
