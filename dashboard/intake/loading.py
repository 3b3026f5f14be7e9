"""From a table and whatever the user fixed, to checked predictions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy, once_each
from dashboard.intake.choosing.candidates import likely_truths
from dashboard.intake.choosing.decision import choose
from dashboard.intake.headers import squeeze, unique_name
from dashboard.intake.limits import MAX_COUNTED
from dashboard.intake.predictions import Model, Predictions, Reason
from dashboard.intake.refusals import header_only
from dashboard.intake.roles import (
    binary,
    clustering,
    context,
    experiment,
    missing,
    multiclass,
    multilabel,
    regression,
    sources,
    splits,
    stacking,
    text,
    units,
)
from dashboard.intake.roles.absent import with_absent_rows
from dashboard.intake.roles.confidences import ask_about_confidences
from dashboard.intake.roles.cuts import separate_labels
from dashboard.intake.roles.detected import CHOSEN, Unsure
from dashboard.intake.roles.draft import Draft, RowFinding, bad_cell
from dashboard.intake.roles.namesakes import read_each
from dashboard.intake.roles.percentages import with_scale
from dashboard.intake.roles.quantiles import quantile_column
from dashboard.intake.roles.repeats import repeats
from dashboard.intake.roles.screening import screened
from dashboard.intake.roles.second_truths import second_truths
from dashboard.intake.roles.several_outputs import has_several_outputs, one_output_a_row
from dashboard.intake.roles.sides import invert_scores
from dashboard.intake.roles.stops import on_stops
from dashboard.intake.roles.survey import Profile, Survey, columns_of, layout_columns, outputs_of, survey_of
from dashboard.intake.roles.unlabelled import minus_one
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.tallies import TALLY
from dashboard.phrases import quoted, row_count, uncapitalised
from dashboard.settings import Roles, Settings

_READERS = {
    "binary": binary.read,
    "multiclass": multiclass.read,
    "multilabel": multilabel.read,
    "regression": regression.read,
    "clustering": clustering.read,
    "text": text.read,
}
_MOST_OFFERED = 3
_NOTHING_FIXED = Roles()
_WHY_BY_DEFAULT: dict[Literal["weight", "count", "unit"], str] = {
    "weight": "The file marks it as the rows' weights.",
    "count": "Whole numbers, in a table that has each combination of the other columns once.",
    "unit": "An id that repeats on different rows.",
}


def load(table: DataTable, roles: Roles = _NOTHING_FIXED, *, in_each_source: bool = False) -> Predictions:
    """Obey what `roles` fixes and find the rest. Raises `Unsure` rather than guess, else `InputError`.

    With `in_each_source`, a header of predictions names its column in every source that has no other.
    """
    table = table.original or table
    if not len(table):
        raise header_only(f"'{table.name}'")
    try:
        asked = with_headers(table.columns, roles if table.tally is None else replace(roles, count=TALLY))
        read = partial(_load, table, _in_each_source(table, asked) if in_each_source else asked)
        return read(padded) if (padded := with_absent_rows(predictions := read())) else predictions
    except InputError as error:
        if isinstance(error, Unsure):
            _refuse_the_truth_as_unit(table, asked)
            error.answers = [*islice(_loadable(table, asked, error.answers), _MOST_OFFERED)]
        for said, remedy in ((each.text, each.remedy) for each in possible_causes(table) if each.remedy):
            error.amend(after=f"{said} You can also {uncapitalised(remedy.label)} ({remedy.option}).")
        raise


def _refuse_the_truth_as_unit(table: DataTable, asked: Roles) -> None:
    truth: Collection[str] = ()
    with suppress(InputError):
        truth = (asked.unit and choose(survey_of(table, replace(asked, unit=None))).roles.truth) or ()
    if asked.unit in truth:
        raise units.truth_as_unit(asked.unit) from None


def _loadable(table: DataTable, asked: Roles, answers: Sequence[Remedy]) -> Iterator[Remedy]:
    """Keep the answers under which the table loads, and preview each."""
    for answer in answers:
        with suppress(InputError):
            loaded = _load(table, with_headers(table.columns, answer.apply(Settings(roles=asked)).roles))
            preview = f"{loaded.task.capitalize()}, with {row_count(loaded.row_count)}."
            yield replace(answer, preview=preview, roles=loaded.roles)


def possible_causes(table: DataTable) -> list[Finding]:
    """The readings that can hide a column, and so belong in any refusal."""
    return [each for each in table.findings if each.code in ("encoding", "uncalculated-formulas")]


def _load(table: DataTable, asked: Roles, padded: DataTable | None = None) -> Predictions:
    survey = survey_of(table, asked)
    with_amounts, on_amounts = context.with_default_amounts(survey)
    survey = replace(survey, asked=with_amounts)
    if implied := sources.implied_roles(survey):
        survey = replace(survey, asked=implied)
    with experiment.naming_other_classes(survey, lambda: next(iter(likely_truths(survey)), ())):
        choice = choose(survey)
        roles, reasons, cautions = choice.roles, choice.reasons, choice.findings
        survey, draft, on_rows, in_use = _read(survey, roles, padded)
    if implied:
        reasons = _as_implied(asked, implied, reasons)
        cautions += sources.which_is_true(table, asked, roles)
    roles = replace(roles, positive=draft.positive.value if draft.positive else None)
    others = [*survey.of(layout_columns(roles)), *survey.unclaimed(*columns_of(roles))]
    split, possible_split = splits.find_split(others, is_ordered=table.tally is None)
    quantiles = quantile_column(survey, roles, others)
    selectors = [*filter(None, [split.name if split else None, quantiles])]
    if table.tally is None:
        on_rows += repeats(
            survey, [*selectors, *layout_columns(roles), *experiment.layout_candidates(others)]
        )
    on_rows += minus_one(roles, draft.classes, draft.truth)

    whole = _all_rows(in_use, draft, roles)
    whole = replace(whole, asked=asked, split=split, possible_split=possible_split, quantile_column=quantiles)
    predictions = missing.complete_rows(whole, draft.gaps, on_rows)
    weights = predictions.sample_weight
    if weights is not None and not weights.any():
        raise InputError("Every row has a weight or a count of 0. Choose another column, or none.")
    ask_about_confidences(survey, predictions)
    predictions = _with_structure(predictions, survey, others, selectors)
    findings = (
        *cautions,
        *on_amounts,
        *(each.finding for each in on_rows),
        *predictions.findings,
        *(finding for finding in draft.findings if _still_applies(finding, predictions)),
        *_about_values(predictions),
        *context.offers(survey, others),
        *experiment.run_offer(predictions, others),
        *map(partial(missing.as_lost_rows, roles=roles), table.findings),
    )
    slices = stacking.same_for_each_model(
        predictions, context.slices(others, survey.of(roles.truth), survey.of(roles.scores))
    )
    reasons = _all_reasons(predictions, draft, reasons)
    return with_findings_on_rows(
        replace(predictions, findings=tuple(once_each(findings)), reasons=tuple(reasons), slices=slices)
    )


def _read(
    survey: Survey, roles: Roles, padded: DataTable | None
) -> tuple[Survey, Draft, list[RowFinding], DataTable]:
    """Read the chosen columns in full. Also return their survey, and the table that the rows refer to."""
    table, truth, read = survey.table, roles.truth or (), _READERS[str(roles.task)]
    differing = [*second_truths(screened(survey, truth)[0], roles)]
    if labelled := padded or missing.with_unmatched_rows(table, roles):
        table, survey = labelled, survey_of(labelled, survey.asked)
        differing = [*second_truths(survey, roles)]
    if has_several_outputs(table, roles):
        table, roles = one_output_a_row(table, roles)
        survey, truth, differing = survey_of(table, survey.asked), (), []
    survey, on_rows = screened(survey, truth)
    return survey, read_each(survey.table, roles, read), [*on_rows, *differing], table


def _all_rows(table: DataTable, draft: Draft, roles: Roles) -> Predictions:
    task = roles.task
    assert task is not None
    weight, count = _amount(draft, "weight"), _amount(draft, "count")
    models = _distinctly_named([with_scale(model, roles) for model in draft.models])
    rows, unit = np.arange(len(table), dtype=np.int32), units.unit_codes(table, roles.unit)
    whole = Predictions(
        task, draft.truth, models, table, rows, roles, draft.classes, weight, count, unit=unit
    )
    return replace(whole, positive_is_a_guess=draft.positive_is_a_guess)


def _with_structure(
    rows: Predictions, survey: Survey, others: list[Profile], selectors: list[str]
) -> Predictions:
    """Line up stacked models, and find the runs and the clusters. A view keeps one value of each selector."""
    predictions, roles, is_counted = rows, rows.roles, rows.table.tally is not None
    if not is_counted:
        predictions = stacking.side_by_side(rows, [*others, *survey.of(filter(None, [roles.unit]))])
    layout = experiment.experiment_of(rows, predictions.stacked_by, others)
    runs = layout.run_columns if layout else ()
    predictions = separate_labels(on_stops(_flipped(predictions)), runs)
    if layout:
        layout = replace(layout, predictions=separate_labels(rows, runs))
    predictions = replace(predictions, experiment=layout)
    if roles.unit is not None or is_counted or "repeated-rows" in rows.table.undone:
        return predictions
    return units.with_default_unit(predictions, others, [*runs, *selectors])


def _still_applies(finding: Finding, predictions: Predictions) -> bool:
    """Labels that the user did not choose, and that were dropped, say nothing about the scores."""
    return finding.code != "scores-against-labels" or bool(predictions.roles.predicted)


def _all_reasons(predictions: Predictions, draft: Draft, found: list[Reason]) -> list[Reason]:
    roles, asked = predictions.roles, predictions.asked
    reasons = [reason for reason in found if getattr(roles, reason.role)]
    if draft.positive:
        reasons.append(Reason("positive", (), draft.positive.why))
    for role, by_default in _WHY_BY_DEFAULT.items():
        if name := getattr(roles, role):
            reasons.append(Reason(role, (name,), CHOSEN if getattr(asked, role) else by_default))
    return reasons if predictions.table.tally is None else _as_counted(asked, reasons)


def with_findings_on_rows(predictions: Predictions) -> Predictions:
    """With the findings that a filter can change brought up to date."""
    found = (
        *splits.mixed_splits(predictions),
        *experiment.pooling_findings(predictions),
        *missing.coverage_findings(predictions),
    )
    codes = ["training-rows", "pooled-runs", "incomplete-rows"]
    return units.with_unit_findings(predictions.with_findings(*found, replacing=codes))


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
        return name and header_among(names, name)

    def many(columns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return (
            None
            if columns is None
            else tuple(dict.fromkeys(header_among(names, name) for name in columns if name))
        )

    roles = replace(
        roles,
        truth=many(roles.truth),
        predicted=many(roles.predicted),
        scores=many(roles.scores),
        weight=one(roles.weight),
        count=one(roles.count),
        unit=one(roles.unit),
        dataset=one(roles.dataset),
        method=one(roles.method),
        run=many(roles.run),
    )
    if roles.task is not None and roles.task not in _READERS:
        raise InputError(f"There is no task '{roles.task}'. Choose one of {quoted(_READERS)} (--task).")
    if roles.truth == () and roles.task not in (None, "text"):
        raise InputError(f"A {roles.task} task needs the true answers. Choose their column (--truth).")
    if roles.unit in (roles.truth or ()):
        raise units.truth_as_unit(roles.unit)
    if twice := [
        name for name, uses in Counter([*columns_of(roles), *layout_columns(roles)]).items() if uses > 1
    ]:
        raise InputError(f"Column '{twice[0]}' was given two roles. Choose another column for one of them.")
    return roles


def _amount(draft: Draft, role: context.Amount) -> np.ndarray | None:
    if not (column := getattr(draft.roles, role)):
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


def _about_values(predictions: Predictions) -> list[Finding]:
    notes = []
    if predictions.task == "binary" and (predictions.truth.all() or not predictions.truth.any()):
        only = predictions.classes[int(predictions.truth[0])]
        notes.append(Finding.warning("one-class", f"The truth has only one class: every row is '{only}'."))
    for model in () if predictions.roles.missing == "wrong" else predictions.models:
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
