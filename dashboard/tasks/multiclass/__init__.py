"""Multiclass classification."""

from dashboard.tasks.multiclass.task import TASK

__all__ = ["TASK"]
