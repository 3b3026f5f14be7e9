"""Reader for JSON and JSON Lines, in the layouts that pandas, Spark and custom scripts write."""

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
from dashboard.intake.formats.content import (
    TOP_ROWS,
    Members,
    TableCollection,
    TextRow,
    TextRows,
    TypedColumns,
)
from dashboard.intake.formats.harness import is_harness_log, read_harness_log
from dashboard.intake.formats.typed import VECTOR_FIELDS, from_arrow, from_python
from dashboard.intake.header_words import count_header_cells
from dashboard.intake.lists import densify
from dashboard.intake.parsing import format_cell
from dashboard.intake.read_errors import NoRowsError, check_depth, check_shape
from dashboard.phrases import quoted

CellsByName = dict[str, list[Any]]

STARTS_LIKE_JSON = re.compile(
    rb"""\s*(?://[^\n]*\s*)*(?:\{\s*(?:["'][^\n]*?["']\s*:|\}\s*$|//)"""
    rb"|\[\s*(?:[{\[]|[^\[\]]*+\]\s*$))"
)
_BETWEEN_VALUES = re.compile(r"(?:\s+|,|//[^\n]*)*+")
_COMMENT_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+")|//[^\n]*|,(?=\s*[\]}])')
_LARGE_FILE_BYTES = 2 * 1024**2


def read_json(data: bytes) -> TextRows | TypedColumns | TableCollection:
    if len(data) > _LARGE_FILE_BYTES and (regular := _read_lines_with_arrow(data)):
        return regular
    try:
        values = _parse(data.decode())
    except RecursionError:
        check_depth(limits.MAX_JSON_DEPTH + 1)
    _check_nesting(values)
    return _from_value(values[0] if len(values) == 1 else values)


def _parse(text: str, lenient: bool = True) -> list[Any]:
    """Parse every top-level value: one for JSON, or one per line for JSON Lines."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    try:
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            value, position = decoder.raw_decode(text, gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        if lenient:  # Comments and trailing commas are unambiguous, so remove them and retry.
            return _parse(
                _COMMENT_OR_TRAILING_COMMA.sub(lambda match: match[1] or " " * len(match[0]), text),
                lenient=False,
            )
        raise InputError(
            f"Invalid JSON at line {error.lineno}, column {error.colno} ({error.msg.removesuffix(' at')}).",
            "Fix the syntax, or save the file again.",
        ) from None
    except ValueError:
        raise InputError(
            "The JSON contains a number with thousands of digits.", "Remove that number."
        ) from None
    return values


def _check_nesting(level: list[Any]) -> None:
    depth = 0
    while level := [value for value in level if type(value) in (list, dict)]:
        check_depth(depth := depth + 1)
        level = [inner for value in level for inner in (value.values() if type(value) is dict else value)]


def _read_lines_with_arrow(data: bytes) -> TypedColumns | None:
    """Read JSON Lines with Arrow, which is much faster. Return None unless every line has the same schema."""
    from pyarrow import json as arrow_json

    try:
        rows = [json.loads(line) for line in data[: 2**18].splitlines()[:-1]]
        keys = dict.fromkeys(key for row in rows for key in row)
        # An explicit schema stops Arrow from parsing text as dates, and from following deep nesting.
        schema = pa.schema({key: from_python([row.get(key) for row in rows]).type for key in keys})
        if (
            len(rows) < 2
            or is_harness_log(rows)
            or any(isinstance(value, dict) for value in rows[0].values())
        ):
            return None
        schema = pa.schema(
            {
                field.name: pa.list_(field.type.value_type) if field.type.num_fields else field.type
                for field in schema
            }
        )
        options = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = arrow_json.read_json(pa.BufferReader(pa.py_buffer(data)), parse_options=options)
    except (ValueError, TypeError, AttributeError, RecursionError, pa.ArrowException):
        return None
    return replace(from_arrow(zip(table.column_names, table.columns, strict=True)), is_text_format=True)


def _from_value(value: Any) -> TextRows | TypedColumns | TableCollection:
    if not value:
        raise NoRowsError("The JSON contains no rows.", "Save a list of records, one per prediction.")
    if isinstance(value, list):
        return _from_list(value)
    if not isinstance(value, dict):
        raise InputError(
            "The JSON contains a single value, not a table.", "Save a list of records, one per prediction."
        )
    if is_harness_log([value]):
        return _from_list([value])
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return _from_split(value)
    if "schema" in value and isinstance(value.get("data"), list):
        return _from_value(value["data"])

    leaves = dict(_flatten_record(value))
    lists = {key: inner for key, inner in leaves.items() if isinstance(inner, list)}
    tables: dict[str, Any] = {key: rows for key, rows in lists.items() if rows and isinstance(rows[0], dict)}
    nested = {key: inner for key, inner in value.items() if isinstance(inner, dict) and inner}
    all_nested = len(nested) == len(value)
    if all_nested and len(value) == 1 and _is_indexed_column(*nested.values()):
        ((name, cells),) = nested.items()
        return _from_columns([("", list(cells)), (name, list(cells.values()))])
    if all_nested and len(value) > 1 and not tables and _share_keys(nested):
        are_splits = all(isinstance(cells, list) for inner in nested.values() for cells in inner.values())
        if not are_splits or len(nested) >= 10:
            return _from_mapping(nested)
        tables = dict(nested)
    elif not tables and len(nested) == 1 and not any(isinstance(inner, list) for inner in value.values()):
        tables = {
            key: inner
            for key, inner in nested.items()
            if all(isinstance(cells, list | dict) for cells in inner.values())
        }
    elif len(lists) == 1 and all(isinstance(row, list) for rows in lists.values() for row in rows):
        tables = lists
    if tables and not (len(lists) > len(tables) and len({len(inner) for inner in lists.values()}) == 1):
        if len(tables) == 1:
            return _from_value(*tables.values())
        members: Members = {
            key: partial(lambda inner, _: _from_value(inner), inner) for key, inner in tables.items()
        }
        likely = [
            key
            for key, inner in tables.items()
            if count_header_cells(list(inner[0] if key in lists else inner))
        ]
        return TableCollection("table", members, likely or list(tables))
    if lists:
        return _from_lists(lists)
    if len(leaves) > 2 and 2 * count_header_cells(list(leaves)) < min(len(leaves), 4):  # {id: label}
        return _from_columns([("", list(leaves)), ("value", list(leaves.values()))])
    return _from_list([value])


def _is_indexed_column(cells: dict[str, Any]) -> bool:
    """Return whether this is {row: cell}, which pandas writes for a single-column DataFrame."""
    return all(key.isdigit() and not isinstance(cell, list | dict) for key, cell in cells.items())


def _share_keys(nested: dict[str, dict[str, Any]]) -> bool:
    first = next(iter(nested.values())).keys()
    return all(2 * len(first & inner.keys()) >= len(first) for inner in nested.values())


def _flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if type(value) is not dict:
            yield prefix + key, value
        elif "values" in value and "type" in value and value.keys() <= VECTOR_FIELDS:
            yield prefix + key, _spark_vector(value)
        else:
            yield from _flatten_record(value, f"{prefix}{key}.")


def _spark_vector(fields: dict[str, Any]) -> Any:
    try:
        return (
            densify(fields["size"], fields["indices"], fields["values"])
            if fields["type"] == 0
            else fields["values"]
        )
    except (KeyError, TypeError):
        return None


def _from_columns(columns: Iterable[tuple[str, Sequence[Any]]]) -> TypedColumns:
    return replace(from_arrow((name, from_python(values)) for name, values in columns), is_text_format=True)


def _from_list(rows: list[Any]) -> TextRows | TypedColumns | TableCollection:
    if all(isinstance(row, list) for row in rows):
        if all(isinstance(inner, dict) for row in rows for inner in row):  # A batch of records on each line.
            return _from_value([inner for row in rows for inner in row])
        cells = (
            [json.dumps(cell) if isinstance(cell, list | dict) else format_cell(cell) for cell in row] or [""]
            for row in rows
        )
        records = [TextRow(number, row) for number, row in enumerate(cells, 1)]
        return TextRows(records[:TOP_ROWS], records[TOP_ROWS:])
    if not any(isinstance(row, dict) for row in rows):
        return replace(_from_columns([("1", rows)]), has_header=False)
    if is_harness_log(rows):
        derived, findings = read_harness_log(rows)
        return replace(_from_columns(derived.items()), is_text_format=False, findings=findings)
    columns: CellsByName = {}
    for position, row in enumerate(rows):
        if not isinstance(row, dict | None):
            raise InputError(
                f"Item {position + 1} of the JSON is not a record, unlike the others.", "Fix or remove it."
            )
        for key, value in _flatten_record(row or {}):
            if key not in columns:
                check_shape(len(rows), len(columns) + 1)
                columns[key] = [None] * len(rows)
            columns[key][position] = value
    # A null in place of a nested object creates an empty parent column, which is dropped here.
    parents = {key.rpartition(".")[0] for key in columns}
    return _from_columns(
        (key, cells) for key, cells in columns.items() if key not in parents or cells.count(None) < len(rows)
    )


def _from_split(value: dict[str, Any]) -> TypedColumns:
    """Read the layout that pandas writes with `orient="split"`."""
    names, rows = value["columns"], value["data"]
    for position, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(
                f"Row {position + 1} of the JSON's 'data' does not match the length of 'columns'.",
                "Fix that row.",
            )
    index = value.get("index")
    index_column = [("", index)] if isinstance(index, list) and len(index) == len(rows) else []
    return _from_columns(
        [*index_column, *zip(map(format_cell, names), zip(*rows, strict=True), strict=False)]
    )


def _from_lists(lists: CellsByName) -> TypedColumns:
    """Read one list per column. Much shorter lists, such as class names, are ignored."""
    length = max(map(len, lists.values()))
    columns = {key: cells for key, cells in lists.items() if len(cells) == length}
    others = [key for key in lists if key not in columns]
    if others and (len(columns) == 1 or any(len(lists[key]) > 0.8 * length for key in others)):
        sizes = ", ".join(
            f"{quoted([key])} has {len(lists[key]):,}" for key in [next(iter(columns)), *others[:3]]
        )
        raise InputError(
            f"The lists in the JSON differ in length: {sizes}.", "Each list needs one value per row."
        )
    while len(columns) > 1 and len({key.partition(".")[:2] for key in columns}) == 1:  # A shared prefix.
        columns = {key.partition(".")[2]: cells for key, cells in columns.items()}
    table = _from_columns(columns.items())
    skipped = Finding.note("short-lists", f"Lists too short to be columns were ignored: {quoted(others)}.")
    return replace(table, findings=(skipped,)) if others else table


def _from_mapping(nested: dict[str, dict[str, Any]]) -> TextRows | TypedColumns | TableCollection:
    """Read {column: {row: cell}}, which is pandas' default, or {row: {column: cell}}."""
    outer, inner = list(nested), list(dict.fromkeys(key for cells in nested.values() for key in cells))

    def row_likeness(keys: list[str]) -> tuple[bool, bool, int]:
        return (
            not count_header_cells(keys) or all(re.search(r"\d", key) for key in keys),
            all(map(str.isdigit, keys)),
            len(keys),
        )

    check_shape(max(len(outer), len(inner)), min(len(outer), len(inner)))
    if row_likeness(inner) > row_likeness(outer):
        nested = {row: {name: cells.get(row) for name, cells in nested.items()} for row in inner}
    return _from_list([{"": key, **row} for key, row in nested.items()])
