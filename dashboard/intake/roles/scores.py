"""Which columns are the scores of a binary model, and which only look like them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dashboard.intake.headers import bare
from dashboard.intake.roles.detected import NONE, Columns, Detected
from dashboard.intake.roles.draft import numbers_of
from dashboard.intake.roles.families import families
from dashboard.intake.roles.outputs import is_no_mere_feature, only_candidate, predicting, score_vectors
from dashboard.intake.roles.relations import (
    correlation,
    related,
    share_classes,
    strength,
    sums_to_one,
    thresholded,
    twins,
)
from dashboard.intake.roles.survey import ENOUGH_ROWS, Profile, Survey, in_0_1, names
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS, VERSIONS, Cue


def find_scores(survey: Survey, truth: Profile, labels: Sequence[str]) -> Columns:
    taken, decided = (truth.name, *labels), survey.of(labels)
    numeric = [each for each in survey.free(*taken) if each.numeric and not _knows_the_truth(each, truth)]
    numeric = [each for each in numeric if each.fractional or each.distinct > 2 or each.named_score]
    clear = predicting(survey, truth, [each for each in numeric if _clearly_score(each, truth)])
    clear += [each for each in _class_columns(survey, truth, taken) if each not in clear]
    clear += [each for each in score_vectors(survey, truth) if each.width <= 2]
    vague = [each for each in numeric if each not in clear and (each.named_score or each.named_predicted)]
    if clear:
        alike = [each for each in vague if each.in_0_1 and _tracks(each, clear, 0.5)]
        alike += [each for each in numeric if each not in clear + alike and _complements(each, clear)]
        kept = [each for each in _without_repeats(clear + alike) if not _is_vague_confidence(each, decided)]
        return Detected(names(kept), "Named like a score, a model or a class, and holds numbers.")
    # An autoencoder's `error` or a matcher's `similarity` can be the score itself.
    derived = [each for each in survey.unclaimed(*taken) if each.fractional and each.header.says(Cue.DERIVED)]
    if labels:
        cut = [each for each in {*numeric, *derived} if any(_follows(label, each) for label in decided)]
        others = [each for each in vague if each.in_0_1 and each not in cut]
        cut += [each for each in others if any(strength(label, each) > 0.5 for label in decided)]
        return Detected(names(cut), "Goes with the predicted labels.")
    return _unnamed_scores(survey, truth, vague or numeric or derived, numeric)


def _knows_the_truth(column: Profile, truth: Profile) -> bool:
    """`prob_real` may be for a class called real. That of the true class is high in both classes."""
    if not column.header.says(Cue.TRUTH):
        return False
    if not column.header.says(Cue.PROBABILITY) or column.header.says(Cue.KIND, Cue.LABEL):
        return True
    return all((column.numbers[truth.cells == value] > 0.5).mean() > 0.4 for value in truth.values)


def has_clear_score(survey: Survey, truth: Profile) -> bool:
    return any(each.fractional and _clearly_score(each, truth) for each in survey.free(truth.name))


def _clearly_score(column: Profile, truth: Profile) -> bool:
    """`credit_score` may be a feature; `rf_score`, `churn_score` beside `churn`, and `x_proba` are not."""
    header = column.header
    if header.says(Cue.PREDICTED) or (header.says(Cue.PROBABILITY) and in_0_1(column.finite / 100)):
        return not header.says(Cue.SLICE) or column.in_0_1
    about_truth = truth.header.stem if truth.header.stem <= header.stem or column.in_0_1 else frozenset()
    stem = header.stem - about_truth - (VERSIONS if column.in_0_1 else frozenset())
    own = replace(header, stem=frozenset(word for word in stem if len(word) > 1))
    if column.named_score:
        return own.says_only(Cue.MODEL, Cue.OUTPUT) or "logit" in header.words
    return column.named_predicted and column.fractional and own.says_only(Cue.MODEL, Cue.OUTPUT, Cue.SLICE)


def _class_columns(survey: Survey, truth: Profile, taken: Sequence[str]) -> list[Profile]:
    """Columns that are named after a class, such as caret's."""
    numeric = [each.name for each in survey.unclaimed(*taken) if each.numeric and each.in_0_1]
    found = []
    for family in families(numeric, truth.column.labels().names, {"true": "1", "false": "0"}):
        members, header = survey.of(family.columns.values()), family.header
        if header.says(Cue.TRUTH, Cue.FEATURE, Cue.DERIVED) or not any(each.fractional for each in members):
            continue
        if sums_to_one([each.numbers for each in members]) or (
            family.by_word and header.says_only(Cue.MODEL)
        ):
            found += members
    return found


def _tracks(column: Profile, others: Sequence[Profile], least: float) -> bool:
    return any(each.numeric and correlation(column.numbers, each.numbers) >= least for each in others)


def _complements(column: Profile, others: Sequence[Profile]) -> bool:
    near = [each for each in others if each.numeric and abs(each.position - column.position) == 1]
    return column.fractional and any(sums_to_one([column.numbers, each.numbers]) for each in near)


def _without_repeats(scores: Sequence[Profile]) -> list[Profile]:
    """A probability's logit, percentage, copy or distance from 0.5 is the same model again."""
    probabilities = [each for each in scores if each.in_0_1 and each.distinct > 2]

    def repeats(column: Profile, other: Profile) -> bool:
        if column.header.stem not in (other.header.stem, frozenset()) or other is column:
            return False
        logit = "logit" in column.header.words and column.header.stem == other.header.stem
        if not column.in_0_1 and (logit or _tracks(column, [other], 0.999)):
            return True
        copy = (other.position < column.position or bool(other.header.stem - column.header.stem)) and twins(
            column, other
        )
        folded = (other.finite < 0.5).any() and correlation(
            column.numbers, np.abs(other.numbers - 0.5)
        ) > 0.999
        return copy or bool(folded)

    def sides_repeated(column: Profile) -> bool:
        sided = [each for each in probabilities if each.header.stem and not each.header.says(Cue.MODEL)]
        return not column.header.stem and _complete_pair(sided, column)

    return [
        each
        for each in scores
        if not each.numeric
        or not (sides_repeated(each) or any(repeats(each, other) for other in probabilities))
    ]


def _complete_pair(sided: Sequence[Profile], column: Profile) -> bool:
    """Whether two columns are one for each class, and `column` is one of them or the larger of the two."""
    for a, b in pairwise(sorted(sided, key=lambda each: each.position)):
        if sums_to_one([a.numbers, b.numbers]):
            larger = np.maximum(a.numbers, b.numbers)
            return _tracks(column, [a, b], 0.999) or correlation(column.numbers, larger) > 0.999
    return False


def _is_vague_confidence(column: Profile, labels: Sequence[Profile]) -> bool:
    """A `confidence` from 0 up that is high for both predicted classes is a margin, not a score."""
    if bare(column.name) not in CONFIDENCE_HEADERS or not column.in_0_1 or not (column.finite < 0.2).any():
        return False
    decided = [each for each in labels if each.distinct == 2]
    return bool(decided) and all(
        abs(correlation(column.numbers, (each.cells == min(each.values)).astype(float))) < 0.5
        and not thresholded(each, column)
        for each in decided
    )


def _follows(labels: Profile, score: Profile) -> bool:
    return thresholded(labels, score) and (score.named_score or len(labels.cells) >= ENOUGH_ROWS)


def _unnamed_scores(
    survey: Survey, truth: Profile, likely: Sequence[Profile], numeric: Sequence[Profile]
) -> Columns:
    if not likely:
        for each in survey.free(truth.name):
            if each.header.says(Cue.PROBABILITY, Cue.SCORE) and not each.numeric:
                numbers_of(survey.table, each.name)  # Raises an error that names the first cell of text.
        return NONE
    if len(numeric) == 1 and (numeric[0].named_score or len(survey.free(truth.name)) <= 2):
        only = numeric[0]
        why = "The only column of numbers that could be a score."
        if only.named_score or (only.in_0_1 and only.named_output) or not survey.table.has_header:
            return Detected((only.name,), why)
        if only.in_0_1 and is_no_mere_feature(survey, truth, only):
            return Detected((only.name,), why, finding=only_candidate(only.name))
    unit = [each for each in likely if each.in_0_1]
    called = all(each.named_score or (each.named_predicted and related(truth, each)) for each in unit)
    agree = all(_tracks(each, unit[:1], 0.3) for each in unit[1:])
    if unit and called and agree and not any(each.incidental for each in unit):
        return Detected(names(unit), "Named like a score or a model, and lies between 0 and 1.")
    return Detected(names((unit or likely)[-5:]), doubt=which_score(survey, truth, unit or likely))


def which_score(survey: Survey, truth: Profile, likely: Sequence[Profile] = ()) -> str:
    choices = survey.choices(likely, lambda each: each.numeric and each.distinct > 2, truth.name)
    return f"No column is clearly a score. {choices} could be. Choose each (--score)." if choices else ""


def labels_from_scores(survey: Survey, truth: Profile, scores: Sequence[str]) -> Columns:
    """Labels under any name that are a score cut at a threshold, or that a score is the confidence in."""
    found = []
    for each in survey.free(truth.name, *scores):
        if not share_classes(truth, each) or twins(truth, each):
            continue
        called = each.header.says(Cue.LABEL, Cue.KIND, Cue.OUTPUT) and each.header.says_only(Cue.OUTPUT)
        sure = [score for score in survey.of(scores) if score.in_0_1 and (score.finite >= 0.5).all()]
        if any(_follows(each, score) for score in survey.of(scores)) or (called and sure):
            found.append(each)
    return Detected(names(found), "Holds the truth's classes, and follows from the score.")
