"""An icon array of 1,000 squares, each coloured by its outcome."""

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

GRID_COLUMNS, GRID_ROWS = 40, 25
SQUARES = GRID_COLUMNS * GRID_ROWS
MIN_RARE_COUNT = 10
MAX_POPULATION = 10**9


@dataclass(frozen=True)
class Segment:
    """One outcome in the icon array."""

    key: str
    name: str
    meaning: str
    colour: str
    hatch: str = ""
    """A plotly fill pattern, so that colour is not the only cue for errors."""


def icon_array_population(rarest_share: float) -> int:
    """Return the population to scale counts to: 1,000, or a larger power of ten for a rare outcome."""
    if not rarest_share > 0:
        return SQUARES
    return min(
        max(10 ** math.ceil(math.log10(MIN_RARE_COUNT / rarest_share) - 1e-9), SQUARES), MAX_POPULATION
    )


def apportioned(sizes: Sequence[float], population: int) -> list[int]:
    """Split `population` into integers proportional to `sizes`, by the largest remainder method."""
    quotas = [population * size / sum(sizes) for size in sizes]
    counts = [math.floor(quota) for quota in quotas]
    for i in sorted(range(len(sizes)), key=lambda i: counts[i] - quotas[i])[: population - sum(counts)]:
        counts[i] += 1
    return counts


def _outline(start: int, end: int) -> tuple[list[int], list[int]]:
    """Return the polygon around squares `start` to `end`, which fill each column from the top."""
    if start == end:
        return [], []
    (left, top), (right, bottom) = divmod(start, GRID_ROWS), divmod(end - 1, GRID_ROWS)
    if left == right:
        return [left, left + 1, left + 1, left], [top, top, bottom + 1, bottom + 1]
    return (
        [left, left + 1, left + 1, right + 1, right + 1, right, right, left],
        [top, top, 0, 0, bottom + 1, bottom + 1, GRID_ROWS, GRID_ROWS],
    )


def icon_array_frame(groups: Sequence[Segment], sizes: Sequence[float], population: int) -> dict[str, Any]:
    """Return the slot values for `icon_array_chart`. Each segment's count is in the slot `KEY_of_crowd`."""
    numbers = apportioned(sizes, population)
    ends = [min(end, SQUARES) for end in accumulate(numbers)]
    frame: dict[str, Any] = {"in_crowd": f"in every {formatting.count(population)}"}
    not_drawn = []
    for group, size, number, start, end in zip(groups, sizes, numbers, [0, *ends], ends, strict=False):
        frame[f"{group.key}_x"], frame[f"{group.key}_y"] = _outline(start, end)
        frame[f"{group.key}_of_crowd"] = "less than 1" if size and not number else formatting.count(number)
        frame[f"{group.key}_legend"] = f"{group.name}: {frame[f'{group.key}_of_crowd']}"
        if number > end - start:
            not_drawn.append(f"{formatting.count(number - (end - start))} more {group.name.lower()}")
    frame["crowd_caption"] = f"Each square is 1 in {formatting.count(population)}."
    if not_drawn:
        frame["crowd_caption"] += f" Not shown: {phrases.listed(not_drawn)}."
    return frame


def icon_array_chart(title: str, groups: Sequence[Segment]) -> Chart:
    """Return the live icon array.

    For speed, a few polygons move behind a fixed grid that divides them into squares.
    """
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
    lines = [
        *((x, 0, x, GRID_ROWS) for x in range(GRID_COLUMNS + 1)),
        *((0, y, GRID_COLUMNS, y) for y in range(GRID_ROWS + 1)),
    ]
    grid = theme.segments(lines, theme.PAGE)
    layout = theme.layout(
        theme.bare_axis(0, GRID_COLUMNS),
        theme.bare_axis(GRID_ROWS, 0),
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
    )
    numbers = {
        "Outcome": [group.name for group in groups],
        title: [Slot(f"{group.key}_of_crowd") for group in groups],
    }
    return Chart(
        title,
        Slot("crowd_caption"),
        [*areas, grid],
        layout,
        None,
        aspect=GRID_COLUMNS / GRID_ROWS,
        export_columns=numbers,
    )


def icon_array_svg(title: str, groups: Sequence[Segment], frame: Mapping[str, Any]) -> Html:
    """Return the icon array for one frame as static SVG, which needs no JavaScript."""

    def area(group: Segment) -> Markup:
        corners = " ".join(map("{},{}".format, frame[f"{group.key}_x"], frame[f"{group.key}_y"]))
        colour, _, opacity = group.colour.partition("/")
        return tag("polygon", points=corners, style=f"fill:{colour};opacity:{opacity or 1}")

    lines = [
        *(f"M{x},0V{GRID_ROWS}" for x in range(GRID_COLUMNS + 1)),
        *(f"M0,{y}H{GRID_COLUMNS}" for y in range(GRID_ROWS + 1)),
    ]
    grid = tag("path", d="".join(lines), style=f"stroke:{theme.PAGE};stroke-width:0.15")
    picture = tag(
        "svg",
        *map(area, groups),
        grid,
        viewBox=f"0 0 {GRID_COLUMNS} {GRID_ROWS}",
        role="img",
        aria_label=title,
    )
    head, caption = (
        tag("span", title, class_="be-title"),
        tag("figcaption", frame["crowd_caption"], class_="be-caption"),
    )
    return Html(tag("figure", head, picture, caption, class_="be-chart"))
