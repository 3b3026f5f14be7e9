"""Any number of labels a row, as a column for each label or as a list in one cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import bare, parse, spans
from dashboard.intake.roles.blocks import (
    ColumnBlock,
    arranged,
    blocks_of,
    do_without,
    models_of,
    unnamed_fault,
)
from dashboard.intake.roles.class_columns import SCORE_CUES
from dashboard.intake.roles.classes import in_order
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.families import families
from dashboard.intake.roles.relations import sums_to_one
from dashboard.intake.roles.sets import (
    flag_columns,
    labels_in,
    listed_labels,
    multi_hot,
    own_labels,
    separator,
)
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import TICKS, Cue
from dashboard.phrases import quoted

_SEPARATORS = "_-.: "


def label_columns(survey: Survey) -> tuple[str, ...]:
    """Yes-or-no columns that are one to a label, where each has a prediction that is named after it."""
    # A label may itself be called "prediction markets"; a word for "truth" beside it outweighs that.
    flags = [*filter(_says_yes_or_no, survey.unclaimed())]
    flags = [each for each in flags if each.header.says(Cue.TRUTH) or not each.header.says(Cue.PREDICTED)]
    groups: dict[tuple[str, str], list[Profile]] = defaultdict(list)
    for each in flags if len(flags) > 1 else ():
        for pattern in _truth_patterns(each.name):
            groups[pattern].append(each)
    for prefix, suffix in sorted(groups, key=lambda cut: (-len(groups[cut]), -len("".join(cut)))):
        members = groups[prefix, suffix]
        labels = [each.name.removeprefix(prefix).removesuffix(suffix) for each in members]
        if len(_predicted_among(survey, labels, members)) > 1:
            return _as_truth(members)
    # With no word for "truth" in the headers, a label is told from a feature by having a prediction.
    plain = [each for each in flags if not each.named_score and not each.header.says(Cue.PREDICTED)]
    members = survey.of(_predicted_among(survey, names(plain), plain))
    return _as_truth(members)


def _predicted_among(survey: Survey, labels: Sequence[str], members: Sequence[Profile]) -> set[str]:
    """The labels that have a prediction column of their own, or that a column of predicted lists holds."""
    if len(labels) < 2:
        return set()
    found = {label for family, _ in label_families(survey, labels, names(members)) for label in family}
    for each in survey.free(*names(members)):
        if each.named_predicted and not each.numeric:
            found.update(own_labels(each.column))
    return found & set(labels)


def _as_truth(members: Sequence[Profile]) -> tuple[str, ...]:
    # Equal columns are one truth, written out again for each model.
    return names(members) if len({tuple(each.cells) for each in members}) > 1 else ()


def _says_yes_or_no(column: Profile) -> bool:
    return column.flag or (column.two_valued and column.values <= TICKS.keys())


def _truth_patterns(header: str) -> set[tuple[str, str]]:
    """The ways to cut words for "truth" off the ends of a header, leaving a label."""

    def is_edge(own: str, beyond: str) -> bool:
        """A label such as `>50K` or `C++` ends in a sign only at a separator or at the header's end."""
        return own.isalnum() or (own not in _SEPARATORS and beyond in _SEPARATORS)

    cuts = {
        (header[:start], header[end:])
        for start, end in spans(header)
        if is_edge(header[start], header[:start][-1:]) and is_edge(header[end - 1], header[end : end + 1])
    }
    rests = {cut: parse(" ".join(cut)) for cut in cuts}
    return {cut for cut, rest in rests.items() if rest.says(Cue.TRUTH, Cue.LABEL) and not rest.stem}


def label_names(headers: Sequence[str]) -> tuple[str, ...]:
    """The labels of truth columns: their headers without the words for "truth" that they all have."""
    shared = set.intersection(*map(_truth_patterns, headers))
    prefix, suffix = max(shared, key=lambda cut: len("".join(cut)), default=("", ""))
    return tuple(header[len(prefix) : len(header) - len(suffix)] for header in headers)


def label_families(
    survey: Survey, labels: Sequence[str], truth: Sequence[str]
) -> list[tuple[dict[str, str], bool]]:
    """Each model's columns by label, and whether they hold predicted labels rather than scores."""
    usable = [each.name for each in survey.unclaimed(*truth) if each.numeric or _says_yes_or_no(each)]
    given = outputs_of(survey.asked)
    found = []
    for family in families([*usable, *given], labels):
        header, members = family.header, survey.of(family.columns.values())
        decided = all(map(_says_yes_or_no, members)) and not header.says(Cue.PROBABILITY, Cue.SCORE)
        named = header.says(*SCORE_CUES) or (
            not decided and len(members) == len(labels) and all(each.in_0_1 for each in members)
        )
        if len(members) > 1 and named and not header.says(Cue.TRUTH, Cue.DERIVED, Cue.BOUND, Cue.FEATURE):
            found.append((family.columns, decided))
    return found


def lists_labels(column: Profile, truth: Profile, labels: Sequence[str]) -> bool:
    own = labels_in(column.column, separator([truth.column, column.column], told=True))
    return not own or not {*map(bare, own)}.isdisjoint(map(bare, labels))


def is_one_hot(truths: Sequence[Profile], outputs: Sequence[Profile]) -> bool:
    """Whether each row has exactly one true label, and the predictions are of one class too."""
    if len(truths) > 1:
        marks = [each.full.numbers().values for each in truths]
    elif (matrix := multi_hot(truths[0].full)) is not None:
        marks = list(matrix.T)
    else:
        return False
    if not (np.sum(marks, axis=0) == 1).all():
        return False
    vectors = outputs[0].column.matrix() if outputs and outputs[0].width else None
    if vectors is not None:
        return sums_to_one(list(vectors.T))
    numbers = {column.name: column.numbers for column in outputs}
    runs = families(numbers, label_names(names(truths))) if len(truths) > 1 else []
    return bool(runs) and sums_to_one([numbers[name] for name in runs[0].columns.values()])


def label_sets(draft: Draft) -> tuple[tuple[str, ...], np.ndarray, list[tuple[ColumnBlock, np.ndarray]]]:
    """The labels, which of them each row truly has, and which of them each model gives it."""
    table, truth, predicted = draft.table, draft.roles.truth or (), draft.roles.predicted or ()
    own = label_names(truth) if len(truth) > 1 else own_labels(table.columns[truth[0]])
    scalars = [name for name in predicted if table.columns[name].kind != "list"]
    groups = (family.columns.values() for family in families(scalars, own))
    wide = {name for group in groups if len(group) > 1 for name in group}
    cells = [name for name in (*(truth if len(truth) == 1 else ()), *predicted) if name not in wide]
    listed = listed_labels(draft, cells, own if len(truth) > 1 else ())
    true_labels, marks = (own, flag_columns(draft, truth)) if len(truth) > 1 else listed.pop(truth[0])
    models = [
        (ColumnBlock((name,), parse(name), name, labels), marked) for name, (labels, marked) in listed.items()
    ]
    for block in blocks_of(draft, [name for name in predicted if name in wide], true_labels):
        if lacking := in_order(set(true_labels) - set(block.classes)):
            raise InputError(
                f"Among {quoted(block.columns, most=3)} there is no prediction for {quoted(lacking)}. "
                "Add its column, or choose the truth's columns (--truth)."
            )
        models.append((block, flag_columns(draft, block.columns)))
    others = {name for block, _ in models for name in block.classes} - set(true_labels)
    labels = (*own, *in_order(others)) if len(truth) > 1 else in_order({*true_labels, *others})
    return (
        labels,
        arranged(marks, true_labels, labels),
        [(b, arranged(m, b.classes, labels)) for b, m in models],
    )


def read(draft: Draft) -> None:
    labels, truth, predicted = label_sets(draft)
    blocks = blocks_of(draft, draft.roles.scores or (), labels)
    read = []
    for block in blocks:
        unnamed = not block.classes and len(block.columns) == 1
        vectors = draft.table.columns[block.columns[0]].matrix() if unnamed else None
        numbered = () if vectors is None else tuple(map(str, range(vectors.shape[1])))
        own = block.classes or (numbered if set(labels) <= set(numbered) else ())
        if not own:
            do_without(draft, unnamed_fault(block))
        else:
            read.append(replace(block, classes=own))
    more = in_order({name for block in read for name in block.classes} - set(labels))
    draft.classes = classes = (
        (*labels, *more) if len(draft.roles.truth or ()) > 1 else in_order((*labels, *more))
    )
    if not classes:
        raise InputError(f"No row has a label in {quoted(draft.roles.truth or ())}. Choose other columns.")
    draft.truth = arranged(truth, labels, classes)
    predicted = [(block, arranged(marks, labels, classes)) for block, marks in predicted]
    scores = []
    for block in read:
        if lacking := in_order(set(classes) - set(block.classes)):
            do_without(
                draft, f"Among {quoted(block.columns, most=3)} there is no score for {quoted(lacking)}."
            )
        else:
            scores.append((block, arranged(draft.matrix(block.columns, "score"), block.classes, classes)))
    draft.models = models_of(scores, predicted, _agreement)


def _agreement(scores: np.ndarray, marks: np.ndarray) -> float:
    """The share of the predicted labels that are among the highest scores for that label."""
    ranked = np.take_along_axis(marks, np.argsort(-scores, axis=0), axis=0)
    on_top = np.arange(len(marks))[:, None] < marks.sum(axis=0)
    return float((ranked & on_top).sum() / max(1, marks.sum()))
