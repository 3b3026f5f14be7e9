"""The other columns: what to slice by, and what could weigh a row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.relations import correlation, twins
from dashboard.intake.roles.survey import FEW_CLASSES, Profile, Survey
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.intake.vocabulary import SAMPLE_WEIGHTS, VERDICTS, Cue
from dashboard.settings import Roles

Amount = Literal["weight", "count"]
_MOST_GROUPS = 200
_REPEATS_BY_CHANCE = 3
"""Where so many equal rows are expected, a table that is not aggregated has none 5% of the time."""


def has_several_truths(roles: Roles) -> bool:
    """Whether the truth is, or may be, more than one column."""
    return roles.task in ("multilabel", "text") or len(roles.truth or ()) > 1


def column_roles(predictions: Predictions) -> dict[str, str]:
    """Every column's role: truth, predicted, score, weight, count, unit, slice or unused."""
    roles = predictions.roles
    given = {
        "slice": predictions.slices,
        "truth": roles.truth,
        "predicted": roles.predicted,
        "score": roles.scores,
        "weight": [roles.weight],
        "count": [roles.count],
        "unit": [roles.unit],
    }
    role_of = {name: role for role, columns in given.items() for name in columns or ()}
    return {name: role_of.get(name, "unused") for name in predictions.table.columns}


def _could_be(column: Profile, role: Amount) -> bool:
    usable = (
        column.finite.any() and (column.finite >= 0).all() and not (role == "count" and column.fractional)
    )
    return bool(usable) and (_named(column, role) or not column.identifier)


def _named(column: Profile, role: Amount) -> bool:
    cue = Cue.WEIGHT if role == "weight" else Cue.COUNT
    if role == "count" and column.name.casefold() == "rows":
        return True
    return column.header.says(cue) and column.header.says_only(cue, Cue.ID)


def slices(others: Sequence[Profile], truth: Sequence[Profile], scores: Sequence[Profile]) -> tuple[str, ...]:
    """Folds, splits and groups first, then other categories, dates and numbers."""

    def is_a_score_too(column: Profile) -> bool:
        """Groups by it would differ in the share flagged, of course."""
        alike = (abs(correlation(column.numbers, each.numbers)) > 0.8 for each in scores if each.numeric)
        return column.in_0_1 and column.fractional and any(alike)

    def usable(column: Profile) -> bool:
        if column.column.kind in ("empty", "list") or column.distinct < 2 or is_a_score_too(column):
            return False
        if column.header.says(Cue.DERIVED, Cue.PREDICTED, Cue.PROBABILITY) or _named(column, "weight"):
            return False
        if len(truth) == 1 and column.header.says(Cue.TRUTH, Cue.LABEL, Cue.KIND) and twins(truth[0], column):
            return False
        if column.numeric or column.column.kind == "date":
            return not (column.identifier and column.varied)
        return column.distinct <= _MOST_GROUPS and not column.varied and not column.values <= VERDICTS

    def order(column: Profile) -> tuple[bool, ...]:
        dated = column.column.kind == "date"
        grouping = not dated and column.distinct <= 30
        return not (grouping and column.header.says(Cue.SLICE)), not grouping, not dated

    return tuple(each.name for each in sorted(filter(usable, others), key=order))


def with_default_amounts(survey: Survey) -> tuple[Roles, list[Finding]]:
    """Fill in the weight and the count where the file makes them clear, and report each."""
    roles, table, findings = survey.asked, survey.table, []
    others = survey.unclaimed()
    weights = [column.name for column in others if column.numeric and bare(column.name) in SAMPLE_WEIGHTS]
    if any(finding.code == "instance-weights" for finding in table.findings):
        weights += [column.name for column in others if column.name.startswith("weight")][-1:]
    if roles.weight is None and weights:
        roles, undo = replace(roles, weight=weights[0]), Remedy("Ignore the weights", "--weight", "")
        findings.append(Finding.default("weighted", f"Rows are weighted by '{weights[0]}'.", undo))
    counts = (column for column in others if _named(column, "count") and _could_be(column, "count"))
    if roles.count is None and (count := next((c for c in counts if _is_aggregated(survey, c)), None)):
        roles, undo = replace(roles, count=count.name), Remedy("Count each row once", "--count", "")
        text = f"The table is aggregated: each row stands for '{count.name}' cases."
        findings.append(Finding.default("aggregated", text, undo))
    return roles, findings


def _is_aggregated(survey: Survey, count: Profile) -> bool:
    """Whether the other columns look like the keys of a GROUP BY: each combination of values occurs once."""
    # An unnamed index only numbers the lines, and a total or a share says the count again.
    keys = [
        column
        for column in survey.profiles.values()
        if column is not count and column.name != "index" and not _restates(column, count)
    ]
    if not keys or (count.finite == 1).all() or any(key.identifier and key.all_differ for key in keys):
        return False
    if repeated_rows([key.column for key in keys]).any() or repeated_rows([key.full for key in keys]).any():
        return False
    rows = len(survey.table)
    sizes = [np.unique(key.cells.astype(str), return_counts=True)[1] for key in keys]
    sampled_pairs = max(len(count.cells) * (len(count.cells) - 1), 1)
    expected_repeats = math.comb(rows, 2) * math.prod(
        float(size @ (size - 1)) / sampled_pairs for size in sizes
    )
    is_full_grid = 2 * rows >= math.prod(map(len, sizes)) and max(map(len, sizes)) <= 0.75 * len(count.cells)
    is_confusion_table = len(keys) == 2 and all(key.discrete and key.distinct <= FEW_CLASSES for key in keys)
    return bool(expected_repeats >= _REPEATS_BY_CHANCE) or is_full_grid or is_confusion_table


def _restates(column: Profile, count: Profile) -> bool:
    is_output = column.flag or column.named_output or column.header.says(Cue.TRUTH, Cue.LABEL)
    return column.numeric and not is_output and correlation(column.numbers, count.numbers) > 0.9999


def offers(survey: Survey, others: Sequence[Profile]) -> Iterator[Finding]:
    """Offer the columns that are named like a weight or a count, but may be features."""
    for column in others:
        name = column.name
        if survey.asked.weight is None and _named(column, "weight") and _could_be(column, "weight"):
            text = f"'{name}' may be a weight. It is not applied unless you choose it."
            yield Finding.note("maybe-a-weight", text, Remedy("Use it as the weight", "--weight", name))
        if survey.asked.count is None and _named(column, "count") and _could_be(column, "count"):
            text = f"'{name}' may be a count of rows. It is not applied unless you choose it."
            yield Finding.note("maybe-a-count", text, Remedy("Use it as the count", "--count", name))
