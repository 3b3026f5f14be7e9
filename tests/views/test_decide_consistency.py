"""Decide, Present and the JSON give one value for one quantity, and it is the right one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression

from dashboard.command.job import Job
from dashboard.display import blocks as b
from dashboard.errors import InputError
from dashboard.evaluation.money import cost_summary
from dashboard.evaluation.result import score
from dashboard.evaluation.tuning import rule_is_unmet, threshold_origin
from dashboard.intake import load
from dashboard.intake.reading import File
from dashboard.intake.samples import SAMPLES
from dashboard.settings import Roles, Settings
from dashboard.settings.file import dump_settings, parse_settings
from dashboard.tasks.registry import evaluate
from metrics.costs import Costs, CostTerm
from tests.shared import shared
from tests.tables import from_columns
from tests.task_files import sample
from tests.words.reader import Page

RNG = np.random.default_rng(5)
RISK = RNG.beta(1, 4, 1600).round(4)
ROWS = pd.DataFrame(
    {
        "label": 1 * (RNG.random(1600) < RISK),
        "score": RISK,
        "split": ["validation"] * 700 + ["test"] * 900,
        "amount": RNG.lognormal(3, 1.2, 1600).round(2),
    }
)
VALIDATION, TEST = ROWS[:700], ROWS[700:]
COSTS = Settings(costs=Costs(fp=3, fn=20))
TARGET = Settings(options=(("what_matters_most", "precision"), ("floor_with_confidence", False)))


def data(rows=ROWS):
    return load(from_columns("risk.csv", rows.to_dict("list")), Roles("binary", ("label",), (), ("score",)))


def cost(rows, threshold, edge=np.inf, review=0):
    flagged, seen = rows.score >= threshold, rows.score >= min(edge, threshold)
    return (
        3 * (flagged & (rows.label == 0)).sum()
        + 20 * (~seen & (rows.label == 1)).sum()
        + review * (seen & ~flagged).sum()
    )


def cheapest(rows, negative_weight=1):
    def weighted(threshold):
        flagged = rows.score >= threshold
        return (
            3 * negative_weight * (flagged & (rows.label == 0)).sum()
            + 20 * (~flagged & (rows.label == 1)).sum()
        )

    return min(sorted(set(rows.score), reverse=True), key=weighted)


def edges(page):
    evaluation = evaluate(page.data, page.settings)
    return evaluation.threshold, evaluation.review_from


def on_present(page):
    return Page("present", page.data, page.settings)


def as_json(page):
    evaluation = evaluate(page.data, page.settings)
    result = score(evaluation)
    return result["models"][evaluation.model.name] | {
        "codes": [entry["code"] for entry in result["findings"]]
    }


def test_the_headline_and_each_column_name_their_rows_and_threshold():
    page, best = Page("decide", data(), COSTS), cheapest(VALIDATION)
    assert page.text.numbers("Lowest cost: threshold #. Total cost on the test set is #") == [
        best,
        cost(TEST, best),
    ]
    results = page.table("Results on the test set")
    assert [results[row]["Recommended"] for row in ("Threshold", "Total cost")] == [best, cost(TEST, best)]
    assert [results[row]["Current"] for row in ("Threshold", "Total cost")] == [0.5, cost(TEST, 0.5)]
    assert page.table("Expected performance")["Total cost"]["On the validation set"] == cost(VALIDATION, best)


def test_the_prevalence_section_repeats_the_rule_on_the_rows_that_it_was_tuned_on():
    assert cheapest(VALIDATION) != cheapest(TEST)
    page = Page("decide", data(), COSTS, production_prevalence=0.05)
    odds = VALIDATION.label.mean() / (1 - VALIDATION.label.mean())
    row = page.table("Effect of prevalence")["Recommended threshold (Lowest cost)"]
    assert [row["This data"], row["At 5%"]] == [cheapest(VALIDATION), cheapest(VALIDATION, odds * 19)]
    guaranteed = Page("decide", data(), what_matters_most="recall").table("Effect of prevalence")
    assert not any("threshold" in name for name in guaranteed)


@pytest.mark.parametrize("review_cost", [None, 0.0, 2.5])
def test_every_total_treats_reviewed_rows_as_resolved(review_cost):
    settings = replace(COSTS, threshold=0.4, review_from=0.2, review_cost=review_cost)
    page, total = Page("decide", data(), settings), cost(TEST, 0.4, 0.2, review_cost or 0)
    caught = TEST.label[TEST.score >= 0.2].sum()
    assert page.table("Results on the test set")["Total cost"]["Current"] == total
    assert page.table("Outcomes after review")["True positives"]["Current"] == caught
    assert page.table("Effect of prevalence")["Total cost"]["This data"] == total
    drawn = page.all(b.Chart)[0].export_columns
    assert drawn["Total cost"] == [cost(TEST, at, 0.2, review_cost or 0) for at in drawn["Threshold"]]
    present = on_present(page)
    assert present.tiles["With the model"] == total
    assert (
        present.text.numbers("Together with manual review, it catches # of the cases that are positive (#")[1]
        == caught
    )
    result = as_json(page)
    assert (result["cost"], result["review"]["counts"]["tp"]) == (total, caught)
    assert result["metrics"]["recall"] == pytest.approx(TEST.score[TEST.label == 1].ge(0.4).mean())
    assert "flag threshold alone" in Page("explore", page.data, settings).text


def test_without_a_review_cost_a_rule_ignores_the_band_and_keeps_its_size():
    page = Page("decide", data(), COSTS).after("Add a review band")
    size = VALIDATION.score.between(*edges(page)[::-1], "left").sum()
    promised = page.table("Results on the test set")["Total cost"]["Recommended"]
    threshold, edge = edges(page.after("Use 0."))
    assert threshold == cheapest(VALIDATION) < edges(page)[1]
    assert 0.9 * size <= VALIDATION.score.between(edge, threshold, "left").sum() <= size
    assert promised == cost(TEST, threshold, edge)
    assert page.after("Use 0.").control("✓ In use")


def test_the_band_follows_a_higher_threshold_and_the_per_row_rule():
    page = Page("decide", data(), Settings(costs=Costs(8, "amount"), threshold=0.06, review_from=0.03))
    size = VALIDATION.score.between(0.03, 0.06, "left").sum()
    threshold, edge = edges(page.after("Use 0."))
    assert threshold > 0.1 and 0.9 * size <= VALIDATION.score.between(edge, threshold, "left").sum() <= size
    savings = VALIDATION.score * VALIDATION.amount - (1 - VALIDATION.score) * 8
    assert savings.between(*edges(page.after("Use the per-row rule"))[::-1], "left").sum() == size


def test_a_rule_refills_the_review_capacity():
    threshold, edge = edges(Page("decide", data(), COSTS).after("Review capacity", 60).after("Use 0."))
    assert 57 <= VALIDATION.score.between(edge, threshold, "left").sum() <= 60


def test_exceeding_the_review_capacity_is_shown_everywhere():
    within = Page("decide", data(TEST.drop(columns="split")), COSTS).after("Review capacity", 40)
    assert "exceeds the review" not in within.text
    page = Page("decide", within.data, within.all(b.Panel)[0].lower.on_release(within.settings, 0.2))
    reviewed = TEST.score.between(0.2, 0.5, "left").sum()
    assert page.text.numbers("band has # rows, which exceeds the review capacity of #") == [reviewed, 40]
    assert on_present(page).text.numbers("sends # cases for review, but the reviewers can handle only #") == [
        reviewed,
        40,
    ]
    used = within.after("Use 0.")
    widened = Page("decide", used.data, used.all(b.Panel)[0].lower.on_release(used.settings, 0.01))
    assert edges(widened.after("Use 0.")) == edges(used)
    assert "over-capacity" in as_json(page)["codes"] and as_json(page)["review"]["capacity"] == 40


@pytest.mark.parametrize("with_confidence", [False, True])
def test_a_target_that_was_adopted_without_being_met_keeps_its_rule_and_a_warning(with_confidence):
    rows = ROWS.assign(label=ROWS.label.where(ROWS.score < 0.5, 0))
    page = Page("decide", data(rows), TARGET).after("With 95% confidence", with_confidence)
    page = page.after("Use 0.").after("Add a review band")
    reloaded = evaluate(page.data, parse_settings(dump_settings(page.settings)))
    assert rule_is_unmet(reloaded) and threshold_origin(reloaded).startswith("Precision at least 90%")
    assert "(not met)" in threshold_origin(reloaded) and "rule-not-met" in as_json(page)["codes"]
    assert "was not met when this threshold was chosen" in on_present(page).text
    dragged = page.all(b.Panel)[0].on_release(page.settings, 0.3)
    assert not rule_is_unmet(evaluate(page.data, dragged))


@pytest.mark.parametrize(
    ("metric", "box", "percent", "lay"),
    [
        ("fpr", "Maximum false positive rate", 4, "flag at most 4% of the cases that should not"),
        ("specificity", "Minimum specificity", 96, "clear at least 96% of the cases that should not"),
    ],
)
def test_a_limit_on_false_positives_has_controls_and_lay_wording(metric, box, percent, lay):
    page = Page("decide", data(), TARGET).after("Metric", metric).after(box, percent).after("Use 0.")
    negatives, positives = (VALIDATION.score[VALIDATION.label == label] for label in (0, 1))
    assert edges(page)[0] == min(at for at in positives if (negatives >= at).mean() <= 0.04)
    assert lay in on_present(page).text


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("$8", (8, 0, "")),
        ("50 €", (50, 0, "")),
        ("2k", (2000, 0, "")),
        ("-US$1.1k", (-1100, 0, "")),
        ("£1.5M", (1_500_000, 0, "")),
        ("$5+0.2*amount", (5, 0.2, "amount")),
        ("2k - €3*2k", (2000, -3, "2k")),
        ("2km", (0, 1, "2km")),
        ("1*R$5", (0, 1, "R$5")),
    ],
)
def test_a_cost_may_have_a_currency_sign_and_a_suffix(text, term):
    assert CostTerm.parse(text) == term == CostTerm.parse(str(CostTerm(*term)))


def test_typed_amounts_set_the_costs_and_the_first_currency():
    page = (
        Page("decide", data())
        .after("Cost per false positive", "€1,050")
        .after("Cost per false negative", "$2k")
    )
    settings = page.after("Cost per review", "0.1k").settings
    assert (settings.costs, settings.review_cost, settings.wording.currency) == (Costs(1050, 2000), 100, "€")
    for given, currency in (({"--threshold": "expected:$8,2k"}, "$"), ({"--review-cost": "£4"}, "£")):
        assert Job.of(given).settings.wording.currency == currency
    for text in ("$", "€1,5", "1e999k"):
        with pytest.raises(InputError):
            page.after("Cost per false positive", text)


def test_a_column_that_looks_like_an_amount_stays_usable():
    predictions = data(ROWS.rename(columns={"amount": "2k"}))
    page = Page("decide", predictions).after("Cost per false negative", "2k")
    missed = TEST.amount[(TEST.label == 1) & (TEST.score < 0.5)].sum()
    assert page.table("Results on the test set")["Total cost"]["Current"] == missed
    assert page.after("Use ").settings.cost_columns == ["2k"]
    with pytest.raises(InputError, match=r"both an amount and a column.*1\*2k"):
        score(evaluate(predictions, Settings(threshold="cost:8,2k")))


def test_example_costs_are_labelled_and_stay_with_the_sample():
    rows, page = pd.read_csv(SAMPLES["churn"].path), Page("decide", sample("churn"))
    churned, flagged = rows.actual == "churn", rows.boosting >= 0.5
    total = 15 * (flagged & ~churned).sum() + 120 * (churned & ~flagged).sum()
    assert page.table("Results")["Total cost"]["Current"] == total and "example costs" in page.text
    assert "cost" not in as_json(page)
    assert "Example costs: 15 per false alarm" in on_present(page.after("Use 0.")).text
    assert "example costs" not in page.after("Cost per false positive", 16).text
    assert "Total cost" not in Page("decide", data()).table("Results on the test set")


@pytest.fixture(scope="module")
def payments():
    path = shared("jobs/payments.csv")
    page = Page("decide", Job.of({}).load([File(path.name, path)]))
    return page.after("Cost per false positive", 8).after("Cost per false negative", "amount")


def test_the_per_row_rule_is_offered_with_both_totals_and_can_be_removed(payments):
    both = "Its total cost is #, against # for the best single threshold"
    assert payments.text.numbers(both) == [18985.41, 23483.17]
    page = payments.after("Use the per-row rule")
    assert page.text.numbers(both) == [18985.41, 23483.17] and page.control("✓ In use")
    assert page.table("Results on the test set")["Total cost"]["Current"] == 18985.41
    assert on_present(page).tiles["With the model"] == 18985.41
    for shown in (page, Page("explore", page.data, page.settings)):
        assert "p × amount − (1 − p) × 8" in shown.text
    assert not {"How stable is the threshold?", "What if the costs are wrong?"} & {
        fold.title for fold in page.all(b.Fold)
    }
    back = page.after("Back to a single threshold")
    assert [model.name for model in evaluate(back.data, back.settings).predictions.models] == ["fraud_score"]
    assert back.text.numbers("Best single threshold: #") == [0.065878]


def test_the_per_row_rule_follows_the_costs_and_ends_with_fixed_ones():
    page = Page("decide", data(), Settings(costs=Costs(8, "amount"))).after("Use the per-row rule")
    page = page.after("✓ In use").after("Cost per false positive", 3)
    flagged = TEST.score * TEST.amount >= 3 * (1 - TEST.score)
    total = 3 * (flagged & (TEST.label == 0)).sum() + TEST.amount[~flagged & (TEST.label == 1)].sum()
    assert page.table("Results on the test set")["Total cost"]["Current"] == total and page.control(
        "✓ In use"
    )
    fixed = page.after("Cost per false negative", 20)
    assert fixed.text.numbers("Lowest cost: threshold #") == [cheapest(VALIDATION)]


@pytest.mark.parametrize(
    ("scores", "reason"), [(RISK**0.3, "are miscalibrated"), (RISK * 700 + 150, "are not probabilities")]
)
def test_calibration_is_suggested_before_a_per_row_rule(scores, reason):
    settings = Settings(costs=Costs(8, "amount"))
    assert "Calibrate first" not in [
        button.label for button in Page("decide", data(), settings).all(b.Button)
    ]
    page = Page("decide", data(ROWS.assign(score=scores)), settings)
    assert reason in page.text
    page = page.after("Calibrate first").after("Use the per-row rule")
    assert reason not in page.text
    assert evaluate(page.data, page.settings).model.name == "score (calibrated) (expected saving)"


def test_a_cross_fitted_model_also_shows_the_exported_rules_own_counts():
    rows = ROWS.drop(columns="split")
    page = Page("decide", data(rows), Settings(calibrate="isotonic", threshold=0.3))
    flagged = IsotonicRegression().fit_transform(rows.score, rows.label) >= 0.3
    table = page.table("Flagged")
    exported = table["Exported rule (in-sample)"]
    assert [exported["Flagged"], exported["True positives"]] == [flagged.sum(), rows.label[flagged].sum()]
    assert (
        table["This page (cross-fitted)"]["True positives"]
        == page.table("Outcomes")["True positives"]["Current"]
    )
    assert "exported rule" not in Page("decide", data(), Settings(calibrate="isotonic")).text


def test_the_cost_curve_with_a_band_matches_the_cost_of_each_row():
    summary = cost_summary(evaluate(data(), replace(COSTS, threshold=0.4, review_from=0.2, review_cost=1.5)))
    expected = [cost(TEST, at, 0.2, 1.5) for at in sorted(set(TEST.score), reverse=True)]
    assert summary.curve().tolist() == pytest.approx(expected)


def test_the_slider_spreads_out_savings_with_a_long_tail():
    page = Page("decide", data(ROWS.assign(amount=ROWS.amount**2)), Settings(threshold="expected:8,amount"))
    assert 0.1 < page.all(b.Panel)[0].stops.place_of(0.0) < 0.5
