"""How the exported rule reads a column: its header, and the formatting that the app saw in its cells."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import is_text, matches, take
from dashboard.intake.column import Column
from dashboard.intake.parsing import PLAIN_NUMBER, TO_ASCII
from dashboard.views.decide.rule_code.parts import LabelInput, NumberInput

_WRAPPED = r"(?P<before>[a-z][\w.]*\()[^(),]*(?P<after>(?:,.*)?\))"
_MEANINGS = {"%": "e-2", "(": "-", "∞": "inf"}
"""Unlike a division by 100, an exponent keeps 7.1% exactly 0.071."""
_AS_LOADED = ({"1", "1.0", "true", "True"}, {"0", "0.0", "false", "False"})
"""The ways in which a database or pandas may write the same label after loading it."""


def header_of(column: Column) -> str:
    """Return the column's header in the file that it came from."""
    return column.header or column.same_header_as or column.name


def number_input(name: str, column: Column, *, blank_is_zero: bool = False) -> NumberInput:
    cells = _formatted_cells(column)
    shapes = pc.replace_substring_regex(cells, "[0-9]+", "1").unique().to_pylist() if len(cells) else []
    wrappers = _wrappers(cells) if any(re.fullmatch(_WRAPPED, shape) for shape in shapes) else []
    shapes = [shape for shape in shapes if not re.fullmatch(_WRAPPED, shape)]
    replacements = (*((text, "") for text in wrappers), *_character_replacements(shapes, column.decimal))
    has_trailing_minus = any(shape.translate(TO_ASCII).strip().endswith("-") for shape in shapes)
    return NumberInput(
        name, header_of(column), replacements, column.decimal, has_trailing_minus, blank_is_zero
    )


def _formatted_cells(column: Column) -> pa.Array:
    """Return the cells that the app read as numbers although they are not plain ones, in lower case."""
    cells = column.cells
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    if not is_text(cells):
        return pa.nulls(0, pa.string())
    is_formatted = ~np.isnan(column.numbers().values) & ~matches(cells, f" *{PLAIN_NUMBER} *")
    return pc.ascii_lower(pc.utf8_trim(take(cells, is_formatted), " "))


def _wrappers(cells: pa.Array) -> list[str]:
    """Return the texts around numbers such as `tensor(0.5)`, longest first."""
    found = pc.extract_regex(cells, f"^{_WRAPPED}$").drop_null()
    texts = {text for part in found.flatten() for text in part.unique().to_pylist()}
    return sorted(texts, key=lambda text: (-len(text), text))


def _character_replacements(shapes: list[str], decimal: str) -> Iterator[tuple[str, str]]:
    kept = set("0123456789+-.einfty") | {decimal}
    for character in sorted(set("".join(shapes)) - kept - {"\x00"}):
        plain = character.translate(TO_ASCII)
        yield character, plain if plain in kept else _MEANINGS.get(plain, "")


def label_input(name: str, column: Column, is_one: np.ndarray) -> LabelInput:
    """Return the input for a column of predicted labels, given which of its rows are to be read as 1."""
    values: dict[str, int] = {}
    for value, rows in ((1, is_one), (0, ~is_one)):
        spellings = {text.strip(" ") for text in column.texts()[rows]} - {""}
        numbers = {text.removesuffix(".0") for text in spellings if re.fullmatch(r"-?\d+(\.0)?", text)}
        spellings |= numbers | {f"{number}.0" for number in numbers}
        for forms in _AS_LOADED:
            if forms & {text.lower() for text in spellings}:
                spellings |= forms
        values |= dict.fromkeys(sorted(spellings), value)
    return LabelInput(name, header_of(column), values)
