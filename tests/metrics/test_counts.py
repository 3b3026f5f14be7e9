import math

import pytest
from sklearn import metrics as sk

from metrics import counts
from metrics.counts import Counts


@pytest.mark.parametrize("beta", [0, 0.5, 2, math.inf])
def test_fbeta_equals_scikit_learns(beta):
    expected = sk.fbeta_score([1, 0, 1, 0], [1, 1, 0, 0], beta=beta, sample_weight=[5, 3, 2, 9])
    assert counts.fbeta(Counts(tp=5, fp=3, fn=2, tn=9), beta) == pytest.approx(expected)


def test_swapping_makes_the_other_class_positive():
    assert Counts(tp=1, fp=2, fn=3, tn=4).swapped() == Counts(tp=4, fp=3, fn=2, tn=1)


def test_averages_skip_an_absent_class_and_count_an_undefined_rate_as_zero():
    assert counts.f1_macro(Counts(0, 0, 0, 6)) == counts.balanced_accuracy(Counts(0, 0, 0, 6)) == 1
    assert counts.precision_macro(Counts(tp=0, fp=0, fn=1, tn=3)) == 0.75 / 2


def test_mcc_names_the_margin_that_is_empty():
    assert counts.mcc(Counts(tp=2, fp=3, fn=0, tn=0)).reason == "every row is flagged"
