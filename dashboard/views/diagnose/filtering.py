"""The form that sets the filter for the whole app."""

from dataclasses import replace
from typing import Any

from dashboard.display.blocks import Apply, Bar, Block, MultiSelect, Select, Sentence, TextBox
from dashboard.evaluation import Evaluation, groups
from dashboard.settings import Option, Settings
from dashboard.settings.typed import without_thousands

FILTER_BY = Option("filter_column", "")
"""The column that the form shows, which has no filter until a value or an end is given."""


def filter_form(evaluation: Evaluation, usual: str | None) -> list[Block]:
    """`usual` is the column to offer first."""
    predictions, settings = evaluation.predictions, evaluation.settings
    columns = groups.columns_of(predictions)
    wanted = (settings.get(FILTER_BY), *(each.column for each in settings.filters), usual, *columns)
    column = next((name for name in wanted if name in columns), None)
    if not column:
        return [Sentence("No column of this file can filter the rows.", "info")]
    kept = settings.filter_on(column)

    def setting(field: str) -> Apply:
        def apply(settings: Settings, value: str | tuple[str, ...]) -> Settings:
            given: Any = without_thousands(value) or None if isinstance(value, str) else value
            return settings.with_filter(replace(settings.filter_on(column), **{field: given})).set(
                FILTER_BY, column
            )

        return apply

    picker = Select("Filter by", {name: name for name in columns}, column, FILTER_BY.apply)
    if (ends := groups.range_of(predictions, column)) and not kept.values:
        boxes: list[Block] = [
            TextBox("From", kept.low or "", setting("low"), ends[0]),
            TextBox("To", kept.high or "", setting("high"), ends[1]),
        ]
        note = "Both ends are included, and either may stay blank."
    else:
        values = dict.fromkeys([*groups.values_of(predictions, column), *kept.values])
        choices = {value: value or groups.EMPTY for value in values}
        boxes = [MultiSelect("Values to keep", choices, kept.values, setting("values"))]
        note = "With no value picked, every row is kept."
        if len(values) >= groups.MOST_OFFERED:
            note += f" The list has the {groups.MOST_OFFERED:,} commonest."
    return [
        Bar([picker, *boxes]),
        Sentence(f"{note} Filters on different columns add up, and apply on every page.", "caption"),
    ]
