"""Multilabel classification."""

from dashboard.tasks.multilabel.task import TASK

__all__ = ["TASK"]
