"""The other columns: what to slice by, what could weigh a row, and what may be one more model."""

from collections.abc import Iterator, Sequence
from typing import Literal

from dashboard.findings import Finding, Remedy
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.relations import correlation, same_scale, share_classes, strength, twins
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of, survey_of
from dashboard.intake.vocabulary import VERDICTS, Cue
from dashboard.phrases import quoted
from dashboard.settings import Roles

Amount = Literal["weight", "count"]
_MOST_GROUPS = 200
_MOST_MODELS = 10


def column_roles(predictions: Predictions) -> dict[str, str]:
    """Every column's role: truth, predicted, score, weight, count, unit, slice or unused."""
    roles = predictions.roles
    given = {
        "slice": predictions.slices,
        "truth": roles.truth,
        "predicted": roles.predicted,
        "score": roles.scores,
        "weight": [roles.weight],
        "count": [roles.count],
        "unit": [roles.unit],
    }
    role_of = {name: role for role, columns in given.items() for name in columns or ()}
    return {name: role_of.get(name, "unused") for name in predictions.table.columns}


def amount_columns(predictions: Predictions, role: Amount) -> tuple[str, ...]:
    """The columns that could serve as the weight or as the count, those that are named so first."""
    survey = survey_of(predictions.table, predictions.roles)
    current = getattr(predictions.roles, role)
    found = [each for each in survey.unclaimed() if _could_be(each, role)]
    found.sort(key=lambda each: not _named(each, role))
    return (*([current] if current else []), *(each.name for each in found))


def _could_be(column: Profile, role: Amount) -> bool:
    usable = (
        column.finite.any() and (column.finite >= 0).all() and not (role == "count" and column.fractional)
    )
    return bool(usable) and (_named(column, role) or not column.identifier)


def _named(column: Profile, role: Amount) -> bool:
    cue = Cue.WEIGHT if role == "weight" else Cue.COUNT
    if role == "count" and column.name.casefold() == "rows":
        return True
    return column.header.says(cue) and column.header.says_only(cue, Cue.ID)


def slices(others: Sequence[Profile], truth: Sequence[Profile], scores: Sequence[Profile]) -> tuple[str, ...]:
    """Folds, splits and groups first, then other categories, dates and numbers."""

    def is_a_score_too(column: Profile) -> bool:
        """Groups by it would differ in the share flagged, of course."""
        alike = (abs(correlation(column.numbers, each.numbers)) > 0.8 for each in scores if each.numeric)
        return column.in_0_1 and column.fractional and any(alike)

    def usable(column: Profile) -> bool:
        if column.column.kind in ("empty", "list") or column.distinct < 2 or is_a_score_too(column):
            return False
        if column.header.says(Cue.DERIVED, Cue.PREDICTED, Cue.PROBABILITY) or _named(column, "weight"):
            return False
        if len(truth) == 1 and column.header.says(Cue.TRUTH, Cue.LABEL, Cue.KIND) and twins(truth[0], column):
            return False
        if column.numeric or column.column.kind == "date":
            return not (column.identifier and column.varied)
        return column.distinct <= _MOST_GROUPS and not column.varied and not column.values <= VERDICTS

    def order(column: Profile) -> tuple[bool, ...]:
        dated = column.column.kind == "date"
        grouping = not dated and column.distinct <= 30
        return not (grouping and column.header.says(Cue.SLICE)), not grouping, not dated

    return tuple(each.name for each in sorted(filter(usable, others), key=order))


def offers(survey: Survey, others: Sequence[Profile]) -> Iterator[Finding]:
    """Columns that change what the result means if they are what they seem, but are never applied unasked."""
    for column in others:
        name = column.name
        if survey.asked.weight is None and _named(column, "weight") and _could_be(column, "weight"):
            text = f"'{name}' may be a weight. It is not applied unless you choose it."
            yield Finding.note("maybe-a-weight", text, Remedy("Use it as the weight", "--weight", name))
        if survey.asked.count is None and _named(column, "count") and _could_be(column, "count"):
            text = f"'{name}' may be a count of rows. It is not applied unless you choose it."
            yield Finding.warning("maybe-a-count", text, Remedy("Use it as the count", "--count", name))


def other_models(survey: Survey, roles: Roles, others: Sequence[Profile]) -> Iterator[Finding]:
    """Columns that act like the predictions but are not named so. They may be features, so are not used."""
    asked, used = survey.asked, outputs_of(roles)
    if asked.scores or asked.predicted or len(used) > _MOST_MODELS or roles.task in ("text", "clustering"):
        return

    def alike(column: Profile, output: Profile) -> bool:
        if column.fractional and output.fractional:
            scaled = column.in_0_1 == output.in_0_1 and same_scale(output, column)
            return scaled and correlation(column.numbers, output.numbers) > 0.7
        return not column.flag and share_classes(output, column) and strength(output, column) > 0.4

    plain = [each for each in others if not each.aside and not each.header.says(Cue.TRUTH, Cue.PROBABILITY)]
    for flag, known in (("--score", roles.scores or ()), ("--predicted", roles.predicted or ())):
        if found := names(each for each in plain if any(alike(each, output) for output in survey.of(known))):
            text = f"{quoted(found)} may hold more predictions. To compare them, add each."
            yield Finding.note("maybe-more-models", text, Remedy("Add them", flag, (*known, *found)))
