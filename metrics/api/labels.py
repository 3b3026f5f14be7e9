"""Labels of any type as integer codes, and which of two classes is the positive one."""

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
    is_missing,
    missing,
    refuse_masked,
    same_length,
)

_MANY, _HASH_BITS = 10_000, 20


class Encoded(NamedTuple):
    classes: list[Any]
    """The distinct labels, sorted."""
    codes: np.ndarray

    def among(self, classes: Sequence[Any], name: str = "y_true") -> np.ndarray:
        """Each row's position in another list of classes."""
        if self.classes == list(classes[: len(self.classes)]):
            return self.codes
        places = {label: place for place, label in enumerate(classes)}
        if unknown := [label for label in self.classes if label not in places]:
            raise ValueError(f"{name} has classes missing from labels: {listing(unknown)}. Add them.")
        return np.array([places[label] for label in self.classes])[self.codes]


def encode(values: Any, name: str) -> Encoded:
    """Sorting a million labels is what makes metrics slow, so integers are counted and text is hashed."""
    if isinstance(values, list) and values and isinstance(values[0], str):
        return _encode_objects(values, name)
    if encoded := _encode_series(values, name):
        return encoded
    array = as_array(values, name)
    if array.dtype.kind == "U" and (encoded := _encode_text(array)):
        return encoded
    if array.dtype.kind == "f":
        array = as_numbers(array, name)
        if np.abs(array).max() < 2**53 and (array == (whole := array.astype(np.int64))).all():
            array = whole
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
    """pandas codes its own text without making a Python string of each row. Faults are left to the rest."""
    if not (hasattr(values, "factorize") and values.dtype.kind in "OU" and len(values) >= _MANY):
        return None
    with suppress(TypeError):
        codes, distinct = values.factorize()
        if codes.min() >= 0:
            classes, places = encode(np.asarray(distinct), name)
            return Encoded(classes, places[codes])
    return None


def _encode_text(array: np.ndarray) -> Encoded | None:
    """Hashes all the rows at once. None where two labels turn out to share a hash."""
    if len(array) < _MANY or not array.itemsize:
        return None
    letters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
    factors = np.random.default_rng(0).integers(2**32, size=letters.shape[1], dtype=np.uint32)
    hashes = (np.einsum("ij,j->i", letters, factors) >> (32 - _HASH_BITS)).astype(np.intp)
    table = np.zeros(2**_HASH_BITS, dtype=np.intp)
    table[hashes] = np.arange(1, len(array) + 1)
    examples = table[np.flatnonzero(table)] - 1
    examples = examples[np.argsort(array[examples])]
    table[hashes[examples]] = np.arange(len(examples))
    codes, known = table[hashes], letters[examples]
    parts = (slice(start, start + _MANY) for start in range(0, len(array), _MANY))
    is_right = all(np.array_equal(known.take(codes[part], axis=0), letters[part]) for part in parts)
    return Encoded(array[examples].tolist(), codes) if is_right else None


def _encode_objects(labels: list[Any], name: str) -> Encoded:
    seen: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(seen.__getitem__, labels), np.intp, len(labels))
    except TypeError:
        refuse_masked(labels, name)
        raise ValueError(
            f"{name} contains lists or sets. Pass an indicator matrix with one 0/1 column per label."
        ) from None
    if any(map(is_missing, seen)):
        raise missing(name, next(row for row, label in enumerate(labels) if is_missing(label)))
    classes = in_order(seen, name)
    return Encoded(classes, np.argsort([seen[label] for label in classes])[codes])


def encode_classes(values: Any, name: str) -> Encoded:
    """Like `encode`, but it refuses scores that were passed in place of classes."""
    encoded = encode(values, name)
    for label in encoded.classes:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"{name} has continuous values such as {label!r}, but class labels are expected. "
                "Apply a threshold first, or check the order of the arguments."
            )
    return encoded


def in_order(labels: Iterable[Any], where: str) -> list[Any]:
    distinct = set(labels)
    try:
        return sorted(distinct)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(
            f"The labels in {where} have mixed types ({kinds}). Convert them to one type."
        ) from None


def chosen_labels(labels: Any) -> list[Any]:
    """The `labels` argument, as a list without repeats."""
    chosen = as_array(labels, "labels").tolist()
    if len(set(chosen)) < len(chosen):
        raise ValueError("labels contains duplicates. List each class once.")
    return chosen


def listing(labels: Sequence[Any]) -> str:
    shown = ", ".join(map(repr, labels[:6]))
    return shown if len(labels) <= 6 else f"{shown} and {len(labels) - 6:,} more"


def as_indicators(array: np.ndarray, name: str) -> np.ndarray:
    """A multilabel table of 0 and 1, as booleans."""
    if array.dtype.kind == "b":
        return array
    numbers = array if array.dtype.kind in "iu" else as_numbers(array, name, table=True)
    ones = numbers == 1
    if not (ones | (numbers == 0)).all():
        raise ValueError(
            f"{name} has several columns, so it must be a label indicator matrix of only 0 and 1."
        )
    return ones


def positive_class(classes: Sequence[Any], pos_label: Any, *, else_greater: bool = False) -> Any:
    """The positive one of at most two classes. Unasked it is 1 beside 0 or -1, or maybe the greater."""
    if len(classes) > 2:
        raise ValueError(
            f"Expected two classes, but found {len(classes):,}: {listing(classes)}. "
            "For one-vs-rest, pass y_true == label."
        )
    if pos_label is None:
        if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
            return 1
        if else_greater and len(classes) == 2:
            return max(classes)
        raise ValueError(f"The classes are {listing(classes)}. Set pos_label to the positive class.")
    # Beside a single class, an absent pos_label is the other class, provided that it is of the same kind.
    could_be_absent = len(classes) == 1 and isinstance(pos_label, str) == isinstance(classes[0], str)
    if pos_label not in classes and not could_be_absent:
        raise ValueError(
            f"pos_label is {pos_label!r}, but the classes are {listing(classes)}. Pass one of them."
        )
    return pos_label


def scored_rows(
    truth: Encoded, positive: Any, scores: np.ndarray, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """What a binary summary takes: which rows are positive, their scores and their weights."""
    same_length(truth.codes, scores, "y_true", "the score array")
    code = truth.classes.index(positive) if positive in truth.classes else -1
    return truth.codes == code, scores, as_weights(sample_weight, scores)


def column_codes(y_true: Any, y_score: Any, scores: np.ndarray, labels: Any) -> np.ndarray:
    """Each row's true column: by `labels`, else by the columns' own names, else by sorted class."""
    truth = encode_classes(y_true, "y_true")
    same_length(truth.codes, scores, "y_true", "the score matrix")
    headers = list(getattr(y_score, "columns", ()))
    if labels is not None:
        classes = chosen_labels(labels)
    else:
        classes = headers if set(truth.classes) <= set(headers) else truth.classes
    if len(classes) != scores.shape[1]:
        raise ValueError(
            f"There are {scores.shape[1]:,} score columns for {len(classes):,} classes "
            f"({listing(classes)}). Pass the class of each column in labels."
        )
    return truth.among(classes)
