"""A message keeps its names and options as fields, and each interface writes them in its own way."""

import ast
import copy
import re

import pytest

from breakeven.keywords import as_keyword
from dashboard.errors import InputError
from dashboard.findings import Finding, OpenQuestion, Remedy, merge_similar
from dashboard.messages import Flag, Message, Names, for_page, joined, render, with_names
from dashboard.phrases import quoted
from tests.shared import ROOT

AWKWARD = "{x} (--truth) --flip"
"""A column name that looks like a placeholder and like options."""
ERROR = InputError(
    Message("Column {column} is empty.", column=Names.columns(AWKWARD)),
    "Choose another.",
    "--truth",
    Flag("--missing", "skip"),
)
SOURCES = [path for package in ("dashboard", "breakeven") for path in sorted((ROOT / package).rglob("*.py"))]


def test_many_items_are_abbreviated_and_counted():
    assert [quoted("abc"), quoted(range(9), most=3), quoted("abc", most=3, total=1203)] == [
        "'a', 'b' and 'c'",
        "0, 1 and 7 more",
        "'a', 'b' and 1,201 more",
    ]


def test_an_error_is_written_for_each_interface_without_touching_a_name():
    start = f"Column '{AWKWARD}' is empty. Choose another"
    assert str(ERROR) == f"{start} (--truth, --missing skip)."
    assert ERROR.describe(as_keyword) == f"{start} (truth=, missing='skip')."
    assert for_page(ERROR.message) == f"{start}."
    assert copy.deepcopy(ERROR.message).fields == ERROR.message.fields


@pytest.mark.parametrize(
    ("remedy", "option", "keyword"),
    [
        (Remedy("", "--unit", ""), "--unit ''", "unit=''"),
        (Remedy("", "--flip", ("a b", "c")), "--flip 'a b' --flip c", "flip=['a b', 'c']"),
        (Remedy("", "--header", False), "--no-header", "header=False"),
        (Remedy("", "--class", "x"), "--class x", "class_='x'"),
        (
            Remedy("", "--truth", ("y",), also=(Remedy("", "--predicted", ()), Remedy("", "--task", "text"))),
            "--truth y --task text",
            "truth='y', task='text'",
        ),
    ],
)
def test_a_remedy_is_an_option_and_a_keyword(remedy, option, keyword):
    assert (remedy.option, render(remedy.option, as_keyword)) == (option, keyword)


def test_a_question_lists_its_answers_as_keywords():
    question = OpenQuestion("Which?", [Remedy("Yes", "--unit", "id", "Wider."), Remedy("No", "--unit", "")])
    assert question.describe(as_keyword) == "Which?\n  unit='id'  Yes. Wider.\n  unit=''    No."


def test_a_display_name_replaces_only_a_name_of_its_kind():
    text = Message(
        "{column} holds {label}, like 'a'.", column=Names.columns("a"), label=Names.classes(["a", "b"])
    )
    renamed = with_names(
        joined(["Note:", text]), lambda kind, name: "Cat" if (kind, name) == ("class", "a") else name
    )
    assert renamed == "Note: 'a' holds 'Cat' and 'b', like 'a'."


def test_findings_merge_when_they_differ_only_in_subject_or_three_differ_in_numbers():
    def finding(source, rows, label="x"):
        text = Message("{rows} rows of {label}.", rows=rows, label=Names.classes(label))
        return Finding.note("code", text).about(source)

    def texts(*findings):
        return [merged.text for merged in merge_similar(findings)]

    assert texts(finding("a", 1), finding("b", 1)) == ["In 'a': 1 rows of 'x'. Likewise for 'b'."]
    assert len(texts(finding("a", 1), finding("b", 2))) == 2
    assert len(texts(finding("a", 1), finding("b", 2), finding("c", 3))) == 1
    assert len(texts(finding("a", 1), finding("b", 1, "y"), finding("c", 1, "z"))) == 3


def test_no_template_is_built_from_text_that_could_hold_braces():
    def is_computed(node):
        return isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call)

    offenders = []
    for path in SOURCES:
        functions = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        for function in (node for node in functions if isinstance(node, ast.FunctionDef)):
            calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
            templates = [call.args[0] for call in calls if ast.unparse(call.func) == "Message"]
            names = {template.id for template in templates if isinstance(template, ast.Name)}
            assignments = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
            values = [node.value for node in assignments if ast.unparse(node.targets[0]) in names]
            values = [value for value in values if isinstance(value, ast.JoinedStr | ast.BinOp)]
            if any(map(is_computed, [*templates, *values])):
                offenders.append(f"{path.name}:{function.name}")
    assert offenders == ["messages.py:joined"]


def test_no_message_has_an_option_in_its_text():
    offenders = []
    for path in (path for path in SOURCES if path.name != "cli.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            is_text = (
                isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
            )
            if is_text and re.search(r"(?<!var)[ (]--(?!be-)[a-z][a-z-]+(?![a-z:-])", node.value):
                offenders.append(f"{path.name}:{node.lineno}")
    assert offenders == []
