"""Each awkward kind is read as its writer meant it, says so, and can be taken back."""

import json
import shlex
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.command import run, scored
from tests.shared import shared

RANDOM = np.random.default_rng(12)
TRUTH = RANDOM.integers(0, 2, 60)
SCORE = np.round(0.3 * TRUTH + 0.7 * RANDOM.random(60), 3)
CLASSES = RANDOM.integers(0, 3, 60)
GUESSES = np.where(RANDOM.random(60) < 0.7, CLASSES, RANDOM.integers(0, 3, 60))
MARKED = np.arange(60) % 10 == 3
SENTENCES = [f"le café numéro {n} est fermé cet été" for n in range(12)]


@pytest.fixture
def saved(tmp_path):
    def save(name="rows.csv", **columns):
        frame, path = pd.DataFrame(columns), tmp_path / name
        writers = {
            ".csv": lambda: frame.to_csv(path, index=False),
            ".jsonl": lambda: frame.to_json(path, orient="records", lines=True),
            ".parquet": lambda: frame.to_parquet(path),
            ".xlsx": lambda: frame.to_excel(path, index=False),
        }
        writers[path.suffix]()
        return path

    return save


def values(result):
    return next(iter(result["models"].values()))["metrics"]


def finding(result, code):
    (found,) = (each for each in result["findings"] if each["code"] == code)
    return found


def remedied(code, *arguments):
    """The result as it is first read, and with the remedy of that finding."""
    first = scored(*arguments)
    return first, scored(*arguments, *shlex.split(finding(first, code)["option"]))


@pytest.mark.parametrize(
    "entry", json.loads(shared("awkward/expected.json").read_text(encoding="utf-8")), ids=lambda e: e["file"]
)
def test_a_file_with_known_answers_gives_them(entry, monkeypatch):
    monkeypatch.chdir(shared("awkward"))
    result = scored(entry["file"], *entry["options"])
    assert (result["task"], result["rows"]) == (entry["task"], entry.get("rows", result["rows"]))
    got = [{key: each["metrics"][key] for key in entry["expect"]} for each in result["models"].values()]
    assert pytest.approx(entry["expect"]) in got


@pytest.mark.parametrize("mark", [-100, -999, 255])
def test_a_mark_for_no_label_is_left_out_until_it_is_kept(mark, saved):
    truth = np.where(MARKED, mark, CLASSES)
    first, kept = remedied("no-label-marks", saved(label=truth, prediction=GUESSES))
    assert (first["rows"], first["dropped_rows"]) == (54, 6)
    assert values(first)["accuracy"] == pytest.approx(sk.accuracy_score(CLASSES[~MARKED], GUESSES[~MARKED]))
    assert values(kept)["accuracy"] == pytest.approx(sk.accuracy_score(truth, GUESSES))


def test_minus_one_beside_one_score_is_no_label(saved):
    result = scored(saved(label=np.where(MARKED, -1, TRUTH), score=SCORE))
    assert values(result)["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH[~MARKED], SCORE[~MARKED]))
    assert "6 rows with the label -1" in finding(result, "no-label-marks")["text"]


def test_minus_one_among_predicted_classes_stays_a_class_until_it_is_left_out(saved):
    first, without = remedied("minus-one-class", saved(label=CLASSES - 1, prediction=GUESSES - 1))
    assert values(first)["accuracy"] == pytest.approx(sk.accuracy_score(CLASSES, GUESSES))
    rest = CLASSES > 0
    assert values(without)["accuracy"] == pytest.approx(sk.accuracy_score(CLASSES[rest], GUESSES[rest]))


def test_the_cluster_minus_one_stays_noise_until_it_is_left_out(saved):
    clusters = np.where(MARKED, -1, GUESSES)
    first, without = remedied("noise", saved(species=[f"kind {n}" for n in CLASSES], cluster=clusters))
    assert values(first)["ari"] == pytest.approx(sk.adjusted_rand_score(CLASSES, clusters))
    assert values(without)["ari"] == pytest.approx(sk.adjusted_rand_score(CLASSES[~MARKED], GUESSES[~MARKED]))


def test_none_is_an_empty_set_until_it_is_kept_as_a_label(saved):
    file = saved(true_tags=["a|b", "a", "b|c", "c"] * 3, predicted_tags=["a|b", "None", "b", "c"] * 3)
    first, kept = remedied("empty-sets", file)
    assert (values(first)["precision_micro"], values(kept)["precision_micro"]) == (1, 4 / 5)


def test_a_language_models_dressed_answers_are_its_classes_until_they_are_kept_apart(saved):
    truth, answers = ["cat", "dog", "fox", "dog"] * 5, ["Cat.", " dog", "**fox**", "cat"] * 5
    first, apart = remedied("merged-labels", saved(label=truth, prediction=answers))
    assert (values(first)["accuracy"], values(apart)["accuracy"]) == (0.75, 0.25)


def test_only_the_first_beam_is_scored_until_the_list_is_one_text(saved):
    beams = [[each, "un tout autre texte ici"] for each in SENTENCES]
    first, whole = remedied("first-of-lists", saved("rows.jsonl", reference=SENTENCES, prediction=beams))
    assert (values(first)["exact_match"], values(whole)["exact_match"]) == (1, 0)


def test_two_unicode_forms_are_one_text_until_they_are_scored_as_written(saved):
    decomposed = [unicodedata.normalize("NFD", each) for each in SENTENCES]
    first, written = remedied("unicode-forms", saved(reference=SENTENCES, prediction=decomposed))
    assert values(first)["bleu"] == pytest.approx(1)
    assert values(written)["bleu"] < 0.5


def test_whole_numbers_that_miss_by_little_are_a_quantity_until_they_are_classes(saved):
    truth = np.arange(60) % 12
    predicted = np.clip(truth + RANDOM.integers(-2, 3, 60), 0, 11)
    first, classes = remedied("whole-numbers", saved(actual=truth, predicted=predicted))
    assert values(first)["mae"] == pytest.approx(sk.mean_absolute_error(truth, predicted))
    assert values(classes)["accuracy"] == pytest.approx(sk.accuracy_score(truth, predicted))


def test_a_lone_candidate_for_the_truth_is_taken_with_a_warning(saved):
    result = scored(saved(pred_relapse=SCORE, **{"V2": TRUTH}))
    assert "'V2'" in finding(result, "doubtful-truth")["text"]
    assert values(result)["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH, SCORE))


def test_repeated_rows_are_dropped_until_they_are_kept(saved):
    rows = np.r_[0:60, 0:4]
    dropped, first = remedied("repeated-rows", saved(id=rows, label=TRUTH[rows], score=SCORE[rows]))
    assert values(first)["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH[rows], SCORE[rows]))
    assert values(dropped)["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH, SCORE))
    assert (first["rows"], dropped["rows"], dropped["dropped_rows"]) == (64, 60, 4)


def test_equal_rows_with_no_id_are_no_repeats(saved):
    result = scored(saved(label=TRUTH, score=np.round(SCORE, 1)))
    assert "repeated-rows" not in [each["code"] for each in result["findings"]]


def edited(path, edit):
    book = openpyxl.load_workbook(path)
    edit(book.active)
    book.save(path)
    return path


def test_a_merged_cell_stands_for_its_rows_until_it_fills_only_the_first(saved):
    file = saved("rows.xlsx", site=["east"] * 25 + ["west"] * 35, label=TRUTH, score=SCORE)
    edited(file, lambda sheet: sheet.merge_cells("A2:A26"))
    first, undone = remedied("merged-cells", file, "--where", "site=east")
    assert (first["rows"], undone["rows"]) == (25, 1)


def test_an_error_cell_is_missing_until_it_is_kept_as_a_label(saved):
    names = np.array(["oak", "elm", "ash"], object)
    file = saved("rows.xlsx", label=names[CLASSES], prediction=np.where(MARKED, "#REF!", names[GUESSES]))
    first, kept = remedied("error-cells", file, "--missing", "skip")
    assert (first["rows"], kept["rows"]) == (54, 60)


def test_formulas_that_were_never_calculated_are_named_as_the_cause(saved):
    file = saved("rows.xlsx", label=TRUTH, score=[f"={each}*1" for each in SCORE])
    status, _, said = run("score", file)
    assert (status, "never calculated" in said) == (2, True)
    assert "save it again. You can also use the stored values (--undo uncalculated-formulas)." in said


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_a_time_belongs_to_its_own_day_until_utc_is_used(name, saved):
    times = pd.date_range("2025-05-01", periods=60, freq="h", tz="Asia/Tokyo")
    file = saved(name, at=times, label=TRUTH, score=SCORE)
    first, utc = remedied("time-zones", file, "--where", "at=2025-05-03")
    assert (first["rows"], utc["rows"]) == (12, 3)


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_durations_are_seconds(name, saved):
    actual = pd.to_timedelta(np.arange(60) * 7 + 1, "min")
    result = scored(
        saved(name, actual=actual.as_unit("s"), predicted=actual.as_unit("ms") + pd.Timedelta("1.5s"))
    )
    assert values(result)["mae"] == pytest.approx(1.5)
    assert finding(result, "durations")["option"] == "--undo durations"


def test_a_period_is_its_first_day(saved):
    months = pd.period_range("2025-01", periods=3, freq="M").repeat([10, 20, 30])
    result = scored(
        saved("rows.parquet", month=months, label=TRUTH, score=SCORE), "--where", "month=2025-02-01"
    )
    assert (result["rows"], finding(result, "periods")["option"]) == (20, "--undo periods")


def test_the_question_about_a_score_names_every_column_that_could_be_one():
    status, _, said = run("score", shared("awkward/score-named-weight.tsv"))
    assert (status, "'weight'" in said) == (2, True)


def test_a_flag_that_has_nothing_to_do_with_the_truth_is_not_taken_for_its_prediction_in_silence(saved):
    status, _, said = run("score", saved(actual=TRUTH, smoker=np.arange(60) // 30))
    assert (status, "--predicted smoker" in said) == (2, True)


def test_a_copy_of_the_reference_is_not_scored_as_a_system(saved):
    notes = [f"remarque {n} sans rapport" for n in range(12)]
    status, _, said = run("score", saved(target=SENTENCES, remark=notes, **{"doc.target": SENTENCES}))
    assert (status, "'doc.target' against 'target'" not in said) == (2, True)


def test_a_number_among_words_raises_no_question_about_decimals(saved):
    file = saved(token=["costs", "6,995", "in", "all"] * 15, label=CLASSES, prediction=GUESSES)
    pd.read_csv(file).to_csv(file, sep="\t", index=False)
    assert values(scored(file))["accuracy"] == pytest.approx(sk.accuracy_score(CLASSES, GUESSES))


def test_one_more_column_of_labels_is_added_as_labels_though_there_is_a_score(saved):
    truth, ours = (np.where(each, "dog", "cat") for each in (TRUTH, SCORE > 0.5))
    theirs = np.where(MARKED, "cat", ours)
    _, added = remedied("maybe-more-models", saved(y_true=truth, y_pred=ours, score=SCORE, vendor=theirs))
    assert added["models"]["vendor"]["metrics"]["accuracy"] == pytest.approx(sk.accuracy_score(truth, theirs))
