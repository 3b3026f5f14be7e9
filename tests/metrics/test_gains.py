import numpy as np
import pytest

from metrics.gains import gains
from metrics.ranking import Ranking


def ranked(truth, scores):
    return Ranking.of(np.array(truth, bool), np.array(scores, float))


def test_gains_count_the_positives_in_the_top_rows():
    result = gains(ranked([1, 1, 0, 1, 0, 0, 0, 0, 1, 0], range(10, 0, -1)), [0.1, 0.2, 0.5, 1])
    assert result.recall == pytest.approx([0.25, 0.5, 0.75, 1])
    assert result.lift == pytest.approx([2.5, 2.5, 1.5, 1])


def test_a_constant_score_has_no_lift_regardless_of_row_order():
    assert gains(ranked([1, 1, 0, 0, 0], [0.5] * 5), [0.01, 0.4, 0.9]).lift == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("truth", "share", "cause"),
    [([0, 0], 0.5, "no positive"), ([1, 0], 0, "greater than 0"), ([1, 0], 10, "at most 1")],
)
def test_undefined_gains_raise_an_error(truth, share, cause):
    with pytest.raises(ValueError, match=cause):
        gains(ranked(truth, [0.9, 0.1]), [share])
