import ast
import re

import pytest

from dashboard.intake import Unsure
from dashboard.phrases import quoted, without_options
from dashboard.settings import FLAGS
from tests.intake.made import coin, loaded, p, y
from tests.shared import ROOT


def test_many_items_are_cut_short_and_counted():
    assert [quoted("abc"), quoted(range(9), most=3), quoted("abc", most=3, total=1203)] == [
        "'a', 'b' and 'c'",
        "0, 1 and 7 more",
        "'a', 'b' and 1,201 more",
    ]


def test_a_question_reads_as_a_sentence_without_its_option():
    with pytest.raises(Unsure, match="--truth") as asked:
        loaded({"stroke": y, "smoker": y | (coin & (p > 0.5)), "id": range(len(y)), "score": p})
    assert without_options(asked.value.text).endswith(
        "is the truth. If the truth is in another file, add it."
    )


def test_no_message_names_an_option_outside_brackets():
    for path in (ROOT / "dashboard" / "intake").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            # A flag that stands alone is the key of a remedy, and no message.
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value not in FLAGS:
                assert not re.search(r"(?<![\w-])--[a-z]{3}", without_options(f" {node.value}")), path.name
