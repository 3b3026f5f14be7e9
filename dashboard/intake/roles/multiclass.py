"""One class a row out of many: predicted labels, a score for each class, or both."""

from collections.abc import Sequence

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.column import Labels
from dashboard.intake.headers import parse
from dashboard.intake.roles import multilabel
from dashboard.intake.roles.blocks import (
    ColumnBlock,
    arranged,
    blocks_of,
    check_size,
    do_without,
    models_of,
    unnamed_fault,
)
from dashboard.intake.roles.classes import encode, in_order
from dashboard.intake.roles.draft import Draft, bad_cell
from dashboard.intake.roles.families import classes_by_agreement
from dashboard.intake.roles.relations import sums_to_one
from dashboard.intake.roles.survey import ENOUGH_ROWS, in_0_1, sample_rows
from dashboard.phrases import quoted, row_count


def read(draft: Draft) -> None:
    roles = draft.roles
    sources, columns = _labels(draft)
    coded = encode(list(sources), roles.scores or (), undone=draft.table.undone)
    draft.findings += coded.findings
    check_size(coded.classes, [*(roles.truth or ()), *(roles.predicted or ())])
    draft.lacks("truth", roles.truth or (), coded.columns[0] < 0)
    for block, codes in zip(columns, coded.columns[1:], strict=True):
        draft.lacks("prediction", block.columns, codes < 0)
        if not np.isin(codes[codes >= 0], coded.columns[0], kind="table").any():
            text = f"{quoted(block.columns)} shares no class with the truth. Is the task clustering?"
            warning = Finding.warning("no-shared-class", text)
            draft.findings.append(
                warning.failing_checks("Choose that task, or other columns (--task, --predicted).")
            )

    blocks = blocks_of(draft, roles.scores or (), coded.classes)
    read = [
        each for block in blocks if (each := _read_scores(draft, block, coded.classes, coded.columns[1:]))
    ]
    draft.classes = classes = in_order({*coded.classes, *(name for _, own, _ in read for name in own)})
    check_size(classes, roles.scores or ())
    position = {name: i for i, name in enumerate(classes)}
    lookup = np.array([*(position[name] for name in coded.classes), -1], dtype=np.int32)
    draft.truth, *predicted = (
        coded.columns if classes == coded.classes else (lookup[each] for each in coded.columns)
    )
    scores = [
        (block, arranged(values, own, classes))
        for block, own, values in read
        if _covers(draft, block, own, values)
    ]
    draft.models = models_of(scores, list(zip(columns, predicted, strict=True)), _agreement)


def _agreement(scores: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(scores.argmax(axis=1) == predicted))


def _labels(draft: Draft) -> tuple[list[Labels], list[ColumnBlock]]:
    """The truth's labels and each model's, and where the models' come from. One-hot columns count as one."""
    table, truth, predicted = draft.table, draft.roles.truth or (), draft.roles.predicted or ()
    if len(truth) == 1 and table.columns[truth[0]].kind != "list":
        blocks = [ColumnBlock((name,), parse(name), name) for name in predicted]
        return [table.columns[name].labels() for name in (*truth, *predicted)], blocks
    classes, marks, models = multilabel.label_sets(draft)
    if not classes:
        raise InputError(f"No row has a class in {quoted(truth)}. Choose another column (--truth).")
    sources = []
    for columns, marked in [(truth, marks), *((block.columns, marked) for block, marked in models)]:
        sizes = marked.sum(axis=1)
        if (sizes > 1).any():
            row = int((sizes > 1).argmax())
            raise bad_cell(
                table, columns[0], row, "several classes, which needs the multilabel task (--task),"
            )
        sources.append(Labels(np.where(sizes == 1, marked.argmax(axis=1), -1), classes))
    return sources, [block for block, _ in models]


def _read_scores(
    draft: Draft, block: ColumnBlock, classes: tuple[str, ...], predicted: Sequence[np.ndarray]
) -> tuple[ColumnBlock, tuple[str, ...], np.ndarray] | None:
    """The block with the class of each of its columns, and its values; None where the classes are unknown."""
    # Columns 0, 1, 2 beside classes 1, 2, 3 look like names, but are positions.
    shifted = set(block.classes) - set(classes) == {"0"} and set(classes) - set(block.classes) == {
        str(len(classes))
    }
    if block.classes and not shifted:
        column_of = dict(zip(block.classes, block.columns, strict=True))
        own = in_order(column_of)
        return block, own, _probabilities(draft, [column_of[name] for name in own])
    gaps = len(draft.gaps)
    values = draft.matrix(block.columns, "score")
    numbered = tuple(map(str, range(values.shape[1])))
    if len(block.columns) == 1 and set(classes) <= set(numbered):
        return block, numbered, values
    sample = sample_rows(len(values))
    for codes in predicted:
        if order := classes_by_agreement(values[sample], codes[sample], len(classes)):
            text = f"The predicted labels show which class each of {quoted(block.columns)} is for."
            draft.note("classes-from-labels", text)
            return block, tuple(classes[i] for i in order), values
    del draft.gaps[gaps:]
    do_without(draft, unnamed_fault(block))
    return None


def _probabilities(draft: Draft, columns: Sequence[str]) -> np.ndarray:
    """Data sets with fewer classes than others leave some columns empty, and the rest still sum to 1."""
    gaps, values = len(draft.gaps), draft.matrix(columns, "score")
    if len(draft.gaps) == gaps:
        return values
    empty = np.isnan(values)
    partly = empty.any(axis=1) & ~empty.all(axis=1)
    if partly.sum() < ENOUGH_ROWS or not sums_to_one(list(np.nan_to_num(values[partly]).T)):
        return values
    del draft.gaps[gaps:]
    values[empty & partly[:, None]] = 0
    draft.lacks("score", columns, empty.all(axis=1))
    text = f"In {row_count(int(partly.sum()))} a class has no score. The others sum to 1, so it is 0."
    draft.note("empty-is-zero", text)
    return values


def _covers(draft: Draft, block: ColumnBlock, own: Sequence[str], values: np.ndarray) -> bool:
    """Whether every class has a score. Probabilities that sum to 1 without a class leave 0 for it."""
    columns, lacking = quoted(block.columns, most=3), in_order(set(draft.classes) - set(own))
    totals = values.sum(axis=1) if in_0_1(values) else np.empty(0)
    off = float(np.abs(totals[~np.isnan(totals)] - 1).max(initial=0))
    whole = sums_to_one(list(values[sample_rows(len(values))].T))
    if lacking and not whole:
        do_without(draft, f"Among {columns} there is no score for {quoted(lacking)}.")
        return False
    if lacking:
        text = f"There is no score for {quoted(lacking)}. {columns} sum to 1 without it, so it counts as 0."
        draft.warn("class-without-score", text)
    if off > 1e-4 and whole:
        text = f"The row sums of {columns} are off 1 by up to {off:.2g}, as from rounding."
        draft.note("rounded-scores", text)
    elif off > 1e-4:
        text = f"The row sums of {columns} are off 1 by up to {off:.2g}. The scores are not rescaled."
        draft.warn("scores-do-not-sum", text)
    return True
