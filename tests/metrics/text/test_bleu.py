import math
import random

import numpy as np
import pandas as pd
import pytest
import sacrebleu

from metrics.text import bleu_counts, bleu_score, exact_match_score, sentence_bleu
from metrics.undefined import reason_of

WORDS = ["the", "The", "cat", "sat", "on", "mat,", "3.5", "well-known", "it's", "end.", "猫", "小狗", "&amp;"]


def corpus(seed, rows=12, longest=12):
    rng = random.Random(seed)

    def text(shortest):
        return " ".join(rng.choices(WORDS, k=rng.randint(shortest, longest)))

    return [[text(1) for _ in range(rng.randint(1, 3))] for _ in range(rows)], [text(0) for _ in range(rows)]


def streams(references):
    return [[row[index] if index < len(row) else None for row in references] for index in range(3)]


@pytest.mark.parametrize("smoothing", ["exp", "floor", "add-k", "none"])
@pytest.mark.parametrize("tokenize", ["13a", "zh", "char", "none"])
def test_corpus_and_sentence_scores_equal_sacrebleus(tokenize, smoothing):
    for seed in range(12):
        references, candidates = corpus(seed, longest=2 + seed)
        lowercase, order = seed % 3 == 0, 4 - seed % 4
        their_options = {"tokenize": tokenize, "smooth_method": smoothing, "lowercase": lowercase}
        our_options = {"tokenize": tokenize, "smoothing": smoothing, "lowercase": lowercase}
        corpus_score = sacrebleu.BLEU(max_ngram_order=order, **their_options).corpus_score(
            candidates, streams(references)
        )
        assert bleu_score(references, candidates, max_order=order, **our_options) == pytest.approx(
            corpus_score.score / 100
        )

        rows = list(zip(references, candidates, strict=True))
        sentence_scores = [
            sacrebleu.sentence_bleu(output, truth, **their_options).score / 100 for truth, output in rows
        ]
        assert bleu_counts(references, candidates, **our_options).by_row("bleu") == pytest.approx(
            sentence_scores
        )
        assert sentence_bleu(*rows[0], **our_options) == pytest.approx(sentence_scores[0])


@pytest.mark.reference("bleu", "bleu_1", "bleu_2", "bleu_3", "brevity_penalty")
def test_the_components_and_lower_orders_equal_sacrebleus_over_many_rows():
    references, candidates = corpus(1, rows=1200)
    counts = bleu_counts(references, candidates, tokenize="13a")
    parts, reference_result = counts.parts(), sacrebleu.corpus_bleu(candidates, streams(references))
    assert (list(parts.matches), list(parts.totals)) == (reference_result.counts, reference_result.totals)
    assert (parts.candidate_length, parts.reference_length) == (
        reference_result.sys_len,
        reference_result.ref_len,
    )
    assert parts.precisions == pytest.approx(np.array(reference_result.precisions) / 100)
    assert counts.score("brevity_penalty") == pytest.approx(reference_result.bp)
    assert counts.score("bleu") == pytest.approx(reference_result.score / 100)
    for order in (1, 2, 3):
        shorter = sacrebleu.BLEU(max_ngram_order=order).corpus_score(candidates, streams(references))
        assert counts.score(f"bleu_{order}") == pytest.approx(shorter.score / 100)


@pytest.mark.parametrize("smoothing", ["floor", "add-k"])
def test_a_smoothing_value_is_used(smoothing):
    reference_result = sacrebleu.sentence_bleu(
        "a b x d e", ["a b c d e"], smooth_method=smoothing, smooth_value=0.3
    )
    ours = sentence_bleu("a b c d e", "a b x d e", smoothing=smoothing, smoothing_value=0.3)
    assert ours == pytest.approx(reference_result.score / 100)


def test_a_repeated_word_is_clipped_as_in_the_bleu_paper():
    counts = bleu_counts([["the cat is on the mat", "there is a cat on the mat"]], ["the " * 7])
    assert counts.parts().precisions[0] == 2 / 7


def test_an_empty_output_is_included_and_lowers_the_brevity_penalty():
    assert bleu_score(["a b c d", "e f"], ["a b c d", ""]) == pytest.approx(math.exp(1 - 6 / 4))
    assert bleu_score(["a b"], [""]) == 0


@pytest.mark.parametrize("blank", ["", "  ", None, math.nan, pd.NA])
def test_a_blank_reference_is_ignored(blank):
    # As a reference of length 0, it would be the closest one and would remove the penalty.
    assert bleu_counts([["a b c d e", blank]], ["a"]).score("brevity_penalty") == pytest.approx(math.exp(-4))


def test_short_texts_have_no_corpus_bleu_but_a_sentence_bleu():
    parts = bleu_counts(["red fox"], ["red fox"]).parts()
    assert (parts.value, sentence_bleu("red fox", "red fox")) == (0, 1)
    assert reason_of(parts.precisions[3]) == "no output has 4 or more tokens"


def test_chinese_is_detected_and_recorded_in_the_signature():
    references, candidates = ["他每天早上骑车去学校。"], ["他每天早上走路去学校。"]
    counts = bleu_counts(references, candidates)
    reference_result = sacrebleu.corpus_bleu(candidates, [references], tokenize="zh")
    assert counts.score("bleu") == pytest.approx(reference_result.score / 100)
    assert counts.signature("bleu") == "bleu|nrefs:1|case:mixed|eff:no|tok:zh|smooth:exp"


def test_the_signature_states_every_setting():
    counts = bleu_counts(["a", ["a", "b"]], ["a", "b"], lowercase=True, smoothing="floor")
    assert counts.signature("bleu_2") == "bleu_2|nrefs:var|case:lc|eff:no|tok:13a|smooth:floor[0.1]"


def test_small_weights_cannot_push_a_smoothed_score_above_one():
    assert bleu_score(["a b c d", "e"], ["d c b a", "e"], sample_weight=[1e-6, 1]) <= 1


@pytest.mark.parametrize("smoothing", ["exp", "floor", "add-k"])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_smoothing_follows_counts_and_ignores_the_scale_of_weights(smoothing, scale):
    references = ["the boat left at six", "we ate warm bread today", "snow fell all night long"]
    candidates = ["the boat sailed at six", "we ate warm rolls today", "rain fell all day long"]

    def our_score(weights, counts=None):
        weights = [scale * weight for weight in weights]
        return bleu_score(
            references, candidates, smoothing=smoothing, sample_weight=weights, sample_count=counts
        )

    def their_score(*rows):
        outputs, truths = ([texts[row] for row in rows] for texts in (candidates, references))
        return pytest.approx(sacrebleu.corpus_bleu(outputs, [truths], smooth_method=smoothing).score / 100)

    assert our_score([1, 1, 1]) == their_score(0, 1, 2)
    assert our_score([1, 1, 0]) == their_score(0, 1)
    assert our_score([1, 1, 1], counts=[3, 1, 2]) == their_score(0, 0, 0, 1, 2, 2)
    # Over the six rows that the counts represent, these weights have a mean of 2.
    assert our_score([1, 4, 4], counts=[4, 1, 1]) == their_score(0, 0, 1, 1, 2, 2)


@pytest.mark.reference("exact_match")
def test_exact_match_ignores_only_outer_space_and_the_encoding_of_accents():
    references = ["Paris", "Paris", ["Rome", "Roma"], "caf\u00e9", "Oslo"]
    assert exact_match_score(references, [" Paris\n", "paris", "Roma", "cafe\u0301", ""]) == 3 / 5
