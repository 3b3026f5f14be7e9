"""A program's arrays and tables as Arrow, which intake reads as it does any file."""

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
        raise InputError("There are no rows. Give a truth and a prediction for each case.")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return File(name, sink.getvalue().to_pybytes(), kind=kind)


def is_frame(value: Any) -> bool:
    if isinstance(value, pd.DataFrame):  # narwhals would refuse one with a header twice.
        return True
    return isinstance(nw.from_native(value, pass_through=True), nw.DataFrame | nw.LazyFrame)


def is_data(value: Any) -> bool:
    """As against the name of a column, or several. Those never repeat."""
    if isinstance(value, list | tuple | pd.Index):
        return not all(isinstance(each, str) for each in value) or len(set(value)) < len(value)
    return is_frame(value) or (isinstance(value, Sized) and not isinstance(value, str))


def _columns_of(frame: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(frame, pd.DataFrame):
        yield from (("_".join(map(str, np.ravel([name]))), each) for name, each in frame.items())
    elif isinstance(frame, Mapping):
        yield from ((str(name), each) for name, each in frame.items())
    elif isinstance(wrapped := nw.from_native(frame), nw.DataFrame):
        table = wrapped.to_arrow()
        yield from zip(table.column_names, table.columns, strict=True)
    else:
        raise InputError(
            "An engine's rows have no order to match them by. Pass one table, and name its columns."
        )


def _cells(values: Any, what: str) -> Cells:
    """One for each row; a list, where a row has several values."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
        raise InputError(
            f"A {type(values).__name__} cannot be {what}. Give a list or an array, with a value for each row."
        )
    if not isinstance(values, list | tuple | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        values = values.toarray() if hasattr(values, "toarray") else values
        if not isinstance(values, np.ma.MaskedArray):
            values = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
        values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
        if values.ndim not in (1, 2):
            raise InputError(f"{what} has the shape {values.shape}. Give one row for each case.")
        if isinstance(values, np.ma.MaskedArray):
            return _masked_cells(values, what)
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


def _masked_cells(values: np.ma.MaskedArray, what: str) -> Cells:
    """Convert a masked array of one or two dimensions. A masked value becomes a null."""
    if values.dtype.names:
        return _cells([*map(list, values.tolist())], what)
    data, hidden = np.asarray(values.data).ravel(), np.ma.getmaskarray(values).ravel()
    # The hidden data must not decide the type, so only the visible values are converted.
    visible = _cells(data[~hidden], what)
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
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else None if pd.isna(value) else value


@dataclass
class Columns:
    """Arrays side by side. They must be about the same rows."""

    cells: dict[str, Cells] = field(default_factory=dict)
    reserved: set[str] = field(default_factory=set)
    """The names of models, which no other column may take."""
    first: tuple[str, int] | None = None
    """What the first is called, and its length."""
    indexed: tuple[str, pd.Index] | None = None

    def add(self, values: Any, name: str, what: str) -> list[str]:
        """An array under that name, or a table under its own. Gives the headers that they get."""
        self._check_index(values, what)
        named = _columns_of(values) if is_frame(values) else [(name, values)]
        return [self._add(_cells(each, what), header, what) for header, each in named]

    def add_model(self, values: Any, name: str) -> dict[str, str]:
        """Gives its headers, each with the one that it has in the model's own table, if that is a table."""
        self.reserved.discard(name)
        if not is_frame(values):
            return dict.fromkeys(self.add(values, name, f"'{name}'"), "")
        self._check_index(values, f"'{name}'")
        return {self.add(each, f"{name}: {own}", f"'{name}'")[0]: own for own, each in _columns_of(values)}

    def add_table(self, table: Any) -> None:
        if isinstance(table, pd.DataFrame):
            self._check_index(table, "the table")
            for at, name in enumerate(table.index.names):
                if name is not None and name not in table.columns:
                    self.add(table.index.get_level_values(at), str(name), "the table")
        for header, each in _columns_of(table):
            self.add(each, header, f"'{header}'")

    def _add(self, cells: Cells, header: str, what: str) -> str:
        self.first = self.first or (what, len(cells))
        if len(cells) != self.first[1]:
            raise InputError(
                f"There are {self.first[1]:,} rows in {self.first[0]}, and {len(cells):,} in {what}. "
                "Give one of each for every case."
            )
        free = unique_name(header.strip(), self.reserved.union(self.cells))
        self.cells[free] = cells
        return free

    def _check_index(self, values: Any, what: str) -> None:
        if not isinstance(values, pd.Series | pd.DataFrame):
            return
        first, index = self.indexed = self.indexed or (what, values.index)
        if not values.index.equals(index):
            reordered = len(index) == len(values) and index.is_unique and index.isin(values.index).all()
            how = "has the same labels in another order" if reordered else "has other labels"
            raise InputError(
                f"The indexes disagree: that of {what} {how} than that of {first}. Line them up with "
                ".loc or .reindex; or, if the rows do match by position, pass .to_numpy()."
            )

    def check_classes_are_named(self, scores: list[str], truth: list[str]) -> None:
        """Position says nothing of classes other than 0, 1, 2... Log-probabilities have no classes."""
        one_class_a_row = len(truth) == 1 and not is_list(self.cells[truth[0]])
        vectors = [self.cells[name] for name in scores if is_list(self.cells[name]) and one_class_a_row]
        vectors = [each for each in vectors if (pc.max(pc.list_flatten(each)).as_py() or 0) > 0]
        widths = [pc.unique(pc.list_value_length(each)).to_pylist() for each in vectors]
        classes = pc.unique(_items(self.cells[truth[0]])).drop_null().to_pylist() if vectors else []
        names = {str(each * 1).removesuffix(".0") for each in classes}
        if [len(classes)] in widths and names != set(map(str, range(len(classes)))):
            raise InputError(
                "The scores do not say which class each column is for. Name them, as in "
                "pd.DataFrame(scores, columns=model.classes_), with the truth's index if it has one."
            )

    def are_scores(self, output: str, truth: list[str]) -> bool:
        """Whether a model's column holds scores, rather than answers of the truth's own kind."""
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
            return len(classes) <= 2 < len(values)
        numeric = pa.types.is_floating(true.type) or pa.types.is_integer(true.type)
        names_a_class = output.rpartition(": ")[2] in classes.cast(pa.string()).to_pylist()
        return (
            len(classes) <= 2 or not numeric or names_a_class or bool(((values >= 0) & (values <= 1)).all())
        )


def _items(cells: Cells) -> Cells:
    cells = pc.list_flatten(cells) if is_list(cells) else cells
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
