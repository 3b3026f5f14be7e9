"""Files that hold several data sets, methods or runs, as the results behind a paper's table do."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, OpenQuestion, Remedy
from dashboard.intake.headers import bare, parse
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.roles.splits import filter_remedy, find_split
from dashboard.intake.roles.stacking import is_shuffled, names_models
from dashboard.intake.roles.survey import Profile, Survey, layout_columns
from dashboard.intake.roles.units import is_named_as_a_unit
from dashboard.intake.vocabulary import (
    CONDITIONS,
    DATA_SETS,
    FOLDS,
    METHODS,
    REPLICATES,
    SEEDS,
    SETTINGS,
    TASK_SETS,
    Cue,
)
from dashboard.phrases import listed, quoted
from dashboard.settings import Filter

_MOST_VALUES = 200
_MOST_CONDITIONS = 30
_FEWEST_ROWS = 10
"""In a run."""
_TAIL = re.compile(r"(?<=.)(?:name|id|idx|no|num|number|名称|名|编号)$")
_MODEL_NAME = re.compile(r"[A-Da-d]|[MmVv]\d+(\.\d+)*|(?i:old|new|ours|candidate|prod|production)")


def _is_named(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint((bare(name), _TAIL.sub("", bare(name))))


def layout_candidates(others: Sequence[Profile]) -> list[str]:
    """The columns whose headers could name data sets, methods, runs or conditions."""
    return [
        column.name for column in _few_valued(others) if could_name_runs(column.name) or names_models(column)
    ]


def could_name_runs(header: str) -> bool:
    words = DATA_SETS | TASK_SETS | METHODS | SEEDS | FOLDS
    return _is_named(header, words) or _is_named_as_a_condition(header)


def names_data_sets(header: str) -> bool:
    return _is_named(header, DATA_SETS)


def names_data_sets_or_folds(header: str) -> bool:
    """Such a column needs no look at the order of the rows, so an engine can count by it."""
    return _is_named(header, DATA_SETS | FOLDS)


def _is_named_as_a_condition(header: str) -> bool:
    words = CONDITIONS | SETTINGS
    parts = [word.removesuffix("s") for word in parse(header).words]
    return not words.isdisjoint(parts) or any(word in header for word in words if not word.isascii())


def _few_valued(others: Sequence[Profile]) -> list[Profile]:
    plain = (column for column in others if column.column.kind in ("text", "number", "boolean"))
    return [column for column in plain if column.distinct <= _MOST_VALUES and not column.prose]


def experiment_of(
    predictions: Predictions, stacked_by: Sequence[str], others: Sequence[Profile]
) -> RunLayout | None:
    """Find the layout from the user's columns, or else from their names and contents.

    `predictions` are the rows before the models in the columns `stacked_by` were lined up.
    """
    roles, given = predictions.roles, layout_columns(predictions.roles)
    taken = {*given, predictions.quantile_column}
    able = [column for column in _few_valued(others) if column.name not in taken and not _is_a_split(column)]
    if predictions.table.tally is not None:
        able = [column for column in able if names_data_sets_or_folds(column.name)]

    def named(words: frozenset[str]) -> list[str]:
        return [column.name for column in able if column.discrete and _is_named(column.name, words)]

    runs = named(SEEDS | FOLDS) if roles.run is None else roles.run
    seeds = tuple(name for name in runs if not _is_named(name, FOLDS))
    folds = tuple(name for name in runs if name not in seeds)
    methods = [*named(METHODS), *(column.name for column in able if names_models(column))]
    method = next(iter(methods), None) if roles.method is None else roles.method or None
    sets = named(DATA_SETS | TASK_SETS if method or seeds else DATA_SETS)
    dataset = next(iter(sets), None) if roles.dataset is None else roles.dataset or None
    if (outputs := predictions.table.output_column) is not None:
        dataset = outputs  # Any other column of data sets becomes a condition.
    cases = _case_ids(predictions, others)
    has_models = method and (
        dataset or roles.method or method in stacked_by or _are_named_like_models(predictions, method)
    )
    if roles.run is None and not has_models:
        within = RunLayout(dataset, method, (), folds, predictions)
        unproven = (column for column in able if column.name in seeds and column.name not in stacked_by)
        features = [column.name for column in unproven if not _are_runs(within, column, others, cases)]
        seeds = tuple(name for name in seeds if name not in features)
        able = [column for column in able if column.name not in features]
    is_seeded = any(map(_is_named_as_a_seed, seeds))
    if not (sure := bool(dataset or given or is_seeded or (seeds and (method or folds)))):
        seeds = tuple(name for name in seeds if name not in stacked_by)
    # By itself, `method` is as likely to describe a case, as in a method of payment.
    if not sure and method and method not in stacked_by and not _are_methods(predictions, method, cases):
        method = None
    layout = RunLayout(dataset, method, seeds, folds, predictions)
    spare = [column for column in able if column.name not in layout.columns and roles.dataset != ""]
    conditions = [
        column.name
        for column in spare
        if column.name in sets or _is_a_condition(layout, column, cases, sure=sure)
    ]
    if not method and (layout.columns or {*conditions} - {*stacked_by}):
        method = next((name for name in stacked_by if name not in layout.columns), None)
    conditions = [name for name in conditions if name != method and (method or name not in stacked_by)]
    layout = replace(layout, method=method, conditions=tuple(conditions))
    return layout if layout.columns else None


def _is_a_split(column: Profile) -> bool:
    """One that only may be a split still counts as data sets, if its header says so."""
    plain, possible = find_split([column], is_ordered=False)
    return bool(plain or (possible and not names_data_sets(column.name)))


def _case_ids(predictions: Predictions, others: Sequence[Profile]) -> Callable[[], np.ndarray | None]:
    """Give a function for each row's id, since most files never need it."""
    ids = [column for column in others if column.identifier and column.distinct >= _FEWEST_ROWS]
    ids = [column for column in ids if not could_name_runs(column.name)][:1]

    @cache
    def codes() -> np.ndarray | None:
        if not ids or ids[0].all_differ:
            return None
        return predictions.table.group_codes(predictions.rows, [ids[0].name])

    return codes


def _is_in_blocks(levels: np.ndarray) -> bool:
    """Whether the rows of each level stand together, as when the outputs of several runs are concatenated."""
    count = int(levels.max()) + 1
    return int(np.count_nonzero(np.diff(levels))) < 2 * count and len(levels) >= _FEWEST_ROWS * count


def _share_cases(
    predictions: Predictions, part: np.ndarray, level: np.ndarray, ids: np.ndarray | None
) -> bool:
    """Whether the levels of a column hold the same cases within each part: by id, or else by the truth."""
    if ids is not None:
        cases = part * (int(ids.max()) + 1) + ids
        _, first, place = np.unique(cases, return_index=True, return_inverse=True)
        recurs = np.isin(place, place[level != level[first[place]]]).mean() >= 0.8
        return bool(recurs) and np.array_equal(predictions.truth, predictions.truth[first[place]])
    in_first_part = part == part[0]
    first_rows, *others = (
        np.flatnonzero(in_first_part & (level == code)) for code in np.unique(level[in_first_part])
    )
    alike = (np.array_equal(predictions.truth[first_rows], predictions.truth[rows]) for rows in others)
    return (
        bool(others)
        and all(alike)
        and len(first_rows) >= _FEWEST_ROWS
        and is_shuffled(predictions, first_rows)
    )


def _is_named_as_a_seed(name: str) -> bool:
    return any(word in bare(name) for word in ("seed", "random", "种子"))


def _holds_random_seeds(column: Profile) -> bool:
    """Whether the header or the numbers rule out a crop's seed, a flag and a rank in a tournament."""
    if not _is_named(column.name, frozenset({"seed", "种子"})):
        return True
    if not column.numeric or column.flag:
        return False
    return bool(column.finite.min() == 0 or column.finite.max() > max(32, 4 * column.distinct))


def _are_runs(
    layout: RunLayout, column: Profile, others: Sequence[Profile], cases: Callable[[], np.ndarray | None]
) -> bool:
    """Whether the column names runs within the layout, and neither a feature nor a subject's trials."""
    is_seed, predictions = _is_named_as_a_seed(column.name), layout.predictions
    if column.distinct == 1 or (is_seed and _holds_random_seeds(column)):
        return True
    part, level, cell = (
        predictions.table.group_codes(predictions.rows, names)
        for names in (layout.run_columns, [column.name], [*layout.columns, column.name])
    )
    are_words = is_seed and not any(map(str.isdigit, "".join(column.values)))
    if not are_words and (_is_in_blocks(level) or _is_in_blocks(cell)):
        return True
    repeats_folds = layout.folds and "trial" not in column.header.words
    if not (is_seed or layout.method or repeats_folds) and any(map(is_named_as_a_unit, others)):
        return False
    return _share_cases(predictions, part, level, cases())


def run_offer(predictions: Predictions, others: Sequence[Profile]) -> Iterator[Finding]:
    """Offer the columns that are named like runs or data sets, but that nothing else shows to be so."""
    roles, layout = predictions.roles, predictions.experiment
    used = {*predictions.stacked_by, *(layout.columns if layout else ())}
    for column in _few_valued(others):
        if (name := column.name) in used or not column.discrete or column.distinct < 2:
            continue
        if roles.run is None and _is_named(name, SEEDS):
            text = f"'{name}' may name several runs, or be a feature. Its rows are scored together."
            yield Finding.note("maybe-runs", text, Remedy("Score each run separately", "--run", (name,)))
        elif roles.dataset is None and not (layout and layout.dataset) and _is_named(name, TASK_SETS):
            text = f"'{name}' may name several data sets, or be a feature. Its rows are scored together."
            yield Finding.note(
                "maybe-runs", text, Remedy("Score each data set separately", "--dataset", name)
            )


def _are_named_like_models(predictions: Predictions, name: str) -> bool:
    values = predictions.values_of(name)
    like_models = [value for value in values if parse(value).says(Cue.MODEL) or _MODEL_NAME.fullmatch(value)]
    return len(values) <= len(predictions) / 2 and 2 * len(like_models) >= len(values)


def _are_methods(predictions: Predictions, name: str, cases: Callable[[], np.ndarray | None]) -> bool:
    """Tell models whose rows do not line up from a feature, or ask where the file cannot say."""
    level, values = predictions.table.group_codes(predictions.rows, [name]), predictions.values_of(name)
    if len(values) == 1 or _are_named_like_models(predictions, name):
        return True
    if _share_cases(predictions, np.zeros_like(level), level, cases()):
        return True
    if not _is_in_blocks(level):
        return False
    raise OpenQuestion(
        f"Does '{name}' name several models? Its values are {quoted(values, 4)}, each on rows of its own.",
        [
            Remedy("They are models", "--method", name, f"Each of the {len(values)} is scored separately."),
            Remedy(
                "It is a feature", "--method", "", f"All {predictions.row_count:,} rows are scored together."
            ),
        ],
    )


def _is_a_condition(
    layout: RunLayout, column: Profile, cases: Callable[[], np.ndarray | None], *, sure: bool
) -> bool:
    """Whether the column splits each run into further runs. `sure` says that the file is an experiment."""
    is_named, predictions = _is_named_as_a_condition(column.name), layout.predictions
    could_be = is_named or (sure and REPLICATES.isdisjoint(column.header.words))
    if not could_be or not 1 < column.distinct <= _MOST_CONDITIONS:
        return False
    table, rows = predictions.table, predictions.rows
    part, cell = (
        table.group_codes(rows, names) for names in (layout.columns, [*layout.columns, column.name])
    )
    if cell.max() == part.max():
        return False
    in_blocks = sure and _is_in_blocks(cell)
    if is_named and in_blocks:
        return True
    return (is_named or in_blocks) and _share_cases(predictions, part, cell, cases())


@contextmanager
def naming_other_classes(survey: Survey, likely_truth: Callable[[], Sequence[str]]) -> Iterator[None]:
    """A refusal says so, where its cause may be that each data set has two classes of its own."""
    try:
        yield
    except InputError as error:
        sets = [
            name for name in survey.profiles if name == survey.asked.dataset or _is_named(name, DATA_SETS)
        ]
        if sets and len(truth := likely_truth()) == 1 and survey[truth[0]].distinct > 2:
            pairs = set(zip(survey[sets[0]].cells, survey[truth[0]].cells, strict=True))
            if len(pairs) == 2 * survey[sets[0]].distinct:
                remedy = "Give each the same two labels, such as 0 and 1."
                error.amend(before=f"The data sets in '{sets[0]}' have different classes. {remedy}")
        raise


def pooled_columns(predictions: Predictions) -> dict[str, str]:
    """Those whose values must not be pooled, each with what its values are called."""
    if (found := predictions.experiment) is None:
        return {}
    # Lined up as models, methods and conditions are kept apart already.
    nouns = [*((name, "condition") for name in found.conditions), (found.method, "method")]
    nouns = [(name, noun) for name, noun in nouns if name not in predictions.stacked_by]
    nouns = [(found.dataset, "data set"), *nouns, *((name, "run") for name in found.seeds)]
    return {name: noun for name, noun in nouns if name and len(found.values[name]) > 1}


def pooling_findings(predictions: Predictions) -> Iterator[Finding]:
    """Warn where the rows mix several runs, which they do only if the user has asked for that."""
    nouns = pooled_columns(predictions)
    found = {name: values for name in nouns if len(values := predictions.values_of(name)) > 1}
    if found:
        what = listed([f"{len(values)} {nouns[name]}s ('{name}')" for name, values in found.items()])
        text = f"These numbers pool {what}, so they describe none of them."
        first = tuple(Filter(name, (values[0],)) for name, values in found.items())
        yield Finding.warning("pooled-runs", text, filter_remedy(*first))
