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
from dashboard.intake.spelling import is_missing
from dashboard.phrases import quoted

_DRESS = "[-+−()%％$€£¥￥₹ \u00a0\u202f]*"
_GAPS = "'’ \u00a0\u202f"
_EITHER = {mark: rf"{_DRESS}[1-9]\d{{0,2}}\{mark}\d{{3}}{_DRESS}" for mark in ".,"}
_USES = {
    mark: rf"{_DRESS}(?:(?:\d{{1,3}}(?:[{group}{_GAPS}]\d{{3}})+|\d*)\{mark}\d+(?:[eE][-+]?\d+)?"
    rf"|[1-9]\d{{0,2}}(?:\{group}\d{{3}}){{2,}}){_DRESS}"
    for mark, group in (".,", ",.")
}
_DOT_GROUPED = rf"{_DRESS}(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+){_DRESS}"
_TWO_DOTS = r"\d\.\d{3}\.\d"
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
    if delimiter != ";" and not any(_contains(cells, f",|{_TWO_DOTS}") for cells in samples.values()):
        return columns, []
    grouped, undecided = _dot_grouped(samples)
    own = {
        name: mark
        for name, cells in samples.items()
        if name not in (*grouped, *undecided) and (mark := _own_mark(cells, delimiter))
    }
    if delimiter == "," and any(
        _are_sets_of_ids(samples[name], delimiter) for name in own if own[name] == "."
    ):
        own |= {name: "." for name in own if matches(samples[name], _SHORT_IDS).all()}
    seen = set(own.values()) | {"." for column in columns if pa.types.is_floating(column.cells.type)}
    if grouped and delimiter == ";" and not seen:
        seen = {","}
    for name in undecided if seen != {","} else ():
        # A column such as 12.345.678 may be an id, so it does not settle what a dot means in another.
        if not seen or matches(samples[name], r"-?\d{2,3}").any():
            raise _which_mark(name, samples[name], ".")
    marks = {
        name: "," if name in grouped else own.get(name) or _borrowed_mark(name, cells, seen, delimiter)
        for name, cells in samples.items()
    }
    unsure = delimiter == ";" and not seen
    marked = [replace(each, decimal=marks.get(each.name, "."), may_have_commas=unsure) for each in columns]
    notes = []
    if "," in (own if grouped else marks).values():
        notes.append(Finding.note("decimal-commas", "Commas in numbers were read as decimal marks."))
    if grouped:
        names = quoted(name for name in (*grouped, *undecided) if marks[name] == ",")
        notes.append(Finding.note("thousands-dots", f"Dots in {names} were read as thousands separators."))
    return marked, notes


def as_comma_text(column: Column) -> pa.Array:
    """The cells as text, respelled where a decimal comma would read another number than their own mark."""
    cells = column.cells.cast(pa.large_string())
    if column.decimal == "," or column.may_have_commas:
        return cells
    own, misread = (Column(column.name, cells, mark).numbers().values for mark in ".,")
    respelled = pc.replace_substring(from_numpy(own).cast(pa.large_string()), ".", ",")
    return pc.if_else(from_numpy(~np.isnan(own) & (own != misread)), respelled, cells)


def _contains(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _dot_grouped(samples: dict[str, pa.Array]) -> tuple[list[str], list[str]]:
    """Return the columns where 12.345.678 shows that dots group thousands, and others that may do so too."""

    def could_be_grouped(cells: pa.Array) -> bool:
        others = take(cells, ~matches(cells, _DOT_GROUPED)).drop_null().unique().to_pylist()
        return _contains(cells, r"\d\.\d") and all(map(is_missing, others))

    grouped = [
        name for name, cells in samples.items() if _contains(cells, _TWO_DOTS) and could_be_grouped(cells)
    ]
    if not grouped:
        return [], []
    return grouped, [name for name in samples if name not in grouped and could_be_grouped(samples[name])]


def _own_mark(cells: pa.Array, delimiter: str | None) -> str | None:
    if not _contains(cells, ","):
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
        if not matches(cells, _EITHER[mark]).any():
            continue
        # Thousands points come with semicolons, and with smaller numbers that have no point at all.
        if mark == "," and delimiter == ",":
            return "."
        if mark == "," or (delimiter == ";" and matches(cells, r"-?\d{2,3}").any()):
            raise _which_mark(name, cells, mark)
    return "."


def _which_mark(name: str, cells: pa.Array, mark: str) -> Ambiguous:
    text = take(cells, matches(cells, _EITHER[mark]))[0].as_py().strip()
    return Ambiguous(
        f"In column '{name}', '{text}' could mean {text.replace(mark, '.')} or {text.replace(mark, '')}. "
        f"Choose the decimal mark '{mark}' for the first, or '{_OTHER[mark]}' for the second",
        "decimal",
        {choice: _WORDS[choice] for choice in (mark, _OTHER[mark])},
    )
