"""Detect the column that divides the rows into training, validation and test sets."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import alphanumeric, parse
from dashboard.intake.parsing import is_missing
from dashboard.intake.predictions import Predictions, SplitColumn
from dashboard.intake.roles.classes import boolean_meanings
from dashboard.intake.roles.profiles import MIN_ROWS_FOR_PATTERN, ColumnProfile
from dashboard.intake.vocabulary import (
    FOLDS,
    SPLITS,
    TESTING,
    TRAINING,
    VALIDATION,
    WEAK_SPLIT_CUES,
    WEAK_TEST_NAMES,
    WEAK_TRAINING_NAMES,
    WEAK_VALIDATION_NAMES,
)
from dashboard.messages import Message, Names
from dashboard.settings import Filter, filters_in_words

_MAX_SPLITS = 25
_SPLIT_NAMES = TRAINING | TESTING | VALIDATION
_FOLD = re.compile(r"(fold|cv)?[ _]?\d+", re.IGNORECASE)


def possible_split_columns(others: Sequence[ColumnProfile]) -> list[str]:
    """Return the columns that could be a split, judged by their headers and a sample of their values."""

    def is_possible(column: ColumnProfile) -> bool:
        names = (
            _SPLIT_NAMES | WEAK_TRAINING_NAMES | WEAK_VALIDATION_NAMES | WEAK_TEST_NAMES
            if _has_split_header(column)
            else _SPLIT_NAMES
        )
        return any(_is_one_of(text, names) for text in (*column.header.words, *column.values))

    return [col.name for col in _low_cardinality(others) if is_possible(col)]


def _low_cardinality(others: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    return [col for col in others if col.discrete and 0 < col.n_unique <= _MAX_SPLITS]


def find_split(
    others: Sequence[ColumnProfile], *, is_ordered: bool
) -> tuple[SplitColumn | None, SplitColumn | None]:
    """Return a definite split column and None, or else None and a possible one.

    Columns with more splits are preferred. `is_ordered` means that the rows are in the file's own order.
    """
    splits = {col: split for col in _low_cardinality(others) if (split := _as_split(col))}
    booleans = [col for col in splits if _is_split_indicator(col)]

    def is_definite(column: ColumnProfile) -> bool:
        if column not in booleans:
            return _has_definite_names(column, splits[column])
        return (
            not is_ambiguous_indicator(column)
            or _partition_rows(booleans)
            or (is_ordered and is_sorted(column))
        )

    ranked = sorted(splits, key=lambda column: -sum(map(bool, _split_values(splits[column]))))
    if definite := next(filter(is_definite, ranked), None):
        return splits[definite], None
    return None, splits[ranked[0]] if ranked else None


def _split_values(split: SplitColumn) -> tuple[tuple[str, ...], ...]:
    return split.training, split.validation, split.test


def _has_split_header(column: ColumnProfile) -> bool:
    return not SPLITS.isdisjoint(column.header.words)


def _values(column: ColumnProfile) -> list[str]:
    return [name for name in column.full.labels().names if not is_missing(name)]


def _is_split_indicator(column: ColumnProfile) -> bool:
    words = set(column.header.words)
    return column.is_boolean and bool(words & _SPLIT_NAMES) and words <= _SPLIT_NAMES | {"is", "in", "set"}


def is_ambiguous_indicator(column: ColumnProfile) -> bool:
    """Return whether this is a yes/no column named like `train` or `valid`, which could be a feature."""
    return _is_split_indicator(column) and {*column.header.words} <= WEAK_SPLIT_CUES


def is_sorted(column: ColumnProfile) -> bool:
    """Return whether the value changes at most once, as when a test set is appended to a training set."""
    codes = column.full.labels().codes
    return len(codes) >= MIN_ROWS_FOR_PATTERN and int(np.count_nonzero(np.diff(codes[codes >= 0]))) <= 1


def _partition_rows(indicators: Sequence[ColumnProfile]) -> bool:
    """Return whether each row is marked in exactly one of several indicators, such as `train` and `test`."""

    def is_set(indicator: ColumnProfile) -> np.ndarray:
        labels, meanings = indicator.full.labels(), boolean_meanings(_values(indicator)) or {}
        return labels.map((meanings.get(name, False) for name in labels.names), False, int)

    return len(indicators) > 1 and bool(np.all(sum(map(is_set, indicators)) == 1))


def _as_split(column: ColumnProfile) -> SplitColumn | None:
    if _is_split_indicator(column):
        return _indicator_as_split(column)
    has_header, sampled = _has_split_header(column), column.sample.labels().names
    if not has_header and not any(_is_one_of(value, _SPLIT_NAMES) for value in sampled):
        return None
    if len(values := _values(column)) > _MAX_SPLITS:
        return None

    def matching(words: frozenset[str], words_if_header: frozenset[str]) -> tuple[str, ...]:
        return tuple(
            value
            for value in values
            if _is_one_of(value, words) or (has_header and _stem(value) in words_if_header)
        )

    # In clinical work "development" is the training set, but beside one it is the validation set.
    training = matching(TRAINING, frozenset()) or matching(TRAINING, WEAK_TRAINING_NAMES)
    validation = tuple(
        value for value in matching(VALIDATION, WEAK_VALIDATION_NAMES) if value not in training
    )
    test = matching(TESTING, WEAK_TEST_NAMES)
    rest = tuple(value for value in values if value not in (*training, *validation, *test))
    if test and not FOLDS.isdisjoint(column.header.words) and all(map(_FOLD.fullmatch, rest)):
        return SplitColumn(column.name, training, (*validation, *rest), test)
    is_named = any(_is_one_of(value, _SPLIT_NAMES) for value in values)
    if (training and (validation or test) and has_header) or (
        is_named and (not rest or (has_header and test))
    ):
        return SplitColumn(column.name, training, validation, test)
    return None


def _indicator_as_split(column: ColumnProfile) -> SplitColumn | None:
    if not (meanings := boolean_meanings(values := _values(column))):
        return None
    yes, no = (tuple(value for value in values if meanings[value] == is_yes) for is_yes in (True, False))
    if not TRAINING.isdisjoint(column.header.words):
        return SplitColumn(column.name, yes, (), no)
    if not TESTING.isdisjoint(column.header.words):
        return SplitColumn(column.name, no, (), yes)
    return SplitColumn(column.name, no, yes, ())


def _has_definite_names(column: ColumnProfile, split: SplitColumn) -> bool:
    """Accept `train` with `test_ood`, or `train_en` with `test_en`, but not `train ticket`."""
    named = [value for kind in _split_values(split) for value in kind]
    if len(named) < len(_values(column)):
        has_training = any(_is_one_of(value, TRAINING) for value in split.training)
        return has_training and bool(split.validation or split.test)
    endings = {parse(value).words[1:] for value in named}
    has_bare_name = any(_stem(value) in _SPLIT_NAMES for value in named)
    return _has_split_header(column) or has_bare_name or len(endings) < len(named)


def _stem(label: str) -> str:
    return re.sub(r"^(in|ex)ternal|\d*(set|data|cohort)?\d*$", "", alphanumeric(label))


def _is_one_of(label: str, words: frozenset[str]) -> bool:
    return _stem(label) in words or not words.isdisjoint(parse(label).words[:1])


def distinct_sets(values: Sequence[str]) -> list[tuple[str, ...]]:
    """Group the values of one split into sets, such as `test_id` and `test_ood`, with the standard one first.

    Different spellings of one name form one set, and so do folds.
    """
    sets: dict[str, list[str]] = {}
    for value in values:
        name = alphanumeric(value).removesuffix("set").removesuffix("data")
        is_usual = name in WEAK_SPLIT_CUES | {"tst"} or "fold" in name or _FOLD.fullmatch(value)
        sets.setdefault("" if is_usual else name, []).append(value)
    return [tuple(sets[name]) for name in sorted(sets)]


def split_suggestions(predictions: Predictions) -> Iterator[Finding]:
    """Suggest keeping the held-out rows, if a column may be either a split or a feature."""
    if (split := predictions.possible_split) is None:
        return
    present, held_out = {*predictions.unique_values(split.name)}, split.test or split.validation
    if present & {*held_out} and present - {*held_out}:
        text = Message(
            "{column} may mark a held-out set or be a feature. All rows are evaluated.",
            column=Names.columns(split.name),
        )
        yield Finding.note("maybe-a-split", text, filter_remedy(Filter(split.name, held_out)))


def validation_filter(predictions: Predictions) -> Filter | None:
    """Return the filter for the validation set, or else the training set, of a file that has a test set."""
    split = predictions.split
    if split and split.test and (values := split.validation or split.training):
        return Filter(split.name, values)
    return None


def filter_remedy(*filters: Filter) -> Remedy:
    return Remedy(
        Message("Keep the rows where {filters}", filters=filters_in_words(filters)), "--where", filters
    )


def training_row_warnings(predictions: Predictions) -> Iterator[Finding]:
    """Warn if the rows mix training and held-out data, which happens only with an explicit filter."""
    if (split := predictions.split) is None:
        return
    present = {*predictions.unique_values(split.name)}
    held_out = next((values for values in (split.test, split.validation) if present & {*values}), None)
    if held_out and present & {*split.training}:
        text = Message(
            "These rows include the training set (see {column}), so the results are optimistic.",
            column=Names.columns(split.name),
        )
        yield Finding.warning("training-rows", text, filter_remedy(Filter(split.name, held_out)))
