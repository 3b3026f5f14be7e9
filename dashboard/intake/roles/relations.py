"""How two columns of the sample bear on each other."""

from collections.abc import Sequence

import numpy as np

from dashboard.intake.roles.survey import ENOUGH_ROWS, Profile, in_0_1


def share_classes(a: Profile, b: Profile) -> bool:
    """Whether two columns draw on the same classes."""
    if not (a.discrete and b.discrete):
        return False
    if a.flag and b.flag:
        return True
    inside = sum(cell in a.values for cell in b.cells), sum(cell in b.values for cell in a.cells)
    filled = np.count_nonzero(b.cells != ""), np.count_nonzero(a.cells != "")
    return all(part >= 0.3 * whole and part > 0 for part, whole in zip(inside, filled, strict=True))


def same_scale(truth: Profile, other: Profile) -> bool:
    """Whether a typical number of `other` lies within the truth's range."""
    known = len(truth.finite) and len(other.finite)
    return bool(known and truth.finite.min() <= np.median(other.finite) <= truth.finite.max())


def twins(a: Profile, b: Profile) -> bool:
    """Whether two columns say the same in other words, as a class's id and its name do."""
    if a.fractional and b.fractional:
        return np.array_equal(a.numbers, b.numbers, equal_nan=True)
    if not (a.discrete and b.discrete) or a.distinct != b.distinct:
        return False
    return len(set(zip(a.cells, b.cells, strict=True))) == len(set(a.cells))


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """The correlation of the ranks, on the rows that have both; 0 where either is constant."""
    both = ~(np.isnan(a) | np.isnan(b))
    ranks = [np.searchsorted(np.sort(values[both]), values[both]) for values in (a, b)]
    return float(np.corrcoef(ranks)[0, 1]) if all(each.any() for each in ranks) else 0.0


def thresholded(labels: Profile, score: Profile) -> bool:
    """Whether two-valued labels are exactly the score cut at some threshold."""
    if labels.distinct != 2 or not labels.discrete or not score.numeric or len(labels.values) != 2:
        return False
    sides = [score.numbers[(labels.cells == value) & ~np.isnan(score.numbers)] for value in labels.values]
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


def strength(truth: Profile, output: Profile) -> float:
    """How well the output predicts this column: about 0 by chance, and at most 1."""
    if share_classes(truth, output) and not truth.varied:
        if truth.flag and output.flag and truth.values != output.values:
            return abs(correlation(_as_number(truth), _as_number(output)))
        chance = sum(np.mean(truth.cells == v) * np.mean(output.cells == v) for v in truth.values)
        return float((np.mean(truth.cells == output.cells) - chance) / (1 - chance)) if chance < 1 else 0.0
    if output.numeric and (truth.two_valued or truth.numeric):
        return abs(correlation(_as_number(truth), output.numbers))
    return 0.0


def _as_number(column: Profile) -> np.ndarray:
    return (
        column.numbers if column.numeric else (column.cells == max(column.values, default="")).astype(float)
    )


def related(a: Profile, b: Profile) -> bool:
    """Whether two columns agree more than chance would have them."""
    return strength(a, b) > max(0.1, min(0.3, 3 / len(a.cells) ** 0.5))
