"""How two columns of the sample bear on each other."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dashboard.intake.roles.survey import ENOUGH_ROWS, FEW_CLASSES, Profile, in_0_1
from dashboard.intake.vocabulary import Cue
from metrics.contingency import Contingency
from metrics.ranking import Ranking, roc_auc
from metrics.uncertainty.chance import auc_z_score


def share_classes(a: Profile, b: Profile) -> bool:
    """Whether two columns draw on the same classes."""
    if not (a.discrete and b.discrete):
        return False
    if a.flag and b.flag:
        return True
    shared = a.values & b.values
    return bool(shared) and all(
        sum(side.sizes[cell] for cell in shared) >= 0.3 * (len(side.cells) - side.sizes[""])
        for side in (a, b)
    )


def holds_classes(truth: Profile, other: Profile) -> bool:
    """Whether `other` could be predicted labels, even those of a model that always says the same."""
    if not other.discrete or (truth.two_valued and other.numeric and other.distinct > 3):
        return False
    is_plausible = (
        (truth.two_valued and other.flag)
        or (truth.flag and other.distinct == 2)
        or other.values & truth.values
        or truth.distinct < 2
    )
    if other.header.says(Cue.PREDICTED) and is_plausible:
        return True
    return share_classes(truth, other) or (other.numeric == truth.numeric and other.values <= truth.values)


def same_groups(truth: Profile, predicted: Profile) -> bool:
    """False where the two share no class, or would agree far better if the groups were renamed."""
    if not truth.values & predicted.values:
        return truth.two_valued and predicted.flag
    if not (truth.numeric and predicted.numeric) or (truth.two_valued and predicted.two_valued):
        return True
    if truth.distinct > 1 and set(truth.finite - 1) == set(predicted.finite) and truth.finite.min() == 1:
        return False
    if len(truth.cells) < max(ENOUGH_ROWS, 5 * predicted.distinct):
        return True
    best: dict[str, tuple[str, int]] = {}
    for (group, name), size in Counter(zip(predicted.cells, truth.cells, strict=True)).most_common():
        best.setdefault(group, (name, size))
    renamed = sum(dict(sorted(best.values())).values()) / len(truth.cells)
    return bool(renamed < np.mean(truth.cells == predicted.cells) + 0.25)


def same_scale(truth: Profile, other: Profile) -> bool:
    """Whether a typical number of `other` lies within the truth's range."""
    known = len(truth.finite) and len(other.finite)
    return bool(known and truth.finite.min() <= other.median <= truth.finite.max())


def twins(a: Profile, b: Profile) -> bool:
    """Whether two columns say the same in other words, as a class's id and its name do."""
    if a.fractional and b.fractional:
        return np.array_equal(a.numbers, b.numbers, equal_nan=True)
    if not (a.discrete and b.discrete) or a.distinct != b.distinct:
        return False
    return np.array_equal(a.codes, b.codes)


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """The correlation of the ranks, on the rows that have both; 0 where either is constant."""
    both = ~(np.isnan(a) | np.isnan(b))
    ranks = [_ranks(values[both]) for values in (a, b)]
    return float(np.corrcoef(ranks)[0, 1]) if all(each.any() for each in ranks) else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    ranks, order = np.empty(len(values)), np.argsort(values)
    ranks[order] = np.searchsorted(values[order], values[order])
    return ranks


def thresholded(labels: Profile, score: Profile) -> bool:
    """Whether two-valued labels are exactly the score cut at some threshold."""
    if labels.distinct != 2 or not labels.discrete or not score.numeric or len(labels.values) != 2:
        return False
    known = ~np.isnan(score.numbers)
    sides = [score.numbers[(labels.codes == code) & known] for code, cell in enumerate(labels.sizes) if cell]
    if not all(len(side) for side in sides):
        return False
    low, high = sorted(sides, key=lambda side: (side.min(), side.max()))
    # Rounded scores can put both labels on the threshold itself.
    return bool(low.max() <= high.min() and low.min() < high.min() and score.distinct > 2)


def is_error_of(derived: Profile, truth: Profile, predicted: Profile) -> bool:
    """Whether a column is exactly the gap between the other two, or says where they agree."""
    if derived.flag and share_classes(truth, predicted):
        pairs = set(zip(derived.cells, truth.cells == predicted.cells, strict=True))
        return len(pairs) == len({agrees for _, agrees in pairs}) == 2 and len(truth.cells) >= ENOUGH_ROWS
    if not (derived.numeric and derived.varied and truth.numeric and predicted.numeric):
        return False
    with np.errstate(all="ignore"):
        gap = np.abs(truth.numbers - predicted.numbers)
        return bool((np.abs(gap - np.abs(derived.numbers)) <= 0.01 * gap + 1e-6).mean() > 0.9)


def sums_to_one(columns: Sequence[np.ndarray]) -> bool:
    """Whether nearly every row sums to 1, give or take the rounding of each cell."""
    if not all(in_0_1(each[np.isfinite(each)]) for each in columns):
        return False
    with np.errstate(invalid="ignore"):
        total = np.sum(columns, axis=0)
    near = np.abs(total[~np.isnan(total)] - 1) <= min(0.1, 0.0051 * max(len(columns), 4))
    return bool(near.size and near.mean() >= 0.95)


def association(truth: Profile, output: Profile) -> float:
    """Return how well one column predicts the other, from 0 to 1 whatever the sign. 0 unless significant."""
    if output not in truth.associations:
        strength, error = _strength(truth, output)
        truth.associations[output] = (
            min(abs(strength), 1) if abs(strength) > max(0.1, min(3 * error, 0.6)) else 0.0
        )
    return truth.associations[output]


def _strength(truth: Profile, output: Profile) -> tuple[float, float]:
    """Return a measure that suits the two columns, and roughly its standard error under independence."""
    error = 1 / math.sqrt(len(truth.column))
    if truth.prose or output.prose or truth.lists or (truth.varied and not truth.numeric):
        return (0, 0) if output.width or output.numeric else (2 * word_overlap(truth, output), 0.1)
    if truth.two_valued and (output.width == 2 or (output.numeric and not output.two_valued)):
        scores = (
            vectors[:, 1]
            if output.width and (vectors := output.column.matrix()) is not None
            else output.numbers
        )
        known, is_one = ~np.isnan(scores) & (truth.cells != ""), truth.cells == max(truth.values, default="")
        ranking = Ranking.of(is_one[known], scores[known])
        if not (ranking.positives and ranking.negatives):
            return 0, 0
        return 2 * roc_auc(ranking) - 1, 1 / auc_z_score(1, ranking.positives, ranking.negatives)
    is_categorical = truth.discrete and output.discrete and not (truth.varied or output.varied)
    if is_categorical and not (
        truth.numeric and output.numeric and max(truth.distinct, output.distinct) > FEW_CLASSES
    ):
        return _cramers_v(truth, output), error
    if truth.numeric and output.numeric:
        agreement = float(np.mean(truth.numbers == output.numbers)) if truth.distinct > FEW_CLASSES else 0
        return max(abs(correlation(truth.numbers, output.numbers)), agreement), error
    if truth.discrete and output.fractional and truth.distinct <= FEW_CLASSES:
        return max(
            (abs(correlation((truth.cells == name) * 1.0, output.numbers)) for name in truth.values),
            default=0,
        ), 1.3 * error
    return 0, 0


def _cramers_v(a: Profile, b: Profile) -> float:
    """With Bergsma's correction, so that many small classes do not look associated."""
    table, size = Contingency.of(a.codes, b.codes, len(a.sizes), len(b.sizes)), len(a.codes)
    expected = table.true_sizes[table.rows] * table.predicted_sizes[table.columns]
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    phi_squared = float(np.sum(table.cells**2 / expected)) - 1 - freedom / max(size - 1, 1)
    return math.sqrt(max(phi_squared, 0) / (min(table.shape) - 1)) if freedom else 0.0


def word_overlap(a: Profile, b: Profile) -> float:
    """Return the share of words that two columns have in common, row by row."""
    pairs = zip(a.words, b.words, strict=True)
    return float(np.mean([len(ours & theirs) / max(1, len(ours | theirs)) for ours, theirs in pairs]))
