"""Score columns that come one to a class, and labels that were decided by the scores."""

from collections.abc import Sequence

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.roles.families import Family, families
from dashboard.intake.roles.relations import holds_classes, sums_to_one, thresholded
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.vocabulary import Cue

SCORE_CUES = (Cue.PROBABILITY, Cue.SCORE, Cue.PREDICTED, Cue.MODEL, Cue.OUTPUT)


def class_columns(survey: Survey, truth: Profile, classes: Sequence[str]) -> list[Family]:
    """The sets of score columns that have one column to a class, with the classes that no row has."""
    numeric = {
        each.name: each
        for each in survey.unclaimed(truth.name)
        if each.numeric and (each.fractional or each.in_0_1 or each.named_score)
    }
    # Many candidates for the truth have the same classes, and a file may have a thousand headers.
    key = (frozenset(classes), tuple(numeric))
    if key not in survey.cache:
        survey.cache[key] = _class_columns(survey, numeric, classes)
    return survey.cache[key]


def _class_columns(survey: Survey, numeric: dict[str, Profile], classes: Sequence[str]) -> list[Family]:
    found = [family for family in families(numeric, classes) if len(family.columns) > 1]
    taken = {header for family in found for header in family.columns.values()}
    spare = [each for name, each in numeric.items() if name not in taken]
    widened = [_widened(family, survey, spare) for family in found]
    scored = [family for family in widened if _holds_scores(family, survey, classes)]
    # Logits beside their probabilities are the same model again.
    stems = {family.header.stem for family in scored if family.header.says(Cue.PROBABILITY)}
    return [each for each in scored if "logit" not in each.header.words or each.header.stem not in stems]


def _arrays(family: Family, survey: Survey) -> list[np.ndarray]:
    return [survey[header].numbers for header in family.columns.values()]


def _widened(family: Family, survey: Survey, spare: Sequence[Profile]) -> Family:
    extra = {name: each.name for each in spare if (name := family.middle(each.name))}
    plain = {name: header for name, header in extra.items() if not parse(name).cues}
    unit = {name: header for name, header in plain.items() if survey[header].in_0_1}
    complete, patterned = sums_to_one(_arrays(family, survey)), bool(family.title)
    if complete and not patterned:
        return family
    for more in (unit, extra):
        wider = Family(family.prefix, family.suffix, family.columns | more)
        if sums_to_one(_arrays(wider, survey)):
            return wider
    return (
        Family(family.prefix, family.suffix, family.columns | plain) if patterned and not complete else family
    )


def _holds_scores(family: Family, survey: Survey, classes: Sequence[str]) -> bool:
    header, members = family.header, survey.of(family.columns.values())
    if header.says(Cue.TRUTH, Cue.DERIVED, Cue.BOUND, Cue.FEATURE):
        return False
    if not any(each.fractional for each in members) and not header.says(Cue.PROBABILITY, Cue.SCORE):
        return False
    if sums_to_one(_arrays(family, survey)):
        return True
    covered = sum(name in family.columns for name in classes) / len(classes)
    if header.says(Cue.PROBABILITY, Cue.SCORE):
        return covered >= 0.5
    # `pred_1, pred_2, pred_3` may be three models of a rating from 1 to 3.
    by_word = not all(name.lstrip("-").isdigit() for name in classes)
    return covered == 1 and by_word and (header.says(*SCORE_CUES) or not header.words)


def score_vectors(survey: Survey, truth: Profile) -> list[Profile]:
    """Columns with a vector of scores in each cell. Spark's raw scores give way to its probabilities."""
    found = [each for each in survey.free(truth.name) if each.width and each.header.says(*SCORE_CUES)]
    found = [each for each in found if not _is_spread_out(survey, each)]
    return [each for each in found if each.header.says(Cue.PROBABILITY)] or found


def _is_spread_out(survey: Survey, vectors: Profile) -> bool:
    """Ludwig writes `x_probabilities`, and the same again as `x_probabilities_CLASS`."""
    parts = [each for each in survey.unclaimed() if each.numeric and each.name.startswith(vectors.name)]
    matrix = vectors.column.matrix() if len(parts) == vectors.width else None
    return matrix is not None and np.allclose(
        np.sort(matrix), np.sort(np.column_stack([each.numbers for each in parts])), atol=1e-4, equal_nan=True
    )


def has_class_columns(survey: Survey, truth: Profile, scores: Sequence[Profile]) -> bool:
    """Whether these scores include a column for each of several of the truth's classes."""
    found = (
        class_columns(survey, truth, truth.column.labels().names)
        if len(scores) > 1 and truth.discrete
        else []
    )
    return any({*family.columns.values()} <= {column.name for column in scores} for family in found)


def _has_few_classes(column: Profile) -> bool:
    return column.discrete and not column.varied and column.distinct > 1


def is_top_class(survey: Survey, column: Profile) -> bool:
    for family in families([each.name for each in survey.unclaimed() if each.fractional], column.values):
        arrays = [each.numbers for each in survey.of(family.columns.values())]
        if len(arrays) > 1 and sums_to_one(arrays):
            return bool((np.array(list(family.columns))[np.argmax(arrays, axis=0)] == column.cells).all())
    return False


def is_decided_by_scores(survey: Survey, column: Profile, outputs: Sequence[Profile]) -> bool:
    """Whether these labels are a score cut at a threshold, or the class with the top score."""
    cut = (each.fractional and thresholded(column, each) for each in outputs)
    return _has_few_classes(column) and (any(cut) or is_top_class(survey, column))


def follows_from_scores(survey: Survey, column: Profile, outputs: Sequence[Profile]) -> bool:
    """Whether these labels are a score cut at a threshold, the top class, or what a confidence is about."""
    if not _has_few_classes(column):
        return False
    scores = [each for each in outputs if each.fractional]
    labelled = any(each.named_predicted and holds_classes(column, each) for each in outputs)
    confident = (
        len(scores) == 1 and scores[0].in_0_1 and bool((scores[0].finite >= 1 / column.distinct).all())
    )
    return (confident and not labelled) or is_decided_by_scores(survey, column, outputs)
