"""`Evaluation` and the `Task` record; intervals, groups, comparisons and findings for any task."""

from dashboard.evaluation.cache import cached, cached_latest, cached_up_to
from dashboard.evaluation.core import (
    CalibrationData,
    Evaluation,
    OneVsRest,
    OperatingPoint,
    Script,
    Summary,
    Task,
)

__all__ = [
    "CalibrationData",
    "Evaluation",
    "OneVsRest",
    "OperatingPoint",
    "Script",
    "Summary",
    "Task",
    "cached",
    "cached_latest",
    "cached_up_to",
]
