"""Whether a column of labels was decided by the scores, and so is a prediction whatever it is called."""

from collections.abc import Sequence

import numpy as np

from dashboard.intake.roles.families import families
from dashboard.intake.roles.outputs import holds_classes
from dashboard.intake.roles.relations import sums_to_one, thresholded
from dashboard.intake.roles.survey import Profile, Survey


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
