from dataclasses import replace
from dashboard.intake.problems import binary
from dashboard.intake.predictions import Reason
from dashboard.intake.survey import CHOSEN, Choice, Unsure
from dashboard.intake.truth import find_truth

PROBLEMS = {"binary": binary}


def find(survey):
    truth = find_truth(survey) if survey.asked.truth is None else Choice(survey.asked.truth, CHOSEN)
    predicted, scores = binary.outputs(survey, survey.of(truth.value))
    roles = replace(
        survey.asked, task="binary", truth=truth.value, predicted=predicted.value, scores=scores.value
    )
    if doubt := truth.doubt or scores.doubt or predicted.doubt:
        raise Unsure(doubt, roles)
    return "binary", roles, [Reason("truth", truth.value, truth.why)], []
