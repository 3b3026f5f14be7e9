"""Known classes against groups whose names need not match them."""

from dashboard.intake.predictions import Model
from dashboard.intake.roles.classes import encode
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.survey import outputs_of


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
