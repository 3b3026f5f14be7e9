import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.display import blocks as b
from dashboard.display.live.mount import mount, runs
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
PLAIN = Settings(options=(("floor_with_confidence", False),))
PRICED = dataclasses.replace(PLAIN, costs=Costs(fp=1, fn=10), wording=Wording(currency="$"))


def made(truth=TRUTH, scores=SCORES, **amounts):
    roles = Roles("binary", ("label",), (), ("score",), "1", **{name: name for name in amounts})
    return load(from_columns("ten.csv", {"label": truth, "score": scores, **amounts}), roles)


def opened(blocks):
    """Every block, with the folds open. All that can be drawn is drawn on the way."""
    for run in runs(blocks):
        if isinstance(run, list | b.Panel):
            mount(run)
    for block in blocks:
        yield block
        if isinstance(block, b.Fold):
            yield from opened(block.build())
        elif isinstance(block, b.Later):
            yield from opened(block.build(silent))
        elif isinstance(block, b.Bar | b.Settled | b.Grid | b.Inline):
            yield from opened(block.blocks)


class Page:
    def __init__(self, predictions, settings=None):
        self.predictions, self.settings = predictions, settings or PLAIN
        self.blocks = list(opened(decide(evaluate(predictions, self.settings))))
        self.text = "\n".join(block.text for block in self.of(b.Sentence))

    def of(self, kind):
        return [block for block in self.blocks if isinstance(block, kind)]

    def table(self, title="The rules side by side"):
        (table,) = (each for each in self.of(b.Table) if each.title == title)
        rows = [[cell.text if isinstance(cell, b.Cell) else cell for cell in row] for row in table.rows]
        return {row[0]: row[1:] for row in rows}

    def use(self, rule):
        return Page(self.predictions, self.table()[rule][0].apply(self.settings))

    def enter(self, label, value):
        (control,) = (each for each in self.of(b.Control) if each.label == label)
        typed = str(value) if isinstance(control, b.TextBox) else value
        return Page(self.predictions, control.apply(self.settings, typed))

    def press(self, label):
        button = next(each for each in self.of(b.Button) if each.label.startswith(label))
        return Page(self.predictions, button.apply(self.settings))

    def aim(self, goal):
        (question,) = (each for each in self.of(b.Switch) if each.label == "What matters most?")
        (value,) = (value for value, label in question.choices.items() if label == goal)
        return Page(self.predictions, question.apply(self.settings, value))

    @property
    def lead(self):
        (lead,) = (each.text for each in self.of(b.Sentence) if each.tone == "lead")
        return lead

    @property
    def threshold(self):
        return self.of(b.Panel)[0].value


def test_the_table_gives_each_rules_threshold_as_worked_by_hand():
    assert {name: row[1] for name, row in Page(made(), PRICED).table().items()} == {
        "Lowest cost": "0.4",
        "Break-even point": "0.7",
        "Best F1": "0.7",
        "Best F2": "0.4",
        "Youden's J": "0.7",
        "Knee of the PR curve": "0.9",
        "Precision at least 90%": "0.9",
        "Recall at least 80%": "0.4",
        "At most 10% flagged": "0.95",
    }


def test_rules_that_agree_share_a_point_on_the_curve():
    points = Page(made()).table("From strict to lenient")
    assert len(points) == 4
    assert points["3"] == ["Break-even point; Best F1; Youden's J"]


def test_the_page_asks_what_matters_and_shows_only_that_answers_controls():
    def controls(page):
        bars = (each for each in decide(evaluate(page.predictions, page.settings)) if isinstance(each, b.Bar))
        return [each.label for bar in bars for each in bar.blocks if isinstance(each, b.Control)]

    page = Page(made())
    assert page.lead == "Enter what a false alarm and a miss cost."
    assert controls(page.aim("A limit on workload")) == ["Flag at most"]
    assert controls(page.aim("A floor")) == ["A floor on", "Least precision, in %", "With 95% confidence"]
    assert page.aim("A balance").lead.startswith("Best F1: a threshold of 0.7 catches 75% of the positives")
    lead = "Lowest cost: a threshold of 0.4 costs $3, which is $3 less than flagging everybody."
    assert Page(made(), PRICED).lead == lead


def test_a_click_adopts_a_rule_for_every_page():
    page = Page(made()).use("Precision at least 90%")
    assert page.table()["Precision at least 90%"] == ["✓ In use", "0.9", "2", "1.000", "0.500", "0.667"]
    assert evaluate(page.predictions, page.settings).threshold == 0.9


def test_a_chosen_threshold_stays_put_and_the_new_best_is_offered_beside_it():
    page = Page(made(), PRICED).press("Use 0.4").enter("Cost of a false alarm", 50)
    assert page.threshold == 0.4
    assert page.lead.startswith("In use (Lowest cost at the earlier costs): a threshold of 0.4 costs $150")
    assert page.press("Use 0.9").threshold == 0.9
    floor = Page(made()).use("Precision at least 90%").enter("Least precision, in %", 75)
    assert (floor.threshold, floor.press("Use 0.7").table()["Precision at least 75%"][0]) == (0.9, "✓ In use")


def test_a_bare_rule_fills_in_its_boxes_and_follows_them():
    page = Page(made(), Settings(threshold="cost:1,10"))
    assert [box.value for box in page.of(b.TextBox)[:4]] == ["1", "10", "0", "0"]
    assert page.enter("Gain from a catch", 5).settings.costs == Costs(tp=-5, fp=1, fn=10)
    assert page.enter("Cost of a false alarm", 50).threshold == 0.9
    assert (
        Page(made(), Settings(threshold="precision:0.9")).enter("Least precision, in %", 75).threshold == 0.7
    )


def test_confidence_is_on_for_a_new_floor_and_off_for_a_bare_one():
    assert "with 95% confidence" in Page(made(), Settings()).aim("A floor").lead
    bare = Page(made(), Settings(threshold="recall:0.5"))
    assert bare.lead.startswith("Recall at least 50%: ")
    assert bare.enter("With 95% confidence", True).settings.confidence == 0.95


def test_a_safe_floor_says_what_the_safety_costs_and_what_it_promises():
    truth, scores = np.tile([1, 0], 100), np.linspace(0, 0.5, 200) + np.tile([0.3, 0], 100)
    page = Page(made(truth, scores), Settings()).aim("A floor").enter("A floor on", "recall").press("Use")
    # Of 100 positives, 87 is the least that a recall of 80% gives under 5% of the time.
    assert np.count_nonzero(scores[truth == 1] >= page.threshold) == 87
    assert "The guarantee costs precision" in page.text and "a small test set will miss" in page.text
    assert "flatters" not in page.text


def test_a_useless_model_and_few_positives_get_a_warning_with_their_answer():
    rng = np.random.default_rng(3)
    assert "cannot be told from chance" in Page(made(rng.integers(0, 2, 900), rng.random(900))).text
    rare = Page(made(1 * (np.arange(900) < 8), np.linspace(1, 0, 900))).text
    assert "only 8 positive rows to choose on" in rare and "from chance" not in rare


def test_the_range_of_costs_over_which_the_threshold_stays_near_the_best():
    # At 0.4 the mistakes cost 3, and at 0.7 they cost 1 and a miss: 3 <= 1.05 * (1 + miss).
    assert "while a miss costs at least 1.86 times" in Page(made(), PRICED).press("Use 0.4").text


def test_a_cost_may_be_a_column_and_the_money_caught_is_shown():
    rows = {"label": TRUTH, "score": SCORES, "amount": [50, 1, 9, 20, 9, "", 2, 9, 9, 9]}
    page = Page(load(from_columns("ten.csv", rows))).enter("Cost of a false alarm", 4)
    page = page.enter("Cost of a miss", "1 + 0.5*amount")
    frame = page.of(b.Panel)[0].stops.frame(0.8)
    assert (frame["total"], frame["money_caught"], frame["money_caught_detail"]) == ("17", "51", "70% of 73")
    with pytest.raises(InputError, match="row 6 is empty"):
        page.enter("Cost of a false alarm", "amount")


def test_a_band_is_set_by_hand_by_capacity_or_by_the_cost_of_a_review():
    def edges(page):
        return (lower := page.of(b.Panel)[0].lower) and lower.value, page.threshold

    page = Page(made(), PRICED).enter("The reviewers' capacity", 2)
    assert edges(page) == (0.3, 0.5)
    moved = Page(page.predictions, page.of(b.Panel)[0].lower.on_release(page.settings, 0.45))
    assert edges(moved) == (0.45, 0.5)
    assert edges(Page(page.predictions, moved.of(b.Panel)[0].on_release(moved.settings, 0.2))) == (0.2, 0.2)
    # Five reviews at 0.5 leave no mistake.
    priced = page.press("Remove the band").enter("Cost of a review", 0.5).press("Use")
    assert (edges(priced), "costs $2.50" in priced.lead) == ((0.4, 0.9), True)


def test_costs_from_a_link_outlast_its_rule():
    page = Page(made(), Settings(threshold="cost:1,10"))
    dragged = page.of(b.Panel)[0].on_release(page.settings, 0.7)
    assert dragged.costs == page.use("Best F1").settings.costs == Costs(fp=1, fn=10)


def test_a_rule_that_needs_an_infinite_threshold_is_not_met():
    page = Page(made([1, 0, 1], [0.9, 0.5, -np.inf]))
    assert page.table()["Recall at least 80% (not met)"][4] == "0.500"


def test_a_floor_out_of_reach_says_so_with_the_best_there_is():
    page = Page(made([0, *TRUTH[1:]])).aim("A floor")
    assert page.lead.startswith("Precision at least 90% (not met)")
    assert "No threshold reaches 90% precision. This one gives the best there is, 50%." in page.text


@pytest.mark.parametrize(
    ("aim", "label", "value", "remedy"),
    [
        ("top", "Flag at most", "many", "whole number of rows"),
        ("fbeta", "Beta of the F-score", 0, "above 0"),
        ("f1", "Positives in production, in %", 100, "below 100%"),
        ("cost", "Cost of a miss", 1e300, "larger unit"),
        ("cost", "Cost of a miss", "price", "no column 'price'"),
        ("cost", "Cost of a miss", "2*3*score", "not a cost"),
        ("cost", "Cost of a review", -1, "0 or more"),
    ],
)
def test_a_bad_entry_names_the_remedy(aim, label, value, remedy):
    with pytest.raises(InputError, match=remedy):
        Page(made(), Settings(options=(("what_matters_most", aim),))).enter(label, value)


def test_the_live_total_prices_all_four_outcomes_beside_nobody_and_everybody():
    settings = dataclasses.replace(PRICED, costs=Costs(tp=-20, fp=2, fn=5, tn=-1))
    panel = Page(made(), settings).of(b.Panel)[0]
    # 3 caught, 2 false alarms, 1 missed and 4 cleared; of 4 positives and 6 negatives.
    assert panel.stops.frame(0.6)["total"] == "$55"
    written = [text for trace in panel.blocks[0].above.data for text in trace.get("text", ())]
    assert {"flag nobody <b>-$14</b>", "flag everybody <b>$68</b>"} < {*written}


def test_another_prevalence_moves_precision_and_cost_but_not_the_roc_curve():
    table = Page(made(), PRICED).enter("Positives in production, in %", 10).table("What changes")
    # Of 10 rows, 1 is positive: 0.75 are caught, and half of the 9 negatives are flagged.
    assert table["Precision"] == ["0.500", f"{0.75 / 5.25:.3f}"]
    assert table["Total cost"] == ["$13", "$7"]
    assert table["Break-even point"] == ["0.750", "0.500"]
    assert table["ROC AUC"] == [f"{sk.roc_auc_score(TRUTH, SCORES):.3f}"] * 2


def test_new_data_is_expected_to_do_worse_and_few_positives_are_flagged_up():
    page = Page(made())
    here, expected = map(float, page.table("What to expect")["F1"])
    assert expected < here == 0.75
    assert "only 4 positive rows" in page.text


def test_counted_rows_give_the_page_of_the_repeated_rows():
    count = np.arange(1, 11) * 3
    counted = Page(made(count=count), PRICED)
    assert counted.text == Page(made(np.repeat(TRUTH, count), np.repeat(SCORES, count)), PRICED).text


def test_lift_is_of_the_top_tenth():
    assert "The top 10% of the rows hold 25% of the positives: 2.5 times" in Page(made()).text


def test_one_class_of_many_gets_its_own_threshold():
    page = Page(sample("digits"), Settings(label="8")).use("Best F1")
    rows = pd.read_csv(SAMPLES["digits"].path)
    precision, recall, thresholds = sk.precision_recall_curve(rows["true_digit"] == 8, rows["logistic_8"])
    assert page.threshold == pytest.approx(thresholds[np.argmax(precision * recall / (precision + recall))])
    assert page.settings.threshold_for("logistic", "3") is None


def test_each_class_has_its_own_costs_and_the_answer_names_it():
    eight = Page(sample("digits"), Settings(label="8")).enter("Cost of a miss", 7)
    three = Page(eight.predictions, dataclasses.replace(eight.settings, label="3"))
    assert (three.lead, eight.lead.startswith("“8” against the rest. Lowest cost")) == (
        "“3” against the rest. Enter what a false alarm and a miss cost.",
        True,
    )
    settings = three.enter("Cost of a miss", 2).settings
    assert (settings.costs_for("8").fn, settings.costs_for("3").fn) == (7, 2)


def test_data_without_scores_is_told_what_it_needs():
    labels = load(from_columns("labels.csv", {"actual": TRUTH, "predicted": TRUTH[::-1]}))
    for predictions, lacking in ((labels, "column of scores"), (sample("diabetes"), "regression")):
        (needs,) = decide(evaluate(predictions, Settings()))
        assert lacking in needs.text


@pytest.mark.parametrize(
    "settings",
    [
        Settings(options=(("what_matters_most", "f1"),)),
        PRICED,
        Settings(threshold="top:0"),
        Settings(threshold="precision:0.5", confidence=0.9, review_capacity="20%"),
        Settings(threshold="cost:1,10", review_cost=0.2),
    ],
)
@pytest.mark.parametrize(
    "predictions",
    [
        lambda: made([0] * 10),
        lambda: made([1] * 10),
        lambda: made([1], [0.4]),
        lambda: made(scores=[0.5] * 10),
        lambda: made(scores=[np.inf, np.inf, *SCORES[2:8], -np.inf, -np.inf]),
        lambda: made(scores=[np.inf if each else -np.inf for each in TRUTH]),
        lambda: made(scores=1e15 + np.arange(10.0)),
        lambda: made(weight=[0, 0.5, 2, 1e-3, 1, 1, 7, 1, 0, 3]),
    ],
)
def test_awkward_data_gets_an_answer_in_words(predictions, settings):
    page = Page(predictions(), settings)
    assert [each.tone for each in page.of(b.Sentence)].count("lead") == 1
    assert not {"nan", "inf", "-inf"} & set(page.text.replace(".", " ").split())
    assert "expect about undefined" not in page.text
    assert page.of(b.Download)[0].make()
