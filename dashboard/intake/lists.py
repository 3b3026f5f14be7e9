"""Lists written inside one cell by Python, numpy, JSON, R or Spark."""

import ast
import json
import re
import warnings

from dashboard.intake.limits import MAX_COLUMNS
from dashboard.intake.spelling import PLAIN_NUMBER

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
    """The items of `[0.2, 0.8]`, `[0.2 0.8]`, `{'a', 'b'}` or Spark's `(2,[1],[0.8])`; else None."""
    text = text.strip()
    if not text.endswith(("]", ")", "}")):
        return None
    if sparse := _SPARSE.fullmatch(text):
        positions = [int(each[:9]) for each in sparse[2].replace(",", " ").split()]
        return densify(int(sparse[1]), positions, parse_list(f"[{sparse[3]}]") or [])
    brackets = _BRACKETS.fullmatch(text)
    if not brackets:
        return None
    inside = next(group for group in brackets.groups() if group is not None)
    inside = _NUMPY_SCALAR.sub(r"\1", inside) if "np." in inside else inside
    bare = re.sub(QUOTED, "", inside)
    if re.search(r"[\[\]{}]", bare):
        return (
            parse_list(inside) if inside.startswith("[") and bare.count("[") == 1 and len(bare) > 1 else None
        )
    if text.startswith("{") and ":" in bare:
        return None
    spaced = "," not in bare and all(_NUMBER.fullmatch(word) for word in bare.split())
    return [_item(word.strip()) for word in (_BETWEEN_SPACES if spaced else _BETWEEN_COMMAS).findall(inside)]


def densify(size: int, positions: list[int], values: Items) -> Items | None:
    """A sparse vector in full; None if its parts do not fit."""
    if size > MAX_COLUMNS or len(positions) != len(values) or not all(0 <= at < size for at in positions):
        return None
    known = dict(zip(positions, values, strict=True))
    return [known.get(at, 0.0) for at in range(size)]


def _item(word: str) -> str | float:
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
