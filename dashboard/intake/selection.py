"""Selection of the rows to report, from the user's filters and the defaults.

The defaults select one run of an experiment, the test set of a split, and the median of a quantile forecast.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy, undo
from dashboard.intake.predictions import DefaultSelection, Predictions, SplitColumn
from dashboard.intake.roles.experiment import separating_columns
from dashboard.intake.roles.label_thresholds import separate_labels_in_view
from dashboard.intake.roles.quantiles import quantile_levels
from dashboard.intake.roles.splits import distinct_sets, split_suggestions
from dashboard.intake.subsets import (
    apply_filter,
    filter_mask,
    overlap_findings,
    resolve_filter_column,
    resolve_validation_column,
    split_off_validation,
    table_filter_mask,
)
from dashboard.messages import Message, Names, joined
from dashboard.phrases import quoted
from dashboard.settings import Filter, filters_in_words


def select(
    loaded: Predictions,
    filters: tuple[Filter, ...],
    tune_on: Filter | None,
    *,
    can_tune: bool = False,
    across: frozenset[str] = frozenset(),
) -> Predictions:
    """Apply the user's filters and validation set, and the defaults for anything that they leave unspecified.

    With `can_tune`, the validation split of a file that also has a test split is used for tuning. No default
    applies to the columns in `across`.
    """
    table = loaded.table
    if tune_on and table.validation_filter:
        raise InputError("A validation file is already in use.", "Remove that file first.", "--tune-file")
    given_validation = tune_on or table.validation_filter
    validation_columns = {resolve_validation_column(table, given_validation)} if given_validation else set()
    filtered = {resolve_filter_column(table, condition): condition for condition in filters}
    candidates = _candidate_rows(loaded, filters, given_validation)
    fixed = across | {name for name in validation_columns if len(candidates.unique_values(name)) == 1}
    runs = _first_run_filters(loaded, candidates, fixed)
    candidates = _restrict_to_run(candidates, runs)
    defaults = [
        condition for condition in runs if len(filtered.get(condition.column, Filter("")).values) != 1
    ]
    findings = [*_first_run_findings(loaded, defaults)]
    default_validation = None
    split = loaded.split if loaded.split and loaded.split.name not in {*across, *filtered} else None
    if split and (reported := _reported_split(split, candidates.unique_values(split.name))):
        if can_tune and tune_on is None and not table.validation_filter and reported[0] in split.test:
            default_validation = _validation_set(_restrict_to_run(loaded, runs), split)
        sets = [reported] if reported[0] in split.training else distinct_sets(reported)
        defaults.append(Filter(split.name, sets[0]))
        findings += _unscored_test_findings(loaded, split, reported, [*filters, *runs])
        findings += _split_findings(candidates, split, defaults[-1], tuned=default_validation is not None)
        findings += _other_set_findings(split, sets)
    if (name := loaded.quantile_column) and name not in across and name not in filtered:
        defaults += (medians := _median_filters(candidates, name))
        findings += _median_findings(candidates, medians)

    rows = loaded
    if validation := given_validation or default_validation:
        rows = split_off_validation(rows, validation, quietly=not given_validation)
    for condition in (*filters, *defaults):
        rows = apply_filter(rows, condition, quietly=condition in defaults)
    if separated := separate_labels_in_view(loaded, rows):
        return select(separated, filters, tune_on, can_tune=can_tune, across=across)
    if (possible_split := loaded.possible_split) and possible_split.name not in {*filtered, *fixed}:
        rows = rows.with_findings(*split_suggestions(rows))
    if rows.validation is not None:
        same_run = _restrict_to_run(
            rows.validation,
            [
                condition
                for condition in runs
                if condition.column not in validation_columns
                and rows.validation.unique_values(condition.column) != [""]
            ],
        )
        overlap = [*overlap_findings(rows, same_run)] if table.row_counts is None else []
        rows = replace(rows, validation=same_run.with_findings(*overlap))
        # A default validation set may never be used to choose a threshold, so do not warn about it yet.
        findings += overlap if given_validation else ()
    if not (defaults or default_validation or findings):
        return rows
    default_rows = DefaultSelection(loaded, tuple(defaults), default_validation)
    return replace(rows, findings=(*findings, *rows.findings), default_selection=default_rows)


def _candidate_rows(loaded: Predictions, filters: Sequence[Filter], validation: Filter | None) -> Predictions:
    """Return the rows that match the user's filters, with any stacked models still in separate rows."""
    if not (loaded.experiment or loaded.split or loaded.quantile_column) or not (filters or validation):
        return loaded.experiment.predictions if loaded.experiment else loaded
    rows = loaded.experiment.predictions if loaded.experiment else loaded
    mask = filter_mask(
        rows,
        [
            condition
            for condition in filters
            if resolve_filter_column(rows.table, condition) not in rows.stacked_by
        ],
    )
    return rows.take(mask & ~filter_mask(rows, [validation]) if validation else mask)


def _restrict_to_run(rows: Predictions, runs: Sequence[Filter]) -> Predictions:
    """Restrict the rows to one run. Keep them all if none is in it, as in a separate validation file."""
    mask = filter_mask(rows, [condition for condition in runs if condition.column not in rows.stacked_by])
    return rows if mask.all() or not mask.any() else rows.take(mask)


def _first_run_filters(loaded: Predictions, candidates: Predictions, fixed: frozenset[str]) -> list[Filter]:
    if not len(candidates):
        return []
    columns = [name for name in separating_columns(loaded) if name not in fixed]
    if "pooled-runs" in loaded.table.undone:
        columns = [name for name in columns if len(candidates.unique_values(name)) == 1]
    first = candidates.take(np.arange(1))
    return [Filter(name, (*first.unique_values(name),)) for name in columns]


def _first_run_findings(loaded: Predictions, defaults: Sequence[Filter]) -> Iterator[Finding]:
    if defaults and "pooled-runs" not in loaded.table.undone:
        text = Message(
            "Showing the rows where {where}. Other runs are not pooled with them.",
            where=filters_in_words(defaults),
        )
        yield Finding.default("first-run", text, undo("pooled-runs", "Pool them"))


def _reported_split(split: SplitColumn, present: Sequence[str]) -> tuple[str, ...]:
    """Return the values of the test set, or else of the validation set, or else of the training set."""
    kinds = (split.test, split.validation, split.training)
    return next(filter(None, (tuple(value for value in kind if value in present) for kind in kinds)), ())


def _validation_set(rows: Predictions, split: SplitColumn) -> Filter | None:
    values = tuple(value for value in rows.unique_values(split.name) if value in split.validation)
    return Filter(split.name, values) if values else None


def _unscored_test_findings(
    loaded: Predictions, split: SplitColumn, reported: Sequence[str], filters: Sequence[Filter]
) -> Iterator[Finding]:
    """Warn if another split is reported because the test set has labels but no usable predictions."""
    if not split.test or reported[0] in split.test:
        return
    table, test = loaded.table, Filter(split.name, split.test)
    filters = [
        test,
        *(other for other in filters if resolve_filter_column(table, other) not in loaded.stacked_by),
    ]
    gaps = (gap for gap in loaded.incomplete if gap.kind != "label")
    excluded = {gap.reason: gap.rows[table_filter_mask(table, gap.rows, filters)] for gap in gaps}
    if reasons := [reason for reason, rows in excluded.items() if len(rows)]:
        fallback = Filter(split.name, tuple(reported))
        text = Message(
            "The test set ({test}) cannot be scored: its {size:,} labelled rows have {reasons}. "
            "These results are for the rows where {fallback}.",
            test=test.in_words(),
            size=sum(map(loaded.size_in_table, excluded.values())),
            reasons=joined(reasons[:3], " or "),
            fallback=fallback.in_words(),
        )
        confirm = Remedy("Score those anyway", "--where", (fallback,))
        finding = Finding.warning("unscored-test-set", text, confirm)
        advice = "Fill in the test set's missing values, or select the other rows explicitly."
        yield finding if loaded.roles.missing == "skip" else finding.failing_checks(advice, "--where")


def _split_findings(
    rows: Predictions, split: SplitColumn, selected: Filter, *, tuned: bool
) -> Iterator[Finding]:
    present, where = rows.unique_values(split.name), selected.in_words()
    if selected.values[0] in split.training:
        text = Message(
            "Only the training set can be scored ({where}), so the results may be optimistic.", where=where
        )
        confirm = Remedy("Score it anyway", "--where", (selected,))
        yield Finding.warning("training-rows", text, confirm).failing_checks(
            "Add a test set, or select the training set explicitly.", "--where"
        )
        return
    name = "test" if selected.values[0] in split.test else "validation"
    if {*present} == {*selected.values}:
        text = Message("The {name} set is scored ({where}).", name=name, where=where)
        is_whole_file = len(rows.table.columns[split.name].labels().names) == len(present)
        yield (
            Finding.note("held-out-rows", text)
            if is_whole_file
            else Finding.default("held-out-rows", text, None)
        )
        return
    text = Message(
        "Only the {name} set is scored: {size:,.0f} of {total:,.0f} rows, where {where}.",
        name=name,
        size=rows.size_of(filter_mask(rows, [selected])),
        total=rows.size,
        where=where,
    )
    if tuned:
        text = joined([text, "The validation set is used for tuning."])
    score_all = Remedy("Score all rows", "--where", (Filter(split.name, tuple(present)),))
    if {*present}.isdisjoint(split.training):
        yield Finding.default("held-out-rows", text, score_all)
    else:
        yield Finding.default("training-rows", text, score_all)


def _other_set_findings(split: SplitColumn, sets: Sequence[tuple[str, ...]]) -> Iterator[Finding]:
    if len(sets) > 1:
        text = Message(
            "Column {column} has {count} held-out sets, which are not pooled. Not scored: {others}.",
            column=Names.columns(split.name),
            count=len(sets),
            others=quoted([values[0] for values in sets[1:]], 3),
        )
        pool = Remedy("Pool them", "--where", (Filter(split.name, sum(sets, ())),))
        yield Finding.default("first-held-out-set", text, pool).failing_checks(
            "Select one set to check, or several to pool.", "--where"
        )


def _median_filters(rows: Predictions, column: str) -> list[Filter]:
    medians = tuple(
        name for name, level in quantile_levels(rows.unique_values(column)).items() if level == 0.5
    )
    return [Filter(column, medians)] if medians else []


def _median_findings(rows: Predictions, medians: Sequence[Filter]) -> Iterator[Finding]:
    for median in medians:
        levels = tuple(rows.unique_values(median.column))
        text = Message(
            "Only the median of the {count} quantiles is scored ({where}).",
            count=len(levels),
            where=median.in_words(),
        )
        yield Finding.default(
            "median-only", text, Remedy("Score all rows", "--where", (Filter(median.column, levels),))
        )
