"""Binary classification."""

from dashboard.tasks.binary.task import TASK

__all__ = ["TASK"]
