import numpy as np
import pytest
from scipy.stats import hypergeom, norm

from metrics.uncertainty.subgroup import subgroup_p_value


def p_of(values, observed, size, count=None, searched=1):
    count = np.ones(len(values)) if count is None else count
    overall = np.average(values, weights=count)
    return subgroup_p_value(lambda rows: values[rows].mean(), observed, overall, size, count, searched)


def test_p_value_of_a_proportion_is_near_the_exact_bonferroni_value():
    exact = 5 * hypergeom.cdf(41, 1000, 800, 60)
    assert exact / 2 < p_of(np.repeat([1.0, 0], [800, 200]), 41 / 60, 60, searched=5) < exact * 2
    assert exact / 2 < p_of(np.array([1.0, 0]), 41 / 60, 60, np.array([800, 200]), searched=5) < exact * 2


def test_a_group_larger_than_the_draws_uses_the_variance_for_its_own_size():
    values, count = np.array([1.0, 0]), np.array([4e8, 4e8])
    error = 0.5 * np.sqrt(1 / 2e8 - 1 / 8e8)
    assert p_of(values, 0.5 - 1.5 * error, 200_000_000, count) == pytest.approx(norm.sf(1.5), abs=0.04)
    assert p_of(values, 0.5 - 6 * error, 200_000_000, count) < 0.05 / 100, (
        "significant after correcting for 100 groups"
    )


def test_heavy_tails_rarely_make_the_worst_of_many_random_groups_significant():
    def is_significant(seed):
        losses = np.random.default_rng(seed).standard_t(3, 8000) ** 2
        return p_of(-losses, -losses.reshape(400, 20).mean(axis=1).max(), 20, searched=400) < 0.05

    assert sum(map(is_significant, range(40))) <= 4


def test_containing_the_only_error_is_not_significant():
    assert p_of(np.repeat([1.0, 0], [999, 1]), 0.99, 100, searched=10) > 0.5


def test_no_group_is_significant_if_all_rows_are_identical():
    assert p_of(np.ones(100), 1.0, 30) == 1
