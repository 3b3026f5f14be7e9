import json
import math
from pathlib import Path

import numpy as np
import pytest

from dashboard.command.cli import main
from dashboard.evaluation.result import score
from dashboard.evaluation.scoreboard import Scoreboard
from dashboard.intake import load
from dashboard.progress import silent
from dashboard.settings import Roles, Settings
from dashboard.settings.file import dump_settings
from dashboard.tasks.registry import evaluate
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.evaluation import IDF, run_models
from dashboard.tasks.text.one_row import token_logprobs_of_row
from metrics.text import bertscore
from tests.pretrained import no_hub, tiny_models
from tests.reading import read_path
from tests.texts import texts_of

__all__ = ["no_hub", "tiny_models"]
KEYS = ("bertscore", "moverscore", "similarity", "perplexity")
ALL = Settings(metrics=KEYS)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "texts.csv"
    path.write_text(
        "reference,prediction\nthe boat left at six,the boat left at six\nwe ate warm bread,we ate\n"
    )
    return str(path)


def printed(capsys, *arguments):
    assert main(["score", *arguments, "--task", "text", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["models"]["prediction"]


def test_each_distinct_text_is_embedded_once_for_all_systems_metrics_options_and_slices(
    tiny_models, monkeypatch
):
    embedded, embed = [], language_models.embed
    monkeypatch.setattr(
        language_models, "embed", lambda model, texts: embedded.extend(texts) or embed(model, texts)
    )
    monkeypatch.setattr(model_scores, "CHARACTERS_PER_BATCH", 1)
    predictions = texts_of(
        reference=["a b", "c d", "a b"], output_a=["a b", "e", "f"], output_b=["f", "e", "c d"]
    )
    shares = []
    run_models(evaluate(predictions, ALL), KEYS, lambda share, _: shares.append(share))
    for rows in (predictions, predictions.take(np.array([0, 2]))):
        score(evaluate(rows, ALL.set(IDF, True)), KEYS)
    assert sorted(embedded) == ["a b", "c d", "e", "f"]
    assert 0.5 < max(shares) < 1


def test_a_row_takes_its_best_reference_and_an_empty_output_scores_zero(tiny_models):
    predictions = texts_of(reference=[["x y", "a b"], ["a b"]], prediction=["a b", ""])
    scores = model_scores.embedding_scores(evaluate(predictions, ALL), idf=False)
    for key in model_scores.KEYS:
        assert scores.by_row(key) == pytest.approx([1, 0]), key


def test_idf_weights_are_computed_from_the_references(tiny_models):
    predictions = texts_of(reference=["a b", "a c", "a c"], prediction=["b d c", "a c", "a c"])
    truth, output = language_models.embed(language_models.encoder_for("a"), ["a b", "b d c"])
    weights = {"reference_weight": [0, 0, 1, 0], "candidate_weight": np.log([1, 4 / 2, 4 / 1, 4 / 3, 1])}
    scores = model_scores.embedding_scores(evaluate(predictions, ALL), idf=True)
    assert scores.by_row("bertscore")[0] == pytest.approx(bertscore(truth.layer, output.layer, **weights).f)
    assert scores.signature("bertscore") == "bertscore|nrefs:1|model:encoder|layer:last|idf:yes|rescale:no"


def test_idf_over_one_reference_is_undefined_rather_than_perfect(tiny_models):
    predictions = texts_of(reference=["a b"], prediction=["c"])
    result = score(evaluate(predictions, ALL.set(IDF, True)), KEYS)
    assert "IDF" in result["models"]["prediction"]["undefined"]["bertscore"]


def test_truncated_texts_are_counted_and_their_rows_named(tiny_models):
    predictions = texts_of(reference=["a b", "a " * 80, "c"], prediction=["a", "a", "c " * 80])
    result = score(evaluate(predictions, ALL), KEYS)
    assert result["models"]["prediction"]["cut_rows"] == 2
    assert [note.split("This affects ")[1] for note in result["notes"] if "were truncated" in note] == [
        "2 rows: 2 and 3.",
        "1 row: 3.",
    ]


def test_the_bytes_of_one_character_are_shown_as_one_token(tiny_models):
    evaluation = evaluate(texts_of(reference=["猫a"], prediction=["猫a"]), ALL)
    loss = model_scores.model_loss(evaluation)
    tokens, logprobs = zip(*token_logprobs_of_row(evaluation, 0), strict=True)
    assert tokens == ("猫", "a")
    assert math.exp(-sum(logprobs) / 4) == pytest.approx(loss.score())


def test_the_files_own_log_probabilities_win_over_the_language_model(no_hub):
    predictions = texts_of(reference=["a b"], prediction=["a b"], token_logprobs=[[-1.0, -1.0]])
    run_models(evaluate(predictions, ALL), ["perplexity"], silent)
    assert evaluate(predictions, ALL).values(["perplexity"]) == {"perplexity": math.e}
    assert no_hub == []


def test_without_the_extra_the_reason_is_the_command_that_installs_it(monkeypatch, file, capsys):
    monkeypatch.setattr(language_models, "is_installed", lambda: False)
    model = printed(capsys, file, *(f"--metric={key}" for key in ("exact_match", *KEYS)))
    assert model["metrics"] == {"exact_match": 0.5, **dict.fromkeys(KEYS)}
    assert model["undefined"] == dict.fromkeys(
        KEYS, 'it needs the optional text dependencies (pip install ".[text]")'
    )


def test_a_failed_download_is_explained_and_the_other_metrics_stay(no_hub, file, capsys):
    model = printed(capsys, file, "--metric=bertscore", "--metric=exact_match", "--intervals")
    assert model["metrics"] == {"bertscore": None, "exact_match": 0.5}
    assert "distilbert-base-uncased could not be downloaded" in model["undefined"]["bertscore"]
    assert no_hub == ["distilbert/distilbert-base-uncased"]


def test_a_settings_file_starts_no_download(no_hub, file, capsys, tmp_path):
    roles = load(read_path(Path(file)), Roles("text")).roles
    (tmp_path / "settings.json").write_bytes(dump_settings(Settings(metrics=("bertscore",), roles=roles)))
    model = printed(capsys, file, "--settings", str(tmp_path / "settings.json"))
    assert "has not been downloaded" in model["undefined"]["bertscore"]
    assert no_hub == []


def test_a_comparison_gets_its_values_once_the_model_has_been_downloaded(tiny_models, monkeypatch):
    predictions = texts_of(reference=["a b", "c d"], output_a=["a b", "c d"], output_b=["a b", ""])
    evaluation = evaluate(predictions, Settings(metrics=("bertscore",)))
    with monkeypatch.context() as before:
        before.setattr(language_models, "is_downloaded", lambda model: False)
        assert Scoreboard.of(evaluation).primary is None
    run_models(evaluation, (), silent)
    (values,) = Scoreboard.of(evaluation).values.values()
    assert list(values.values()) == pytest.approx([1, 0.5])


def test_a_folder_that_holds_no_model_is_explained(no_hub, monkeypatch, file, capsys, tmp_path):
    monkeypatch.setattr(language_models, "_folder", lambda name: tmp_path)
    monkeypatch.setenv(language_models.ENCODER, str(tmp_path))
    assert "could not be loaded" in printed(capsys, file, "--metric=similarity")["undefined"]["similarity"]
