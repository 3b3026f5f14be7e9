"""Columns that part the rows into training, validation and test rows."""

from collections.abc import Sequence

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare, parse
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.classes import polarity
from dashboard.intake.roles.survey import Profile, survey_of
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import TESTING, TRAINING, VALIDATION
from dashboard.phrases import quoted
from dashboard.settings import Filter

_MOST_SPLITS = 12


def split_columns(others: Sequence[Profile]) -> list[str]:
    """The columns whose header or cells speak of training or testing."""
    words = TRAINING | TESTING | VALIDATION
    few = [each for each in others if each.discrete and each.distinct <= _MOST_SPLITS]
    return [
        each.name
        for each in few
        if any(_is_one_of(text, words) for text in (*each.header.words, *each.values))
    ]


def _held_out(table: DataTable, rows: np.ndarray, columns: Sequence[str]) -> Filter | None:
    """The filter that keeps the test rows, where one of the columns mixes them with training rows."""
    for name in columns:
        labels = table.columns[name].labels()
        if len(labels.names) > _MOST_SPLITS:
            continue
        present = [label for label, size in zip(labels.names, labels.sizes(rows), strict=True) if size]
        said = set(parse(name).words)
        if len(present) == 2 and (signs := polarity(present)) and said & (TRAINING | TESTING):
            if said <= TRAINING | TESTING | {"is", "in", "set"}:
                wanted = not said & TRAINING
                return Filter(name, tuple(label for label in present if signs[label] == wanted))
        elif any(_is_one_of(label, TRAINING) for label in present):
            for words in (TESTING, VALIDATION):
                if kept := tuple(label for label in present if _is_one_of(label, words)):
                    return Filter(name, kept)
    return None


def _is_one_of(label: str, words: frozenset[str]) -> bool:
    whole = bare(label).removesuffix("set").removesuffix("data").rstrip("0123456789")
    return whole in words or not words.isdisjoint(parse(label).words[:1])


def tuning_offer(predictions: Predictions) -> Filter | None:
    """The validation rows of a column that has test rows too; or failing those, its training rows."""
    for name in split_columns(survey_of(predictions.table, predictions.roles).of(predictions.slices)):
        labels = predictions.table.columns[name].labels().names
        for words in (VALIDATION, TRAINING) if any(_is_one_of(each, TESTING) for each in labels) else ():
            if chosen := tuple(each for each in labels if _is_one_of(each, words)):
                return Filter(name, chosen)
    return None


def filter_remedy(*kept: Filter) -> Remedy:
    return Remedy(f"Keep the rows where {' and '.join(map(Filter.in_words, kept))}", "--where", kept)


def training_rows(table: DataTable, rows: np.ndarray, columns: Sequence[str]) -> list[Finding]:
    """A warning where one of the columns mixes test rows with training rows."""
    if (kept := _held_out(table, rows, columns)) is None:
        return []
    text = (
        f"'{kept.column}' mixes training and test rows, which flatters the model. "
        f"Keep only the rows where it is {quoted(kept.values)}."
    )
    return [Finding.warning("training-rows", text, filter_remedy(kept))]
