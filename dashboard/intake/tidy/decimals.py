"""Whether `1,234` is a little over one or over a thousand."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import from_numpy, is_text, matches, spread, take
from dashboard.intake.column import Column
from dashboard.intake.refusals import Ambiguous

_DRESS = "[-+−()%％$€£¥￥₹ \u00a0\u202f]*"
_GAPS = "'’ \u00a0\u202f"
_EITHER = {mark: rf"{_DRESS}[1-9]\d{{0,2}}\{mark}\d{{3}}{_DRESS}" for mark in ".,"}
_USES = {
    mark: rf"{_DRESS}(?:(?:\d{{1,3}}(?:[{group}{_GAPS}]\d{{3}})+|\d*)\{mark}\d+(?:[eE][-+]?\d+)?"
    rf"|[1-9]\d{{0,2}}(?:\{group}\d{{3}}){{2,}}){_DRESS}"
    for mark, group in (".,", ",.")
}
_SHORT_IDS = r"\d{1,3}(?:,(?:0|[1-9]\d?))*"
_OTHER = {".": ",", ",": "."}
_WORDS = {".": "Decimal point", ",": "Decimal comma"}


def with_decimals(
    columns: list[Column], delimiter: str | None, chosen: str | None
) -> tuple[list[Column], list[Finding]]:
    """Each column's decimal mark: by its own cells, else by the other columns, else by the delimiter."""
    if chosen not in (None, ".", ","):
        raise InputError(f"The decimal mark cannot be '{chosen}'. Pass '.' or ','.")
    if chosen:
        return [
            replace(column, decimal=chosen) if is_text(column.cells) else column for column in columns
        ], []
    samples = {column.name: spread(column.cells, 1000) for column in columns if is_text(column.cells)}
    if delimiter != ";" and not any(map(_has_comma, samples.values())):
        return columns, []
    own = {name: mark for name, cells in samples.items() if (mark := _own_mark(cells, delimiter))}
    if delimiter == "," and any(
        _are_sets_of_ids(samples[name], delimiter) for name in own if own[name] == "."
    ):
        own |= {name: "." for name in own if matches(samples[name], _SHORT_IDS).all()}
    seen = set(own.values()) | {"." for column in columns if pa.types.is_floating(column.cells.type)}
    marks = {
        name: own.get(name) or _borrowed_mark(name, cells, seen, delimiter) for name, cells in samples.items()
    }
    unsure = delimiter == ";" and not seen
    marked = [replace(each, decimal=marks.get(each.name, "."), may_have_commas=unsure) for each in columns]
    note = Finding.note("decimal-commas", "Commas in numbers were read as decimal marks.")
    return marked, [note] if "," in marks.values() else []


def as_comma_text(column: Column) -> pa.Array:
    """The cells as text, respelled where a decimal comma would read another number than their own mark."""
    cells = column.cells.cast(pa.large_string())
    if column.decimal == "," or column.may_have_commas:
        return cells
    own, misread = (Column(column.name, cells, mark).numbers().values for mark in ".,")
    respelled = pc.replace_substring(from_numpy(own).cast(pa.large_string()), ".", ",")
    return pc.if_else(from_numpy(~np.isnan(own) & (own != misread)), respelled, cells)


def _has_comma(cells: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring(cells, ",")).as_py())


def _own_mark(cells: pa.Array, delimiter: str | None) -> str | None:
    if not _has_comma(cells):
        # A workbook, which has no delimiter, stores numbers and not their spelling.
        unclear = matches(cells, _EITHER["."]) & (delimiter is not None)
        return "." if (matches(cells, _USES["."]) & ~unclear).any() else None
    if _are_sets_of_ids(cells, delimiter):
        return "."
    votes = {mark: int((matches(cells, _USES[mark]) & ~matches(cells, _EITHER[mark])).sum()) for mark in ".,"}
    return max(votes, key=lambda mark: votes[mark]) if any(votes.values()) else None


def _are_sets_of_ids(cells: pa.Array, delimiter: str | None) -> bool:
    """`1,3` beside `0,2,5`, or pairs of ids beside single ones, are a row's labels and not a fraction."""
    if not matches(cells, _SHORT_IDS).all():
        return False
    sets = [[int(part) for part in text.split(",")] for text in cells.unique().to_pylist()]
    firsts = {ids[0] for ids in sets}
    alike = all(ids == sorted(set(ids)) for ids in sets) or all(
        ids[-1] in firsts - {*ids[:-1]} for ids in sets
    )
    paired = alike and any(len(ids) == 1 for ids in sets)
    halves = all(ids[1:] in ([], [5]) for ids in sets)
    return max(map(len, sets)) > 2 or (
        paired and not halves and delimiter != ";" and any(ids[0] for ids in sets if ids[1:])
    )


def _borrowed_mark(name: str, cells: pa.Array, seen: set[str], delimiter: str | None) -> str:
    if len(seen) == 1:
        return next(iter(seen))
    for mark in ",." if Column(name, cells).kind == "number" else ():
        unclear = take(cells, matches(cells, _EITHER[mark]))
        if not len(unclear):
            continue
        # Thousands points come with semicolons, and with smaller numbers that have no point at all.
        if mark == "," and delimiter == ",":
            return "."
        if mark == "," or (delimiter == ";" and matches(cells, r"-?\d{2,3}").any()):
            text = unclear[0].as_py().strip()
            raise Ambiguous(
                f"In column '{name}', '{text}' could mean "
                f"{text.replace(mark, '.')} or {text.replace(mark, '')}. "
                f"Choose the decimal mark '{mark}' for the first, "
                f"or '{_OTHER[mark]}' for the second",
                "decimal",
                {each: _WORDS[each] for each in (mark, _OTHER[mark])},
            )
    return "."
