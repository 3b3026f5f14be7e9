import random

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from metrics.text import ngram_overlap, rouge_overlap


def matched(marked):
    return [
        token.text
        for token, status in zip(marked.tokens, marked.statuses, strict=True)
        if status == "matched"
    ]


def random_pairs():
    rng = random.Random(0)
    return [[" ".join(rng.choices("abcd", k=rng.randint(1, 15))) for _ in range(3)] for _ in range(100)]


def test_a_word_used_more_often_than_in_the_reference_is_clipped():
    overlap = ngram_overlap("the cat sat", "the the dog")
    assert overlap.candidate.statuses == ("matched", "clipped", "unmatched")
    assert matched(overlap.references[0]) == ["the"]


def test_every_token_of_a_matched_pair_is_marked():
    assert matched(ngram_overlap("a b c d", "d a b x", order=2).candidate) == ["a", "b"]


def test_rouges_words_ignore_case_and_punctuation():
    assert matched(rouge_overlap(["go", "Stop, now!"], "stop now", variant="2").candidate) == [
        "stop",
        "now",
    ]


def test_the_marked_ngrams_are_those_that_sacrebleu_counts():
    for candidate, *references in random_pairs():
        ours = [ngram_overlap(references, candidate, order).candidate.matches for order in (1, 2, 3, 4)]
        assert ours == sacrebleu.sentence_bleu(candidate, references).counts


def test_the_marked_subsequence_is_common_and_as_long_as_rouge_scores():
    for candidate, *references in random_pairs():
        overlap = rouge_overlap(references, candidate)
        reference_result = RougeScorer(["rougeL"]).score_multi(references, candidate)["rougeL"]
        assert matched(overlap.candidate) == matched(overlap.references[0])
        assert overlap.candidate.matches / len(candidate.split()) == reference_result.precision


def test_an_empty_output_matches_nothing():
    assert matched(rouge_overlap("a b", "").references[0]) == []
    assert ngram_overlap("a b", "", order=3).references[0].statuses == ("unmatched", "unmatched")
