"""Load pretrained models, and turn texts into the arrays that `metrics.text` needs.

No other module loads a model. Whoever starts the app names the models in environment variables. Only
`download` and `look_up_size` use the network, and remote code and pickled weights are never loaded.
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
# The layers that BERTScore's authors found to correlate best with human judgements.
_BEST_LAYERS = {
    "distilbert-base-uncased": 5,
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "roberta-base": 10,
    "roberta-large": 17,
    "xlm-roberta-base": 9,
}
_megabytes = dict(zip(_DEFAULTS.values(), (269, 717, 356), strict=True))
_CONFIG_FILES = ["*config.json", "*token*.json", "vocab.*", "merges.txt", "*.model", "*.index.json"]
_WEIGHT_FILES = ["model.safetensors", "model-*.safetensors"]
_ENCODER_CLASS, _CAUSAL_LM_CLASS = "AutoModel", "AutoModelForCausalLM"
_TOKENS_PER_BATCH = 1024
_LETTER, _NON_LATIN = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_load_lock = threading.Lock()


class ModelError(InputError):
    """A pretrained model cannot be used. `reason` also serves as the reason for its undefined metrics."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Cannot compute the model-based metrics: {reason}.")
        self.reason = reason


@dataclass(frozen=True)
class PretrainedModel:
    name: str
    """A model id on the Hugging Face Hub, or a local folder."""
    layer: int | None = None
    """The layer that BERTScore uses. None means the last layer."""

    @property
    def title(self) -> str:
        """Return the name without its organisation or its path on the server."""
        return Path(self.name).name

    @property
    def megabytes(self) -> int | None:
        """Return the download size, if it is known without a request to the Hub."""
        return _megabytes.get(self.name)


@dataclass(frozen=True, eq=False)
class EmbeddedText:
    """The tokens of one text, including the start and end tokens, with their embeddings from two layers."""

    ids: list[int]
    tokens: list[str]
    layer: np.ndarray
    last_layer: np.ndarray
    is_text: np.ndarray
    """False for the start and end tokens, which have zero weight in BERTScore."""
    has_mover_weight: np.ndarray
    """False for subword continuations and ASCII punctuation, which have zero weight in MoverScore."""
    truncated: bool


@dataclass(frozen=True, eq=False)
class TokenScores:
    """The character span and the natural log-probability of each token in one text."""

    spans: list[tuple[int, int]]
    logprobs: np.ndarray
    truncated: bool


def is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers", "ot"))


def is_non_latin(text: str) -> bool:
    """Return whether more than a tenth of the letters are in a non-Latin script."""
    return not text.isascii() and 10 * len(_NON_LATIN.findall(text)) > len(_LETTER.findall(text))


def encoder_for(reference: str) -> PretrainedModel:
    """Choose a row's encoder from its reference alone, so that every system gets the same one."""
    single_encoder = os.environ.get(ENCODER) and not os.environ.get(MULTILINGUAL_ENCODER)
    variable = MULTILINGUAL_ENCODER if is_non_latin(reference) and not single_encoder else ENCODER
    name, layer = os.environ.get(variable) or _DEFAULTS[variable], os.environ.get(f"{variable}_LAYER")
    if layer and not layer.isdecimal():
        raise InputError(f"Invalid {variable}_LAYER '{layer}'.", "Set it to a layer number, or unset it.")
    return PretrainedModel(name, int(layer) if layer else _BEST_LAYERS.get(Path(name).name))


def language_model() -> PretrainedModel:
    return PretrainedModel(os.environ.get(LANGUAGE_MODEL) or _DEFAULTS[LANGUAGE_MODEL])


def is_english_only() -> bool:
    return language_model().name == _DEFAULTS[LANGUAGE_MODEL]


def is_downloaded(model: PretrainedModel) -> bool:
    return _folder(model.name) is not None


def look_up_size(model: PretrainedModel) -> None:
    """Request the model's size from the Hub, and store it for `megabytes`."""
    files = _fetch(model, _CONFIG_FILES + _WEIGHT_FILES, dry_run=True)
    _megabytes[model.name] = round(sum(file.file_size for file in files) / 1e6)


def download(model: PretrainedModel, progress: Progress = silent) -> None:
    if is_downloaded(model):
        return
    # The weights are fetched last, so that an interrupted download never looks complete.
    blobs = Path(_fetch(model, _CONFIG_FILES)).parents[1] / "blobs"
    for _ in _ticks_during(lambda: _fetch(model, _WEIGHT_FILES)):
        with suppress(FileNotFoundError):
            megabytes = sum(file.stat().st_size for file in blobs.iterdir()) / 1e6
            share = min(megabytes / (model.megabytes or math.inf), 0.99)
            progress(share, f"Downloading {model.title}: {megabytes:,.0f} MB")
    if not is_downloaded(model):
        raise ModelError(f"{model.title} has no safetensors weights; choose a model that has them")


def load(model: PretrainedModel, progress: Progress, *, causal: bool) -> None:
    """Load an encoder, or a causal language model, into memory. The first load takes several seconds."""
    for _ in _ticks_during(lambda: _load(model.name, _CAUSAL_LM_CLASS if causal else _ENCODER_CLASS)):
        progress(0, f"Loading {model.title}")


def _ticks_during(work: Callable[[], object]) -> Iterator[None]:
    """Run `work` in a thread, and yield a few times a second so that the caller can show progress."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while wait([future], timeout=0.3).not_done:
        yield
    future.result()


def embed(model: PretrainedModel, texts: Sequence[str]) -> list[EmbeddedText]:
    tokenizer, network = _load(model.name, _ENCODER_CLASS)
    layers = network.config.num_hidden_layers
    if (model.layer or 0) > layers:
        raise ModelError(f"{model.title} has only {layers} layers; choose a layer from 0 to {layers}")
    encoded, embedded = _encoder_tokens(model, texts), {}
    for index, output, batch_index in _run_in_batches(
        network, [ids for ids, *_ in encoded], output_hidden_states=True
    ):
        ids, special, truncated = encoded[index]
        pieces = tokenizer.convert_ids_to_tokens(ids)
        tokens = [
            piece if piece.startswith("##") else tokenizer.convert_tokens_to_string([piece])
            for piece in pieces
        ]
        tokens = [token.strip() for token in tokens]
        layer, last = (
            output.hidden_states[depth][batch_index, : len(ids)].numpy().copy()
            for depth in (layers if model.layer is None else model.layer, layers)
        )
        is_ignored = [
            token.startswith("##") or (len(token) == 1 and token in string.punctuation) for token in tokens
        ]
        embedded[index] = EmbeddedText(
            ids, tokens, layer, last, np.equal(special, 0), ~np.array(is_ignored), truncated
        )
    return [embedded[index] for index in range(len(texts))]


def score_tokens(model: PretrainedModel, texts: Sequence[str]) -> list[TokenScores]:
    """Return each token's log-probability. A start token is prepended, and no end token is added."""
    tokenizer, network = _load(model.name, _CAUSAL_LM_CLASS)
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if start is None:
        raise ModelError(f"{model.title} has no start token; choose a model such as GPT-2")
    encoding = tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    max_tokens = _max_length(tokenizer, network) - 1
    inputs, scored = [[start, *ids[:max_tokens]] for ids in encoding["input_ids"]], {}
    for index, output, batch_index in _run_in_batches(network, inputs, use_cache=False):
        targets = inputs[index][1:]
        logprobs = (
            output.logits[batch_index, : len(targets)]
            .log_softmax(dim=-1)
            .numpy()[range(len(targets)), targets]
        )
        spans = encoding["offset_mapping"][index]
        scored[index] = TokenScores(
            spans[:max_tokens], logprobs.astype(np.float64), truncated=len(spans) > max_tokens
        )
    return [scored[index] for index in range(len(texts))]


def _encoder_tokens(model: PretrainedModel, texts: Sequence[str]) -> list[tuple[list[int], list[int], bool]]:
    """Return each text's token ids, its special-token mask, and whether it was truncated."""
    tokenizer, network = _load(model.name, _ENCODER_CLASS)
    # RoBERTa's tokens carry the space before a word, so the first word needs one too.
    space = " " if tokenizer.tokenize(" a") != tokenizer.tokenize("a") else ""
    padded = [space + text.strip() if text.strip() else "" for text in texts]
    encoding = tokenizer(padded, return_special_tokens_mask=True, verbose=False)
    limit = _max_length(tokenizer, network)
    return [
        (ids, special, False)
        if len(ids) <= limit
        else (ids[: limit - 1] + ids[-1:], special[: limit - 1] + special[-1:], True)
        for ids, special in zip(encoding["input_ids"], encoding["special_tokens_mask"], strict=True)
    ]


def _max_length(tokenizer: Any, network: Any) -> int:
    """Return the model's maximum number of tokens, capped to fit in a laptop's memory."""
    positions = getattr(network.config, "max_position_embeddings", None) or _TOKENS_PER_BATCH
    return min(tokenizer.model_max_length, positions, _TOKENS_PER_BATCH)


def _run_in_batches(network: Any, inputs: list[list[int]], **options: bool) -> Iterator[tuple[int, Any, int]]:
    """Batch inputs by length, and yield each input's index, its batch's output and its index in the batch."""
    import torch

    remaining = sorted(range(len(inputs)), key=lambda index: -len(inputs[index]))
    while remaining:
        width = len(inputs[remaining[0]])
        batch, remaining = remaining[: _TOKENS_PER_BATCH // width], remaining[_TOKENS_PER_BATCH // width :]
        ids = torch.tensor([inputs[index] + [0] * (width - len(inputs[index])) for index in batch])
        mask = torch.arange(width) < torch.tensor([[len(inputs[index])] for index in batch])
        with torch.inference_mode():
            output = network(input_ids=ids, attention_mask=mask.long(), **options)
        for batch_index, index in enumerate(batch):
            yield index, output, batch_index


def _folder(name: str) -> Path | None:
    """Return the model's local folder: the one that was named, or a complete copy in the Hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise ModelError(f"'{Path(name).name}' is neither a folder nor a model id; check the path") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    weights = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else _WEIGHT_FILES[:1]
    has_vocabulary = any(any(folder.glob(files)) for files in ("tokenizer.json", "vocab.*", "*.model"))
    return folder if has_vocabulary and all((folder / file).exists() for file in weights) else None


def _fetch(model: PretrainedModel, files: list[str], dry_run: bool = False) -> Any:
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(model.name, allow_patterns=files, ignore_patterns=["*/*"], dry_run=dry_run)
    # The Hub client can raise Hub, HTTP and disk errors, which have no common base class.
    except Exception as error:
        raise ModelError(
            f"{model.title} could not be downloaded ({type(error).__name__}); "
            "check the connection, the free disk space and the model's name, then try again"
        ) from error


def _load(name: str, auto_class: str) -> tuple[Any, Any]:
    # The lock makes concurrent sessions share one copy of the model.
    with _load_lock:
        return _load_once(name, auto_class)


@cache
def _load_once(name: str, auto_class: str) -> tuple[Any, Any]:
    import transformers

    title = PretrainedModel(name).title
    if (folder := _folder(name)) is None:
        raise ModelError(f"{title} has not been downloaded")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safe_options = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A literal "[SEP]" in the user's text must not become a special token.
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, split_special_tokens=True, **safe_options
        )
        network = getattr(transformers, auto_class).from_pretrained(
            folder, use_safetensors=True, dtype="float32", **safe_options
        )
    # As in `_fetch`: a damaged file can fail in any of several libraries.
    except Exception as error:
        raise ModelError(
            f"{title} could not be loaded ({type(error).__name__}); "
            "it must have a tokeniser and safetensors weights, and must not need remote code"
        ) from error
    if network.config.is_encoder_decoder or (
        auto_class != _ENCODER_CLASS and not getattr(network.config, "is_decoder", True)
    ):
        expected = (
            "an encoder such as BERT"
            if auto_class == _ENCODER_CLASS
            else "a causal language model such as GPT-2"
        )
        raise ModelError(f"{title} has the wrong architecture; choose {expected}")
    return tokenizer, network.eval()
