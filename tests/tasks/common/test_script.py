"""The scikit-learn script of every task that has one."""

import ast
import json
import subprocess
import sys
from importlib import import_module

import pytest

from dashboard.settings import Filter, Reading, Roles, Settings, Threshold
from dashboard.tasks.registry import TASKS
from metrics.catalogue import for_task
from tests.shared import shared
from tests.taken import EMAILS, Taken, taken_from, written

# scikit-learn warns of a class that is never predicted, of probabilities that were rounded, and the like.
pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")

CALLS = {
    name: import_module(f"dashboard.tasks.{name}.script").CALLS for name, task in TASKS.items() if task.script
}


@pytest.mark.parametrize("key", ["churn", "digits", "topics", "diabetes", "wine"])
def test_the_script_prints_the_pages_numbers_from_the_users_own_file(key, tmp_path):
    assert taken_from(key).check(tmp_path).reads_own_file


@pytest.mark.parametrize("key", ["breast-cancer", "digits", "topics", "diabetes"])
def test_the_script_honours_weights_and_counts(key, tmp_path):
    settings = Settings(roles=Roles(weight="w", count="n"))
    assert taken_from(key, settings, w=[0.5, 0, 2.25, 1], n=[1, 3, 2]).check(tmp_path).reads_own_file


def test_clustering_repeats_counted_rows_and_has_no_script_for_fractional_weights(tmp_path):
    taken_from("wine", Settings(roles=Roles(count="n")), n=[1, 3, 2]).check(tmp_path)
    weighted = taken_from("wine", Settings(roles=Roles(weight="w")), w=[0.5, 1])
    assert weighted.script is None
    assert "do not accept sample weights" in weighted.said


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
    assert taken_from(key, settings, usual=True).check(tmp_path).reads_own_file


@pytest.mark.parametrize(("key", "label"), [("digits", "8"), ("topics", "sport")])
def test_the_script_covers_one_vs_rest(key, label, tmp_path):
    taken_from(key, Settings(threshold="bep"), label).check(tmp_path)


def test_noise_as_singletons_uses_the_cleaned_file(tmp_path):
    taken = taken_from("wine", Settings(model="dbscan", options=(("noise", "singletons"),))).check(tmp_path)
    assert "rows.csv" in taken.said


def test_the_script_excludes_the_same_rows_as_the_app(tmp_path):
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
def test_a_file_that_pandas_would_misread_comes_with_a_cleaned_copy(content, reading, tmp_path):
    assert not Taken("odd.csv", content, Settings(reading=reading), usual=True).check(tmp_path).reads_own_file


@pytest.mark.parametrize("folder", ["wild", "cases"])
def test_the_script_agrees_on_real_files_and_hard_cases(folder, tmp_path):
    cases = json.loads(shared(f"{folder}/expected.json").read_text())
    names = [
        case["file"]
        for case in cases
        if "file" in case and not case.get("options") and case["task"] != "text"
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
    process = subprocess.run(
        [sys.executable, "-I", "-c", taken.script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (process.stdout.split(), process.stderr) == (["recall", str(2 / 3), "fp", "1"], "")
    assert "# Not available in scikit-learn: pr_auc." in taken.script


def test_every_metric_but_the_exact_pr_area_has_code():
    without_code = {
        metric.key for task in CALLS for metric in for_task(task) if metric.key not in CALLS[task]
    }
    assert without_code == {"pr_auc"}
