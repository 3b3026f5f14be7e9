"""Label encoding, and selection of the positive class."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from metrics.api.inputs import (
    as_array,
    as_numbers,
    as_weights,
    check_same_length,
    is_missing,
    missing_value_error,
    reject_masked,
)

_LARGE_INPUT, _HASH_BITS = 10_000, 20


class Encoded(NamedTuple):
    classes: list[Any]
    """The distinct labels, sorted."""
    codes: np.ndarray

    def codes_in(self, classes: Sequence[Any], name: str = "y_true") -> np.ndarray:
        """Return each row's index in another list of classes."""
        if self.classes == list(classes[: len(self.classes)]):
            return self.codes
        indices = {label: index for index, label in enumerate(classes)}
        if unknown := [label for label in self.classes if label not in indices]:
            raise ValueError(f"{name} has classes missing from labels: {format_labels(unknown)}. Add them.")
        return np.array([indices[label] for label in self.classes])[self.codes]


def encode(values: Any, name: str) -> Encoded:
    """Encode labels as integers. Sorting all rows is slow, so integers are counted and strings are hashed."""
    if isinstance(values, list) and values and isinstance(values[0], str):
        return _encode_objects(values, name)
    if encoded := _encode_series(values, name):
        return encoded
    array = as_array(values, name)
    if array.dtype.kind == "U" and (encoded := _encode_text(array)):
        return encoded
    if array.dtype.kind == "f":
        array = as_numbers(array, name)
        if np.abs(array).max() < 2**53 and (array == (integers := array.astype(np.int64))).all():
            array = integers
    if array.dtype.kind in "biu":
        low, high = int(array.min()), int(array.max())
        if high - low <= len(array) and high < 2**63:
            return _encode_range(array.astype(np.intp, copy=False), low, high)
    if array.dtype.kind in "iuf":
        classes, codes = np.unique(array, return_inverse=True)
        return Encoded(classes.tolist(), codes)
    return _encode_objects(array.tolist(), name)


def _encode_range(array: np.ndarray, low: int, high: int) -> Encoded:
    codes = array - low if low else array
    if high - low > 1 and not (seen := np.bincount(codes) > 0).all():
        return Encoded((np.flatnonzero(seen) + low).tolist(), (np.cumsum(seen) - 1)[codes])
    return Encoded(list(range(low, high + 1)), codes)


def _encode_series(values: Any, name: str) -> Encoded | None:
    """Encode a large pandas string column with `factorize`, or return None to use the general path."""
    if not (hasattr(values, "factorize") and values.dtype.kind in "OU" and len(values) >= _LARGE_INPUT):
        return None
    with suppress(TypeError):
        codes, distinct = values.factorize()
        if codes.min() >= 0:
            classes, indices = encode(np.asarray(distinct), name)
            return Encoded(classes, indices[codes])
    return None


def _encode_text(array: np.ndarray) -> Encoded | None:
    """Encode strings with a vectorised hash. Return None if the array is small or two labels collide."""
    if len(array) < _LARGE_INPUT or not array.itemsize:
        return None
    code_points = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
    factors = np.random.default_rng(0).integers(2**32, size=code_points.shape[1], dtype=np.uint32)
    hashes = (np.einsum("ij,j->i", code_points, factors) >> (32 - _HASH_BITS)).astype(np.intp)
    table = np.zeros(2**_HASH_BITS, dtype=np.intp)
    table[hashes] = np.arange(1, len(array) + 1)
    representatives = table[np.flatnonzero(table)] - 1
    representatives = representatives[np.argsort(array[representatives])]
    table[hashes[representatives]] = np.arange(len(representatives))
    codes, known = table[hashes], code_points[representatives]
    parts = (slice(start, start + _LARGE_INPUT) for start in range(0, len(array), _LARGE_INPUT))
    no_collisions = all(np.array_equal(known.take(codes[part], axis=0), code_points[part]) for part in parts)
    return Encoded(array[representatives].tolist(), codes) if no_collisions else None


def _encode_objects(labels: list[Any], name: str) -> Encoded:
    seen: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(seen.__getitem__, labels), np.intp, len(labels))
    except TypeError:
        reject_masked(labels, name)
        raise ValueError(
            f"{name} contains lists or sets. Pass an indicator matrix with one 0/1 column per label."
        ) from None
    if any(map(is_missing, seen)):
        raise missing_value_error(name, next(row for row, label in enumerate(labels) if is_missing(label)))
    classes = sorted_labels(seen, name)
    return Encoded(classes, np.argsort([seen[label] for label in classes])[codes])


def encode_classes(values: Any, name: str) -> Encoded:
    """Encode class labels, rejecting continuous scores that were passed by mistake."""
    encoded = encode(values, name)
    for label in encoded.classes:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"{name} has continuous values such as {label!r}, but class labels are expected. "
                "Apply a threshold first, or check the order of the arguments."
            )
    return encoded


def sorted_labels(labels: Iterable[Any], where: str) -> list[Any]:
    distinct = set(labels)
    try:
        return sorted(distinct)
    except TypeError:
        type_names = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(
            f"The labels in {where} have mixed types ({type_names}). Convert them to one type."
        ) from None


def check_labels(labels: Any) -> list[Any]:
    """Return the `labels` argument as a list, rejecting duplicates."""
    chosen = as_array(labels, "labels").tolist()
    if len(set(chosen)) < len(chosen):
        raise ValueError("labels contains duplicates. List each class once.")
    return chosen


def format_labels(labels: Sequence[Any]) -> str:
    shown = ", ".join(map(repr, labels[:6]))
    return shown if len(labels) <= 6 else f"{shown} and {len(labels) - 6:,} more"


def as_indicators(array: np.ndarray, name: str) -> np.ndarray:
    """Convert a 0/1 label indicator matrix to booleans."""
    if array.dtype.kind == "b":
        return array
    numbers = array if array.dtype.kind in "iu" else as_numbers(array, name, table=True)
    ones = numbers == 1
    if not (ones | (numbers == 0)).all():
        raise ValueError(
            f"{name} has several columns, so it must be a label indicator matrix of only 0 and 1."
        )
    return ones


def positive_class(classes: Sequence[Any], pos_label: Any, *, default_to_greater: bool = False) -> Any:
    """Return the positive class. The default is 1 for labels {0, 1} or {-1, 1}, or optionally the greater."""
    if len(classes) > 2:
        raise ValueError(
            f"Expected two classes, but found {len(classes):,}: {format_labels(classes)}. "
            "For one-vs-rest, pass y_true == label."
        )
    if pos_label is None:
        if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
            return 1
        if default_to_greater and len(classes) == 2:
            return max(classes)
        raise ValueError(f"The classes are {format_labels(classes)}. Set pos_label to the positive class.")
    # If only one class occurs, pos_label can be the absent class, provided that its type is compatible.
    could_be_absent = len(classes) == 1 and isinstance(pos_label, str) == isinstance(classes[0], str)
    if pos_label not in classes and not could_be_absent:
        raise ValueError(
            f"pos_label is {pos_label!r}, but the classes are {format_labels(classes)}. Pass one of them."
        )
    return pos_label


def binary_inputs(
    truth: Encoded, positive: Any, scores: np.ndarray, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the inputs of a binary summary: a mask of the positives, the scores and the weights."""
    check_same_length(truth.codes, scores, "y_true", "the score array")
    code = truth.classes.index(positive) if positive in truth.classes else -1
    return truth.codes == code, scores, as_weights(sample_weight, scores)


def column_codes(y_true: Any, y_score: Any, scores: np.ndarray, labels: Any) -> np.ndarray:
    """Return the index of each row's true column, using `labels`, column names or sorted class order."""
    truth = encode_classes(y_true, "y_true")
    check_same_length(truth.codes, scores, "y_true", "the score matrix")
    headers = list(getattr(y_score, "columns", ()))
    if labels is not None:
        classes = check_labels(labels)
    else:
        classes = headers if set(truth.classes) <= set(headers) else truth.classes
    if len(classes) != scores.shape[1]:
        raise ValueError(
            f"There are {scores.shape[1]:,} score columns for {len(classes):,} classes "
            f"({format_labels(classes)}). Pass the class of each column in labels."
        )
    return truth.codes_in(classes)
