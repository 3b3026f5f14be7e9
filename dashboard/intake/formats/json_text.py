"""JSON and JSON Lines, in the shapes that pandas, Spark and hand-written scripts give them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake import limits
from dashboard.intake.formats.content import TOP_ROWS, Bundle, Members, Record, TextRows, Typed
from dashboard.intake.formats.harness import are_samples, read_samples
from dashboard.intake.formats.typed import VECTOR_FIELDS, from_arrow, from_python
from dashboard.intake.header_words import header_words
from dashboard.intake.lists import densify
from dashboard.intake.refusals import NoRows, check_depth, check_shape
from dashboard.intake.spelling import text_of
from dashboard.phrases import quoted

CellsByName = dict[str, list[Any]]

STARTS_LIKE_JSON = re.compile(
    rb"""\s*(?://[^\n]*\s*)*(?:\{\s*(?:["'][^\n]*?["']\s*:|\}\s*$|//)"""
    rb"|\[\s*(?:[{\[]|[^\[\]]*+\]\s*$))"
)
_BETWEEN = re.compile(r"(?:\s+|,|//[^\n]*)*+")
_LOOSE = re.compile(r'("(?:[^"\\]++|\\.)*+")|//[^\n]*|,(?=\s*[\]}])')
_LARGE = 2 * 1024**2


def read_json(data: bytes) -> TextRows | Typed | Bundle:
    if len(data) > _LARGE and (regular := _read_regular_lines(data)):
        return regular
    try:
        values = _parse(data.decode())
    except RecursionError:
        check_depth(limits.MAX_JSON_DEPTH + 1)
    _check_nesting(values)
    return _table(values[0] if len(values) == 1 else values)


def _parse(text: str, forgive: bool = True) -> list[Any]:
    """Every value in the text: one for JSON, one a line for JSON Lines."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    try:
        while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
            value, position = decoder.raw_decode(text, gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        if forgive:  # Comments and trailing commas have only one meaning.
            return _parse(_LOOSE.sub(lambda found: found[1] or " " * len(found[0]), text), forgive=False)
        raise InputError(
            f"The JSON is not valid at line {error.lineno}, column {error.colno} "
            f"({error.msg.removesuffix(' at')}). Correct it there, or save the file again."
        ) from None
    except ValueError:
        raise InputError(
            "The JSON holds a number with thousands of digits. Save the file again without it."
        ) from None
    return values


def _check_nesting(level: list[Any]) -> None:
    depth = 0
    while level := [value for value in level if type(value) in (list, dict)]:
        check_depth(depth := depth + 1)
        level = [inner for value in level for inner in (value.values() if type(value) is dict else value)]


def _read_regular_lines(data: bytes) -> Typed | None:
    """Arrow reads JSON Lines many times faster, as long as every line has the fields of the first lines."""
    from pyarrow import json as arrow_json

    try:
        rows = [json.loads(line) for line in data[: 2**18].splitlines()[:-1]]
        keys = dict.fromkeys(key for row in rows for key in row)
        # Stating the types keeps Arrow from reading text as dates, and from following any deep nesting.
        schema = pa.schema({key: from_python([row.get(key) for row in rows]).type for key in keys})
        if len(rows) < 2 or are_samples(rows) or any(isinstance(value, dict) for value in rows[0].values()):
            return None
        schema = pa.schema(
            {f.name: pa.list_(f.type.value_type) if f.type.num_fields else f.type for f in schema}
        )
        options = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        read = arrow_json.read_json(pa.BufferReader(pa.py_buffer(data)), parse_options=options)
    except (ValueError, TypeError, AttributeError, RecursionError, pa.ArrowException):
        return None
    return replace(from_arrow(zip(read.column_names, read.columns, strict=True)), written=True)


def _table(value: Any) -> TextRows | Typed | Bundle:
    if not value:
        raise NoRows("The JSON holds no rows. Save a list of records, one for each prediction.")
    if isinstance(value, list):
        return _from_list(value)
    if not isinstance(value, dict):
        raise InputError(
            "The JSON holds a single value, not a table. Save a list of records, one for each row."
        )
    if are_samples([value]):
        return _from_list([value])
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _from_split(value)
    if "schema" in value and isinstance(value.get("data"), list):
        return _table(value["data"])

    leaves = dict(_leaves(value))
    lists = {key: inner for key, inner in leaves.items() if isinstance(inner, list)}
    tables: dict[str, Any] = {key: rows for key, rows in lists.items() if rows and isinstance(rows[0], dict)}
    nested = {key: inner for key, inner in value.items() if isinstance(inner, dict) and inner}
    if len(nested) == len(value) == 1 and _is_indexed_column(*nested.values()):
        ((name, cells),) = nested.items()
        return _from_columns([("", list(cells)), (name, list(cells.values()))])
    if len(nested) == len(value) > 1 and not tables and _share_keys(nested):
        splits = all(isinstance(cells, list) for inner in nested.values() for cells in inner.values())
        if not splits or len(nested) >= 10:
            return _from_mapping(nested)
        tables = dict(nested)
    elif not tables and len(nested) == 1 and not any(isinstance(inner, list) for inner in value.values()):
        tables = {
            key: inner
            for key, inner in nested.items()
            if all(isinstance(x, list | dict) for x in inner.values())
        }
    elif len(lists) == 1 and all(isinstance(row, list) for rows in lists.values() for row in rows):
        tables = lists
    if tables and not (len(lists) > len(tables) and len({len(inner) for inner in lists.values()}) == 1):
        if len(tables) == 1:
            return _table(*tables.values())
        members: Members = {
            key: partial(lambda inner, _: _table(inner), inner) for key, inner in tables.items()
        }
        likely = [
            key for key, inner in tables.items() if header_words(list(inner[0] if key in lists else inner))
        ]
        return Bundle("table", members, likely or list(tables))
    if lists:
        return _from_lists(lists)
    if len(leaves) > 2 and 2 * header_words(list(leaves)) < min(len(leaves), 4):  # {id: label}
        return _from_columns([("", list(leaves)), ("value", list(leaves.values()))])
    return _from_list([value])


def _is_indexed_column(cells: dict[str, Any]) -> bool:
    """Return whether this is {row: cell}, as pandas writes the only column of a frame."""
    return all(key.isdigit() and not isinstance(cell, list | dict) for key, cell in cells.items())


def _share_keys(nested: dict[str, dict[str, Any]]) -> bool:
    first = next(iter(nested.values())).keys()
    return all(2 * len(first & inner.keys()) >= len(first) for inner in nested.values())


def _leaves(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if type(value) is not dict:
            yield prefix + key, value
        elif "values" in value and "type" in value and value.keys() <= VECTOR_FIELDS:
            yield prefix + key, _vector(value)
        else:
            yield from _leaves(value, f"{prefix}{key}.")


def _vector(parts: dict[str, Any]) -> Any:
    try:
        return (
            densify(parts["size"], parts["indices"], parts["values"])
            if parts["type"] == 0
            else parts["values"]
        )
    except (KeyError, TypeError):
        return None


def _from_columns(columns: Iterable[tuple[str, Sequence[Any]]]) -> Typed:
    return replace(from_arrow((name, from_python(values)) for name, values in columns), written=True)


def _from_list(rows: list[Any]) -> TextRows | Typed | Bundle:
    if all(isinstance(row, list) for row in rows):
        if all(isinstance(inner, dict) for row in rows for inner in row):  # A batch of records on each line.
            return _table([inner for row in rows for inner in row])
        cells = (
            [json.dumps(x) if isinstance(x, list | dict) else text_of(x) for x in row] or [""] for row in rows
        )
        records = [Record(number, row) for number, row in enumerate(cells, 1)]
        return TextRows(records[:TOP_ROWS], records[TOP_ROWS:])
    if not any(isinstance(row, dict) for row in rows):
        return replace(_from_columns([("1", rows)]), has_header=False)
    if are_samples(rows):
        derived, findings = read_samples(rows)
        return replace(_from_columns(derived.items()), written=False, findings=findings)
    columns: CellsByName = {}
    for at, row in enumerate(rows):
        if not isinstance(row, dict | None):
            raise InputError(
                f"Item {at + 1} of the JSON is not a record like the others. Remove it, or correct it."
            )
        for key, value in _leaves(row or {}):
            if key not in columns:
                check_shape(len(rows), len(columns) + 1)
                columns[key] = [None] * len(rows)
            columns[key][at] = value
    # A null in place of an object leaves a column of its own, beside those of the object's fields.
    parents = {key.rpartition(".")[0] for key in columns}
    return _from_columns(
        (key, cells) for key, cells in columns.items() if key not in parents or cells.count(None) < len(rows)
    )


def _from_split(value: dict[str, Any]) -> Typed:
    names, rows = value["columns"], value["data"]
    for at, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(
                f"Row {at + 1} of 'data' does not have a cell for each of 'columns'. Correct that row."
            )
    index = value.get("index")
    named = [("", index)] if isinstance(index, list) and len(index) == len(rows) else []
    return _from_columns([*named, *zip(map(text_of, names), zip(*rows, strict=True), strict=False)])


def _from_lists(lists: CellsByName) -> Typed:
    """A list for each column. Much shorter lists beside them, such as the class names, are not columns."""
    length = max(map(len, lists.values()))
    columns = {key: cells for key, cells in lists.items() if len(cells) == length}
    others = [key for key in lists if key not in columns]
    if others and (len(columns) == 1 or any(len(lists[key]) > 0.8 * length for key in others)):
        sizes = ", ".join(
            f"{quoted([key])} has {len(lists[key]):,}" for key in [next(iter(columns)), *others[:3]]
        )
        raise InputError(
            f"The lists in the JSON differ in length: {sizes}. Give each one value for each row."
        )
    while len(columns) > 1 and len({key.partition(".")[:2] for key in columns}) == 1:  # A wrapping key.
        columns = {key.partition(".")[2]: cells for key, cells in columns.items()}
    table = _from_columns(columns.items())
    skipped = Finding.note(
        "short-lists", f"Lists that are too short to be columns were skipped: {quoted(others)}."
    )
    return replace(table, findings=(skipped,)) if others else table


def _from_mapping(nested: dict[str, dict[str, Any]]) -> TextRows | Typed | Bundle:
    """pandas writes {column: {row: cell}} by default, and {row: {column: cell}} on request."""
    outer, inner = list(nested), list(dict.fromkeys(key for cells in nested.values() for key in cells))

    def like_rows(keys: list[str]) -> tuple[bool, bool, int]:
        return (
            not header_words(keys) or all(re.search(r"\d", key) for key in keys),
            all(map(str.isdigit, keys)),
            len(keys),
        )

    check_shape(max(len(outer), len(inner)), min(len(outer), len(inner)))
    if like_rows(inner) > like_rows(outer):
        nested = {row: {name: cells.get(row) for name, cells in nested.items()} for row in inner}
    return _from_list([{"": key, **row} for key, row in nested.items()])
