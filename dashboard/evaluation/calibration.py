"""Whether a model's probabilities can be taken at their word."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation, Forecast
from dashboard.evaluation.intervals import sampling_of
from dashboard.evaluation.verdicts import FAULT, FEWEST_UNITS_TO_JUDGE, FINE, UNKNOWN, Verdict, outcome_of
from dashboard.phrases import uncapitalised
from dashboard.settings import Option
from metrics.calibration import (
    Calibration,
    even_edges,
    expected_calibration_error,
    fitting_edges,
    quantile_edges,
    top_choice,
)
from metrics.recalibration import recalibration
from metrics.uncertainty import ALPHA
from metrics.uncertainty.delong import fewest_units
from metrics.uncertainty.interval import Z
from metrics.uncertainty.miscalibration import miscalibration_p
from metrics.uncertainty.reliability import Bin, Reliability, reliability

BINS_OF = Option("calibration_bins", "fitted", ("fitted", "width", "rows"))
"""Bins that suit the scores, or of equal width, or with as many rows each."""
MEAN_GAP, PART_OF_THE_RATE = 0.03, 0.2
"""The mean gap that matters: the first, or the second times the rarer outcome's rate where that is less."""
LOCAL_GAP = 0.1
"""A gap that matters in one bin alone."""
_QUICK_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1])
"""For ranking many labels without a sort of each."""
ONE_SIDED = 0.8
"""The share of the error that must lie one way for the scores to be said to lean that way."""


def _outcomes_and_scores(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """Of the positive class or, where there is a column for each class, of the top one."""
    truth, scores = evaluation.predictions.truth, evaluation.scores
    if (grouped := evaluation.model.grouped) is not None:
        return truth, np.ascontiguousarray(grouped["mean"])
    return top_choice(truth, scores) if scores.ndim == 2 else (truth, scores)


@cached
def _edges(evaluation: Evaluation, bins_of: str) -> np.ndarray:
    predictions, (_, scores) = evaluation.predictions, _outcomes_and_scores(evaluation)
    if bins_of == "fitted":
        return fitting_edges(scores, predictions.count)
    return even_edges() if bins_of == "width" else quantile_edges(scores, predictions.sample_weight)


@cached
def diagram_of(evaluation: Evaluation, bins_of: str, searched: int) -> Reliability:
    sampling = sampling_of(evaluation.predictions)
    return reliability(*_outcomes_and_scores(evaluation), _edges(evaluation, bins_of), sampling, searched)


def p_of(forecast: Forecast) -> float:
    return min(_p(forecast.evaluation) * forecast.searched, 1.0)


@cached
def _p(evaluation: Evaluation) -> float:
    sampling = sampling_of(evaluation.predictions)
    return miscalibration_p(*_outcomes_and_scores(evaluation), _edges(evaluation, "fitted"), sampling)


@cached
def _has_too_few_units(evaluation: Evaluation) -> bool:
    """An outcome that comes in a few bursts is mostly seen less often than its true rate."""
    if evaluation.predictions.unit is None:
        return False
    outcomes, _ = _outcomes_and_scores(evaluation)
    return fewest_units(sampling_of(evaluation.predictions).tally([outcomes > 0.5])) < FEWEST_UNITS_TO_JUDGE


@cached
def line_of(evaluation: Evaluation) -> tuple[float, float]:
    """The slope and the intercept."""
    return recalibration(*_outcomes_and_scores(evaluation), evaluation.predictions.sample_weight)


def forecast_of(evaluation: Evaluation) -> Forecast | str:
    """The probabilities to check, or why there are none."""
    if evaluation.task.calibration is None:
        return ""
    if not evaluation.has_scores:
        return "these are predicted labels, with no probabilities"
    forecast = evaluation.task.calibration(evaluation)
    return forecast.evaluation.summary(Calibration).obstacle or forecast


def _ends(each: Bin) -> tuple[float, float]:
    return (each.interval.low, each.interval.high) if each.interval else (0.0, 1.0)


def _beyond_its_interval(each: Bin) -> float:
    low, high = _ends(each)
    return max(low - each.score, each.score - high)


def _weight_of_its_gap(each: Bin) -> float:
    return each.weight * _beyond_its_interval(each)


def _mean_gap(bins: Sequence[Bin], *, independent: bool) -> tuple[float, float]:
    """An estimate without what chance adds to each bin's gap, and an upper bound with it."""
    weights, gaps = np.array([(each.weight, abs(each.share - each.score)) for each in bins]).T
    errors = np.array([high - low for low, high in map(_ends, bins)]) / (2 * Z)
    spread = math.hypot(*weights * errors) if independent else float(weights @ errors)
    return float(weights @ np.sqrt(np.maximum(gaps**2 - errors**2, 0))), float(weights @ gaps) + Z * spread


def _size(*rates: float) -> float:
    """The mean gap that matters, by the first of these rates that is neither 0 nor 1."""
    rarer = next((min(rate, 1 - rate) for rate in rates if 1e-12 < rate < 1 - 1e-12), 0.5)
    return min(MEAN_GAP, PART_OF_THE_RATE * rarer)


def verdict_of(forecast: Forecast) -> Verdict:
    evaluation = forecast.evaluation
    things = evaluation.independent()
    too_few = f"There are too few {things} to tell whether {uncapitalised(forecast.subject)} can be trusted."
    if _has_too_few_units(evaluation):
        return Verdict(
            UNKNOWN, too_few, f"One outcome comes from fewer than {FEWEST_UNITS_TO_JUDGE} of them, in effect."
        )
    bins = diagram_of(evaluation, "fitted", forecast.searched).bins
    p = p_of(forecast)
    size = _size(*(sum(each.weight * getattr(each, which) for each in bins) for which in ("share", "score")))
    gap, at_most = _mean_gap(bins, independent=evaluation.predictions.unit is None)
    outcome = outcome_of(gap, at_most, p, size)
    worst = max(bins, key=_weight_of_its_gap)
    furthest = max(bins, key=_beyond_its_interval)
    if outcome != FAULT and p < ALPHA and _beyond_its_interval(furthest) > LOCAL_GAP:
        said = f"{forecast.subject} are far off in one range: {_example(forecast, furthest)}."
        return Verdict(
            FAULT, said, f"In one range, the smallest gap that matters is {formatting.points(LOCAL_GAP)}."
        )
    matters = f"The smallest mean gap that matters is {formatting.points(size)}."
    if outcome == FAULT:
        lean, sides = _lean(forecast, bins)
        telling = [
            each for each, side in zip(bins, sides, strict=True) if side * (each.score - each.share) >= 0
        ]
        said = (
            f"{forecast.subject} {lean}: {_example(forecast, max(telling or bins, key=_weight_of_its_gap))}."
        )
        return Verdict(
            outcome,
            said,
            f"Allowing for chance, they are off by about {formatting.points(gap)} on average. {matters}",
        )
    bound = f"These rows cannot rule out a mean gap of up to {formatting.points(min(at_most, 1))}. {matters}"
    if outcome == FINE:
        close = "are close to what happens" + (", though not exact" if p < ALPHA else "")
        return Verdict(outcome, f"{forecast.subject} {close}.", bound)
    if p < ALPHA:
        said = f"{forecast.subject} are off by more than chance: {_example(forecast, worst)}."
        return Verdict(outcome, f"{said} There are too few {things} to tell whether that matters.", bound)
    return Verdict(outcome, too_few, f"They are off by no more than chance explains. {bound}")


def _lean(forecast: Forecast, bins: Sequence[Bin]) -> tuple[str, np.ndarray]:
    """With 1 for each bin that shows it by being too high, -1 by being too low, and 0 by either."""
    excess = np.array([each.weight * (each.score - each.share) for each in bins])
    outwards = np.sign([each.score - sum(other.weight * other.score for other in bins) for each in bins])
    leans = (
        (forecast.too_high, np.ones(len(bins))),
        (forecast.too_low, -np.ones(len(bins))),
        ("are too extreme", outwards),
        ("are too flat", -outwards),
    )
    clear = (each for each in leans if each[1] @ excess >= ONE_SIDED * np.abs(excess).sum())
    return next(clear, ("are off both ways", np.zeros(len(bins))))


def _example(forecast: Forecast, each: Bin) -> str:
    said, happens = formatting.percents_apart(each.score, each.share)
    return f"where it says {said}, {forecast.outcome} {happens} of the time"


@cached
def class_errors(evaluation: Evaluation) -> dict[str, float]:
    """The ECE of each class or label against the rest. The worst for its rate is first."""
    truth, weights, found = evaluation.predictions.truth, evaluation.predictions.sample_weight, []
    for at, name in enumerate(evaluation.classes):
        outcomes, scores = truth == at if truth.ndim == 1 else truth[:, at], evaluation.scores[:, at]
        error = expected_calibration_error(Calibration.of(outcomes, scores, weights))
        found.append((_how_bad(Calibration.of(outcomes, scores, weights, _QUICK_EDGES)), name, error))
    return {name: error for _, name, error in sorted(found, key=lambda each: each[0], reverse=True)}


def _how_bad(bins: Calibration) -> tuple[float, float]:
    """In sizes that matter: any large mean gap that chance cannot explain, and one that it may hide."""
    if bins.obstacle:
        return -1, -1
    total, gaps = bins.mass.sum(), np.abs(bins.observed - bins.expected)
    errors = np.sqrt(bins.expected * (1 - bins.expected / np.maximum(bins.mass, 1e-300)).clip(0))
    size = total * _size(bins.observed.sum() / total, bins.expected.sum() / total)
    clear = np.maximum(gaps - Z * errors, 0).sum() / size
    return clear * (clear > 0.5), (gaps + errors).sum() / size
