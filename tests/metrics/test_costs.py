"""Example-dependent costs and review bands, compared with an exhaustive search."""

import math
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.costs import CostCurve, Costs, CostTerm, near_optimal_cost_range
from metrics.ranking import Ranking
from metrics.review import cheapest_band, edge_for_capacity
from metrics.rules import parse_rule
from tests.shared import shared

COSTS = Costs(fp=3.0, fn="2+0.5*amount", tp="-0.1*amount", tn=0.25)


class Rows:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.truth = rng.random(40) < 0.4
        self.scores = np.round(rng.normal(self.truth), 1)
        self.amount, self.weight = rng.integers(0, 30, 40).astype(float), rng.integers(0, 4, 40).astype(float)
        ranked = (Ranking.of(self.truth, self.scores, self.weight * factor) for factor in (1, self.amount))
        self.ledger = CostCurve(next(ranked), COSTS, {"amount": next(ranked)})
        self.edges = [*np.unique(self.scores), 99]

    def reviewed(self, low, high):
        return (self.scores >= low) & (self.scores < high)

    def total(self, high, low=None, review=0.0, miss=1.0):
        tp_cost, fn_cost = -0.1 * self.amount, 2 + 0.5 * self.amount
        fn_cost = tp_cost + miss * (fn_cost - tp_cost)
        automatic = np.where(
            self.scores >= high, np.where(self.truth, tp_cost, 3), np.where(self.truth, fn_cost, 0.25)
        )
        with_review = review + np.where(self.truth, tp_cost, 0.25)
        return self.weight @ np.where(
            self.reviewed(high if low is None else low, high), with_review, automatic
        )


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("1e3", CostTerm(1000)),
        ("Loan amount", CostTerm(0, 1, "Loan amount")),
        (" 5 + 0.2 * amount", CostTerm(5, 0.2, "amount")),
        ("-5-金额", CostTerm(-5, -1, "金额")),
        ("1*30-day loss", CostTerm(0, 1, "30-day loss")),
        ("__import__('os')", CostTerm(0, 1, "__import__('os')")),
    ],
)
def test_a_cost_term_is_parsed_and_round_trips(text, term):
    assert CostTerm.parse(text) == CostTerm.parse(str(term)) == term


def test_a_column_with_a_comma_survives_in_a_rule():
    assert parse_rule(Costs(1.0, 'Loss, "net"').rule).costs == Costs(1.0, 'Loss, "net"')


@pytest.mark.parametrize("seed", range(20))
def test_the_lowest_cost_threshold_with_example_dependent_costs(seed):
    rows = Rows(seed)
    choice = metrics.choose_threshold(
        rows.truth, rows.scores, COSTS.rule, sample_weight=rows.weight, amounts={"amount": rows.amount}
    )
    assert rows.total(choice.threshold) == pytest.approx(min(map(rows.total, rows.edges)))
    assert [*map(rows.ledger.total, rows.edges)] == pytest.approx([*map(rows.total, rows.edges)])


@pytest.mark.parametrize("capacity", [math.inf, 0, 7, 25])
@pytest.mark.parametrize("seed", range(10))
def test_the_cheapest_band_within_a_capacity(seed, capacity):
    rows = Rows(seed)
    pairs = [
        pair
        for pair in combinations_with_replacement(rows.edges, 2)
        if rows.weight @ rows.reviewed(*pair) <= capacity
    ]
    low, high = cheapest_band(rows.ledger, 1.0, capacity)
    assert rows.weight @ rows.reviewed(low, high) <= capacity
    assert rows.total(high, low, 1) == pytest.approx(min(rows.total(b, a, 1) for a, b in pairs))
    assert rows.ledger.with_review(high, low, 1) == pytest.approx(rows.total(high, low, 1))
    widest = max(rows.weight @ rows.reviewed(a, b) for a, b in pairs if b == rows.edges[-5])
    edge = edge_for_capacity(rows.ledger.ranking, rows.edges[-5], capacity)
    assert rows.weight @ rows.reviewed(edge, rows.edges[-5]) == widest


@pytest.mark.parametrize("seed", range(10))
def test_the_cheapest_threshold_above_a_given_edge(seed):
    rows = Rows(seed)
    low, high = cheapest_band(rows.ledger, 1.0, review_from=0.05)
    assert rows.total(high, low, 1) == pytest.approx(
        min(rows.total(b, 0.05, 1) for b in rows.edges if b > 0.05)
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_range_of_false_negative_costs_for_which_a_threshold_is_near_optimal(seed):
    rows = Rows(seed)
    best, perfect = min(rows.edges, key=rows.total), rows.total(99, -99)
    low, high = near_optimal_cost_range(rows.ledger, best, 0.05)
    for miss in np.geomspace(0.02, 50, 60):
        minimum = min(rows.total(edge, miss=miss) for edge in rows.edges)
        assert (rows.total(best, miss=miss) - perfect <= 1.05 * (minimum - perfect)) == (low <= miss <= high)


def test_net_benefit_matches_dcurves():
    rows, expected = (pd.read_csv(shared(f"reference/dcurves{end}.csv")) for end in ("", "_expected"))
    risks = {"famhistory": rows.famhistory, "all": np.ones(len(rows))}
    checked = expected[expected.variable.isin(risks) & (expected.threshold > 0)]
    actual = [
        metrics.net_benefit(rows.cancer, risks[row.variable], row.threshold) for row in checked.itertuples()
    ]
    assert (len(actual), actual) == (198, pytest.approx(checked.net_benefit.tolist()))
    assert "not probabilities" in metrics.net_benefit([0, 1], [-1, 2], 0.5).reason


def test_likelihood_ratios_match_proc():
    rows, expected = (pd.read_csv(shared(f"reference/asah{end}.csv")) for end in ("", "_expected"))
    actual = [
        metrics.class_likelihood_ratios(rows.outcome == "Poor", rows.s100b >= cut)
        for cut in expected.threshold
    ]
    reference_result = expected[["lr_pos", "lr_neg"]].replace(np.inf, np.nan).to_numpy()
    assert np.array(actual) == pytest.approx(reference_result, nan_ok=True)


@pytest.mark.parametrize("rule", ["cost:10,1", "cost:10,amount"])
def test_an_infinite_score_is_always_flagged_and_the_note_does_not_claim_otherwise(rule):
    # At inf, one false positive and one false negative cost 11. At 0.1, three false positives cost 30.
    choice = metrics.choose_threshold(
        [0, 0, 0, 1], [math.inf, 0.9, 0.8, 0.1], rule, amounts={"amount": [1] * 4}
    )
    assert (choice.threshold, choice.note) == (math.inf, "")


def test_net_benefit_flags_a_float32_score_equal_to_the_threshold():
    assert metrics.net_benefit([1, 1, 0, 0], np.float32([0.9, 0.9, 0.2, 0.1]), 0.9) == 0.5


def test_a_row_with_zero_weight_cannot_make_net_benefit_undefined():
    assert metrics.net_benefit([1, 0, 0], [0.9, 0.1, 5], 0.5, sample_weight=[1, 1, 0]) == 0.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda: metrics.choose_threshold([0, 1], [0, 1], "f1", sample_count=[1, -1]),
            "sample_count is negative",
        ),
        (lambda: metrics.choose_threshold([0, 1], [0, 1], 0.5), "rule must be a string"),
        (lambda: metrics.net_benefit([0, 1], [0, None], 0.5), "y_prob has a missing value"),
        (lambda: metrics.calibration_test([0, 1], [0, None]), "y_prob has a missing value"),
        (lambda: metrics.bleu_score(["a b"], ["a b"], max_order=2.0), "max_order must be one of"),
    ],
)
def test_an_error_names_the_invalid_argument(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
