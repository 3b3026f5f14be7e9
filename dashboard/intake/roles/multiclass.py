"""Read a multiclass task: predicted labels, a score for each class, or both."""

from collections.abc import Sequence

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.column import Labels
from dashboard.intake.headers import parse
from dashboard.intake.roles import multilabel
from dashboard.intake.roles.class_headers import infer_class_order
from dashboard.intake.roles.classes import encode_labels, natural_sort
from dashboard.intake.roles.column_blocks import (
    ColumnBlock,
    align_columns,
    build_models,
    check_class_count,
    group_by_model,
    ignore_scores,
    missing_scores_message,
    unnamed_scores_message,
)
from dashboard.intake.roles.draft import PredictionsDraft, invalid_cell_error
from dashboard.intake.roles.profiles import MIN_ROWS_FOR_PATTERN, in_0_1, sample_rows
from dashboard.intake.roles.relations import sums_to_one
from dashboard.messages import Message, Names


def read(draft: PredictionsDraft) -> None:
    roles = draft.roles
    labels, label_blocks = _read_labels(draft)
    encoded = encode_labels(list(labels), roles.scores or (), undone=draft.table.undone)
    draft.findings += encoded.findings
    check_class_count(encoded.classes, [*(roles.truth or ()), *(roles.predicted or ())])
    draft.record_missing("truth", roles.truth or (), encoded.columns[0] < 0)
    for block, codes in zip(label_blocks, encoded.columns[1:], strict=True):
        draft.record_missing("prediction", block.columns, codes < 0)
        if not np.isin(codes[codes >= 0], encoded.columns[0], kind="table").any():
            text = Message(
                "None of the labels in {columns} is a true class. Is this a clustering task?",
                columns=Names.columns(block.columns),
            )
            warning = Finding.warning("no-shared-class", text)
            advice = "Choose the clustering task, or other prediction columns."
            draft.findings.append(warning.failing_checks(advice, "--task", "--predicted"))

    blocks = group_by_model(draft, roles.scores or (), encoded.classes)
    attempts = (_read_scores(draft, block, encoded.classes, encoded.columns[1:]) for block in blocks)
    score_blocks = [*filter(None, attempts)]
    draft.classes = classes = natural_sort(
        {*encoded.classes, *(name for _, block_classes, _ in score_blocks for name in block_classes)}
    )
    check_class_count(classes, roles.scores or ())
    position = {name: i for i, name in enumerate(classes)}
    lookup = np.array([*(position[name] for name in encoded.classes), -1], dtype=np.int32)
    draft.truth, *predicted = (
        encoded.columns if classes == encoded.classes else (lookup[codes] for codes in encoded.columns)
    )
    scores = [
        (block, align_columns(values, block_classes, classes))
        for block, block_classes, values in score_blocks
        if _covers_all_classes(draft, block, block_classes, values)
    ]
    draft.models = build_models(scores, list(zip(label_blocks, predicted, strict=True)), _agreement)


def _agreement(scores: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(scores.argmax(axis=1) == predicted))


def _read_labels(draft: PredictionsDraft) -> tuple[list[Labels], list[ColumnBlock]]:
    """Return the true and predicted labels, and each model's columns. One-hot columns become one label."""
    table, truth, predicted = draft.table, draft.roles.truth or (), draft.roles.predicted or ()
    if len(truth) == 1 and table.columns[truth[0]].kind != "list":
        blocks = [ColumnBlock((name,), parse(name), name) for name in predicted]
        return [table.columns[name].labels() for name in (*truth, *predicted)], blocks
    classes, true_indicators, models = multilabel.read_label_sets(draft)
    if not classes:
        cause = Message("No row has a class in {columns}.", columns=Names.columns(truth))
        raise InputError(cause, "Choose another truth column.", "--truth")
    labels = []
    for columns, indicators in [
        (truth, true_indicators),
        *((block.columns, indicators) for block, indicators in models),
    ]:
        sizes = indicators.sum(axis=1)
        if (sizes > 1).any():
            error = invalid_cell_error(table, columns[0], int((sizes > 1).argmax()), "several classes")
            raise InputError(error.cause, "Choose the multilabel task, or keep one class per row.", "--task")
        labels.append(Labels(np.where(sizes == 1, indicators.argmax(axis=1), -1), classes))
    return labels, [block for block, _ in models]


def _read_scores(
    draft: PredictionsDraft, block: ColumnBlock, classes: tuple[str, ...], predicted: Sequence[np.ndarray]
) -> tuple[ColumnBlock, tuple[str, ...], np.ndarray] | None:
    """Return the block, the class of each column and the values, or None if the classes are unknown."""
    # Columns 0, 1, 2 beside classes 1, 2, 3 look like class names, but are positions.
    extra, absent = set(block.classes) - set(classes), set(classes) - set(block.classes)
    are_positions = extra == {"0"} and absent == {str(len(classes))}
    if block.classes and not are_positions:
        column_of = dict(zip(block.classes, block.columns, strict=True))
        block_classes = natural_sort(column_of)
        return block, block_classes, _read_probabilities(draft, [column_of[name] for name in block_classes])
    recorded = len(draft.missing_cells)
    values = draft.matrix(block.columns, "score")
    numbered = tuple(map(str, range(values.shape[1])))
    if len(block.columns) == 1 and set(classes) <= set(numbered):
        return block, numbered, values
    sample = sample_rows(len(values))
    for codes in predicted:
        if order := infer_class_order(values[sample], codes[sample], len(classes)):
            text = Message(
                "The scores in {columns} were matched to classes using the predicted labels.",
                columns=Names.columns(block.columns),
            )
            draft.note("classes-from-labels", text)
            return block, tuple(classes[i] for i in order), values
    del draft.missing_cells[recorded:]
    ignore_scores(draft, unnamed_scores_message(block))
    return None


def _read_probabilities(draft: PredictionsDraft, columns: Sequence[str]) -> np.ndarray:
    """Read class scores, with 0 for a blank if the rest sum to 1, as when a dataset has fewer classes."""
    recorded, values = len(draft.missing_cells), draft.matrix(columns, "score")
    if len(draft.missing_cells) == recorded:
        return values
    empty = np.isnan(values)
    partly_empty = empty.any(axis=1) & ~empty.all(axis=1)
    if partly_empty.sum() < MIN_ROWS_FOR_PATTERN or not sums_to_one(
        list(np.nan_to_num(values[partly_empty]).T)
    ):
        return values
    del draft.missing_cells[recorded:]
    values[empty & partly_empty[:, None]] = 0
    draft.record_missing("score", columns, empty.all(axis=1))
    text = Message(
        "Blank class scores in {rows:,} rows are treated as 0, because the other scores sum to 1.",
        rows=int(partly_empty.sum()),
    )
    draft.note("empty-is-zero", text)
    return values


def _covers_all_classes(
    draft: PredictionsDraft, block: ColumnBlock, block_classes: Sequence[str], values: np.ndarray
) -> bool:
    """Return whether every class has a score. If probabilities already sum to 1, a missing class gets 0."""
    columns, absent = Names.columns(block.columns, 3), natural_sort(set(draft.classes) - set(block_classes))
    totals = values.sum(axis=1) if in_0_1(values) else np.empty(0)
    max_error = float(np.abs(totals[~np.isnan(totals)] - 1).max(initial=0))
    are_probabilities = sums_to_one(list(values[sample_rows(len(values))].T))
    if absent and not are_probabilities:
        ignore_scores(draft, missing_scores_message(block, absent))
        return False
    if absent:
        text = Message(
            "There is no score for {classes}. The scores in {columns} already sum to 1, so 0 is used.",
            classes=Names.classes(absent),
            columns=columns,
        )
        draft.warn("class-without-score", text)
    if max_error > 1e-4 and are_probabilities:
        text = Message(
            "The row sums of {columns} differ from 1 by up to {error:.2g}, probably due to rounding.",
            columns=columns,
            error=max_error,
        )
        draft.note("rounded-scores", text)
    elif max_error > 1e-4:
        text = Message(
            "The row sums of {columns} differ from 1 by up to {error:.2g}. The scores were not normalised.",
            columns=columns,
            error=max_error,
        )
        draft.warn("scores-do-not-sum", text)
    return True
