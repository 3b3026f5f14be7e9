"""How the rows of two synthetic sources are matched: by default, on request, or after a question."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import breakeven
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.intake.reading import read_files
from dashboard.intake.source import from_paths
from dashboard.settings import Reading, Settings
from tests.command import run, scored
from tests.shared import shared

RANDOM = np.random.default_rng(11)
SIZE = 120
LABEL = RANDOM.integers(0, 2, SIZE)
SCORE = np.round(0.3 * LABEL + 0.7 * RANDOM.random(SIZE), 4)
AUC = pytest.approx(roc_auc_score(LABEL, SCORE))
ROWS = np.arange(SIZE)
SHUFFLED = RANDOM.permutation(SIZE)
SCATTERED = RANDOM.permutation(4 * SIZE)[:SIZE]
NAMES = np.array([f"C{number}" for number in SCATTERED])
TRUTH, SCORES = pd.DataFrame({"label": LABEL}), pd.DataFrame({"score": SCORE})
either_order = pytest.mark.parametrize("order", [1, -1], ids=["truth first", "truth last"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(truth, scores, order=1, index=False):
    """Write the two files, and return them as the command's arguments."""
    truth.to_csv("t.csv", index=index)
    scores.to_csv("p.csv", index=index)
    return ("t.csv", "--with", "p.csv")[::order]


def auc(result):
    (model,) = result["models"].values()
    return model["metrics"]["roc_auc"]


def codes(result):
    return {finding["code"] for finding in result["findings"]}


def offered(*arguments):
    """Return the values of --join-on that the command's question names."""
    status, _, message = run("score", *arguments)
    assert status == 2
    return [shlex.split(value)[0] for value in re.findall(r"--join-on (.+?)(?:, |\)\.)", message)]


def read(*paths, reading=None):
    return read_files(from_paths(*map(Path, paths)).files, reading or Reading())


@either_order
@pytest.mark.parametrize("index", [SCATTERED, NAMES, ROWS, ROWS + 1, ROWS + 500])
@pytest.mark.parametrize(
    "scores",
    [pd.DataFrame(SCORE), pd.DataFrame(np.c_[1 - SCORE, SCORE]), SCORES, SCORES.set_axis(ROWS + 1)],
    ids=["0", "0,1", "named", "from R"],
)
def test_a_row_number_means_pairing_by_position(index, scores, order):
    result = scored(*save(TRUTH.set_axis(index), scores, order, index=True))
    assert (auc(result), result["dropped_rows"]) == (AUC, 0)
    assert "paired-by-order" in codes(result)


@pytest.mark.parametrize("index", [False, True])
def test_an_index_is_still_unnamed_after_a_second_save(index):
    save(TRUTH.set_axis(SCATTERED), SCORES, index=True)
    assert auc(scored(*save(pd.read_csv("t.csv"), pd.read_csv("p.csv"), index=index))) == AUC


def test_the_original_index_of_a_second_save_outranks_the_new_row_number():
    save(TRUTH.set_axis(SCATTERED), SCORES.set_axis(SCATTERED).iloc[SHUFFLED], index=True)
    assert auc(scored(*save(pd.read_csv("t.csv"), pd.read_csv("p.csv"), index=True))) == AUC


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_json, pd.DataFrame.to_excel])
def test_other_formats_have_an_unnamed_index_too(write):
    write(TRUTH.set_axis(SCATTERED), "t.xlsx")
    SCORES.to_csv("p.csv")
    assert auc(scored("t.xlsx", "--with", "p.csv")) == AUC


@either_order
@pytest.mark.parametrize("name", [None, "id"])
def test_a_permutation_of_a_row_number_is_a_question_and_each_answer_is_obeyed(name, order):
    files = save(TRUTH.set_axis(pd.Index(SHUFFLED, name=name)), SCORES, order, index=True)
    on_index, by_position = offered(*files)
    assert auc(scored(*files, "--join-on", by_position)) == AUC
    assert auc(scored(*files, "--join-on", on_index)) == pytest.approx(roc_auc_score(LABEL, SCORE[SHUFFLED]))


def test_row_number_is_not_an_id_if_lengths_differ():
    assert offered(*save(TRUTH, SCORES[:-5], index=True)) == ["index"]


@either_order
@pytest.mark.parametrize(
    ("left_header", "right_header", "ids"),
    [
        ("index", "index", ROWS),
        ("id", "id", ROWS),
        ("customer", "cust_no", NAMES),
        ("customer", "cust_no", ROWS + 1),
        ("patient", "mrn", SCATTERED + 7000),
        ("id", "subject", NAMES),
        ("date", "ds", pd.date_range("2024-01-01", periods=SIZE)),
        (None, None, SCATTERED),
        (None, "case", NAMES),
    ],
)
def test_ids_are_joined_whatever_their_headers(left_header, right_header, ids, order):
    truth = TRUTH.set_axis(pd.Index(ids, name=left_header))
    scores = SCORES.set_axis(pd.Index(ids, name=right_header)).iloc[SHUFFLED]
    result = scored(*save(truth, scores, order, index=True))
    assert (auc(result), "joined" in codes(result)) == (AUC, True)


def test_ids_under_different_headers_outrank_row_numbers_and_need_not_all_be_shared():
    scores = SCORES.assign(cust_no=NAMES).iloc[SHUFFLED].reset_index(drop=True)
    scores.loc[100:, "cust_no"] += "x"
    result = scored(*save(TRUTH.assign(customer=NAMES), scores, index=True))
    assert auc(result) == pytest.approx(roc_auc_score(LABEL[SHUFFLED[:100]], SCORE[SHUFFLED[:100]]))
    truth_only, scores_only = read("t.csv", "p.csv").unmatched
    assert {*truth_only.columns["customer"].texts()} == {*NAMES[SHUFFLED[100:]]}
    assert len(scores_only.columns["customer"]) == 20


@either_order
def test_unique_feature_is_not_an_id(order):
    truth, scores = TRUTH.assign(income=SCATTERED * 7), SCORES.assign(latency=SCATTERED[::-1] + 1)
    assert auc(scored(*save(truth, scores, order), "--score", "score")) == AUC
    truth, scores = truth.assign(customer=NAMES), scores.assign(cust_no=NAMES).iloc[SHUFFLED]
    assert auc(scored(*save(truth, scores, order), "--score", "score")) == AUC


def test_an_id_and_a_rank_that_both_run_from_one_are_a_question():
    files = save(TRUTH.assign(id=ROWS + 1), SCORES.assign(rank=np.argsort(np.argsort(-SCORE)) + 1))
    assert offered(*files) == ["id=rank", "by-position"]


def test_an_id_of_a_few_groups_is_not_joined_to_an_id_of_rows():
    files = save(TRUTH.assign(id=ROWS), SCORES.assign(batch_id=ROWS % 10))
    assert auc(scored(*files)) == AUC


@pytest.mark.parametrize(
    "right_ids", [np.char.lower(NAMES), np.where(ROWS < 40, NAMES, np.char.add(NAMES, "x"))]
)
def test_ids_that_are_mostly_unshared_are_a_question(right_ids):
    files = save(TRUTH.assign(user_id=NAMES), SCORES.assign(cust_id=right_ids).iloc[SHUFFLED])
    assert "by-position" in offered(*files)


@pytest.mark.parametrize("header", ["sentence", "asr"])
def test_answers_that_are_mostly_right_are_not_joined_on(header):
    references = np.array([f"call number {number} now please" for number in ROWS])
    transcripts = np.where(ROWS % 5, references, "call me now please")
    save(pd.DataFrame({"sentence": references}), pd.DataFrame({header: transcripts}), index=True)
    assert len(read("t.csv", "p.csv")) == SIZE


def test_pairing_by_position_overrides_an_id_in_every_interface():
    files = save(TRUTH.assign(id=ROWS), SCORES.assign(id=SHUFFLED))
    assert auc(scored(*files)) != AUC
    assert auc(breakeven.evaluate("t.csv", with_=["p.csv"], join_on="by-position").to_dict()) == AUC
    for option in (["--join-on", "by-position"], ["--read", "p.csv:join-on=by-position"]):
        assert auc(scored(*files, *option)) == AUC


def test_a_default_has_an_undo_that_previews_the_choices_and_a_choice_has_none():
    save(TRUTH.assign(customer=NAMES), SCORES.assign(cust_no=np.roll(NAMES, 1)))
    paths = ["t.csv", "p.csv"]
    (line,) = read(*paths).findings
    asking = line.remedy.apply(Settings())
    with pytest.raises(AmbiguousFileError) as raised:
        read(*paths, reading=asking.reading)
    assert line.is_default
    assert raised.value.previews == {
        "customer=cust_no": "Matches 120 of 120 rows, such as row 2 with row 3.",
        "by-position": "Matches 120 of 120 rows, in file order.",
    }
    (note,) = read(*paths, reading=raised.value.answers[1].apply(asking).reading).findings
    assert (note.code, note.is_default) == ("paired-by-order", False)


def test_a_third_source_is_joined_on_the_index_of_the_second():
    files = save(TRUTH.set_axis(SCATTERED), SCORES, order=-1, index=True)
    pd.DataFrame({"score": SCORE**2}, SCATTERED).iloc[SHUFFLED].to_csv("q.csv")
    models = scored(*files, "--with", "q.csv")["models"].values()
    assert [model["metrics"]["roc_auc"] for model in models] == [AUC, AUC]


def write_sheets(index=False, **sheets):
    with pd.ExcelWriter("book.xlsx") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=index)
    return "book.xlsx"


def test_sheets_are_matched_as_files_are():
    assert auc(scored(write_sheets(True, a=TRUTH.set_axis(SCATTERED), b=SCORES))) == AUC
    shuffled = SCORES.assign(cust_no=NAMES).iloc[SHUFFLED]
    assert auc(scored(write_sheets(a=TRUTH.assign(customer=NAMES), b=shuffled))) == AUC


def test_the_question_about_sheets_offers_those_that_can_be_joined():
    truth, scores = TRUTH.assign(id=NAMES), SCORES.assign(id=NAMES)
    book = write_sheets(answers=truth, model=scores[:60], other=scores[:7].assign(id=list("abcdefg")))
    with pytest.raises(AmbiguousFileError, match="or several to join") as raised:
        read(book)
    assert {*raised.value.candidates} == {"answers", "model", "other", "answers|model"}
    assert raised.value.previews["answers"] == "120 rows: label and id"
    assert len(read(book, reading=raised.value.answers[-1].apply(Settings()).reading)) == 60


def test_sheets_that_cannot_be_joined_are_only_offered_alone():
    rows = TRUTH.assign(score=SCORE, id=NAMES)
    with pytest.raises(AmbiguousFileError, match=r"Choose one \(") as raised:
        read(write_sheets(train=rows[:80], test=rows[80:]))
    assert [*raised.value.candidates] == ["train", "test"]


@either_order
@pytest.mark.parametrize(
    ("truth", "predictions", "options", "metric", "value"),
    [
        ("y_test", "y_prob", [], "roc_auc", 0.9905),
        ("y_test-shuffled", "y_prob-shuffled", ["--join-on", "by-position"], "roc_auc", 0.8553),
        ("customers", "customer-scores", [], "roc_auc", 0.8553),
        ("da-net-truth", "da-net-predictions", [], "accuracy", 0.7767),
        ("ticks-bom-truth", "ticks-bom-predictions", [], "accuracy", 0.81),
    ],
)
def test_the_reference_files(truth, predictions, options, metric, value, order):
    files = (shared(f"defaults/{truth}.csv"), "--with", shared(f"defaults/{predictions}.csv"))[::order]
    (model,) = scored(*files, *options)["models"].values()
    assert round(model["metrics"][metric], 4) == value
