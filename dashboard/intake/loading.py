"""From a table and whatever the user fixed, to checked predictions."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.headers import squeeze, unique_name
from dashboard.intake.limits import MAX_COUNTED
from dashboard.intake.predictions import LeftOut, Model, Predictions, Reason
from dashboard.intake.refusals import header_only
from dashboard.intake.roles import context, experiment, sources, splits, stacking, units
from dashboard.intake.roles.detected import CHOSEN, Unsure
from dashboard.intake.roles.detection import TASK_MODULES, detect_roles, detect_truth
from dashboard.intake.roles.draft import Draft, RowFinding, bad_cell
from dashboard.intake.roles.namesakes import read_each
from dashboard.intake.roles.ranked import first_of_each
from dashboard.intake.roles.repeats import repeats
from dashboard.intake.roles.second_truths import second_truths
from dashboard.intake.roles.sides import invert_scores
from dashboard.intake.roles.stops import on_stops
from dashboard.intake.roles.survey import Survey, columns_of, layout_columns, outputs_of, survey_of
from dashboard.intake.roles.unlabelled import minus_one, without_marks
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.tallies import TALLY
from dashboard.phrases import quoted, uncapitalised
from dashboard.settings import Roles

_NOTHING_FIXED = Roles()
_AMOUNTS: tuple[context.Amount, ...] = ("weight", "count")


def load(table: DataTable, roles: Roles = _NOTHING_FIXED, *, in_each_source: bool = False) -> Predictions:
    """Obey what `roles` fixes and find the rest. Raises `Unsure` rather than guess, else `InputError`.

    With `in_each_source`, a header of predictions names its column in every source that has no other.
    """
    if not len(table):
        raise header_only(f"'{table.name}'")
    try:
        asked = with_headers(table.columns, roles if table.tally is None else replace(roles, count=TALLY))
        return _load(table, _in_each_source(table, asked) if in_each_source else asked)
    except InputError as error:
        if isinstance(error, Unsure) and asked.unit and _unit_hides_the_truth(table, asked):
            raise units.truth_as_unit(asked.unit) from None
        for text, remedy in ((each.text, each.remedy) for each in possible_causes(table) if each.remedy):
            error.amend(after=f"{text} You can also {uncapitalised(remedy.label)} ({remedy.option}).")
        raise


def _unit_hides_the_truth(table: DataTable, asked: Roles) -> bool:
    with suppress(InputError):
        truth = detect_truth(survey_of(table, replace(asked, unit=None)))
        return asked.unit in truth.value and not truth.doubt
    return False


def possible_causes(table: DataTable) -> list[Finding]:
    """The readings that can hide a column, and so belong in any refusal."""
    return [each for each in table.findings if each.code in ("encoding", "uncalculated-formulas")]


def _load(table: DataTable, asked: Roles) -> Predictions:
    survey = survey_of(table, asked)
    if implied := sources.implied_roles(survey):
        survey = replace(survey, asked=implied)
    truth = detect_truth(survey)
    survey, on_rows = _screened(survey, truth.value)
    with experiment.naming_other_classes(survey, truth.value):
        task, roles, reasons, cautions = detect_roles(survey, truth)
        draft = read_each(survey.table, roles, TASK_MODULES[task].read)
    if implied:
        reasons = _as_implied(asked, implied, reasons)
        cautions += sources.which_is_true(table, asked, roles)
    on_rows += second_truths(survey, roles)
    on_rows += [*repeats(survey), *minus_one(roles, draft.classes, draft.truth)]
    weight, count = _amount(draft, "weight"), _amount(draft, "count")
    models = _distinctly_named(draft.models)
    roles = replace(roles, positive=draft.positive.value if draft.positive else None)
    if draft.positive:
        reasons.append(Reason("positive", (), draft.positive.why))
    reasons += [Reason(role, (name,), CHOSEN) for role in _AMOUNTS if (name := getattr(roles, role))]
    reasons = reasons if table.tally is None else _as_counted(asked, reasons)
    reasons += [Reason("unit", (roles.unit,), CHOSEN)] if roles.unit else []
    rows, unit = np.arange(len(table), dtype=np.int32), units.unit_codes(table, roles.unit)
    whole = Predictions(
        task, draft.truth, models, table, rows, roles, draft.classes, weight, count, unit=unit
    )
    predictions = _complete_rows(whole, draft, on_rows)
    weights = predictions.sample_weight
    if weights is not None and not weights.any():
        raise InputError("Every row has a weight or a count of 0. Choose another column, or none.")

    others = [*survey.of(layout_columns(roles)), *survey.unclaimed(*columns_of(roles))]
    found = experiment.experiment_of(predictions, others)
    if table.tally is None:
        predictions = stacking.side_by_side(predictions, [*others, *survey.of(filter(None, [roles.unit]))])
    predictions = experiment.with_experiment(on_stops(_flipped(predictions)), found)
    findings = (
        *cautions,
        *(each.finding for each in on_rows),
        *splits.training_rows(table, predictions.rows, splits.split_columns(others)),
        *predictions.findings,
        *draft.findings,
        *_about_values(predictions),
        *context.offers(survey, others),
        *context.other_models(survey, roles, others),
        *table.findings,
    )
    slices = stacking.same_for_each_model(
        predictions, context.slices(others, survey.of(roles.truth), survey.of(roles.scores))
    )
    # A row that stands twice has a finding of its own.
    settled = roles.unit is not None or any(each.code == "repeated-rows" for each in findings)
    possible = () if settled or table.tally is not None else units.repeating_ids(others)
    return with_findings_on_rows(
        replace(
            predictions, findings=findings, reasons=tuple(reasons), slices=slices, possible_units=possible
        )
    )


def with_findings_on_rows(predictions: Predictions) -> Predictions:
    """With the findings that a filter can change brought up to date."""
    pooling = experiment.pooling_findings(predictions)
    return units.with_unit_findings(predictions.with_findings(*pooling, replacing=["pooled-runs"]))


def _in_each_source(table: DataTable, roles: Roles) -> Roles:
    idle = sources.idle_sources(table, roles)
    predicted, scores = (
        each and sources.with_namesakes(table, each, idle) for each in (roles.predicted, roles.scores)
    )
    return replace(roles, predicted=predicted, scores=scores)


def with_new_source(table: DataTable, roles: Roles) -> Roles:
    """For the source that was added last: the predictions that the user chose stay, and its own join them."""
    if not outputs_of(roles):
        return replace(roles, predicted=None, scores=None)
    roles = _in_each_source(table, with_headers(table.columns, roles))
    if (new := table.origins[-1]) in sources.idle_sources(table, roles):
        with suppress(InputError):
            found = load(table, replace(roles, predicted=None, scores=None)).roles
            predicted = (name for name in found.predicted or () if name in new.columns)
            scores = (name for name in found.scores or () if name in new.columns)
            return replace(
                roles,
                predicted=(*(roles.predicted or ()), *predicted),
                scores=(*(roles.scores or ()), *scores),
            )
    return roles


def _screened(survey: Survey, truth: tuple[str, ...]) -> tuple[Survey, list[RowFinding]]:
    """Without the marks for "no label" and the runners-up, which would be taken for classes."""
    if len(truth) != 1:
        return survey, []
    table, on_rows = without_marks(survey, survey[truth[0]])
    table, findings = first_of_each(replace(survey, table=table), survey[truth[0]])
    on_rows += map(RowFinding, findings)
    return survey if table is survey.table else survey_of(table, survey.asked), on_rows


def _as_implied(asked: Roles, implied: Roles, reasons: list[Reason]) -> list[Reason]:
    why = {"truth": "Another source predicts it under the same header."}
    why |= dict.fromkeys(("predicted", "scores"), "Stands under the truth's header in another source.")
    why = {role: why[role] for role in why if getattr(asked, role) is None and getattr(implied, role)}
    return [replace(each, text=why.get(each.role, each.text)) for each in reasons]


def _as_counted(asked: Roles, reasons: list[Reason]) -> list[Reason]:
    """The roles were settled before the engine counted, whether or not by the user."""
    why, own = "As the engine counted it.", (each for each in reasons if each.role != "count")
    return [each if getattr(asked, each.role) is None else replace(each, text=why) for each in own]


def column_named(table: DataTable, wanted: str) -> str:
    return header_among(table.columns, wanted)


def header_among(names: Collection[str], wanted: str, purpose: str = "", otherwise: str = "") -> str:
    """The header that the user means: as typed, else without case or spaces, else by position from 1."""
    if wanted in names:
        return wanted
    headers = list(names)
    matches = [name for name in headers if squeeze(name) == squeeze(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"'{wanted}' could be any of {quoted(matches)}. Write it exactly.")
    if wanted.strip().isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(headers):
        return headers[int(wanted) - 1]
    choices = quoted(headers, most=20)
    raise InputError(f"There is no column '{wanted}'{purpose}. Choose among {choices}{otherwise}.")


def with_headers(names: Collection[str], roles: Roles) -> Roles:
    """With each column as its header is written."""

    def one(name: str | None) -> str | None:
        return header_among(names, name) if name else None

    def many(columns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return (
            None if columns is None else tuple(dict.fromkeys(header_among(names, name) for name in columns))
        )

    roles = replace(
        roles,
        truth=many(roles.truth),
        predicted=many(roles.predicted),
        scores=many(roles.scores),
        weight=one(roles.weight),
        count=one(roles.count),
        unit=roles.unit and one(roles.unit),
        dataset=roles.dataset and one(roles.dataset),
        method=roles.method and one(roles.method),
        run=many(roles.run),
    )
    if roles.unit in (roles.truth or ()):
        raise units.truth_as_unit(roles.unit)
    if twice := [
        name for name, uses in Counter([*columns_of(roles), *layout_columns(roles)]).items() if uses > 1
    ]:
        raise InputError(f"Column '{twice[0]}' was given two roles. Choose another column for one of them.")
    return roles


def _amount(draft: Draft, role: context.Amount) -> np.ndarray | None:
    if (column := getattr(draft.roles, role)) is None:
        return None
    values = draft.numbers(column, role)
    faults = {f"a negative {role}": values < 0, f"an infinite {role}": np.isinf(values)}
    if role == "count":
        faults["a count that is not a whole number"] = values > np.floor(values)
    for what, rows in faults.items():
        if rows.any():
            raise bad_cell(draft.table, column, int(rows.argmax()), what)
    if role == "count" and np.nansum(np.minimum(values, 2 * MAX_COUNTED)) > MAX_COUNTED:
        raise InputError(
            f"The counts in '{column}' add up to more than {MAX_COUNTED:,} rows, which is the limit. "
            "If they say how much each row matters, use the column as a weight (--weight)."
        )
    return values


def _distinctly_named(models: list[Model]) -> tuple[Model, ...]:
    named: list[Model] = []
    for model in models:
        named.append(replace(model, name=unique_name(model.name, [each.name for each in named])))
    return tuple(named)


def flipped_if_asked(model: Model, roles: Roles) -> Model:
    if model.name in roles.flipped and roles.task == "binary" and model.scores is not None:
        return replace(model, scores=invert_scores(model.scores))
    return model


def _flipped(predictions: Predictions) -> Predictions:
    """Invert the scores that the user asked to, and forget the names that fit no model."""
    models = tuple(flipped_if_asked(model, predictions.roles) for model in predictions.models)
    flipped = tuple(model.name for model in models if model not in predictions.models)
    return replace(predictions, models=models, roles=replace(predictions.roles, flipped=flipped))


def _complete_rows(whole: Predictions, draft: Draft, on_rows: list[RowFinding]) -> Predictions:
    """Leave out the rows that lack something, for every model alike, each under its first reason."""
    aside = [(each.reason, each.rows) for each in on_rows if each.rows is not None]
    if not draft.gaps and not aside:
        return whole
    usable, left_out, notes = np.ones(len(whole), dtype=bool), [], []
    for reason, mask in aside:
        left_out.append(LeftOut(reason, np.flatnonzero(mask & usable)))
        usable &= ~mask
    lacking = np.logical_and.reduce([usable, *(rows for _, rows in draft.gaps)]) & bool(draft.gaps)
    usable[blank := _blank_rows(whole.table, lacking)] = False
    total = whole.row_count - len(blank)
    for reason, mask in draft.gaps:
        rows = np.flatnonzero(mask & usable)
        if lost := whole.table.rows_in(rows):
            usable[rows] = False
            left_out.append(LeftOut(reason, rows))
            template = (
                "{:,} of {:,} rows has {} and is left out."
                if lost == 1
                else "{:,} of {:,} rows have {} and are left out."
            )
            notes.append(Finding.warning("incomplete-rows", template.format(lost, total, reason)))
    if not usable.any():
        reasons = " or ".join(reason for reason, _ in [*aside, *draft.gaps][:3])
        raise InputError(f"No row can be used: each has {reasons}. Choose other columns, or fill these in.")
    return replace(whole.take(usable), left_out=tuple(left_out), findings=tuple(notes))


def _blank_rows(table: DataTable, suspects: np.ndarray) -> np.ndarray:
    """Those of the suspect rows that have nothing in any cell. They are spacing, not data."""
    rows = np.flatnonzero(suspects)
    if not len(rows):
        return rows
    blank = np.ones(len(rows), dtype=bool)
    for column in table.take(rows).columns.values():
        blank &= column.texts() == ""
        if not blank.any():
            break
    return rows[blank]


def _about_values(predictions: Predictions) -> list[Finding]:
    notes = []
    if predictions.task == "binary" and (predictions.truth.all() or not predictions.truth.any()):
        only = predictions.classes[int(predictions.truth[0])]
        notes.append(Finding.warning("one-class", f"The truth has only one class: every row is '{only}'."))
    for model in predictions.models:
        if model.scores is not None and (places := np.nonzero(np.isinf(model.scores))[0]).size:
            infinite = predictions.table.rows_in(predictions.rows[places])
            template = (
                "{:,} score of '{}' is infinite." if infinite == 1 else "{:,} scores of '{}' are infinite."
            )
            ranking = "Minus infinity ranks lowest, and plus infinity highest."
            notes.append(
                Finding.note("infinite-scores", f"{template.format(infinite, model.name)} {ranking}")
            )
    notes += [
        Finding.note("flipped-scores", f"The scores of '{name}' are flipped.")
        for name in predictions.roles.flipped
    ]
    return notes
