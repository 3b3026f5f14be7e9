"""Tuning on a validation set, the review band, and the exported decision."""

import io
import json
import shlex
import zipfile
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import confusion_matrix

import breakeven
from dashboard.command.cli import main
from dashboard.intake import load
from dashboard.settings import NO_TUNING, Filter, Roles, Settings
from dashboard.settings.file import dump_settings
from dashboard.tasks.registry import evaluate
from dashboard.views.decide.export import export_decision
from metrics.costs import Costs
from tests.command import run, scored
from tests.databases import in_sqlite
from tests.pages import drawn
from tests.reading import read_bytes, read_path
from tests.shared import shared
from tests.views.test_decide import Page

FRAUD, TICKETS = shared("jobs/fraud.csv"), shared("jobs/tickets.csv")
FOLDS, PAYMENTS = shared("jobs/cross-validation.csv"), shared("jobs/payments.csv")
VALIDATION, TEST = (Filter("split", (name,)) for name in ("validation", "test"))


def model(*arguments):
    return next(iter(scored(*arguments)["models"].values()))


def finding_texts(*arguments):
    return {finding["code"]: finding["text"] for finding in scored(*arguments)["findings"]}


@pytest.fixture(scope="module")
def split_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split_files")
    for name, rows in pd.read_csv(FRAUD, dtype=str).groupby("split"):
        rows.drop(columns="split").to_csv(folder / f"{name}.csv", index=False)
    return folder / "test.csv", "--tune-file", folder / "validation.csv"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("cost:10,150", (0.65489, 39_540, 40_810)), ("cost:10,amount", (0.646641, 39_228.77, 42_986.09))],
)
def test_a_rule_is_tuned_on_the_validation_set_and_reported_on_the_test_set(rule, expected, split_files):
    for rows in ((FRAUD, "--tune-on", "split=validation"), split_files):
        result = scored(*rows, "--threshold", rule)
        metrics = result["models"]["y_score"]
        assert (metrics["threshold"], metrics["tuned_on"]["cost"], metrics["cost"]) == pytest.approx(expected)
        assert (result["rows"], metrics["tuned_on"]["rows"]) == (20_000, 20_000)
        assert not {"tuned-on-these-rows", "ids-on-both-sides"} & {
            finding["code"] for finding in result["findings"]
        }


def test_a_threshold_tuned_under_one_filter_stays_fixed_under_another():
    page = Page(load(read_path(FRAUD)), Settings(filters=(VALIDATION,), costs=Costs(10, 150))).press(
        "Use 0.65489"
    )
    assert "tuned on the same data" in page.text
    test = Page(page.predictions, page.settings.with_filter(TEST))
    assert "Current threshold: 0.65489. Total cost is 40,810" in test.lead
    assert (
        "Tuning on this data would give 0.667422" in test.text and "(0.65489) was tuned on" not in test.text
    )
    everything = Page(page.predictions, page.settings.with_filter(Filter("split", ("validation", "test"))))
    assert "tuned on 20,000 of the same rows" in everything.text


def test_validation_and_test_results_are_shown_side_by_side():
    predictions, costs = load(read_path(FRAUD)), Costs(10, 150)
    by_default, untuned = (
        Page(predictions, Settings(costs=costs, tune_on=rows)) for rows in (None, NO_TUNING)
    )
    for page in (by_default, untuned.press("Tune where split is validation")):
        table = page.table("At the recommended threshold (0.65489)")
        assert (table["Validation set"][-2], table["Test set"][-2]) == ("39,540", "40,810")


def test_a_rule_tuned_on_the_test_set_reports_its_selection_bias():
    text = finding_texts(FRAUD, "--where", "split=test", "--threshold", "cost:10,150")["tuned-on-these-rows"]
    assert "40,070 here; expect about 4" in text
    assert "tuned-on-these-rows" not in finding_texts(FRAUD, "--threshold", "top:100")


def test_ids_in_both_splits_get_a_warning(split_files):
    assert (
        "20,000 of the 40,000 test rows"
        in finding_texts(FRAUD, *split_files[1:], "--where", "split=validation|test")["ids-on-both-sides"]
    )


def test_review_band_matches_the_published_equivocal_zone_and_changes_no_metric():
    options = shared("reference/segment.csv"), "--threshold", "0.55"
    banded = model(*options, "--review-from", "0.45")
    assert (banded["review"]["rows"], banded["metrics"]["tp"] + banded["metrics"]["fp"]) == (45, 340)
    assert round(banded["metrics"]["precision"], 3) == 0.694
    assert banded["metrics"] == model(*options)["metrics"]


def test_review_band_counts_in_the_total_and_is_tuned_only_if_reviews_have_a_cost():
    rows = pd.read_csv(FRAUD)
    options = (
        FRAUD,
        "--where",
        "split=validation|test",
        "--threshold",
        "cost:10,150",
        "--review-capacity",
        "5%",
    )
    free, priced = model(*options), model(*options, "--review-cost", "2")
    without_band = model(*options[:5])
    assert (free["threshold"], free["review"]["rows"]) == (without_band["threshold"], 2000)
    assert free["cost"] == without_band["cost"] - 150 * free["review"]["positives"]
    flagged, not_passed = (rows.y_score >= edge for edge in (priced["threshold"], priced["review"]["from"]))
    alarms, misses = (flagged & (rows.y_true == 0)).sum(), (~not_passed & (rows.y_true == 1)).sum()
    assert priced["cost"] == 10 * alarms + 150 * misses + 2 * (not_passed & ~flagged).sum()


@pytest.mark.parametrize("page", ["present", "report"])
def test_review_band_is_presented(page):
    text = drawn(
        page, load(read_path(shared("reference/segment.csv"))), Settings(threshold=0.55, review_from=0.45)
    ).text
    assert (
        "sends 45 cases for manual review (borderline scores, from 0.45). If every review is correct" in text
    )


def test_metrics_can_be_named_by_their_aliases():
    names = (word for name in ("sensitivity", "PPV", "LR+", "LR-") for word in ("--metric", name))
    assert [*model(FRAUD, *names)["metrics"]] == ["recall", "precision", "lr_positive", "lr_negative"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([FRAUD, "--confidence", "0.95", "--threshold", "f1"], "needs a target rate"),
        ([FRAUD, "--confidence", "95", "--threshold", "recall:0.8"], "such as 0.95"),
        ([FRAUD, "--tune-on", "split=train"], "no usable rows"),
        ([FRAUD, "--threshold", "cost:10,group"], "numbers of 0 or more"),
        ([FRAUD, "--review-cost", "2"], "needs the costs"),
        ([FRAUD, "--review-capacity", "some"], "Invalid review capacity"),
        ([FRAUD, "--tune-file", TICKETS], "same headers"),
        ([TICKETS, "--threshold", "f1"], "--class"),
    ],
)
def test_invalid_options_are_rejected_with_their_cause(options, cause):
    status, _, text = run("score", *options)
    assert (status, cause in text) == (2, True)


RANDOM = np.random.default_rng(8)
TRUTH, P = RANDOM.integers(0, 2, 300), RANDOM.random(300)
HOSTILE = "p\"; DROP TABLE predictions; -- 'score"
FILES = {
    "a hostile name": ({HOSTILE: P}, Roles(scores=(HOSTILE,))),
    "float32": ({"score": P.round(2).astype("float32")}, Roles()),
    "the other class's probability": ({"p_0": P.round(3)}, Roles(positive="1")),
    "flipped": ({"score": P * 9}, Roles(flipped=("score",))),
    "two logits": ({"logit_0": P * 3, "logit_1": RANDOM.normal(size=300)}, Roles()),
}


def exported_files(evaluation):
    archive = zipfile.ZipFile(io.BytesIO(export_decision(evaluation)))
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("kind", FILES)
def test_exported_sql_and_python_reproduce_the_counts(kind, tmp_path):
    columns, roles = FILES[kind]
    (predictions := pd.DataFrame({"label": TRUTH, **columns})).to_parquet(tmp_path / "rows.parquet")
    settings = Settings(threshold="top:90", review_capacity="60")
    evaluation = evaluate(load(read_path(tmp_path / "rows.parquet"), roles), settings)
    files, counts, point = exported_files(evaluation), evaluation.counts, evaluation.operating_point
    reviewed = np.count_nonzero(
        (evaluation.scores >= point.review_from) & (evaluation.scores < point.threshold)
    )

    decided = duckdb.sql(files["rule.sql"]).df()
    exec(files["rule.py"], code := {})
    assert decided.decision.tolist() == [*map(code["decide"], predictions.to_dict("records"))]
    flagged = Counter(decided.label[decided.decision == "flag"])
    assert (flagged[1], flagged[0], (decided.decision == "review").sum()) == (
        counts.tp,
        counts.fp,
        reviewed,
    )
    assert reviewed > 50


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        (
            FRAUD,
            Settings(tune_on=VALIDATION, costs=Costs(10, 150)),
            ["score >= 0.65489", "where split is validation", "Total cost: 40,810 ("],
        ),
        (
            TICKETS,
            Settings(label="refund", costs=Costs(1, 20)),
            ["refund (one-vs-rest)", "results are optimistic"],
        ),
    ],
)
def test_exported_decision_is_summarised_and_its_settings_reproduce_it(
    file, settings, expected, tmp_path, monkeypatch
):
    page = Page(load(read_path(file)), settings).press("Use")
    evaluation = evaluate(page.predictions, page.settings)
    evaluation = evaluation.for_class(settings.label) if settings.label else evaluation
    files = exported_files(evaluation)
    assert [phrase for phrase in expected if phrase not in files["decision.txt"]] == []

    monkeypatch.chdir(tmp_path)
    (tmp_path / file.name).symlink_to(file)
    (tmp_path / "settings.json").write_text(files["settings.json"])
    (command,) = (line for line in files["decision.txt"].splitlines() if line.startswith("breakeven score"))
    reproduced = model(*shlex.split(command)[2:])
    assert (reproduced["threshold"], reproduced["metrics"]["tp"]) == (page.threshold, evaluation.counts.tp)


def test_exported_settings_fit_a_file_without_a_validation_set_if_tuning_is_turned_off(tmp_path, capsys):
    (tmp_path / "next.csv").write_text("y,score\n1,0.9\n0,0.4\n1,0.2\n0,0.1\n")
    (tmp_path / "s.json").write_bytes(dump_settings(Settings(tune_on=VALIDATION, threshold=0.3)))
    command = ["score", str(tmp_path / "next.csv"), "--settings", str(tmp_path / "s.json"), "--json"]
    assert (main(command), main([*command, "--tune-on", ""])) == (2, 0)
    assert json.loads(capsys.readouterr().out)["models"]["score"]["metrics"]["fp"] == 1


def reproduce(files, file, tmp_path):
    """Run the command in decision.txt on a file, and return the JSON of the exported model."""
    (tmp_path / "settings.json").write_text(files["settings.json"])
    (command,) = (line for line in files["decision.txt"].splitlines() if line.startswith("breakeven score"))
    options = shlex.split(command)[3:-1]
    name = json.loads(files["settings.json"])["model"]
    return scored(file, *options, tmp_path / "settings.json")["models"][name]


def sql_matrix(files, rows, truth):
    decided = in_sqlite(files["rule.sql"], pa.Table.from_pandas(rows))["decision"]
    tn, fp, fn, tp = confusion_matrix(truth, np.array(decided) == "flag").ravel().tolist()
    return {"tp": tp, "fn": fn, "fp": fp, "tn": tn}


def in_words(matrix):
    return ", ".join(f"{key.upper()} {int(matrix[key]):,}" for key in ("tp", "fn", "fp", "tn"))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_cross_fitted_decision_reports_both_counts_and_its_map_is_applied_to_new_data(method, tmp_path):
    settings = Settings(calibrate=method, model="nb_proba (calibrated)", threshold="cost:1,5")
    evaluation, rows = evaluate(load(read_path(FOLDS)), settings), pd.read_csv(FOLDS)
    files = exported_files(evaluation)
    expected, in_sample = files["decision.txt"].split("(CROSS-VALIDATED)")[1].split("(IN-SAMPLE)")
    assert in_words(reproduce(files, FOLDS, tmp_path)["metrics"]) in expected
    assert in_words(sql_matrix(files, rows, rows.y_true)) in in_sample
    assert "Miscalibrated" not in files["decision.txt"]

    later = rows[:900].assign(nb_proba=rows.nb_proba**3)
    later.to_csv(tmp_path / "later.csv", index=False)
    metrics = reproduce(files, tmp_path / "later.csv", tmp_path)["metrics"]
    assert in_words(metrics) == in_words(sql_matrix(files, later, later.y_true))


@pytest.mark.parametrize("method", [None, "isotonic"])
def test_a_per_row_decision_is_reproduced_by_its_settings_and_its_sql(method, tmp_path):
    settings = Settings(threshold="expected:8,amount", calibrate=method)
    files = exported_files(evaluate(load(read_path(PAYMENTS)), settings))
    test, reproduced = pd.read_csv(PAYMENTS).query("split == 'test'"), reproduce(files, PAYMENTS, tmp_path)
    matrix = in_words(sql_matrix(files, test, test.is_fraud))
    assert matrix == in_words(reproduced["metrics"]) and matrix in files["decision.txt"]
    assert method or "Total cost: 18,985 (" in files["decision.txt"]


def test_a_calibrated_class_is_reproduced_by_its_settings(tmp_path):
    evaluation = evaluate(load(read_path(TICKETS)), Settings(calibrate="temperature", threshold=0.2))
    files = exported_files(evaluation.for_class("refund"))
    assert in_words(reproduce(files, TICKETS, tmp_path)["metrics"]) in files["decision.txt"]


def test_the_decision_warns_of_miscalibration_even_behind_a_per_row_rule():
    for threshold in (0.5, "expected:10,amount"):
        text = exported_files(evaluate(load(read_path(FRAUD)), Settings(threshold=threshold)))["decision.txt"]
        assert "Miscalibrated: probabilities are too high." in text.partition("WARNINGS")[2]


def test_a_target_that_was_not_met_is_exported_with_a_caution(tmp_path):
    page = Page(load(read_path(FRAUD)), Settings()).select_goal("Target for a metric")
    page = page.enter("Minimum precision (%)", 99.9).press("Use")
    files = exported_files(evaluate(page.predictions, page.settings))
    decision, _, warnings = files["decision.txt"].partition("WARNINGS")
    assert "Precision at least 99.9% with 95% confidence (not met)" in decision
    assert "was not met when this threshold was chosen" in warnings
    assert json.loads(files["settings.json"])["thresholds"][0]["met"] is False


def test_reviewed_rows_count_as_resolved_and_exceeding_the_capacity_is_reported():
    settings = Settings(threshold=0.8, review_from=0.5, review_capacity="100", costs=Costs(10, 150))
    text = exported_files(evaluate(load(read_path(FRAUD)), settings))["decision.txt"]
    test = pd.read_csv(FRAUD).query("split == 'test'")
    is_fraud = test.y_true == 1
    final = np.where(test.y_score.between(0.5, 0.8, "left"), is_fraud, test.y_score >= 0.8)
    for label, flagged in (("is correct", final), ("threshold alone", test.y_score >= 0.8)):
        tn, fp, fn, tp = confusion_matrix(is_fraud, flagged).ravel()
        assert f"{label}: TP {tp:,}, FN {fn:,}, FP {fp:,}, TN {tn:,}" in text
    cost = 10 * (final & ~is_fraud).sum() + 150 * (~final & is_fraud).sum()
    assert f"Total cost after review: {cost:,} (" in text and "exceeds the review capacity of 100" in text


@pytest.mark.parametrize("name", ["", "model.v2", "scores.csv"])
def test_the_command_names_no_file_for_a_data_frame_whose_header_is_kept(name, tmp_path):
    rows = pd.DataFrame({"label": TRUTH, " score ": P})
    archive = zipfile.ZipFile(breakeven.evaluate(rows, name=name).save_decision(tmp_path / "decision.zip"))
    files = {member: archive.read(member).decode() for member in archive.namelist()}
    assert "breakeven score FILE --settings" in files["decision.txt"]
    rows.to_csv(tmp_path / "saved.csv", index=False)
    reproduced = reproduce(files, tmp_path / "saved.csv", tmp_path)["metrics"]
    assert in_words(reproduced) == in_words(sql_matrix(files, rows, TRUTH))


def test_the_command_names_a_file_with_no_extension_and_not_a_table_that_is_joined_to_it(tmp_path):
    pd.DataFrame({"id": range(300), "label": TRUTH}).to_csv(tmp_path / "truth", index=False)
    result = breakeven.evaluate(tmp_path / "truth", with_=pd.DataFrame({"id": range(300), "score": P}))
    text = zipfile.ZipFile(result.save_decision(tmp_path / "decision.zip")).read("decision.txt").decode()
    assert "breakeven score truth --with FILE --settings" in text


def test_scores_in_a_list_are_left_for_the_user_to_extract_and_are_then_calibrated():
    rows = pd.DataFrame({"label": TRUTH, "probabilities": [f"[{1 - p}, {p}]" for p in P]})
    predictions = load(read_bytes(rows.to_csv(index=False).encode(), "rows.csv"))
    files = exported_files(evaluate(predictions, Settings(calibrate="sigmoid", threshold="top:90")))
    assert "Compute it first, as breakeven_score." in files["decision.txt"]
    matrix = sql_matrix(files, rows.assign(breakeven_score=P), TRUTH)
    assert in_words(matrix) in files["decision.txt"].partition("IN-SAMPLE")[2]


def test_missing_scores_that_count_as_errors_get_no_decision():
    rows = pd.DataFrame({"label": TRUTH, "score": np.where(np.arange(300) % 9, P, np.nan)})
    predictions = load(read_bytes(rows.to_csv(index=False).encode(), "rows.csv"), Roles(missing="wrong"))
    files = exported_files(evaluate(predictions, Settings(threshold=0.5)))
    expected = [None if np.isnan(score) else "flag" if score >= 0.5 else "pass" for score in rows.score]
    assert in_sqlite(files["rule.sql"], pa.Table.from_pandas(rows))["decision"] == expected
    assert "Rows with no score count as errors here." in files["decision.txt"]


@pytest.mark.parametrize(
    ("decimals", "dtype", "header"),
    [(2, "float32", " score"), (9, "float32", "score"), (15, "float64", "p_0")],
)
def test_a_table_that_an_engine_aggregated_is_exported_in_terms_of_its_column(decimals, dtype, header):
    rng = np.random.default_rng(0)
    scores = np.append(rng.random(120_000).round(decimals), [0.7] * 9).astype(dtype)
    is_positive = (rng.random(len(scores)) < scores) != (header == "p_0")
    rows = pd.DataFrame({"label": is_positive.astype(int), header: scores})
    result = breakeven.evaluate(
        duckdb.from_df(rows), truth="label", score=header, positive="1", threshold=0.7
    )
    assert (result._evaluation.model.bins is None) == (decimals == 2)
    for evaluation in (result._evaluation, result._evaluation.with_threshold(0.412345678)):
        files = exported_files(evaluation)
        assert in_words(sql_matrix(files, rows, rows.label)) in files["decision.txt"]
