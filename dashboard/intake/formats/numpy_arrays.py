"""NumPy's .npy and .npz, which numpy reads with pickle off."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import Bundle, Content, Typed
from dashboard.intake.formats.typed import from_arrow, from_python
from dashboard.intake.header_words import header_words
from dashboard.intake.refusals import check_shape, header_only, refused_if_damaged
from dashboard.phrases import quoted


def read_array(data: bytes, name: str) -> Typed:
    """A column that is named after the file, unless the array is a table of its own."""
    values = _loaded(data, name)
    if values.ndim == 2 and not values.dtype.names:
        kinds = (
            {bool((each != each.round()).any()) for each in values.T} if values.dtype.kind == "f" else {False}
        )
        if len(kinds) > 1 or not (True in kinds or header_words([name])):
            numbered = ((str(at), from_python(each)) for at, each in enumerate(values.T, 1))
            return replace(from_arrow(numbered), has_header=False)
    return _table({name: values})


def read_arrays(members: Mapping[str, bytes]) -> Content:
    """The arrays of one length are the columns of one table."""
    by_length: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    for name, data in members.items():
        values = _loaded(data, name)
        by_length[len(values)][name] = values
    groups = [by_length[length] for length in sorted(by_length, reverse=True)]
    tables = {" + ".join(arrays): arrays for arrays in groups if len(arrays) > 1} or {"": groups[0]}
    if len(tables) > 1:
        reads = {name: partial(lambda arrays, _: _table(arrays), arrays) for name, arrays in tables.items()}
        return Bundle(
            "table", dict(reads), [name for name in tables if header_words([*tables[name]])] or [*tables]
        )
    (arrays,) = tables.values()
    skipped = [name for name in members if name not in arrays]
    note = Finding.note("short-lists", f"Arrays of another length were skipped: {quoted(skipped)}.")
    return replace(_table(arrays), findings=(note,) if skipped else ())


def _loaded(data: bytes, name: str) -> np.ndarray:
    if b"'|O'" in data[:4096].partition(b"\n")[0]:
        raise InputError(
            f"The array '{name}' holds pickled objects, which can run code when they are opened, "
            "so Breakeven never opens them. Save it with a plain type, such as array.astype(str)."
        )
    with refused_if_damaged("NumPy file"):
        values = np.atleast_1d(np.load(io.BytesIO(data), allow_pickle=False))
    if not values.size:
        raise header_only()
    values = values.reshape(len(values), *(size for size in values.shape[1:] if size > 1))
    if values.ndim > 2:
        raise InputError(
            f"The array '{name}' has the shape {values.shape}. Save it with one row for each case."
        )
    check_shape(len(values), values[0].size)
    return values


def _table(arrays: Mapping[str, np.ndarray]) -> Typed:
    def columns() -> Iterator[tuple[str, pa.Array]]:
        for name, values in arrays.items():
            fields = {field: values[field] for field in values.dtype.names or ()} or {name: values}
            yield from ((field, from_python(cells)) for field, cells in fields.items())

    return from_arrow(columns())
