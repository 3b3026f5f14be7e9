"""The other columns: what to slice by, and what could weigh a row."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Literal

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.relations import correlation, share_classes, twins
from dashboard.intake.roles.survey import FEW_CLASSES, Profile, Survey, outputs_of
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.intake.vocabulary import SAMPLE_WEIGHTS, VERDICTS, Cue
from dashboard.settings import Roles

Amount = Literal["weight", "count"]
_MOST_GROUPS = 200
_REPEATS_BY_CHANCE = 3
"""Where so many equal rows are expected, a table that is not aggregated has none 5% of the time."""
_REPEATS_BEYOND_DOUBT = 7
"""Likewise, 0.1% of the time."""
_MOST_AGGREGATED_COLUMNS = 8
_ROWS = re.compile("(num|number|numberof|total)?rows")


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
    if role == "count" and _ROWS.fullmatch(bare(column.name)):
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
    plain = chain(
        (column for column in counts if _is_aggregated(survey, column)),
        (column for column, is_plain in _counts_by_shape(survey) if is_plain),
    )
    if roles.count is None and (count := next(plain, None)):
        roles, undo = replace(roles, count=count.name), Remedy("Count each row once", "--count", "")
        text = f"The table is aggregated: each row stands for '{count.name}' cases."
        findings.append(Finding.default("aggregated", text, undo))
    return roles, findings


def _grouping_keys(survey: Survey, count: Profile) -> list[Profile]:
    """Return the other columns if, like the keys of a GROUP BY, they have each combination of values once."""
    # An unnamed index only numbers the lines, and a total or a share says the count again.
    keys = [
        column
        for column in survey.profiles.values()
        if column is not count and column.name != "index" and not _restates(column, count)
    ]
    if not keys or (count.finite == 1).all() or any(key.identifier and key.all_differ for key in keys):
        return []
    return [] if repeated_rows([key.column for key in keys]).any() else keys


def _expected_repeats(keys: Sequence[Profile]) -> float:
    """How many pairs of rows would be equal, if the rows were cases and the columns independent."""
    sizes = [np.unique(key.cells.astype(str), return_counts=True)[1] for key in keys]
    sampled_pairs = max(len(keys[0].cells) * (len(keys[0].cells) - 1), 1)
    chance = math.prod(float(size @ (size - 1)) / sampled_pairs for size in sizes)
    return math.comb(len(keys[0].full), 2) * chance


def _is_aggregated(survey: Survey, count: Profile) -> bool:
    """Whether the table bears out a column that is named like a count."""
    if not (keys := _grouping_keys(survey, count)):
        return False
    sizes = [len({*key.cells}) for key in keys]
    is_full_grid = 2 * len(survey.table) >= math.prod(sizes) and max(sizes) <= 0.75 * len(count.cells)
    is_confusion_table = len(keys) == 2 and all(key.discrete and key.distinct <= FEW_CLASSES for key in keys)
    is_grouped = is_full_grid or is_confusion_table or _expected_repeats(keys) >= _REPEATS_BY_CHANCE
    return is_grouped and not repeated_rows([key.full for key in keys]).any()


def _counts_by_shape(survey: Survey) -> Iterator[tuple[Profile, bool]]:
    """Find whole numbers, under any header, beside each pair of a truth and a prediction once.

    Each comes with whether the shape is too regular for chance.
    """
    for count in survey.unclaimed() if len(survey.profiles) <= _MOST_AGGREGATED_COLUMNS else ():
        if not _is_spare(count):
            continue
        keys = _grouping_keys(survey, count)
        if not (pair := _tabulated_pair(survey, keys)):
            continue
        # Where the other keys tell the rows apart, as a subject and a trial do, the rows are cases.
        groups = [key.column for key in keys if key not in pair]
        if groups and repeated_rows(groups).mean() < 0.5:
            continue
        rows, cells = len(survey.table), math.prod(len({*key.cells}) for key in keys)
        is_plain = rows >= max(4, 0.75 * cells) or _expected_repeats(keys) >= _REPEATS_BEYOND_DOUBT
        is_small_matrix = all(key.discrete and key.distinct <= FEW_CLASSES for key in pair)
        if (is_plain or is_small_matrix) and not repeated_rows([key.full for key in keys]).any():
            yield count, is_plain


def _is_spare(column: Profile) -> bool:
    """Whether these are whole numbers whose header gives them no other use than counting."""
    header = column.header
    has_a_use = column.named_output or column.aside or header.says(Cue.TRUTH, Cue.LABEL, Cue.KIND)
    counts = header.says(Cue.COUNT) or not {"num", "total", "size"}.isdisjoint(header.words)
    is_about_rows = not has_a_use or (counts and not column.incidental)
    return is_about_rows and _could_be(column, "count") and not column.flag


def _tabulated_pair(survey: Survey, keys: Sequence[Profile]) -> tuple[Profile, Profile] | None:
    """Find a truth and a prediction whose values both repeat: named ones, or else any that share classes."""
    outputs = [key for key in keys if key.named_output or key.name in outputs_of(survey.asked)]
    truths = [key for key in keys if key.header.says(Cue.TRUTH, Cue.LABEL, Cue.KIND)]
    truths = survey.of(survey.asked.truth) or [key for key in truths if key not in outputs]
    for truth, output in product(truths or keys, outputs or keys):
        repeat = all(1 < column.distinct < len(column.cells) for column in (truth, output))
        is_scored = truth.two_valued and output.named_score
        if truth is not output and repeat and (is_scored or share_classes(truth, output)):
            return truth, output
    return None


def _restates(column: Profile, count: Profile) -> bool:
    is_output = column.flag or column.named_output or column.header.says(Cue.TRUTH, Cue.LABEL)
    return column.numeric and not is_output and correlation(column.numbers, count.numbers) > 0.9999


def offers(survey: Survey, others: Sequence[Profile]) -> Iterator[Finding]:
    """Offer the columns that look like a weight or a count, but may be features."""
    shaped = [column.name for column, _ in _counts_by_shape(survey)] if survey.asked.count is None else []
    for column in others:
        name = column.name
        if survey.asked.weight is None and _named(column, "weight") and _could_be(column, "weight"):
            text = f"'{name}' may be a weight. It is not applied unless you choose it."
            yield Finding.note("maybe-a-weight", text, Remedy("Use it as the weight", "--weight", name))
        is_named = _named(column, "count") and _could_be(column, "count")
        if survey.asked.count is None and (is_named or name in shaped):
            text = f"'{name}' may be a count of rows. It is not applied unless you choose it."
            yield Finding.note("maybe-a-count", text, Remedy("Use it as the count", "--count", name))
