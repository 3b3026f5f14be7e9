"""The rows that are reported: those that the user's filters keep, narrowed by the defaults.

By default that is one run of an experiment, the test set of a split, and the median of a quantile forecast.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy, undo
from dashboard.intake.predictions import DefaultRows, Predictions, SplitColumn
from dashboard.intake.roles.cuts import separated_for
from dashboard.intake.roles.experiment import pooled_columns
from dashboard.intake.roles.quantiles import quantile_levels
from dashboard.intake.roles.splits import distinct_sets, split_offer
from dashboard.intake.subsets import (
    filtered_by,
    keep,
    passing,
    rows_passing,
    set_aside,
    shared_cases,
    tuned_by,
)
from dashboard.phrases import listed, quoted
from dashboard.settings import Filter, filters_in_words


def select(
    loaded: Predictions,
    filters: tuple[Filter, ...],
    tune_on: Filter | None,
    *,
    can_tune: bool = False,
    across: frozenset[str] = frozenset(),
) -> Predictions:
    """Apply the user's filters and tuning rows, and the defaults for what those leave open.

    With `can_tune`, a validation set beside a test set becomes the tuning rows. No default applies to the
    columns in `across`.
    """
    table = loaded.table
    if tune_on and table.tuning:
        raise InputError("The tuning rows come from a file already. Remove that file first (--tune-file).")
    given_tuning = tune_on or table.tuning
    tuned = {tuned_by(table, given_tuning)} if given_tuning else set()
    named = {filtered_by(table, kept): kept for kept in filters}
    candidates = _candidates(loaded, filters, given_tuning)
    fixed = across | {name for name in tuned if len(candidates.values_of(name)) == 1}
    runs = _first_run(loaded, candidates, fixed)
    candidates = _within(candidates, runs)
    defaults = [kept for kept in runs if len(named.get(kept.column, Filter("")).values) != 1]
    findings = [*_on_first_run(loaded, defaults)]
    default_tuning = None
    split = loaded.split if loaded.split and loaded.split.name not in {*across, *named} else None
    if split and (reported := _reported_split(split, candidates.values_of(split.name))):
        if can_tune and tune_on is None and not table.tuning and reported[0] in split.test:
            default_tuning = _validation_set(_within(loaded, runs), split)
        sets = [reported] if reported[0] in split.training else distinct_sets(reported)
        defaults.append(Filter(split.name, sets[0]))
        findings += _on_an_unscored_test_set(loaded, split, reported, [*filters, *runs])
        findings += _on_split(candidates, split, defaults[-1], tuned=default_tuning is not None)
        findings += _on_other_sets(split, sets)
    if (name := loaded.quantile_column) and name not in across and name not in named:
        defaults += (medians := _median(candidates, name))
        findings += _on_median(candidates, medians)

    rows = loaded
    if tuning := given_tuning or default_tuning:
        rows = set_aside(rows, tuning, quietly=not given_tuning)
    for kept in (*filters, *defaults):
        rows = keep(rows, kept, quietly=kept in defaults)
    if separated := separated_for(loaded, rows):
        return select(separated, filters, tune_on, can_tune=can_tune, across=across)
    if (possible := loaded.possible_split) and possible.name not in {*named, *fixed}:
        rows = rows.with_findings(*split_offer(rows))
    if rows.tuning is not None:
        same_run = _within(
            rows.tuning,
            [
                kept
                for kept in runs
                if kept.column not in tuned and rows.tuning.values_of(kept.column) != [""]
            ],
        )
        shared = [*shared_cases(rows, same_run)] if table.tally is None else []
        rows = replace(rows, tuning=same_run.with_findings(*shared))
        # A validation set that only the default set aside may never choose a threshold.
        findings += shared if given_tuning else ()
    if not (defaults or default_tuning or findings):
        return rows
    default_rows = DefaultRows(loaded, tuple(defaults), default_tuning)
    return replace(rows, findings=(*findings, *rows.findings), default_rows=default_rows)


def _candidates(loaded: Predictions, filters: Sequence[Filter], tuning: Filter | None) -> Predictions:
    """Return the rows that the user's own choices leave, with stacked models each on rows of their own."""
    if not (loaded.experiment or loaded.split or loaded.quantile_column) or not (filters or tuning):
        return loaded.experiment.predictions if loaded.experiment else loaded
    rows = loaded.experiment.predictions if loaded.experiment else loaded
    passes = passing(rows, [kept for kept in filters if filtered_by(rows.table, kept) not in rows.stacked_by])
    return rows.take(passes & ~passing(rows, [tuning]) if tuning else passes)


def _within(rows: Predictions, runs: Sequence[Filter]) -> Predictions:
    """Narrow the rows to one run, unless they have none of it, as a separate file of tuning rows may not."""
    passes = passing(rows, [kept for kept in runs if kept.column not in rows.stacked_by])
    return rows if passes.all() or not passes.any() else rows.take(passes)


def _first_run(loaded: Predictions, candidates: Predictions, fixed: frozenset[str]) -> list[Filter]:
    if not len(candidates):
        return []
    columns = [name for name in pooled_columns(loaded) if name not in fixed]
    if "pooled-runs" in loaded.table.undone:
        columns = [name for name in columns if len(candidates.values_of(name)) == 1]
    first = candidates.take(np.arange(1))
    return [Filter(name, (*first.values_of(name),)) for name in columns]


def _on_first_run(loaded: Predictions, defaults: Sequence[Filter]) -> Iterator[Finding]:
    if defaults and "pooled-runs" not in loaded.table.undone:
        nouns = listed(
            [f"{noun}s" for noun in dict.fromkeys(pooled_columns(loaded)[kept.column] for kept in defaults)]
        )
        text = f"Showing the rows where {filters_in_words(defaults)}; the {nouns} are not pooled."
        yield Finding.default("first-run", text, undo("pooled-runs", "Pool them"))


def _reported_split(split: SplitColumn, present: Sequence[str]) -> tuple[str, ...]:
    """Return the values of the test set, or else of the validation set, or else of the training set."""
    kinds = (split.test, split.validation, split.training)
    return next(filter(None, (tuple(value for value in kind if value in present) for kind in kinds)), ())


def _validation_set(rows: Predictions, split: SplitColumn) -> Filter | None:
    values = tuple(value for value in rows.values_of(split.name) if value in split.validation)
    return Filter(split.name, values) if values else None


def _on_an_unscored_test_set(
    loaded: Predictions, split: SplitColumn, reported: Sequence[str], filters: Sequence[Filter]
) -> Iterator[Finding]:
    """Warn where another split stands in for a test set that has labels."""
    if not split.test or reported[0] in split.test:
        return
    table, test = loaded.table, Filter(split.name, split.test)
    filters = [test, *(kept for kept in filters if filtered_by(table, kept) not in loaded.stacked_by)]
    gaps = (gap for gap in loaded.incomplete if gap.lacks != "label")
    lost = {gap.reason: gap.rows[rows_passing(table, gap.rows, filters)] for gap in gaps}
    if reasons := [reason for reason, rows in lost.items() if len(rows)]:
        size, kept = sum(map(loaded.size_in_table, lost.values())), Filter(split.name, tuple(reported))
        text = (
            f"The test set ({test.in_words()}) cannot be scored: its {size:,} labelled rows have "
            f"{' or '.join(reasons[:3])}. These results are for the rows where {kept.in_words()}."
        )
        finding = Finding.warning("unscored-test-set", text, Remedy("Score those anyway", "--where", (kept,)))
        advice = "Complete the test set, or choose the other rows yourself (--where)."
        yield finding if loaded.roles.missing == "skip" else finding.failing_checks(advice)


def _on_split(rows: Predictions, split: SplitColumn, kept: Filter, *, tuned: bool) -> Iterator[Finding]:
    present, where = rows.values_of(split.name), kept.in_words()
    if kept.values[0] in split.training:
        text = f"Only the training set can be scored ({where}), so the results may be optimistic."
        confirm = Remedy("Score it anyway", "--where", (kept,))
        yield Finding.warning("training-rows", text, confirm).failing_checks(
            "Add held-out rows, or choose the training set yourself (--where)."
        )
        return
    name = "test" if kept.values[0] in split.test else "validation"
    if {*present} == {*kept.values}:
        text = f"The {name} set is scored ({where})."
        is_whole_file = len(rows.table.columns[split.name].labels().names) == len(present)
        yield (
            Finding.note("held-out-rows", text)
            if is_whole_file
            else Finding.default("held-out-rows", text, None)
        )
        return
    size = rows.size_of(passing(rows, [kept]))
    text = f"Only the {name} set is scored: {size:,.0f} of {rows.size:,.0f} rows, where {where}."
    text += " The validation set is kept for tuning." if tuned else ""
    everything = Remedy("Score all rows", "--where", (Filter(split.name, tuple(present)),))
    if {*present}.isdisjoint(split.training):
        yield Finding.default("held-out-rows", text, everything)
    else:
        yield Finding.default("training-rows", text, everything)


def _on_other_sets(split: SplitColumn, sets: Sequence[tuple[str, ...]]) -> Iterator[Finding]:
    if len(sets) > 1:
        others = quoted([values[0] for values in sets[1:]], 3)
        text = f"'{split.name}' names {len(sets)} held-out sets, which are not pooled. Not scored: {others}."
        pool = Remedy("Pool them", "--where", (Filter(split.name, sum(sets, ())),))
        yield Finding.default("first-held-out-set", text, pool).failing_checks(
            "Choose the set to check, or several to pool (--where)."
        )


def _median(rows: Predictions, column: str) -> list[Filter]:
    medians = tuple(name for name, level in quantile_levels(rows.values_of(column)).items() if level == 0.5)
    return [Filter(column, medians)] if medians else []


def _on_median(rows: Predictions, medians: Sequence[Filter]) -> Iterator[Finding]:
    for kept in medians:
        levels = tuple(rows.values_of(kept.column))
        text = f"Only the median is scored ({kept.in_words()}), of {len(levels)} quantiles."
        yield Finding.default(
            "median-only", text, Remedy("Score all rows", "--where", (Filter(kept.column, levels),))
        )
