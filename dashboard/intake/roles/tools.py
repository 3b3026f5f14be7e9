"""Conventions of the tools that write prediction files, where a header alone would be misleading."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class ToolConvention:
    name: str
    signature: tuple[str, ...] = ()
    """A table with all these headers was written by this tool."""
    truth: str | None = None
    """The truth's header. If None, the truth comes just before the first column of `signature`."""
    is_ambiguous: bool = False
    """The signature is common elsewhere, so it counts only if its column is associated with the truth."""
    diagnostic: str | None = None
    """The header of a column that is neither a truth nor a prediction."""
    default_header: str | None = None
    """The header that the tool gives to an unnamed array."""
    label_and_confidence: tuple[str, str] | None = None
    """The headers of a predicted label and its confidence, which look like a truth and a score."""


TOOL_CONVENTIONS = (
    ToolConvention("PyCaret", ("prediction_label",)),
    ToolConvention("PyCaret 2", ("Label",), is_ambiguous=True),
    ToolConvention("OpenML", ("row_id", "prediction", "correct"), truth="correct"),
    ToolConvention("broom", diagnostic=".hat"),
    ToolConvention("pandas", default_header="0"),
    ToolConvention("Hugging Face", label_and_confidence=("label", "score")),
)


def matching_conventions(headers: Collection[str]) -> list[ToolConvention]:
    """Return the conventions of the tools whose signature is among these headers."""
    return [tool for tool in TOOL_CONVENTIONS if tool.signature and {*tool.signature}.issubset(headers)]


def is_diagnostic(header: str) -> bool:
    return any(header == tool.diagnostic for tool in TOOL_CONVENTIONS)


def is_default_header(header: str) -> bool:
    return any(header == tool.default_header for tool in TOOL_CONVENTIONS)


def are_label_and_confidence(*headers: str) -> bool:
    return any(headers == tool.label_and_confidence for tool in TOOL_CONVENTIONS)
