"""If two sources both contain the truth, use it to check that their rows were matched correctly."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy, leave_out
from dashboard.intake.column import Column
from dashboard.intake.roles.classes import as_boolean, class_key, missing_markers
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, assigned_columns
from dashboard.intake.roles.relations import share_classes
from dashboard.intake.vocabulary import Cue
from dashboard.messages import Message, joined
from dashboard.phrases import quoted, row_count
from dashboard.settings import Roles

_MAX_LABEL_ERRORS = 0.05
"""Up to this fraction of rows may disagree because of labelling errors. More means mismatched rows."""


class ConflictingTruthError(InputError):
    """Two sources disagree about the truth."""

    answers: Sequence[Remedy] = ()


def check_truths_agree(profile: TableProfile, roles: Roles) -> Iterator[RowFinding]:
    """Raise if two sources disagree about the truth, unless the user has excluded the few rows that do."""
    table, used = profile.table, {*assigned_columns(roles)}
    pairs = [
        (truth.full, col.full)
        for truth in (profile.select(roles.truth) if len(table.origins) > 1 else ())
        for col in profile.columns.values()
        if col.name not in used
        and _is_copy_of_truth(truth, col)
        and table.origin_of(col.name) != table.origin_of(truth.name)
    ]
    disagreements = [_disagreement(*pair) for pair in pairs]
    if not any(mask.any() for mask in disagreements):
        return
    rows = np.logical_or.reduce(disagreements)
    (first, second), worst = max(zip(pairs, disagreements, strict=True), key=lambda item: item[1].sum())
    summary = Message(
        "Both {sources} contain the truth, and they disagree in {differing:,} of {total:,} rows.",
        sources=quoted(table.source_of(col.name) for col in (first, second)),
        differing=rows.sum(),
        total=len(table),
    )
    # With rare positives, few rows disagree even if the rows were matched at random.
    by_chance = _disagreement(first, second.take(np.random.default_rng(0).permutation(len(table)))).sum()
    are_few = rows.sum() <= max(3, _MAX_LABEL_ERRORS * len(table)) and worst.sum() <= max(1, by_chance / 2)
    if are_few and "truths-differ" in roles.leave_out:
        finding = Finding.warning("truths-differ", joined([summary, "Those rows are excluded."]))
        yield RowFinding(finding, "conflicting truth values", rows)
        return
    shown = np.flatnonzero(worst)[:3]
    cells = zip(table.row_numbers(shown), first.take(shown).texts(), second.take(shown).texts(), strict=True)
    examples = (f"Row {number} has {quoted([a])} and {quoted([b])}." for number, a, b in cells)
    cause = joined([summary, *examples])
    if are_few:
        remedy = leave_out("truths-differ", f"Exclude {row_count(rows.sum())}")
        error = ConflictingTruthError(cause, "Fix those rows, or exclude them.", remedy.as_flag)
        error.answers = [remedy]
        raise error
    raise ConflictingTruthError(
        joined([cause, "The files' rows are probably in different orders."]),
        "Save both files with an id for each case, or choose the id column to join on.",
        "--join-on",
    )


def _is_copy_of_truth(truth: ColumnProfile, other: ColumnProfile) -> bool:
    if (truth.sample.same_header_as or truth.name) == (other.sample.same_header_as or other.name):
        return True
    named = all(col.header.has_cue(Cue.TRUTH, Cue.LABEL) for col in (truth, other)) and not other.header.stem
    is_similar = named and (share_classes(truth, other) or (truth.fractional and other.fractional))
    return is_similar and not other.named_as_output


def _disagreement(first: Column, second: Column) -> np.ndarray:
    """Return a mask of the rows where both have a value and they differ, ignoring rounding and spelling."""
    if {first.kind, second.kind} == {"number"}:
        a, b = first.numbers().values, second.numbers().values
        finite = a[np.isfinite(a)]
        with np.errstate(all="ignore"):
            return np.abs(a - b) > (0.01 * finite.std() if (finite % 1).any() else 0)
    a, b = _class_keys(first), _class_keys(second)
    # One column may have class names and the other class numbers.
    if "number" in (first.kind, second.kind) and {*a}.isdisjoint({*b} - {""}):
        name_of = dict(pair for pair, _ in reversed(Counter(zip(b, a, strict=True)).most_common())) | {"": ""}
        if len({*name_of.values()}) == len(name_of):
            b = np.array([name_of[key] for key in b], object)
    return (a != b) & (a != "") & (b != "")


def _class_keys(column: Column) -> np.ndarray:
    labels = column.labels()
    missing = missing_markers(labels.names, binary=True)
    keys = [class_key(name) if as_boolean(name) is None else str(as_boolean(name)) for name in labels.names]
    known = ("" if name in missing else key for name, key in zip(labels.names, keys, strict=True))
    return labels.map(known, "", object)
