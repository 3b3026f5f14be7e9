"""Detecting the decimal separator, which decides whether `1,234` means 1.234 or 1234."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import from_numpy, is_text, matches, sample_evenly, take
from dashboard.intake.column import Column
from dashboard.intake.parsing import is_missing
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.messages import Message, Names

_SYMBOLS = "[-+−()%％$€£¥￥₹ \u00a0\u202f]*"
_SPACES = "'’ \u00a0\u202f"
_AMBIGUOUS = {separator: rf"{_SYMBOLS}[1-9]\d{{0,2}}\{separator}\d{{3}}{_SYMBOLS}" for separator in ".,"}
_USES_DECIMAL = {
    separator: rf"{_SYMBOLS}(?:(?:\d{{1,3}}(?:[{group}{_SPACES}]\d{{3}})+|\d*)"
    rf"\{separator}\d+(?:[eE][-+]?\d+)?"
    rf"|[1-9]\d{{0,2}}(?:\{group}\d{{3}}){{2,}}){_SYMBOLS}"
    for separator, group in (".,", ",.")
}
_DOT_GROUPED = rf"{_SYMBOLS}(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+){_SYMBOLS}"
_TWO_DOTS = r"\d\.\d{3}\.\d"
_SHORT_IDS = r"\d{1,3}(?:,(?:0|[1-9]\d?))*"
_OPPOSITE = {".": ",", ",": "."}
_LABELS = {".": "Decimal point", ",": "Decimal comma"}


def with_decimals(
    columns: list[Column], delimiter: str | None, chosen: str | None
) -> tuple[list[Column], list[Finding]]:
    """Set each column's decimal separator from its own cells, else the other columns, else the delimiter."""
    if chosen not in (None, ".", ","):
        raise InputError(f"Invalid decimal separator '{chosen}'.", "Use '.' or ','.")
    if chosen:
        return [
            replace(column, decimal=chosen) if is_text(column.cells) else column for column in columns
        ], []
    samples = {column.name: sample_evenly(column.cells, 1000) for column in columns if is_text(column.cells)}
    if delimiter != ";" and not any(_contains(cells, f",|{_TWO_DOTS}") for cells in samples.values()):
        return columns, []
    grouped, undecided = _dot_grouped_columns(samples)
    detected = {
        name: separator
        for name, cells in samples.items()
        if name not in (*grouped, *undecided) and (separator := _separator_from_cells(cells, delimiter))
    }
    if delimiter == "," and any(
        _are_sets_of_ids(samples[name], delimiter) for name in detected if detected[name] == "."
    ):
        detected |= {name: "." for name in detected if matches(samples[name], _SHORT_IDS).all()}
    file_separators = set(detected.values()) | {
        "." for column in columns if pa.types.is_floating(column.cells.type)
    }
    if grouped and delimiter == ";" and not file_separators:
        file_separators = {","}
    for name in undecided if file_separators != {","} else ():
        # A column such as 12.345.678 may be an id, so it does not decide what a dot means in another.
        if not file_separators or matches(samples[name], r"-?\d{2,3}").any():
            raise _separator_question(name, samples[name], ".")
    separators = {
        name: ","
        if name in grouped
        else detected.get(name) or _separator_from_file(name, cells, file_separators, delimiter)
        for name, cells in samples.items()
    }
    is_uncertain = delimiter == ";" and not file_separators
    updated = [
        replace(column, decimal=separators.get(column.name, "."), decimal_is_uncertain=is_uncertain)
        for column in columns
    ]
    notes = []
    if "," in (detected if grouped else separators).values():
        notes.append(Finding.note("decimal-commas", "Commas in numbers were read as decimal separators."))
    if grouped:
        names = Names.columns(name for name in (*grouped, *undecided) if separators[name] == ",")
        text = Message("Dots in {columns} were read as thousands separators.", columns=names)
        notes.append(Finding.note("thousands-dots", text))
    return updated, notes


def as_comma_text(column: Column) -> pa.Array:
    """Return the cells as text, rewriting any number that a decimal comma would otherwise misread."""
    cells = column.cells.cast(pa.large_string())
    if column.decimal == "," or column.decimal_is_uncertain:
        return cells
    values, misread = (Column(column.name, cells, separator).numbers().values for separator in ".,")
    with_commas = pc.replace_substring(from_numpy(values).cast(pa.large_string()), ".", ",")
    return pc.if_else(from_numpy(~np.isnan(values) & (values != misread)), with_commas, cells)


def _contains(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _dot_grouped_columns(samples: dict[str, pa.Array]) -> tuple[list[str], list[str]]:
    """Return the columns with dots as thousands separators (12.345.678), and others that may have them."""

    def could_be_grouped(cells: pa.Array) -> bool:
        others = take(cells, ~matches(cells, _DOT_GROUPED)).drop_null().unique().to_pylist()
        return _contains(cells, r"\d\.\d") and all(map(is_missing, others))

    grouped = [
        name for name, cells in samples.items() if _contains(cells, _TWO_DOTS) and could_be_grouped(cells)
    ]
    if not grouped:
        return [], []
    return grouped, [name for name in samples if name not in grouped and could_be_grouped(samples[name])]


def _separator_from_cells(cells: pa.Array, delimiter: str | None) -> str | None:
    if not _contains(cells, ","):
        # A workbook, which has no delimiter, stores numeric values rather than formatted text.
        unclear = matches(cells, _AMBIGUOUS["."]) & (delimiter is not None)
        return "." if (matches(cells, _USES_DECIMAL["."]) & ~unclear).any() else None
    if _are_sets_of_ids(cells, delimiter):
        return "."
    votes = {
        separator: int(
            (matches(cells, _USES_DECIMAL[separator]) & ~matches(cells, _AMBIGUOUS[separator])).sum()
        )
        for separator in ".,"
    }
    return max(votes, key=lambda separator: votes[separator]) if any(votes.values()) else None


def _are_sets_of_ids(cells: pa.Array, delimiter: str | None) -> bool:
    """Return whether cells such as `1,3` are lists of label ids, as they are alongside `0,2,5` or `3`."""
    if not matches(cells, _SHORT_IDS).all():
        return False
    sets = [[int(part) for part in text.split(",")] for text in cells.unique().to_pylist()]
    firsts = {ids[0] for ids in sets}
    are_id_like = all(ids == sorted(set(ids)) for ids in sets) or all(
        ids[-1] in firsts - {*ids[:-1]} for ids in sets
    )
    has_single_ids = are_id_like and any(len(ids) == 1 for ids in sets)
    are_halves = all(ids[1:] in ([], [5]) for ids in sets)
    return max(map(len, sets)) > 2 or (
        has_single_ids and not are_halves and delimiter != ";" and any(ids[0] for ids in sets if ids[1:])
    )


def _separator_from_file(name: str, cells: pa.Array, file_separators: set[str], delimiter: str | None) -> str:
    if len(file_separators) == 1:
        return next(iter(file_separators))
    for separator in ",." if Column(name, cells).kind == "number" else ():
        if not matches(cells, _AMBIGUOUS[separator]).any():
            continue
        # Dots as thousands separators usually come with semicolons, and with small numbers that have no dot.
        if separator == "," and delimiter == ",":
            return "."
        if separator == "," or (delimiter == ";" and matches(cells, r"-?\d{2,3}").any()):
            raise _separator_question(name, cells, separator)
    return "."


def _separator_question(name: str, cells: pa.Array, separator: str) -> AmbiguousFileError:
    text = take(cells, matches(cells, _AMBIGUOUS[separator]))[0].as_py().strip()
    return AmbiguousFileError(
        Message(
            "In column {column}, '{text}' could mean {decimal} or {integer}.",
            column=Names.columns(name),
            text=text,
            decimal=text.replace(separator, "."),
            integer=text.replace(separator, ""),
        ),
        f"Choose the decimal separator: '{separator}' for the first, "
        f"or '{_OPPOSITE[separator]}' for the second.",
        "decimal",
        {choice: _LABELS[choice] for choice in (separator, _OPPOSITE[separator])},
    )
