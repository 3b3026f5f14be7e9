import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.display import blocks as b
from dashboard.display.live.mount import group_html_blocks, mount
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.intake.samples import SAMPLES
from dashboard.progress import silent
from dashboard.settings import Roles, Settings, Wording
from dashboard.tasks.registry import evaluate
from dashboard.views.decide.page import decide
from metrics.costs import Costs
from tests.tables import from_columns
from tests.task_files import sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTH = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0]
SCORES = [0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
NO_CONFIDENCE = Settings(options=(("floor_with_confidence", False),))
WITH_COSTS = dataclasses.replace(NO_CONFIDENCE, costs=Costs(fp=1, fn=10), wording=Wording(currency="$"))


def binary_data(truth=TRUTH, scores=SCORES, **amounts):
    roles = Roles("binary", ("label",), (), ("score",), "1", **{name: name for name in amounts})
    return load(from_columns("ten.csv", {"label": truth, "score": scores, **amounts}), roles)


def expanded(blocks):
    """Yield every block, including those inside folds, and render each one to check that it can be."""
    for run in group_html_blocks(blocks):
        if isinstance(run, list | b.Panel):
            mount(run)
    for block in blocks:
        yield block
        if isinstance(block, b.Fold):
            yield from expanded(block.build())
        elif isinstance(block, b.Deferred):
            yield from expanded(block.build(silent))
        elif isinstance(block, b.Toolbar | b.UpdatedOnRelease | b.Grid | b.Inline):
            yield from expanded(block.blocks)


class Page:
    def __init__(self, predictions, settings=None):
        self.predictions, self.settings = predictions, settings or NO_CONFIDENCE
        self.blocks = list(expanded(decide(evaluate(predictions, self.settings))))
        self.text = "\n".join(block.text for block in self.of(b.Sentence))

    def of(self, kind):
        return [block for block in self.blocks if isinstance(block, kind)]

    def table(self, title="Threshold rules"):
        (table,) = (table for table in self.of(b.Table) if table.title == title)
        rows = [[cell.text if isinstance(cell, b.Cell) else cell for cell in row] for row in table.rows]
        return {row[0]: row[1:] for row in rows}

    def use(self, rule):
        return Page(self.predictions, self.table()[rule][0].apply(self.settings))

    def enter(self, label, value):
        (control,) = (control for control in self.of(b.Control) if control.label == label)
        typed = str(value) if isinstance(control, b.TextBox) else value
        return Page(self.predictions, control.apply(self.settings, typed))

    def press(self, label):
        button = next(button for button in self.of(b.Button) if button.label.startswith(label))
        return Page(self.predictions, button.apply(self.settings))

    def select_goal(self, goal):
        (question,) = (switch for switch in self.of(b.Switch) if switch.label == "What is your goal?")
        (value,) = (value for value, label in question.choices.items() if label == goal)
        return Page(self.predictions, question.apply(self.settings, value))

    @property
    def lead(self):
        (lead,) = (sentence.text for sentence in self.of(b.Sentence) if sentence.tone == "lead")
        return lead

    @property
    def threshold(self):
        return self.of(b.Panel)[0].value


def test_rule_table_matches_thresholds_computed_by_hand():
    assert {name: row[1] for name, row in Page(binary_data(), WITH_COSTS).table().items()} == {
        "Lowest cost": "0.4",
        "Lowest expected cost": "0.0909",
        "Break-even point": "0.7",
        "Best F1": "0.7",
        "Best F2": "0.4",
        "Youden's J": "0.7",
        "Knee of the PR curve": "0.9",
        "Precision at least 90%": "0.9",
        "Recall at least 80%": "0.4",
        "Specificity at least 95%": "0.9",
        "False positive rate at most 1%": "0.9",
        "At most 10% flagged": "0.95",
    }


def test_rules_with_the_same_result_share_a_point_on_the_curve():
    points = Page(binary_data()).table("From highest threshold to lowest")
    assert len(points) == 4
    assert points["3"] == ["Break-even point; Best F1; Youden's J"]


def test_only_the_selected_goals_controls_are_shown():
    def controls(page):
        bars = (
            bar for bar in decide(evaluate(page.predictions, page.settings)) if isinstance(bar, b.Toolbar)
        )
        return [block.label for bar in bars for block in bar.blocks if isinstance(block, b.Control)]

    page = Page(binary_data())
    assert page.lead == "Best F1: threshold 0.7. Recall is 75% and precision is 75%."
    assert "Enter your costs below" in page.text and controls(page)[0] == "Cost per false positive"
    assert controls(page.select_goal("Workload limit")) == ["Flag at most"]
    assert controls(page.select_goal("Target for a metric")) == [
        "Metric",
        "Minimum precision (%)",
        "With 95% confidence",
    ]
    assert (
        page.select_goal("Best trade-off").lead
        == "Best F1: threshold 0.7. Recall is 75% and precision is 75%."
    )
    lead = "Lowest cost: threshold 0.4. Total cost is $3, which is $3 less than flagging all rows."
    assert Page(binary_data(), WITH_COSTS).lead == lead


def test_applying_a_rule_sets_the_threshold_for_every_page():
    page = Page(binary_data()).use("Precision at least 90%")
    assert page.table()["Precision at least 90%"] == ["✓ In use", "0.9", "2", "1.000", "0.500", "0.667"]
    assert evaluate(page.predictions, page.settings).threshold == 0.9


def test_an_applied_threshold_stays_fixed_and_the_new_optimum_is_offered():
    page = Page(binary_data(), WITH_COSTS).press("Use 0.4").enter("Cost per false positive", 50)
    assert page.threshold == 0.4
    assert page.lead.startswith("Lowest cost: threshold 0.9. Total cost is $20")
    assert "The current threshold is 0.4, from “Lowest cost at the previous costs”." in page.text
    assert page.press("Use 0.9").threshold == 0.9
    minimum = Page(binary_data()).use("Precision at least 90%").enter("Minimum precision (%)", 75)
    assert (minimum.threshold, minimum.press("Use 0.7").table()["Precision at least 75%"][0]) == (
        0.9,
        "✓ In use",
    )


def test_a_live_rule_fills_in_its_controls_and_follows_changes_to_them():
    page = Page(binary_data(), Settings(threshold="cost:1,10"))
    assert [box.value for box in page.of(b.TextBox)[:4]] == ["1", "10", "", ""]
    assert page.enter("Gain per true positive", 5).settings.costs == Costs(tp=-5, fp=1, fn=10)
    assert page.enter("Cost per false positive", 50).threshold == 0.9
    assert (
        Page(binary_data(), Settings(threshold="precision:0.9")).enter("Minimum precision (%)", 75).threshold
        == 0.7
    )


def test_confidence_is_on_for_a_new_minimum_and_off_for_a_live_rule():
    assert "with 95% confidence" in Page(binary_data(), Settings()).select_goal("Target for a metric").lead
    bare = Page(binary_data(), Settings(threshold="recall:0.5"))
    assert bare.lead.startswith("Recall at least 50%: ")
    assert bare.enter("With 95% confidence", True).settings.confidence == 0.95


def test_a_minimum_with_confidence_explains_its_cost_and_its_guarantee():
    truth, scores = np.tile([1, 0], 100), np.linspace(0, 0.5, 200) + np.tile([0.3, 0], 100)
    page = (
        Page(binary_data(truth, scores), Settings())
        .select_goal("Target for a metric")
        .enter("Metric", "recall")
        .press("Use")
    )
    # With a true recall of 80%, 87 is the smallest count out of 100 that is reached less than 5% of the time.
    assert np.count_nonzero(scores[truth == 1] >= page.threshold) == 87
    assert "this confidence changes precision" in page.text and "can still miss the target" in page.text
    assert "results are optimistic" not in page.text


def test_chance_level_scores_and_few_positives_get_warnings():
    rng = np.random.default_rng(3)
    like_chance = "not significantly different from 0.5, so the best threshold"
    assert like_chance in Page(binary_data(rng.integers(0, 2, 900), rng.random(900))).text
    rare = Page(binary_data(1 * (np.arange(900) < 8), np.linspace(1, 0, 900))).text
    assert "only 8 positives to tune on" in rare and like_chance not in rare


def test_range_of_cost_ratios_where_the_threshold_is_near_optimal():
    # The errors cost 3 at a threshold of 0.4, and 1 + FN at 0.7. Solve 3 <= 1.05 * (1 + FN).
    assert (
        "a false negative costs at least 1.86 times" in Page(binary_data(), WITH_COSTS).press("Use 0.4").text
    )


def test_a_cost_can_be_a_column_and_the_amount_detected_is_shown():
    rows = {"label": TRUTH, "score": SCORES, "amount": [50, 1, 9, 20, 9, "", 2, 9, 9, 9]}
    page = Page(load(from_columns("ten.csv", rows))).enter("Cost per false positive", 4)
    page = page.enter("Cost per false negative", "1 + 0.5*amount")
    frame = page.of(b.Panel)[0].stops.frame(0.8)
    assert (frame["total"], frame["money_caught"]) == ("17", "51")
    with pytest.raises(InputError, match="row 6 contains no value"):
        page.enter("Cost per false positive", "amount")


def test_review_band_is_set_manually_by_capacity_or_by_review_cost():
    def edges(page):
        return (lower := page.of(b.Panel)[0].lower) and lower.value, page.threshold

    page = Page(binary_data(), WITH_COSTS).enter("Review capacity", 2)
    assert edges(page) == (0.3, 0.5)
    moved = Page(page.predictions, page.of(b.Panel)[0].lower.on_release(page.settings, 0.45))
    assert edges(moved) == (0.45, 0.5)
    assert edges(Page(page.predictions, moved.of(b.Panel)[0].on_release(moved.settings, 0.2))) == (0.2, 0.2)
    # Five reviews at 0.5 each remove all the errors.
    priced = page.press("Remove the review band").enter("Cost per review", 0.5).press("Use")
    assert (edges(priced), "Total cost is $2.50" in priced.lead) == ((0.4, 0.9), True)


def test_costs_from_a_live_rule_remain_after_the_rule_is_replaced():
    page = Page(binary_data(), Settings(threshold="cost:1,10"))
    dragged = page.of(b.Panel)[0].on_release(page.settings, 0.7)
    assert dragged.costs == page.use("Best F1").settings.costs == Costs(fp=1, fn=10)


def test_a_rule_that_needs_an_infinite_threshold_is_not_met():
    page = Page(binary_data([1, 0, 1], [0.9, 0.5, -np.inf]))
    assert page.table()["Recall at least 80% (not met)"][4] == "0.500"


def test_an_unreachable_minimum_reports_the_best_possible_value():
    page = Page(binary_data([0, *TRUTH[1:]])).select_goal("Target for a metric")
    assert page.lead.startswith("Precision at least 90% (not met)")
    assert "No threshold reaches 90% precision" in page.text and "50%" in page.of(b.Sentence)[2].text


@pytest.mark.parametrize(
    ("kind", "label", "value", "message"),
    [
        ("top", "Flag at most", "many", "whole number of rows"),
        ("fbeta", "Beta", 0, "above 0"),
        ("f1", "Prevalence in production (%)", 100, "below 100%"),
        ("cost", "Cost per false negative", 1e300, "larger unit"),
        ("cost", "Cost per false negative", "price", "no column 'price'"),
        ("cost", "Cost per false negative", "2*3*score", "[Ii]nvalid cost"),
        ("cost", "Cost per review", -1, "0 or more"),
    ],
)
def test_invalid_input_says_how_to_fix_it(kind, label, value, message):
    with pytest.raises(InputError, match=message):
        Page(binary_data(), Settings(options=(("what_matters_most", kind),))).enter(label, value)


def test_live_total_includes_all_four_outcomes_and_both_baselines():
    settings = dataclasses.replace(WITH_COSTS, costs=Costs(tp=-20, fp=2, fn=5, tn=-1))
    panel = Page(binary_data(), settings).of(b.Panel)[0]
    # TP = 3, FP = 2, FN = 1 and TN = 4.
    assert panel.stops.frame(0.6)["total"] == "$55"
    written = [text for trace in panel.blocks[0].above.data for text in trace.get("text", ())]
    assert {"flag none <b>-$14</b>", "flag all <b>$68</b>"} < {*written}


def test_prevalence_changes_precision_and_cost_but_not_roc_auc():
    table = (
        Page(binary_data(), WITH_COSTS)
        .enter("Prevalence in production (%)", 10)
        .table("Effect of prevalence")
    )
    # With 1 positive in 10 rows, TP = 0.75, and half of the 9 negatives are flagged.
    assert table["Precision"] == ["0.500", f"{0.75 / 5.25:.3f}"]
    assert table["Total cost"] == ["$13", "$7"]
    assert table["Break-even point"] == ["0.750", "0.500"]
    assert table["ROC AUC"] == [f"{sk.roc_auc_score(TRUTH, SCORES):.3f}"] * 2


def test_out_of_sample_estimate_is_lower_and_few_positives_get_a_warning():
    page = Page(binary_data())
    in_sample, expected = map(float, page.table("Expected performance")["F1"])
    assert expected < in_sample == 0.75
    assert "only 4 positives" in page.text


def test_a_count_column_gives_the_same_page_as_repeated_rows():
    count = np.arange(1, 11) * 3
    counted = Page(binary_data(count=count), WITH_COSTS)
    assert (
        counted.text == Page(binary_data(np.repeat(TRUTH, count), np.repeat(SCORES, count)), WITH_COSTS).text
    )


def test_lift_is_reported_for_the_top_decile():
    assert (
        "The top 10% of rows by score contain 25% of the positives, a lift of 2.5" in Page(binary_data()).text
    )


def test_each_class_has_its_own_threshold():
    page = Page(sample("digits"), Settings(label="8")).use("Best F1")
    rows = pd.read_csv(SAMPLES["digits"].path)
    precision, recall, thresholds = sk.precision_recall_curve(rows["true_digit"] == 8, rows["logistic_8"])
    assert page.threshold == pytest.approx(thresholds[np.argmax(precision * recall / (precision + recall))])
    assert page.settings.threshold_for("logistic", "3") is None


def test_each_class_has_its_own_costs_and_the_recommendation_names_it():
    eight = Page(sample("digits"), Settings(label="8")).enter("Cost per false negative", 7)
    three = Page(eight.predictions, dataclasses.replace(eight.settings, label="3"))
    assert three.lead.startswith("“3” vs rest. Best F1") and eight.lead.startswith("“8” vs rest. Lowest cost")
    settings = three.enter("Cost per false negative", 2).settings
    assert (settings.costs_for("8").fn, settings.costs_for("3").fn) == (7, 2)


def test_data_without_scores_gets_an_explanation():
    labels = load(from_columns("labels.csv", {"actual": TRUTH, "predicted": TRUTH[::-1]}))
    for predictions, reason in ((labels, "column of scores"), (sample("diabetes"), "regression")):
        (needs,) = decide(evaluate(predictions, Settings()))
        assert reason in needs.text


@pytest.mark.parametrize(
    "settings",
    [
        Settings(options=(("what_matters_most", "f1"),)),
        WITH_COSTS,
        Settings(threshold="top:0"),
        Settings(threshold="precision:0.5", confidence=0.9, review_capacity="20%"),
        Settings(threshold="cost:1,10", review_cost=0.2),
    ],
)
@pytest.mark.parametrize(
    "predictions",
    [
        lambda: binary_data([0] * 10),
        lambda: binary_data([1] * 10),
        lambda: binary_data([1], [0.4]),
        lambda: binary_data(scores=[0.5] * 10),
        lambda: binary_data(scores=[np.inf, np.inf, *SCORES[2:8], -np.inf, -np.inf]),
        lambda: binary_data(scores=[np.inf if label else -np.inf for label in TRUTH]),
        lambda: binary_data(scores=1e15 + np.arange(10.0)),
        lambda: binary_data(weight=[0, 0.5, 2, 1e-3, 1, 1, 7, 1, 0, 3]),
    ],
)
def test_edge_cases_get_a_readable_recommendation(predictions, settings):
    page = Page(predictions(), settings)
    assert [sentence.tone for sentence in page.of(b.Sentence)].count("lead") == 1
    assert not {"nan", "inf", "-inf"} & set(page.text.replace(".", " ").split())
    assert "expect about undefined" not in page.text
    assert page.of(b.Download)[0].build()
