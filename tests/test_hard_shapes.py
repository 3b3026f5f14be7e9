"""The short cuts that large or odd shapes take give the answers of the long way."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics as sk

import metrics
from dashboard.errors import InputError
from dashboard.settings import Settings
from metrics import class_rankings
from metrics.catalogue import CATALOGUE, for_task
from metrics.ranking import break_even, pr_auc
from metrics.regression import Errors
from metrics.uncertainty import Tally, delong_test, sources
from metrics.uncertainty.distributions import binomial_p_value, fisher_p_value
from metrics.uncertainty.methods import Sampling, metric_evaluator, with_pseudocounts
from metrics.uncertainty.pairs import all_differences
from tests.pages import PAGES, drawn
from tests.task_files import loaded


@pytest.mark.parametrize("weighted", [False, True])
def test_classes_that_are_sorted_in_blocks_keep_their_areas_and_their_bep(weighted, monkeypatch):
    monkeypatch.setattr(class_rankings, "_BLOCK", 64)
    random = np.random.default_rng(0)
    truth, scores = random.random((300, 4)) < 0.15, random.normal(size=(300, 4)).round(1)
    scores, weights = scores + truth, random.choice([0, 0.5, 2], 300) if weighted else None
    for name in ("roc_auc_score", "average_precision_score"):
        for average in ("micro", "macro", "weighted"):
            ours, theirs = (
                getattr(library, name)(truth, scores, average=average, sample_weight=weights)
                for library in (metrics, sk)
            )
            assert ours == approx(theirs, abs=1e-12)
    classes = class_rankings.ClassRankings.of(truth, scores, weights)
    for short, whole in zip(
        (*classes.compact_rankings, classes.compact_micro), (*classes.rankings, classes.micro), strict=True
    ):
        assert (pr_auc(short), break_even(short).value) == approx((pr_auc(whole), break_even(whole).value))


@pytest.mark.parametrize("classes", [7, 5000], ids=["few", "so many that hashes collide"])
@pytest.mark.parametrize(
    "form", [np.asarray, list, pd.Series, pd.Categorical, lambda labels: np.repeat(labels, 2)[::2]]
)
def test_many_text_labels_are_coded_as_scikit_learn_codes_them(form, classes):
    random = np.random.default_rng(0)
    names = np.array(["", "猫", *(f"class {code}" for code in random.permutation(classes - 2))])
    truth = names[random.integers(classes, size=12_000)]
    predicted = np.where(random.random(12_000) < 0.6, truth, random.permutation(truth))
    found = metrics.f1_score(form(truth), form(predicted), average=None, zero_division=0)
    assert found == approx(sk.f1_score(truth, predicted, average=None, zero_division=0))
    assert metrics.adjusted_rand_score(form(truth), predicted) == approx(
        sk.adjusted_rand_score(truth, predicted)
    )


def test_a_missing_label_among_many_is_still_named():
    labels = pd.Series(["a", "b"] * 6000 + [None])
    with pytest.raises(ValueError, match="12000"):
        metrics.adjusted_rand_score(labels, labels)


def test_ami_of_large_groups_is_scikit_learn_s():
    random = np.random.default_rng(0)
    classes = random.choice(3, 40_000, p=[0.7, 0.29, 0.01])
    clusters = np.where(random.random(40_000) < 0.05, classes, random.integers(4, size=40_000))
    expected = sk.adjusted_mutual_info_score(classes, clusters)
    assert metrics.adjusted_mutual_info_score(classes, clusters) == approx(expected, abs=1e-12)


@pytest.mark.parametrize(("rows", "chance"), [(10**8, 0.9), (10**15, 0.5), (10**12, 1e-8)])
def test_a_binomial_tail_of_very_many_rows_is_close_and_never_too_small(rows, chance):
    for deviations in (-1, 0, 2, 4):
        hits = round(rows * chance + deviations * (rows * chance * (1 - chance)) ** 0.5)
        assert 1 - 1e-6 < binomial_p_value(hits, rows, chance) / stats.binom.sf(hits - 1, rows, chance) < 1.03


@pytest.mark.parametrize(
    "cells", [(30, 10**9, 12, 10**9), (10**9, 12, 10**9, 30), (500_900, 10**9, 499_000, 10**9)]
)
def test_fisher_s_test_of_very_many_rows_is_scipy_s(cells):
    a, b, c, _ = cells
    assert fisher_p_value(*cells) == approx(stats.hypergeom.sf(a - 1, sum(cells), a + c, a + b), rel=1e-3)


def counted(size):
    random = np.random.default_rng(0)
    truth = np.resize([0, 1], 40)
    columns = {
        "y": truth,
        "score": (0.3 * truth + 0.7 * random.random(40)).round(2),
        "region": [*"aabb"] * 10,
    }
    return loaded("binary", {**columns, "count": np.full(40, size)}, truth=("y",), count="count")


@pytest.mark.parametrize("page", [page for page in PAGES if page != "compare"])
def test_every_page_takes_counts_up_to_the_limit(page):
    assert drawn(page, counted(25 * 10**12), Settings(threshold="precision:0.7", confidence=0.95)).text


@pytest.mark.parametrize("size", [1e16, 1e308])
def test_counts_past_the_limit_are_refused(size):
    with pytest.raises(InputError, match="exceeds the limit of 1,000,000,000,000,000"):
        counted(size)


@pytest.mark.parametrize("models", [1, 2, 3, 8, 30])
def test_any_two_models_are_padded_with_each_outcome_alike(models):
    source = sources.decisions(np.array([True]), np.array([True]))
    tally = with_pseudocounts(source, Tally.of(source.columns * models), models).take(slice(1, None))
    for a, b in combinations(range(models), 2) if models > 1 else [(0, 0)]:
        outcomes = 4 * tally.columns[0] + 2 * tally.columns[2 * a + 1] + tally.columns[2 * b + 1]
        assert set(np.bincount(outcomes, tally.count)) == ({0.25} if models > 1 else {0, 0.5})


def test_among_many_models_each_pair_gets_the_test_that_it_would_get_alone():
    random = np.random.default_rng(0)
    truth = random.random(600) < 0.3
    scores = random.random((5, 600)) + np.linspace(0.3, 0.7, 5)[:, None] * truth
    wanted = [CATALOGUE["roc_auc"], CATALOGUE["average_precision"]]
    found = all_differences([sources.ranking(truth, column) for column in scores], wanted, Sampling())
    resamples = random.integers(600, size=(150, 600))
    draws = np.array(
        [[sk.average_precision_score(truth[at], column[at]) for at in resamples] for column in scores]
    )
    assert list(found) == list(combinations(range(5), 2))
    for (a, b), tests in found.items():
        assert tests["roc_auc"].p == approx(delong_test(truth, scores[a], scores[b]).p)
        ends = tests["average_precision"].interval
        assert ends.high - ends.low == approx(2 * 1.96 * np.std(draws[a] - draws[b]), rel=0.2)


@pytest.mark.parametrize("seed", range(20))
def test_a_resample_that_shares_its_sorts_is_the_same_as_its_rows_repeated(seed):
    random = np.random.default_rng(seed)
    truth, predicted = random.choice([-2.0, 0, 3, 3, 3, 1e9], (2, 6))
    summarise = sources.errors(truth, predicted).summariser(truth, predicted)
    for times in random.multinomial(4, [1 / 6] * 6, 10):
        repeated = Errors.of(truth.repeat(times), predicted.repeat(times))
        for metric in for_task("regression"):
            read = metric.reads[Errors]
            assert read(summarise(times.astype(float))) == approx(
                read(repeated), rel=1e-7, abs=1e-7, nan_ok=True
            ), metric.key


def test_joining_the_steps_of_a_long_ranking_moves_no_resample_by_a_tenth_of_their_spread():
    random = np.random.default_rng(0)
    truth = random.random(600_000) < 0.3
    source = sources.ranking(truth, random.normal(size=600_000) + truth)
    wanted, masses = (
        [CATALOGUE[key] for key in ("average_precision", "pr_auc", "bep")],
        random.poisson(1, (12, 600_000)),
    )
    exact, coarse = (
        np.array([*map(metric_evaluator(source, wanted, source.columns, resampled=flag), masses)])
        for flag in (False, True)
    )
    assert (exact != coarse).any() and (np.abs(exact - coarse) < 0.1 * exact.std(axis=0)).all()
