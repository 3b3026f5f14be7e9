"""What a task must say for the Present page to be built around it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Block, Drawn, Side
from dashboard.display.charts.crowd import Segment
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_stops, threshold_text
from metrics.ranking import Ranking

TENTHS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


@dataclass(frozen=True, eq=False)
class Listing:
    rows: np.ndarray
    """Positions in the predictions, in the order to show them."""
    added: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By header, a value for each of `rows` that the file may lack."""
    columns_as_filed: bool = False
    """Otherwise the truth comes first, and the models' own columns last."""


@dataclass(frozen=True, eq=False)
class Slider:
    """The story's slider. Its stops are round, so that a report gives away no row's score."""

    name: str
    """Tells this slider's scenarios from those of any other."""
    label: str
    question: str
    ends: tuple[str, str]
    values: Sequence[float]
    value: float
    on_release: Apply
    text: Callable[[float], str] = formatting.exact
    place: Callable[[float], float] | None = None
    marks: Sequence[Mark] = ()
    filled: Side = "right"


@dataclass(frozen=True, eq=False)
class StoryFrame:
    """The story at one position of the slider."""

    lead: str
    sizes: Sequence[float]
    """The rows in each group."""
    summaries: Mapping[type, Any] = field(default_factory=dict)
    """Those that the slider changes, by type."""
    slots: Mapping[str, Any] = field(default_factory=dict)
    """For the story's own blocks. A "total" joins the scenarios' table."""


@dataclass(frozen=True, eq=False)
class Story:
    groups: Sequence[Segment]
    at: Callable[[float], StoryFrame]
    slider: Slider | None
    metrics: Sequence[str]
    """The keys that are shown until the user chooses some."""
    details: Sequence[Drawn]
    """The matrix and the curves."""
    examples: Callable[[], Listing]
    """The mistakes that are most worth a look."""
    opening: Sequence[Drawn] = ()
    """What the first sentence assumes or leads to, for the first screen."""
    controls: Sequence[Block] = ()
    """For what only the presenter can say, such as what is close enough."""
    unanswered: str = ""
    """Asks for that, until it has been said."""
    consequences: Sequence[Drawn] = ()
    """The money in full."""
    total: str = ""
    """What the slot "total" is called."""
    rarest_share: float = 1.0
    remark: str = ""
    """Goes under the metrics."""
    sentences: Mapping[str, str] = field(default_factory=dict)
    """By key, for a metric that this task words in a way of its own."""

    @cached_property
    def now(self) -> StoryFrame:
        return self.at(self.slider.value if self.slider else 0.0)


def in_ten(share: float) -> str:
    """So many "in ten" where that is true and close, and else a percentage."""
    tenths = math.floor(10 * share + 1e-9)
    return (
        f"{TENTHS[tenths - 1]} in ten"
        if 0 < tenths < 10 and share - tenths / 10 < 0.015
        else formatting.percent(share) + " of"
    )


def ranking_slider(ranking: Ranking, **parts: Any) -> Slider:
    """A slider over a ranking's scores."""
    return Slider(values=round_stops(ranking), text=lambda value: threshold_text(ranking, value), **parts)
