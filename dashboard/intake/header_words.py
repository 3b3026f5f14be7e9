"""A quick look for the words that head predictions, to tell a header from data and sheet from sheet."""

import re
from collections.abc import Sequence

JUDGED = 40
"""How many columns are enough to judge a row by."""


def _any_of(latin: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{latin})(?![a-z])|{chinese}")


TRUTH = _any_of(
    r"y|obs|gt|ref|truth|true|gold|actuals?|targets?|labels?|class|outcome|observed|expected|references?",
    "真实|实际|标签|类别",
)
OUTPUT = _any_of(
    r"hyp|y?pred(?:s|ict\w*)?|prob\w*|scores?|confidence|cluster|candidate|hypothesis|output",
    "预测|概率|得分|分数",
)
ROLE = re.compile(f"{TRUTH.pattern}|{OUTPUT.pattern}")
_ANY = _any_of("id|fold", ROLE.pattern)


def header_words(cells: Sequence[str], words: re.Pattern[str] = _ANY) -> int:
    """How many cells are short and hold one of the words."""
    short = (cell for cell in cells[:JUDGED] if len(cell.split()) <= 4)
    return sum(bool(words.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).lower())) for cell in short)
