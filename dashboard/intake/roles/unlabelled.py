"""Marks that stand in the truth for "no label", such as PyTorch's -100, or -1 beside 0 and 1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.findings import Finding, leave_out, undo
from dashboard.intake.arrays import from_numpy
from dashboard.intake.column import Column
from dashboard.intake.roles.class_columns import class_columns, score_vectors
from dashboard.intake.roles.classes import missing_words
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import NO_LABEL
from dashboard.phrases import row_count
from dashboard.settings import Roles


def without_marks(survey: Survey, truth: Profile) -> tuple[DataTable, list[RowFinding]]:
    """The table with each mark emptied, so that it is taken for no class and no quantity."""
    table, column = survey.table, survey.table.columns[truth.name]
    labels = _labels(column, truth)
    marks = set() if "no-label-marks" in table.undone else _marks(survey, truth, labels)
    told = {"-1"} & labels if "minus-one-class" in survey.asked.leave_out else set()
    if not (marks := marks | told):
        return table, []
    rows, label = _holds(column, marks), " or ".join(sorted(marks))
    outputs = (each for each in survey.profiles.values() if each.named_predicted and each.discrete)
    predicted = [table.columns[each.name] for each in outputs]
    if not told and any((_holds(each, marks) & ~rows).any() for each in predicted):
        return table, []  # A model predicts it, so it is a class.

    def emptied(each: Column) -> Column:
        kept = from_numpy(np.arange(len(rows)), ~(rows & _holds(each, marks)))
        return replace(each, cells=each.cells.take(kept))

    said = f"{row_count(rows.sum())} with the label {label} {'is' if rows.sum() == 1 else 'are'} left out"
    remedy = None if told else undo("no-label-marks", "Keep them in")
    finding = Finding.default(
        "no-label-marks", f"{said}, as that marks a row with no label.", remedy, "everyone"
    )
    doubt = RowFinding(finding, f"the label {label}", rows)
    return table.with_columns(map(emptied, [column, *predicted])), [doubt]


def _labels(column: Column, truth: Profile) -> set[str]:
    """A quantity has too many values to name each. Its two lowest show whether one stands apart."""
    if not truth.fractional:
        present = {*column.labels().names} if truth.discrete else set()
        return present - missing_words(present)
    values = column.numbers().values
    lowest = np.fmin.reduce(values)
    return {f"{lowest:g}", "0"} if lowest < -100 and not (values[values != lowest] < 0).any() else set()


def _marks(survey: Survey, truth: Profile, labels: set[str]) -> set[str]:
    marks = {name for name in labels if name.casefold() in NO_LABEL}
    others = labels - marks - {"-1", "255"}
    # Beside one class, `unlabelled` is the other. Among negative numbers, -100 is one more.
    if len(others) < 1 + any(name.isalpha() for name in marks) or any(name[0] == "-" for name in others):
        return set()
    if len(others) < 100 and others == {*map(str, range(len(others)))} != {"0"}:
        marks |= labels & {"255"}  # Segmentation's mark, beside a short run of classes.
    binary = labels - marks == {"-1", "0", "1"} and _is_plainly_binary(survey, truth)
    return marks | {"-1"} if binary else marks


def _is_plainly_binary(survey: Survey, truth: Profile) -> bool:
    """Whether each model has one score, for one class against the other, and none says -1."""
    if survey.asked.task is not None:
        return survey.asked.task == "binary"
    free = survey.free(truth.name)
    outputs = survey.of(survey.asked.scores) or [each for each in free if each.named_output] or free
    three_ways = (
        any(each.distinct > 2 or "-1" in each.values for each in outputs if each.discrete)
        or any(len(family.columns) > 2 for family in class_columns(survey, truth, ["-1", "0", "1"]))
        or any(each.width > 2 for each in score_vectors(survey, truth))
    )
    # A score from -1 to 1 is a sentiment, whose -1 is a class.
    scores = [each for each in outputs if each.fractional and (each.in_0_1 or np.abs(each.finite).max() > 1)]
    return bool(scores) and not three_ways


def _holds(column: Column, marks: set[str]) -> np.ndarray:
    if column.kind == "number" and not len(column.numbers().text_rows):
        return np.isin(column.numbers().values, [float(mark) for mark in marks if not mark.isalpha()])
    labels = column.labels()
    return np.isin(labels.codes, [at for at, name in enumerate(labels.names) if name in marks])


def minus_one(roles: Roles, classes: Sequence[str], truth: np.ndarray) -> Iterator[RowFinding]:
    """The offer to leave out -1, where it stays as the lowest of the true classes."""
    stays = roles.task in ("multiclass", "clustering") and "-1" in classes[:1]
    if stays and (count := int(np.count_nonzero(truth == 0))):
        text = f"The truth is -1 in {row_count(count)}. That counts as a class, but may mean no label."
        yield RowFinding(
            Finding.note("minus-one-class", text, leave_out("minus-one-class", "Leave them out"))
        )
