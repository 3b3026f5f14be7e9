"""Detect values in the truth that mean "no label", such as PyTorch's -100, or -1 beside 0 and 1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.findings import Finding, leave_out, undo
from dashboard.intake.arrays import from_numpy
from dashboard.intake.column import Column
from dashboard.intake.roles.class_columns import class_columns, score_vectors
from dashboard.intake.roles.classes import missing_markers
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import UNLABELLED_MARKERS
from dashboard.messages import Message
from dashboard.phrases import row_count
from dashboard.settings import Roles


def without_unlabelled_markers(
    profile: TableProfile, truth: ColumnProfile
) -> tuple[DataTable, list[RowFinding]]:
    """Blank each marker in the table, so that it is not mistaken for a class or a number."""
    table, column = profile.table, profile.table.columns[truth.name]
    labels = _labels_to_check(column, truth)
    markers = set() if "no-label-marks" in table.undone else _find_markers(profile, truth, labels)
    confirmed = {"-1"} & labels if "minus-one-class" in profile.requested.leave_out else set()
    if not (markers := markers | confirmed):
        return table, []
    rows, label = _is_marked(column, markers), " or ".join(sorted(markers))
    outputs = (other for other in profile.columns.values() if other.named_as_prediction and other.discrete)
    predicted = [table.columns[other.name] for other in outputs]
    if not confirmed and any((_is_marked(other, markers) & ~rows).any() for other in predicted):
        return table, []  # A model predicts this value, so it is a class.

    def blanked(other: Column) -> Column:
        positions = from_numpy(np.arange(len(rows)), ~(rows & _is_marked(other, markers)))
        return replace(other, cells=other.cells.take(positions))

    text = Message(
        "Excluded {rows} with the label {marker}, which marks unlabelled data.",
        rows=row_count(rows.sum()),
        marker=label,
    )
    remedy = None if confirmed else undo("no-label-marks", "Include them")
    finding = Finding.default("no-label-marks", text, remedy, "everyone")
    row_finding = RowFinding(finding, f"the label {label}", rows)
    return table.with_columns(map(blanked, [column, *predicted])), [row_finding]


def _labels_to_check(column: Column, truth: ColumnProfile) -> set[str]:
    """Return the truth's labels. For a numeric truth, check only whether the minimum is a sentinel value."""
    if not truth.fractional:
        present = {*column.labels().names} if truth.discrete else set()
        return present - missing_markers(present)
    values = column.numbers().values
    lowest = np.fmin.reduce(values)
    return {f"{lowest:g}", "0"} if lowest < -100 and not (values[values != lowest] < 0).any() else set()


def _find_markers(profile: TableProfile, truth: ColumnProfile, labels: set[str]) -> set[str]:
    markers = {name for name in labels if name.casefold() in UNLABELLED_MARKERS}
    others = labels - markers - {"-1", "255"}
    # Beside a single class, `unlabelled` is the second. Among negative numbers, -100 is ordinary.
    min_classes = 2 if any(name.isalpha() for name in markers) else 1
    if len(others) < min_classes or any(name[0] == "-" for name in others):
        return set()
    if 1 < len(others) < 100 and others == {*map(str, range(len(others)))}:
        markers |= labels & {"255"}  # This is the ignore index in segmentation.
    is_binary = labels - markers == {"-1", "0", "1"} and _is_clearly_binary(profile, truth)
    return markers | {"-1"} if is_binary else markers


def _is_clearly_binary(profile: TableProfile, truth: ColumnProfile) -> bool:
    """Return whether each model has a single binary score, and none predicts -1."""
    if profile.requested.task is not None:
        return profile.requested.task == "binary"
    eligible = profile.eligible(truth.name)
    outputs = (
        profile.select(profile.requested.scores)
        or [output for output in eligible if output.named_as_output]
        or eligible
    )
    has_three_classes = (
        any(output.n_unique > 2 or "-1" in output.values for output in outputs if output.discrete)
        or any(len(group.columns) > 2 for group in class_columns(profile, truth, ["-1", "0", "1"]))
        or any(output.vector_length > 2 for output in score_vectors(profile, truth))
    )
    # A score from -1 to 1 is a sentiment, for which -1 is a class.
    scores = [
        output
        for output in outputs
        if output.fractional and (output.in_0_1 or np.abs(output.finite).max() > 1)
    ]
    return bool(scores) and not has_three_classes


def _is_marked(column: Column, markers: set[str]) -> np.ndarray:
    if column.kind == "number" and not len(column.numbers().text_rows):
        return np.isin(column.numbers().values, [float(marker) for marker in markers if not marker.isalpha()])
    labels = column.labels()
    return np.isin(labels.codes, [code for code, name in enumerate(labels.names) if name in markers])


def minus_one_suggestion(roles: Roles, classes: Sequence[str], truth: np.ndarray) -> Iterator[RowFinding]:
    """Suggest excluding the label -1, if it remains as the lowest true class."""
    is_class = roles.task in ("multiclass", "clustering") and "-1" in classes[:1]
    if is_class and (count := int(np.count_nonzero(truth == 0))):
        text = Message(
            "The true label is -1 in {rows}. It is treated as a class, but may mean unlabelled.",
            rows=row_count(count),
        )
        yield RowFinding(Finding.note("minus-one-class", text, leave_out("minus-one-class", "Exclude them")))
