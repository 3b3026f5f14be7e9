"""The catalogue of metrics, which drives the picker, tooltips, glossary, JSON keys and property tests."""

from metrics.catalogue.index import CATALOGUE, for_task, resolve_key, search
from metrics.catalogue.record import TASKS, Metric, TaskName

__all__ = ["CATALOGUE", "TASKS", "Metric", "TaskName", "for_task", "resolve_key", "search"]
