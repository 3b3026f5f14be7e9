"""Detect score columns that come one per class, and labels that were derived from scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.roles.class_headers import ClassColumns, group_by_class
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile
from dashboard.intake.roles.relations import could_be_predicted_labels, is_thresholded, sums_to_one
from dashboard.intake.vocabulary import Cue

SCORE_CUES = (Cue.PROBABILITY, Cue.SCORE, Cue.PREDICTED, Cue.MODEL, Cue.OUTPUT)


def class_columns(profile: TableProfile, truth: ColumnProfile, classes: Sequence[str]) -> list[ClassColumns]:
    """Return the groups of score columns with one column per class, including classes that no row has."""
    numeric = {
        col.name: col
        for col in profile.unassigned(truth.name)
        if col.numeric and (col.fractional or col.in_0_1 or col.named_as_score)
    }
    # Cached, because many candidate truths share their classes and a file may have 1,000 headers.
    key = (frozenset(classes), tuple(numeric))
    if key not in profile.cache:
        profile.cache[key] = _find_class_columns(profile, numeric, classes)
    return profile.cache[key]


def _find_class_columns(
    profile: TableProfile, numeric: dict[str, ColumnProfile], classes: Sequence[str]
) -> list[ClassColumns]:
    groups = [group for group in group_by_class(numeric, classes) if len(group.columns) > 1]
    taken = {header for group in groups for header in group.columns.values()}
    unmatched = [col for name, col in numeric.items() if name not in taken]
    extended = [_with_extra_classes(group, profile, unmatched) for group in groups]
    score_groups = [group for group in extended if _holds_scores(group, profile, classes)]
    # Logits beside their probabilities belong to the same model.
    stems = {group.header.stem for group in score_groups if group.header.has_cue(Cue.PROBABILITY)}
    return [
        group for group in score_groups if "logit" not in group.header.words or group.header.stem not in stems
    ]


def _arrays(group: ClassColumns, profile: TableProfile) -> list[np.ndarray]:
    return [profile[header].numbers for header in group.columns.values()]


def _with_extra_classes(
    group: ClassColumns, profile: TableProfile, unmatched: Sequence[ColumnProfile]
) -> ClassColumns:
    """Add the unmatched columns that fit the group's pattern, as classes that no row has."""
    extra = {name: col.name for col in unmatched if (name := group.class_in(col.name))}
    uncued = {name: header for name, header in extra.items() if not parse(name).cues}
    probabilities = {name: header for name, header in uncued.items() if profile[header].in_0_1}
    is_complete, has_pattern = sums_to_one(_arrays(group, profile)), bool(group.title)
    if is_complete and not has_pattern:
        return group
    for additions in (probabilities, extra):
        extended = replace(group, columns=group.columns | additions)
        if sums_to_one(_arrays(extended, profile)):
            return extended
    return group if is_complete or not has_pattern else replace(group, columns=group.columns | uncued)


def _holds_scores(group: ClassColumns, profile: TableProfile, classes: Sequence[str]) -> bool:
    header, members = group.header, profile.select(group.columns.values())
    if header.has_cue(Cue.TRUTH, Cue.DERIVED, Cue.BOUND, Cue.FEATURE):
        return False
    if not any(col.fractional for col in members) and not header.has_cue(Cue.PROBABILITY, Cue.SCORE):
        return False
    if sums_to_one(_arrays(group, profile)):
        return True
    coverage = sum(name in group.columns for name in classes) / len(classes)
    if header.has_cue(Cue.PROBABILITY, Cue.SCORE):
        return coverage >= 0.5
    # `pred_1, pred_2, pred_3` may be three models of a rating from 1 to 3.
    has_word_classes = not all(name.lstrip("-").isdigit() for name in classes)
    return coverage == 1 and has_word_classes and (header.has_cue(*SCORE_CUES) or not header.words)


def score_vectors(profile: TableProfile, truth: ColumnProfile) -> list[ColumnProfile]:
    """Return the columns of score vectors, preferring probabilities to raw scores (Spark writes both)."""
    vectors = [
        col for col in profile.eligible(truth.name) if col.vector_length and col.header.has_cue(*SCORE_CUES)
    ]
    vectors = [col for col in vectors if not _is_also_in_columns(profile, col)]
    return [col for col in vectors if col.header.has_cue(Cue.PROBABILITY)] or vectors


def _is_also_in_columns(profile: TableProfile, vectors: ColumnProfile) -> bool:
    """Detect vectors that are repeated as one column per class, as with Ludwig's `x_probabilities_CLASS`."""
    parts = [part for part in profile.unassigned() if part.numeric and part.name.startswith(vectors.name)]
    matrix = vectors.sample.matrix() if len(parts) == vectors.vector_length else None
    return matrix is not None and np.allclose(
        np.sort(matrix), np.sort(np.column_stack([part.numbers for part in parts])), atol=1e-4, equal_nan=True
    )


def has_class_columns(profile: TableProfile, truth: ColumnProfile, scores: Sequence[ColumnProfile]) -> bool:
    """Return whether these scores include a group with one column per class of the truth."""
    if len(scores) < 2 or not truth.discrete:
        return False
    groups = class_columns(profile, truth, truth.sample.labels().names)
    return any({*group.columns.values()} <= {col.name for col in scores} for group in groups)


def _has_few_classes(column: ColumnProfile) -> bool:
    return column.discrete and not column.is_mostly_unique and column.n_unique > 1


def _is_argmax(profile: TableProfile, column: ColumnProfile) -> bool:
    for group in group_by_class(
        [score.name for score in profile.unassigned() if score.fractional], column.values
    ):
        arrays = [score.numbers for score in profile.select(group.columns.values())]
        if len(arrays) > 1 and sums_to_one(arrays):
            return bool((np.array(list(group.columns))[np.argmax(arrays, axis=0)] == column.cells).all())
    return False


def is_determined_by_scores(
    profile: TableProfile, column: ColumnProfile, outputs: Sequence[ColumnProfile]
) -> bool:
    """Return whether these labels are a thresholded score, or the class with the highest score."""
    at_threshold = (score.fractional and is_thresholded(column, score) for score in outputs)
    return _has_few_classes(column) and (any(at_threshold) or _is_argmax(profile, column))


def looks_like_predicted_labels(
    profile: TableProfile, column: ColumnProfile, outputs: Sequence[ColumnProfile]
) -> bool:
    """Return whether the scores determine these labels, or look like the model's confidence in them."""
    if not _has_few_classes(column):
        return False
    scores = [output for output in outputs if output.fractional]
    has_labels = any(
        output.named_as_prediction and could_be_predicted_labels(column, output) for output in outputs
    )
    is_confidence = (
        len(scores) == 1 and scores[0].in_0_1 and bool((scores[0].finite >= 1 / column.n_unique).all())
    )
    return (is_confidence and not has_labels) or is_determined_by_scores(profile, column, outputs)
