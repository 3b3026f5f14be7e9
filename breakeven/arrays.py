"""Converting arrays and tables to Arrow, which intake then reads like any file."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_object_dtype

from dashboard.errors import InputError
from dashboard.intake.arrays import is_list
from dashboard.intake.formats.typed import from_python
from dashboard.intake.headers import unique_name
from dashboard.intake.reading import File

Cells: TypeAlias = pa.Array | pa.ChunkedArray


def as_file(name: str, table: pa.Table, kind: Literal["table", "counts"] = "table") -> File:
    if not table.num_rows:
        raise InputError("There are no rows.", "Give a true label and a prediction for each case.")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return File(name, sink.getvalue().to_pybytes(), kind=kind)


def is_frame(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):  # narwhals would refuse one with a header twice.
        return True
    return isinstance(nw.from_native(value, pass_through=True), nw.DataFrame | nw.LazyFrame)


def is_data(value: Any) -> bool:
    """Return whether the value is data rather than column names, which never repeat."""
    if isinstance(value, list | tuple | pd.Index):
        return not all(isinstance(item, str) for item in value) or len(set(value)) < len(value)
    return is_frame(value) or (isinstance(value, Sized) and not isinstance(value, str))


def _columns_of(frame: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(frame, pd.DataFrame):
        yield from (("_".join(map(str, np.ravel([name]))), column) for name, column in frame.items())
    elif isinstance(frame, Mapping):
        yield from ((str(name), column) for name, column in frame.items())
    elif isinstance(wrapped := nw.from_native(frame), nw.DataFrame):
        table = wrapped.to_arrow()
        yield from zip(table.column_names, table.columns, strict=True)
    else:
        raise InputError(
            "An engine's rows have no order to match them by.", "Pass one table, and name its columns."
        )


def _cells(values: Any, description: str) -> Cells:
    """Convert the values to one cell per row. A row with several values becomes a list."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
        raise InputError(
            f"A {type(values).__name__} cannot be {description}.",
            "Give a list or an array, with a value for each row.",
        )
    if not isinstance(values, list | tuple | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        values = values.toarray() if hasattr(values, "toarray") else values
        if not isinstance(values, np.ma.MaskedArray):
            values = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
        values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
        if values.ndim not in (1, 2):
            raise InputError(f"The shape of {description} is {values.shape}.", "Give one row for each case.")
        if isinstance(values, np.ma.MaskedArray):
            return _masked_cells(values, description)
        if values.ndim == 2 and values.dtype != object:
            return from_python(values)
        values = values.tolist() if values.ndim == 2 else values
    if isinstance(getattr(getattr(values, "dtype", None), "categories", None), pd.IntervalIndex):
        values = pd.Categorical(values).rename_categories(str)
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return from_python([_plain(value) for value in values])
    row_types = (
        set(map(type, values)) if is_list(cells) and is_object_dtype(getattr(values, "dtype", object)) else ()
    )
    if any(issubclass(kind, np.ma.MaskedArray) for kind in row_types):
        return _with_masked_items(cells, values)
    return cells


def _masked_cells(values: np.ma.MaskedArray, description: str) -> Cells:
    """Convert a masked array of one or two dimensions. A masked value becomes a null."""
    if values.dtype.names:
        return _cells([*map(list, values.tolist())], description)
    data, hidden = np.asarray(values.data).ravel(), np.ma.getmaskarray(values).ravel()
    # The hidden data must not decide the type, so only the visible values are converted.
    visible = _cells(data[~hidden], description)
    cells = visible.take(pa.array(np.cumsum(~hidden) - 1, mask=hidden))
    if values.ndim == 1:
        return cells
    return pa.LargeListArray.from_arrays(np.arange(len(values) + 1) * values.shape[1], cells)


def _with_masked_items(cells: pa.ListArray, rows: Iterable[Any]) -> Cells:
    """Put nulls where the rows are masked, since Arrow reads a row's data and ignores its mask."""
    present = compress(rows, cells.is_valid().to_pylist())
    hidden = np.concatenate([np.ma.getmaskarray(row) for row in present])
    items = pc.if_else(hidden, None, cells.flatten())
    return pa.ListArray.from_arrays(cells.offsets, items, mask=cells.is_null())


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | set | frozenset | list):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else None if pd.isna(value) else value


@dataclass
class Columns:
    """A table under construction, from arrays that describe the same rows."""

    cells: dict[str, Cells] = field(default_factory=dict)
    reserved: set[str] = field(default_factory=set)
    """The names of models, which no other column may take."""
    first: tuple[str, int] | None = None
    """The description and the length of the first array."""
    indexed: tuple[str, pd.Index] | None = None

    def add(self, values: Any, name: str, description: str) -> list[str]:
        """Add an array under `name`, or a table's columns under their own names. Return their headers."""
        self._check_index(values, description)
        named = _columns_of(values) if is_frame(values) else [(name, values)]
        return [
            self._add(_cells(column, description), header.strip(), description) for header, column in named
        ]

    def add_model(self, values: Any, name: str) -> dict[str, str]:
        """Add a model's output. Map each new header to the one in the model's own table, if it is a table."""
        self.reserved.discard(name)
        if not is_frame(values):
            return dict.fromkeys(self.add(values, name, f"'{name}'"), "")
        self._check_index(values, f"'{name}'")
        return {
            self.add(column, f"{name}: {header}", f"'{name}'")[0]: header
            for header, column in _columns_of(values)
        }

    def add_table(self, table: Any) -> None:
        if isinstance(table, pd.DataFrame):
            self._check_index(table, "the table")
            for level, name in enumerate(table.index.names):
                if name is not None and name not in table.columns:
                    self.add(table.index.get_level_values(level), str(name), "the table")
        for header, column in _columns_of(table):
            self._check_index(column, description := f"'{header}'")
            if is_frame(column):
                self.add(column, header, description)
            else:
                self._add(_cells(column, description), header, description)

    def _add(self, cells: Cells, header: str, description: str) -> str:
        self.first = self.first or (description, len(cells))
        if len(cells) != self.first[1]:
            raise InputError(
                f"There are {self.first[1]:,} rows in {self.first[0]}, and {len(cells):,} in {description}.",
                "They must have the same length.",
            )
        free = unique_name(header.strip(), self.reserved.union(map(str.strip, self.cells)))
        if free == header.strip():
            free = header  # Intake trims it, and records it for the exported rule.
        self.cells[free] = cells
        return free

    def _check_index(self, values: Any, description: str) -> None:
        if not isinstance(values, pd.Series | pd.DataFrame):
            return
        first, index = self.indexed = self.indexed or (description, values.index)
        if not values.index.equals(index):
            reordered = len(index) == len(values) and index.is_unique and index.isin(values.index).all()
            if reordered:
                cause = f"The indexes of {first} and {description} have the same labels in a different order."
            else:
                cause = f"The indexes of {first} and {description} have different labels."
            raise InputError(
                cause, "Align them with .loc or .reindex, or pass .to_numpy() to match by position."
            )

    def check_classes_are_named(self, scores: list[str], truth: list[str]) -> None:
        """Reject a matrix of scores, other than log-probabilities, unless the classes are 0, 1, 2…"""
        one_class_a_row = len(truth) == 1 and not is_list(self.cells[truth[0]])
        vectors = [self.cells[name] for name in scores if is_list(self.cells[name]) and one_class_a_row]
        vectors = [vector for vector in vectors if (pc.max(pc.list_flatten(vector)).as_py() or 0) > 0]
        widths = [pc.unique(pc.list_value_length(vector)).to_pylist() for vector in vectors]
        classes = pc.unique(_items(self.cells[truth[0]])).drop_null().to_pylist() if vectors else []
        names = {
            str(int(label) if isinstance(label, bool) else label).removesuffix(".0") for label in classes
        }
        if [len(classes)] in widths and names != set(map(str, range(len(classes)))):
            raise InputError(
                "The scores do not say which class each column is for.",
                "Name them, as in pd.DataFrame(scores, columns=model.classes_), with the truth's index.",
            )

    def are_scores(self, output: str, truth: list[str]) -> bool:
        """Return whether a model's column holds scores, rather than predicted labels or values."""
        given, true = (_items(self.cells[name]) for name in (output, truth[0]))
        if not (pa.types.is_floating(given.type) or pa.types.is_integer(given.type)):
            return False
        values = pc.unique(given).drop_null().to_numpy(zero_copy_only=False)
        whole = np.array_equal(values, np.rint(values), equal_nan=True) and np.isfinite(values).all()
        if is_list(self.cells[output]):
            return not whole or not (is_list(self.cells[truth[0]]) or len(truth) > 1)
        if pa.types.is_floating(true.type) and not pc.all(pc.equal(true, pc.round(true))).as_py():
            return False
        classes = pc.unique(true).drop_null()
        if whole:
            return len(classes) <= 2 and len(values) > 2
        numeric = pa.types.is_floating(true.type) or pa.types.is_integer(true.type)
        names_a_class = output.rpartition(": ")[2] in classes.cast(pa.string()).to_pylist()
        return (
            len(classes) <= 2 or not numeric or names_a_class or bool(((values >= 0) & (values <= 1)).all())
        )


def _items(cells: Cells) -> Cells:
    cells = pc.list_flatten(cells) if is_list(cells) else cells
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
