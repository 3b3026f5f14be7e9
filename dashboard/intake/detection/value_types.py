"""Infer whether columns hold classes, quantities or text. Integers and short strings are ambiguous."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from dashboard.intake.limits import MAX_CLASSES
from dashboard.intake.roles.classes import class_key
from dashboard.intake.roles.label_sets import find_separator
from dashboard.intake.roles.profiles import FEW_CLASSES, MIN_ROWS_FOR_PATTERN, ColumnProfile
from dashboard.intake.roles.relations import rank_correlation
from dashboard.intake.roles.text import holds_sentences
from dashboard.intake.vocabulary import QUANTITIES, Cue
from metrics.catalogue.record import TaskName

ValueType = Literal["classes", "quantity", "text", "unclear"]
_MAX_RATING_LEVELS = 5
"""Up to this many distinct integers, such as star ratings, are classes even if they are ordered."""


def infer_value_type(
    task: TaskName,
    truths: Sequence[ColumnProfile],
    predictions: Sequence[ColumnProfile],
    scores: Sequence[ColumnProfile],
) -> ValueType:
    """Infer the type of values in the truth and the first column of predictions."""
    if len(truths) != 1 or truths[0].kind == "list":
        return "text" if not truths or any(map(holds_sentences, (*truths, *predictions[:1]))) else "unclear"
    truth, predicted = truths[0], next(iter(predictions), None)
    if truth.fractional:
        return "quantity"
    if (scores and task != "regression") or predicted is None:
        return "text" if task == "text" and truth.is_free_text else "classes"
    if not truth.numeric:
        return _type_of_strings(truth, predicted)
    if predicted.fractional:
        return "unclear" if truth.two_valued else "quantity"
    return _type_of_integers(truth, predicted) if predicted.numeric and len(truth.finite) else "classes"


def _is_named_as_class(*columns: ColumnProfile) -> bool:
    return any(col.header.has_cue(Cue.KIND) or "label" in col.header.words for col in columns)


def _type_of_integers(truth: ColumnProfile, predicted: ColumnProfile) -> ValueType:
    wrong, span = truth.numbers != predicted.numbers, np.ptp(truth.finite) + 1
    errors_are_small = rank_correlation(truth.numbers[wrong], predicted.numbers[wrong]) > 0.6
    many_small_errors = errors_are_small and wrong.sum() >= MIN_ROWS_FOR_PATTERN and wrong.mean() > 0.4
    named_as_quantity = any(QUANTITIES.intersection(col.header.words) for col in (truth, predicted))
    named_as_class = _is_named_as_class(truth, predicted)
    if (
        not named_as_class
        and truth.n_unique > _MAX_RATING_LEVELS
        and (named_as_quantity or many_small_errors)
    ):
        return "quantity"
    if truth.n_unique <= FEW_CLASSES and (span <= 2 * truth.n_unique or not truth.is_mostly_unique):
        return "classes"
    if wrong.mean() > 0.5 and (errors_are_small or (span > 3 * truth.n_unique and not named_as_class)):
        return "quantity"
    return "classes" if named_as_class or (wrong.mean() <= 0.7 and not errors_are_small) else "unclear"


def _are_misspellings(truths: np.ndarray, errors: np.ndarray) -> bool:
    """Return whether wrong predictions typically have most of the right characters, as in OCR."""
    pairs = zip(truths[:100], errors[:100], strict=True)
    return bool(np.median([SequenceMatcher(None, a[:100], b[:100]).ratio() for a, b in pairs]) > 0.6)


def _type_of_strings(truth: ColumnProfile, predicted: ColumnProfile) -> ValueType:
    if truth.is_free_text:
        return "text"
    # A classifier's errors are other classes, whereas a text generator's errors are new strings.
    classes = {*map(class_key, truth.full.labels().names)}
    wrong = (predicted.cells != truth.cells) & (predicted.cells != "")
    errors = predicted.cells[wrong]
    is_open_ended = len(errors) > 0 and np.mean([cell not in classes for cell in errors]) > 0.8
    named_as_class = _is_named_as_class(truth)
    if (
        is_open_ended
        and holds_sentences(truth)
        and (not named_as_class or predicted.is_mostly_unique or predicted.n_unique > 2 * truth.n_unique)
    ):
        return "text"
    if is_open_ended and predicted.is_free_text:
        return "text" if truth.is_mostly_unique else "unclear"
    if len(classes) > MAX_CLASSES:
        return "text" if is_open_ended else "classes"
    if not truth.is_mostly_unique or named_as_class:
        return "classes"
    named_as_text = truth.header.has_cue(Cue.OUTPUT) or {"reference", "ref", "text"} & {*truth.header.words}
    if named_as_text or (
        is_open_ended
        and not find_separator([truth.sample, predicted.sample])
        and _are_misspellings(truth.cells[wrong], errors)
    ):
        return "text"
    return "classes" if truth.n_unique <= FEW_CLASSES else "unclear"
