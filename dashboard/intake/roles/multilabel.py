"""Read a multilabel task, given as one column per label or as a list of labels in each cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import alphanumeric, parse, token_spans
from dashboard.intake.roles.class_columns import SCORE_CUES
from dashboard.intake.roles.class_headers import group_by_class
from dashboard.intake.roles.classes import natural_sort
from dashboard.intake.roles.column_blocks import (
    ColumnBlock,
    align_columns,
    build_models,
    group_by_model,
    ignore_scores,
    missing_scores_message,
    unnamed_scores_message,
)
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.label_sets import (
    find_separator,
    labels_in,
    labels_in_lists,
    multi_hot,
    read_indicator_columns,
    read_label_lists,
)
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, column_names, output_columns
from dashboard.intake.roles.relations import sums_to_one
from dashboard.intake.vocabulary import INDICATOR_VALUES, Cue
from dashboard.messages import Message, Names

_SEPARATORS = "_-.: "


def label_columns(profile: TableProfile) -> tuple[str, ...]:
    """Return the yes/no columns that are true labels, each with a prediction named after it."""
    # A label may be called "prediction markets", so a word for "truth" takes priority.
    booleans = [*filter(_is_indicator, profile.unassigned())]
    booleans = [
        col for col in booleans if col.header.has_cue(Cue.TRUTH) or not col.header.has_cue(Cue.PREDICTED)
    ]
    groups: dict[tuple[str, str], list[ColumnProfile]] = defaultdict(list)
    for column in booleans if len(booleans) > 1 else ():
        for pattern in _truth_affixes(column.name):
            groups[pattern].append(column)
    for prefix, suffix in sorted(groups, key=lambda affixes: (-len(groups[affixes]), -len("".join(affixes)))):
        members = groups[prefix, suffix]
        labels = [col.name.removeprefix(prefix).removesuffix(suffix) for col in members]
        if len(_labels_with_predictions(profile, labels, members)) > 1:
            return _as_truth(members)
    # If no header has a word for "truth", labels differ from features by having a prediction.
    unmarked = [col for col in booleans if not col.named_as_score and not col.header.has_cue(Cue.PREDICTED)]
    members = profile.select(_labels_with_predictions(profile, column_names(unmarked), unmarked))
    return _as_truth(members)


def _labels_with_predictions(
    profile: TableProfile, labels: Sequence[str], members: Sequence[ColumnProfile]
) -> set[str]:
    """Return the labels that have their own prediction column, or that appear in predicted lists."""
    if len(labels) < 2:
        return set()
    predicted = {
        label for group, _ in label_column_groups(profile, labels, column_names(members)) for label in group
    }
    for column in profile.eligible(*column_names(members)):
        if column.named_as_prediction and not column.numeric:
            predicted.update(labels_in_lists(column.sample))
    return predicted & set(labels)


def _as_truth(members: Sequence[ColumnProfile]) -> tuple[str, ...]:
    # Identical columns are one truth that is repeated for each model.
    return column_names(members) if len({tuple(col.cells) for col in members}) > 1 else ()


def _is_indicator(column: ColumnProfile) -> bool:
    return column.is_boolean or (column.two_valued and column.values <= INDICATOR_VALUES.keys())


def _truth_affixes(header: str) -> set[tuple[str, str]]:
    """Return each prefix and suffix that means "truth" and leaves a label when removed from the header."""

    def is_boundary(character: str, neighbour: str) -> bool:
        """Allow a label such as `>50K` or `C++` to end in a symbol, but only at a word boundary."""
        return character.isalnum() or (character not in _SEPARATORS and neighbour in _SEPARATORS)

    splits = {
        (header[:start], header[end:])
        for start, end in token_spans(header)
        if is_boundary(header[start], header[:start][-1:])
        and is_boundary(header[end - 1], header[end : end + 1])
    }
    remainders = {affixes: parse(" ".join(affixes)) for affixes in splits}
    return {
        affixes
        for affixes, remainder in remainders.items()
        if remainder.has_cue(Cue.TRUTH, Cue.LABEL) and not remainder.stem
    }


def label_names(headers: Sequence[str]) -> tuple[str, ...]:
    """Return the labels of truth columns, by removing the word for "truth" that their headers share."""
    shared = set.intersection(*map(_truth_affixes, headers))
    prefix, suffix = max(shared, key=lambda affixes: len("".join(affixes)), default=("", ""))
    return tuple(header[len(prefix) : len(header) - len(suffix)] for header in headers)


def label_column_groups(
    profile: TableProfile, labels: Sequence[str], truth: Sequence[str]
) -> list[tuple[dict[str, str], bool]]:
    """Return each model's columns by label, with True if they hold predicted labels rather than scores."""
    usable = [col.name for col in profile.unassigned(*truth) if col.numeric or _is_indicator(col)]
    chosen = output_columns(profile.requested)
    groups = []
    for group in group_by_class([*usable, *chosen], labels):
        header, members = group.header, profile.select(group.columns.values())
        holds_labels = all(map(_is_indicator, members)) and not header.has_cue(Cue.PROBABILITY, Cue.SCORE)
        is_output = header.has_cue(*SCORE_CUES) or (
            not holds_labels and len(members) == len(labels) and all(col.in_0_1 for col in members)
        )
        if (
            len(members) > 1
            and is_output
            and not header.has_cue(Cue.TRUTH, Cue.DERIVED, Cue.BOUND, Cue.FEATURE)
        ):
            groups.append((group.columns, holds_labels))
    return groups


def contains_labels(column: ColumnProfile, truth: ColumnProfile, labels: Sequence[str]) -> bool:
    listed = labels_in(column.sample, find_separator([truth.sample, column.sample], known_lists=True))
    return not listed or not {*map(alphanumeric, listed)}.isdisjoint(map(alphanumeric, labels))


def is_one_hot(truths: Sequence[ColumnProfile], outputs: Sequence[ColumnProfile]) -> bool:
    """Return whether each row has exactly one true label, and the predictions sum to 1 as well."""
    if len(truths) > 1:
        indicators = [col.full.numbers().values for col in truths]
    elif (matrix := multi_hot(truths[0].full)) is not None:
        indicators = list(matrix.T)
    else:
        return False
    if not (np.sum(indicators, axis=0) == 1).all():
        return False
    vectors = outputs[0].sample.matrix() if outputs and outputs[0].vector_length else None
    if vectors is not None:
        return sums_to_one(list(vectors.T))
    numbers = {col.name: col.numbers for col in outputs}
    groups = group_by_class(numbers, label_names(column_names(truths))) if len(truths) > 1 else []
    return bool(groups) and sums_to_one([numbers[name] for name in groups[0].columns.values()])


def read_label_sets(
    draft: PredictionsDraft,
) -> tuple[tuple[str, ...], np.ndarray, list[tuple[ColumnBlock, np.ndarray]]]:
    """Return the labels, the true indicator matrix, and each model's predicted indicator matrix."""
    table, truth, predicted = draft.table, draft.roles.truth or (), draft.roles.predicted or ()
    known_labels = label_names(truth) if len(truth) > 1 else labels_in_lists(table.columns[truth[0]])
    scalars = [name for name in predicted if table.columns[name].kind != "list"]
    groups = (group.columns.values() for group in group_by_class(scalars, known_labels))
    indicator_columns = {name for group in groups if len(group) > 1 for name in group}
    list_columns = [
        name for name in (*(truth if len(truth) == 1 else ()), *predicted) if name not in indicator_columns
    ]
    listed = read_label_lists(draft, list_columns, known_labels if len(truth) > 1 else ())
    true_labels, true_indicators = (
        (known_labels, read_indicator_columns(draft, truth)) if len(truth) > 1 else listed.pop(truth[0])
    )
    models = [
        (ColumnBlock((name,), parse(name), name, labels), indicators)
        for name, (labels, indicators) in listed.items()
    ]
    for block in group_by_model(
        draft, [name for name in predicted if name in indicator_columns], true_labels
    ):
        if absent := natural_sort(set(true_labels) - set(block.classes)):
            cause = Message(
                "There is no prediction for {labels} in {columns}.",
                labels=Names.classes(absent),
                columns=Names.columns(block.columns, 3),
            )
            raise InputError(
                cause, "Add a prediction column for each label, or choose fewer truth columns.", "--truth"
            )
        models.append((block, read_indicator_columns(draft, block.columns)))
    others = {name for block, _ in models for name in block.classes} - set(true_labels)
    labels = (
        (*known_labels, *natural_sort(others)) if len(truth) > 1 else natural_sort({*true_labels, *others})
    )
    aligned = [(block, align_columns(indicators, block.classes, labels)) for block, indicators in models]
    return labels, align_columns(true_indicators, true_labels, labels), aligned


def read(draft: PredictionsDraft) -> None:
    labels, truth, predicted = read_label_sets(draft)
    blocks = group_by_model(draft, draft.roles.scores or (), labels)
    score_blocks = []
    for block in blocks:
        unnamed = not block.classes and len(block.columns) == 1
        vectors = draft.table.columns[block.columns[0]].matrix() if unnamed else None
        numbered = () if vectors is None else tuple(map(str, range(vectors.shape[1])))
        block_classes = block.classes or (numbered if set(labels) <= set(numbered) else ())
        if not block_classes:
            ignore_scores(draft, unnamed_scores_message(block))
        else:
            score_blocks.append(replace(block, classes=block_classes))
    extra = natural_sort({name for block in score_blocks for name in block.classes} - set(labels))
    draft.classes = classes = (
        (*labels, *extra) if len(draft.roles.truth or ()) > 1 else natural_sort((*labels, *extra))
    )
    if not classes:
        cause = Message("No row has a label in {columns}.", columns=Names.columns(draft.roles.truth or ()))
        raise InputError(cause, "Choose other columns.")
    draft.truth = align_columns(truth, labels, classes)
    predicted = [(block, align_columns(indicators, labels, classes)) for block, indicators in predicted]
    scores = []
    for block in score_blocks:
        if absent := natural_sort(set(classes) - set(block.classes)):
            ignore_scores(draft, missing_scores_message(block, absent))
        else:
            scores.append(
                (block, align_columns(draft.matrix(block.columns, "score"), block.classes, classes))
            )
    draft.models = build_models(scores, predicted, _agreement)


def _agreement(scores: np.ndarray, indicators: np.ndarray) -> float:
    """Return the fraction of predicted labels that are among the highest scores for that label."""
    ranked = np.take_along_axis(indicators, np.argsort(-scores, axis=0), axis=0)
    on_top = np.arange(len(indicators))[:, None] < indicators.sum(axis=0)
    return float((ranked & on_top).sum() / max(1, indicators.sum()))
