"""Determine which class a binary score refers to, and convert it to a score for the positive class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import Header, alphanumeric, parse
from dashboard.intake.roles.ambiguity import AmbiguousRolesError
from dashboard.intake.roles.class_headers import ClassColumns, group_by_class, infer_class_order
from dashboard.intake.roles.classes import as_boolean, boolean_meanings, other_class
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.label_thresholds import fit_threshold_to_labels
from dashboard.intake.roles.profiles import MIN_ROWS_FOR_PATTERN, in_0_1, sample_rows
from dashboard.intake.roles.relations import rank_correlation, sums_to_one
from dashboard.intake.roles.tools import is_default_header
from dashboard.intake.vocabulary import (
    CONFIDENCE_HEADERS,
    IS_POSITIVE_WORD,
    NEGATIONS,
    NUMBERED_MODEL_WORDS,
    Cue,
)
from dashboard.messages import Message, Names


@dataclass(frozen=True, eq=False)
class BinaryScores:
    """One model's scores, in `by_class` if the headers name the classes, and otherwise in `values`."""

    columns: tuple[str, ...]
    header: Header
    title: str = ""
    by_class: dict[str, np.ndarray] = field(default_factory=dict)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))


def read_binary_scores(
    draft: PredictionsDraft, classes: tuple[str, ...], labels: Sequence[np.ndarray]
) -> list[BinaryScores]:
    """Group the score columns into models. `labels` holds the encoded predicted labels."""
    headers, sample = draft.roles.scores or (), sample_rows(len(draft.table))
    vectors = [name for name in headers if draft.table.columns[name].kind == "list"]
    scores = [_from_vectors(draft, name, classes, labels) for name in vectors]
    unmatched = {name: draft.numbers(name, "score") for name in headers if name not in vectors}
    for group in group_by_class(list(unmatched), classes, _aliases(classes)):
        columns = group.columns
        if len(columns) == 1:
            columns = _class_of_single_column(draft, group, classes)
        elif not _are_one_model(group, *(unmatched[header][sample] for header in columns.values())):
            continue
        if columns:
            by_class = {name: unmatched.pop(header) for name, header in columns.items()}
            scores.append(BinaryScores(tuple(columns.values()), group.header, group.title, by_class))
    scores += [BinaryScores((name,), parse(name), values=values) for name, values in unmatched.items()]
    scores.sort(key=lambda score: headers.index(score.columns[0]))
    for first, second in pairwise(list(scores)):
        if first in scores and len(first.columns) == len(second.columns) == 1:
            pair = [next(iter(score.by_class.values()), score.values) for score in (first, second)]
            are_single = len(first.by_class) < 2 and len(second.by_class) < 2
            if are_single and sums_to_one([values[sample] for values in pair]):
                position = scores.index(first)
                scores[position : position + 2] = [
                    _merge_complements(draft, first, second, pair, classes, labels)
                ]
    return scores


def _aliases(classes: Sequence[str]) -> dict[str, str]:
    """Map other yes/no words to the classes, so that `prob_pos` matches 1 and `p1` matches Yes."""
    class_of = {is_yes: name for name, is_yes in (boolean_meanings(classes) or {}).items()}
    if len(class_of) < 2:
        return {}
    words = {word: is_yes for word, is_yes in IS_POSITIVE_WORD.items() if word.isalnum()}
    return {word: class_of[is_yes] for word, is_yes in (words | dict.fromkeys(NEGATIONS, False)).items()}


def _are_one_model(group: ClassColumns, a: np.ndarray, b: np.ndarray) -> bool:
    """Return whether two columns are one model's two classes, rather than two models numbered 0 and 1."""
    is_numbered = NUMBERED_MODEL_WORDS.intersection(parse(group.prefix).words[-1:])
    look_opposite = not is_numbered and (rank_correlation(a, b) < 0 or "logit" in group.header.words)
    return group.has_word_classes or sums_to_one([a, b]) or look_opposite


def _class_of_single_column(
    draft: PredictionsDraft, group: ClassColumns, classes: Sequence[str]
) -> dict[str, str]:
    """Return the class that a single column names, if any. A digit or `no` often means something else."""
    ((name, header),) = group.columns.items()
    if is_default_header(header):
        return {}
    text, before = group.class_in(header) or "", parse(group.prefix).words[-1:]
    if len(text) > 1 and as_boolean(text) is None and text.casefold() not in NEGATIONS and not text.isdigit():
        return {other_class(classes, name) if NEGATIONS.intersection(before) else name: header}
    truth = parse(draft.truth_column)
    remainder = replace(group.header, stem=group.header.stem - set(truth.words))
    siblings = [group.class_in(other) for other in draft.roles.scores or () if other != header]
    is_numbered = NUMBERED_MODEL_WORDS.intersection(before) or any(
        sibling and len(sibling) == 1 for sibling in siblings
    )
    if is_numbered or text.casefold() in truth.stem or re.match(r"\.0*[1-9]", group.suffix):
        return {}
    is_score = remainder.has_cue(Cue.PROBABILITY, Cue.SCORE, Cue.PREDICTED, Cue.KIND) or not remainder.words
    return group.columns if is_score and draft.table.has_header and remainder.has_only_cues(Cue.MODEL) else {}


def _from_vectors(
    draft: PredictionsDraft, name: str, classes: tuple[str, ...], labels: Sequence[np.ndarray]
) -> BinaryScores:
    values = draft.matrix([name], "score")
    if values.shape[1] == 1:
        return BinaryScores((name,), parse(name), values=values[:, 0])
    if values.shape[1] > 2:
        cause = Message(
            "Each list in {column} has {count:,} scores, but a binary task has two classes.",
            column=Names.columns(name),
            count=values.shape[1],
        )
        raise InputError(cause, "Choose other scores, or the multiclass task.", "--score", "--task")
    meanings = boolean_meanings(classes)
    order = (
        sorted(classes, key=meanings.__getitem__)
        if meanings and set(classes) & {"1", "True", "true"}
        else None
    )
    order = _order_from_labels(labels, values, classes) or order
    if order is None:
        cause = Message(
            "The scores in the lists of {column} cannot be matched to the classes {classes}.",
            column=Names.columns(name),
            classes=Names.classes(classes),
        )
        raise InputError(cause, "Give each class its own column, or number the classes from 0.")
    return BinaryScores(
        (name,), parse(name), by_class={label: values[:, i].copy() for i, label in enumerate(order)}
    )


def _order_from_labels(
    labels: Sequence[np.ndarray], values: np.ndarray, classes: Sequence[str]
) -> list[str] | None:
    sample = sample_rows(len(values))
    orders = (infer_class_order(values[sample], codes[sample], 2) for codes in labels)
    return next(([classes[i] for i in order] for order in orders if order), None)


def _merge_complements(
    draft: PredictionsDraft,
    first: BinaryScores,
    second: BinaryScores,
    pair: Sequence[np.ndarray],
    classes: tuple[str, ...],
    labels: Sequence[np.ndarray],
) -> BinaryScores:
    """Merge two columns that sum to 1 into one model, although their headers do not name both classes."""
    columns = first.columns + second.columns
    order = _order_from_labels(labels, np.column_stack(pair), classes)
    for name in classes:
        other = other_class(classes, name)
        order = (
            [name, other] if name in first.by_class else [other, name] if name in second.by_class else order
        )
    if order is None:
        cause = Message(
            "{columns} sum to 1, but their headers cannot be matched to the classes {classes}.",
            columns=Names.columns(columns),
            classes=Names.classes(classes),
        )
        advice = "Choose one of them as the score, and its class as the positive class."
        best = replace(draft.roles, scores=second.columns, positive=draft.roles.positive or classes[1])
        raise AmbiguousRolesError(cause, advice, "--score", "--positive", best=best)
    header = replace(first.header, stem=first.header.stem & second.header.stem)
    return BinaryScores(columns, header, "_".join(sorted(header.stem)), dict(zip(order, pair, strict=True)))


def label_agreement(
    score: BinaryScores, classes: Sequence[str], positive: str, flagged: np.ndarray, rows: np.ndarray
) -> float:
    """Return how closely a threshold on this score reproduces the predicted labels, from 0 to 1."""
    negative = other_class(classes, positive)
    values = score.by_class.get(positive, score.by_class.get(negative, score.values))[rows]
    flagged = flagged[rows][np.argsort(values)]
    size = np.count_nonzero(flagged)
    # Try both directions, so that the pairing does not depend on the positive class.
    return max(flagged[:size].mean(), flagged[-size:].mean()) if 0 < size < len(flagged) else 0.0


def positive_class_scores(
    draft: PredictionsDraft, score: BinaryScores, flagged: np.ndarray | None
) -> np.ndarray:
    """Return the scores for the positive class, using the model's predicted labels if it has any."""
    (negative, positive), columns = draft.classes, Names.columns(score.columns)
    fields = {"columns": columns, "negative": Names.classes(negative), "positive": Names.classes(positive)}

    def note(code: str, template: str) -> None:
        draft.note(code, Message(template, **fields), subject=columns)

    for_positive, for_negative = score.by_class.get(positive), score.by_class.get(negative)
    if (
        for_positive is not None
        and for_negative is not None
        and not (in_0_1(for_positive) and in_0_1(for_negative))
    ):
        with np.errstate(invalid="ignore", over="ignore"):
            if not np.nanstd(np.nan_to_num(for_positive + for_negative, posinf=0, neginf=0)) < 1e-6:
                note("score-difference", "The score is the difference between the class scores {columns}.")
                return np.where(for_positive == for_negative, 0.0, for_positive - for_negative)
    if for_positive is not None:
        return for_positive
    if for_negative is not None:
        note("inverted-scores", "{columns} is the score for {negative}, so it was inverted for {positive}.")
        return invert_scores(for_negative)
    values = score.values
    scale = 100 if np.fmax.reduce(values) > 1 else 1
    if flagged is not None and _is_confidence(draft, score, flagged, scale):
        template = (
            "{columns} is the confidence in the predicted label, so it was converted to a score for "
            "{positive}."
        )
        note("confidence-scores", template)
        return np.where(
            flagged, values, invert_scores(values) if scale == 1 else np.round(scale - values, 13)
        )
    if flagged is not None and _is_inverted(draft, values, flagged):
        template = (
            "The predicted labels show that {columns} is the score for {negative}, so it was inverted for "
            "{positive}."
        )
        note("inverted-scores", template)
        return invert_scores(values)
    draft.positive_is_a_guess |= flagged is None and draft.positive is not None and draft.positive.is_guess
    return values


def _split_by_label(
    draft: PredictionsDraft, values: np.ndarray, flagged: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores of the predicted positives, and those of the predicted negatives."""
    known = ~np.logical_or.reduce([np.isnan(values), *(gap.rows for gap in draft.missing_cells)])
    return values[known & flagged], values[known & ~flagged]


def _is_inverted(draft: PredictionsDraft, values: np.ndarray, flagged: np.ndarray) -> bool:
    """Return whether the model's own labels flag its lowest scores. The truth is not used."""
    sample = sample_rows(len(values))
    if (
        len(values) < MIN_ROWS_FOR_PATTERN
        or rank_correlation(values[sample], flagged[sample].astype(float)) > 0
    ):
        return False
    positives, negatives = _split_by_label(draft, values, flagged)
    if min(len(positives), len(negatives)) < 2 or not positives.min() < negatives.max():
        return False
    if positives.max() <= negatives.min():
        return True
    labels = np.repeat([True, False], [len(positives), len(negatives)])
    return fit_threshold_to_labels(labels, -np.concatenate([positives, negatives]), None).reproduces_labels


def _is_confidence(draft: PredictionsDraft, score: BinaryScores, flagged: np.ndarray, scale: int) -> bool:
    """Detect a confidence, which is high for both predicted classes and so matches no single threshold."""
    values = score.values
    if (values < 0).any() or (values > scale).any():
        return False
    if not (values < scale / 2).any() and alphanumeric(score.columns[0]) in CONFIDENCE_HEADERS:
        return True
    positives, negatives = _split_by_label(draft, values, flagged)
    if not (
        len(positives)
        and len(negatives)
        and positives.min() < negatives.max()
        and negatives.min() < positives.max()
    ):
        return False
    return bool(
        positives.min() + negatives.min() >= scale * (1 - 1e-9)
        and min(np.median(positives), np.median(negatives)) >= scale / 2
    )


def invert_scores(scores: np.ndarray) -> np.ndarray:
    """Reverse the ranking: 1 - p for probabilities, without rounding noise or new ties, and otherwise -s."""
    if not in_0_1(scores):
        return 0.0 - scores
    complement, is_short_decimal = 1 - scores, np.round(scores, 15) == scores
    result = np.where(is_short_decimal, np.round(complement, 15), complement)
    if is_short_decimal.all():
        return result
    distinct, inverse = np.unique(scores, return_inverse=True)
    inverted = np.empty(len(distinct))
    inverted[inverse] = result
    known = ~np.isnan(inverted)
    # Floats near 1 are too coarse to keep tiny probabilities distinct, so break ties by one ulp each.
    # This works because non-negative floats sort in the same order as their bit patterns.
    offset = np.arange(np.count_nonzero(known))
    bits = np.minimum.accumulate(inverted[known].view(np.int64) + offset) - offset
    inverted[known] = bits.view(np.float64)
    return inverted[inverse]
