"""For a given truth, the columns that could be each task's models. Named columns come before unnamed ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dashboard.intake.choosing.candidate import Columns
from dashboard.intake.choosing.headers import about, subject_of, truth_wording
from dashboard.intake.headers import bare
from dashboard.intake.roles import multilabel, text
from dashboard.intake.roles.class_columns import class_columns, score_vectors
from dashboard.intake.roles.families import families
from dashboard.intake.roles.relations import (
    association,
    correlation,
    holds_classes,
    same_groups,
    same_scale,
    share_classes,
    sums_to_one,
    thresholded,
    twins,
    word_overlap,
)
from dashboard.intake.roles.sets import multi_hot, own_labels
from dashboard.intake.roles.survey import ENOUGH_ROWS, Profile, Survey, in_0_1, names
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS, VERSIONS, Cue

_MOST_ALONE, _MOST_UNNAMED = 3, 30


def _nearby(columns: Sequence[Profile], truth: Profile) -> list[Profile]:
    """In a wide file, a model without a telling name stands near the truth or near the end."""
    end = max((column.position for column in columns), default=0)
    return sorted(columns, key=lambda c: min(abs(c.position - truth.position), end - c.position))[
        :_MOST_UNNAMED
    ]


def _in_turn(found: Sequence[Profile], truth: Profile) -> Iterator[Columns]:
    """For unnamed columns: those that follow the truth together, and then the likeliest one at a time."""
    ranked = sorted(_nearby(found, truth), key=lambda column: -association(truth, column))
    if len(following := [column for column in ranked[:10] if association(truth, column)] or ranked[:5]) > 1:
        yield tuple(following)
    yield from ((column,) for column in ranked[:_MOST_ALONE])


def predicted_labels(survey: Survey, truth: Profile) -> Columns:
    """Return the columns that are named like predictions and hold the truth's classes."""
    named = [c for c in survey.free(truth.name) if c.named_predicted and not c.named_cluster and not c.prose]
    named = [c for c in named if not (c.header.says(Cue.PROBABILITY) and c.in_0_1)]
    found = about(survey, truth, [column for column in named if holds_classes(truth, column)])
    # A class's id beside its name is the same prediction again.
    in_words = [column for column in found if column.values & truth.values]
    found = tuple(c for c in found if c in in_words or not any(twins(c, other) for other in in_words))
    if any(column.header.says(Cue.PREDICTED) or column.named_score for column in survey.free(truth.name)):
        # Beside a prediction, a `result` is a verdict, and a `model` may only number the models.
        found = tuple(c for c in found if c.header.says(Cue.PREDICTED) or _is_a_model_too(c, truth, found))
    if truth.numeric or truth.flag or not found or not all(c.header.says(Cue.MODEL) for c in found):
        return found
    # Where models go by their own names, not every name is a known one.
    peers = (c for c in survey.free(truth.name, *names(found)) if len(c.values & truth.values) > 1)
    return (
        *found,
        *(
            c
            for c in peers
            if not (truth_wording(c) or twins(truth, c)) and share_classes(truth, c) and association(truth, c)
        ),
    )


def _is_a_model_too(column: Profile, truth: Profile, found: Columns) -> bool:
    is_alone = not any(other.header.says(Cue.PREDICTED) for other in found)
    if column.header.says(Cue.MODEL):
        return bool(association(truth, column)) or (is_alone and column.header.words != ("model",))
    return is_alone


def unnamed_labels(survey: Survey, truth: Profile, scores: Columns) -> Columns:
    """Return other columns of the truth's classes. Beside scores, they must follow from those."""
    found = [
        c
        for c in _nearby(survey.free(truth.name, *names(scores)), truth)
        if share_classes(truth, c) and not c.named_cluster
    ]
    found = [c for c in found if Cue.TRUTH.value.isdisjoint({*c.header.words} & {*truth.header.words})]
    found = [c for c in found if not twins(truth, c)] or (found if len(survey.profiles) == 2 else [])
    called = [c for c in found if c.header.says(Cue.LABEL, Cue.KIND) and not c.header.says(Cue.TRUTH)]
    if not scores:
        return tuple(called or [column for column in found if association(truth, column)] or found)
    is_confidence = any(score.in_0_1 and (score.finite >= 0.5).all() for score in scores)
    cut = [column for column in found if any(_follows(column, score) for score in scores)]
    return tuple(cut or (called if is_confidence or not truth.two_valued else ()))


def _follows(labels: Profile, score: Profile) -> bool:
    return thresholded(labels, score) and (score.named_score or len(labels.cells) >= ENOUGH_ROWS)


def binary_scores(survey: Survey, truth: Profile, labels: Columns) -> Columns:
    taken = (truth.name, *names(labels))
    numeric = [
        c for c in survey.free(*taken) if c.numeric and (c.fractional or c.distinct > 2 or c.named_score)
    ]
    numeric = [column for column in numeric if not _knows_the_truth(column, truth)]
    clear = [*about(survey, truth, [column for column in numeric if _is_named_as_a_score(column, truth)])]
    clear += [column for column in _class_pairs(survey, truth, labels) if column not in clear]
    clear += [column for column in score_vectors(survey, truth) if column.width <= 2]
    vague = [c for c in numeric if c not in clear and c.named_output and c.in_0_1]
    if labels:  # A `rain_probability` that follows neither the truth nor the labels is a feature.
        follows = (c for c in clear if any(association(other, c) for other in (truth, *labels)))
        clear = (
            clear
            if any(follows)
            else [c for c in clear if subject_of(c) <= truth.header.stem or c.header.says(Cue.MODEL)]
        )
    if clear:
        alike = [c for c in vague if _tracks(c, clear, 0.5) and not _is_named_as_a_score(c, truth)]
        alike += [c for c in numeric if c not in clear + alike and _complements(c, clear)]
        return tuple(c for c in _without_repeats(clear + alike) if not _is_a_margin(c, labels))
    if labels:
        # An autoencoder's `error` or a matcher's `similarity` can be the score itself.
        derived = [c for c in survey.unclaimed(*taken) if c.fractional and c.header.says(Cue.DERIVED)]
        cut = [c for c in dict.fromkeys([*numeric, *derived]) if any(_follows(label, c) for label in labels)]
        return (
            *cut,
            *(c for c in vague if c not in cut and any(association(label, c) > 0.6 for label in labels)),
        )
    return tuple(c for c in vague if association(truth, c)) or tuple(
        c for c in numeric if c.named_score and len(numeric) == 1
    )


def unnamed_scores(survey: Survey, truth: Profile) -> Iterator[Columns]:
    numeric = [
        c
        for c in survey.free(truth.name)
        if c.numeric and (c.fractional or c.distinct > 2) and not c.named_cluster
    ]
    derived = [c for c in survey.unclaimed(truth.name) if c.fractional and c.header.says(Cue.DERIVED)]
    return _in_turn([*numeric, *(column for column in derived if column not in numeric)], truth)


def _knows_the_truth(column: Profile, truth: Profile) -> bool:
    """`prob_real` may be for a class called real. That of the true class is high in both classes."""
    if not column.header.says(Cue.TRUTH):
        return False
    if not column.header.says(Cue.PROBABILITY) or column.header.says(Cue.KIND, Cue.LABEL):
        return True
    return all((column.numbers[truth.cells == value] > 0.5).mean() > 0.4 for value in truth.values)


def _is_named_as_a_score(column: Profile, truth: Profile) -> bool:
    """`credit_score` may be a feature; `rf_score`, `churn_score` beside `churn`, and `x_proba` are not."""
    header = column.header
    if header.says(Cue.PREDICTED) or (header.says(Cue.PROBABILITY) and in_0_1(column.finite / 100)):
        is_a_quantity = header.says(Cue.SLICE) or (
            subject_of(column) - truth.header.stem
            and not column.named_score
            and association(truth, column) < 0.5
        )
        return column.in_0_1 or not is_a_quantity
    about_truth = truth.header.stem if subject_of(truth) <= header.stem or column.in_0_1 else frozenset()
    stem = header.stem - about_truth - (VERSIONS if column.in_0_1 else frozenset())
    own = replace(header, stem=frozenset(word for word in stem if len(word) > 1 or not column.fractional))
    if column.named_score:
        is_a_model = column.in_0_1 and header.says(Cue.MODEL)
        return own.says_only(Cue.MODEL, Cue.OUTPUT) or "logit" in header.words or is_a_model
    is_named = column.named_predicted or column.is_versioned
    return is_named and column.fractional and own.says_only(Cue.MODEL, Cue.OUTPUT, Cue.SLICE)


def _class_pairs(survey: Survey, truth: Profile, labels: Columns) -> list[Profile]:
    """Return the columns that are named after a class, or that sum to 1 and give the predicted labels."""
    shares = [c for c in survey.unclaimed(truth.name, *names(labels)) if c.in_0_1]
    found: list[Profile] = []
    for family in families(names(shares), truth.column.labels().names, {"true": "1", "false": "0"}):
        members, header = survey.of(family.columns.values()), family.header
        if header.says(Cue.TRUTH, Cue.FEATURE, Cue.DERIVED) or not any(c.fractional for c in members):
            continue
        if sums_to_one([c.numbers for c in members]) or (family.by_word and header.says_only(Cue.MODEL)):
            found += members
    pairs = (pair for pair in pairwise(c for c in shares if c.fractional) if labels and not found)
    deciding = (pair for pair in pairs if association(labels[0], pair[0]) > 0.95)
    return found or next(([a, b] for a, b in deciding if sums_to_one([a.numbers, b.numbers])), [])


def _tracks(column: Profile, others: Sequence[Profile], least: float) -> bool:
    return any(other.numeric and correlation(column.numbers, other.numbers) >= least for other in others)


def _complements(column: Profile, others: Sequence[Profile]) -> bool:
    near = [other for other in others if other.numeric and abs(other.position - column.position) == 1]
    return column.fractional and any(sums_to_one([column.numbers, other.numbers]) for other in near)


def is_a_repeat(column: Profile, other: Profile) -> bool:
    """Whether it is a probability's logit, percentage, copy or distance from 0.5."""
    if column.header.stem not in (other.header.stem, frozenset()) or other is column:
        return False
    is_its_logit = "logit" in column.header.words and column.header.stem == other.header.stem
    if not column.in_0_1 and (is_its_logit or _tracks(column, [other], 0.999)):
        return True
    comes_second = other.position < column.position or bool(other.header.stem - column.header.stem)
    is_folded = (other.finite < 0.5).any() and correlation(
        column.numbers, np.abs(other.numbers - 0.5)
    ) > 0.999
    return (comes_second and twins(column, other)) or bool(is_folded)


def _without_repeats(scores: Sequence[Profile]) -> list[Profile]:
    probabilities = sorted((c for c in scores if c.in_0_1 and c.distinct > 2), key=lambda c: c.position)
    sided = [c for c in probabilities if c.header.stem and not c.header.says(Cue.MODEL)]
    pair = next(([a, b] for a, b in pairwise(sided) if sums_to_one([a.numbers, b.numbers])), [])

    def repeats(column: Profile) -> bool:
        is_a_side = pair and not column.header.stem and _tracks(column, pair, 0.999)
        return bool(is_a_side) or any(is_a_repeat(column, other) for other in probabilities)

    return [column for column in scores if not (column.numeric and repeats(column))]


def _is_a_margin(column: Profile, labels: Columns) -> bool:
    """A `confidence` from 0 up that is high for both predicted classes is no score."""
    if bare(column.name) not in CONFIDENCE_HEADERS or not column.in_0_1 or not (column.finite < 0.2).any():
        return False
    decided = [label for label in labels if label.distinct == 2]
    return bool(decided) and all(
        association(label, column) < 0.5 and not thresholded(label, column) for label in decided
    )


def class_scores(survey: Survey, truth: Profile, labels: Columns) -> Columns:
    by_class = class_columns(survey, truth, truth.full.labels().names)
    found = survey.of(name for family in by_class for name in family.columns.values())
    if found := found + [column for column in score_vectors(survey, truth) if column.width > 1]:
        return tuple(found)
    shares = [
        c for c in survey.free(truth.name, *names(labels)) if c.in_0_1 and c.named_score and c.header.stem
    ]
    return (
        tuple(shares) if len(shares) >= len(truth.values) and sums_to_one([c.numbers for c in shares]) else ()
    )


def label_sets(survey: Survey, truths: Columns) -> tuple[Columns, Columns]:
    """Return a multilabel model's predicted labels and its scores."""
    truth, free = truths[0], survey.free(*names(truths))
    lists = [c for c in free if c.named_predicted and not c.fractional and not c.named_score and not c.prose]
    lists = [c for c in lists if not c.width or multi_hot(c.column) is not None]
    if len(truths) > 1:
        labels = multilabel.label_names([column.name for column in truths])
        lists = [column for column in lists if not column.flag and not column.numeric]
    else:
        labels = own_labels(truth.full)
        lists = lists or [
            column for column in free if len(free) == 1 and column.column.kind == truth.column.kind
        ]
    found = multilabel.label_families(survey, labels, names(truths))
    predicted, scores = (
        survey.of(name for family, is_decided in found if is_decided == wanted for name in family.values())
        for wanted in (True, False)
    )
    predicted += [
        c for c in lists if c not in predicted + scores and multilabel.lists_labels(c, truth, labels)
    ]
    if predicted and scores and np.mean([len(c.finite) / len(c.column) for c in scores]) < 0.5:
        scores = []  # Only the predicted labels have one, so they rank nothing.
    scores += [c for c in score_vectors(survey, truth) if c not in (*predicted, *truths)]
    return tuple(predicted), tuple(scores)


def holds_quantities(column: Profile) -> bool:
    """Whether each cell is a vector of several regression outputs."""
    if column.width < 2 or (values := column.column.matrix()) is None or multi_hot(column.column) is not None:
        return False
    return bool((np.nan_to_num(values, posinf=0, neginf=0) % 1).any())


def estimates(survey: Survey, truths: Columns) -> Iterator[Columns]:
    truth = truths[0]
    if truth.width:
        yield tuple(c for c in survey.free(truth.name) if c.width == truth.width and c.named_predicted)
        return
    if len(truths) > 1:
        own = [next(estimates(survey, (column,)), ()) for column in truths]
        yield tuple(dict.fromkeys(column for columns in own for column in columns))
        return
    unclaimed = [c for c in survey.unclaimed(truth.name) if c.numeric and not c.named_cluster]
    if not (truth.in_0_1 or survey.asked.task):
        unclaimed = [c for c in unclaimed if not (c.header.says(Cue.PROBABILITY) and c.in_0_1)]
    unclaimed = [c for c in unclaimed if not (c.flag and c.distinct == 2 and truth.distinct > 2)] or [
        column for column in unclaimed if column.named_predicted
    ]
    numeric = [
        c for c in unclaimed if not c.aside and (not c.header.says(Cue.TRUTH) or "expected" in c.header.words)
    ]
    named = [c for c in numeric if c.header.says(Cue.PREDICTED)]
    named = [c for c in named if not c.header.says(Cue.PROBABILITY) or truth.in_0_1] or named
    if not truth.fractional:  # A probability beside whole numbers is a classifier's.
        named = [
            c
            for c in named
            if not (c.in_0_1 and c.fractional) or (same_scale(truth, c) and not c.named_score)
        ]
    named = [*about(survey, truth, [column for column in named if same_scale(truth, column)] or named)]
    if any(association(truth, column) > 0.5 for column in named):
        named = [column for column in named if not _is_about_something_else(truth, column, named)]
    # Words such as `fp` or `set` in a model's name make it no error and no slice.
    systems = [
        c
        for c in unclaimed
        if c.header.says(Cue.MODEL, Cue.OUTPUT) and not c.header.says(Cue.BOUND, Cue.TRUTH)
    ]
    named += [c for c in about(survey, truth, systems) if c not in named and _is_a_regressor(c, truth)]
    if named:
        yield tuple(named)
    else:
        scaled = [c for c in numeric if same_scale(truth, c) and not twins(truth, c)]
        yield from _in_turn(scaled or [c for c in numeric if c.fractional and truth.fractional], truth)


def _is_a_regressor(column: Profile, truth: Profile) -> bool:
    header = column.header
    is_only_a_model = header.says(Cue.MODEL) and header.says_only(Cue.MODEL)
    is_baseline = column.distinct == 1 and "baseline" in header.words
    follows = association(truth, column) > (0.7 if column.aside else 0.5) and not twins(truth, column)
    return same_scale(truth, column) and (follows or (column.fractional and (is_only_a_model or is_baseline)))


def _is_about_something_else(truth: Profile, column: Profile, named: Sequence[Profile]) -> bool:
    """Such as `prediction_time`, or `estimated_duration` beside `predicted_cost`."""
    header = column.header
    if header.says(Cue.MODEL) or header.says_only() or header.stem & truth.header.stem:
        return False
    is_echoed = any(other.header.stem & truth.header.stem for other in named)
    return is_echoed or (column.distinct > 1 and not association(truth, column))


def clusterings(survey: Survey, truth: Profile) -> Iterator[Columns]:
    discrete = [c for c in survey.free(truth.name) if c.discrete and "size" not in c.header.words]
    discrete = [c for c in discrete if not c.header.says(Cue.PROBABILITY, Cue.SCORE)]
    is_chosen = survey.asked.task == "clustering"
    named = [c for c in discrete if c.named_cluster or (c.header.says(Cue.PREDICTED) and is_chosen)]
    predicted = [c for c in discrete if c.named_predicted and (is_chosen or not same_groups(truth, c))]
    stems = {word for column in named for word in subject_of(column) - subject_of(truth)}
    named += [c for c in discrete if c not in named and c.numeric and c.header.stem & stems]
    if named or predicted:
        yield tuple(named or predicted)
        return
    groups = [c for c in survey.unclaimed(truth.name) if c.discrete and not c.identifier]
    groups = [c for c in groups if not c.varied] or groups
    if is_chosen or (len(groups) == 1 and not same_groups(truth, groups[0])):
        yield from ((column,) for column in groups[-_MOST_ALONE:])


def written_outputs(survey: Survey, truths: Columns, tokens: Columns) -> Iterator[Columns]:
    kinds = ("text", truths[0].column.kind if truths and not truths[0].lists else "text")
    texts = [
        c
        for c in survey.unclaimed(*names(truths), *names(tokens))
        if c.column.kind in kinds and not c.identifier
    ]
    texts = [c for c in texts if not c.header.says(Cue.TRUTH) or "actual" in c.header.words]
    texts = [c for c in texts if c.header.says(Cue.PREDICTED) or not (c.aside or c.header.says(Cue.INPUT))]

    def overlap(column: Profile) -> float:
        return word_overlap(truths[0], column) if truths else 0

    def names_the_author(column: Profile) -> bool:
        is_short = not column.varied and not text.holds_sentences(column) and overlap(column) <= 0.1
        return is_short and not column.header.says(Cue.PREDICTED, Cue.OUTPUT)

    if named := [
        c for c in texts if (c.named_predicted or "actual" in c.header.words) and not names_the_author(c)
    ]:
        plain = {
            word for c in named if c.header.says(Cue.PREDICTED) for word in c.header.stem & Cue.OUTPUT.value
        }
        # Beside a `generated_summary`, another summary that names no model is a reference.
        named = [
            c for c in named if c.header.says(Cue.PREDICTED, Cue.MODEL) or plain.isdisjoint(c.header.stem)
        ]
        if truths and all(
            column.header.says(Cue.MODEL) for column in named
        ):  # Not every name is a known one.
            named += [c for c in texts if c not in named and 0.15 < overlap(c) < 1]
        yield about(survey, truths[0], named) if truths else tuple(named)
    elif not truths:
        written = [column for column in texts if text.holds_sentences(column)]
        yield tuple(written) if len(written) == 1 else ()
    else:
        # Evaluation tools often repeat the reference among the fields of the input.
        texts = [
            c for c in texts if not np.array_equal(c.cells, truths[0].cells) or len(survey.profiles) == 2
        ]
        alike = [
            c
            for c in _nearby(texts, truths[0])
            if overlap(c) > 0.15 and (not c.header.says(Cue.FILLER) or len(texts) == 1)
        ]
        yield from [tuple(alike)] if alike or tokens or not texts else _in_turn(texts, truths[0])
