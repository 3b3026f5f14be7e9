"""Read a binary task: the truth, the positive class, and each model's scores and predicted labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.column import Labels
from dashboard.intake.headers import parse
from dashboard.intake.predictions import Model
from dashboard.intake.roles.ambiguity import CHOSEN_BY_USER, AmbiguousRolesError, PositiveClass
from dashboard.intake.roles.binary_scores import (
    BinaryScores,
    label_agreement,
    positive_class_scores,
    read_binary_scores,
)
from dashboard.intake.roles.class_headers import group_by_class
from dashboard.intake.roles.classes import (
    boolean_meanings,
    class_key,
    conventional_positive,
    encode_labels,
    find_class,
    missing_markers,
    opposite_label,
    other_class,
    require_class,
)
from dashboard.intake.roles.draft import PredictionsDraft, model_name, pair_scores_with_labels, read_numbers
from dashboard.intake.roles.minus_one import has_ambiguous_minus_one, read_minus_one
from dashboard.intake.roles.profiles import sample_rows
from dashboard.intake.roles.relations import rank_correlation, sums_to_one
from dashboard.messages import Message, Names


def read(draft: PredictionsDraft) -> None:
    roles = draft.roles
    classes, truth, labels, yes_no = _encode_classes(draft)
    scores = read_binary_scores(draft, classes, list(labels.values()))
    draft.positive = _positive_class(draft, classes, truth, scores)
    positive = draft.positive.value
    draft.classes = (other_class(classes, positive), positive)
    draft.truth = truth == classes.index(positive)
    predicted = {name: codes == classes.index(positive) for name, codes in labels.items()}
    blank = {name: codes < 0 for name, codes in (labels | yes_no).items()}
    predicted |= {name: codes == 1 for name, codes in yes_no.items()}
    for name in predicted:
        if has_ambiguous_minus_one(draft, name):
            predicted[name] = read_minus_one(draft, name, ~blank[name] & (truth >= 0))
            yes_no.pop(name, None)
    for name in yes_no:
        if draft.positive.is_guess:
            cause = Message(
                "{column} has yes/no predictions, and it is not clear which of {classes} is yes.",
                column=Names.columns(name),
                classes=Names.classes(classes),
            )
            raise AmbiguousRolesError(
                cause, "Choose the positive class.", "--positive", best=replace(roles, positive=positive)
            )
        text = Message(
            "{column} has yes/no predictions, and yes is interpreted as {positive}.",
            column=Names.columns(name),
            positive=Names.classes(positive),
        )
        draft.findings.append(Finding.default("other-class-names", text, None))
    columns, sample = roles.predicted or (), sample_rows(len(truth))

    def pair_agreement(i: int, j: int) -> float:
        return label_agreement(scores[i], classes, positive, predicted[columns[j]], sample)

    pairs = pair_scores_with_labels(
        [score.header for score in scores], [parse(name) for name in columns], pair_agreement
    )
    for i, j in pairs:
        column = None if j is None else columns[j]
        flagged = None if column is None else predicted[column]
        unanswered = blank[column] if column is not None and blank[column].any() else None
        if i is None:
            draft.models.append(Model(model_name((), column), flagged, missing_label_mask=unanswered))
            continue
        name = model_name(scores[i].columns, column, scores[i].title if len(pairs) > 1 else "")
        values = positive_class_scores(draft, scores[i], flagged)
        draft.models.append(Model(name, flagged, values, label_column=column, missing_label_mask=unanswered))
        if flagged is None or name in roles.flipped:
            continue
        if rank_correlation(values[sample], flagged[sample].astype(float)) < -0.3:
            text = Message(
                "According to the labels in {column}, a high score from {model} means {negative}, not "
                "{positive}. Change the positive class, or flip the scores.",
                column=Names.columns(column or ()),
                model=Names.models(name),
                negative=Names.classes(draft.classes[0]),
                positive=Names.classes(positive),
            )
            warning = Finding.warning("scores-against-labels", text)
            advice = "Flip the scores, or evaluate them without the predicted labels."
            draft.findings.append(warning.failing_checks(advice, "--flip", "--score"))


def _encode_classes(
    draft: PredictionsDraft,
) -> tuple[tuple[str, ...], np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return the classes, then the codes of the truth, of predicted labels and of yes/no predictions."""
    table, roles, column = draft.table, draft.roles, draft.truth_column
    truth = table.columns[column].labels()
    labels, yes_no = {}, {}
    for name in roles.predicted or ():
        labels[name] = _respell_like_truth(table.columns[name].labels(), truth)
        meanings = boolean_meanings(_non_missing(labels[name]))
        true_classes = {*map(class_key, _non_missing(truth))}
        if meanings and len(true_classes) == 2 and true_classes.isdisjoint(map(class_key, meanings)):
            predicted = labels.pop(name)
            yes_no[name] = predicted.map((meanings.get(label, -1) for label in predicted.names), -1, np.int8)
            draft.record_missing("prediction", [name], yes_no[name] < 0)
    encoded = encode_labels([truth, *labels.values()], binary=True, undone=table.undone)
    draft.findings += encoded.findings
    classes = encoded.classes
    if len(classes) > 2:
        cause = Message(
            "A binary task needs two classes, but there are {count:,} in {columns}: {classes}.",
            count=len(classes),
            columns=Names.columns([column, *labels]),
            classes=Names.classes(classes),
        )
        advice = "Choose another task or other columns. If a column holds scores, give it the score role."
        raise InputError(cause, advice, "--task", "--score")
    if not classes:
        cause = Message("Column {column} is empty.", column=Names.columns(column))
        raise InputError(cause, "Choose the column of true labels.", "--truth")
    for name, codes in zip([column, *labels], encoded.columns, strict=True):
        draft.record_missing("truth" if name == column else "prediction", [name], codes < 0)
    if len(classes) == 1:
        classes = (classes[0], _absent_class(draft, classes[0]))
    return classes, encoded.columns[0], dict(zip(labels, encoded.columns[1:], strict=True)), yes_no


def _non_missing(labels: Labels) -> set[str]:
    return set(labels.names) - missing_markers(labels.names, binary=True)


def _respell_like_truth(labels: Labels, truth: Labels) -> Labels:
    """Spell yes/no labels as the truth does, so that a predicted 1 or True matches a true Yes."""
    meanings, true_meanings = boolean_meanings(_non_missing(labels)), boolean_meanings(_non_missing(truth))
    if not meanings or not true_meanings or {*map(class_key, meanings)} <= {*map(class_key, true_meanings)}:
        return labels
    spelling = {not is_yes: opposite_label(name) for name, is_yes in true_meanings.items()}
    spelling |= {is_yes: name for name, is_yes in true_meanings.items()}
    return Labels(
        labels.codes, tuple(spelling[meanings[name]] if name in meanings else name for name in labels.names)
    )


def _absent_class(draft: PredictionsDraft, only: str) -> str:
    """Name the second class when the file has only one, from a score header, the user or convention."""
    headers, requested = draft.roles.scores or (), draft.roles.positive
    for group in group_by_class(headers, [only]) if len(headers) == 2 else ():
        for header in set(headers) - set(group.columns.values()):
            other = group.class_in(header)
            if other and sums_to_one([read_numbers(draft.table, name) for name in headers]):
                return other
    return requested if requested and find_class(requested, [only]) is None else opposite_label(only)


def _positive_class(
    draft: PredictionsDraft, classes: tuple[str, ...], truth: np.ndarray, scores: Sequence[BinaryScores]
) -> PositiveClass:
    if (requested := draft.roles.positive) is not None:
        return PositiveClass(require_class(requested, classes, "--positive"), CHOSEN_BY_USER)
    named_classes = {next(iter(score.by_class)) if len(score.by_class) == 1 else None for score in scores}
    if len(named_classes) == 1 and (name := named_classes.pop()) is not None:
        return PositiveClass(name, "The score column is named after it.")
    if (name := conventional_positive(classes)) is not None:
        return PositiveClass(name, "It is the conventional positive class for these two labels.")
    count = read_numbers(draft.table, draft.roles.count) if draft.roles.count else None
    sizes = [np.count_nonzero(truth == i) if count is None else np.nansum(count[truth == i]) for i in (0, 1)]
    if classes[1] == opposite_label(classes[0]) and not sizes[1]:
        return PositiveClass(classes[0], "It is the only class.")
    reason = (
        "It is the minority class."
        if sizes[0] != sizes[1]
        else "The classes are balanced, and it sorts last."
    )
    return PositiveClass(classes[bool(sizes[1] <= sizes[0])], reason, is_guess=True)
