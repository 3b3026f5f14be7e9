"""Intervals and tests for clustered data, and the distributions and t-tests that verdicts use."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.catalogue import CATALOGUE
from metrics.rules import parse_rule
from metrics.stability import stability
from metrics.uncertainty import Tally, delong_test, delong_variance, sources
from metrics.uncertainty.cells import RATES, ConfusionCells
from metrics.uncertainty.distributions import (
    chi_square_p_value,
    fisher_p_value,
    hotelling_p_value,
    interpolated_t_critical,
)
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.proportions import ProportionSums
from metrics.uncertainty.runs import corrected_t_test
from tests.shared import shared

random = np.random.default_rng(0)
TRUTH = random.random(300) < 0.4
SCORES, OTHER_SCORES = (1 / (1 + np.exp(0.5 - skill * TRUTH - random.normal(size=300))) for skill in (1.4, 1))
COPIES = np.repeat(np.arange(300), 12)


def test_auc_variances_and_covariances_match_the_fdas_obuchowski_results():
    rows = pd.read_csv(shared("reference/mitosis.csv"))
    expected = pd.read_csv(shared("reference/mitosis_expected.csv"), index_col="model")
    truth, slide = rows.truth.to_numpy() == 1, rows.slide.to_numpy()
    result = {name: delong_variance(truth, rows[name].to_numpy(float), unit=slide) for name in expected.index}
    assert result == pytest.approx({name: expected.at[name, name] for name in expected.index})
    a, b = "microscope_1", "scanner_1"
    test = delong_test(truth, rows[a].to_numpy(float), rows[b].to_numpy(float), unit=slide)
    error = (expected.at[a, a] + expected.at[b, b] - 2 * expected.at[a, b]) ** 0.5
    assert stats.t.ppf(0.975, 3) <= (test.interval.high - test.value) / error <= stats.t.ppf(0.975, 1)


def test_paired_test_of_thyroid_scans_uses_the_variance_between_patients():
    rows = pd.read_csv(shared("reference/thyroids.csv"))
    truth, differences = np.ones(len(rows), int), rows.pet_correct - rows.spect_correct
    a, b = (sources.contingency(truth, rows[name].to_numpy()) for name in ("pet_correct", "spect_correct"))
    unadjusted, by_patient = (
        metric_differences(a, b, [CATALOGUE["accuracy"]], Sampling(unit=unit))["accuracy"]
        for unit in (None, rows.cluster.to_numpy())
    )
    error = ((differences - differences.mean()).groupby(rows.cluster).sum() ** 2).sum() ** 0.5 / len(rows)
    assert by_patient.value == pytest.approx(differences.mean())
    assert by_patient.p > max(unadjusted.p, 2 * stats.norm.sf(abs(differences.mean()) / error), 0.05)


@pytest.mark.parametrize(
    "key", ["recall", "precision", "f1", "lr_positive", "roc_auc", "average_precision", "brier"]
)
def test_twelve_clustered_copies_of_each_row_give_the_same_width_as_the_original(key):
    def widths(rows, unit):
        makers = (lambda t, s: sources.decisions(t, s > 0.5), sources.ranking, sources.probabilities)
        pairs = ([make(TRUTH[rows], scores[rows]) for scores in (SCORES, OTHER_SCORES)] for make in makers)
        a, b = next(pair for pair in pairs if pair[0].kind in CATALOGUE[key].reads)
        metric, sampling = [CATALOGUE[key]], Sampling(unit=unit)
        result = (
            metric_intervals(a, metric, sampling)[key],
            metric_differences(a, b, metric, sampling)[key].interval,
        )
        return np.array([interval.high - interval.low for interval in result])

    original = widths(np.arange(300), None)
    assert widths(COPIES, COPIES) == pytest.approx(original, rel=0.15)
    assert (widths(COPIES, None) < 0.4 * original).all()


def test_a_threshold_varies_as_much_on_clustered_copies_as_on_the_original_rows():
    def threshold_std(rows, unit=None):
        return stability(TRUTH[rows], SCORES[rows], parse_rule("recall:0.8"), unit=unit).thresholds.std()

    assert threshold_std(COPIES, COPIES) == pytest.approx(threshold_std(np.arange(300)), rel=0.25)
    assert threshold_std(COPIES) < 0.6 * threshold_std(COPIES, COPIES)


def test_one_unit_gives_no_interval():
    source, sampling = sources.decisions(TRUTH, SCORES > 0.5), Sampling(unit=np.zeros(300, int))
    result = metric_intervals(source, [CATALOGUE["recall"], CATALOGUE["f1"]], sampling)
    assert all("belong to one independent unit" in interval.reason for interval in result.values())


@pytest.mark.parametrize("unit", [None, np.arange(300) % 41])
def test_cumulative_cells_match_recomputing_at_each_threshold(unit):
    thresholds, sampling = (
        np.array([2, *sorted(SCORES[:5], reverse=True), 0]),
        Sampling(np.arange(300) % 3 + 1.0, OTHER_SCORES, unit=unit),
    )
    cells = ConfusionCells.of(TRUTH, SCORES, thresholds, sampling)
    for index, threshold in enumerate(thresholds):
        tally = Tally((TRUTH, threshold <= SCORES), sampling.count, sampling.weight, unit)
        for key in RATES:
            recomputed = ProportionSums.of(
                tally, *sources.decisions(*tally.columns).proportions[key](*tally.columns)
            )
            assert cells.rate(key).at(index).bounds == pytest.approx(recomputed.bounds, nan_ok=True), (
                key,
                index,
            )


def test_p_values_and_critical_values_match_scipy_stats():
    for table in ([[12, 3], [20, 45]], [[1, 19], [1, 4000]], [[900, 9100], [8000, 92000]]):
        assert fisher_p_value(*np.ravel(table)) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    for df in (1, 2, 7, 14):
        assert chi_square_p_value(9.5, df) == pytest.approx(stats.chi2.sf(9.5, df))
        assert hotelling_p_value(9.5, df, 40) == pytest.approx(stats.beta.sf(9.5 / 40, df / 2, (40 - df) / 2))
    dfs = np.array([1, 1.7, 3.3, 12, 45, 1000])
    assert interpolated_t_critical(dfs) == pytest.approx(stats.t.ppf(0.975, dfs), rel=0.03)


def test_the_corrected_t_test_is_the_ordinary_one_with_a_larger_variance():
    differences = [0.02, 0.01, 0.03, 0.015, 0.0]
    unadjusted = stats.ttest_1samp(differences, 0)
    assert corrected_t_test([differences], 0).p == pytest.approx(unadjusted.pvalue)
    assert corrected_t_test([differences], 0.25).p == pytest.approx(
        2 * stats.t.sf(unadjusted.statistic * (0.2 / 0.45) ** 0.5, 4)
    )
    other_method = [0.5, 0.52, 0.47]
    assert corrected_t_test([differences, other_method], 0).p == pytest.approx(
        stats.ttest_ind(differences, other_method, equal_var=False).pvalue
    )
