"""The ways of finding prediction columns that several tasks share."""

from collections.abc import Sequence

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.headers import parse
from dashboard.intake.roles.detected import NONE, Columns, Detected
from dashboard.intake.roles.families import Family, families
from dashboard.intake.roles.relations import related, share_classes, sums_to_one, twins
from dashboard.intake.roles.survey import Profile, Survey, names
from dashboard.intake.vocabulary import Cue

SCORE_CUES = (Cue.PROBABILITY, Cue.SCORE, Cue.PREDICTED, Cue.MODEL, Cue.OUTPUT)


def predicting(survey: Survey, truth: Profile, found: Sequence[Profile]) -> list[Profile]:
    """Drop what predicts another column: `pred_age` is not a model of `price` where `pred_price` is there."""
    stems = {each.header.stem for each in survey.unclaimed(truth.name, *names(found))}
    others = {stem for stem in stems if stem and stem != truth.header.stem}
    if not any(each.header.stem and each.header.stem == truth.header.stem for each in found):
        return list(found)
    return [each for each in found if each.header.stem not in others or each.header.says(Cue.MODEL)]


def predicted_labels(survey: Survey, truth: Profile) -> Columns:
    """The columns that are named like predictions and hold the truth's classes."""
    found = [each for each in survey.free(truth.name) if each.named_predicted and holds_classes(truth, each)]
    found = [each for each in predicting(survey, truth, found) if not _is_vote(truth, each)]
    found = [each for each in found if not _numbers_the_models(survey, truth, each)]
    # A class's id beside its name is the same prediction again.
    in_words = [each for each in found if each.values & truth.values]
    found = [each for each in found if each in in_words or not any(twins(each, other) for other in in_words)]
    if any(each.header.says(Cue.PREDICTED) for each in found):
        # Beside a `prediction`, a `result` is a verdict, and a `model` may only number the models.
        models = [each for each in found if each.header.says(Cue.MODEL) and related(truth, each)]
        found = [each for each in found if each.header.says(Cue.PREDICTED) or each in models]
    return Detected(names(found), "Named like a prediction, and holds the truth's classes.")


def holds_classes(truth: Profile, other: Profile) -> bool:
    """Whether `other` could be predicted labels, even those of a model that always says the same."""
    if not other.discrete:
        return False
    if truth.two_valued and other.numeric and other.distinct > 3:
        return False
    if other.header.says(Cue.PREDICTED) and (
        (truth.two_valued and other.flag) or other.values & truth.values or truth.distinct < 2
    ):
        return True
    return share_classes(truth, other) or (other.numeric == truth.numeric and other.values <= truth.values)


def _is_vote(truth: Profile, other: Profile) -> bool:
    """Probabilities that happen to be all 0 or 1 are not labels."""
    return other.header.says(Cue.PROBABILITY) and other.in_0_1 and truth.discrete


def _numbers_the_models(survey: Survey, truth: Profile, other: Profile) -> bool:
    """Beside a score, a `model` of 0 and 1 that has nothing to do with the truth says who wrote the row."""
    scored = other.header.words == ("model",) and any(each.named_score for each in survey.free(truth.name))
    return scored and not related(truth, other)


def unnamed_labels(survey: Survey, truth: Profile) -> Columns:
    """The last resort: any column that holds the truth's classes."""
    found = [each for each in survey.free(truth.name) if share_classes(truth, each)]
    found = [each for each in found if not twins(truth, each)] or found
    if not found:
        return NONE
    told = survey.is_sure_of(truth)
    named = [each for each in found if each.header.says(Cue.LABEL, Cue.KIND)]
    # Features are often 0 or 1, but do not often hold the truth's own class names.
    if told and (named or not (truth.flag or truth.numeric)):
        return Detected(names(named or found), "Holds the truth's classes.")
    if told and len(survey.free(truth.name)) == 1 and is_no_mere_feature(survey, truth, found[0]):
        return Detected(names(found), "Holds the truth's classes.", finding=only_candidate(found[0].name))
    choices = survey.choices(found, lambda each: share_classes(truth, each), truth.name)
    return Detected(names(found), doubt=which_prediction(choices))


def which_prediction(choices: str, kind: str = "a prediction") -> str:
    return f"No column is named like {kind}. {choices} could be. Choose it (--predicted)."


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


def is_no_mere_feature(survey: Survey, truth: Profile, column: Profile) -> bool:
    """For the only candidate: it follows the truth, or the file has no other column, not even an id."""
    return len(survey.profiles) == 2 or related(truth, column)


def only_candidate(column: str) -> Finding:
    text = (
        f"No column is named like a prediction, so '{column}' was taken for one. Check that it is no feature."
    )
    advice = "Name the column of the predictions (--predicted or --score)."
    return Finding.warning("doubtful-predictions", text).failing_checks(advice)
