"""One record for each metric. The picker, tooltips, glossary, JSON keys and property tests all read it."""

from metrics.catalogue.index import CATALOGUE, for_task, key_of, search
from metrics.catalogue.record import TASKS, Metric, Task, TaskName

__all__ = ["CATALOGUE", "TASKS", "Metric", "Task", "TaskName", "for_task", "key_of", "search"]
