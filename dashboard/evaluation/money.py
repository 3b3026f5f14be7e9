"""What a decision costs, at the user's costs for the class on show."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.intervals import sampling_of
from dashboard.intake.loading import column_named
from dashboard.phrases import Affixes, quoted
from dashboard.settings import read_rule
from metrics.costs import Costs, Ledger
from metrics.ranking import Ranking
from metrics.uncertainty.totals import total_margins


def costs_of(evaluation: Evaluation) -> Costs | None:
    """A bare cost rule brings its costs, where the user has entered none."""
    wanted = evaluation.chosen_threshold
    implied = read_rule(wanted).costs if isinstance(wanted, str) else None
    return evaluation.settings.costs_for(evaluation.predictions.label) or implied


def _uses(costs: Costs) -> list[tuple[str, bool, bool]]:
    """Each column that the costs name, and whether they use it for positive rows and for negative ones."""
    fp, fn, tp, tn = (term.column for term in costs.terms)
    return [(name, name in (fn, tp), name in (fp, tn)) for name in costs.columns]


def amounts_of(evaluation: Evaluation, costs: Costs) -> dict[str, np.ndarray]:
    """By column. An amount may be missing only in a class whose costs do not use it."""
    return {column[0]: _amounts(evaluation, *column) for column in _uses(costs)}


@cached_up_to(4)
def _amounts(evaluation: Evaluation, wanted: str, positives: bool, negatives: bool) -> np.ndarray:
    table = evaluation.predictions.table
    column = table.columns[name := column_named(table, wanted)]
    values = column.numbers().values[evaluation.table_rows]
    used = np.where(evaluation.predictions.truth, positives, negatives)
    if len(bad := np.flatnonzero(used & ~((values >= 0) & np.isfinite(values)))):
        cell = column.take(evaluation.table_rows[bad[:1]]).texts()[0]
        raise InputError(
            f"A cost needs an amount of 0 or more in '{name}', but row {evaluation.row_numbers(bad[:1])[0]} "
            f"{f'has {quoted([cell])}' if cell else 'is empty'} ({formatting.counted(len(bad))} in all). "
            f"Correct the file, or filter those rows out (--where {name}=0..)."
        )
    return np.where(used, values, 0.0)


@cached_up_to(4)
def _summed(evaluation: Evaluation, column: tuple[str, bool, bool] | None) -> Ranking:
    """The amounts in the order of the scores; with no column, the rows."""
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    if column:
        weights = _amounts(evaluation, *column) * (1 if weights is None else weights)
    return Ranking.of(truth, evaluation.scores_or_labels, weights)


def ledger_of(evaluation: Evaluation, costs: Costs) -> Ledger:
    sums = {column[0]: _summed(evaluation, column) for column in _uses(costs)}
    return Ledger(evaluation.ranking if evaluation.has_scores else _summed(evaluation, None), costs, sums)


@dataclass(frozen=True, eq=False)
class Bill:
    """Totals, and the words for them."""

    ledger: Ledger
    currency: Affixes
    review: float | None = None
    review_from: float | None = None

    @property
    def sign(self) -> int:
        """With any gain among the costs, totals are shown as net gains, where more is better."""
        return -1 if self.ledger.costs.has_gains else 1

    @property
    def name(self) -> str:
        return "Net gain" if self.sign < 0 else "Total cost"

    @property
    def baselines(self) -> dict[str, float]:
        return {"nobody": self.ledger.nobody, "everybody": self.ledger.everybody}

    @property
    def rival(self) -> str:
        """The cheaper of the baselines."""
        return min(self.baselines, key=self.baselines.__getitem__)

    def total(self, threshold: float) -> float:
        """A band changes it only once a review has a cost."""
        if self.review is None or self.review_from is None:
            return self.ledger.total(threshold)
        return self.ledger.with_review(threshold, min(self.review_from, threshold), self.review)

    def ends(self, total: float, margin: float) -> tuple[float, float]:
        return total - margin if self.ledger.costs.has_gains else max(total - margin, 0.0), total + margin

    def money(self, amount: float) -> str:
        return formatting.money(amount, self.currency)

    def text(self, total: float) -> str:
        return self.money(self.sign * total)


def bill_of(evaluation: Evaluation, *, only_if_it_matters: bool = True) -> Bill | None:
    """None without costs; or, unless told otherwise, where no threshold changes their total."""
    costs, settings = costs_of(evaluation), evaluation.settings
    if costs is None or (only_if_it_matters and not costs.matter):
        return None
    return Bill(
        ledger_of(evaluation, costs), settings.wording.affixes, settings.review_cost, evaluation.review_from
    )


def acting_threshold(evaluation: Evaluation) -> float:
    """Where a bill is read. For labels alone, that is between their 0 and their 1."""
    return evaluation.threshold if evaluation.has_scores else 0.5


@cached_up_to(4)
def _margins(
    evaluation: Evaluation, costs: Costs, review: tuple[float, float] | None, thresholds: tuple[float, ...]
) -> dict[str, np.ndarray]:
    truth, sampling = evaluation.predictions.truth, sampling_of(evaluation.predictions)
    scores = evaluation.scores_or_labels
    flagged, passed = costs.of_rows(truth, amounts_of(evaluation, costs))
    unflagged = passed
    if review:
        unflagged = np.where(scores >= review[0], review[1] + np.where(truth, flagged, passed), passed)
    either_way = {
        "total": (flagged, unflagged),
        "nobody": (passed, passed),
        "everybody": (flagged, flagged),
        "against nobody": (flagged - passed, unflagged - passed),
        "against everybody": (flagged - flagged, unflagged - flagged),
    }
    return {
        name: total_margins(*pair, scores, np.array(thresholds), sampling)
        for name, pair in either_way.items()
    }


def margins_of(
    evaluation: Evaluation, bill: Bill, thresholds: Iterable[float]
) -> dict[float, dict[str, float]]:
    """By threshold, half the 95% interval of the "total", of each baseline, and of the total against each."""
    ordered = tuple(sorted({*map(float, thresholds)}, reverse=True))
    review = None if bill.review is None or bill.review_from is None else (bill.review_from, bill.review)
    found = _margins(evaluation, bill.ledger.costs, review, ordered)
    return {
        threshold: {name: float(each[at]) for name, each in found.items()}
        for at, threshold in enumerate(ordered)
    }


def total_range(evaluation: Evaluation, bill: Bill) -> tuple[float, float]:
    """The 95% interval of the total over as many new rows."""
    threshold = acting_threshold(evaluation)
    return bill.ends(bill.total(threshold), margins_of(evaluation, bill, [threshold])[threshold]["total"])
