import numpy as np
import pytest
from sklearn import metrics as sk

from metrics.counts import precision
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking, average_precision, roc_auc


def test_rarer_positives_are_the_same_as_repeating_the_negatives():
    truth = np.arange(80) < 40
    scores = np.round(np.random.default_rng(2).normal(truth * 1.0), 1)
    repeats = np.where(truth, 1, 9)
    many_truths, many_scores = np.repeat(truth, repeats), np.repeat(scores, repeats)
    rare = at_prevalence(Ranking.of(truth, scores), 0.1)
    assert (rare.positives, rare.negatives) == pytest.approx((8, 72))
    assert average_precision(rare) == pytest.approx(sk.average_precision_score(many_truths, many_scores))
    assert precision(rare.counts_at(0.5)) == pytest.approx(
        sk.precision_score(many_truths, many_scores >= 0.5)
    )
    assert roc_auc(rare) == pytest.approx(sk.roc_auc_score(truth, scores))


@pytest.mark.parametrize(
    ("truth", "share", "cause"),
    [
        ([1, 0], 0, "greater than 0 and less than 1"),
        ([1, 0], 1, "greater than 0 and less than 1"),
        ([1, 1], 0.1, "no negative rows"),
    ],
)
def test_an_invalid_prevalence_is_rejected(truth, share, cause):
    with pytest.raises(ValueError, match=cause):
        at_prevalence(Ranking.of(np.array(truth, bool), np.array([0.9, 0.1])), share)
