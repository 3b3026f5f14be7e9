"""The threshold slider of a binary classifier and the curves that follow it, shared by several pages."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dashboard.display import theme
from dashboard.display.blocks import Switch
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import Scale
from dashboard.display.live.stops import BEP_PIN, Frame, Mark, Stops
from dashboard.display.theme import Figure
from dashboard.display.thresholds import finite_scores, slider_range, stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.intervals import sampling_of
from dashboard.evaluation.thresholds import rule_choice, threshold_formatter
from dashboard.settings import Option, Settings
from metrics import counts as rates
from metrics.counts import Counts
from metrics.ranking import Ranking
from metrics.uncertainty import ConfidenceBand, curve_bands
from metrics.uncertainty.corrections import too_few_to_resample

SPACING = Option("track_spacing", "score", ("score", "rank"))
BANDS = Option("curve_bands", False)
PRESETS = {
    "bep": ("BEP", "The break-even point, where precision equals recall"),
    "f1": ("Best F1", "The threshold with the highest F1"),
    "youden": ("Youden's J", "The threshold that maximises recall + specificity − 1"),
}


@cached
def curves_of(evaluation: Evaluation) -> Curves:
    return Curves.of(evaluation.ranking)


@cached
def confidence_bands(evaluation: Evaluation) -> tuple[ConfidenceBand, ConfidenceBand] | str:
    """Return the 95% confidence bands of the ROC and PR curves, or the reason that there are none."""
    sampling, source = sampling_of(evaluation.predictions), evaluation.evidence(Ranking).source()
    tally = sampling.tally(source.columns)
    return too_few_to_resample(source, tally) or curve_bands(tally, sampling.resamples(tally))


def band_traces(evaluation: Evaluation) -> tuple[list[Figure], list[Figure]]:
    """Return the band traces for the ROC and PR charts, if they are enabled and available."""
    if not evaluation.settings.get(BANDS) or isinstance(bands := confidence_bands(evaluation), str):
        return [], []
    return [_shaded(bands[0], evaluation.colour)], [_shaded(bands[1], evaluation.colour)]


def missing_bands_message(evaluation: Evaluation) -> str:
    bands = evaluation.settings.get(BANDS) and confidence_bands(evaluation)
    return f"Confidence bands cannot be computed: {bands}." if isinstance(bands, str) else ""


def _shaded(band: ConfidenceBand, colour: str) -> Figure:
    x, y = np.append(band.x, band.x[::-1]).round(4), np.append(band.high, band.low[::-1]).round(4)
    return theme.trace(x, y, "none", fill="toself", fillcolor=theme.faded(colour, 0.18), meta="band")


@cached
def slider_scale(evaluation: Evaluation, spacing: str) -> Scale:
    """Return the slider's scale, which is linear in either the score or its rank."""
    ranking = evaluation.ranking
    if spacing == "score":
        return Scale.of(ranking)
    scores = finite_scores(ranking)
    indices = np.unique(np.linspace(0, len(scores) - 1, 4000).round().astype(int))
    return Scale(
        np.append(scores[indices], slider_range(ranking)[1]), np.append(indices, len(scores)) / len(scores)
    )


def spacing_switch(spacing: str) -> Switch:
    return Switch.of("Slider scale", SPACING, spacing)


def preset_marks(evaluation: Evaluation) -> list[Mark]:
    """Return the preset thresholds that the slider can jump to."""
    return [
        Mark(label, threshold, BEP_PIN if rule == "bep" else "", hint)
        for rule, (label, hint) in PRESETS.items()
        if math.isfinite(threshold := rule_choice(evaluation, rule).threshold)
    ]


def point_frame(counts: Counts) -> dict[str, Any]:
    """Return the slots that position the operating point on the curves."""
    slots = {"fpr": rates.fpr, "recall": rates.recall, "precision": rates.precision, "f1": rates.f1}
    return {f"x_{key}": round(metric(counts), 5) for key, metric in slots.items()}


def threshold_stops(
    evaluation: Evaluation, frame: Callable[[Counts], Frame], scale: Scale, marks: Sequence[Mark]
) -> Stops:
    """Return the slider's stops. Each frame combines `frame` and `point_frame` of the counts there."""
    ranking = evaluation.ranking

    def frame_at(threshold: float) -> Frame:
        counts = ranking.counts_at(threshold)
        return {**point_frame(counts), **frame(counts)}

    values = stop_values(ranking, special=[evaluation.with_settings(Settings()).threshold])
    return Stops(values, frame_at, threshold_formatter(evaluation), scale.place, marks)
