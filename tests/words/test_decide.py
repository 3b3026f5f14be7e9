import pytest
from sklearn import metrics as sk

from dashboard.settings import Settings
from tests.words.reader import Page, pick
from tests.words.synthetic import answers, outcomes, rates, rows_of

ILL, FLAGGED = answers("binary")
SCORES = rows_of("binary").sharp
TP, FN, FP, TN = outcomes(ILL, FLAGGED)


def cost(threshold):
    return 2 * (~ILL & SCORES.ge(threshold)).sum() + 7 * (ILL & SCORES.lt(threshold)).sum()


@pytest.fixture(scope="module")
def priced():
    return Page("decide", "binary").after("Cost of a false alarm", 2).after("Cost of a miss", 7)


@pytest.mark.parametrize(
    ("task", "label", "true", "scores"),
    [
        ("binary", None, ILL, SCORES),
        ("multiclass", "fox", answers("multiclass")[0] == "fox", rows_of("multiclass").sharp_fox),
        ("multilabel", "war", answers("multilabel")[0].war, rows_of("multilabel").sharp_war),
    ],
)
def test_the_advice_the_tiles_and_each_rule_give_the_numbers_at_their_threshold(task, label, true, scores):
    page = Page(
        "decide",
        task,
        Settings(label=label, options=(("what_matters_most", "f1"), ("floor_with_confidence", False))),
    )
    best, *said = page.text.numbers(
        "a threshold of # catches # of the positives, and # of its flags are right"
    )
    assert said == list(pick(rates(true, scores >= float(best)), ["Recall", "Precision"]).values())
    counts = dict(zip(("Caught", "Missed", "False alarms"), outcomes(true, scores >= 0.5), strict=False))
    assert pick(page.tiles, counts) == counts
    rules = page.table("The rules side by side")
    for row in rules.values():
        flagged = scores >= float(row["Threshold"])
        expected = rates(true, flagged) | {"Flagged": flagged.sum()}
        assert pick(row, expected) == expected
    along = [rules[row["Rule"].split(";")[0]] for row in page.table("From strict to lenient").values()]
    assert int(along[0]["Flagged"]) < int(along[-1]["Flagged"])
    assert float(rules["Precision at least 90%"]["Precision"]) >= 0.9
    assert float(rules["Recall at least 80%"]["Recall"]) >= 0.8


@pytest.mark.parametrize(
    ("box", "total"),
    [
        ("Cost of a false alarm", 10 * FP + FN),
        ("Cost of a miss", 10 * FN),
        ("Gain from a catch", 10 * TP - FN),
        ("Gain from a cleared row", 10 * TN - FN),
    ],
)
def test_a_box_prices_the_outcome_that_it_names(box, total):
    page = Page("decide", "binary").after("Cost of a miss", 1).after(box, 10)
    assert page.tiles["Total cost" if "Cost" in box else "Net gain"] == total


def test_the_lowest_cost_is_set_against_flagging_nobody_and_everybody(priced):
    nobody, everybody, lowest = cost(2), cost(0), min(map(cost, SCORES))
    best, *said = priced.text.numbers("a threshold of # costs #, which is # less than flagging everybody")
    assert said == [cost(float(best)), everybody - lowest]
    assert [priced.details["Missed"], priced.details["False alarms"]] == [7 * FN, 2 * FP]
    chart = priced.chart("Total cost by threshold")
    assert "lower is better" in chart.caption
    written = {text for text, _, _ in chart.words()}
    assert written == {f"flag nobody {nobody}", f"flag everybody {everybody}", f"lowest {lowest}"}


def test_rarer_positives_and_new_data_are_told_from_this_file(priced):
    weights = ILL.map({True: 0.03 / 0.3, False: 0.97 / 0.7})
    now, rarer = (sk.precision_score(ILL, FLAGGED, sample_weight=each) for each in (None, weights))
    said = priced.text.numbers("With # positives in place of #, precision goes from # to #")
    assert said == [0.03, 0.3, now, rarer]
    assert priced.table("What changes")["Precision"] == {"": "Precision", "This file": now, "At 3%": rarer}
    assert priced.table("What to expect")["Total cost"]["On these rows"] == min(map(cost, SCORES))


def test_gains_count_the_positives_among_the_highest_scores(priced):
    found = ILL[SCORES.nlargest(80).index].sum() / ILL.sum()
    assert priced.table("Down the ranking")["20%"] == {
        "Top": "20%",
        "Positives found": found,
        "Lift": found / 0.2,
    }
    ring = {"Rows flagged, from the top": FLAGGED.mean(), "Positives found": TP / (TP + FN)}
    assert priced.chart("Cumulative gains").marks() == [pytest.approx(ring, abs=1e-3)]
