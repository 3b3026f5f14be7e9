"""The only code that loads pretrained models. It turns texts into the arrays that `metrics.text` takes.

Models are named by whoever starts the app, in the environment. Only `download` and `look_up_size` use the
network, and no model may bring code or pickled weights.
"""

import json
import math
import os
import re
import string
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.errors import InputError
from dashboard.progress import Progress, silent

INSTALL = 'pip install ".[text]"'
ENCODER, MULTILINGUAL_ENCODER = "BREAKEVEN_ENCODER", "BREAKEVEN_MULTILINGUAL_ENCODER"
LANGUAGE_MODEL = "BREAKEVEN_LANGUAGE_MODEL"
_DEFAULTS = {
    ENCODER: "distilbert/distilbert-base-uncased",
    MULTILINGUAL_ENCODER: "google-bert/bert-base-multilingual-cased",
    LANGUAGE_MODEL: "distilbert/distilgpt2",
}
# The layers that BERTScore's authors found to agree best with people.
_BEST_LAYERS = {
    "distilbert-base-uncased": 5,
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "roberta-base": 10,
    "roberta-large": 17,
    "xlm-roberta-base": 9,
}
_megabytes = dict(zip(_DEFAULTS.values(), (269, 717, 356), strict=True))
_SETTINGS_FILES = ["*config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "*.index.json"]
_WEIGHT_FILES = ["model.safetensors", "model-*.safetensors"]
_READER, _WRITER = "AutoModel", "AutoModelForCausalLM"
_TOKENS_AT_ONCE = 1024
_LETTER, _BEYOND_LATIN = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_loading = threading.Lock()


@dataclass(frozen=True)
class Pretrained:
    name: str
    """A name on the Hugging Face hub, or a folder."""
    layer: int | None = None
    """The layer that BERTScore reads; None is the last."""

    @property
    def title(self) -> str:
        """The name without its owner, or without the server's path to it."""
        return Path(self.name).name

    @property
    def megabytes(self) -> int | None:
        """The size of the download, if it is known without asking the hub."""
        return _megabytes.get(self.name)


@dataclass(frozen=True, eq=False)
class Embedded:
    """One text's tokens, the start and end tokens among them, and two vectors for each."""

    ids: list[int]
    tokens: list[str]
    layer: np.ndarray
    last_layer: np.ndarray
    is_text: np.ndarray
    """False for the start and end tokens, which weigh nothing in BERTScore."""
    is_moved: np.ndarray
    """False for the later pieces of a word and for ASCII punctuation, which weigh nothing in MoverScore."""
    cut: bool


@dataclass(frozen=True, eq=False)
class TokenScores:
    """One text's tokens, as spans of its characters, and the natural log of each one's probability."""

    spans: list[tuple[int, int]]
    logprobs: np.ndarray
    cut: bool


def is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers", "ot"))


def is_beyond_latin(text: str) -> bool:
    """Whether over a tenth of the letters are of another script."""
    return not text.isascii() and 10 * len(_BEYOND_LATIN.findall(text)) > len(_LETTER.findall(text))


def encoder_for(reference: str) -> Pretrained:
    """The encoder for a row. Only the reference has a say, so that every system is measured alike."""
    one_for_all = os.environ.get(ENCODER) and not os.environ.get(MULTILINGUAL_ENCODER)
    variable = MULTILINGUAL_ENCODER if is_beyond_latin(reference) and not one_for_all else ENCODER
    name, layer = os.environ.get(variable) or _DEFAULTS[variable], os.environ.get(f"{variable}_LAYER")
    if layer and not layer.isdecimal():
        raise InputError(f"{variable}_LAYER is '{layer}'. Set it to the number of a layer, or unset it.")
    return Pretrained(name, int(layer) if layer else _BEST_LAYERS.get(Path(name).name))


def language_model() -> Pretrained:
    return Pretrained(os.environ.get(LANGUAGE_MODEL) or _DEFAULTS[LANGUAGE_MODEL])


def reads_only_english() -> bool:
    return language_model().name == _DEFAULTS[LANGUAGE_MODEL]


def is_at_hand(model: Pretrained) -> bool:
    """Whether the model can be used without a download."""
    return _folder(model.name) is not None


def look_up_size(model: Pretrained) -> None:
    """Ask the hub how large the model is, so that `megabytes` can say."""
    files = _fetch(model, _SETTINGS_FILES + _WEIGHT_FILES, dry_run=True)
    _megabytes[model.name] = round(sum(file.file_size for file in files) / 1e6)


def download(model: Pretrained, progress: Progress = silent) -> None:
    if is_at_hand(model):
        return
    # The weights come last, so that a download that was broken off never looks complete.
    blobs = Path(_fetch(model, _SETTINGS_FILES)).parents[1] / "blobs"
    for _ in _while_doing(lambda: _fetch(model, _WEIGHT_FILES)):
        with suppress(FileNotFoundError):
            done = sum(file.stat().st_size for file in blobs.iterdir()) / 1e6
            share = min(done / (model.megabytes or math.inf), 0.99)
            progress(share, f"Downloading {model.title}: {done:,.0f} MB")
    if not is_at_hand(model):
        raise InputError(f"The model {model.title} has no safetensors weights. Name a model that has them.")


def load(model: Pretrained, progress: Progress, *, writes: bool) -> None:
    """Get an encoder, or a language model that `writes`, into memory. The first one takes several seconds."""
    for _ in _while_doing(lambda: _load(model.name, _WRITER if writes else _READER)):
        progress(0, f"Loading {model.title}")


def _while_doing(work: Callable[[], object]) -> Iterator[None]:
    """Yields a few times a second until the work is done, since only the caller's thread can draw."""
    pool = ThreadPoolExecutor(1)
    done = pool.submit(work)
    pool.shutdown(wait=False)
    while wait([done], timeout=0.3).not_done:
        yield
    done.result()


def embed(model: Pretrained, texts: Sequence[str]) -> list[Embedded]:
    tokenizer, network = _load(model.name, _READER)
    layers = network.config.num_hidden_layers
    if (model.layer or 0) > layers:
        raise InputError(f"The model {model.title} has {layers} layers. Name a layer from 0 to {layers}.")
    encoded, embedded = _encoder_tokens(model, texts), {}
    for at, output, place in _run(network, [ids for ids, *_ in encoded], output_hidden_states=True):
        ids, special, cut = encoded[at]
        pieces = tokenizer.convert_ids_to_tokens(ids)
        tokens = [
            piece if piece.startswith("##") else tokenizer.convert_tokens_to_string([piece])
            for piece in pieces
        ]
        tokens = [token.strip() for token in tokens]
        layer, last = (
            output.hidden_states[depth][place, : len(ids)].numpy().copy()
            for depth in (layers if model.layer is None else model.layer, layers)
        )
        idle = [
            token.startswith("##") or (len(token) == 1 and token in string.punctuation) for token in tokens
        ]
        embedded[at] = Embedded(ids, tokens, layer, last, np.equal(special, 0), ~np.array(idle), cut)
    return [embedded[at] for at in range(len(texts))]


def score_tokens(model: Pretrained, texts: Sequence[str]) -> list[TokenScores]:
    """How likely each token is after those before it. The start token is put first; no end token is added."""
    tokenizer, network = _load(model.name, _WRITER)
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if start is None:
        raise InputError(f"The model {model.title} has no start token. Name a model such as GPT-2.")
    found = tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    room = _limit(tokenizer, network) - 1
    inputs, scored = [[start, *ids[:room]] for ids in found["input_ids"]], {}
    for at, output, place in _run(network, inputs, use_cache=False):
        written = inputs[at][1:]
        logprobs = (
            output.logits[place, : len(written)].log_softmax(dim=-1).numpy()[range(len(written)), written]
        )
        spans = found["offset_mapping"][at]
        scored[at] = TokenScores(spans[:room], logprobs.astype(np.float64), cut=len(spans) > room)
    return [scored[at] for at in range(len(texts))]


def _encoder_tokens(model: Pretrained, texts: Sequence[str]) -> list[tuple[list[int], list[int], bool]]:
    """Each text's ids, which of them are special, and whether it was cut to fit."""
    tokenizer, network = _load(model.name, _READER)
    # RoBERTa's tokens carry the space before a word, so the first word needs one too.
    space = " " if tokenizer.tokenize(" a") != tokenizer.tokenize("a") else ""
    padded = [space + text.strip() if text.strip() else "" for text in texts]
    found = tokenizer(padded, return_special_tokens_mask=True, verbose=False)
    limit = _limit(tokenizer, network)
    return [
        (ids, special, False)
        if len(ids) <= limit
        else (ids[: limit - 1] + ids[-1:], special[: limit - 1] + special[-1:], True)
        for ids, special in zip(found["input_ids"], found["special_tokens_mask"], strict=True)
    ]


def _limit(tokenizer: Any, network: Any) -> int:
    """The most tokens that the model takes, and that a laptop has the memory for."""
    positions = getattr(network.config, "max_position_embeddings", None) or _TOKENS_AT_ONCE
    return min(tokenizer.model_max_length, positions, _TOKENS_AT_ONCE)


def _run(network: Any, inputs: list[list[int]], **options: bool) -> Iterator[tuple[int, Any, int]]:
    """Run inputs of like length together. Gives each one's position, its batch's output, and its place."""
    import torch

    waiting = sorted(range(len(inputs)), key=lambda at: -len(inputs[at]))
    while waiting:
        width = len(inputs[waiting[0]])
        batch, waiting = waiting[: _TOKENS_AT_ONCE // width], waiting[_TOKENS_AT_ONCE // width :]
        ids = torch.tensor([inputs[at] + [0] * (width - len(inputs[at])) for at in batch])
        mask = torch.arange(width) < torch.tensor([[len(inputs[at])] for at in batch])
        with torch.inference_mode():
            output = network(input_ids=ids, attention_mask=mask.long(), **options)
        for place, at in enumerate(batch):
            yield at, output, place


def _folder(name: str) -> Path | None:
    """Where the model lies on this machine: the folder that was named, or a whole copy in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise InputError(
            f"'{Path(name).name}' is neither a folder nor a model's name. Check the path."
        ) from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else _WEIGHT_FILES[:1]
    has_words = any(any(folder.glob(files)) for files in ("tokenizer.json", "vocab.*", "*.model"))
    return folder if has_words and all((folder / file).exists() for file in weights) else None


def _fetch(model: Pretrained, files: list[str], dry_run: bool = False) -> Any:
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(model.name, allow_patterns=files, ignore_patterns=["*/*"], dry_run=dry_run)
    # The hub's client raises its own errors, its HTTP library's and the disk's, with no common base.
    except Exception as error:
        raise InputError(
            f"The model {model.title} could not be downloaded ({type(error).__name__}). "
            "Check the connection, the free disk space and the model's name, then try again."
        ) from error


def _load(name: str, kind: str) -> tuple[Any, Any]:
    # Two visitors who ask at once must share one copy.
    with _loading:
        return _loaded(name, kind)


@cache
def _loaded(name: str, kind: str) -> tuple[Any, Any]:
    import transformers

    title = Pretrained(name).title
    if (folder := _folder(name)) is None:
        raise InputError(f"The model {title} has not been downloaded. Download it first.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A literal "[SEP]" in somebody's text is text.
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **safely)
        network = getattr(transformers, kind).from_pretrained(
            folder, use_safetensors=True, dtype="float32", **safely
        )
    # As in `_fetch`: a damaged file can fail in any of several libraries.
    except Exception as error:
        raise InputError(
            f"The model {title} could not be loaded ({type(error).__name__}). "
            "It needs a tokeniser and safetensors weights, and must not need code of its own."
        ) from error
    if network.config.is_encoder_decoder or (
        kind != _READER and not getattr(network.config, "is_decoder", True)
    ):
        wanted = "an encoder such as BERT" if kind == _READER else "a left-to-right model such as GPT-2"
        raise InputError(f"The model {title} is of the wrong kind. Name {wanted}.")
    return tokenizer, network.eval()
