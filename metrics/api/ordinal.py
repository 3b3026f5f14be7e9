"""The order of classes that an ordered pandas Categorical, Polars Enum or Arrow dictionary declares."""

from typing import Any

from metrics.api.labels import encode, format_labels


def declared_order(**columns: Any) -> list[Any] | None:
    """Return the order that the columns declare, with unused classes, or None if they declare none."""
    orders = [order for values in columns.values() for order in _orders(values)]
    if not orders:
        return None
    longest = max(orders, key=len)
    for order in orders:
        remaining = iter(longest)
        if not all(label in remaining for label in order):
            raise ValueError(
                f"The classes have conflicting orders: {format_labels(longest)} and {format_labels(order)}. "
                "Pass the correct order as labels."
            )
    known = set(longest)
    for name, values in columns.items():
        if unknown := [label for label in encode(values, name).classes if label not in known]:
            raise ValueError(
                f"{name} has classes that are not among the ordered categories: {format_labels(unknown)}. "
                "Pass all the classes, in order, as labels."
            )
    return longest


def _orders(values: Any) -> list[list[Any]]:
    """Return each order in a column or a one-column table. Every Arrow chunk has its own."""
    if hasattr(values, "columns") and len(values.columns) == 1:
        values = values.column(0) if hasattr(values, "column_names") else values[values.columns[0]]
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":
        return [list(dtype.categories)]  # type: ignore[union-attr]
    if hasattr(dtype, "pyarrow_dtype"):
        values = getattr(values, "array", values).__arrow_array__()
    if getattr(getattr(values, "type", None), "ordered", False):
        return [chunk.dictionary.to_pylist() for chunk in getattr(values, "chunks", [values])]
    return []
