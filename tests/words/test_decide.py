import pytest
from sklearn import metrics as sk

from dashboard.settings import Settings
from tests.words.reader import Page, pick
from tests.words.synthetic import outcomes, rates, rows_of, true_and_predicted

ILL, FLAGGED = true_and_predicted("binary")
SCORES = rows_of("binary").sharp
TP, FN, FP, TN = outcomes(ILL, FLAGGED)


def cost(threshold):
    return 2 * (~ILL & SCORES.ge(threshold)).sum() + 7 * (ILL & SCORES.lt(threshold)).sum()


@pytest.fixture(scope="module")
def with_costs():
    return Page("decide", "binary").after("Cost per false positive", 2).after("Cost per false negative", 7)


@pytest.mark.parametrize(
    ("task", "label", "true", "scores"),
    [
        ("binary", None, ILL, SCORES),
        ("multiclass", "fox", true_and_predicted("multiclass")[0] == "fox", rows_of("multiclass").sharp_fox),
        ("multilabel", "war", true_and_predicted("multilabel")[0].war, rows_of("multilabel").sharp_war),
    ],
)
def test_recommendation_columns_and_rules_show_the_numbers_at_their_threshold(task, label, true, scores):
    page = Page(
        "decide",
        task,
        Settings(label=label, options=(("what_matters_most", "f1"), ("floor_with_confidence", False))),
    )
    best, *shown = page.text.numbers("threshold #. Recall is # and precision is #")
    assert shown == list(pick(rates(true, scores >= float(best)), ["Recall", "Precision"]).values())
    results, outcome_rows = page.table("Results"), page.table("Outcomes")
    for column, threshold in (("Recommended", float(best)), ("Current", 0.5)):
        names = ("True positives", "False negatives", "False positives")
        assert [outcome_rows[name][column] for name in names] == [*outcomes(true, scores >= threshold)][:3]
        expected = pick(rates(true, scores >= threshold), ["Recall", "Precision"]) | {"Threshold": threshold}
        assert {name: results[name][column] for name in expected} == expected
    rules = page.table("Threshold rules")
    for row in rules.values():
        flagged = scores >= float(row["Threshold"])
        expected = rates(true, flagged) | {"Flagged": flagged.sum()}
        assert pick(row, expected) == expected
    ordered = [
        rules[row["Rule"].split(";")[0]] for row in page.table("From highest threshold to lowest").values()
    ]
    assert int(ordered[0]["Flagged"]) < int(ordered[-1]["Flagged"])
    assert float(rules["Precision at least 90%"]["Precision"]) >= 0.9
    assert float(rules["Recall at least 80%"]["Recall"]) >= 0.8


@pytest.mark.parametrize(
    ("box", "total"),
    [
        ("Cost per false positive", 10 * FP + FN),
        ("Cost per false negative", 10 * FN),
        ("Gain per true positive", 10 * TP - FN),
        ("Gain per true negative", 10 * TN - FN),
    ],
)
def test_each_cost_box_applies_to_the_outcome_in_its_label(box, total):
    page = Page("decide", "binary").after("Cost per false negative", 1).after(box, 10)
    assert page.table("Results")["Total cost" if "Cost" in box else "Net gain"]["Current"] == total


def test_lowest_cost_is_compared_with_flagging_none_and_all(with_costs):
    flag_none, flag_all, lowest = cost(2), cost(0), min(map(cost, SCORES))
    best, *shown = with_costs.text.numbers(
        "threshold #. Total cost is #, which is # less than flagging all rows"
    )
    assert shown == [cost(float(best)), flag_all - lowest]
    results = with_costs.table("Results")
    assert [results[f"Cost of false {side}"]["Current"] for side in ("negatives", "positives")] == [
        7 * FN,
        2 * FP,
    ]
    assert results["Total cost"]["Recommended"] == lowest
    chart = with_costs.chart("Total cost by threshold")
    assert "lower is better" in chart.caption
    written = {text for text, _, _ in chart.words()}
    assert written == {f"flag none {flag_none}", f"flag all {flag_all}", f"recommended {lowest}"}


def test_observed_and_simulated_values_are_labelled_correctly(with_costs):
    weights = ILL.map({True: 0.03 / 0.3, False: 0.97 / 0.7})
    observed, rarer = (sk.precision_score(ILL, FLAGGED, sample_weight=weight) for weight in (None, weights))
    shown = with_costs.text.numbers("At a prevalence of # instead of #, precision changes from # to #")
    assert shown == [0.03, 0.3, observed, rarer]
    assert with_costs.table("Effect of prevalence")["Precision"] == {
        "": "Precision",
        "This data": observed,
        "At 3%": rarer,
    }
    assert with_costs.table("Expected performance")["Total cost"]["In sample"] == min(map(cost, SCORES))


def test_gains_count_the_positives_among_the_highest_scores(with_costs):
    captured = ILL[SCORES.nlargest(80).index].sum() / ILL.sum()
    assert with_costs.table("Gains table")["20%"] == {
        "Top": "20%",
        "Positives captured": captured,
        "Lift": captured / 0.2,
    }
    marker = {"Share of rows flagged": FLAGGED.mean(), "Positives captured": TP / (TP + FN)}
    assert with_costs.chart("Cumulative gains").marks() == [pytest.approx(marker, abs=1e-3)]
