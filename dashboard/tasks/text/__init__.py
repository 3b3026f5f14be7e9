"""Generated text."""

from dashboard.tasks.text.task import TASK

__all__ = ["TASK"]
