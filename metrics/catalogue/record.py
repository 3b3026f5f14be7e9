"""What the catalogue knows about one metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

import numpy as np

Values = TypeVar("Values", float, np.ndarray)
TaskName = Literal["binary", "multiclass", "multilabel", "regression", "clustering", "text"]
TASKS: tuple[TaskName, ...] = get_args(TaskName)
Task = TaskName
"""Another name for it, which programs may import."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    key: str
    name: str
    chinese: str
    formula: str
    """Plain text with Unicode signs, so that it reads the same in a tooltip, a terminal and a report."""
    range: tuple[float, float]
    direction: Literal["higher", "lower", "zero", "none"]
    """Which way is better; "zero" for a signed error, "none" for a description."""
    unit: Literal["share", "number", "count", "target"]
    """A share may be shown in percent; "target" is the unit of the predicted quantity."""
    meaning: str
    use: str
    pitfall: str
    chance: str
    """What a model with no skill gets, in words."""
    tasks: tuple[TaskName, ...]
    reads: Mapping[type, Callable[[Any], float]] = field(compare=False)
    """For each kind of summary that can give this metric, the function that takes it there."""
    lesson: str
    aliases: tuple[str, ...] = ()
    headline: tuple[TaskName, ...] = ()
    """The tasks whose first short list of metrics has this one."""
    on_request: bool = False
    """Too slow, or in need of a download, to be computed unasked."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.key, self.name, self.chinese, *self.aliases

    def merit(self, value: Values) -> Values:
        """The value turned so that higher is better, whichever way the metric runs."""
        if self.direction == "higher":
            return value
        return -abs(value) if self.direction == "zero" else -value
