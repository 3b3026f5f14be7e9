"""Regression."""

from dashboard.tasks.regression.task import TASK

__all__ = ["TASK"]
