"""Predicted against true, the residuals and their distribution, each with the band of the tolerance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Slot
from dashboard.display.theme import Figure
from dashboard.evaluation import Evaluation, cached
from metrics.regression import Errors

MOST_POINTS = 2000
DENSITY_BINS = 56
MOST_BARS = 61
BAND = theme.faded(theme.GOOD, 0.16)
ERROR_AXES = {"absolute": "Prediction minus truth", "relative": "Error, in % of the truth"}


@dataclass(frozen=True)
class Span:
    """What an axis shows: values from `low` to `high`, drawn less `origin`."""

    low: float
    high: float
    origin: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """All of them, but for outliers so far away that the rest would shrink to a dot."""
        if not len(values):
            return cls(-1.0, 1.0)
        low, high = float(values.min()), float(values.max())
        first, last = np.quantile(values, [0.01, 0.99], method="nearest").tolist()
        if width := last - first:
            low, high = max(low, first - width), min(high, last + width)
        margin = 0.04 * (high - low) or 0.5 * abs(high) or 1.0
        # Plots keep nine digits, which large values that differ little would use up.
        origin = float(f"{low:.6g}") if margin < 1e-6 * abs(low) else 0.0
        return cls(low - margin, high + margin, origin)

    def around_zero(self) -> Self:
        reach = max(-self.low, self.high)
        return type(self)(-reach, reach)

    @property
    def ends(self) -> list[float]:
        return [self.low - self.origin, self.high - self.origin]

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)

    def axis(self, title: str) -> Figure:
        named = f"{title} minus {self.origin:,.12g}" if self.origin else title
        return theme.axis(named, range=self.ends, nticks=6, automargin=True, exponentformat="SI")


@cached
def value_span(evaluation: Evaluation) -> Span:
    errors = evaluation.summary(Errors)
    return Span.of(np.concatenate([errors.truth, errors.predicted]))


def band_frame(span: Span, tolerance: float, kind: str) -> dict[str, list[float]]:
    """The slots of the three charts. A relative band pinches to nothing where the truth is 0."""
    truth = np.array([span.low, min(max(0, span.low), span.high), span.high])
    reach = np.abs(truth) * tolerance / 100 if kind == "relative" else tolerance
    truth -= span.origin
    return {
        "band_x": [*truth, *truth[::-1], truth[0]],
        "band_y": [*(truth + reach), *(truth - reach)[::-1], (truth + reach)[0]],
        "band_errors": [-tolerance, -tolerance, tolerance, tolerance, -tolerance],
    }


def _band(x: object, y: object) -> Figure:
    edge = {"color": theme.GOOD, "width": 1}
    return theme.trace(x, y, "lines", line=edge, fill="toself", fillcolor=BAND, meta="band")


def _density(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, spans: list[Span], colour: str
) -> Figure:
    steps = [(span.high - span.low) / DENSITY_BINS for span in spans]
    across, up = (
        np.minimum((values - span.low) / step, DENSITY_BINS - 1).astype(np.int64)
        for values, span, step in zip((x, y), spans, steps, strict=True)
    )
    sizes = np.bincount(up * DENSITY_BINS + across, weights, minlength=DENSITY_BINS**2)
    shade = np.where(sizes > 0, np.cbrt(sizes / (sizes.max() or 1)), np.nan).reshape(DENSITY_BINS, -1)
    return {
        "type": "heatmap",
        "z": shade.round(2),
        "customdata": sizes.reshape(DENSITY_BINS, -1),
        **{f"{side}0": span.ends[0] + step / 2 for side, span, step in zip("xy", spans, steps, strict=True)},
        **{f"d{side}": step for side, step in zip("xy", steps, strict=True)},
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, theme.faded(colour, 0.1)], [1, colour]],
        "showscale": False,
        "hoverinfo": "skip",
    }


def _cloud(
    evaluation: Evaluation, x: np.ndarray, y: np.ndarray, spans: list[Span], colour: str
) -> tuple[Figure, str]:
    """Points or, for many rows, their density; and what the caption must add."""
    errors = evaluation.summary(Errors)
    inside = spans[0].holds(x) & spans[1].holds(y)
    x, y, beyond = x[inside], y[inside], int(np.sum(~inside))
    said = f" Off the chart: {formatting.counted(beyond)}." if beyond else ""
    if len(inside) > MOST_POINTS:
        weights = None if errors.weights is None else errors.weights[inside]
        return _density(x, y, weights, spans, colour), f" Stronger colour is more rows.{said}"
    few = len(inside) < 100
    points = theme.trace(
        x - spans[0].origin,
        y - spans[1].origin,
        "markers",
        marker={"size": 8 if few else 5, "color": theme.faded(colour, 0.8 if few else 0.5)},
        customdata=evaluation.row_numbers(errors.rows[inside]),
        hovertemplate="Row %{customdata}<br>(%{x:.4~g}, %{y:.4~g})<extra></extra>",
    )
    return points, said


def _signed_errors(evaluation: Evaluation, kind: str) -> np.ndarray:
    errors = evaluation.summary(Errors)
    if kind == "absolute":
        return errors.residuals
    with np.errstate(divide="ignore", over="ignore"):
        missed = errors.residuals != 0
        return np.divide(
            100 * errors.residuals, np.abs(errors.truth), out=np.zeros(len(missed)), where=missed
        )


def _distribution(
    signed: np.ndarray, weights: np.ndarray | None, span: Span, kind: str, colour: str
) -> Chart:
    bars = min(2 * round(len(signed) ** 0.4) + 3, MOST_BARS)  # Odd, so that one bar is centred on 0.
    sizes, edges = np.histogram(
        signed.clip(span.low, span.high), bars, (span.low, span.high), weights=weights
    )
    top = 1.06 * float(sizes.max())
    outline = np.repeat(edges, 2), np.concatenate([[0], np.repeat(sizes, 2), [0]])
    data = [
        _band(Slot("band_errors"), [-top, 2 * top, 2 * top, -top, -top]),
        theme.line(*outline, colour, width=1, fill="tozeroy", fillcolor=theme.faded(colour, 0.5)),
        theme.line([0, 0], [0, top], theme.INK, width=1),
    ]
    layout = theme.layout(span.axis(ERROR_AXES[kind]), Span(0, top).axis("Rows"))
    ends = "" if span.holds(signed).all() else " The end bars take what lies beyond."
    return Chart(
        "Error distribution",
        f"Right of 0 the model overshoots.{ends}",
        data,
        layout,
        None,
        numbers={f"{ERROR_AXES[kind]}, from": edges[:-1], "To": edges[1:], "Rows": sizes},
    )


@cached
def error_charts(evaluation: Evaluation, kind: str, colour: str) -> tuple[Chart, Chart, Chart]:
    """They follow the slots of `band_frame`."""
    errors, values = evaluation.summary(Errors), value_span(evaluation)
    signed = _signed_errors(evaluation, kind)
    misses, guesses = Span.of(signed[np.isfinite(signed)]).around_zero(), Span.of(errors.predicted)

    cloud, said = _cloud(evaluation, errors.truth, errors.predicted, [values, values], colour)
    identity = theme.line(values.ends, values.ends, theme.INK, width=1)
    against = Chart(
        "Predicted against true",
        f"On the line is exact; the band is the tolerance.{said}",
        [_band(Slot("band_x"), Slot("band_y")), cloud, identity],
        theme.layout(values.axis("True value"), values.axis("Predicted value")),
        None,
    )

    cloud, said = _cloud(evaluation, errors.predicted, signed, [guesses, misses], colour)
    left, right = guesses.ends
    residuals = Chart(
        "Residuals against prediction",
        f"A curve or a funnel is a pattern that it missed.{said}",
        [
            _band([left, right, right, left, left], Slot("band_errors")),
            cloud,
            theme.line(guesses.ends, [0, 0], theme.INK, width=1),
        ],
        theme.layout(guesses.axis("Predicted value"), misses.axis(ERROR_AXES[kind])),
        None,
    )
    return against, residuals, _distribution(signed, errors.weights, misses, kind, colour)
