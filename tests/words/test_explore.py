import re

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from sklearn import metrics as sk

from dashboard.settings import Settings
from tests.task_files import pair
from tests.words.reader import Page, pick
from tests.words.synthetic import METRICS, TASKS, TOPICS, answers, outcomes, rates, rouge, rows_of, value

ILL, FLAGGED = answers("binary")
SCORE_ARGUMENTS = rows_of("binary").sharp
TP, FN, FP, TN = outcomes(ILL, FLAGGED)
RATES = rates(ILL, FLAGGED)


def test_no_two_numbers_that_could_be_confused_are_equal():
    assert len({TP, FN, FP, TN}) == 4
    for task, names in METRICS.items():
        assert len({round(value(task, name), 3) for name in names}) == len(names), task


@pytest.mark.parametrize("task", TASKS)
def test_a_tile_and_a_line_of_the_download_hold_the_metric_that_they_name(task):
    page = Page("explore", task, Settings(model="blunt"))
    expected = {name: value(task, name, "blunt") for name in METRICS[task]}
    assert pick(page.tiles, expected) == expected
    saved = page.download("metrics.csv").set_index(["model", "name"]).value
    assert pick(saved["blunt"], expected) == pytest.approx(expected)


def test_binary_words_tell_precision_from_recall_and_one_class_from_the_other():
    page = Page("explore", "binary")
    said = page.text.numbers("Flags # of #. Catches # of the “ill” rows; # of the flags are false alarms.")
    assert said == [TP + FP, 400, TP / (TP + FN), FP / (TP + FP)]
    assert page.details["Precision"].numbers("# of # flags") == [TP, TP + FP]
    assert page.details["Recall"].numbers("# of #") == [TP, TP + FN]
    assert page.tiles["ROC AUC"] == sk.roc_auc_score(ILL, SCORE_ARGUMENTS)
    assert page.tiles["Average precision"] == sk.average_precision_score(ILL, SCORE_ARGUMENTS)
    assert page.table("Predicted ill")["well"]["Predicted ill"] == FP
    assert "rightwards are flagged" in page.chart("Score distributions").caption
    assert {name: pick(row, RATES) for name, row in page.table("Class").items()} == {
        "ill": RATES,
        "well": rates(~ILL, ~FLAGGED),
        "Macro average": rates(ILL, FLAGGED, average="macro"),
        "Weighted average": rates(ILL, FLAGGED, average="weighted"),
    }


@pytest.mark.parametrize(
    ("true", "predicted", "name", "title"),
    [
        ("ill", "ill", "caught (TP)", "Caught"),
        ("ill", "well", "missed (FN)", "Missed"),
        ("well", "ill", "false alarms (FP)", "False alarms"),
        ("well", "well", "cleared (TN)", "Cleared"),
    ],
)
def test_a_cell_of_the_matrix_holds_the_rows_that_its_axes_and_its_name_say(true, predicted, name, title):
    in_row, in_column = ILL.eq(true == "ill"), FLAGGED.eq(predicted == "ill")
    rows = list(ILL.index[in_row & in_column])
    for share_of, words, whole in (("row", "true class", in_row), ("column", "prediction", in_column)):
        page = Page("explore", "binary", matrix_share=share_of)
        matrix = page.chart("Confusion matrix")
        cell = matrix.cell({"True class": true, "Predicted class": predicted})
        assert cell == [name, len(rows), len(rows) / whole.sum()]
        assert f"each {words}: a {share_of} adds up" in matrix.caption
    opened = page.click("Confusion matrix", name)
    assert sorted(opened.listed(f"{title}: truly “{true}”, predicted “{predicted}”").index) == rows


def test_each_axis_and_each_line_holds_the_rate_that_it_names():
    page = Page("explore", "binary")
    roc = {"False positive rate": FP / (FP + TN), "True positive rate (recall)": RATES["Recall"]}
    assert pytest.approx(roc, abs=1e-3) in page.chart("ROC curve").marks()
    precision_and_recall = pytest.approx(pick(RATES, ["Precision", "Recall"]), abs=1e-3)
    assert precision_and_recall in page.chart("Precision-recall curve").marks()
    for name, rate in RATES.items():
        line = page.chart("Precision, recall and F1 by threshold").named(name)
        assert line.y[line.Threshold >= 0.5].iloc[0] == pytest.approx(rate, abs=0.005)


@pytest.mark.parametrize(
    ("task", "title", "high", "low"),
    [
        ("binary", "Score distributions", "ill", "well"),
        ("multilabel", "Score distributions", "present", "absent"),
        ("multiclass", "Confidence of the answers", "right", "wrong"),
    ],
)
def test_the_histogram_of_the_higher_scores_bears_their_name(task, title, high, low):
    chart = Page("explore", task).chart(title)
    side = {text: np.sign(y) for text, _, y in chart.words()}
    bars = pd.concat(chart.points(each) for each in chart.traces if len(each["x"]) > 20).query("abs(y) <= 1")
    middle = {sign: np.average(each.x, weights=each.y) for sign, each in bars.groupby(bars.y > 0)}
    assert middle[side[f"truly {high}"] > 0] > middle[side[f"truly {low}"] > 0]


def test_each_column_of_the_thresholds_download_holds_what_its_header_says():
    line = Page("explore", "binary").download("thresholds.csv").query("threshold >= 0.5").iloc[-1]
    expected = {"tp": TP, "fn": FN, "fp": FP, "tn": TN, "flagged": TP + FP, "fpr": FP / (FP + TN)}
    expected |= {name.lower(): rate for name, rate in RATES.items()}
    assert pick(line, expected) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "title", "across"),
    [("multiclass", "Confusion matrix", "Predicted class"), ("clustering", "Contingency table", "Cluster")],
)
def test_a_cell_of_a_heatmap_counts_the_rows_that_its_axes_name(task, title, across):
    chart = Page("explore", task).chart(title)
    for (true, given), rows in pd.crosstab(*answers(task)).stack().items():
        assert chart.cell({"True class": true, across: given}) == [rows or ""]


def test_multiclass_mistakes_name_the_true_class_first():
    page, (truth, given) = Page("explore", "multiclass"), answers("multiclass")
    rows = ((truth == "fox") & (given == "dog")).sum()
    assert page.text.numbers("commonest mistake is to take “fox” for “dog” (# rows)") == [rows]
    assert page.table("Most frequent confusions")["fox"] == {
        "True": "fox",
        "Taken for": "dog",
        "Rows": rows,
        "Of its class": rows / (truth == "fox").sum(),
        "Of all mistakes": rows / (truth != given).sum(),
    }


@pytest.mark.parametrize(("task", "title"), [("multiclass", "Every class"), ("multilabel", "Every label")])
def test_each_class_and_each_average_has_its_own_rates_and_curve(task, title):
    page, (truth, given) = Page("explore", task), answers(task)
    for average in ("Macro", "Micro", "Weighted"):
        assert pick(page.table("Averages")[average], RATES) == rates(truth, given, average=average.lower())
    truth, given = pd.get_dummies(truth), pd.get_dummies(given)
    for name, true in truth.items():
        expected = rates(true, given[name]) | {"Support": true.sum()}
        assert pick(page.table(title)[name], expected) == expected
        area = sk.roc_auc_score(true, rows_of(task)[f"sharp_{name}"])
        curve = page.chart("ROC curves").named(name)
        assert page.table("AUC")[name]["AUC"] == area
        drawn = sk.auc(curve["False positive rate"], curve["True positive rate (recall)"])
        assert drawn == pytest.approx(area, abs=1e-3)


def test_abstaining_gives_up_the_least_confident_rows():
    page = Page("explore", "multiclass", **{"abstain_below:sharp": 0.8})
    sure = rows_of("multiclass").filter(like="sharp").max(axis=1) >= 0.8
    right = np.equal(*answers("multiclass"))[sure]
    said = page.text.numbers("Answers # of rows and is right on # of those; it abstains on # rows.")
    tiles = [page.tiles[name] for name in ("Coverage", "Accuracy of the answers", "Abstentions")]
    for shown in (said, tiles):
        assert shown == [sure.mean(), right.mean(), (~sure).sum()]
    assert page.tiles["Wrong answers"] == (~right).sum()


def test_labels_that_are_found_are_told_from_those_that_are_wrong():
    page, (truth, given) = Page("explore", "multilabel"), answers("multilabel")
    micro = rates(truth, given, average="micro")
    said = page.text.numbers("Finds # of the true labels, and # of those it gives are wrong; # of rows")
    assert said == [micro["Recall"], 1 - micro["Precision"], sk.accuracy_score(truth, given)]
    for topic in TOPICS:
        matrix = page.text.numbers(f"{topic} caught # missed # false alarms # cleared #")
        assert matrix == outcomes(truth[topic], given[topic])


def test_regression_errors_are_prediction_minus_truth():
    page, (truth, given) = Page("explore", "regression", tolerance=5.0), answers("regression")
    errors, baseline = given - truth, (truth - truth.mean()).abs().mean()
    mae, row = errors.abs().mean(), errors.abs().idxmax()
    assert page.text.numbers("Misses by # on average, # less than always") == [mae, 1 - mae / baseline]
    assert page.text.numbers("(# of #) are within # of the truth") == [(errors.abs() <= 5).sum(), 400, 5]
    beside = page.table("Beside a baseline")["MAE"]
    assert [beside["This model"], beside["Predicting the mean"]] == [mae, baseline]
    worst = {"Row": row, "True": truth[row], "Predicted": given[row], "Error": errors[row]}
    assert page.table("Error")[str(row)] == worst
    assert list(page.listed("The worst 1% of rows (4)").index) == list(errors.abs().nlargest(4).index)
    point = {"True value": truth[row], "Predicted value": given[row], "Prediction minus truth": errors[row]}
    for chart in map(page.chart, ("Predicted against true", "Residuals against prediction")):
        assert pytest.approx(pick(point, [chart.across, chart.up]), abs=0.01) in chart.marks()
    assert "Right of 0 the model overshoots" in page.chart("Error distribution").caption


@pytest.mark.parametrize(
    ("truth", "clusters", "said"),
    [
        ("aaaabbbb", "ppqqrrrr", "3 clusters.*2 classes.*split a class"),
        ("aabbcccc", "ppppqqqq", "merge classes"),
    ],
)
def test_clusters_are_said_to_split_or_to_merge_as_they_do(truth, clusters, said):
    page = Page("explore", pair("clustering", list(truth * 5), list(clusters * 5)))
    assert re.search(said, page.text)


def test_each_clustering_score_and_each_kind_of_pair_bears_its_own_name():
    page, (truth, given) = Page("explore", "clustering"), answers("clustering")
    chart = page.chart("What shuffled labels would score")
    drawn = {chart.tick("y", y): score for score, y in chart.named("This model").to_numpy()}
    for name, score in (("Homogeneity", sk.homogeneity_score), ("Completeness", sk.completeness_score)):
        assert page.table("Shuffled")[name]["This model"] == score(truth, given)
        assert drawn[name] == pytest.approx(score(truth, given), abs=1e-3)
    (_, merged), (split, _) = sk.pair_confusion_matrix(truth, given) / 2
    assert page.table("Same cluster")["Same class"]["Different clusters"] == split
    assert page.table("Same cluster")["Different classes"]["Same cluster"] == merged


def test_the_system_that_is_called_ahead_has_the_higher_bleu():
    page, (truth, given) = Page("explore", "text"), answers("text")
    sharp, blunt = (value("text", "BLEU", model) for model in ("sharp", "blunt"))
    assert page.text.numbers("# for sharp over 400 texts. That is ahead of blunt, at #") == [sharp, blunt]
    assert page.table("Every system")["BLEU"] == {"": "BLEU", "sharp": sharp, "blunt": blunt}
    bleu, parts = sacrebleu.corpus_bleu(list(given), [list(truth)]), page.table("2-grams")
    assert parts["Matched"]["2-grams"] == bleu.counts[1]
    assert parts["In the outputs"]["2-grams"] == bleu.totals[1]


def test_the_text_that_is_explained_first_is_the_worst():
    page, (truth, given) = Page("explore", "text", text_ranked_by="rouge_l"), answers("text")
    scores = rouge("rougeL", truth, given).set_axis(truth.index)
    row = scores.fmeasure.idxmin()
    assert next(iter(page.table("sharp, from worst to best"))) == row
    assert f"Reference {truth[row]} Output {given[row]}" in page.text
    assert page.text.numbers("Precision is # and recall is #") == [scores.precision[row], scores.recall[row]]
