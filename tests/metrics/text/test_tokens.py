import random

import pytest
from sacrebleu import BLEU

from metrics.text.tokens import TOKENIZERS, bleu_tokens, pick_tokenizer, rouge_lines, rouge_tokens

PIECES = [
    *"ab1 2.,.,--\n\t'\"&;(/\\_~猫。，—“İΣé\u00a0\u3000𠀀",
    "&amp;",
    "&lt;",
    "quot;",
    "<skipped>",
    "&AMP;",
]


def awkward_texts():
    rng = random.Random(0)
    return ["".join(rng.choices(PIECES, k=rng.randint(0, 14))) for _ in range(2000)]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", TOKENIZERS)
def test_tokens_equal_sacrebleus_and_lie_in_order_in_the_text(name, lowercase):
    reference_tokenizer = BLEU(tokenize=name).tokenizer
    for text in awkward_texts():
        tokens = bleu_tokens(text, name, lowercase=lowercase)
        assert [token.text for token in tokens] == reference_tokenizer(
            (text.lower() if lowercase else text).rstrip()
        ).split()
        assert [token.start for token in tokens] == sorted(token.start for token in tokens)
        if not lowercase and not any(markup in text for markup in ("&", "<skipped>", "-\n")):
            assert all(text[token.start : token.end] == token.text for token in tokens)


def test_zh_splits_exactly_the_characters_that_sacrebleu_does():
    text = "a".join(map(chr, [*range(0x80, 0xD800), *range(0xE000, 0x10100), 0x20000, 0x2F800]))
    assert TOKENIZERS["zh"](text) == BLEU(tokenize="zh").tokenizer(text).split()


def test_a_token_spans_the_markup_that_it_was_written_with():
    text = "R&amp;D re-\nsults"
    result = [(token.text, text[token.start : token.end]) for token in bleu_tokens(text)]
    assert result == [("R", "R"), ("&", "&amp;"), ("D", "D"), ("results", "re-\nsults")]


def test_the_words_that_are_shown_are_the_words_that_are_scored():
    for text in awkward_texts():
        assert [token.text for token in rouge_tokens(text)] == [w for line in rouge_lines(text) for w in line]


def test_rouge_keeps_vowel_signs_and_splits_han_characters():
    assert rouge_lines("Élan, తెలుగు 新GPU。\n𠀀𠀁") == [["élan", "తెలుగు", "新", "gpu"], ["𠀀", "𠀁"]]


@pytest.mark.parametrize(
    ("references", "expected"),
    [
        (["plain words"], "13a"),
        (["Привет мир", "안녕 세상"], "13a"),
        (["今天下雨", "it rains today"], "zh"),
        (["many English words here"] * 50 + ["the sign 猫 means cat"], "13a"),
        (["今日は雨です"], "char"),
        (["วันนี้ฝนตก"], "char"),
    ],
)
def test_the_tokeniser_follows_the_script(references, expected):
    assert pick_tokenizer(references) == expected
