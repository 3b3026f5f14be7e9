"""The per-row rule and saved calibration maps, through the command, Python and the settings file."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, confusion_matrix

import breakeven
from dashboard.evaluation.deployment import as_deployed, per_row_evaluation, use_per_row_rule, with_saved_maps
from dashboard.evaluation.group_scores import searched_groupings
from dashboard.settings import DisplayName, Settings
from dashboard.settings.file import dump_settings, parse_settings
from dashboard.tasks.registry import evaluate
from metrics.costs import Costs
from tests.command import run, scored
from tests.intake.synthetic import loaded
from tests.shared import shared

PER_ROW = "score (expected saving)"


def orders(seed=0, rows=3000):
    """Return synthetic orders whose scores are too extreme."""
    random = np.random.default_rng(seed)
    log_odds = random.normal(-2, 1.5, rows)
    label = (random.random(rows) < expit(log_odds)).astype(int)
    return pd.DataFrame(
        {"label": label, "score": expit(2 * log_odds), "amount": random.exponential(80, rows)}
    )


def counts_of(model):
    return [model["metrics"][key] for key in ("tn", "fp", "fn", "tp")]


def test_the_per_row_rule_and_the_best_single_threshold_have_their_known_costs():
    models = scored(shared("jobs/payments.csv"), "--threshold", "expected:8,amount")["models"]
    costs = {name: round(model["cost"], 2) for name, model in models.items()}
    assert costs == {"fraud_score": 23483.17, "fraud_score (expected saving)": 18985.41}


@pytest.mark.parametrize(
    ("rule", "fp", "fn"),
    [
        ("expected:8,amount", lambda amount: 8, lambda amount: amount),
        ("expected:0.1*amount,5+2*amount", lambda amount: 0.1 * amount, lambda amount: 5 + 2 * amount),
        ("expected:8,amount,-3,1", lambda amount: 7, lambda amount: amount + 3),
        ("expected:1,4", lambda amount: 1, lambda amount: 4),
    ],
)
@pytest.mark.parametrize("as_percent", [False, True])
def test_a_row_is_flagged_where_that_has_the_lower_expected_cost(rule, fp, fn, as_percent):
    rows = orders().round(3)
    flagged = rows.score * fn(rows.amount) >= (1 - rows.score) * fp(rows.amount)
    table = rows.assign(score=[f"{100 * score:.1f}%" for score in rows.score]) if as_percent else rows
    *_, model = breakeven.evaluate(table, threshold=rule).to_dict()["models"].values()
    assert counts_of(model) == confusion_matrix(rows.label, flagged).ravel().tolist()


def test_the_per_row_rule_uses_no_labels_so_it_can_be_checked_without_a_validation_set():
    result = breakeven.evaluate(orders(), threshold="expected:8,amount", require="recall>=0.1", model="score")
    assert [(check["model"], check["passed"]) for check in result.to_dict()["checks"]] == [(PER_ROW, True)]
    assert (result.threshold, result.cost) == (0, result.to_dict()["models"][PER_ROW]["cost"])


def test_raw_scores_need_calibrating_before_the_per_row_rule():
    rows = orders().assign(score=lambda rows: np.log(rows.score))
    with pytest.raises(ValueError, match=r"needs probabilities.*\(calibrate=\)"):
        breakeven.evaluate(rows, threshold="expected:8,amount")
    result = breakeven.evaluate(rows, threshold="expected:8,amount", calibrate="sigmoid")
    assert [*result.metrics] == ["score", "score (calibrated)", "score (calibrated) (expected saving)"]


def test_raw_scores_with_fixed_costs_are_an_error_rather_than_another_threshold():
    rows = orders().assign(score=lambda rows: np.log(rows.score))
    with pytest.raises(ValueError, match=r"needs probabilities.*\(calibrate=\)"):
        breakeven.evaluate(rows, threshold="expected:1,4")


def test_the_per_row_rule_needs_an_amount_in_the_negative_rows_too():
    rows = orders().assign(amount=lambda rows: rows.amount.where(rows.label == 1))
    with pytest.raises(ValueError, match="'amount' must contain numbers"):
        breakeven.evaluate(rows, threshold="expected:8,amount")


def test_the_per_row_rule_applies_to_one_class_against_the_rest():
    random = np.random.default_rng(1)
    scores, amount = softmax(random.normal(size=(600, 3)), axis=1), random.exponential(20, 600)
    label = np.array(["a", "b", "c"])[(scores + random.random((600, 3)) / 2).argmax(axis=1)]
    table = pd.DataFrame(scores, columns=["p_a", "p_b", "p_c"]).assign(label=label, amount=amount)
    result = breakeven.evaluate(table, threshold="expected:8,amount", class_="b")
    flagged = scores[:, 1] * amount >= (1 - scores[:, 1]) * 8
    assert result.cost == pytest.approx(
        8 * (flagged & (label != "b")).sum() + amount[~flagged & (label == "b")].sum()
    )


def test_the_button_gives_what_its_preview_showed_and_follows_display_names():
    names = (DisplayName("model", "score", "Trees"), DisplayName("column", "amount", "Value"))
    predictions, costs = loaded(dict(orders())), Costs(8.0, "Value")
    before = evaluate(predictions, Settings(names=names, threshold=0.3))
    after = evaluate(predictions, use_per_row_rule(before, costs, before.settings))
    assert (after.model.name, after.threshold) == ("Trees (expected saving)", 0)
    assert after.counts == per_row_evaluation(before, costs).counts != before.counts
    assert after.with_original_names.model.expected_costs == Costs(8.0, "amount")


@pytest.fixture(params=["isotonic", "sigmoid"])
def approved(request, tmp_path):
    """Return a calibrated evaluation of January, and the path of settings that hold its map."""
    evaluation = evaluate(loaded(dict(orders())), Settings(calibrate=request.param, threshold=0.25))
    settings = with_saved_maps(evaluation, evaluation.user_settings)
    assert parse_settings(dump_settings(settings)) == settings
    (tmp_path / "settings.json").write_bytes(dump_settings(settings))
    return evaluation, tmp_path / "settings.json"


def test_a_saved_map_is_applied_to_new_data_so_that_drift_shows(approved):
    (evaluation, path), drifted = approved, orders(1).assign(score=lambda rows: rows.score**0.3)
    saved, refitted = (
        breakeven.evaluate(drifted, settings=path, **options).metrics.loc["brier", "score (calibrated)"]
        for options in ({}, {"calibrate": evaluation.settings.calibrate})
    )
    assert saved == pytest.approx(
        brier_score_loss(drifted.label, evaluation.model.calibrator(drifted.score.to_numpy()))
    )
    assert refitted < 0.9 * saved


def test_a_saved_map_never_scores_the_rows_that_fitted_it(approved):
    evaluation, path = approved
    brier = breakeven.evaluate(orders(), settings=path).metrics.loc["brier", "score (calibrated)"]
    assert brier == evaluation.value("brier") > as_deployed(evaluation).value("brier")


def test_the_deployed_scores_are_those_of_one_map_fitted_on_all_rows():
    rows = orders()
    deployed = as_deployed(evaluate(loaded(dict(rows)), Settings(calibrate="isotonic", threshold="f1")))
    expected = IsotonicRegression().fit_transform(rows.score, rows.label)
    assert deployed.scores == pytest.approx(expected, abs=1e-3)
    assert deployed.counts.flagged == (deployed.scores >= deployed.threshold).sum()


def test_a_group_of_the_split_has_the_same_calibrated_result_as_the_headline():
    rows = orders().assign(split=["train", "validation", "test"] * 1000)
    model = breakeven.evaluate(rows, calibrate="isotonic", by="split").to_dict()["models"][
        "score (calibrated)"
    ]
    assert model["groups"]["split"]["test"]["metrics"]["brier"] == pytest.approx(model["metrics"]["brier"])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"scores": [0.1, 0.2], "probabilities": [0.5]}, "calibration_maps"),
        ({"temperature": 2.0, "maximum": 1.0}, "is for other classes"),
        ({"temperature": 0.0, "maximum": 1.0}, "calibration_maps"),
        ({"scores": [0.2, 0.1], "probabilities": [0.1, 0.5]}, "calibration_maps"),
    ],
)
def test_a_damaged_map_is_rejected(fault, cause, tmp_path):
    saved = {"model": "score", "method": "isotonic", "map": fault, "fingerprint": "0"}
    body = {"format": "breakeven-settings", "version": 1, "calibrate": "auto", "calibration_maps": [saved]}
    (tmp_path / "settings.json").write_text(json.dumps(body))
    orders().to_csv(tmp_path / "orders.csv", index=False)
    status, _, error = run("score", tmp_path / "orders.csv", "--settings", tmp_path / "settings.json")
    assert (status, cause in error) == (2, True)


@pytest.mark.parametrize("name", ["diabetes", "wine", "translations"])
def test_only_a_classifier_can_be_calibrated(name):
    status, _, error = run("score", f"sample_data/{name}.csv", "--calibrate", "auto")
    assert (status, "needs a classifier's scores" in error) == (2, True)


def test_turning_calibration_off_selects_the_source_model_again():
    predictions = loaded({**orders(), "other_score": orders(1).score * 0.5 + orders().score * 0.5})
    settings = Settings(calibrate="sigmoid", model="other_score (calibrated)")
    assert evaluate(predictions, replace(settings, calibrate=None)).model.name == "other_score"


@pytest.mark.parametrize("column", ["method", "seed"])
def test_each_run_in_a_grouping_is_calibrated_by_its_own_map(column):
    first = orders().assign(id=range(3000))
    second = first.assign(score=first.score**0.25)
    names = {"method": ("A", "B"), "seed": (0, 1)}[column]
    rows = pd.concat(
        [run.assign(**{column: name}) for run, name in zip((first, second), names, strict=True)],
        ignore_index=True,
    )
    models = breakeven.evaluate(rows, calibrate="isotonic", by=column).to_dict()["models"]
    groups = next(model for name, model in models.items() if "calibrated" in name and "groups" in model)[
        "groups"
    ][column]
    # The two runs rank the rows alike, so isotonic regression makes them equally good.
    briers = [group["metrics"]["brier"] for group in groups.values()]
    assert briers[1] == pytest.approx(briers[0], rel=0.02)


def test_calibrated_models_are_compared_on_the_brier_score():
    verdict = breakeven.evaluate(orders(), calibrate="isotonic", intervals=True).to_dict()["verdict"]
    assert verdict["headline"] == "score (calibrated) is significantly better than score on Brier score."


def test_a_saved_map_is_not_applied_when_the_other_class_is_positive(approved):
    with pytest.raises(ValueError, match="is for other classes"):
        breakeven.evaluate(orders(1), settings=approved[1], positive=0)


def test_the_per_row_rule_is_not_faulted_for_passing_small_amounts():
    predictions = loaded(dict(orders().assign(region=["a", "b"] * 1500)))
    plain, per_row = (evaluate(predictions, Settings(threshold=rule)) for rule in (0.5, "expected:8,amount"))
    assert {grouping.column for grouping in searched_groupings(plain)} == {"amount", "region"}
    assert [grouping.column for grouping in searched_groupings(per_row)] == ["region"]
