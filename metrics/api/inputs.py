"""Whatever the caller passes, as clean arrays, or a ValueError that names the cause."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def as_array(values: Any, name: str, *, table: bool = False) -> np.ndarray:
    """One value a row, or with `table` maybe several. A single column is the same as a flat list."""
    if hasattr(values, "toarray"):
        values = values.toarray()
    if hasattr(values, "chunks") and hasattr(values, "null_count") and values.null_count:
        values = values.to_pylist()  # Arrow would give numpy some category for a null in a dictionary.
    listed = isinstance(values, list | tuple)
    try:
        array = np.asarray(values, dtype=object if listed and values and isinstance(values[0], str) else None)
    except ValueError:
        raise ValueError(
            f"The rows of {name} have different lengths. Pass the same number of values in each row."
        ) from None
    if not listed or array.ndim > 1:  # In a flat list, a masked value stays visible as a missing one.
        refuse_masked(values, name)
    if listed and array.dtype.kind in "US":
        array = np.asarray(values, dtype=object)  # numpy would turn the 1 and the NaN beside text into text.
    if array.ndim == 0:
        raise ValueError(f"{name} is a {type(values).__name__}. Pass a list or array with one value per row.")
    if not array.size:
        raise ValueError(f"{name} is empty. Pass at least one row.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim > 1 + table:
        expected = "a 1D or 2D array" if table else "a 1D array"
        raise ValueError(f"{name} has shape {array.shape}. Pass {expected}.")
    return array


def refuse_masked(values: Any, name: str) -> None:
    """Raise for a masked array, or a list of them, because `np.asarray` would expose the hidden data."""
    parts = values if isinstance(values, list | tuple) else [values]
    if not any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, parts))):
        return
    masks = (np.ma.getmaskarray(part) for part in parts if isinstance(part, np.ma.MaskedArray))
    # Read as bytes, since the mask of a structured array has fields.
    if any(np.frombuffer(mask.tobytes(), bool).any() for mask in masks):
        raise ValueError(f"{name} has masked values. Remove those rows first.")


def as_numbers(values: Any, name: str, *, table: bool = False, infinite: bool = False) -> np.ndarray:
    """As float64, with nothing missing."""
    array = as_array(values, name, table=table)
    if array.dtype.kind not in "biuf":
        for place, value in enumerate(array.flat):
            if is_missing(value):
                raise missing(name, _row(array, place))
            if isinstance(value, str | bytes | complex | np.ndarray) or not hasattr(value, "__float__"):
                raise ValueError(f"{name} has {value!r} at position {_row(array, place)}. Pass numbers.")
    numbers = array.astype(np.float64, copy=False)
    if (gaps := np.isnan(numbers)).any():
        raise missing(name, _row(numbers, int(gaps.argmax())))
    if not infinite and (endless := np.isinf(numbers)).any():
        row = _row(numbers, int(endless.argmax()))
        raise ValueError(f"{name} is infinite at position {row}. Pass finite numbers, or remove that row.")
    return numbers


def as_weights(given: ArrayLike | None, rows: np.ndarray, name: str = "sample_weight") -> np.ndarray | None:
    """A weight of 0 or more for each of `rows`."""
    if given is None:
        return None
    weights = as_numbers(given, name)
    same_length(rows, weights, "y_true", name)
    if weights.min() < 0:
        raise ValueError(f"{name} is negative at position {weights.argmin()}. Pass non-negative weights.")
    if not weights.any():
        raise ValueError(f"Every {name} is 0. At least one must be positive.")
    return weights


def total_weight(sample_weight: ArrayLike | None, rows: ArrayLike) -> float:
    """What turns a mean over the rows into a sum, for `normalize=False`."""
    truth = as_array(rows, "y_true", table=True)
    weights = as_weights(sample_weight, truth)
    return float(len(truth) if weights is None else weights.sum())


def is_missing(value: object) -> bool:
    """None, and whatever does not plainly equal itself: NaN, NaT, pandas' NA and a masked value."""
    same = value == value
    if same is True or same is np.True_:
        return value is None
    return same is np.ma.masked or not isinstance(value, np.ndarray)


def missing(name: str, row: int) -> ValueError:
    return ValueError(
        f"{name} has a missing value (NaN or None) at position {row}. Remove or fill missing values first."
    )


def _row(array: np.ndarray, flat_position: int) -> int:
    return flat_position // (array.size // len(array))


def same_length(first: np.ndarray, second: np.ndarray, first_name: str, second_name: str) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"Inconsistent lengths: {first_name} has {len(first):,} rows and {second_name} has "
            f"{len(second):,}. Pass the same rows in both."
        )


def same_shape(first: np.ndarray, second: np.ndarray, first_name: str, second_name: str) -> None:
    same_length(first, second, first_name, second_name)
    if first.shape != second.shape:
        raise ValueError(
            f"Inconsistent shapes: {first_name} is {first.shape} and {second_name} is {second.shape}. "
            "Pass the same columns in both."
        )


def one_of(value: object, options: Collection[object], name: str) -> None:
    if not any(isinstance(value, type(option)) and value == option for option in options):
        raise ValueError(f"Invalid {name} {value!r}. Use one of {', '.join(map(repr, options))}.")
