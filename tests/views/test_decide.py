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
from metrics.money import Prices
from tests.tables import from_columns
from tests.task_files import sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTH = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0]
SCORES = [0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
PRICED = Settings(costs=Prices(fp=1, fn=10), wording=Wording(currency="$"))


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
        self.predictions, self.settings = predictions, settings or Settings()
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
        return Page(self.predictions, control.apply(self.settings, value))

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


def test_the_answer_is_the_best_f1_until_costs_are_known():
    assert Page(made()).text.startswith("Best F1: a threshold of 0.7 catches 75% of the positives")
    lead = "Lowest cost: a threshold of 0.4 costs $3, which is $3 less than flagging everybody."
    assert Page(made(), PRICED).text.startswith(lead)


def test_a_click_adopts_a_rule_for_every_page():
    page = Page(made()).use("Precision at least 90%")
    assert page.table()["Precision at least 90%"] == ["✓ In use", "0.9", "2", "1.000", "0.500", "0.667"]
    assert evaluate(page.predictions, page.settings).threshold == 0.9


def test_an_adopted_rule_follows_its_box():
    page = Page(made()).use("Precision at least 90%").enter("Least precision, in %", 75)
    assert (page.threshold, page.table()["Precision at least 75%"][0]) == (0.7, "✓ In use")
    assert page.use("At most 10% flagged").enter("Flag at most", "5").threshold == 0.6


def test_an_adopted_cost_rule_follows_the_costs_and_goes_with_them():
    page = Page(made(), PRICED).use("Lowest cost").enter("Cost of a false alarm", 50)
    assert page.threshold == 0.9
    cleared = page.enter("Cost of a false alarm", None).enter("Cost of a miss", 0)
    assert (cleared.threshold, cleared.settings.costs) == (0.5, None)


def test_a_rule_from_a_link_fills_in_its_boxes():
    page = Page(made(), Settings(threshold="cost:1,10"))
    assert [box.value for box in page.of(b.Number)[:4]] == [1, 10, 0, 0]
    assert page.enter("Gain from a catch", 5).settings.costs == Prices(tp=-5, fp=1, fn=10)
    assert Page(made(), Settings(threshold="recall:0.5")).table()["Recall at least 50%"][0] == "✓ In use"


def test_costs_from_a_link_outlast_its_rule():
    page = Page(made(), Settings(threshold="cost:1,10"))
    dragged = page.of(b.Panel)[0].on_release(page.settings, 0.7)
    assert dragged.costs == page.use("Best F1").settings.costs == Prices(fp=1, fn=10)


def test_a_rule_that_needs_an_infinite_threshold_is_not_met():
    page = Page(made([1, 0, 1], [0.9, 0.5, -np.inf]))
    assert page.table()["Recall at least 80% (not met)"][4] == "0.500"


def test_a_floor_out_of_reach_says_so_with_the_best_there_is():
    page = Page(made([0, *TRUTH[1:]]))
    assert "No threshold reaches 90% precision. This one gives the best there is, 50%." in page.text
    assert page.use("Precision at least 90% (not met)").text.count("No threshold reaches 90%") == 1


@pytest.mark.parametrize(
    ("label", "value", "remedy"),
    [
        ("Flag at most", "many", "whole number of rows"),
        ("Beta of the F-score", 0, "above 0"),
        ("Positives in production, in %", 100, "below 100%"),
        ("Cost of a miss", 1e300, "larger unit"),
    ],
)
def test_a_bad_entry_names_the_remedy(label, value, remedy):
    with pytest.raises(InputError, match=remedy):
        Page(made()).enter(label, value)


def test_the_live_total_prices_all_four_outcomes_beside_nobody_and_everybody():
    settings = dataclasses.replace(PRICED, costs=Prices(tp=-20, fp=2, fn=5, tn=-1))
    frame = Page(made(), settings).of(b.Panel)[0].stops.frame(0.6)
    # 3 caught, 2 false alarms, 1 missed and 4 cleared; of 4 positives and 6 negatives.
    assert [frame[key] for key in ("total", "nobody", "everybody")] == ["$55", "-$14", "$68"]
    assert (frame["nobody_detail"], frame["everybody_detail"]) == ("$69 worse", "$13 better")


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


def test_data_without_scores_is_told_what_it_needs():
    labels = load(from_columns("labels.csv", {"actual": TRUTH, "predicted": TRUTH[::-1]}))
    for predictions, lacking in ((labels, "column of scores"), (sample("diabetes"), "regression")):
        (needs,) = decide(evaluate(predictions, Settings()))
        assert lacking in needs.text


@pytest.mark.parametrize("settings", [Settings(), PRICED, Settings(threshold="top:0")])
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
