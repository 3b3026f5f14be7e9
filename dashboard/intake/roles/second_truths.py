"""Where two sources both hold the truth, it shows whether their rows were rightly matched."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy, leave_out
from dashboard.intake.column import Column
from dashboard.intake.roles.classes import class_key, missing_words, sign
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.relations import share_classes
from dashboard.intake.roles.survey import Profile, Survey, columns_of
from dashboard.intake.vocabulary import Cue
from dashboard.phrases import quoted, row_count
from dashboard.settings import Roles

_SLIPS = 0.05
"""Up to this share of rows may have two truths by a slip. With more, the rows themselves do not match."""


class TruthsDiffer(InputError):
    def __init__(self, message: str, answers: Sequence[Remedy] = ()) -> None:
        super().__init__(message)
        self.answers = answers


def second_truths(survey: Survey, roles: Roles) -> Iterator[RowFinding]:
    """Raises `TruthsDiffer`, unless the rows that differ are few and the user has left them out."""
    table, used = survey.table, {*columns_of(roles)}
    pairs = [
        (truth.full, each.full)
        for truth in (survey.of(roles.truth) if len(table.origins) > 1 else ())
        for each in survey.profiles.values()
        if each.name not in used
        and _is_the_truth_too(truth, each)
        and table.origin_of(each.name) != table.origin_of(truth.name)
    ]
    differ = [_differ(*pair) for pair in pairs]
    if not any(each.any() for each in differ):
        return
    rows = np.logical_or.reduce(differ)
    (ours, theirs), wrong = max(zip(pairs, differ, strict=True), key=lambda each: each[1].sum())
    sources = quoted(table.source_of(each.name) for each in (ours, theirs))
    said = f"{sources} both hold the truth, and it differs in {rows.sum():,} of {row_count(len(table))}"
    # With rare positives, few rows differ even where they were matched at random.
    by_chance = _differ(ours, theirs.take(np.random.default_rng(0).permutation(len(table)))).sum()
    few = rows.sum() <= max(3, _SLIPS * len(table)) and wrong.sum() <= max(1, by_chance / 2)
    if few and "truths-differ" in roles.leave_out:
        finding = Finding.warning("truths-differ", f"{said}. Those are left out.")
        yield RowFinding(finding, "two truths that differ", rows)
        return
    shown = np.flatnonzero(wrong)[:3]
    cells = zip(table.row_numbers(shown), ours.take(shown).texts(), theirs.take(shown).texts(), strict=True)
    examples = ", ".join(f"row {number} has {quoted([a])} against {quoted([b])}" for number, a, b in cells)
    if few:
        remedy = leave_out("truths-differ", f"Leave out {row_count(rows.sum())}")
        raise TruthsDiffer(
            f"{said}: {examples}. Correct them, or leave them out ({remedy.option}).", [remedy]
        )
    raise TruthsDiffer(
        f"{said}: {examples}. So the rows do not match, as when each file has its own order and numbers its "
        "own rows. Save both with an id for each case, or name the id (--join-on)."
    )


def _is_the_truth_too(truth: Profile, other: Profile) -> bool:
    if (truth.column.namesake or truth.name) == (other.column.namesake or other.name):
        return True
    named = all(each.header.says(Cue.TRUTH, Cue.LABEL) for each in (truth, other)) and not other.header.stem
    alike = named and (share_classes(truth, other) or (truth.fractional and other.fractional))
    return alike and not other.named_output


def _differ(ours: Column, theirs: Column) -> np.ndarray:
    """In the rows where both have a value. Rounding is no difference, nor is another spelling of a class."""
    if ours.kind == theirs.kind == "number":
        a, b = ours.numbers().values, theirs.numbers().values
        finite = a[np.isfinite(a)]
        with np.errstate(all="ignore"):
            return np.abs(a - b) > (0.01 * finite.std() if (finite % 1).any() else 0)
    a, b = _keys(ours), _keys(theirs)
    # One may have the classes' names, and the other their numbers.
    if "number" in (ours.kind, theirs.kind) and {*a}.isdisjoint({*b} - {""}):
        name_of = dict(pair for pair, _ in reversed(Counter(zip(b, a, strict=True)).most_common())) | {"": ""}
        if len({*name_of.values()}) == len(name_of):
            b = np.array([name_of[key] for key in b], object)
    return (a != b) & (a != "") & (b != "")


def _keys(column: Column) -> np.ndarray:
    labels = column.labels()
    absent = missing_words(labels.names, two=True)
    keys = [class_key(name) if sign(name) is None else str(sign(name)) for name in labels.names]
    known = ("" if name in absent else key for name, key in zip(labels.names, keys, strict=True))
    return labels.map(known, "", object)
