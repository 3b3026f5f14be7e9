"""Real files and hard cases, from the file's bytes to the command's JSON."""

import json
import re

import pytest

from tests.command import run, scored
from tests.shared import shared

FACTS = {
    "no-positives.csv": ["no positives", "AUC", "undefined"],
    "all-negative-labels.csv": ["no positives", "predicted positive"],
    "missing-scores.csv": ["2 of 6 rows", "excluded"],
    "infinite-scores.csv": ["2 in total", "infinite", "lowest"],
    "rounded-probabilities.csv": [r"0\.001"],
    "class-never-true.csv": ["yew", "not in the ground truth", r"\b0\b"],
    "true-zero.csv": ["MAPE", "1 row", "remaining 3 rows", r"0\.117"],
    "prediction-below-minus-one.csv": ["RMSLE", "prediction", "1 row", "[-−]1"],
    "one-cluster.csv": ["one cluster", "convention"],
    "noise-label.csv": ["40%", "-1", "one cluster"],
    "short-texts.csv": ["BLEU is 0", "4 tokens"],
}
"""The facts that each case's notes must carry."""


def entries(folder):
    listed = json.loads(shared(f"{folder}/expected.json").read_text(encoding="utf-8"))
    return [pytest.param(entry, id=entry["file"]) for entry in listed if "file" in entry]


def assert_as_expected(result, entry, tolerance):
    assert result["task"] == entry["task"]
    assert result["rows"] == entry.get("rows", result["rows"])
    found = [
        {key: model["metrics"].get(key) for key in entry["expect"]} for model in result["models"].values()
    ]
    assert pytest.approx(entry["expect"], abs=tolerance) in found
    for key, value in entry["expect"].items():
        assert value is not None or all(model["undefined"][key] for model in result["models"].values())


@pytest.mark.parametrize("entry", entries("wild"))
def test_a_real_file_gives_its_known_values(entry):
    path, options = shared(f"wild/{entry['file']}"), entry.get("options", [])
    if "may_ask" in entry:
        assert_as_expected(scored(path, *entry["may_ask"]), entry, 1e-6)
        if run("score", path)[0] == 2:
            return
    assert_as_expected(scored(path, *options), entry, 1e-6)


@pytest.mark.parametrize("entry", entries("layouts"))
def test_a_layout_gives_its_known_values_or_a_fair_question(entry, monkeypatch):
    monkeypatch.chdir(shared("layouts/expected.json").parent)
    status, _, said = run("score", entry["file"], *entry["options"])
    if status == 2 and entry.get("may_ask"):
        assert re.search(r"--truth|--header", said)
    else:
        assert_as_expected(scored(entry["file"], *entry["options"]), entry, 1e-6)


@pytest.mark.parametrize("entry", entries("cases"))
def test_a_hard_case_gives_its_exact_values_and_says_what_it_must(entry):
    result = scored(shared(f"cases/{entry['file']}"), *entry["options"])
    assert_as_expected(result, entry, 1e-12)
    if "--positive" in entry["options"]:
        assert result["positive"] == entry["options"][-1]
    elif "tell_the_user" in entry:
        notes = " ".join(result["notes"])
        assert [fact for fact in FACTS[entry["file"]] if not re.search(fact, notes)] == [], notes
