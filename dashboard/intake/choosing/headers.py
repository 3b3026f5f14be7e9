"""How firmly a header names the truth, and which column a prediction's header is about."""

from collections.abc import Sequence

from dashboard.intake.roles.survey import Profile, Survey, names
from dashboard.intake.vocabulary import EVERYDAY_TRUTHS, TESTING, TRAINING, Cue

PLAINLY, AS_A_LABEL, WITH_A_SUBJECT, FAINTLY = 4, 3, 2, 1
"""As in `y_true`; `label`; `actual_price`; and `class`, `answer` or `gold_member`."""
PLAIN_OUTPUTS = (Cue.PREDICTED, Cue.PROBABILITY, Cue.CLUSTER)
"""These cues mark an output for certain, which a model's name or the word `score` does not."""
_NO_SUBJECT = Cue.MODEL.value | Cue.OUTPUT.value | Cue.CLUSTER.value | Cue.ID.value | {"has", "was"}


def truth_wording(column: Profile) -> int:
    header = column.header
    if "correct" in header.words and not (column.flag or column.fractional):
        return AS_A_LABEL
    if column.aside or header.says(Cue.PREDICTED) or (header.says(Cue.PROBABILITY) and column.fractional):
        return 0
    is_bare = header.says_only(Cue.ID, Cue.OUTPUT, Cue.CLUSTER)
    if said := Cue.TRUTH.value.intersection(header.words):
        if column.prose and "actual" in said:  # Among texts, that is what the system wrote.
            return WITH_A_SUBJECT
        is_everyday = said <= EVERYDAY_TRUTHS and not (
            is_bare and header.says(Cue.LABEL, Cue.KIND, Cue.OUTPUT)
        )
        if is_bare:
            return AS_A_LABEL if is_everyday else PLAINLY
        return FAINTLY if is_everyday else WITH_A_SUBJECT
    if header.says(Cue.PROBABILITY, Cue.SCORE, Cue.CLUSTER, Cue.MODEL):
        return FAINTLY if header.words[-1] == "target" else 0
    if header.says(Cue.LABEL):
        return AS_A_LABEL if is_bare else FAINTLY
    return FAINTLY if is_bare and header.says(Cue.KIND, Cue.OUTPUT) else 0


def subject_of(column: Profile) -> frozenset[str]:
    """Return the words that say what a column is about: `price` in `xgb_price_pred`."""
    return column.header.stem - _NO_SUBJECT


def about(survey: Survey, truth: Profile, found: Sequence[Profile]) -> tuple[Profile, ...]:
    """Drop the predictions of other columns, such as `pred_age` beside `age`, and those of training rows."""
    others = [column for column in survey.unclaimed(truth.name, *names(found)) if not column.named_output]
    stems = {column.header.stem for column in others} - {truth.header.stem, frozenset()}
    if any(column.header.stem == truth.header.stem for column in found) or (stems and truth.header.stem):
        found = [
            c for c in found if c.header.stem not in stems or (c.header.says(Cue.MODEL) and not subject_of(c))
        ]
    if any(TESTING.intersection(column.header.words) for column in found):
        found = [column for column in found if TRAINING.isdisjoint(column.header.words)]
    return tuple(found)
