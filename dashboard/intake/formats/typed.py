"""Typed cells, from Arrow or from Python, as the few types that a Column holds."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import contiguous, from_numpy, from_texts, is_list, is_text, take, to_numpy
from dashboard.intake.formats.content import Typed
from dashboard.intake.refusals import check_depth, check_shape, header_only
from dashboard.intake.spelling import text_of

VECTOR_FIELDS = {"type", "size", "indices", "values"}
"""How Spark stores a vector: type 1 is dense, and type 0 has `values` only at `indices`."""


def from_arrow(named: Iterable[tuple[str, pa.Array | pa.ChunkedArray]]) -> Typed:
    flat = [pair for name, cells in named for pair in _flatten(name, contiguous(cells), 1)]
    if not flat or not len(flat[0][1]):
        raise header_only()
    check_shape(len(flat[0][1]), len(flat))
    return Typed(flat)


def _flatten(name: str, cells: pa.Array, depth: int) -> Iterator[tuple[str, pa.Array]]:
    """A column for each field of a struct or key of a map, under a dotted name."""
    check_depth(depth)
    if isinstance(cells, pa.ExtensionArray):
        cells = cells.storage
    if pa.types.is_struct(cells.type):
        fields = dict(zip(cells.type.names, cells.flatten(), strict=True))
        if set(fields) == VECTOR_FIELDS and is_list(fields["values"]):
            yield name, _vectors(fields)
            return
        for key, inner in fields.items():
            yield from _flatten(f"{name}.{key}", inner, depth + 1)
    elif pa.types.is_map(cells.type):
        keys = cells.keys.unique()
        check_shape(len(cells), len(keys))
        for key in keys:
            yield from _flatten(f"{name}.{key.as_py()}", pc.map_lookup(cells, key, "first"), depth + 1)
    else:
        yield name, _plain(cells)


def _plain(cells: pa.Array) -> pa.Array:
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    kind = cells.type
    if pa.types.is_dictionary(kind):
        values = _plain(cells.dictionary)
        coded = pa.DictionaryArray.from_arrays(cells.indices.cast(pa.int32()), values)
        return coded if is_text(values) else coded.dictionary_decode()
    if is_list(cells):
        return _lists(to_numpy(pc.list_value_length(cells), -1), _plain(cells.flatten()))
    if pa.types.is_float16(kind):
        return from_numpy(to_numpy(cells).astype(str).astype(float), to_numpy(cells.is_valid()))
    if pa.types.is_decimal(kind):
        return cells.cast(pa.string())  # Its digits, which a cast to float would round twice.
    if pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    if is_text(cells) or (
        pa.types.is_primitive(kind) and not pa.types.is_null(kind) and not pa.types.is_time(kind)
    ):
        return cells
    try:
        return cells.cast(pa.large_string())
    except pa.ArrowException:
        # Images and other blobs say nothing as text, and would be large.
        values = (f"{len(cell)} bytes" if isinstance(cell, bytes) else cell for cell in cells.to_pylist())
        return from_texts([_text(value) for value in values])


def _lists(lengths: np.ndarray, items: pa.Array) -> pa.Array:
    """Cut `items` into lists; a length of -1 is an empty cell."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(np.maximum(lengths, 0), out=offsets[1:])
    return pa.LargeListArray.from_arrays(from_numpy(offsets), items, mask=from_numpy(lengths < 0))


def _vectors(fields: dict[str, pa.Array]) -> pa.Array:
    values = fields["values"]
    stored = to_numpy(pc.list_value_length(values), -1)
    sparse = (to_numpy(fields["type"], 1) == 0) & (stored >= 0)
    if not sparse.any():
        return _plain(values)
    lengths = np.where(sparse, to_numpy(fields["size"], 0), stored).astype(np.int64)
    check_shape(len(lengths), int(lengths.max()))
    sizes, stored = np.maximum(lengths, 0), np.maximum(stored, 0)
    places = np.arange(stored.sum()) - np.repeat(np.cumsum(stored) - stored, stored)
    places[np.repeat(sparse, stored)] = to_numpy(take(fields["indices"], sparse).flatten())
    dense = np.zeros(sizes.sum())
    dense[np.repeat(np.cumsum(sizes) - sizes, stored) + places] = to_numpy(values.flatten(), np.nan)
    return _lists(lengths, from_numpy(dense))


def from_python(values: Sequence[Any] | np.ndarray) -> pa.Array:
    """Booleans, numbers or lists where all the values are such, and text otherwise. None is an empty cell."""
    if isinstance(values, np.ndarray):
        flat = values.ravel().astype(values.dtype.newbyteorder("="))
        if flat.dtype.kind in "biuf":
            items = from_numpy(flat.astype(float) if flat.itemsize > 8 else flat)
        else:
            items = pa.array(flat) if flat.dtype.kind == "m" else from_python(flat.astype(str).tolist())
        return items if values.ndim == 1 else _lists(np.full(len(values), values[:1].size), items)
    kinds = {type(value) for value in values if value is not None and value == value}
    if kinds == {list} or kinds == {list, str}:
        lists = [
            [each] if each and isinstance(each, str) else each if isinstance(each, list) else None
            for each in values
        ]
        items = from_python([item for each in lists for item in each or ()])
        return _lists(np.array([-1 if each is None else len(each) for each in lists]), items)
    dtype = (
        bool if kinds == {bool} else np.int64 if kinds == {int} else float if kinds <= {int, float} else None
    )
    if dtype and kinds:
        valid = np.array([value is not None and value == value for value in values])
        try:
            return from_numpy(
                np.array([each if ok else 0 for each, ok in zip(values, valid, strict=True)], dtype), valid
            )
        except OverflowError:
            pass
    return from_texts([value if type(value) is str else _text(value) for value in values])


def _text(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False, default=str)
        if isinstance(value, list | dict)
        else text_of(value)
    )
