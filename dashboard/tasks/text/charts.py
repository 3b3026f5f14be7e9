"""The spread of the rows' scores, and the map of one row's tokens."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart
from dashboard.tasks.text.language_models import Embedded
from metrics.catalogue import Metric
from metrics.text import Transport
from metrics.text.embeddings import BertScore

MOST_DOTS = 150
MOST_TOKENS = 48


def along(metric: Metric, values: np.ndarray) -> np.ndarray:
    """Where scores lie on the spread's axis. Perplexity has no upper bound, so it goes by its logarithm."""
    return np.log10(values) if math.isinf(metric.range[1]) else values


def _score_axis(metric: Metric, places: np.ndarray) -> theme.Figure:
    title = f"{metric.name} of each text"
    if math.isinf(metric.range[1]):
        low, high = (places.min(), places.max()) if len(places) else (0, 1)
        steps = (1, 2, 5) if high - low < 2.5 else (1,)
        powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low + 1) / 8))
        ticks = [step * 10.0**power for power in powers for step in steps]
        labels = {"tickvals": np.log10(ticks), "ticktext": [f"{tick:,g}" for tick in ticks]}
        return theme.axis(f"{title} (log scale)", range=[low - 0.25, high + 0.25], **labels)
    return theme.axis(title) if metric.on_request else theme.unit_axis(title)


def spread_chart(metric: Metric, scores: Mapping[str, np.ndarray], colours: Mapping[str, str]) -> Chart:
    """A strip for each system, the first on top, at y = 0, 1, 2 and so on."""
    data, everywhere = [], []
    numbers: dict[str, list[object]] = {"System": [], metric.name: []}
    for y, (name, values) in enumerate(scores.items()):
        ranked = np.sort(values[np.isfinite(values)])
        everywhere.append(along(metric, ranked))
        if not len(ranked):
            continue
        low, middle, high = along(metric, np.quantile(ranked, [0.25, 0.5, 0.75]))
        shown = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_DOTS)).round().astype(int)]
        # Steps of the golden ratio keep neighbours apart, and are the same on every run.
        heights = y + 0.06 + 0.36 * ((np.arange(len(shown)) * 0.618) % 1 - 0.5)
        numbers["System"] += [name] * len(shown)
        numbers[metric.name] += shown.tolist()
        dots = {"size": 7, "color": theme.faded(colours[name], 0.75)}
        hover = {"text": list(map(formatting.number, shown)), "hovertemplate": "%{text}<extra></extra>"}
        data += [
            theme.box(low, high, y - 0.2, y + 0.32, theme.faded(colours[name], 0.14)),
            theme.line([middle, middle], [y - 0.2, y + 0.32], colours[name]),
            theme.trace(along(metric, shown), heights, "markers", marker=dots, **hover),
        ]
    names = [
        {"x": 0, "xref": "paper", "xanchor": "left", "y": y - 0.22, "yanchor": "bottom", "showarrow": False}
        | {"text": theme.literal(name, 40), "font": {"color": theme.INK}}
        for y, name in enumerate(scores)
        if len(scores) > 1
    ]
    layout = theme.layout(
        _score_axis(metric, np.concatenate(everywhere)),
        theme.bare_axis(len(scores) - 0.55, -0.55),
        annotations=names,
        margin={"l": 10, "r": 10, "t": 4, "b": 44},
    )
    sampled = max(map(len, scores.values())) > MOST_DOTS
    dots_are = f"The dots are {MOST_DOTS} texts at even ranks." if sampled else "Each dot is a text."
    caption = f"{dots_are} The box holds the middle half, and its line is the median."
    height, hint = 48 + max(130, 76 * len(scores)), "Click a dot to explain it."
    return Chart("Spread of the scores", caption, data, layout, height, click_hint=hint, numbers=numbers)


def _token_map(
    title: str, caption: str, texts: Sequence[Embedded], cosines: np.ndarray, marks: Sequence[theme.Figure]
) -> Chart:
    down, across = ([theme.literal(token, 14) for token in text.tokens[:MOST_TOKENS]] for text in texts)
    shown = cosines[:MOST_TOKENS, :MOST_TOKENS]
    cells = {
        "type": "heatmap",
        "z": shown.round(3).tolist(),
        "text": [[f"{first} · {second}" for second in across] for first in down],
        "hovertemplate": "%{text}<br>cosine %{z:.3f}<extra></extra>",
        "colorscale": [[0, theme.faded(theme.ACCENT, 0.03)], [1, theme.faded(theme.ACCENT, 0.8)]],
        # Most tokens are somewhat alike, so the scale is spent on the upper part.
        "zmin": min(float(np.quantile(shown, 0.3)), 0.9),
        "zmax": 1,
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickfont": {"size": 10}, "xpad": 4, "ypad": 0},
        "xgap": 1,
        "ygap": 1,
    }

    def tokens_axis(name: str, tokens: list[str], low: float, high: float) -> theme.Figure:
        size = 11 if len(tokens) <= 24 else 9
        labels = {"tickvals": list(range(len(tokens))), "ticktext": tokens, "tickfont": {"size": size}}
        return theme.bare_axis(
            low, high, automargin=True, ticks="", autotickangles=[0, -45, -90], **labels
        ) | {"title": theme.axis(name)["title"]}

    layout = theme.layout(
        tokens_axis("Output", across, -0.5, len(across) - 0.5),
        tokens_axis("Reference", down, len(down) - 0.5, -0.5),
    )
    if max(cosines.shape) > MOST_TOKENS:
        caption += f" Only the first {MOST_TOKENS} tokens are shown."
    return Chart(title, caption, [cells, *marks], layout, height=110 + min(max(22 * len(down), 160), 560))


def _marks(down: np.ndarray, across: np.ndarray, symbol: str, size: float | np.ndarray) -> theme.Figure:
    marker = {
        "symbol": symbol,
        "size": size,
        "color": theme.INK,
        "opacity": 1,
        "line": {"width": 1.25 * ("open" in symbol)},
    }
    return theme.trace(across, down, "markers", marker=marker)


def _mark_size(texts: Sequence[Embedded]) -> float:
    return 13 if max(len(text.tokens) for text in texts) <= 24 else 8


def matches_map(texts: Sequence[Embedded], score: BertScore) -> Chart:
    """`texts` are the reference and the output."""
    down, across = (np.flatnonzero(text.is_text) for text in texts)
    marks = [
        _marks(down, score.best_for_reference[down], "circle-open", _mark_size(texts)),
        _marks(score.best_for_candidate[across], across, "circle", 0.4 * _mark_size(texts)),
    ]
    caption = (
        "A stronger colour is a closer meaning. Rings are the reference tokens' best matches, which make "
        "the recall. Dots are the output tokens' best matches, which make the precision."
    )
    return _token_map("Token by token", caption, texts, score.cosines, marks)


def transport_map(texts: Sequence[Embedded], transport: Transport) -> Chart:
    down, across = np.nonzero(transport.plan > 1e-12)
    sizes = _mark_size(texts) * np.sqrt(transport.plan[down, across] / transport.plan.max())
    caption = (
        "Each reference token's weight moves to the output's tokens: a larger dot is more weight, and a "
        f"stronger colour is a shorter way. The mean distance is {formatting.number(transport.cost)}."
    )
    cosines = 1 - transport.distances**2 / 2
    return _token_map("Token by token", caption, texts, cosines, [_marks(down, across, "circle", sizes)])
