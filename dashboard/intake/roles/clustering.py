"""Read a clustering task: true classes, and cluster labels whose names need not match them."""

from dashboard.intake.predictions import Model
from dashboard.intake.roles.classes import encode_labels
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.profiles import output_columns


def read(draft: PredictionsDraft) -> None:
    truth = draft.truth_column
    for column in (truth, *output_columns(draft.roles)):
        # Encode each column separately, because cluster names are unrelated to class names.
        labels = draft.table.columns[column].labels()
        encoded = encode_labels([labels] if column == truth else [labels, labels], undone=draft.table.undone)
        codes = encoded.columns[0]
        draft.findings += encoded.findings
        draft.record_missing("truth" if column == truth else "cluster", [column], codes < 0)
        if column == truth:
            draft.truth, draft.classes = codes, encoded.classes
        else:
            draft.models.append(Model(column, codes, clusters=encoded.classes))
