"""Out of every 1,000: a square for each, coloured by what becomes of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from markupsafe import Markup

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Html, Slot
from dashboard.display.live.markup import tag

ACROSS, DOWN = 40, 25
SQUARES = ACROSS * DOWN
ENOUGH_TO_SEE = 10
LARGEST_CROWD = 10**9


@dataclass(frozen=True)
class Segment:
    key: str
    name: str
    meaning: str
    colour: str
    hatch: str = ""
    """A plotly pattern, as a second cue for the mistakes."""


def crowd_size(rarest_share: float) -> int:
    """1,000, or the power of ten at which the rare rows can be counted."""
    if not rarest_share > 0:
        return SQUARES
    return min(max(10 ** math.ceil(math.log10(ENOUGH_TO_SEE / rarest_share) - 1e-9), SQUARES), LARGEST_CROWD)


def apportioned(sizes: Sequence[float], crowd: int) -> list[int]:
    """Whole numbers in proportion to `sizes` that add up to `crowd`: the largest remainders round up."""
    exact = [crowd * size / sum(sizes) for size in sizes]
    whole = [math.floor(each) for each in exact]
    for i in sorted(range(len(sizes)), key=lambda i: whole[i] - exact[i])[: crowd - sum(whole)]:
        whole[i] += 1
    return whole


def _outline(start: int, end: int) -> tuple[list[int], list[int]]:
    """Around the squares from `start` to `end`, which fill each column from the top."""
    if start == end:
        return [], []
    (left, top), (right, bottom) = divmod(start, DOWN), divmod(end - 1, DOWN)
    if left == right:
        return [left, left + 1, left + 1, left], [top, top, bottom + 1, bottom + 1]
    return (
        [left, left + 1, left + 1, right + 1, right + 1, right, right, left],
        [top, top, 0, 0, bottom + 1, bottom + 1, DOWN, DOWN],
    )


def crowd_frame(groups: Sequence[Segment], sizes: Sequence[float], crowd: int) -> dict[str, Any]:
    """The slots of `crowd_chart`, and each group's number as `KEY_of_crowd`."""
    numbers = apportioned(sizes, crowd)
    ends = [min(end, SQUARES) for end in accumulate(numbers)]
    frame: dict[str, Any] = {"in_crowd": f"in every {formatting.count(crowd)}"}
    beyond = []
    for group, size, number, start, end in zip(groups, sizes, numbers, [0, *ends], ends, strict=False):
        frame[f"{group.key}_x"], frame[f"{group.key}_y"] = _outline(start, end)
        frame[f"{group.key}_of_crowd"] = "under 1" if size and not number else formatting.count(number)
        frame[f"{group.key}_legend"] = f"{group.name}: {frame[f'{group.key}_of_crowd']}"
        if number > end - start:
            beyond.append(f"{formatting.count(number - (end - start))} more {group.name.lower()}")
    frame["crowd_caption"] = "Each square is one of them." + f" Not drawn: {phrases.listed(beyond)}." * bool(
        beyond
    )
    return frame


def crowd_chart(title: str, groups: Sequence[Segment]) -> Chart:
    """A few outlines move behind a still grid, which cuts them into squares."""
    areas = [
        theme.trace(
            Slot(f"{group.key}_x"),
            Slot(f"{group.key}_y"),
            "none",
            name=Slot(f"{group.key}_legend"),
            fill="toself",
            fillcolor=group.colour,
            fillpattern={
                "shape": group.hatch,
                "size": 5,
                "solidity": 0.18,
                "bgcolor": group.colour,
                "fgcolor": theme.PAGE,
            },
        )
        for group in groups
    ]
    lines = [*((x, 0, x, DOWN) for x in range(ACROSS + 1)), *((0, y, ACROSS, y) for y in range(DOWN + 1))]
    grid = theme.segments(lines, theme.PAGE)
    layout = theme.layout(
        theme.bare_axis(0, ACROSS), theme.bare_axis(DOWN, 0), margin={"l": 0, "r": 0, "t": 0, "b": 0}
    )
    numbers = {
        "Outcome": [each.name for each in groups],
        title: [Slot(f"{each.key}_of_crowd") for each in groups],
    }
    return Chart(
        title, Slot("crowd_caption"), [*areas, grid], layout, None, aspect=ACROSS / DOWN, numbers=numbers
    )


def crowd_picture(title: str, groups: Sequence[Segment], frame: Mapping[str, Any]) -> Html:
    """The same picture at one frame, as SVG that needs no script."""

    def area(group: Segment) -> Markup:
        corners = " ".join(map("{},{}".format, frame[f"{group.key}_x"], frame[f"{group.key}_y"]))
        colour, _, opacity = group.colour.partition("/")
        return tag("polygon", points=corners, style=f"fill:{colour};opacity:{opacity or 1}")

    lines = [*(f"M{x},0V{DOWN}" for x in range(ACROSS + 1)), *(f"M0,{y}H{ACROSS}" for y in range(DOWN + 1))]
    grid = tag("path", d="".join(lines), style=f"stroke:{theme.PAGE};stroke-width:0.15")
    picture = tag(
        "svg", *map(area, groups), grid, viewBox=f"0 0 {ACROSS} {DOWN}", role="img", aria_label=title
    )
    head, caption = (
        tag("span", title, class_="be-title"),
        tag("figcaption", frame["crowd_caption"], class_="be-caption"),
    )
    return Html(tag("figure", head, picture, caption, class_="be-chart"))
