"""Conversions between Arrow arrays, numpy arrays and Python lists.

Arrow's own converters (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which would take a third of the
command's run time. These functions use the buffers directly instead.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(cells: pa.Array, missing: float | None = None) -> np.ndarray:
    """Convert numbers or booleans, without copying if possible. Nulls become `missing`, or False."""
    if pa.types.is_boolean(cells.type):
        return to_numpy(cells.cast(pa.uint8()), 0).view(bool)
    kind = (
        "f" if pa.types.is_floating(cells.type) else "u" if pa.types.is_unsigned_integer(cells.type) else "i"
    )
    dtype = np.dtype(f"{kind}{cells.type.byte_width}")
    if not len(cells):
        return np.empty(0, dtype)
    values = np.frombuffer(cells.buffers()[1], dtype, len(cells), cells.offset * dtype.itemsize)
    return (
        np.where(to_numpy(cells.is_valid()), values, np.array(missing or 0, dtype))
        if cells.null_count
        else values
    )


def from_numpy(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """Convert numbers or booleans to Arrow, with nulls where `valid` is False."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, pa.py_buffer(data)])


def from_texts(texts: Sequence[str]) -> pa.Array:
    """Convert strings to Arrow. An empty string becomes null."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    validity = np.packbits(np.diff(offsets) > 0, bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def take(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    """Select cells by position or by boolean mask."""
    rows = np.asarray(rows)
    return cells.take(
        from_numpy(np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64, copy=False))
    )


def contiguous(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Combine the chunks into one array, so that selecting a few rows is cheap."""
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    if cells.num_chunks <= 1:
        return cells.chunk(0) if cells.num_chunks else pa.nulls(0, cells.type)
    too_long_for_32_bits = pa.types.is_string(cells.type) and cells.nbytes >= 2**31 - 1
    return (cells.cast(pa.large_string()) if too_long_for_32_bits else cells).combine_chunks()


def sample_evenly(cells: pa.Array, size: int) -> pa.Array:
    """Return at most `size` non-null cells, evenly spaced through the array."""
    if len(cells) <= size:
        return cells.drop_null()
    if cells.null_count:
        rows = np.flatnonzero(to_numpy(cells.is_valid()))
        return take(cells, rows[:: len(rows) // size + 1])
    return take(cells, np.linspace(0, len(cells) - 1, size).astype(np.int64))


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the strings that fully match the pattern."""
    if not len(cells):  # Arrow compiles the pattern on every call, which adds up over a thousand columns.
        return np.zeros(0, bool)
    return to_numpy(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_list(cells: pa.Array) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def escape_pattern(text: str) -> str:
    """Escape text for use in a pattern passed to `matches`."""
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)
