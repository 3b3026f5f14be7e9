"""Properties of every text metric: subsets, weights and input validation."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

from metrics.text import (
    TextTooLong,
    bleu_counts,
    bleu_score,
    exact_matches,
    rouge_score,
    rouge_scores,
    token_loss,
)
from metrics.undefined import reason_of

REFERENCES = ["the boat left at six", "we ate warm bread by the fire", "snow fell all night long"]
CANDIDATES = ["the boat left at six", "we ate bread by the fire", "rain fell all night"]
LOGPROBS = [[-1, -2], [-0.5], [-3, -1, -1]]


def texts(summarise):
    return lambda rows: summarise([REFERENCES[row] for row in rows], [CANDIDATES[row] for row in rows])


SUMMARIES = {
    "bleu": texts(bleu_counts),
    "rouge_2": texts(rouge_scores),
    "exact_match": texts(exact_matches),
    "perplexity": lambda rows: token_loss([LOGPROBS[row] for row in rows]),
}


@pytest.mark.parametrize("key", SUMMARIES)
def test_taking_and_weighting_rows_equal_recomputing_the_score(key):
    summary, expected = SUMMARIES[key]([0, 1, 2]), SUMMARIES[key]([2, 0, 2]).score(key)
    assert summary.take([2, 0, 2]).score(key) == pytest.approx(expected)
    assert summary.weighted([1, 0, 2]).score(key) == pytest.approx(expected)
    assert summary.weighted([1, 5, 2]).take([True, False, True]).score(key) == pytest.approx(expected)


@pytest.mark.parametrize("key", SUMMARIES)
def test_no_rows_have_no_score(key):
    summary = SUMMARIES[key]([0, 1, 2])
    assert reason_of(summary.take([]).score(key))
    assert reason_of(summary.weighted([0, 0, 0]).score(key))


@pytest.mark.parametrize("score", [bleu_score, rouge_score])
def test_arrays_and_pandas_objects_are_read_by_position(score):
    expected = score(REFERENCES, CANDIDATES)
    assert score(np.array(REFERENCES), pd.Series(CANDIDATES, index=[9, 5, 1])) == expected
    assert score(pd.DataFrame({"first": REFERENCES, "second": None}), iter(CANDIDATES)) == expected


@pytest.mark.parametrize("score", [bleu_score, rouge_score])
@pytest.mark.parametrize(
    ("references", "candidates", "weight", "message"),
    [
        (["a", "b"], ["a"], None, "2 rows and candidates has 1"),
        ("a b", "a b", None, "must be a list"),
        ([], [], None, "empty"),
        (["a", " "], ["a", "b"], None, "Row 2 has only blank references"),
        (["a"], [math.nan], None, "row 1 is missing"),
        (["a"], [["a"]], None, "row 1 is of type list"),
        ([7], ["a"], None, "row 1 is of type int"),
        (["a"], ["a"], [-1], "non-negative"),
        (["a"], ["a"], [1, 2], "must contain 1"),
        (["a", "b" * 200_001], ["a", "b"], None, "Row 2 has a text of 200,001 characters"),
    ],
    ids=range(10),
)
def test_invalid_input_raises_an_error_that_names_the_cause(score, references, candidates, weight, message):
    with pytest.raises(ValueError, match=message):
        score(references, candidates, sample_weight=weight)


@pytest.mark.parametrize(
    ("score", "option"),
    [
        (bleu_score, {"max_order": 5}),
        (bleu_score, {"tokenize": "intl"}),
        (bleu_score, {"smoothing": "some"}),
        (bleu_score, {"smoothing_value": 2}),
        (rouge_score, {"variant": "W"}),
        (rouge_score, {"measure": "f2"}),
    ],
)
def test_an_invalid_option_is_rejected_by_name(score, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        score(["a"], ["a"], **option)


def test_text_too_long_can_be_pickled():
    assert str(pickle.loads(pickle.dumps(TextTooLong(4, "a long text")))).startswith("Row 5 has a long text.")
