"""No text that a student types, and no file that they open, may break a lesson."""

import contextlib
import re
from random import Random

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import precision_score, recall_score

from dashboard.display.blocks import Panel, Sentence, Toolbar
from dashboard.display.live.mount import mount
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.lessons.kit.class_options import ON_MY_DATA
from dashboard.lessons.kit.page import load_lesson
from dashboard.lessons.kit.steps import OpenData
from dashboard.lessons.kit.typed_rows import both_curves, read_rows
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from tests.lessons.scenes import STEPS, blocks_of, experiment
from tests.reading import read_bytes

TYPED_STEPS = [(name, number) for name, number in STEPS if load_lesson(name).steps[number - 1].text_inputs]
DATA_STEPS = [(name, number) for name, number in STEPS if load_lesson(name).steps[number - 1].requirement]
PIECES = [
    *("the", "cat", "The", ",", ".", "!", "'", '"', "<zap>", "&amp;", "<skipped>", "%{x}", "$$", "\\"),
    *("猫", "ネコ", "ก", "İ", "ß", "é", "e\u0301", "🙂", "\u200b", "\x00", "\ud800"),
    *("p", "n", "+", "-", "1", "0", "0.5", "0,5", "1e400", "inf", "NA", "class score"),
    *("", " ", "\t", "\n", "\r\n"),
]
CLASSES, SCORES = (
    ["p", "n", "p", "n", "p", "n", "<zap>", ""],
    ["0.1", "0.5", "0.5", ".9", "7", "-1e300", "inf", "1e-320"],
)


def assert_usable(blocks):
    """Check that the panel works at every stop, or that a warning explains why there is none."""
    panels = [block for block in blocks if isinstance(block, Panel)]
    assert panels or any(isinstance(block, Sentence) and block.tone == "warning" for block in blocks)
    for panel in panels:
        frames = [panel.stops.frame(value) for value in panel.stops.ordered]
        text = " ".join(frame["sentence"] + frame["formulas"] for frame in frames)
        assert not re.search(r"\b(nan|None)\b|np\.float", text)
        assert "<zap>" not in mount(panel).data["html"] + "".join(frame["formulas"] for frame in frames)
    return bool(panels)


def random_text(random):
    return "".join(random.choice(PIECES) + random.choice(("", " ", " ")) for _ in range(random.randint(0, 8)))


def random_rows(random):
    separator = random.choice((" ", ",", "\t"))
    lines = (random.choice(CLASSES) + separator + random.choice(SCORES) for _ in range(random.randint(1, 6)))
    return "\n".join([f"class{separator}score"] * random.randint(0, 1) + [*lines])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "number"), TYPED_STEPS)
def test_any_typed_text_keeps_the_boxes_and_gets_a_panel_or_a_warning(name, number):
    random, drawn = Random(name), 0
    for _ in range(150):
        settings = Settings()
        for box in load_lesson(name).steps[number - 1].text_inputs:
            if random.random() < (0.1 if box.placeholder else 0.9):
                settings = settings.set(box.option, random.choice((random_text, random_rows))(random))
        blocks = blocks_of(name, str(number), settings)
        assert any(isinstance(block, Toolbar) for block in blocks)
        drawn += assert_usable(blocks)
    assert 10 < drawn < 150


def random_file(random):
    """Return a small file of any task, with ties, extremes, and sometimes one value throughout."""
    rows = random.choice((1, 2, 3, 7, 40))

    def column(values):
        choices = random.sample(values, random.randint(1, len(values)))
        return [random.choice(choices) for _ in range(rows)]

    shares, names = ["0", "1", "0.5", "0.25", "1e-300", "0.999999999999"], ["a", "b", "c", "<zap>"]
    reals = ["0", "-3.5", "2", "1e-9", "1e15", "800000.5", "1000000000.1", "1000000000.2"]
    texts = ["the cat sat", "The cat!", "猫", "<zap>", "...", "word " * 100]
    task, columns = random.choice(
        (
            ("binary", {"y": list("01"), "score": shares, "score2": shares}),
            ("binary", {"y": list("01"), "score": [*reals, "inf", "-inf"]}),
            ("multiclass", {"y": names, "pred": names}),
            ("multilabel", {"y": ["a|b", "a", "c", "b|c"], "pred": ["a|b", "a", "c"]}),
            ("regression", {"y": reals, "pred": reals}),
            ("clustering", {"y": names, "cluster": ["-1", "0", "1", "2"]}),
            ("text", {"y": texts, "output": [*texts, ""]}),
        )
    )
    extra = random.choice(({}, {}, {"weight": ["0", "0.3", "1", "250.5"]}, {"count": ["1", "2", "100000"]}))
    columns |= extra
    lines = [columns, *zip(*map(column, columns.values()), strict=True)]
    roles = Roles(task=task, truth=("y",), **{name: name for name in extra})
    return load(read_bytes("\n".join(map(",".join, lines)).encode(), "mine.csv"), roles)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_whatever_file_is_open_each_step_runs_on_it_or_on_its_example(seed):
    random, predictions, settings = Random(seed), None, Settings().set(ON_MY_DATA, True)
    while predictions is None:
        with contextlib.suppress(InputError):
            predictions = random_file(random)
    data = OpenData(evaluate(predictions, settings), "mine.csv")
    for name, number in DATA_STEPS:
        if load_lesson(name).steps[number - 1].requirement.read(data.evaluation) is not None:
            assert assert_usable(blocks_of(name, str(number), settings, data)), (name, number)


def test_text_over_the_limit_is_rejected_and_not_truncated():
    reference = next(
        block for block in blocks_of("bleu-rouge", "5", Settings()) if isinstance(block, Toolbar)
    ).blocks[0]
    assert "a" * 400 in dict(reference.apply(Settings(), "a" * 400).options).values()
    with pytest.raises(InputError, match="“Reference” has 401 characters, and the limit is 400"):
        reference.apply(Settings(), "a" * 401)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("The cat sat down", "BLEU is case-sensitive, and ROUGE is not."),
        ("the cat sat down.", "BLEU counts punctuation, and ROUGE does not."),
        ("The cat sat down.", "BLEU is case-sensitive and counts punctuation, and ROUGE ignores both."),
        ("the cat sat Up", "regardless of meaning."),
    ],
)
def test_the_lesson_says_when_bleu_and_rouge_tokenise_differently(output, expected):
    assert (
        load_lesson("bleu-rouge")
        .steps[4]
        .build("the cat sat down", output)
        .scene(1)
        .sentence.endswith(expected)
    )


@pytest.mark.parametrize(
    "text",
    [
        "p 0.9\nn 0.8\np 0.7\nn 0.2\nn 0.1",
        "Inst# Class Score\n1 p .9\n2 n .8\n3 p .7\n4 n .2\n5 n .1",
        "0.1,0\n0.7, 1\n0.8,0\n0.9,1\n0.2,0\n",
        "+\t0.9\n-\t0.8\n+\t0.7\n-\t0.2\n-\t0.1",
        "Score 0.9 0.8 0.7 0.2 0.1\nTruth + − + – -",
        "(0.9, +)\n(0.8, -)\n(0.7, +)\n(0.2, -)\n(0.1, -)",
        "正 0.9\n反 0.8\n正 0.7\n反 0.2\n反 0.1",
    ],
)
def test_rows_are_read_as_textbooks_print_them(text):
    assert read_rows(text, "").rows == [(0.9, True), (0.8, False), (0.7, True), (0.2, False), (0.1, False)]


@pytest.mark.parametrize(
    ("text", "truth"),
    [("+ 0.9\n+ 0.8\n- 0.1", [True, True, False]), ("正例 0.9\n正例 0.8\n反例 0.1", [True, True, False])],
)
def test_a_plus_is_positive_even_when_it_is_the_majority_class(text, truth):
    assert [label for _, label in read_rows(text, "").rows] == truth


def test_a_row_that_cannot_be_read_is_not_dropped():
    with pytest.raises(InputError, match="Fix that"):
        read_rows("class,score\np,0.9\nn,\np,0.7\nn,0.2", "")


def test_stepping_through_typed_rows_gives_each_point_and_the_bep():
    truth, scores = np.array([1, 0, 1, 1, 0, 0]), np.array([0.9, 0.8, 0.7, 0.4, 0.3, 0.2])
    slider = both_curves("\n".join(f"{'ab'[t]} {s}" for t, s in zip(truth, scores, strict=True)), "b")
    for flagged, threshold in enumerate(scores, 1):
        shown, predicted = slider.scene(flagged).numbers, scores >= threshold
        assert shown["precision"] == approx(precision_score(truth, predicted))
        assert shown["recall"] == approx(recall_score(truth, predicted))
        assert shown["fpr"] == approx(recall_score(1 - truth, predicted))
    assert (slider.shortcuts["BEP"], shown["bep"]) == (3, approx(2 / 3))
    assert experiment("roc-curve", 3).values == list(range(11))
