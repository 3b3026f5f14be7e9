"""Each group's rates at a threshold, beside those of all the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.groups import Group
from dashboard.evaluation.intervals import sampling_of
from dashboard.evaluation.money import acting_threshold
from metrics.uncertainty.cells import Cells
from metrics.uncertainty.shares import ShareSums

RATES = {
    "flag_rate": "Share flagged",
    "fpr": "False positive rate",
    "fnr": "Miss rate",
    "precision": "Precision",
}


@dataclass(frozen=True, eq=False)
class GroupRates:
    """Every array has a line for each group and a column for each threshold."""

    own: Cells
    others: Cells

    def sums(self, key: str) -> tuple[ShareSums, ShareSums]:
        return self.own.rate(key), self.others.rate(key)

    def figures(self, key: str) -> dict[str, Any]:
        """NaN where there is none."""
        own, others = self.sums(key)
        ratio = own.share / np.where(others.share > 0, others.share, np.nan)
        low, high = own.ends
        return {
            "value": own.share,
            "low": low,
            "high": high,
            "others": others.share,
            "gap": own.share - others.share,
            "ratio": ratio,
        }


@cached
def rates_at(evaluation: Evaluation, groups: tuple[Group, ...], thresholds: tuple[float, ...]) -> GroupRates:
    """`thresholds` go from high to low."""
    truth, sampling = evaluation.predictions.truth, sampling_of(evaluation.predictions)
    scores = evaluation.scores_or_labels
    if sampling.weight is not None:  # Squares of extreme weights would overflow.
        sampling = replace(sampling, weight=sampling.weight / sampling.weight.max())

    def cells(rows: np.ndarray) -> Cells:
        return Cells.of(truth[rows], scores[rows], np.array(thresholds), sampling.take(rows))

    everyone, own = np.arange(len(truth)), Cells.stacked([cells(group.rows) for group in groups])
    if sampling.unit is None:
        return GroupRates(own, cells(everyone).without(own))
    return GroupRates(own, Cells.stacked([cells(np.delete(everyone, group.rows)) for group in groups]))


def rates_now(evaluation: Evaluation, groups: Sequence[Group]) -> GroupRates:
    return rates_at(evaluation, tuple(groups), (acting_threshold(evaluation),))
