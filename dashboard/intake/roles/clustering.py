"""Known classes against groups whose names need not match them."""

from collections.abc import Sequence

from dashboard.intake.predictions import Model
from dashboard.intake.roles.classes import encode
from dashboard.intake.roles.detected import NONE, Columns, Detected
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.outputs import which_prediction
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import Cue
from dashboard.phrases import quoted


def outputs(survey: Survey, truths: Sequence[Profile]) -> tuple[Columns, Columns]:
    if survey.asked.scores:
        return NONE, NONE
    discrete = [each for each in survey.free(truths[0].name) if each.discrete]
    named = [each for each in discrete if each.named_cluster or each.header.says(Cue.PREDICTED)]
    named = [
        each
        for each in named
        if not each.header.says(Cue.PROBABILITY, Cue.SCORE) and "size" not in each.header.words
    ]
    if named := named or [each for each in discrete if each.named_predicted]:
        return Detected(names(named), "Named like a clustering or a prediction."), NONE
    groups = [each for each in survey.unclaimed(truths[0].name) if each.discrete and not each.identifier]
    likely = names([each for each in groups if not each.varied] or groups)
    if len(likely) <= 1:
        return Detected(likely, "The only other column of groups."), NONE
    return Detected(likely[-1:], doubt=which_prediction(quoted(likely), "a clustering")), NONE


def read(draft: Draft) -> None:
    truth = draft.truth_column
    for column in (truth, *outputs_of(draft.roles)):
        # Each column alone, as their names have nothing to do with each other.
        labels = draft.table.columns[column].labels()
        coded = encode([labels] if column == truth else [labels, labels], undone=draft.table.undone)
        codes = coded.columns[0]
        draft.findings += coded.findings
        draft.lacks("truth" if column == truth else "cluster", [column], codes < 0)
        if column == truth:
            draft.truth, draft.classes = codes, coded.classes
        else:
            draft.models.append(Model(column, codes, clusters=coded.classes))
