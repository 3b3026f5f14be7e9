"""Rows that belong together, and the other tests that verdicts rest on."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.catalogue import CATALOGUE
from metrics.rules import parse_rule
from metrics.stability import stability
from metrics.uncertainty import Tally, delong_test, delong_variance, sources
from metrics.uncertainty.cells import RATES, Cells
from metrics.uncertainty.distributions import (
    chi_square_p_value,
    fisher_p_value,
    hotelling_p_value,
    interpolated_t_critical,
)
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.runs import corrected_t_test
from metrics.uncertainty.shares import ShareSums
from tests.shared import shared

random = np.random.default_rng(0)
TRUTH = random.random(300) < 0.4
SCORES, RIVAL = (1 / (1 + np.exp(0.5 - skill * TRUTH - random.normal(size=300))) for skill in (1.4, 1))
COPIES = np.repeat(np.arange(300), 12)


def test_the_variances_and_covariances_of_aucs_are_obuchowskis_as_the_fda_publishes_them():
    rows = pd.read_csv(shared("reference/mitosis.csv"))
    expected = pd.read_csv(shared("reference/mitosis_expected.csv"), index_col="model")
    truth, slide = rows.truth.to_numpy() == 1, rows.slide.to_numpy()
    found = {name: delong_variance(truth, rows[name].to_numpy(float), unit=slide) for name in expected.index}
    assert found == pytest.approx({name: expected.at[name, name] for name in expected.index})
    a, b = "microscope_1", "scanner_1"
    test = delong_test(truth, rows[a].to_numpy(float), rows[b].to_numpy(float), unit=slide)
    error = (expected.at[a, a] + expected.at[b, b] - 2 * expected.at[a, b]) ** 0.5
    assert stats.t.ppf(0.975, 3) <= (test.interval.high - test.value) / error <= stats.t.ppf(0.975, 1)


def test_the_gap_between_two_scans_of_the_same_thyroids_has_the_spread_of_its_patients():
    rows = pd.read_csv(shared("reference/thyroids.csv"))
    truth, gaps = np.ones(len(rows), int), rows.pet_correct - rows.spect_correct
    a, b = (sources.contingency(truth, rows[name].to_numpy()) for name in ("pet_correct", "spect_correct"))
    plain, by_patient = (
        metric_differences(a, b, [CATALOGUE["accuracy"]], Sampling(unit=unit))["accuracy"]
        for unit in (None, rows.cluster.to_numpy())
    )
    error = ((gaps - gaps.mean()).groupby(rows.cluster).sum() ** 2).sum() ** 0.5 / len(rows)
    assert by_patient.value == pytest.approx(gaps.mean())
    assert by_patient.p > max(plain.p, 2 * stats.norm.sf(abs(gaps.mean()) / error), 0.05)


@pytest.mark.parametrize(
    "key", ["recall", "precision", "f1", "lr_positive", "roc_auc", "average_precision", "brier"]
)
def test_twelve_copies_of_each_row_in_a_unit_say_as_much_as_the_row_alone(key):
    def widths(rows, unit):
        makers = (lambda t, s: sources.decisions(t, s > 0.5), sources.ranking, sources.probabilities)
        pairs = ([make(TRUTH[rows], scores[rows]) for scores in (SCORES, RIVAL)] for make in makers)
        a, b = next(pair for pair in pairs if pair[0].kind in CATALOGUE[key].reads)
        metric, sampling = [CATALOGUE[key]], Sampling(unit=unit)
        found = (
            metric_intervals(a, metric, sampling)[key],
            metric_differences(a, b, metric, sampling)[key].interval,
        )
        return np.array([each.high - each.low for each in found])

    alone = widths(np.arange(300), None)
    assert widths(COPIES, COPIES) == pytest.approx(alone, rel=0.15)
    assert (widths(COPIES, None) < 0.4 * alone).all()


def test_a_threshold_is_as_unsteady_on_copies_in_units_as_on_the_rows_alone():
    def spread(rows, unit=None):
        return stability(TRUTH[rows], SCORES[rows], parse_rule("recall:0.8"), unit=unit).thresholds.std()

    assert spread(COPIES, COPIES) == pytest.approx(spread(np.arange(300)), rel=0.25)
    assert spread(COPIES) < 0.6 * spread(COPIES, COPIES)


def test_one_unit_gives_no_interval():
    source, sampling = sources.decisions(TRUTH, SCORES > 0.5), Sampling(unit=np.zeros(300, int))
    found = metric_intervals(source, [CATALOGUE["recall"], CATALOGUE["f1"]], sampling)
    assert all("one unit holds most" in each.reason for each in found.values())


@pytest.mark.parametrize("unit", [None, np.arange(300) % 41])
def test_running_cells_give_what_each_threshold_gives_afresh(unit):
    thresholds, sampling = (
        np.array([2, *sorted(SCORES[:5], reverse=True), 0]),
        Sampling(np.arange(300) % 3 + 1.0, RIVAL, unit=unit),
    )
    cells = Cells.of(TRUTH, SCORES, thresholds, sampling)
    for at, threshold in enumerate(thresholds):
        tally = Tally((TRUTH, threshold <= SCORES), sampling.count, sampling.weight, unit)
        for key in RATES:
            afresh = ShareSums.of(tally, *sources.decisions(*tally.columns).shares[key](*tally.columns))
            assert cells.rate(key).at(at).ends == pytest.approx(afresh.ends, nan_ok=True), (key, at)


def test_the_tails_are_scipys():
    for table in ([[12, 3], [20, 45]], [[1, 19], [1, 4000]], [[900, 9100], [8000, 92000]]):
        assert fisher_p_value(*np.ravel(table)) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    for freedom in (1, 2, 7, 14):
        assert chi_square_p_value(9.5, freedom) == pytest.approx(stats.chi2.sf(9.5, freedom))
        assert hotelling_p_value(9.5, freedom, 40) == pytest.approx(
            stats.beta.sf(9.5 / 40, freedom / 2, (40 - freedom) / 2)
        )
    freedoms = np.array([1, 1.7, 3.3, 12, 45, 1000])
    assert interpolated_t_critical(freedoms) == pytest.approx(stats.t.ppf(0.975, freedoms), rel=0.03)


def test_the_corrected_t_test_is_the_plain_one_with_a_larger_variance():
    gaps = [0.02, 0.01, 0.03, 0.015, 0.0]
    plain = stats.ttest_1samp(gaps, 0)
    assert corrected_t_test([gaps], 0).p == pytest.approx(plain.pvalue)
    assert corrected_t_test([gaps], 0.25).p == pytest.approx(
        2 * stats.t.sf(plain.statistic * (0.2 / 0.45) ** 0.5, 4)
    )
    own = [0.5, 0.52, 0.47]
    assert corrected_t_test([gaps, own], 0).p == pytest.approx(
        stats.ttest_ind(gaps, own, equal_var=False).pvalue
    )
