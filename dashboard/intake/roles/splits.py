"""Columns that part the rows into training, validation and test rows."""

from collections.abc import Iterator, Sequence

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare, parse
from dashboard.intake.predictions import Predictions, SplitColumn
from dashboard.intake.roles.classes import polarity
from dashboard.intake.roles.survey import Profile
from dashboard.intake.spelling import is_missing
from dashboard.intake.vocabulary import SPLITS, TESTING, TRAINING, VALIDATION
from dashboard.settings import Filter

_MOST_SPLITS = 12
_SPLIT_NAMES = TRAINING | TESTING | VALIDATION


def split_columns(others: Sequence[Profile]) -> list[str]:
    """The columns whose header or cells speak of training or testing."""
    few = [each for each in others if each.discrete and each.distinct <= _MOST_SPLITS]
    return [
        each.name
        for each in few
        if any(_is_one_of(text, _SPLIT_NAMES) for text in (*each.header.words, *each.values))
    ]


def find_split(others: Sequence[Profile]) -> SplitColumn | None:
    """Find the column whose values are the names of splits. One with several splits comes first."""
    few = (column for column in others if column.discrete and 0 < column.distinct <= _MOST_SPLITS)
    found = [split for column in few if (split := _as_split(column))]
    return max(
        found,
        key=lambda split: bool(split.training) + bool(split.validation) + bool(split.test),
        default=None,
    )


def _as_split(column: Profile) -> SplitColumn | None:
    said = set(column.header.words)
    is_flag = column.flag and said & _SPLIT_NAMES and said <= _SPLIT_NAMES | {"is", "in", "set"}
    if not is_flag and not any(_is_one_of(value, _SPLIT_NAMES) for value in column.column.labels().names):
        return None
    values = [name for name in column.full.labels().names if not is_missing(name)]
    if is_flag and (signs := polarity(values)):
        yes, no = (tuple(value for value in values if signs[value] == sign) for sign in (True, False))
        if said & TRAINING:
            return SplitColumn(column.name, yes, (), no)
        return (
            SplitColumn(column.name, no, (), yes) if said & TESTING else SplitColumn(column.name, no, yes, ())
        )
    training, validation, test = (
        tuple(value for value in values if _is_one_of(value, words))
        for words in (TRAINING, VALIDATION, TESTING)
    )
    all_named = {*training, *validation, *test} == {*values}
    if len(values) <= _MOST_SPLITS and (all_named or (said & SPLITS and training and (validation or test))):
        return SplitColumn(column.name, training, validation, test)
    return None


def _is_one_of(label: str, words: frozenset[str]) -> bool:
    whole = bare(label).removesuffix("set").removesuffix("data").rstrip("0123456789")
    return whole in words or not words.isdisjoint(parse(label).words[:1])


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
