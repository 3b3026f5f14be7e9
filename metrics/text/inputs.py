"""Input validation for the text metrics."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import is_missing, reject_masked

MAX_CHARACTERS = 200_000

References = Iterable[str | Iterable[str | None]]


class TextTooLong(ValueError):
    """A text exceeds the length limit. `row` is its zero-based index."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return self.message_for_row(self.row + 1)

    def message_for_row(self, row: int) -> str:
        """Return the message with the given row number, for callers that number rows differently."""
        return f"Row {row} has {self.problem}. Split it into shorter texts, or remove that row."


def one_per_row(values: Any, name: str) -> list[Any]:
    """Return the rows of a list, an array, or a pandas Series or DataFrame."""
    if isinstance(values, str | bytes | Mapping | set) or not np.iterable(values):
        raise ValueError(f"{name} must be a list with one entry per row, even for a single row.")
    rows = list(values.to_numpy() if hasattr(values, "to_numpy") else values)
    if not rows:
        raise ValueError(f"{name} is empty. Pass at least one row.")
    return rows


def checked_texts(references: References, candidates: Iterable[str]) -> tuple[list[list[str]], list[str]]:
    """Validate the texts, and return each row's non-blank references and its candidate (possibly empty)."""
    reference_lists, outputs = one_per_row(references, "references"), one_per_row(candidates, "candidates")
    if len(reference_lists) != len(outputs):
        raise ValueError(
            f"references has {len(reference_lists):,} rows and candidates has {len(outputs):,}. "
            "Pass one reference, or one list of references, per candidate."
        )
    reference_lists = [
        _references_of(row, row_references) for row, row_references in enumerate(reference_lists)
    ]
    for row, (row_references, output) in enumerate(zip(reference_lists, outputs, strict=True)):
        if not isinstance(output, str):
            raise ValueError(
                f"The candidate in row {row + 1} is {_describe_type(output)}, not a string. "
                "Pass each candidate as one string, and an empty output as ''."
            )
        check_length(row, max(len(output), *map(len, row_references)))
    return reference_lists, outputs


def check_length(row: int, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise TextTooLong(row, f"a text of {characters:,} characters, but the limit is {MAX_CHARACTERS:,}")


def checked_weight(weight: ArrayLike, size: int, name: str) -> np.ndarray:
    reject_masked(weight, name)
    try:
        values = np.asarray(weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must contain numbers.") from None
    if values.shape != (size,):
        raise ValueError(f"{name} must contain {size:,} numbers, but its shape is {values.shape}.")
    if not np.all(np.isfinite(values) & (values >= 0)):
        raise ValueError(f"{name} must contain finite, non-negative numbers.")
    return values


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    if isinstance(value, float) or value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def _references_of(row: int, row_references: Any) -> list[str]:
    texts = (
        [row_references]
        if isinstance(row_references, str | bytes) or not np.iterable(row_references)
        else list(row_references)
    )
    for text in texts:
        if not isinstance(text, str) and not is_missing(text):
            raise ValueError(
                f"A reference in row {row + 1} is {_describe_type(text)}, not a string. "
                "Pass one string, or a list of strings, per row."
            )
    non_blank = [text for text in texts if isinstance(text, str) and text.strip()]
    if not non_blank:
        raise ValueError(f"Row {row + 1} has only blank references. Remove that row.")
    return non_blank


def _describe_type(value: object) -> str:
    return "missing" if is_missing(value) else f"of type {type(value).__name__}"
