"""What a page shows, as plain values. `ui` turns them into Streamlit, and `report` into one HTML file.

A `str` in a block is always text, whatever it holds. Only `markupsafe.Markup` is taken as HTML.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from dashboard.display.formatting import NO_UNIT
from dashboard.display.live.stops import Stops
from dashboard.display.live.wire import Slot
from dashboard.phrases import Affixes
from dashboard.progress import Progress
from dashboard.settings import Option, Settings

if TYPE_CHECKING:
    import pandas as pd

Apply = Callable[[Settings, Any], Settings]
"""What a control does: the settings and the control's new value give the new settings."""


Text = str | Slot
Side = Literal["left", "right"]
Tone = Literal[
    "lead", "plain", "caption", "default", "info", "warning", "error", "better", "no-better", "unsure"
]


# Blocks that are drawn as HTML, the same in the app and in the report.


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2, 3] = 2
    reveal: bool = False
    """Scroll to it when a click has just brought it up, as it may be far from what was clicked."""


@dataclass(frozen=True)
class Sentence:
    """A paragraph. The page's answer is its "lead"."""

    text: Text
    tone: Tone = "plain"
    more: Link | None = None
    """Ends a fixed text, wherever the link can be followed."""


@dataclass(frozen=True)
class Conclusion:
    """A short headline, then the numbers behind it, then the method in a "Details" fold."""

    headline: Text
    numbers: Text = ""
    details: Text = ""
    tone: Tone = "lead"
    """The style of the headline."""


@dataclass(frozen=True)
class Html:
    """Our own markup, for what no other block can show. Give it `Markup`, or a slot that holds some."""

    markup: Text


@dataclass(frozen=True)
class Tile:
    label: str
    value: Text
    detail: Text = ""
    key: str = ""
    """Goes in `data-metric`. A catalogue key also brings the tooltip and the link to the glossary."""
    colour: str = ""
    """A colour of the theme, shown as a dot before the label."""
    interval: Slot | None = None
    """For one that is quick enough to follow the slider; see `Tiles.intervals` for the others."""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]
    intervals: Callable[[Progress], Mapping[str, tuple[str, str]]] | None = None
    """By key, a short text and its explanation. Called once the rest of the page is on show."""
    wide: bool = False
    """For details that are whole sentences."""


@dataclass(frozen=True)
class Button:
    label: str
    apply: Callable[[Settings], Settings]
    hint: str = ""


@dataclass(frozen=True)
class Switch:
    """A few choices side by side, as value: label."""

    label: str
    choices: Mapping[Any, str]
    value: Any
    apply: Apply

    @classmethod
    def of(cls, label: str, option: Option[str], value: str) -> Switch:
        """For an option whose values are words that can stand as their own labels."""
        return cls(label, {each: each for each in option.among}, value, option.apply)


@dataclass(frozen=True)
class Link:
    """Leads to another page of the app ("" is Explore) without losing the loaded data."""

    label: str
    page: str
    query: Mapping[str, str] = field(default_factory=dict)
    rel: Literal["prev", "next"] | None = None


@dataclass(frozen=True)
class Cell:
    """A table cell with more to it than its text."""

    text: Text
    strong: bool = False
    key: str = ""
    hint: str = ""
    colour: str = ""
    """A colour of the theme, shown as a dot before the text."""


@dataclass(frozen=True)
class Table:
    """A small table. For a file's rows, or more than about a hundred, use `Rows`."""

    header: Sequence[str]
    rows: Sequence[Sequence[Text | Cell | Button | Link]]
    title: str = ""
    caption: Text = ""
    words: Sequence[int] = (0,)
    """The columns that hold words, and so are set to the left."""
    unseen: bool = False
    """For screen readers alone, beside a chart that shows the same."""
    whole: bool = False
    """Shown at its full height, where a long table would scroll."""


@dataclass(frozen=True)
class Preview:
    """The first rows of a file, with a control in each column's header."""

    frame: pd.DataFrame
    controls: Sequence[Select]
    """One for each column, with strings as values. A column whose value is not empty is highlighted."""
    caption: str = ""


@dataclass(frozen=True)
class Grip:
    """Lets a chart move the slider: a press or a drag goes to the stop whose point (x, y) is nearest."""

    x: Slot | None = None
    y: Slot | None = None


@dataclass(frozen=True)
class Chart:
    """A plotly figure as plain data. Any value in it may be a `Slot`; scatter traces move fastest."""

    title: str
    caption: Text
    data: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any]
    height: int | None = 320
    """None makes it follow the width."""
    grip: Grip | None = None
    on_click: Apply | None = None
    """Given the (x, y) of a click, in the units of the axes."""
    click_hint: str = ""
    """Ends the caption, where there is an app to answer a click."""
    switch: Switch | None = None
    aspect: float = 1.0
    """Width over height, where `height` is None."""
    numbers: Mapping[str, Any] | None = None
    """For its CSV, as columns by header, where the traces are shapes or not in the data's own units."""


@dataclass(frozen=True)
class Track:
    """Where a panel's slider goes. A chart `above` it, with x from 0 to 1, lines up with the handle."""

    above: Chart | None = None
    switch: Switch | None = None
    ends: tuple[str, str] | None = None
    """What each end means. Such a track stays at the foot of the screen while the blocks above it scroll."""
    filled: Side = "right"
    """The coloured side of the handle. A threshold flags what lies to its right."""


@dataclass(frozen=True)
class Grid:
    """Equal columns of at least `least` pixels, wrapping on a narrow screen. A list in it is one column."""

    blocks: Sequence[Drawn | Sequence[Drawn]]
    least: int = 280


@dataclass(frozen=True)
class Inline:
    """Small blocks in one line, which wraps."""

    blocks: Sequence[Drawn]


Drawn = (
    Heading
    | Sentence
    | Conclusion
    | Html
    | Tiles
    | Button
    | Switch
    | Link
    | Table
    | Preview
    | Chart
    | Track
    | Grid
    | Inline
)


@dataclass(frozen=True)
class LowerHandle:
    """A second handle on a panel's track, which stays at or under the first."""

    label: str
    value: float
    on_release: Apply
    sums: Mapping[str, Literal["count", "percent", "money"]]
    """The slots that follow both handles, and how each is written. A frame gives them with `both_handles`."""
    currency: Affixes = NO_UNIT


@dataclass(frozen=True)
class Panel:
    """Blocks that follow a slider while it is dragged."""

    key: str
    stops: Stops
    value: float
    """Need not be one of the stops: its frame is worked out exactly."""
    blocks: Sequence[Drawn | Later]
    """A `Later` among them may give only words and tables. It dims while it is out of date."""
    label: str = "Threshold"
    on_release: Apply | None = None
    """Without it Python never hears of a move, and a typed value snaps to a stop."""
    typed: bool = True
    """Whether there is a box to type the value in."""
    lower: LowerHandle | None = None


# Blocks that need Streamlit. The report leaves them out.


@dataclass(frozen=True)
class Select:
    """One of many choices, as value: label."""

    label: str
    choices: Mapping[Any, str]
    value: Any
    apply: Apply
    hint: str = ""
    caption: str = ""


def choice(
    label: str, choices: Mapping[Any, str], value: Any, apply: Apply, letters: int = 110
) -> Switch | Select:
    """Side by side where the choices fit in so many letters."""
    fits = sum(len(text) + 3 for text in choices.values()) <= letters
    return (Switch if fits else Select)(label, choices, value, apply)


@dataclass(frozen=True)
class MultiSelect:
    label: str
    choices: Mapping[Any, str]
    value: Sequence[Any]
    apply: Apply
    hint: str = ""
    most: int | None = None
    placeholder: str = "None"
    select_all: bool = False
    """Offer to select every choice that matches what is typed."""


@dataclass(frozen=True)
class Number:
    label: str
    value: float | None
    apply: Apply
    hint: str = ""


@dataclass(frozen=True)
class TextBox:
    label: str
    value: str
    apply: Apply
    placeholder: str = ""
    lines: int = 1
    hint: str = ""


@dataclass(frozen=True)
class Toggle:
    label: str
    value: bool
    apply: Apply
    hint: str = ""


@dataclass(frozen=True)
class Rows:
    """A scrolling, sortable table. Keep it to about a thousand rows, and offer a download for the rest."""

    frame: pd.DataFrame
    index: bool = True


@dataclass(frozen=True)
class Download:
    label: str
    file_name: str
    make: Callable[[], bytes]
    """Called on the click, not before."""
    primary: bool = False


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "python"


@dataclass(frozen=True)
class Needs:
    """Says what a page lacks in this data, and offers a sample that has it."""

    text: str
    sample: str


@dataclass(frozen=True)
class Remove:
    """A button that takes one source out of the data; with `waiting`, out of data that did not open."""

    source: str
    waiting: bool = False


@dataclass(frozen=True)
class TuningFile:
    """An uploader for a file of rows that choose the threshold."""

    label: str


# Blocks that hold others.


@dataclass(frozen=True)
class Bar:
    """Controls side by side."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Fold:
    """Folded away, and built only while it is open."""

    title: str
    build: Callable[[], Sequence[Block]]
    open: bool = False


@dataclass(frozen=True)
class Later:
    """Slow work: done once the rest of the page is on show, under a progress bar if it takes a while."""

    build: Callable[[Progress], Sequence[Block]]
    rerun: bool = False
    """The work changes what the rest of the page shows, so the page is drawn again once it succeeds."""


@dataclass(frozen=True)
class Settled:
    """Depends on the slider, but only Python can update it; so it dims during a drag."""

    blocks: Sequence[Block]


Control = Select | MultiSelect | Number | TextBox | Toggle
Block = (
    Drawn
    | Panel
    | Control
    | Rows
    | Download
    | Code
    | Needs
    | Remove
    | TuningFile
    | Bar
    | Fold
    | Later
    | Settled
)
