"""What the values say about the task. Whole numbers and short texts can each be read in two ways."""

from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from dashboard.intake.choosing.candidate import Candidate
from dashboard.intake.limits import MAX_CLASSES
from dashboard.intake.roles.classes import class_key
from dashboard.intake.roles.relations import correlation, same_groups
from dashboard.intake.roles.sets import separator
from dashboard.intake.roles.survey import ENOUGH_ROWS, FEW_CLASSES, Profile
from dashboard.intake.roles.text import holds_sentences
from dashboard.intake.vocabulary import QUANTITIES, Cue

Form = Literal["classes", "quantity", "text", "unclear"]
_RATINGS = 5
"""So few whole numbers are classes, such as stars, even where they have an order."""


def _is_called_a_class(*columns: Profile) -> bool:
    return any(column.header.says(Cue.KIND) or "label" in column.header.words for column in columns)


def _of_whole_numbers(truth: Profile, predicted: Profile) -> Form:
    wrong, span = truth.numbers != predicted.numbers, np.ptp(truth.finite) + 1
    misses_are_near = correlation(truth.numbers[wrong], predicted.numbers[wrong]) > 0.6
    is_often_near = misses_are_near and wrong.sum() >= ENOUGH_ROWS and wrong.mean() > 0.4
    is_measured = any(QUANTITIES.intersection(column.header.words) for column in (truth, predicted))
    is_called = _is_called_a_class(truth, predicted)
    if not is_called and truth.distinct > _RATINGS and (is_measured or is_often_near):
        return "quantity"
    if truth.distinct <= FEW_CLASSES and (span <= 2 * truth.distinct or not truth.varied):
        return "classes"
    if wrong.mean() > 0.5 and (misses_are_near or (span > 3 * truth.distinct and not is_called)):
        return "quantity"
    return "classes" if is_called or (wrong.mean() <= 0.7 and not misses_are_near) else "unclear"


def _are_misspellings(truths: np.ndarray, mistakes: np.ndarray) -> bool:
    """As in OCR, where a wrong answer has most of the right characters."""
    pairs = zip(truths[:100], mistakes[:100], strict=True)
    return bool(np.median([SequenceMatcher(None, a[:100], b[:100]).ratio() for a, b in pairs]) > 0.6)


def _of_texts(truth: Profile, predicted: Profile) -> Form:
    if truth.prose:
        return "text"
    # A classifier's mistakes are other classes. A writer's are new texts.
    classes = {*map(class_key, truth.full.labels().names)}
    wrong = (predicted.cells != truth.cells) & (predicted.cells != "")
    mistakes = predicted.cells[wrong]
    is_free = len(mistakes) > 0 and np.mean([cell not in classes for cell in mistakes]) > 0.8
    is_called = _is_called_a_class(truth)
    if (
        is_free
        and holds_sentences(truth)
        and (not is_called or predicted.varied or predicted.distinct > 2 * truth.distinct)
    ):
        return "text"
    if is_free and predicted.prose:
        return "text" if truth.varied else "unclear"
    if len(classes) > MAX_CLASSES:
        return "text" if is_free else "classes"
    if not truth.varied or is_called:
        return "classes"
    is_called_a_text = truth.header.says(Cue.OUTPUT) or {"reference", "ref", "text"} & {*truth.header.words}
    if is_called_a_text or (
        is_free
        and not separator([truth.column, predicted.column])
        and _are_misspellings(truth.cells[wrong], mistakes)
    ):
        return "text"
    return "classes" if truth.distinct <= FEW_CLASSES else "unclear"


def form_of(c: Candidate) -> Form:
    """Say what kind of values the truth and the first predictions are."""
    truth, predicted = c.truth, next(iter(c.predicted), None)
    if truth is None or truth.column.kind == "list":
        are_sentences = any(map(holds_sentences, (*c.truths, *c.predicted[:1]))) or not c.truths
        return "text" if are_sentences else "unclear"
    if truth.fractional:
        return "quantity"
    if (c.scores and c.task != "regression") or predicted is None:
        return "text" if c.task == "text" and truth.prose else "classes"
    if not truth.numeric:
        return _of_texts(truth, predicted)
    if predicted.fractional:
        return "unclear" if truth.two_valued else "quantity"
    return _of_whole_numbers(truth, predicted) if predicted.numeric and len(truth.finite) else "classes"


def _uses_other_names(c: Candidate) -> bool:
    is_lone = c.truth is not None and c.truth.column.kind != "list" and not c.scores
    return is_lone and not any(same_groups(c.truths[0], predicted) for predicted in c.predicted)


def has_two_classes(c: Candidate) -> bool:
    is_doubtful = (
        c.truth
        and c.truth.numeric
        and not c.truth.flag
        and not c.predicted
        and not any(s.in_0_1 or s.named_score for s in c.scores)
    )
    return c.task == "binary" and form_of(c) != "text" and not is_doubtful


def has_several_classes(c: Candidate) -> bool:
    is_one_hot = c.truth is None or c.truth.column.kind == "list"
    return c.task == "multiclass" and (is_one_hot or (form_of(c) == "classes" and not _uses_other_names(c)))


def has_label_sets(c: Candidate) -> bool:
    return c.task == "multilabel" and not (c.truth and c.truth.lists and holds_sentences(c.truth))


def is_a_quantity(c: Candidate) -> bool:
    return c.task == "regression" and (form_of(c) == "quantity" or c.truth is None or bool(c.truth.width))


def has_other_groups(c: Candidate) -> bool:
    return c.task == "clustering" and any(predicted.named_cluster for predicted in c.predicted)


def is_written(c: Candidate) -> bool:
    return c.task == "text" and (form_of(c) == "text" or len(c.truths) > 1)


def is_of_another_form(c: Candidate) -> bool:
    own: Form = "quantity" if c.task == "regression" else "text" if c.task == "text" else "classes"
    if c.task == "multilabel" or has_other_groups(c):
        return False
    is_a_classifier = c.task == "clustering" and not _uses_other_names(c)
    return is_a_classifier or form_of(c) not in (own, "unclear")
