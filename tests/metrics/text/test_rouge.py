import random

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from metrics.text import TextTooLong, rouge_score, rouge_scores

KINDS = {"rouge1": "rouge_1", "rouge2": "rouge_2", "rougeL": "rouge_l", "rougeLsum": "rouge_lsum"}
PIECES = ["a", "b", "c", "d", "The", "the", "it's", "x_y", "3.5", "--", "\n", "\n\n", "\r\n", "e\tf"]


@pytest.mark.reference("rouge_1", "rouge_1_precision", "rouge_1_recall")
@pytest.mark.reference("rouge_2", "rouge_2_precision", "rouge_2_recall")
@pytest.mark.reference("rouge_l", "rouge_l_precision", "rouge_l_recall")
@pytest.mark.reference("rouge_lsum", "rouge_lsum_precision", "rouge_lsum_recall")
@pytest.mark.parametrize(("rows", "longest", "pieces"), [(1100, 10, 14), (80, 80, 14), (80, 40, 3)])
def test_every_row_equals_rouge_scores_on_ascii(rows, longest, pieces):
    rng = random.Random(longest)

    def text():
        return " ".join(rng.choices([*PIECES[:pieces], "\n"], k=rng.randint(0, longest)))

    references = [[text() + "." for _ in range(rng.randint(1, 3))] for _ in range(rows)]
    candidates = [text() for _ in range(rows)]
    ours = rouge_scores(references, candidates)
    reference_result = list(map(RougeScorer(list(KINDS)).score_multi, references, candidates))
    for kind, key in KINDS.items():
        expected = np.array([row[kind] for row in reference_result]).T
        for suffix, values in zip(("_precision", "_recall", ""), expected, strict=True):
            np.testing.assert_allclose(ours.by_row(key + suffix), values)
            assert ours.score(key + suffix) == pytest.approx(values.mean())


def test_lsum_takes_the_union_of_subsequences_as_in_the_rouge_paper():
    pair = ["w1 w2 w3 w4 w5"], ["w1 w2 w6 w7 w8\nw1 w3 w8 w9 w5"]
    assert rouge_score(*pair, variant="Lsum", measure="recall") == 4 / 5


@pytest.mark.parametrize("variant", ["1", "2", "L", "Lsum"])
@pytest.mark.parametrize(
    "text",
    ["déjà vu", "Привет, мир", "नमस्ते दुनिया", "你好", "こんにちは", "สวัสดี", "مرحبا بك", "안녕 세상", "👍🎉"],
)
def test_identical_texts_score_one_in_any_script(text, variant):
    assert rouge_score([text], [text], variant=variant) == 1


@pytest.mark.parametrize(
    ("reference", "candidate", "expected"),
    [
        ("il a mangé", "il a mange", 2 / 3),
        ("Кот спит", "кот ест", 1 / 2),
        ("किताब", "कातिब", 0),
        ("我喜欢茶", "我喜欢水", 3 / 4),
        ("caf\u00e9", "cafe\u0301", 1),
    ],
)
def test_letters_beyond_ascii_count(reference, candidate, expected):
    assert rouge_score([reference], [candidate], variant="1") == pytest.approx(expected)


def test_a_long_text_with_every_fifth_word_changed_keeps_four_fifths():
    words = [f"w{index % 700}" for index in range(5000)]
    changed = ["other" if index % 5 == 0 else word for index, word in enumerate(words)]
    assert rouge_score([" ".join(words)], [" ".join(changed)]) == pytest.approx(0.8)


def test_a_text_with_too_many_words_is_rejected_with_its_row():
    with pytest.raises(TextTooLong, match=r"Row 2 has a text of 20,001 words.*20,000"):
        rouge_score(["a", "b"], ["a", "字" * 20_001])
