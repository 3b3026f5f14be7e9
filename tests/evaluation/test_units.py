"""A unit reaches every interval and verdict, and an id that repeats becomes the unit."""

import numpy as np
import pandas as pd
import pytest

from dashboard.evaluation.money import bill_of, total_range
from dashboard.settings import Filter, Roles, Settings
from dashboard.tasks.registry import evaluate
from metrics.costs import Costs
from tests.command import scored
from tests.intake import made
from tests.intake.made import SIZE, loaded
from tests.pages import drawn
from tests.shared import shared

COPIES = np.repeat(np.arange(SIZE), 20)
VISITS = {"patient_id": COPIES, "label": made.y[COPIES], "score": made.p[COPIES]}


def codes(predictions, settings=None):
    return {each.code for each in evaluate(predictions, settings or Settings()).predictions.findings}


def test_the_clinics_gap_has_the_interval_of_its_patients():
    options = (shared("jobs/clinic.csv"), "--intervals", "--metric", "roc_auc")
    rows, patients = scored(*options, "--unit", ""), scored(*options)
    ends = [[-each["comparisons"][0][end] for end in ("high", "low")] for each in (rows, patients)]
    assert ends == [pytest.approx([0.020, 0.060], abs=1e-3), pytest.approx([0.001, 0.079], abs=1.5e-3)]
    assert [(each["code"], each["option"]) for each in patients["findings"]] == [("units", "--unit ''")]


def test_an_id_with_few_values_marks_the_intervals_until_either_answer_is_given():
    columns = {"patient_id": np.arange(SIZE) % 29, "label": made.y, "score": made.p}
    asked = loaded(columns)
    question = asked.finding("maybe-a-unit")
    assert "too narrow?" in drawn("explore", asked, Settings()).text
    assert question.text in drawn("report", asked, Settings()).text
    for answer, unit in ((question.remedy, "patient_id"), (question.dismissal, "")):
        assert answer.apply(Settings()).roles == Roles(unit=unit)
        assert "too narrow" not in drawn("explore", loaded(columns, unit=unit), Settings()).text


@pytest.mark.parametrize(
    ("name", "values", "is_unit"),
    [
        ("customer", [f"c{n // 3}" for n in range(SIZE)], True),
        ("用户编号", np.arange(SIZE) // 3, True),
        ("orderId", np.arange(SIZE) // 2, True),
        ("patient_id", np.arange(SIZE), False),
        ("region_id", np.arange(SIZE) % 4, False),
        ("index", np.arange(SIZE) % 100, False),
        ("fold_id", np.arange(SIZE) % 10, False),
    ],
)
def test_only_the_id_of_a_thing_becomes_the_unit(name, values, is_unit):
    assert (loaded({name: values, "label": made.y, "score": made.p}).roles.unit == name) == is_unit


def test_a_filter_can_end_the_repeats_or_leave_few_units():
    columns = {
        "patient": np.arange(SIZE) // 2,
        "visit": np.arange(SIZE) % 2,
        "label": made.y,
        "score": made.p,
    }
    small, first = {name: values[:40] for name, values in columns.items()}, Filter("visit", ("0",))
    assert "maybe-a-unit" in codes(loaded(small)) - codes(loaded(small), Settings(filters=(first,)))
    few = Settings(filters=(Filter("patient", (), "0", "9"),))
    assert "few-units" in codes(loaded(columns, unit="patient"), few) - codes(loaded(columns, unit="patient"))


def test_copies_make_no_verdict_surer_once_they_are_units(tmp_path):
    region = np.random.default_rng(0).choice(list("abc"), SIZE)
    honest = np.random.default_rng(1).random(SIZE) < made.p
    pd.DataFrame({**VISITS, "label": honest[COPIES] * 1, "region": region[COPIES]}).to_csv(
        tmp_path / "a.csv", index=False
    )

    def outcomes(*options):
        verdicts = scored(tmp_path / "a.csv", "--by", "region", *options)["models"]["score"]["verdicts"]
        return [verdicts[name]["outcome"] for name in ("groups", "calibration")]

    assert outcomes("--undo", "repeated-rows") == ["fault"] * 2
    assert outcomes("--unit", "patient_id") == ["too few to tell"] * 2


def test_a_floor_says_that_it_has_no_guarantee_for_units():
    evaluation = evaluate(
        loaded(VISITS, unit="patient_id"), Settings(threshold="recall:0.8", confidence=0.95)
    )
    assert "guarantee for rows that belong together" in evaluation.operating_point.finding.text


def test_the_range_of_a_total_cost_is_that_of_its_units():
    def width(columns, **roles):
        evaluation = evaluate(loaded(columns, **roles), Settings(costs=Costs(1.0, 5.0)))
        return np.ptp(total_range(evaluation, bill_of(evaluation)))

    alone = width({"label": made.y, "score": made.p})
    assert width(VISITS, unit="patient_id") == pytest.approx(20 * alone, rel=0.03)
