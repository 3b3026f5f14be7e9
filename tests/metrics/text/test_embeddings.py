import math
from importlib.util import find_spec
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, cosine
from scipy.stats import pearsonr

from metrics.text import (
    EmbeddingScores,
    Transport,
    bertscore,
    embedding_similarity,
    inverse_document_frequency,
    moverscore,
    token_distances,
)
from metrics.undefined import reason_of
from tests.shared import unavailable

REFERENCE = [[2, 0], [0, 3]]
CANDIDATE = [[5, 0], [3, 4], [-1, 0]]


@pytest.fixture
def solver():
    if not find_spec("ot"):
        unavailable('MoverScore needs the text extra: pip install ".[text]"')


def test_bertscore_averages_each_tokens_best_cosine():
    score = bertscore(REFERENCE, CANDIDATE)
    assert (score.precision, score.recall, score.f) == pytest.approx((0.6, 0.9, 0.72))
    assert (list(score.best_for_reference), list(score.best_for_candidate)) == ([0, 1], [0, 1, 1])


def test_a_token_without_weight_can_still_be_matched():
    score = bertscore(REFERENCE, CANDIDATE, reference_weight=[3, 1], candidate_weight=[0, 1, 0])
    assert (score.precision, score.recall) == pytest.approx((0.8, 0.95))


def test_idf_counts_the_references_that_contain_a_token():
    idf = inverse_document_frequency([["the", "cat", "cat"], ["the", "dog"], ["the"]])
    assert [idf("the"), idf("cat"), idf("unseen")] == pytest.approx([0, math.log(2), math.log(4)])


def test_a_text_without_weight_has_no_score_and_neither_has_its_corpus():
    score = bertscore(REFERENCE, CANDIDATE, reference_weight=[0, 0])
    corpus = EmbeddingScores(columns={"bertscore": np.array([score.f, 0.5])}, settings="")
    assert (
        reason_of(score.f) == reason_of(corpus.score("bertscore")) == "all tokens of a text have zero weight"
    )
    assert corpus.take([1]).score("bertscore") == 0.5


@pytest.mark.reference("similarity_pearson")
def test_similarity_is_scipys_cosine_or_correlation_of_the_means():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1, size=(4, 9)), rng.normal(1, size=(6, 9))
    means = first.mean(axis=0), second.mean(axis=0)
    assert embedding_similarity(first, second) == pytest.approx(1 - cosine(*means))
    assert embedding_similarity(first, second, method="pearson") == pytest.approx(pearsonr(*means)[0])


def test_similarity_without_a_direction_is_undefined():
    assert "zero" in reason_of(embedding_similarity([[1, 0], [-1, 0]], [[1, 1]]))
    assert "constant" in reason_of(embedding_similarity([0.1] * 3, [1, 2, 3], method="pearson"))


def test_a_stored_plan_gives_its_score_without_the_solver():
    distances = token_distances([[1, 0], [0, 1]], [[1, 0]])
    assert Transport(np.array([[0.5], [0.5]]), distances).score == pytest.approx(1 / (1 + math.sqrt(2) / 2))


@pytest.mark.parametrize("seed", range(5))
def test_moverscore_finds_the_cheapest_of_all_pairings(solver, seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 5, 7))
    distances = cdist(
        *(vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (first, second))
    )
    cheapest = min(distances[range(5), order].mean() for order in permutations(range(5)))
    assert moverscore(first, second) == pytest.approx(1 / (1 + cheapest))
    assert moverscore(first, first) == 1


def test_moverscore_without_weight_is_undefined_rather_than_perfect(solver):
    assert reason_of(moverscore(REFERENCE, CANDIDATE, candidate_weight=[0, 0, 0]))


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ([[1, 2, 3]], "same model"),
        ([[0, 0]], "padding"),
        ([], "shape"),
        ([[math.nan, 1]], "missing"),
        ("a", "numbers"),
    ],
)
def test_invalid_embeddings_are_rejected(candidate, message):
    with pytest.raises(ValueError, match=message):
        bertscore(REFERENCE, candidate)
