import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.intake.samples import SAMPLES
from dashboard.settings import Roles, Settings, Threshold
from metrics.costs import Costs
from tests.taken import EMAILS, Taken, taken_from, written


def test_generated_text_has_its_metrics_but_no_script():
    taken = taken_from("translations", Settings(metrics=("bleu",)))
    assert taken.script is None
    assert list(taken.files) == ["metrics.csv"]
    assert "bleu" in set(taken.table("metrics.csv")["metric"])


def test_the_metrics_file_has_every_model_at_its_own_threshold():
    settings = Settings(thresholds=(Threshold("logistic", None, 0.3), Threshold("boosting", None, 2.0)))
    table = taken_from("churn", settings).table("metrics.csv").set_index(["model", "metric"])
    rows = pd.read_csv(SAMPLES["churn"].path)
    assert table.loc[("logistic", "f1"), ["value", "threshold"]].tolist() == pytest.approx(
        [sk.f1_score(rows["actual"] == "churn", rows["logistic"] >= 0.3), 0.3]
    )
    assert table.loc[("boosting", "precision"), "undefined"] == "no row is flagged"


def test_the_table_of_thresholds_has_a_row_for_each_distinct_score():
    table = Taken("emails.csv", written(EMAILS), Settings(costs=Costs(fp=1, fn=10))).table("thresholds.csv")
    assert table[["threshold", "tp", "fp", "fn", "tn", "cost"]].to_numpy().tolist() == [
        [0.9, 1, 0, 2, 3, 20],
        [0.8, 2, 1, 1, 2, 11],
        [0.3, 2, 2, 1, 1, 12],
        [0.2, 3, 2, 0, 1, 2],
        [0.1, 3, 3, 0, 0, 3],
    ]
    shares = table.loc[3, ["precision", "recall", "fpr", "f1", "accuracy"]]
    assert shares.tolist() == pytest.approx([0.6, 1, 2 / 3, 0.75, 4 / 6])


def test_the_table_of_thresholds_holds_every_class_or_the_opened_one():
    table, rows = taken_from("digits").table("thresholds.csv"), pd.read_csv(SAMPLES["digits"].path)
    _, recall, thresholds = sk.precision_recall_curve(rows["true_digit"] == 8, rows["logistic_8"])
    eights = table[table["class"] == 8]
    assert set(table["class"]) == set(range(10))
    assert eights["threshold"].tolist() == pytest.approx(thresholds[::-1])
    assert eights["recall"].tolist() == pytest.approx(recall[-2::-1])
    assert set(taken_from("digits", Settings(label="8")).table("thresholds.csv")["class"]) == {8}


def test_a_class_name_cannot_run_as_a_formula_in_the_downloads():
    rows = [("label", "=1+1"), *EMAILS[1:]]
    taken = Taken("emails.csv", written(rows), Settings(roles=Roles(truth=("label",), scores=("=1+1",))))
    assert set(taken.table("metrics.csv")["model"]) == {"'=1+1"}
