"""A quantity and its predictions."""

from collections.abc import Sequence

import numpy as np

from dashboard.intake.predictions import Model
from dashboard.intake.roles.detected import NONE, Columns, Detected
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.outputs import is_no_mere_feature, only_candidate, predicting, which_prediction
from dashboard.intake.roles.relations import correlation, related, same_scale, twins
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import Cue


def outputs(survey: Survey, truths: Sequence[Profile]) -> tuple[Columns, Columns]:
    truth = truths[0]
    if survey.asked.scores or survey.asked.predicted is not None:
        return NONE, NONE
    numeric = [each for each in survey.free(truth.name) if each.numeric and not each.header.says(Cue.TRUTH)]
    named = [each for each in numeric if each.header.says(Cue.PREDICTED)]
    named = [each for each in named if not each.header.says(Cue.PROBABILITY) or truth.in_0_1] or named
    named = predicting(survey, truth, [each for each in named if same_scale(truth, each)] or named)
    if any(_tracks(truth, each) for each in named):
        named = [each for each in named if not _is_about_something_else(truth, each, named)]
    scaled = [each for each in numeric if same_scale(truth, each)]
    models = [each for each in scaled if each.named_predicted and each.header.says(Cue.MODEL)]
    models = [each for each in models if _tracks(truth, each) or (each.fractional and _is_only_a_model(each))]
    if found := {*named, *models}:
        return Detected(names(found), "Named like a prediction or a model, and holds numbers."), NONE
    alike = [each for each in scaled if not twins(truth, each)]
    all_fit = len(alike) == 1 or all(_tracks(truth, each) for each in alike)
    if alike and alike == numeric and all_fit and survey.is_sure_of(truth):
        why, lone = "Holds numbers on the truth's scale, and nothing else does.", alike[0]
        guessed = len(alike) == 1 and survey.table.has_header and not lone.named_output
        if not guessed or is_no_mere_feature(survey, truth, lone):
            return Detected(names(alike), why, finding=only_candidate(lone.name) if guessed else None), NONE
    if len(alike) == 1 and (alike[0].named_predicted or alike[0].named_score) and _tracks(truth, alike[0]):
        return Detected(names(alike), "Named like an output, and on the truth's scale."), NONE
    likely = [each for each in alike if _tracks(truth, each)] or alike or numeric
    choices = survey.choices(likely, lambda each: each.numeric, truth.name)
    return Detected(names(likely)[-5:], doubt=which_prediction(choices) if likely else ""), NONE


def _is_about_something_else(truth: Profile, column: Profile, named: Sequence[Profile]) -> bool:
    """Such as `prediction_time`, or `estimated_duration` beside `predicted_cost`."""
    header = column.header
    if header.says(Cue.MODEL) or header.says_only() or header.stem & truth.header.stem:
        return False
    echoed = any(each.header.stem & truth.header.stem for each in named)
    return echoed or (column.distinct > 1 and not related(truth, column))


def _is_only_a_model(column: Profile) -> bool:
    return column.header.says_only(Cue.MODEL) or (column.distinct == 1 and "baseline" in column.header.words)


def _tracks(truth: Profile, other: Profile) -> bool:
    return correlation(truth.numbers, other.numbers) > 0.5


def read(draft: Draft) -> None:
    def finite(column: str, what: str) -> np.ndarray:
        values = draft.numbers(column, what)
        draft.lacks(f"finite {what}", [column], np.isinf(values))
        return values

    draft.truth = finite(draft.truth_column, "truth")
    columns = outputs_of(draft.roles)
    draft.models = [Model(column, finite(column, "prediction")) for column in columns]
