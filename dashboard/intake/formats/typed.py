"""Converting Arrow arrays and Python values to the few types that `Column` supports."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import contiguous, from_numpy, from_texts, is_list, is_text, take, to_numpy
from dashboard.intake.formats.content import TypedColumns
from dashboard.intake.parsing import format_cell
from dashboard.intake.read_errors import check_depth, check_shape, header_only_error

VECTOR_FIELDS = {"type", "size", "indices", "values"}
"""The fields of a Spark vector. Type 1 is dense, and type 0 is sparse, with `values` only at `indices`."""


def from_arrow(named: Iterable[tuple[str, pa.Array | pa.ChunkedArray]]) -> TypedColumns:
    flat = [pair for name, cells in named for pair in _flatten(name, contiguous(cells), 1)]
    if not flat or not len(flat[0][1]):
        raise header_only_error()
    check_shape(len(flat[0][1]), len(flat))
    return TypedColumns(flat)


def _flatten(name: str, cells: pa.Array, depth: int) -> Iterator[tuple[str, pa.Array]]:
    """Yield one column per struct field or map key, with dotted names."""
    check_depth(depth)
    if isinstance(cells, pa.ExtensionArray):
        cells = cells.storage
    if pa.types.is_struct(cells.type):
        fields = dict(zip(cells.type.names, cells.flatten(), strict=True))
        if set(fields) == VECTOR_FIELDS and is_list(fields["values"]):
            yield name, _densify_vectors(fields)
            return
        for key, inner in fields.items():
            yield from _flatten(f"{name}.{key}", inner, depth + 1)
    elif pa.types.is_map(cells.type):
        keys = cells.keys.unique()
        check_shape(len(cells), len(keys))
        for key in keys:
            yield from _flatten(f"{name}.{key.as_py()}", pc.map_lookup(cells, key, "first"), depth + 1)
    else:
        yield name, _to_supported_type(cells)


def _to_supported_type(cells: pa.Array) -> pa.Array:
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    dtype = cells.type
    if pa.types.is_dictionary(dtype):
        values = _to_supported_type(cells.dictionary)
        encoded = pa.DictionaryArray.from_arrays(cells.indices.cast(pa.int32()), values)
        return encoded if is_text(values) else encoded.dictionary_decode()
    if is_list(cells):
        return _split_into_lists(
            to_numpy(pc.list_value_length(cells), -1), _to_supported_type(cells.flatten())
        )
    if pa.types.is_float16(dtype):
        return from_numpy(to_numpy(cells).astype(str).astype(float), to_numpy(cells.is_valid()))
    if pa.types.is_decimal(dtype):
        return cells.cast(pa.string())  # A direct cast to float would round twice.
    if pa.types.is_date(dtype):
        return cells.cast(pa.timestamp("us"), safe=False)
    if is_text(cells) or (
        pa.types.is_primitive(dtype) and not pa.types.is_null(dtype) and not pa.types.is_time(dtype)
    ):
        return cells
    try:
        return cells.cast(pa.large_string())
    except pa.ArrowException:
        # Images and other binary values are meaningless as text, and would be large.
        values = (f"{len(cell)} bytes" if isinstance(cell, bytes) else cell for cell in cells.to_pylist())
        return from_texts([_to_text(value) for value in values])


def _split_into_lists(lengths: np.ndarray, items: pa.Array) -> pa.Array:
    """Split `items` into lists of the given lengths. A length of -1 gives a null."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(np.maximum(lengths, 0), out=offsets[1:])
    return pa.LargeListArray.from_arrays(from_numpy(offsets), items, mask=from_numpy(lengths < 0))


def _densify_vectors(fields: dict[str, pa.Array]) -> pa.Array:
    values = fields["values"]
    stored = to_numpy(pc.list_value_length(values), -1)
    sparse = (to_numpy(fields["type"], 1) == 0) & (stored >= 0)
    if not sparse.any():
        return _to_supported_type(values)
    lengths = np.where(sparse, to_numpy(fields["size"], 0), stored).astype(np.int64)
    check_shape(len(lengths), int(lengths.max()))
    sizes, stored = np.maximum(lengths, 0), np.maximum(stored, 0)
    indices = np.arange(stored.sum()) - np.repeat(np.cumsum(stored) - stored, stored)
    indices[np.repeat(sparse, stored)] = to_numpy(take(fields["indices"], sparse).flatten())
    dense = np.zeros(sizes.sum())
    dense[np.repeat(np.cumsum(sizes) - sizes, stored) + indices] = to_numpy(values.flatten(), np.nan)
    return _split_into_lists(lengths, from_numpy(dense))


def from_python(values: Sequence[Any] | np.ndarray) -> pa.Array:
    """Convert values to booleans, numbers or lists if they are all of that type, and otherwise to text."""
    if isinstance(values, np.ndarray):
        flat = values.ravel().astype(values.dtype.newbyteorder("="))
        if flat.dtype.kind in "biuf":
            items = from_numpy(flat.astype(float) if flat.itemsize > 8 else flat)
        else:
            items = pa.array(flat) if flat.dtype.kind == "m" else from_python(flat.astype(str).tolist())
        return items if values.ndim == 1 else _split_into_lists(np.full(len(values), values[:1].size), items)
    types = {type(value) for value in values if value is not None and value == value}
    if types == {list} or types == {list, str}:
        lists = [
            [value] if value and isinstance(value, str) else value if isinstance(value, list) else None
            for value in values
        ]
        items = from_python([item for cell in lists for item in cell or ()])
        return _split_into_lists(np.array([-1 if cell is None else len(cell) for cell in lists]), items)
    dtype = (
        bool if types == {bool} else np.int64 if types == {int} else float if types <= {int, float} else None
    )
    if dtype and types:
        valid = np.array([value is not None and value == value for value in values])
        try:
            return from_numpy(
                np.array(
                    [value if is_valid else 0 for value, is_valid in zip(values, valid, strict=True)], dtype
                ),
                valid,
            )
        except OverflowError:
            pass
    return from_texts([value if type(value) is str else _to_text(value) for value in values])


def _to_text(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False, default=str)
        if isinstance(value, list | dict)
        else format_cell(value)
    )
