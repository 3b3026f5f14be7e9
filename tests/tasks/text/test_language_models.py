import socket
from pathlib import Path

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.tasks.text import language_models as models
from dashboard.tasks.text.language_models import PretrainedModel
from tests.pretrained import needs_extra, tiny_models

__all__ = ["tiny_models"]


@pytest.mark.parametrize(
    ("reference", "title"),
    [
        ("Plain words.", "distilbert-base-uncased"),
        ("A naïve café — “quoted”, 5 €", "distilbert-base-uncased"),
        ("新的GPU很快", "bert-base-multilingual-cased"),
        ("Привет", "bert-base-multilingual-cased"),
    ],
)
def test_the_encoder_follows_the_script(reference, title):
    assert models.encoder_for(reference).title == title


def test_a_named_encoder_serves_every_script_unless_another_is_named(monkeypatch):
    monkeypatch.setenv("BREAKEVEN_ENCODER", "FacebookAI/roberta-base")
    assert models.encoder_for("你好") == PretrainedModel("FacebookAI/roberta-base", layer=10)
    monkeypatch.setenv("BREAKEVEN_MULTILINGUAL_ENCODER", "models/mine")
    monkeypatch.setenv("BREAKEVEN_MULTILINGUAL_ENCODER_LAYER", "3")
    assert models.encoder_for("你好") == PretrainedModel("models/mine", layer=3)
    monkeypatch.setenv("BREAKEVEN_ENCODER_LAYER", "last")
    with pytest.raises(InputError, match="Invalid BREAKEVEN_ENCODER_LAYER 'last'"):
        models.encoder_for("hello")


def test_a_text_gets_the_same_vectors_alone_as_in_a_batch(tiny_models):
    encoder = models.encoder_for("a")
    (alone,), (_, batched, _) = models.embed(encoder, ["a b"]), models.embed(encoder, ["", "a b", "c " * 9])
    np.testing.assert_allclose(batched.last_layer, alone.last_layer, atol=1e-5)


def test_subwords_and_punctuation_have_no_mover_weight_and_special_tokens_are_escaped(tiny_models):
    (text,) = models.embed(models.encoder_for("a"), ["ab, [SEP]"])
    assert text.tokens == ["[CLS]", "a", "##b", ",", "[", "s", "##e", "##p", "]", "[SEP]"]
    assert list(np.flatnonzero(text.has_mover_weight)) == [0, 1, 5, 9]
    assert list(np.flatnonzero(~text.is_text)) == [0, 9]


def test_a_text_is_marked_as_truncated_at_the_maximum_length(tiny_models):
    fits, too_long = models.embed(models.encoder_for("a"), ["a " * 62, "a " * 63])
    assert (fits.truncated, too_long.truncated, too_long.ids) == (False, True, fits.ids)
    empty, fits, too_long = models.score_tokens(models.language_model(), ["", "a" * 63, "a" * 64])
    assert (len(empty.logprobs), fits.truncated, too_long.truncated, len(too_long.logprobs)) == (
        0,
        False,
        True,
        63,
    )


def test_a_first_word_gets_the_space_that_a_byte_level_encoder_expects(tiny_models):
    (text,) = models.embed(PretrainedModel(str(tiny_models / "writer")), ["a a"])
    assert text.ids[:2] == text.ids[2:]


def test_a_layer_that_the_model_lacks_is_refused(tiny_models):
    with pytest.raises(InputError, match="has only 2 layers"):
        models.embed(PretrainedModel(str(tiny_models / "encoder"), layer=5), ["a"])


def test_an_encoder_is_refused_as_a_language_model(tiny_models):
    with pytest.raises(InputError, match="causal language model"):
        models.score_tokens(PretrainedModel(str(tiny_models / "encoder")), ["a"])


def test_pickled_weights_are_refused_without_showing_the_path(tiny_models, tmp_path):
    import safetensors.torch
    import torch

    for file in (tiny_models / "encoder").glob("*.json"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    weights = safetensors.torch.load_file(tiny_models / "encoder" / "model.safetensors")
    torch.save(weights, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors") as refusal:
        models.embed(PretrainedModel(str(tmp_path)), ["a"])
    assert str(tmp_path.parent) not in str(refusal.value)


def test_nothing_is_fetched_unless_a_download_is_asked_for(monkeypatch):
    needs_extra()
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    absent = PretrainedModel("nobody/nothing")
    assert not models.is_downloaded(absent)
    with pytest.raises(InputError, match="has not been downloaded"):
        models.embed(absent, ["a"])
    assert attempts == []


def test_an_interrupted_download_is_reported_and_is_not_complete(monkeypatch, tmp_path):
    needs_extra()

    def broken(name, allow_patterns, **_):
        if "model.safetensors" in allow_patterns:
            raise ConnectionError
        for file in ("config.json", "tokenizer.json"):
            Path(tmp_path, file).write_text("{}")
        return str(tmp_path)

    monkeypatch.setattr("huggingface_hub.snapshot_download", broken)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: str(tmp_path / "config.json"))
    with pytest.raises(InputError, match=r"nothing could not be downloaded.*check the connection"):
        models.download(PretrainedModel("nobody/nothing"))
    assert not models.is_downloaded(PretrainedModel("nobody/nothing"))


def test_a_folder_that_is_not_there_is_named():
    needs_extra()
    with pytest.raises(InputError, match="'mine' is neither a folder nor"):
        models.is_downloaded(PretrainedModel("/no/such/mine"))
