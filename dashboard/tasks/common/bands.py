"""95% bands to lay under a model's ROC and precision-recall curves."""

import numpy as np

from dashboard.display.charts import theme
from dashboard.display.charts.theme import Figure
from dashboard.evaluation.intervals import bands_of
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option
from metrics.uncertainty import Band

BANDS = Option("curve_bands", False)


def bands(
    predictions: Predictions, model: Model, colour: str = theme.ACCENT
) -> tuple[list[Figure], list[Figure]]:
    """Traces for the ROC chart and for the precision-recall chart; none where `bands_of` gives a reason."""
    found = bands_of(predictions, model)
    if isinstance(found, str):
        return [], []
    return [_shaded(found[0], colour)], [_shaded(found[1], colour)]


def _shaded(band: Band, colour: str) -> Figure:
    x, y = np.append(band.x, band.x[::-1]).round(4), np.append(band.high, band.low[::-1]).round(4)
    return theme.trace(x, y, "none", fill="toself", fillcolor=theme.faded(colour, 0.18), meta="band")
