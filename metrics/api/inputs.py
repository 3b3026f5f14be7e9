"""Input validation: convert array-likes to clean arrays, or raise a ValueError that explains why not."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def as_array(values: Any, name: str, *, table: bool = False) -> np.ndarray:
    """Convert to a 1D array, or to 1D or 2D if `table` is true. A single column becomes 1D."""
    if hasattr(values, "toarray"):
        values = values.toarray()
    if hasattr(values, "chunks") and hasattr(values, "null_count") and values.null_count:
        values = values.to_pylist()  # Otherwise Arrow converts a dictionary's null to some category.
    is_list = isinstance(values, list | tuple)
    try:
        array = np.asarray(
            values, dtype=object if is_list and values and isinstance(values[0], str) else None
        )
    except ValueError:
        raise ValueError(
            f"The rows of {name} have different lengths. Pass the same number of values in each row."
        ) from None
    if not is_list or array.ndim > 1:  # In a flat list, a masked value stays visible as a missing one.
        reject_masked(values, name)
    if is_list and array.dtype.kind in "US":
        array = np.asarray(values, dtype=object)  # numpy would convert numbers and NaN to strings.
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


def reject_masked(values: Any, name: str) -> None:
    """Raise for a masked array, or a list of them, because `np.asarray` would expose the hidden data."""
    parts = values if isinstance(values, list | tuple) else [values]
    if not any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, parts))):
        return
    masks = (np.ma.getmaskarray(part) for part in parts if isinstance(part, np.ma.MaskedArray))
    # Read as bytes, since the mask of a structured array has fields.
    if any(np.frombuffer(mask.tobytes(), bool).any() for mask in masks):
        raise ValueError(f"{name} has masked values. Remove those rows first.")


def as_numbers(values: Any, name: str, *, table: bool = False, infinite: bool = False) -> np.ndarray:
    """Convert to a float64 array with no missing values."""
    array = as_array(values, name, table=table)
    if array.dtype.kind not in "biuf":
        for index, value in enumerate(array.flat):
            if is_missing(value):
                raise missing_value_error(name, _row(array, index))
            if isinstance(value, str | bytes | complex | np.ndarray) or not hasattr(value, "__float__"):
                raise ValueError(f"{name} has {value!r} at position {_row(array, index)}. Pass numbers.")
    numbers = array.astype(np.float64, copy=False)
    if (is_nan := np.isnan(numbers)).any():
        raise missing_value_error(name, _row(numbers, int(is_nan.argmax())))
    if not infinite and (is_infinite := np.isinf(numbers)).any():
        row = _row(numbers, int(is_infinite.argmax()))
        raise ValueError(f"{name} is infinite at position {row}. Pass finite numbers, or remove that row.")
    return numbers


def as_weights(values: ArrayLike | None, rows: np.ndarray, name: str = "sample_weight") -> np.ndarray | None:
    """Validate one non-negative weight for each of `rows`."""
    if values is None:
        return None
    weights = as_numbers(values, name)
    check_same_length(rows, weights, "y_true", name)
    if weights.min() < 0:
        raise ValueError(f"{name} is negative at position {weights.argmin()}. Pass non-negative weights.")
    if not weights.any():
        raise ValueError(f"Every {name} is 0. At least one must be positive.")
    return weights


def total_weight(sample_weight: ArrayLike | None, rows: ArrayLike) -> float:
    """Return the total weight of the rows, which converts a mean to a sum for `normalize=False`."""
    truth = as_array(rows, "y_true", table=True)
    weights = as_weights(sample_weight, truth)
    return float(len(truth) if weights is None else weights.sum())


def is_missing(value: object) -> bool:
    """Return whether the value is None, NaN, NaT, pandas' NA or masked."""
    same = value == value
    if same is True or same is np.True_:
        return value is None
    return same is np.ma.masked or not isinstance(value, np.ndarray)


def missing_value_error(name: str, row: int) -> ValueError:
    return ValueError(
        f"{name} has a missing value (NaN or None) at position {row}. Remove or fill missing values first."
    )


def _row(array: np.ndarray, flat_position: int) -> int:
    return flat_position // (array.size // len(array))


def check_same_length(first: np.ndarray, second: np.ndarray, first_name: str, second_name: str) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"Inconsistent lengths: {first_name} has {len(first):,} rows and {second_name} has "
            f"{len(second):,}. Pass the same rows in both."
        )


def check_same_shape(first: np.ndarray, second: np.ndarray, first_name: str, second_name: str) -> None:
    check_same_length(first, second, first_name, second_name)
    if first.shape != second.shape:
        raise ValueError(
            f"Inconsistent shapes: {first_name} is {first.shape} and {second_name} is {second.shape}. "
            "Pass the same columns in both."
        )


def check_option(value: object, options: Collection[object], name: str) -> None:
    if not any(isinstance(value, type(option)) and value == option for option in options):
        raise ValueError(f"Invalid {name} {value!r}. Use one of {', '.join(map(repr, options))}.")
