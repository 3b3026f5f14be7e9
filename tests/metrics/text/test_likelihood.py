import math

import numpy as np
import pytest

from metrics.text import perplexity, perplexity_from_loss, token_loss
from metrics.undefined import reason_of


def test_a_uniform_distribution_over_six_tokens_has_perplexity_six():
    assert perplexity(np.full((3, 5), math.log(1 / 6))) == pytest.approx(6)


@pytest.mark.reference("perplexity")
def test_tokens_are_pooled_rather_than_texts_averaged():
    logprobs = [[math.log(1 / 2)] * 3, [math.log(1 / 32)], []]
    assert perplexity(logprobs) == pytest.approx(4)
    assert token_loss(logprobs).by_row() == pytest.approx([2, 32, math.nan], nan_ok=True)
    assert perplexity_from_loss([math.log(8), math.log(32), 0], [3, 1, 0]) == pytest.approx(4)


@pytest.mark.filterwarnings("error")
def test_an_impossible_token_makes_it_infinite_unless_its_row_has_no_weight():
    assert perplexity([[-math.inf], [-1]]) == perplexity([[-9999]]) == math.inf
    assert perplexity([[-math.inf], [-1]], sample_weight=[0, 1]) == pytest.approx(math.e)


def test_without_tokens_it_is_undefined():
    assert reason_of(perplexity([[], []])) == "no text has a scored token"


@pytest.mark.parametrize(
    ("logprobs", "message"),
    [
        ([[-1], [0.4]], "Row 2 has the log-probability 0.4"),
        ([[-1], [None, -1]], "Row 2 has a missing"),
        ([-1.0, -2.0], "one list of log-probabilities per text"),
        ([["high"]], "Row 1 is not a list of numbers"),
        ([], "empty"),
    ],
)
def test_invalid_log_probabilities_are_rejected(logprobs, message):
    with pytest.raises(ValueError, match=message):
        perplexity(logprobs)


@pytest.mark.parametrize(
    ("loss", "tokens", "message"),
    [
        ([-3], [2], "Negate"),
        ([3], [0], "no tokens"),
        ([3], [1, 2], "tokens must contain 1"),
        ([[3]], [1], "one"),
    ],
)
def test_a_loss_that_is_inconsistent_with_its_token_count_is_rejected(loss, tokens, message):
    with pytest.raises(ValueError, match=message):
        perplexity_from_loss(loss, tokens)


def test_a_missing_loss_is_reported_as_missing():
    with pytest.raises(ValueError, match="Row 2 has a missing loss"):
        perplexity_from_loss([1, math.nan], [1, 1])
