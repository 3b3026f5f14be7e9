"""Public files, hard cases and the samples, checked by running scikit-learn on the loaded arrays."""

import json

import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.intake import AmbiguousRolesError, load
from dashboard.intake.samples import SAMPLES
from dashboard.settings import Roles
from tests.reading import read_path
from tests.shared import shared


def labels(model):
    return model.scores.argmax(axis=1) if model.predicted is None else model.predicted


def finite(scores):
    return np.nan_to_num(scores, posinf=1e9, neginf=-1e9)


ORACLES = {
    "roc_auc": lambda p, m: sk.roc_auc_score(p.truth, finite(m.scores), sample_weight=p.sample_weight),
    "average_precision": lambda p, m: sk.average_precision_score(
        p.truth, m.scores, sample_weight=p.sample_weight
    ),
    "brier": lambda p, m: np.mean((p.truth - m.scores) ** 2),
    "log_loss": lambda p, m: sk.log_loss(p.truth, m.scores),
    "accuracy": lambda p, m: sk.accuracy_score(p.truth, labels(m)),
    "f1_macro": lambda p, m: sk.f1_score(p.truth, labels(m), average="macro", zero_division=0),
    "f1_micro": lambda p, m: sk.f1_score(p.truth, labels(m), average="micro"),
    "mae": lambda p, m: sk.mean_absolute_error(p.truth, m.predicted),
    "r2": lambda p, m: sk.r2_score(p.truth, m.predicted),
    "ari": lambda p, m: sk.adjusted_rand_score(p.truth, m.predicted),
}


def entries(folder):
    listed = json.loads(shared(f"{folder}/expected.json").read_text(encoding="utf-8"))
    return [pytest.param(folder, entry, id=entry["file"]) for entry in listed if "file" in entry]


def roles_of(options):
    given = {flag.removeprefix("--"): value for flag, value in zip(options[::2], options[1::2], strict=True)}
    given.pop("threshold", None)
    return Roles(
        **{role: (value,) if role in ("truth", "predicted") else value for role, value in given.items()}
    )


@pytest.mark.filterwarnings("ignore:.*(number of unique classes|single label)")
@pytest.mark.parametrize(("folder", "entry"), [*entries("wild"), *entries("cases")])
def test_reference_file_gives_expected_metrics(folder, entry):
    predictions = load(read_path(shared(f"{folder}/{entry['file']}")), roles_of(entry.get("options", [])))
    assert (predictions.task, len(predictions)) == (entry["task"], entry.get("rows", len(predictions.table)))
    for key, value in entry["expect"].items():
        if key in ORACLES and value is not None:
            assert ORACLES[key](predictions, predictions.models[0]) == pytest.approx(value, abs=1e-6), key


@pytest.mark.parametrize(
    ("name", "truth", "predicted", "key", "published"),
    [
        ("two_class_example.csv", "truth", "predicted", "roc_auc", 0.939),
        ("hpc_cv.csv", "obs", "pred", "accuracy", 0.709),
        ("solubility_test.csv", "solubility", "prediction", "mae", None),
    ],
)
def test_reference_files_need_no_options(name, truth, predicted, key, published):
    predictions = load(read_path(shared(f"reference/{name}")))
    assert (predictions.roles.truth, predictions.roles.predicted) == ((truth,), (predicted,))
    assert published is None or round(ORACLES[key](predictions, *predictions.models), 3) == published


def test_biomarkers_with_uninformative_names_raise_a_question_with_the_right_default():
    table = read_path(shared("reference/asah.csv"))
    with pytest.raises(AmbiguousRolesError, match="--score") as raised:
        load(table)
    predictions = load(table, raised.value.best)
    wfns, s100b = (ORACLES["roc_auc"](predictions, predictions.model(name)) for name in ("wfns", "s100b"))
    # The middle of pROC's interval for the difference.
    assert wfns - s100b == pytest.approx((0.0104061769564846 + 0.174214419249478) / 2)


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_opens_with_no_options_and_no_warning(key):
    predictions = load(read_path(SAMPLES[key].path))
    assert predictions.task == SAMPLES[key].task
    assert len(predictions.models) == {"churn": 3, "twenty": 1}.get(key, 2)
    assert not predictions.excluded and all(finding.level == "info" for finding in predictions.findings)


def test_the_first_sample_has_close_models_whose_curves_cross_and_a_weak_group():
    predictions = load(read_path(next(iter(SAMPLES.values())).path))
    first, second, third = (ORACLES["roc_auc"](predictions, model) for model in predictions.models)
    assert first == pytest.approx(0.85, abs=0.01) and abs(first - second) < 0.01 and third < first - 0.05
    curves = [sk.roc_curve(predictions.truth, model.scores)[:2] for model in predictions.models[:2]]
    lead = np.subtract(*(np.interp([0.02, 0.35], *curve) for curve in curves))
    assert lead[0] > 0.01 and lead[1] < -0.01
    prepaid = predictions.take(predictions.table.columns["plan"].texts() == "prepaid")
    assert ORACLES["roc_auc"](prepaid, prepaid.models[0]) < first - 0.1
