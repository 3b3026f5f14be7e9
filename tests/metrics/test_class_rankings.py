import numpy as np
import pytest

from metrics import class_rankings
from metrics.class_rankings import ClassRankings
from metrics.ranking import average_precision, roc_auc


def test_undefined_classes_are_excluded_from_the_mean():
    truth = np.array([[1, 0, 1], [0, 0, 1], [0, 0, 1]], dtype=bool)
    scores = np.array([[0.5, 0.1, 0.9], [0.7, 0.2, 0.8], [0.1, 0.3, 0.7]])
    labels = ClassRankings.of(truth, scores)
    assert np.isnan(class_rankings.per_class(labels, roc_auc)).tolist() == [False, True, True]
    assert np.isnan(class_rankings.per_class(labels, average_precision)).tolist() == [False, True, False]
    assert class_rankings.roc_auc_macro(labels) == 0.5
    assert class_rankings.mean_average_precision(labels) == pytest.approx((0.5 + 1) / 2)
