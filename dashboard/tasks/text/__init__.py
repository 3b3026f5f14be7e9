"""Text generation."""

from dashboard.tasks.text.task import TASK

__all__ = ["TASK"]
