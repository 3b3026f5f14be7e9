"""Models for the tests that need the `text` extra: the real ones, and tiny ones with random weights."""

import string
from functools import cache

import pytest

from dashboard.errors import InputError
from dashboard.tasks.text import language_models
from tests.shared import unavailable


def needs_extra():
    if not language_models.is_installed():
        unavailable(f"this needs the text extra: {language_models.INSTALL}")
    import torch

    # The suite runs in several processes, whose threads would only get in each other's way.
    torch.set_num_threads(1)


def ready(model):
    needs_extra()
    try:
        language_models.download(model)
    except InputError as error:
        unavailable(str(error))
    return model


@cache
def save_tiny_models(folder):
    """An encoder and a language model that read 64 tokens, and spell every word out."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    torch.manual_seed(0)
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    transformers.BertTokenizer({piece: at for at, piece in enumerate(pieces)}).save_pretrained(
        folder / "encoder"
    )
    size = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "max_position_embeddings": 64}
    config = transformers.BertConfig(vocab_size=len(pieces), intermediate_size=8, **size)
    transformers.BertModel(config).save_pretrained(folder / "encoder")

    pieces = ["<|endoftext|>", *sorted(ByteLevel.alphabet())]
    transformers.GPT2Tokenizer({piece: at for at, piece in enumerate(pieces)}, []).save_pretrained(
        folder / "writer"
    )
    config = transformers.GPT2Config(vocab_size=len(pieces), bos_token_id=0, eos_token_id=0, **size)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder / "writer")
    return folder


@pytest.fixture
def tiny_models(tmp_path_factory, monkeypatch):
    """The folder of the tiny models, which are named in the environment as a user would name them."""
    needs_extra()
    folder = save_tiny_models(tmp_path_factory.getbasetemp() / "tiny-models")
    monkeypatch.setenv(language_models.ENCODER, str(folder / "encoder"))
    monkeypatch.setenv(language_models.LANGUAGE_MODEL, str(folder / "writer"))
    return folder


@pytest.fixture
def no_hub(monkeypatch):
    """A machine with no model and no connection. Gives the names that the hub was asked for."""
    needs_extra()
    asked = []

    def unreachable(name, **_):
        asked.append(name)
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.snapshot_download", unreachable)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    return asked
