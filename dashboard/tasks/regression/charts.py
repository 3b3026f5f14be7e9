"""The predicted-vs-true, residual and error distribution charts, each with the tolerance band."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Slot
from dashboard.display.theme import Figure
from dashboard.evaluation import Evaluation, cached
from metrics.regression import Errors

MAX_POINTS = 2000
DENSITY_BINS = 56
MAX_BARS = 61
BAND = theme.faded(theme.GOOD, 0.16)
ERROR_AXES = {"absolute": "Error (predicted − true)", "relative": "Error (% of true value)"}


@dataclass(frozen=True)
class AxisRange:
    """The range of an axis. Values are plotted with `origin` subtracted."""

    low: float
    high: float
    origin: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """Return a range that covers the values, except for outliers that would squash the rest."""
        if not len(values):
            return cls(-1.0, 1.0)
        low, high = float(values.min()), float(values.max())
        first, last = np.quantile(values, [0.01, 0.99], method="nearest").tolist()
        if width := last - first:
            low, high = max(low, first - width), min(high, last + width)
        margin = 0.04 * (high - low) or 0.5 * abs(high) or 1.0
        # Plots keep nine significant digits, which is too few for large values that differ only slightly.
        origin = float(f"{low:.6g}") if margin < 1e-6 * abs(low) else 0.0
        return cls(low - margin, high + margin, origin)

    def around_zero(self) -> Self:
        half_width = max(-self.low, self.high)
        return type(self)(-half_width, half_width)

    @property
    def ends(self) -> list[float]:
        return [self.low - self.origin, self.high - self.origin]

    def contains(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)

    def axis(self, title: str) -> Figure:
        label = f"{title} minus {self.origin:,.12g}" if self.origin else title
        return theme.axis(label, range=self.ends, nticks=6, automargin=True, exponentformat="SI")


@cached
def value_range(evaluation: Evaluation) -> AxisRange:
    errors = evaluation.summary(Errors)
    return AxisRange.of(np.concatenate([errors.truth, errors.predicted]))


def band_frame(span: AxisRange, tolerance: float, kind: str) -> dict[str, list[float]]:
    """Return the slots of the tolerance band. A relative band has zero width where the true value is 0."""
    truth = np.array([span.low, min(max(0, span.low), span.high), span.high])
    half_width = np.abs(truth) * tolerance / 100 if kind == "relative" else tolerance
    truth -= span.origin
    return {
        "band_x": [*truth, *truth[::-1], truth[0]],
        "band_y": [*(truth + half_width), *(truth - half_width)[::-1], (truth + half_width)[0]],
        "band_errors": [-tolerance, -tolerance, tolerance, tolerance, -tolerance],
    }


def _band(x: object, y: object) -> Figure:
    edge = {"color": theme.GOOD, "width": 1}
    return theme.trace(x, y, "lines", line=edge, fill="toself", fillcolor=BAND, meta="band")


def _density(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, spans: list[AxisRange], colour: str
) -> Figure:
    steps = [(span.high - span.low) / DENSITY_BINS for span in spans]
    x_bins, y_bins = (
        np.minimum((values - span.low) / step, DENSITY_BINS - 1).astype(np.int64)
        for values, span, step in zip((x, y), spans, steps, strict=True)
    )
    sizes = np.bincount(y_bins * DENSITY_BINS + x_bins, weights, minlength=DENSITY_BINS**2)
    shade = np.where(sizes > 0, np.cbrt(sizes / (sizes.max() or 1)), np.nan).reshape(DENSITY_BINS, -1)
    return {
        "type": "heatmap",
        "z": shade.round(2),
        "customdata": sizes.reshape(DENSITY_BINS, -1),
        **{f"{axis}0": span.ends[0] + step / 2 for axis, span, step in zip("xy", spans, steps, strict=True)},
        **{f"d{axis}": step for axis, step in zip("xy", steps, strict=True)},
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, theme.faded(colour, 0.1)], [1, colour]],
        "showscale": False,
        "hoverinfo": "skip",
    }


def _scatter_or_density(
    evaluation: Evaluation, x: np.ndarray, y: np.ndarray, spans: list[AxisRange], colour: str
) -> tuple[Figure, str]:
    """Return a scatter trace, or a density heatmap for many rows, and a note for the caption."""
    errors = evaluation.summary(Errors)
    inside = spans[0].contains(x) & spans[1].contains(y)
    x, y, outside = x[inside], y[inside], int(np.sum(~inside))
    note = f" Outliers not shown: {formatting.counted(outside)}." if outside else ""
    if len(inside) > MAX_POINTS:
        weights = None if errors.weights is None else errors.weights[inside]
        return _density(x, y, weights, spans, colour), f" A stronger colour means more rows.{note}"
    few = len(inside) < 100
    points = theme.trace(
        x - spans[0].origin,
        y - spans[1].origin,
        "markers",
        marker={"size": 8 if few else 5, "color": theme.faded(colour, 0.8 if few else 0.5)},
        customdata=evaluation.row_numbers(errors.rows[inside]),
        hovertemplate="Row %{customdata}<br>(%{x:.4~g}, %{y:.4~g})<extra></extra>",
    )
    return points, note


def _signed_errors(evaluation: Evaluation, kind: str) -> np.ndarray:
    errors = evaluation.summary(Errors)
    if kind == "absolute":
        return errors.residuals
    with np.errstate(divide="ignore", over="ignore"):
        is_nonzero = errors.residuals != 0
        return np.divide(
            100 * errors.residuals, np.abs(errors.truth), out=np.zeros(len(is_nonzero)), where=is_nonzero
        )


def _distribution(
    signed: np.ndarray, weights: np.ndarray | None, span: AxisRange, kind: str, colour: str
) -> Chart:
    bars = min(2 * round(len(signed) ** 0.4) + 3, MAX_BARS)  # Odd, so that one bar is centred on 0.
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
    layout = theme.layout(span.axis(ERROR_AXES[kind]), AxisRange(0, top).axis("Rows"))
    ends = "" if span.contains(signed).all() else " The outermost bars include the outliers."
    return Chart(
        "Error distribution",
        f"Positive errors are overpredictions.{ends}",
        data,
        layout,
        None,
        export_columns={f"{ERROR_AXES[kind]}, from": edges[:-1], "To": edges[1:], "Rows": sizes},
    )


@cached
def error_charts(evaluation: Evaluation, kind: str, colour: str) -> tuple[Chart, Chart, Chart]:
    """Return the three charts, whose bands read the slots of `band_frame`."""
    errors, values = evaluation.summary(Errors), value_range(evaluation)
    signed = _signed_errors(evaluation, kind)
    error_range = AxisRange.of(signed[np.isfinite(signed)]).around_zero()
    predicted_range = AxisRange.of(errors.predicted)

    points, note = _scatter_or_density(evaluation, errors.truth, errors.predicted, [values, values], colour)
    identity = theme.line(values.ends, values.ends, theme.INK, width=1)
    predicted_vs_true = Chart(
        "Predicted vs. true",
        f"The line is a perfect fit. The band is the tolerance.{note}",
        [_band(Slot("band_x"), Slot("band_y")), points, identity],
        theme.layout(values.axis("True value"), values.axis("Predicted value")),
        None,
    )

    points, note = _scatter_or_density(
        evaluation, errors.predicted, signed, [predicted_range, error_range], colour
    )
    left, right = predicted_range.ends
    residuals = Chart(
        "Residuals vs. predicted",
        f"A good fit shows no curve or funnel shape.{note}",
        [
            _band([left, right, right, left, left], Slot("band_errors")),
            points,
            theme.line(predicted_range.ends, [0, 0], theme.INK, width=1),
        ],
        theme.layout(predicted_range.axis("Predicted value"), error_range.axis(ERROR_AXES[kind])),
        None,
    )
    return predicted_vs_true, residuals, _distribution(signed, errors.weights, error_range, kind, colour)
