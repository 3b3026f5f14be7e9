"""Relationships between columns, measured on the sample of rows."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dashboard.intake.roles.profiles import FEW_CLASSES, MIN_ROWS_FOR_PATTERN, ColumnProfile, in_0_1
from dashboard.intake.vocabulary import Cue
from metrics.contingency import Contingency
from metrics.ranking import Ranking, roc_auc
from metrics.uncertainty.chance import auc_z_score


def share_classes(a: ColumnProfile, b: ColumnProfile) -> bool:
    """Return whether two columns use largely the same classes."""
    if not (a.discrete and b.discrete):
        return False
    if a.is_boolean and b.is_boolean:
        return True
    shared = a.values & b.values
    return bool(shared) and all(
        sum(col.value_counts[cell] for cell in shared) >= 0.3 * (len(col.cells) - col.value_counts[""])
        for col in (a, b)
    )


def could_be_predicted_labels(truth: ColumnProfile, other: ColumnProfile) -> bool:
    """Return whether `other` could be predicted labels, even from a model that predicts only one class."""
    if not other.discrete or (truth.two_valued and other.numeric and other.n_unique > 3):
        return False
    is_plausible = (
        (truth.two_valued and other.is_boolean)
        or (truth.is_boolean and other.n_unique == 2)
        or other.values & truth.values
        or truth.n_unique < 2
    )
    if other.header.has_cue(Cue.PREDICTED) and is_plausible:
        return True
    return share_classes(truth, other) or (other.numeric == truth.numeric and other.values <= truth.values)


def use_same_labels(truth: ColumnProfile, predicted: ColumnProfile) -> bool:
    """Return False if the columns share no label, or would agree far better after relabelling."""
    if not truth.values & predicted.values:
        return truth.two_valued and predicted.is_boolean
    if not (truth.numeric and predicted.numeric) or (truth.two_valued and predicted.two_valued):
        return True
    if truth.n_unique > 1 and set(truth.finite - 1) == set(predicted.finite) and truth.finite.min() == 1:
        return False
    if len(truth.cells) < max(MIN_ROWS_FOR_PATTERN, 5 * predicted.n_unique):
        return True
    best: dict[str, tuple[str, int]] = {}
    for (group, name), size in Counter(zip(predicted.cells, truth.cells, strict=True)).most_common():
        best.setdefault(group, (name, size))
    accuracy_if_relabelled = sum(dict(sorted(best.values())).values()) / len(truth.cells)
    return bool(accuracy_if_relabelled < np.mean(truth.cells == predicted.cells) + 0.25)


def same_scale(truth: ColumnProfile, other: ColumnProfile) -> bool:
    """Return whether the median of `other` lies within the range of the truth."""
    known = len(truth.finite) and len(other.finite)
    return bool(known and truth.finite.min() <= other.median <= truth.finite.max())


def are_equivalent(a: ColumnProfile, b: ColumnProfile) -> bool:
    """Return whether two columns hold the same information, as class ids and class names do."""
    if a.fractional and b.fractional:
        return np.array_equal(a.numbers, b.numbers, equal_nan=True)
    if not (a.discrete and b.discrete) or a.n_unique != b.n_unique:
        return False
    return np.array_equal(a.codes, b.codes)


def rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Return the rank correlation on the rows where both have a value, or 0 if either is constant."""
    both = ~(np.isnan(a) | np.isnan(b))
    ranks = [_ranks(values[both]) for values in (a, b)]
    return float(np.corrcoef(ranks)[0, 1]) if all(col.any() for col in ranks) else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    ranks, order = np.empty(len(values)), np.argsort(values)
    ranks[order] = np.searchsorted(values[order], values[order])
    return ranks


def is_thresholded(labels: ColumnProfile, score: ColumnProfile) -> bool:
    """Return whether some threshold on the score reproduces the binary labels exactly."""
    if labels.n_unique != 2 or not labels.discrete or not score.numeric or len(labels.values) != 2:
        return False
    known = ~np.isnan(score.numbers)
    by_label = [
        score.numbers[(labels.codes == code) & known] for code, cell in enumerate(labels.value_counts) if cell
    ]
    if not all(len(scores) for scores in by_label):
        return False
    low, high = sorted(by_label, key=lambda scores: (scores.min(), scores.max()))
    # With rounded scores, both labels can occur at the threshold itself.
    return bool(low.max() <= high.min() and low.min() < high.min() and score.n_unique > 2)


def is_error_of(derived: ColumnProfile, truth: ColumnProfile, predicted: ColumnProfile) -> bool:
    """Return whether `derived` is the residual of the other two columns, or marks where they agree."""
    if derived.is_boolean and share_classes(truth, predicted):
        pairs = set(zip(derived.cells, truth.cells == predicted.cells, strict=True))
        is_one_to_one = len(pairs) == 2 and len({agrees for _, agrees in pairs}) == 2
        return is_one_to_one and len(truth.cells) >= MIN_ROWS_FOR_PATTERN
    if not (derived.numeric and derived.is_mostly_unique and truth.numeric and predicted.numeric):
        return False
    with np.errstate(all="ignore"):
        error = np.abs(truth.numbers - predicted.numbers)
        return bool((np.abs(error - np.abs(derived.numbers)) <= 0.01 * error + 1e-6).mean() > 0.9)


def sums_to_one(columns: Sequence[np.ndarray]) -> bool:
    """Return whether nearly every row sums to 1, within the rounding error of its cells."""
    if not all(in_0_1(col[np.isfinite(col)]) for col in columns):
        return False
    with np.errstate(invalid="ignore"):
        total = np.sum(columns, axis=0)
    near = np.abs(total[~np.isnan(total)] - 1) <= min(0.1, 0.0051 * max(len(columns), 4))
    return bool(near.size and near.mean() >= 0.95)


def association(truth: ColumnProfile, output: ColumnProfile) -> float:
    """Return how strongly two columns are associated, from 0 to 1, or 0 if it is not significant."""
    if output not in truth.associations:
        strength, error = _strength(truth, output)
        truth.associations[output] = (
            min(abs(strength), 1) if abs(strength) > max(0.1, min(3 * error, 0.6)) else 0.0
        )
    return truth.associations[output]


def _strength(truth: ColumnProfile, output: ColumnProfile) -> tuple[float, float]:
    """Return a measure of association for these column types, and its approximate null standard error."""
    error = 1 / math.sqrt(len(truth.sample))
    if (
        truth.is_free_text
        or output.is_free_text
        or truth.lists
        or (truth.is_mostly_unique and not truth.numeric)
    ):
        return (0, 0) if output.vector_length or output.numeric else (2 * word_overlap(truth, output), 0.1)
    if truth.two_valued and (output.vector_length == 2 or (output.numeric and not output.two_valued)):
        scores = (
            vectors[:, 1]
            if output.vector_length and (vectors := output.sample.matrix()) is not None
            else output.numbers
        )
        known, is_positive = (
            ~np.isnan(scores) & (truth.cells != ""),
            truth.cells == max(truth.values, default=""),
        )
        ranking = Ranking.of(is_positive[known], scores[known])
        if not (ranking.positives and ranking.negatives):
            return 0, 0
        return 2 * roc_auc(ranking) - 1, 1 / auc_z_score(1, ranking.positives, ranking.negatives)
    is_categorical = (
        truth.discrete and output.discrete and not (truth.is_mostly_unique or output.is_mostly_unique)
    )
    if is_categorical and not (
        truth.numeric and output.numeric and max(truth.n_unique, output.n_unique) > FEW_CLASSES
    ):
        return _cramers_v(truth, output), error
    if truth.numeric and output.numeric:
        agreement = float(np.mean(truth.numbers == output.numbers)) if truth.n_unique > FEW_CLASSES else 0
        return max(abs(rank_correlation(truth.numbers, output.numbers)), agreement), error
    if truth.discrete and output.fractional and truth.n_unique <= FEW_CLASSES:
        indicators = ((truth.cells == name).astype(float) for name in truth.values)
        strengths = (abs(rank_correlation(indicator, output.numbers)) for indicator in indicators)
        return max(strengths, default=0), 1.3 * error
    return 0, 0


def _cramers_v(a: ColumnProfile, b: ColumnProfile) -> float:
    """Return Cramér's V with Bergsma's bias correction, so that many small classes do not inflate it."""
    table, size = Contingency.of(a.codes, b.codes, len(a.value_counts), len(b.value_counts)), len(a.codes)
    expected = table.true_sizes[table.rows] * table.predicted_sizes[table.columns]
    degrees_of_freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    phi_squared = float(np.sum(table.cells**2 / expected)) - 1 - degrees_of_freedom / max(size - 1, 1)
    return math.sqrt(max(phi_squared, 0) / (min(table.shape) - 1)) if degrees_of_freedom else 0.0


def word_overlap(a: ColumnProfile, b: ColumnProfile) -> float:
    """Return the mean Jaccard similarity between the words of two columns, row by row."""
    pairs = zip(a.words, b.words, strict=True)
    return float(np.mean([len(first & second) / max(1, len(first | second)) for first, second in pairs]))
