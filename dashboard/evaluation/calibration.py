"""Calibration: whether predicted probabilities match the observed frequencies."""

import math
from collections.abc import Sequence
from enum import Enum

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import CalibrationData, Evaluation
from dashboard.evaluation.deployment import probability_model
from dashboard.evaluation.intervals import sampling_of
from dashboard.evaluation.scarcity import scarcity
from dashboard.evaluation.verdicts import (
    FAULT,
    INCONCLUSIVE,
    MIN_CLUSTERS_FOR_VERDICT,
    NO_FAULT,
    Verdict,
    outcome_of,
    p_equals,
    sentences,
    tolerance_text,
    with_class_label,
)
from dashboard.settings import Option
from metrics.calibration import (
    Calibration,
    adaptive_edges,
    expected_calibration_error,
    quantile_edges,
    top_label,
    uniform_edges,
)
from metrics.recalibration import CalibrationFits, calibration_fits
from metrics.uncertainty import ALPHA
from metrics.uncertainty.delong import min_class_units
from metrics.uncertainty.interval import Z
from metrics.uncertainty.miscalibration import calibration_p_value
from metrics.uncertainty.reliability import Reliability, ReliabilityBin, reliability

BINNING = Option("calibration_bins", "fitted", ("fitted", "width", "rows"))
"""Adaptive bins, bins of equal width, or quantile bins."""
TOLERANCE_FRACTION, TOLERANCE_CAP = 0.2, 0.03
"""The default tolerance is this fraction of the rarer outcome's frequency, up to the cap."""
BIN_TOLERANCE = 0.1
"""An error this large in a single bin is miscalibration, however small the mean error is."""
DOMINANT_SHARE = 0.8
"""The share of the total error that a pattern must explain to be named in the headline."""
_FIXED_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1])
"""Fixed bins let many labels be ranked without sorting the scores of each one."""


class ErrorPattern(Enum):
    """A kind of miscalibration: its headline and its lay summary, each also for top-class confidence."""

    TOO_HIGH = (
        "Miscalibrated: probabilities are too high.",
        "Miscalibrated: the model is overconfident.",
        "The model's probabilities are too high.",
        "The model is right less often than it claims.",
    )
    TOO_LOW = (
        "Miscalibrated: probabilities are too low.",
        "Miscalibrated: the model is underconfident.",
        "The model's probabilities are too low.",
        "The model is right more often than it claims.",
    )
    TOO_EXTREME = (
        "Miscalibrated: probabilities are too extreme.",
        "Miscalibrated: confidence varies more than accuracy.",
        "The model's probabilities are too extreme.",
    )
    TOO_MODERATE = (
        "Miscalibrated: probabilities are too close to the mean.",
        "Miscalibrated: confidence varies less than accuracy.",
        "The model's probabilities are too cautious.",
    )
    MIXED = (
        "Miscalibrated: some probabilities are too high and others too low.",
        "Miscalibrated: overconfident in some ranges and underconfident in others.",
        "Some of the model's probabilities are too high, and others too low.",
    )
    ONE_BIN = (
        "Miscalibrated in one range of probabilities.",
        "Miscalibrated in one range of confidence.",
        "Some of the model's probabilities are far off.",
    )

    def __init__(
        self, headline: str, top_class_headline: str, lay_summary: str, top_class_lay_summary: str = ""
    ) -> None:
        self.texts = headline, lay_summary
        self.top_class_texts = top_class_headline, top_class_lay_summary or lay_summary


def _uses_top_class(evaluation: Evaluation) -> bool:
    return evaluation.model.bins is None and evaluation.scores.ndim == 2


def _outcomes_and_scores(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """Return outcomes and probabilities for the positive class, or for each row's top class if multiclass."""
    truth, scores = evaluation.predictions.truth, evaluation.scores
    if (grouped := evaluation.model.bins) is not None:
        return truth, np.ascontiguousarray(grouped["mean"])
    return top_label(truth, scores) if _uses_top_class(evaluation) else (truth, scores)


@cached
def _bin_edges(evaluation: Evaluation, binning: str) -> np.ndarray:
    predictions, (_, scores) = evaluation.predictions, _outcomes_and_scores(evaluation)
    if binning == "fitted":
        return adaptive_edges(scores, predictions.count)
    return uniform_edges() if binning == "width" else quantile_edges(scores, predictions.sample_weight)


@cached
def reliability_diagram(evaluation: Evaluation, binning: str, n_labels: int) -> Reliability:
    """Bin the probabilities. `n_labels` is the number of labels from which this one was picked as worst."""
    sampling = sampling_of(evaluation.predictions)
    return reliability(*_outcomes_and_scores(evaluation), _bin_edges(evaluation, binning), sampling, n_labels)


def corrected_p_value(forecast: CalibrationData) -> float:
    """Test for miscalibration, with a Bonferroni correction for the number of labels searched."""
    return min(_uncorrected_p_value(forecast.evaluation) * forecast.searched, 1.0)


@cached
def _uncorrected_p_value(evaluation: Evaluation) -> float:
    sampling = sampling_of(evaluation.predictions)
    return calibration_p_value(*_outcomes_and_scores(evaluation), _bin_edges(evaluation, "fitted"), sampling)


@cached
def _has_too_few_clusters(evaluation: Evaluation) -> bool:
    """Check whether an outcome occurs in so few clusters that its frequency is usually underestimated."""
    if evaluation.predictions.unit is None:
        return False
    outcomes, _ = _outcomes_and_scores(evaluation)
    return (
        min_class_units(sampling_of(evaluation.predictions).tally([outcomes > 0.5]))
        < MIN_CLUSTERS_FOR_VERDICT
    )


@cached
def slope_and_intercepts(evaluation: Evaluation) -> CalibrationFits:
    return calibration_fits(*_outcomes_and_scores(evaluation), evaluation.predictions.sample_weight)


def probabilities_to_check(evaluation: Evaluation) -> CalibrationData | str:
    """Return the probabilities to check, or the reason why there are none ("" if the task has none).

    Those of an expected-saving model are its source's.
    """
    evaluation = probability_model(evaluation)
    if evaluation.task.calibration is None:
        return ""
    if not evaluation.has_scores:
        return "the file has predicted labels but no probabilities"
    forecast = evaluation.task.calibration(evaluation)
    return forecast.evaluation.summary(Calibration).undefined_reason or forecast


def _interval(bin_: ReliabilityBin) -> tuple[float, float]:
    return (bin_.interval.low, bin_.interval.high) if bin_.interval else (0.0, 1.0)


def _distance_from_interval(bin_: ReliabilityBin) -> float:
    """Return how far the mean probability lies outside the CI of the observed frequency."""
    low, high = _interval(bin_)
    return max(low - bin_.score, bin_.score - high)


def _most_influential(bins: Sequence[ReliabilityBin]) -> ReliabilityBin:
    return max(bins, key=lambda bin_: bin_.weight * _distance_from_interval(bin_))


def _mean_error(bins: Sequence[ReliabilityBin], *, independent: bool) -> tuple[float, float]:
    """Return the mean calibration error with sampling noise removed, and the upper end of its 95% CI."""
    weights, errors = np.array([(bin_.weight, abs(bin_.share - bin_.score)) for bin_ in bins]).T
    standard_errors = np.array([high - low for low, high in map(_interval, bins)]) / (2 * Z)
    combined = math.hypot(*weights * standard_errors) if independent else float(weights @ standard_errors)
    debiased = np.sqrt(np.maximum(errors**2 - standard_errors**2, 0))
    return float(weights @ debiased), float(weights @ errors) + Z * combined


def _default_tolerance(observed_rate: float, predicted_rate: float) -> float:
    """Scale the tolerance to the observed rate, or to the predicted rate if only one outcome occurs."""
    usable = (rate for rate in (observed_rate, predicted_rate) if 1e-12 < rate < 1 - 1e-12)
    rate = next(usable, 0.5)
    return min(TOLERANCE_CAP, TOLERANCE_FRACTION * min(rate, 1 - rate))


def calibration_verdict(forecast: CalibrationData) -> Verdict:
    verdict = _verdict(forecast)
    if forecast.searched == 1:
        return with_class_label(verdict, forecast.evaluation.predictions.label)
    label = phrases.clipped(forecast.evaluation.classes[1], 40)
    if verdict.outcome == INCONCLUSIVE:
        return verdict.labelled(f"Label most in doubt, “{label}”", f"The label most in doubt is “{label}”.")
    return verdict.labelled(f"Worst label, “{label}”", f"The least reliable label is “{label}”.")


def _verdict(forecast: CalibrationData) -> Verdict:
    evaluation = forecast.evaluation
    if _has_too_few_clusters(evaluation):
        reason = (
            f"The test needs each outcome to occur in at least {MIN_CLUSTERS_FOR_VERDICT} clusters "
            "of similar size."
        )
        return _inconclusive(evaluation, reason, "")
    bins, p = reliability_diagram(evaluation, "fitted", forecast.searched).bins, corrected_p_value(forecast)
    tolerance = evaluation.settings.tolerances.calibration or _default_tolerance(
        sum(bin_.weight * bin_.share for bin_ in bins), sum(bin_.weight * bin_.score for bin_ in bins)
    )
    bin_tolerance = max(BIN_TOLERANCE, tolerance)
    error, upper_bound = _mean_error(bins, independent=evaluation.predictions.unit is None)
    outcome = outcome_of(error, upper_bound, p, tolerance)
    numbers = (
        f"Mean calibration error is {formatting.percentage_points(error)} "
        f"(upper 95% limit {formatting.two_digits(100 * min(upper_bound, 1))}, {p_equals(p)})."
    )
    details = _method(forecast, len(bins), tolerance, bin_tolerance)

    def miscalibrated(pattern: ErrorPattern, example_bin: ReliabilityBin) -> Verdict:
        example, lay_example = _example(evaluation, example_bin)
        headline, lay_headline = pattern.top_class_texts if _uses_top_class(evaluation) else pattern.texts
        lay_summary = sentences(lay_headline, lay_example)
        return Verdict(FAULT, headline, sentences(numbers, example), details, lay_summary)

    if outcome == FAULT:
        return miscalibrated(*_error_pattern(bins))
    worst_bin = max(bins, key=_distance_from_interval)
    if p < ALPHA and _distance_from_interval(worst_bin) > bin_tolerance:
        return miscalibrated(ErrorPattern.ONE_BIN, worst_bin)
    if outcome == NO_FAULT:
        if p < ALPHA:
            numbers += " The error is statistically significant, but within the tolerance."
        lay_summary = "The model's probabilities are reliable: they closely match what actually happens."
        return Verdict(NO_FAULT, "Well calibrated.", numbers, details, lay_summary)
    if not p < ALPHA:
        return _inconclusive(evaluation, numbers, details)
    limit, (example, lay_example) = scarcity(evaluation), _example(evaluation, _most_influential(bins))
    return Verdict(
        INCONCLUSIVE,
        "Miscalibrated, by an uncertain amount.",
        f"{numbers} With {limit.text}, it may be above or below the tolerance of "
        f"{formatting.percentage_points(tolerance)}.",
        sentences(example, details),
        f"The model's probabilities are somewhat off. {lay_example} "
        f"With {limit.lay_text}, we cannot tell whether that matters.",
    )


def _inconclusive(evaluation: Evaluation, numbers: str, details: str) -> Verdict:
    limit = scarcity(evaluation)
    lay_summary = f"With {limit.lay_text}, we cannot tell whether the model's probabilities are reliable."
    return Verdict(
        INCONCLUSIVE, f"Calibration is inconclusive with {limit.text}.", numbers, details, lay_summary
    )


def _method(forecast: CalibrationData, n_bins: int, tolerance: float, bin_tolerance: float) -> str:
    parts = [
        "Mean calibration error is the debiased ECE: the weighted mean difference between predicted "
        f"probability and observed frequency over {formatting.counted(n_bins, 'adaptive bin')}, "
        "minus the part that is expected from sampling noise.",
        "The p-value tests the hypothesis of perfect calibration.",
        f"The tolerance is {tolerance_text(tolerance)} ({formatting.percentage_points(tolerance)}) "
        f"for the mean error, and {tolerance_text(bin_tolerance)} for the error in any one bin.",
    ]
    if _uses_top_class(forecast.evaluation):
        parts.insert(0, "Confidence is the probability of each row's top class.")
    if forecast.searched > 1:
        parts.append(f"The p-value is corrected for testing {forecast.searched:,} labels (Bonferroni).")
    return sentences(*parts)


def _error_pattern(bins: Sequence[ReliabilityBin]) -> tuple[ErrorPattern, ReliabilityBin]:
    """Return the first pattern that explains most of the error, and the bin that shows it best."""
    excess = np.array([bin_.weight * (bin_.score - bin_.share) for bin_ in bins])
    mean_score = sum(bin_.weight * bin_.score for bin_ in bins)
    side_of_mean = np.sign([bin_.score - mean_score for bin_ in bins])
    expected_signs = {
        ErrorPattern.TOO_HIGH: np.ones(len(bins)),
        ErrorPattern.TOO_LOW: -np.ones(len(bins)),
        ErrorPattern.TOO_EXTREME: side_of_mean,
        ErrorPattern.TOO_MODERATE: -side_of_mean,
    }
    for pattern, signs in expected_signs.items():
        if signs @ excess >= DOMINANT_SHARE * np.abs(excess).sum():
            matching = [bins[position] for position in np.flatnonzero(signs * excess >= 0).tolist()]
            return pattern, _most_influential(matching or bins)
    return ErrorPattern.MIXED, _most_influential(bins)


def _example(evaluation: Evaluation, bin_: ReliabilityBin) -> tuple[str, str]:
    """Describe one bin in a sentence for analysts, and in one for lay readers."""
    predicted, observed = formatting.distinct_percents(bin_.score, bin_.share)
    if _uses_top_class(evaluation):
        return (
            f"At a confidence of {predicted}, accuracy is {observed}.",
            f"When it is {predicted} sure of its answer, it is right {observed} of the time.",
        )
    return (
        f"At a predicted probability of {predicted}, {observed} of rows are positive.",
        f"When it puts the chance at {predicted}, the outcome happens {observed} of the time.",
    )


def ece_by_class(evaluation: Evaluation) -> dict[str, float]:
    """Return the one-vs-rest ECE of each class or label, worst first relative to its tolerance."""
    return _ranked_class_errors(evaluation, evaluation.settings.tolerances.calibration)


@cached
def _ranked_class_errors(evaluation: Evaluation, tolerance: float | None) -> dict[str, float]:
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    errors, severity = {}, {}
    for position, name in enumerate(evaluation.classes):
        outcomes = truth == position if truth.ndim == 1 else truth[:, position]
        scores = evaluation.scores[:, position]
        errors[name] = expected_calibration_error(Calibration.of(outcomes, scores, weights))
        severity[name] = _severity(Calibration.of(outcomes, scores, weights, _FIXED_EDGES), tolerance)
    return {name: errors[name] for name in sorted(errors, key=severity.__getitem__, reverse=True)}


def _severity(bins: Calibration, tolerance: float | None) -> tuple[float, float]:
    """Return a sort key: lower and upper bounds on the mean error, in multiples of the tolerance.

    A lower bound under half the tolerance counts as 0, so that the upper bound decides.
    """
    if bins.undefined_reason:
        return -1, -1
    total, errors = bins.bin_weights.sum(), np.abs(bins.observed - bins.expected)
    standard_errors = np.sqrt(
        bins.expected * (1 - bins.expected / np.maximum(bins.bin_weights, 1e-300)).clip(0)
    )
    scale = total * (
        tolerance or _default_tolerance(bins.observed.sum() / total, bins.expected.sum() / total)
    )
    lower_bound = np.maximum(errors - Z * standard_errors, 0).sum() / scale
    return lower_bound if lower_bound > 0.5 else 0.0, (errors + standard_errors).sum() / scale
