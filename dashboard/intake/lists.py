"""Parsing of lists that Python, numpy, JSON, R or Spark wrote into a single cell."""

import ast
import json
import re
import warnings

from dashboard.intake.limits import MAX_COLUMNS
from dashboard.intake.parsing import PLAIN_NUMBER

Items = list[str | float]

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BRACKETS = re.compile(
    r"(?:(?:array|tensor|DenseVector|frozenset)\()?[\[{](.*)[\]}](?:(?:, ?\w+=[^\[\]]*)?\))?"
    r"|(?:c|set|WrappedArray)\((.*)\)|\((.*,.*|)\)",
    re.DOTALL,
)
_SPARSE = re.compile(r"\(([0-9]{1,9}), ?\[([0-9, ]*)\], ?\[([^\[\]]*)\]\)")
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({QUOTED}|[^()]*)\)")
_BETWEEN_COMMAS = re.compile(rf"\s*({QUOTED}|[^,\s][^,]*)")
_BETWEEN_SPACES = re.compile(rf"({QUOTED}|\S+)")
_NUMBER = re.compile(rf"(?![-+]?0[0-9])(?:{PLAIN_NUMBER}|nan|NaN)")


def parse_list(text: str) -> Items | None:
    """Parse `[0.2, 0.8]`, `[0.2 0.8]`, `{'a', 'b'}` or Spark's `(2,[1],[0.8])`. Return None otherwise."""
    text = text.strip()
    if not text.endswith(("]", ")", "}")):
        return None
    if sparse := _SPARSE.fullmatch(text):
        positions = [int(index[:9]) for index in sparse[2].replace(",", " ").split()]
        return densify(int(sparse[1]), positions, parse_list(f"[{sparse[3]}]") or [])
    brackets = _BRACKETS.fullmatch(text)
    if not brackets:
        return None
    inside = next(group for group in brackets.groups() if group is not None)
    inside = _NUMPY_SCALAR.sub(r"\1", inside) if "np." in inside else inside
    unquoted = re.sub(QUOTED, "", inside)
    if re.search(r"[\[\]{}]", unquoted):
        return (
            parse_list(inside)
            if inside.startswith("[") and unquoted.count("[") == 1 and len(unquoted) > 1
            else None
        )
    if text.startswith("{") and ":" in unquoted:
        return None
    is_space_separated = "," not in unquoted and all(_NUMBER.fullmatch(word) for word in unquoted.split())
    return [
        _parse_item(word.strip())
        for word in (_BETWEEN_SPACES if is_space_separated else _BETWEEN_COMMAS).findall(inside)
    ]


def densify(size: int, positions: list[int], values: Items) -> Items | None:
    """Convert a sparse vector to a dense one. Return None if its size, indices and values disagree."""
    if (
        size > MAX_COLUMNS
        or len(positions) != len(values)
        or not all(0 <= index < size for index in positions)
    ):
        return None
    stored = dict(zip(positions, values, strict=True))
    return [stored.get(index, 0.0) for index in range(size)]


def _parse_item(word: str) -> str | float:
    if _NUMBER.fullmatch(word):
        return float(word)
    if len(word) < 2 or word[0] != word[-1] or word[0] not in "'\"":
        return word
    if "\\" in word:
        for unescape in (json.loads, ast.literal_eval):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return str(unescape(word))
            except (ValueError, SyntaxError):
                continue
    return word[1:-1]
