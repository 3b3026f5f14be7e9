"""Columns that part the rows into training, validation and test rows."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare, parse
from dashboard.intake.predictions import Predictions, SplitColumn
from dashboard.intake.roles.classes import polarity
from dashboard.intake.roles.survey import ENOUGH_ROWS, Profile
from dashboard.intake.spelling import is_missing
from dashboard.intake.vocabulary import (
    EVERYDAY_SPLITS,
    FINAL_TESTING,
    FITTING,
    FOLDS,
    SPLITS,
    TESTING,
    TRAINING,
    TUNING,
    VALIDATION,
)
from dashboard.settings import Filter

_MOST_SPLITS = 25
_SPLIT_NAMES = TRAINING | TESTING | VALIDATION
_FOLD = re.compile(r"(fold|cv)?[ _]?\d+", re.IGNORECASE)


def split_columns(others: Sequence[Profile]) -> list[str]:
    """The columns that could be a split, to judge by their headers and by some of their cells."""

    def could_be(column: Profile) -> bool:
        names = _SPLIT_NAMES | FITTING | TUNING | FINAL_TESTING if _heads_splits(column) else _SPLIT_NAMES
        return any(_is_one_of(text, names) for text in (*column.header.words, *column.values))

    return [column.name for column in _few_valued(others) if could_be(column)]


def _few_valued(others: Sequence[Profile]) -> list[Profile]:
    return [column for column in others if column.discrete and 0 < column.distinct <= _MOST_SPLITS]


def find_split(
    others: Sequence[Profile], *, is_ordered: bool
) -> tuple[SplitColumn | None, SplitColumn | None]:
    """Find the column that plainly names splits, or else one that only may. The other of the two is None.

    `is_ordered` says that the rows are in the user's own order. A column with more splits comes first.
    """
    found = {column: split for column in _few_valued(others) if (split := _as_split(column))}
    flags = [column for column in found if _is_a_flag(column)]

    def is_plain(column: Profile) -> bool:
        if column not in flags:
            return _has_plain_names(column, found[column])
        return (
            not is_everyday_flag(column) or _share_out_the_rows(flags) or (is_ordered and is_sorted(column))
        )

    ranked = sorted(found, key=lambda column: -sum(map(bool, _kinds(found[column]))))
    if plain := next(filter(is_plain, ranked), None):
        return found[plain], None
    return None, found[ranked[0]] if ranked else None


def _kinds(split: SplitColumn) -> tuple[tuple[str, ...], ...]:
    return split.training, split.validation, split.test


def _heads_splits(column: Profile) -> bool:
    return not SPLITS.isdisjoint(column.header.words)


def _values(column: Profile) -> list[str]:
    return [name for name in column.full.labels().names if not is_missing(name)]


def _is_a_flag(column: Profile) -> bool:
    said = set(column.header.words)
    return column.flag and bool(said & _SPLIT_NAMES) and said <= _SPLIT_NAMES | {"is", "in", "set"}


def is_everyday_flag(column: Profile) -> bool:
    """Whether this is a yes or no under a header, such as `train` or `valid`, that a feature could have."""
    return _is_a_flag(column) and {*column.header.words} <= EVERYDAY_SPLITS


def is_sorted(column: Profile) -> bool:
    """Whether the value changes at most once, as where a test set is appended to a training set."""
    codes = column.full.labels().codes
    return len(codes) >= ENOUGH_ROWS and int(np.count_nonzero(np.diff(codes[codes >= 0]))) <= 1


def _share_out_the_rows(flags: Sequence[Profile]) -> bool:
    """Whether each row says yes in exactly one of several flags, such as `train` and `test`."""

    def says_yes(flag: Profile) -> np.ndarray:
        labels, signs = flag.full.labels(), polarity(_values(flag)) or {}
        return labels.map((signs.get(name, False) for name in labels.names), False, int)

    return len(flags) > 1 and bool(np.all(sum(map(says_yes, flags)) == 1))


def _as_split(column: Profile) -> SplitColumn | None:
    if _is_a_flag(column):
        return _flag_as_split(column)
    is_headed, sampled = _heads_splits(column), column.column.labels().names
    if not is_headed and not any(_is_one_of(value, _SPLIT_NAMES) for value in sampled):
        return None
    if len(values := _values(column)) > _MOST_SPLITS:
        return None

    def named(words: frozenset[str], under_a_header: frozenset[str]) -> tuple[str, ...]:
        return tuple(
            value
            for value in values
            if _is_one_of(value, words) or (is_headed and _stem(value) in under_a_header)
        )

    # A development set is what a clinical model is fitted on, but beside a training set it is for tuning.
    training = named(TRAINING, frozenset()) or named(TRAINING, FITTING)
    validation = tuple(value for value in named(VALIDATION, TUNING) if value not in training)
    test = named(TESTING, FINAL_TESTING)
    rest = tuple(value for value in values if value not in (*training, *validation, *test))
    if test and not FOLDS.isdisjoint(column.header.words) and all(map(_FOLD.fullmatch, rest)):
        return SplitColumn(column.name, training, (*validation, *rest), test)
    is_named = any(_is_one_of(value, _SPLIT_NAMES) for value in values)
    if (training and (validation or test) and is_headed) or (is_named and (not rest or (is_headed and test))):
        return SplitColumn(column.name, training, validation, test)
    return None


def _flag_as_split(column: Profile) -> SplitColumn | None:
    if not (signs := polarity(values := _values(column))):
        return None
    yes, no = (tuple(value for value in values if signs[value] == sign) for sign in (True, False))
    if not TRAINING.isdisjoint(column.header.words):
        return SplitColumn(column.name, yes, (), no)
    if not TESTING.isdisjoint(column.header.words):
        return SplitColumn(column.name, no, (), yes)
    return SplitColumn(column.name, no, yes, ())


def _has_plain_names(column: Profile, split: SplitColumn) -> bool:
    """Tell `train` and `test_ood`, or `train_en` and `test_en`, from `train ticket` and `test drive`."""
    named = [value for kind in _kinds(split) for value in kind]
    if len(named) < len(_values(column)):
        has_training = any(_is_one_of(value, TRAINING) for value in split.training)
        return has_training and bool(split.validation or split.test)
    endings = {parse(value).words[1:] for value in named}
    has_a_bare_name = any(_stem(value) in _SPLIT_NAMES for value in named)
    return _heads_splits(column) or has_a_bare_name or len(endings) < len(named)


def _stem(label: str) -> str:
    return re.sub(r"^(in|ex)ternal|\d*(set|data|cohort)?\d*$", "", bare(label))


def _is_one_of(label: str, words: frozenset[str]) -> bool:
    return _stem(label) in words or not words.isdisjoint(parse(label).words[:1])


def distinct_sets(values: Sequence[str]) -> list[tuple[str, ...]]:
    """Group the values of one kind of split into sets, such as `test_id` and `test_ood`, the plainest first.

    The spellings of one name are one set, and so are folds.
    """
    sets: dict[str, list[str]] = {}
    for value in values:
        name = bare(value).removesuffix("set").removesuffix("data")
        is_usual = name in EVERYDAY_SPLITS | {"tst"} or "fold" in name or _FOLD.fullmatch(value)
        sets.setdefault("" if is_usual else name, []).append(value)
    return [tuple(sets[name]) for name in sorted(sets)]


def split_offer(predictions: Predictions) -> Iterator[Finding]:
    """Offer the held-out rows of a column that may be a split or a feature."""
    if (split := predictions.possible_split) is None:
        return
    present, held_out = {*predictions.values_of(split.name)}, split.test or split.validation
    if present & {*held_out} and present - {*held_out}:
        text = f"'{split.name}' may mark a held-out set, or be a feature. All rows are scored."
        yield Finding.note("maybe-a-split", text, filter_remedy(Filter(split.name, held_out)))


def tuning_offer(predictions: Predictions) -> Filter | None:
    """The validation rows of a file that has test rows too; or failing those, its training rows."""
    split = predictions.split
    if split and split.test and (values := split.validation or split.training):
        return Filter(split.name, values)
    return None


def filter_remedy(*kept: Filter) -> Remedy:
    return Remedy(f"Keep the rows where {' and '.join(map(Filter.in_words, kept))}", "--where", kept)


def mixed_splits(predictions: Predictions) -> Iterator[Finding]:
    """Warn where the rows include both training and held-out rows, which only an explicit filter leaves."""
    if (split := predictions.split) is None:
        return
    present = {*predictions.values_of(split.name)}
    held_out = next((values for values in (split.test, split.validation) if present & {*values}), None)
    if held_out and present & {*split.training}:
        text = f"These rows include the training set ('{split.name}'), so the results are optimistic."
        yield Finding.warning("training-rows", text, filter_remedy(Filter(split.name, held_out)))
