"""The content that each task provides for the Present page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Block, HtmlBlock, Side
from dashboard.display.charts.icon_array import Segment
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_stops, threshold_text
from metrics.ranking import Ranking


@dataclass(frozen=True, eq=False)
class RowSelection:
    """A selection of rows to show in a table."""

    rows: np.ndarray
    """Positions in the predictions, in display order."""
    computed_columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Computed columns by header, with one value for each of `rows`."""
    keep_column_order: bool = False
    """Keep the file's column order. Otherwise the truth comes first and the models' columns last."""


@dataclass(frozen=True, eq=False)
class Slider:
    """The slider of the Present page. Its stops are round numbers, so a report reveals no row's score."""

    name: str
    """Identifies the slider in saved scenarios."""
    label: str
    question: str
    end_labels: tuple[str, str]
    values: Sequence[float]
    value: float
    on_release: Apply
    format: Callable[[float], str] = formatting.exact
    place: Callable[[float], float] | None = None
    marks: Sequence[Mark] = ()
    filled: Side = "right"


@dataclass(frozen=True, eq=False)
class StoryFrame:
    """The content that depends on the slider, at one of its positions."""

    lead: str
    sizes: Sequence[float]
    """The number of rows in each of the story's `groups`."""
    summaries: Mapping[type, Any] = field(default_factory=dict)
    """The metric summaries that the slider changes, by type."""
    slots: Mapping[str, Any] = field(default_factory=dict)
    """Values for the story's own blocks. "total" and "total_range" also appear in the scenario table."""


@dataclass(frozen=True, eq=False)
class Story:
    """One task's result, explained for a lay reader."""

    groups: Sequence[Segment]
    """The outcomes that the rows are divided into, such as caught and missed."""
    frame_at: Callable[[float], StoryFrame]
    slider: Slider | None
    metrics: Sequence[str]
    """The keys of the default metrics."""
    details: Sequence[HtmlBlock]
    """Technical charts, such as the confusion matrix and the curves."""
    examples: Callable[[], RowSelection]
    """Returns the worst errors."""
    opening: Sequence[HtmlBlock] = ()
    """Blocks that follow the lead sentence on the first screen, such as its assumptions."""
    controls: Sequence[Block] = ()
    """Inputs that only the presenter can provide, such as the acceptable error."""
    prompt: str = ""
    """Asks the presenter to fill in `controls`. Empty once that is done."""
    cost_section: Sequence[HtmlBlock] = ()
    total_label: str = ""
    """The label of the slot "total"."""
    rarest_share: float = 1.0
    """The share of the rarest class, which sets the scale of the main picture."""
    metrics_note: str = ""
    sentences: Mapping[str, str] = field(default_factory=dict)
    """Templates that replace the usual explanation of a metric, by key."""

    @cached_property
    def current(self) -> StoryFrame:
        return self.frame_at(self.slider.value if self.slider else 0.0)


def ranking_slider(ranking: Ranking, **fields: Any) -> Slider:
    """Return a slider over the ranking's scores."""
    return Slider(values=round_stops(ranking), format=lambda value: threshold_text(ranking, value), **fields)
