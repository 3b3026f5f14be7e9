"""Files that hold several data sets, methods or runs, as the results behind a paper's table do."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.roles.splits import filter_remedy, split_columns
from dashboard.intake.roles.survey import Profile, Survey, layout_columns
from dashboard.intake.vocabulary import DATA_SETS, FOLDS, METHODS, SEEDS, TASK_SETS
from dashboard.phrases import listed
from dashboard.settings import Filter

_MOST_VALUES = 200
_TAIL = re.compile(r"(?<=.)(?:name|id|idx|no|num|number|名称|名|编号)$")


def _is_named(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint((bare(name), _TAIL.sub("", bare(name))))


def experiment_of(predictions: Predictions, others: Sequence[Profile]) -> RunLayout | None:
    """From the user's columns, or else their usual names. `predictions` are not lined up yet."""
    roles, splits = predictions.roles, split_columns(others)
    given = layout_columns(roles)
    able = [
        each for each in others if each.discrete and each.distinct <= _MOST_VALUES and each.name not in given
    ]

    def named(words: frozenset[str]) -> list[str]:
        return [each.name for each in able if _is_named(each.name, words) and each.name not in splits]

    runs = named(SEEDS | FOLDS) if roles.run is None else roles.run
    seeds = tuple(name for name in runs if not _is_named(name, FOLDS))
    method = next(iter(named(METHODS)), None) if roles.method is None else roles.method or None
    sets = DATA_SETS | TASK_SETS if method or seeds else DATA_SETS
    dataset = next(iter(named(sets)), None) if roles.dataset is None else roles.dataset or None
    # By itself, `method` or `trial` is as likely to describe a case, as in a method of payment.
    sure = dataset or given or any("seed" in bare(name) or "种子" in name for name in seeds)
    folds = tuple(name for name in runs if name not in seeds)
    if sure or (method and seeds):
        return RunLayout(dataset, method, seeds, folds, predictions)
    return RunLayout(None, None, (), folds, predictions) if folds or method else None


@contextmanager
def naming_other_classes(survey: Survey, truth: Sequence[str]) -> Iterator[None]:
    """A refusal says so, where its cause may be that each data set has two classes of its own."""
    try:
        yield
    except InputError as error:
        sets = [
            name for name in survey.profiles if name == survey.asked.dataset or _is_named(name, DATA_SETS)
        ]
        if sets and len(truth) == 1 and survey[truth[0]].distinct > 2:
            pairs = set(zip(survey[sets[0]].cells, survey[truth[0]].cells, strict=True))
            if len(pairs) == 2 * survey[sets[0]].distinct:
                remedy = "Give each the same two labels, such as 0 and 1."
                error.amend(before=f"The data sets in '{sets[0]}' have different classes. {remedy}")
        raise


def with_experiment(predictions: Predictions, found: RunLayout | None) -> Predictions:
    """Once the models are lined up, the column that names them names the methods."""
    if found and not found.method:
        stacked = (name for name in predictions.stacked_by if name not in found.columns)
        found = replace(found, method=next(stacked, None))
    return replace(predictions, experiment=found if found and found.columns else None)


def pooled_columns(predictions: Predictions) -> dict[str, str]:
    """Those whose values must not be pooled, each with what its values are called."""
    if (found := predictions.experiment) is None:
        return {}
    method = None if found.method in predictions.stacked_by else found.method
    nouns = [(found.dataset, "data set"), (method, "method"), *((name, "run") for name in found.seeds)]
    return {name: noun for name, noun in nouns if name and len(found.values[name]) > 1}


def first_run(predictions: Predictions, columns: Iterable[str]) -> tuple[Filter, ...]:
    """Filters that keep the first row's value of each column, and so leave some rows."""
    first = predictions.take(np.arange(1))
    return tuple(Filter(name, (*first.values_of(name),)) for name in columns)


def pooling_findings(predictions: Predictions) -> Iterator[Finding]:
    nouns = pooled_columns(predictions)
    found = {name: values for name in nouns if len(values := predictions.values_of(name)) > 1}
    if found:
        what = listed([f"{len(values)} {nouns[name]}s ('{name}')" for name, values in found.items()])
        text = f"These numbers pool {what}, so they describe none of them."
        text += " Compare, or `breakeven table`, keeps them apart."
        yield Finding.warning("pooled-runs", text, filter_remedy(*first_run(predictions, found)))
