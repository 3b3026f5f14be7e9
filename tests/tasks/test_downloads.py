import ast
import csv
import io
import json
import math
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.display.blocks import Code, Download, Sentence
from dashboard.evaluation import core as results
from dashboard.intake import against_rest, load
from dashboard.intake.reading import read_bytes
from dashboard.intake.samples import SAMPLES
from dashboard.settings import Filter, Reading, Roles, Settings, Threshold
from dashboard.tasks.common.calls import CALLS
from dashboard.views.downloads import take_away
from metrics.catalogue import for_task
from metrics.money import Prices
from tests.shared import shared

# scikit-learn warns of a class that is never predicted, of probabilities that were rounded, and the like.
pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")


class Taken:
    """What the fold holds for a file, with every metric chosen or just the usual ones."""

    def __init__(self, name, content, settings=None, label=None, usual=False):
        settings = settings or Settings()
        self.name, self.content = name, content
        predictions = results.in_view(
            load(read_bytes(content, name, settings.reading), settings.roles), settings
        )
        self.predictions = against_rest(predictions, label) if label else predictions
        every = tuple(metric.key for metric in for_task(self.predictions.task))
        self.settings = replace(settings, metrics=settings.metrics or (None if usual else every))
        (fold,) = take_away(self.predictions, self.settings)
        blocks = [each for block in fold.build() for each in getattr(block, "blocks", [block])]
        self.files = {block.file_name: block.make for block in blocks if isinstance(block, Download)}
        self.script = next((block.text for block in blocks if isinstance(block, Code)), None)
        self.said = " ".join(block.text for block in blocks if isinstance(block, Sentence))
        self.reads_own_file = "rows.csv" not in self.files

    def table(self, name):
        return pd.read_csv(io.BytesIO(self.files[name]()))

    def check(self, folder):
        """Run the script beside the one file that it asks for, and compare with the page."""
        name, content = (
            (self.name, self.content) if self.reads_own_file else ("rows.csv", self.files["rows.csv"]())
        )
        (folder / name).write_bytes(content)
        with chdir(folder), redirect_stdout(io.StringIO()) as out:
            exec(self.script, {})
        printed = {key: float(value) for key, value in map(str.split, out.getvalue().splitlines())}
        model = self.predictions.model(self.settings.model)
        keys = [metric.key for metric in results.chosen(self.predictions, model, self.settings)]
        page = results.values(self.predictions, model, self.settings, keys)
        expected = {key: value for key, value in page.items() if not math.isnan(value) and key != "pr_auc"}
        if model.scores is not None and model.scores.ndim > 1 and (np.diff(np.sort(model.scores)) == 0).any():
            printed, expected = ({k: v for k, v in d.items() if k[:4] != "top_"} for d in (printed, expected))
        assert printed == pytest.approx(expected, rel=1e-7, abs=1e-9)
        return self


def sample(key, settings=None, label=None, usual=False, **more):
    content = SAMPLES[key].path.read_bytes()
    if more:
        frame = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)
        content = (
            frame.assign(**{k: np.resize(v, len(frame)) for k, v in more.items()})
            .to_csv(index=False)
            .encode()
        )
    return Taken(f"{key}.csv", content, settings, label, usual)


def written(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue().encode()


EMAILS = [("label", "score"), (1, 0.9), (0, 0.8), (1, 0.8), (0, 0.3), (1, 0.2), (0, 0.1)]


@pytest.mark.parametrize("key", ["churn", "digits", "topics", "diabetes", "wine"])
def test_the_script_prints_the_pages_numbers_from_the_users_own_file(key, tmp_path):
    assert sample(key).check(tmp_path).reads_own_file


@pytest.mark.parametrize("key", ["breast-cancer", "digits", "topics", "diabetes"])
def test_the_script_honours_weights_and_counts(key, tmp_path):
    settings = Settings(roles=Roles(weight="w", count="n"))
    assert sample(key, settings, w=[0.5, 0, 2.25, 1], n=[1, 3, 2]).check(tmp_path).reads_own_file


def test_clustering_repeats_counted_rows_and_has_no_script_for_fractional_weights(tmp_path):
    sample("wine", Settings(roles=Roles(count="n")), n=[1, 3, 2]).check(tmp_path)
    weighted = sample("wine", Settings(roles=Roles(weight="w")), w=[0.5, 1])
    assert weighted.script is None
    assert "take no weights" in weighted.said


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        (
            "churn",
            Settings(model="logistic", threshold="precision:0.6", filters=(Filter("plan", ("annual",)),)),
        ),
        (
            "churn",
            Settings(filters=(Filter("tenure_months", low="12", high="30"), Filter("plan", ("monthly",)))),
        ),
        ("churn", Settings(filters=(Filter("renewal_date", low="2025-03-01", high="2025-06"),))),
        ("twenty", Settings(roles=Roles(flipped=("score",)), threshold=0.3)),
        ("breast-cancer", Settings(roles=Roles(positive="benign"))),
        ("topics", Settings(threshold="f1", thresholds=(Threshold("transformer", "sport", 0.2),))),
        ("wine", Settings(model="dbscan", options=(("noise", "omit"),))),
    ],
)
def test_the_script_follows_the_settings(key, settings, tmp_path):
    assert sample(key, settings, usual=True).check(tmp_path).reads_own_file


@pytest.mark.parametrize(("key", "label"), [("digits", "8"), ("topics", "sport")])
def test_the_script_covers_one_class_against_the_rest(key, label, tmp_path):
    sample(key, Settings(threshold="bep"), label).check(tmp_path)


def test_noise_as_singletons_goes_through_the_tidied_rows(tmp_path):
    taken = sample("wine", Settings(model="dbscan", options=(("noise", "singletons"),))).check(tmp_path)
    assert "rows.csv" in taken.said


def test_the_script_leaves_out_the_rows_that_the_app_leaves_out(tmp_path):
    rows = [*EMAILS, (1, ""), ("", 0.7), (0, "NA"), ("1.0", 0.6)]
    assert Taken("gaps.tsv", written(rows, delimiter="\t")).check(tmp_path).reads_own_file


@pytest.mark.parametrize(
    ("content", "reading"),
    [
        (written(EMAILS).decode().encode("utf-16"), Reading()),
        (written(EMAILS, delimiter=";").replace(b".", b","), Reading()),
        (written([("label", " score"), *EMAILS[1:]]), Reading()),
        (written([*EMAILS, (1, "70%")]), Reading()),
        (written(EMAILS[1:]), Reading(header=False)),
        (b"Exported today\n\n" + written(EMAILS), Reading()),
        (json.dumps([dict(zip(EMAILS[0], row, strict=True)) for row in EMAILS[1:]]).encode(), Reading()),
    ],
)
def test_a_file_that_pandas_would_misread_comes_with_its_tidied_rows(content, reading, tmp_path):
    assert not Taken("odd.csv", content, Settings(reading=reading), usual=True).check(tmp_path).reads_own_file


@pytest.mark.parametrize("folder", ["wild", "cases"])
def test_the_script_agrees_on_real_files_and_hard_cases(folder, tmp_path):
    listed = json.loads(shared(f"{folder}/expected.json").read_text())
    names = [
        each["file"]
        for each in listed
        if "file" in each and not each.get("options") and each["task"] != "text"
    ]
    assert len(names) > 10
    for name in names:
        Taken(name, shared(f"{folder}/{name}").read_bytes(), usual=folder == "wild").check(tmp_path)


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_text_from_the_file_stays_text_in_the_script(gap, tmp_path):
    column, positive = f'x"]; print("ran") #{gap}{{w}}', f'it\'s \\ {gap}""" {{0}}'
    rows = [("label", column), *((positive if truth else "no", score) for truth, score in EMAILS[1:])]
    roles = Roles("binary", ("label",), (), (column.replace(gap, " "),), positive)
    taken = Taken("a\"b'.csv", written(rows), Settings(roles=roles), usual=True).check(tmp_path)
    texts = {node.value for node in ast.walk(ast.parse(taken.script)) if isinstance(node, ast.Constant)}
    assert "ran" not in texts
    assert gap == "\n" or {column, positive, taken.name} <= texts


def test_the_script_runs_by_itself_and_prints_only_the_chosen_metrics(tmp_path):
    taken = Taken("emails.csv", written(EMAILS), Settings(metrics=("recall", "pr_auc", "fp"), threshold=0.8))
    (tmp_path / "emails.csv").write_bytes(taken.content)
    done = subprocess.run(
        [sys.executable, "-I", "-c", taken.script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout.split(), done.stderr) == (["recall", str(2 / 3), "fp", "1"], "")
    assert "# Not in scikit-learn: pr_auc." in taken.script


def test_every_metric_but_the_exact_pr_area_has_code():
    assert {metric.key for task in CALLS for metric in for_task(task) if metric.key not in CALLS[task]} == {
        "pr_auc"
    }


def test_generated_text_has_its_metrics_but_no_script():
    taken = sample("translations", Settings(metrics=("bleu",)))
    assert taken.script is None
    assert list(taken.files) == ["metrics.csv"]
    assert "bleu" in set(taken.table("metrics.csv")["metric"])


def test_the_metrics_file_has_every_model_at_its_own_threshold():
    settings = Settings(thresholds=(Threshold("logistic", None, 0.3), Threshold("boosting", None, 2.0)))
    table = sample("churn", settings).table("metrics.csv").set_index(["model", "metric"])
    rows = pd.read_csv(SAMPLES["churn"].path)
    assert table.loc[("logistic", "f1"), ["value", "threshold"]].tolist() == pytest.approx(
        [sk.f1_score(rows["actual"] == "churn", rows["logistic"] >= 0.3), 0.3]
    )
    assert table.loc[("boosting", "precision"), "undefined"] == "no row is flagged"


def test_the_table_of_thresholds_has_a_row_for_each_distinct_score():
    table = Taken("emails.csv", written(EMAILS), Settings(costs=Prices(fp=1, fn=10))).table("thresholds.csv")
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
    table, rows = sample("digits").table("thresholds.csv"), pd.read_csv(SAMPLES["digits"].path)
    _, recall, thresholds = sk.precision_recall_curve(rows["true_digit"] == 8, rows["logistic_8"])
    eights = table[table["class"] == 8]
    assert set(table["class"]) == set(range(10))
    assert eights["threshold"].tolist() == pytest.approx(thresholds[::-1])
    assert eights["recall"].tolist() == pytest.approx(recall[-2::-1])
    assert set(sample("digits", Settings(label="8")).table("thresholds.csv")["class"]) == {8}


def test_a_class_name_cannot_run_as_a_formula_in_the_downloads():
    rows = [("label", "=1+1"), *EMAILS[1:]]
    taken = Taken("emails.csv", written(rows), Settings(roles=Roles(truth=("label",), scores=("=1+1",))))
    assert set(taken.table("metrics.csv")["model"]) == {"'=1+1"}
