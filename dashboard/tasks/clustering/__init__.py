"""Clustering, evaluated against known classes."""

from dashboard.tasks.clustering.task import TASK

__all__ = ["TASK"]
