"""Find the columns that could be model outputs for a given truth, preferring those named as such."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dashboard.intake.detection.candidate import Columns
from dashboard.intake.detection.headers import predictions_of, subject_words, truth_name_strength
from dashboard.intake.headers import alphanumeric
from dashboard.intake.roles import multilabel, text
from dashboard.intake.roles.class_columns import class_columns, score_vectors
from dashboard.intake.roles.class_headers import group_by_class
from dashboard.intake.roles.label_sets import labels_in_lists, multi_hot
from dashboard.intake.roles.profiles import (
    MIN_ROWS_FOR_PATTERN,
    ColumnProfile,
    TableProfile,
    column_names,
    in_0_1,
)
from dashboard.intake.roles.relations import (
    are_equivalent,
    association,
    could_be_predicted_labels,
    is_thresholded,
    rank_correlation,
    same_scale,
    share_classes,
    sums_to_one,
    use_same_labels,
    word_overlap,
)
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS, VERSIONS, Cue

_MAX_TRIED_ALONE, _MAX_UNNAMED = 3, 30


def _nearby(columns: Sequence[ColumnProfile], truth: ColumnProfile) -> list[ColumnProfile]:
    """Keep the columns nearest the truth or the end of the table, where unnamed outputs usually are."""
    end = max((col.position for col in columns), default=0)
    nearest = sorted(
        columns, key=lambda column: min(abs(column.position - truth.position), end - column.position)
    )
    return nearest[:_MAX_UNNAMED]


def _unnamed_options(columns: Sequence[ColumnProfile], truth: ColumnProfile) -> Iterator[Columns]:
    """Yield all the columns that are associated with the truth, then the best few one at a time."""
    ranked = sorted(_nearby(columns, truth), key=lambda column: -association(truth, column))
    if len(associated := [col for col in ranked[:10] if association(truth, col)] or ranked[:5]) > 1:
        yield tuple(associated)
    yield from ((col,) for col in ranked[:_MAX_TRIED_ALONE])


def predicted_labels(profile: TableProfile, truth: ColumnProfile) -> Columns:
    """Return the columns that are named like predictions and hold the truth's classes."""
    named = [
        col
        for col in profile.eligible(truth.name)
        if col.named_as_prediction and not col.named_as_cluster and not col.is_free_text
    ]
    named = [col for col in named if not (col.header.has_cue(Cue.PROBABILITY) and col.in_0_1)]
    labels = predictions_of(profile, truth, [col for col in named if could_be_predicted_labels(truth, col)])
    # A column of class ids beside one of class names is the same prediction.
    matching = [col for col in labels if col.values & truth.values]
    labels = tuple(
        col for col in labels if col in matching or not any(are_equivalent(col, other) for other in matching)
    )
    if any(col.header.has_cue(Cue.PREDICTED) or col.named_as_score for col in profile.eligible(truth.name)):
        # Beside an explicit prediction, `result` may mean right or wrong, and `model` may be an index.
        labels = tuple(
            col
            for col in labels
            if col.header.has_cue(Cue.PREDICTED) or _is_additional_model(col, truth, labels)
        )
    if (
        truth.numeric
        or truth.is_boolean
        or not labels
        or not all(col.header.has_cue(Cue.MODEL) for col in labels)
    ):
        return labels
    # If the headers are model names, some may be names that we do not recognise.
    unrecognised = (
        col
        for col in profile.eligible(truth.name, *column_names(labels))
        if len(col.values & truth.values) > 1
    )
    unrecognised = (
        col
        for col in unrecognised
        if not (truth_name_strength(col) or are_equivalent(truth, col)) and share_classes(truth, col)
    )
    return *labels, *(col for col in unrecognised if association(truth, col))


def _is_additional_model(column: ColumnProfile, truth: ColumnProfile, labels: Columns) -> bool:
    has_no_explicit_prediction = not any(other.header.has_cue(Cue.PREDICTED) for other in labels)
    if column.header.has_cue(Cue.MODEL):
        return bool(association(truth, column)) or (
            has_no_explicit_prediction and column.header.words != ("model",)
        )
    return has_no_explicit_prediction


def unnamed_labels(profile: TableProfile, truth: ColumnProfile, scores: Columns) -> Columns:
    """Return other columns that hold the truth's classes. If there are scores, they must agree with them."""
    columns = [
        col
        for col in _nearby(profile.eligible(truth.name, *column_names(scores)), truth)
        if share_classes(truth, col) and not col.named_as_cluster
    ]
    columns = [
        col for col in columns if Cue.TRUTH.value.isdisjoint({*col.header.words} & {*truth.header.words})
    ]
    columns = [col for col in columns if not are_equivalent(truth, col)] or (
        columns if len(profile.columns) == 2 else []
    )
    named = [
        col
        for col in columns
        if col.header.has_cue(Cue.LABEL, Cue.KIND) and not col.header.has_cue(Cue.TRUTH)
    ]
    if not scores:
        return tuple(named or [col for col in columns if association(truth, col)] or columns)
    is_confidence = any(score.in_0_1 and (score.finite >= 0.5).all() for score in scores)
    from_scores = [col for col in columns if any(_comes_from_score(col, score) for score in scores)]
    return tuple(from_scores or (named if is_confidence or not truth.two_valued else ()))


def _comes_from_score(labels: ColumnProfile, score: ColumnProfile) -> bool:
    return is_thresholded(labels, score) and (
        score.named_as_score or len(labels.cells) >= MIN_ROWS_FOR_PATTERN
    )


def binary_scores(profile: TableProfile, truth: ColumnProfile, labels: Columns) -> Columns:
    """Return the score columns of binary classifiers, given any predicted labels."""
    taken = (truth.name, *column_names(labels))
    numeric = [
        col
        for col in profile.eligible(*taken)
        if col.numeric and (col.fractional or col.n_unique > 2 or col.named_as_score)
    ]
    numeric = [col for col in numeric if not _is_true_class_probability(col, truth)]
    definite = [*predictions_of(profile, truth, [col for col in numeric if _is_named_as_score(col, truth)])]
    definite += [col for col in _per_class_probabilities(profile, truth, labels) if col not in definite]
    definite += [col for col in score_vectors(profile, truth) if col.vector_length <= 2]
    possible = [col for col in numeric if col not in definite and col.named_as_output and col.in_0_1]
    # A `rain_probability` that is related to neither the truth nor the labels is a feature.
    if labels and not any(association(other, col) for col in definite for other in (truth, *labels)):
        definite = [
            col
            for col in definite
            if subject_words(col) <= truth.header.stem or col.header.has_cue(Cue.MODEL)
        ]
    if definite:
        related = [
            col
            for col in possible
            if _correlates_with(col, definite, 0.5) and not _is_named_as_score(col, truth)
        ]
        related += [col for col in numeric if col not in definite + related and _is_complement(col, definite)]
        return tuple(col for col in _without_transforms(definite + related) if not _is_margin(col, labels))
    if labels:
        # An autoencoder's `error` or a matcher's `similarity` can itself be the score.
        derived = [
            col for col in profile.unassigned(*taken) if col.fractional and col.header.has_cue(Cue.DERIVED)
        ]
        behind_labels = [
            col
            for col in dict.fromkeys([*numeric, *derived])
            if any(_comes_from_score(label, col) for label in labels)
        ]
        return (
            *behind_labels,
            *(
                col
                for col in possible
                if col not in behind_labels and any(association(label, col) > 0.6 for label in labels)
            ),
        )
    return tuple(col for col in possible if association(truth, col)) or tuple(
        col for col in numeric if col.named_as_score and len(numeric) == 1
    )


def unnamed_scores(profile: TableProfile, truth: ColumnProfile) -> Iterator[Columns]:
    numeric = [
        col
        for col in profile.eligible(truth.name)
        if col.numeric and (col.fractional or col.n_unique > 2) and not col.named_as_cluster
    ]
    derived = [
        col for col in profile.unassigned(truth.name) if col.fractional and col.header.has_cue(Cue.DERIVED)
    ]
    return _unnamed_options([*numeric, *(col for col in derived if col not in numeric)], truth)


def _is_true_class_probability(column: ColumnProfile, truth: ColumnProfile) -> bool:
    """Detect a column derived from the truth. The true class's probability is high in both classes."""
    if not column.header.has_cue(Cue.TRUTH):
        return False
    if not column.header.has_cue(Cue.PROBABILITY) or column.header.has_cue(Cue.KIND, Cue.LABEL):
        return True
    return all((column.numbers[truth.cells == value] > 0.5).mean() > 0.4 for value in truth.values)


def _is_named_as_score(column: ColumnProfile, truth: ColumnProfile) -> bool:
    """Accept `rf_score`, `x_proba`, or `churn_score` beside `churn`, but not `credit_score`."""
    header = column.header
    if header.has_cue(Cue.PREDICTED) or (header.has_cue(Cue.PROBABILITY) and in_0_1(column.finite / 100)):
        is_quantity = header.has_cue(Cue.SLICE) or (
            subject_words(column) - truth.header.stem
            and not column.named_as_score
            and association(truth, column) < 0.5
        )
        return column.in_0_1 or not is_quantity
    truth_words = truth.header.stem if subject_words(truth) <= header.stem or column.in_0_1 else frozenset()
    stem = header.stem - truth_words - (VERSIONS if column.in_0_1 else frozenset())
    remainder = replace(
        header, stem=frozenset(word for word in stem if len(word) > 1 or not column.fractional)
    )
    if column.named_as_score:
        is_model = column.in_0_1 and header.has_cue(Cue.MODEL)
        return remainder.has_only_cues(Cue.MODEL, Cue.OUTPUT) or "logit" in header.words or is_model
    is_named = column.named_as_prediction or column.is_versioned
    return is_named and column.fractional and remainder.has_only_cues(Cue.MODEL, Cue.OUTPUT, Cue.SLICE)


def _per_class_probabilities(
    profile: TableProfile, truth: ColumnProfile, labels: Columns
) -> list[ColumnProfile]:
    """Return columns that are named after a class, or that sum to 1 and reproduce the predicted labels."""
    probabilities = [col for col in profile.unassigned(truth.name, *column_names(labels)) if col.in_0_1]
    columns: list[ColumnProfile] = []
    for group in group_by_class(
        column_names(probabilities), truth.sample.labels().names, {"true": "1", "false": "0"}
    ):
        members, header = profile.select(group.columns.values()), group.header
        if header.has_cue(Cue.TRUTH, Cue.FEATURE, Cue.DERIVED) or not any(col.fractional for col in members):
            continue
        if sums_to_one([col.numbers for col in members]) or (
            group.has_word_classes and header.has_only_cues(Cue.MODEL)
        ):
            columns += members
    pairs = (
        pair for pair in pairwise(col for col in probabilities if col.fractional) if labels and not columns
    )
    matching_labels = (pair for pair in pairs if association(labels[0], pair[0]) > 0.95)
    return columns or next(([a, b] for a, b in matching_labels if sums_to_one([a.numbers, b.numbers])), [])


def _correlates_with(column: ColumnProfile, others: Sequence[ColumnProfile], minimum: float) -> bool:
    return any(
        other.numeric and rank_correlation(column.numbers, other.numbers) >= minimum for other in others
    )


def _is_complement(column: ColumnProfile, others: Sequence[ColumnProfile]) -> bool:
    adjacent = [other for other in others if other.numeric and abs(other.position - column.position) == 1]
    return column.fractional and any(sums_to_one([column.numbers, other.numbers]) for other in adjacent)


def is_transform_of(column: ColumnProfile, other: ColumnProfile) -> bool:
    """Return whether `column` is a copy of the probability `other`, or its logit, percentage or margin."""
    if column.header.stem not in (other.header.stem, frozenset()) or other is column:
        return False
    is_its_logit = "logit" in column.header.words and column.header.stem == other.header.stem
    if not column.in_0_1 and (is_its_logit or _correlates_with(column, [other], 0.999)):
        return True
    comes_second = other.position < column.position or bool(other.header.stem - column.header.stem)
    margin = np.abs(other.numbers - 0.5)
    is_margin = (other.finite < 0.5).any() and rank_correlation(column.numbers, margin) > 0.999
    return (comes_second and are_equivalent(column, other)) or bool(is_margin)


def _without_transforms(scores: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    probabilities = sorted(
        (score for score in scores if score.in_0_1 and score.n_unique > 2), key=lambda score: score.position
    )
    per_class = [
        score for score in probabilities if score.header.stem and not score.header.has_cue(Cue.MODEL)
    ]
    pair = next(([a, b] for a, b in pairwise(per_class) if sums_to_one([a.numbers, b.numbers])), [])

    def is_redundant(column: ColumnProfile) -> bool:
        copies_one_class = pair and not column.header.stem and _correlates_with(column, pair, 0.999)
        return bool(copies_one_class) or any(is_transform_of(column, other) for other in probabilities)

    return [col for col in scores if not (col.numeric and is_redundant(col))]


def _is_margin(column: ColumnProfile, labels: Columns) -> bool:
    """Detect a `confidence` that starts at 0 and is high for both predicted classes, so is not a score."""
    if (
        alphanumeric(column.name) not in CONFIDENCE_HEADERS
        or not column.in_0_1
        or not (column.finite < 0.2).any()
    ):
        return False
    binary_labels = [label for label in labels if label.n_unique == 2]
    return bool(binary_labels) and all(
        association(label, column) < 0.5 and not is_thresholded(label, column) for label in binary_labels
    )


def class_scores(profile: TableProfile, truth: ColumnProfile, labels: Columns) -> Columns:
    """Return the score columns of multiclass classifiers."""
    by_class = class_columns(profile, truth, truth.full.labels().names)
    scores = profile.select(name for group in by_class for name in group.columns.values())
    if scores := scores + [col for col in score_vectors(profile, truth) if col.vector_length > 1]:
        return tuple(scores)
    probabilities = [
        col
        for col in profile.eligible(truth.name, *column_names(labels))
        if col.in_0_1 and col.named_as_score and col.header.stem
    ]
    is_complete = len(probabilities) >= len(truth.values) and sums_to_one(
        [col.numbers for col in probabilities]
    )
    return tuple(probabilities) if is_complete else ()


def multilabel_outputs(profile: TableProfile, truths: Columns) -> tuple[Columns, Columns]:
    """Return a multilabel model's predicted labels and its scores."""
    truth, eligible = truths[0], profile.eligible(*column_names(truths))
    lists = [
        col
        for col in eligible
        if col.named_as_prediction and not col.fractional and not col.named_as_score and not col.is_free_text
    ]
    lists = [col for col in lists if not col.vector_length or multi_hot(col.sample) is not None]
    if len(truths) > 1:
        labels = multilabel.label_names([col.name for col in truths])
        lists = [col for col in lists if not col.is_boolean and not col.numeric]
    else:
        labels = labels_in_lists(truth.full)
        lists = lists or [col for col in eligible if len(eligible) == 1 and col.kind == truth.kind]
    label_groups = multilabel.label_column_groups(profile, labels, column_names(truths))
    predicted, scores = (
        profile.select(
            name for group, holds_labels in label_groups if holds_labels == wanted for name in group.values()
        )
        for wanted in (True, False)
    )
    predicted += [
        col
        for col in lists
        if col not in predicted + scores and multilabel.contains_labels(col, truth, labels)
    ]
    if predicted and scores and np.mean([len(col.finite) / len(col.sample) for col in scores]) < 0.5:
        scores = []  # Only the predicted labels have a score, so there is no ranking.
    scores += [col for col in score_vectors(profile, truth) if col not in (*predicted, *truths)]
    return tuple(predicted), tuple(scores)


def holds_numeric_vectors(column: ColumnProfile) -> bool:
    """Return whether each cell is a vector of regression outputs."""
    if (
        column.vector_length < 2
        or (values := column.sample.matrix()) is None
        or multi_hot(column.sample) is not None
    ):
        return False
    return bool((np.nan_to_num(values, posinf=0, neginf=0) % 1).any())


def regression_outputs(profile: TableProfile, truths: Columns) -> Iterator[Columns]:
    """Yield the sets of columns that could be predictions of a numeric truth."""
    truth = truths[0]
    if truth.vector_length:
        yield tuple(
            col
            for col in profile.eligible(truth.name)
            if col.vector_length == truth.vector_length and col.named_as_prediction
        )
        return
    if len(truths) > 1:
        per_target = [next(regression_outputs(profile, (col,)), ()) for col in truths]
        yield tuple(dict.fromkeys(col for columns in per_target for col in columns))
        return
    unassigned = [col for col in profile.unassigned(truth.name) if col.numeric and not col.named_as_cluster]
    if not (truth.in_0_1 or profile.requested.task):
        unassigned = [col for col in unassigned if not (col.header.has_cue(Cue.PROBABILITY) and col.in_0_1)]
    unassigned = [
        col for col in unassigned if not (col.is_boolean and col.n_unique == 2 and truth.n_unique > 2)
    ] or [col for col in unassigned if col.named_as_prediction]
    numeric = [
        col
        for col in unassigned
        if not col.is_auxiliary and (not col.header.has_cue(Cue.TRUTH) or "expected" in col.header.words)
    ]
    named = [col for col in numeric if col.header.has_cue(Cue.PREDICTED)]
    named = [col for col in named if not col.header.has_cue(Cue.PROBABILITY) or truth.in_0_1] or named
    if not truth.fractional:  # A probability beside an integer truth comes from a classifier.
        named = [
            col
            for col in named
            if not (col.in_0_1 and col.fractional) or (same_scale(truth, col) and not col.named_as_score)
        ]
    named = [*predictions_of(profile, truth, [col for col in named if same_scale(truth, col)] or named)]
    if any(association(truth, col) > 0.5 for col in named):
        named = [col for col in named if not _predicts_other_quantity(truth, col, named)]
    # A word such as `fp` or `set` within a model's name does not mark an error or a slice.
    named_as_models = [
        col
        for col in unassigned
        if col.header.has_cue(Cue.MODEL, Cue.OUTPUT) and not col.header.has_cue(Cue.BOUND, Cue.TRUTH)
    ]
    named += [
        col
        for col in predictions_of(profile, truth, named_as_models)
        if col not in named and _is_regressor(col, truth)
    ]
    if named:
        yield tuple(named)
    else:
        on_scale = [col for col in numeric if same_scale(truth, col) and not are_equivalent(truth, col)]
        yield from _unnamed_options(
            on_scale or [col for col in numeric if col.fractional and truth.fractional], truth
        )


def _is_regressor(column: ColumnProfile, truth: ColumnProfile) -> bool:
    header = column.header
    is_model_name = header.has_cue(Cue.MODEL) and header.has_only_cues(Cue.MODEL)
    is_baseline = column.n_unique == 1 and "baseline" in header.words
    minimum = 0.7 if column.is_auxiliary else 0.5
    is_associated = association(truth, column) > minimum and not are_equivalent(truth, column)
    return same_scale(truth, column) and (
        is_associated or (column.fractional and (is_model_name or is_baseline))
    )


def _predicts_other_quantity(
    truth: ColumnProfile, column: ColumnProfile, named: Sequence[ColumnProfile]
) -> bool:
    """Detect a column such as `prediction_time`, or `estimated_duration` beside `predicted_cost`."""
    header = column.header
    if header.has_cue(Cue.MODEL) or header.has_only_cues() or header.stem & truth.header.stem:
        return False
    has_better_match = any(other.header.stem & truth.header.stem for other in named)
    return has_better_match or (column.n_unique > 1 and not association(truth, column))


def clustering_outputs(profile: TableProfile, truth: ColumnProfile) -> Iterator[Columns]:
    """Yield the sets of columns that could be cluster assignments."""
    discrete = [
        col for col in profile.eligible(truth.name) if col.discrete and "size" not in col.header.words
    ]
    discrete = [col for col in discrete if not col.header.has_cue(Cue.PROBABILITY, Cue.SCORE)]
    is_chosen = profile.requested.task == "clustering"
    named = [
        col for col in discrete if col.named_as_cluster or (col.header.has_cue(Cue.PREDICTED) and is_chosen)
    ]
    predicted = [
        col for col in discrete if col.named_as_prediction and (is_chosen or not use_same_labels(truth, col))
    ]
    stems = {word for col in named for word in subject_words(col) - subject_words(truth)}
    named += [col for col in discrete if col not in named and col.numeric and col.header.stem & stems]
    if named or predicted:
        yield tuple(named or predicted)
        return
    groups = [col for col in profile.unassigned(truth.name) if col.discrete and not col.is_id]
    groups = [col for col in groups if not col.is_mostly_unique] or groups
    if is_chosen or (len(groups) == 1 and not use_same_labels(truth, groups[0])):
        yield from ((col,) for col in groups[-_MAX_TRIED_ALONE:])


def text_outputs(profile: TableProfile, truths: Columns, tokens: Columns) -> Iterator[Columns]:
    """Yield the sets of columns that could be generated text."""
    kinds = ("text", truths[0].kind if truths and not truths[0].lists else "text")
    texts = [
        col
        for col in profile.unassigned(*column_names(truths), *column_names(tokens))
        if col.kind in kinds and not col.is_id
    ]
    texts = [col for col in texts if not col.header.has_cue(Cue.TRUTH) or "actual" in col.header.words]
    texts = [
        col
        for col in texts
        if col.header.has_cue(Cue.PREDICTED) or not (col.is_auxiliary or col.header.has_cue(Cue.INPUT))
    ]

    def overlap(column: ColumnProfile) -> float:
        return word_overlap(truths[0], column) if truths else 0

    def holds_model_names(column: ColumnProfile) -> bool:
        is_short = not column.is_mostly_unique and not text.holds_sentences(column) and overlap(column) <= 0.1
        return is_short and not column.header.has_cue(Cue.PREDICTED, Cue.OUTPUT)

    if named := [
        col
        for col in texts
        if (col.named_as_prediction or "actual" in col.header.words) and not holds_model_names(col)
    ]:
        output_words = {
            word
            for col in named
            if col.header.has_cue(Cue.PREDICTED)
            for word in col.header.stem & Cue.OUTPUT.value
        }
        # Beside `generated_summary`, a summary column with no model name is a reference.
        named = [
            col
            for col in named
            if col.header.has_cue(Cue.PREDICTED, Cue.MODEL) or output_words.isdisjoint(col.header.stem)
        ]
        # If the headers are model names, some may be names that we do not recognise.
        if truths and all(col.header.has_cue(Cue.MODEL) for col in named):
            named += [col for col in texts if col not in named and 0.15 < overlap(col) < 1]
        yield predictions_of(profile, truths[0], named) if truths else tuple(named)
    elif not truths:
        sentences = [col for col in texts if text.holds_sentences(col)]
        yield tuple(sentences) if len(sentences) == 1 else ()
    else:
        # Evaluation tools often repeat the reference among the input fields.
        texts = [
            col
            for col in texts
            if not np.array_equal(col.cells, truths[0].cells) or len(profile.columns) == 2
        ]
        similar = [
            col
            for col in _nearby(texts, truths[0])
            if overlap(col) > 0.15 and (not col.header.has_cue(Cue.FILLER) or len(texts) == 1)
        ]
        yield from [tuple(similar)] if similar or tokens or not texts else _unnamed_options(texts, truths[0])
