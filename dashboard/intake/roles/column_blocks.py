"""Group a model's columns when it has one column per class, or a vector in each cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import Header, parse
from dashboard.intake.limits import MAX_CLASSES
from dashboard.intake.predictions import Model
from dashboard.intake.roles.class_headers import ClassColumns, group_by_class
from dashboard.intake.roles.draft import PredictionsDraft, model_name, pair_scores_with_labels
from dashboard.intake.roles.profiles import sample_rows
from dashboard.messages import Message, Names, joined


@dataclass(frozen=True)
class ColumnBlock:
    columns: tuple[str, ...]
    header: Header
    title: str
    classes: tuple[str, ...] = ()
    """The class of each column, if the headers name the classes."""


def group_by_model(
    draft: PredictionsDraft, headers: Sequence[str], classes: Sequence[str]
) -> list[ColumnBlock]:
    """Group columns by model. A column that matches a group's pattern may add a class that no row has."""
    vectors = [name for name in headers if draft.table.columns[name].kind == "list"]
    scalars = [name for name in headers if name not in vectors]
    groups = group_by_class(scalars, classes)
    groups = [group for group in groups if len(group.columns) > 1] or groups[:1]
    taken = {header for group in groups for header in group.columns.values()}
    unmatched = []
    for header in (name for name in scalars if name not in taken):
        matching = [group for group in groups if group.class_in(header) not in (None, *group.columns)]
        if matching:
            group = max(matching, key=lambda group: len(group.prefix + group.suffix))
            group.columns[group.class_in(header) or header] = header
        else:
            unmatched.append(header)
    blocks = [*map(_as_block, groups), *(ColumnBlock((name,), parse(name), name) for name in vectors)]
    if unmatched:
        blocks.append(ColumnBlock(tuple(unmatched), parse(""), ""))
    return sorted(blocks, key=lambda block: headers.index(block.columns[0]))


def _as_block(group: ClassColumns) -> ColumnBlock:
    return ColumnBlock(tuple(group.columns.values()), group.header, group.title, tuple(group.columns))


def align_columns(values: np.ndarray, source_classes: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """Reorder the columns of `values` from `source_classes` to `classes`, filling new columns with 0."""
    if tuple(source_classes) == tuple(classes):
        return values
    position = {name: i for i, name in enumerate(classes)}
    result = np.zeros((len(values), len(classes)), dtype=values.dtype, order="F")
    result[:, [position[name] for name in source_classes]] = values
    return result


def build_models(
    scores: Sequence[tuple[ColumnBlock, np.ndarray]],
    labels: Sequence[tuple[ColumnBlock, np.ndarray]],
    agreement: Callable[[np.ndarray, np.ndarray], float],
) -> list[Model]:
    """Pair each model's scores with its predicted labels."""

    def pair_agreement(i: int, j: int) -> float:
        sample = sample_rows(len(scores[i][1]))
        return agreement(scores[i][1][sample], labels[j][1][sample])

    pairs = pair_scores_with_labels(
        [block.header for block, _ in scores], [block.header for block, _ in labels], pair_agreement
    )
    absent = ColumnBlock((), parse(""), ""), None
    models = []
    for i, j in pairs:
        score_block, values = absent if i is None else scores[i]
        label_block, predicted = absent if j is None else labels[j]
        column = label_block.columns[0] if len(label_block.columns) == 1 else None
        title = (score_block.title or label_block.title) if len(pairs) > 1 else ""
        models.append(Model(model_name(score_block.columns, column, title), predicted, values))
    return models


def ignore_scores(draft: PredictionsDraft, cause: str) -> None:
    """Warn that scores cannot be matched to classes, or raise if there are no predicted labels to use."""
    if not draft.roles.predicted:
        raise InputError(
            cause, "Name each score column after its class, or use predicted labels.", "--predicted"
        )
    draft.warn("unused-scores", joined([cause, "These scores are ignored."]))


def unnamed_scores_message(block: ColumnBlock) -> Message:
    return Message(
        "The scores in {columns} cannot be matched to classes.", columns=Names.columns(block.columns)
    )


def missing_scores_message(block: ColumnBlock, classes: Sequence[str]) -> Message:
    columns = Names.columns(block.columns, 3)
    return Message(
        "There is no score for {classes} in {columns}.", classes=Names.classes(classes), columns=columns
    )


def check_class_count(classes: Sequence[str], columns: Sequence[str]) -> None:
    if len(classes) > MAX_CLASSES:
        cause = Message(
            "There are {count:,} classes in {columns}, but the limit is {limit:,}.",
            count=len(classes),
            columns=Names.columns(columns),
            limit=MAX_CLASSES,
        )
        advice = "Merge rare classes, or choose the regression, text or clustering task if one applies."
        raise InputError(cause, advice, "--task")
