"""The text metrics that need a pretrained model: what stands in their way, and the work itself.

Embeddings are large, so each is dropped after its last use, and only a few numbers a token are kept.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.table import DataTable
from dashboard.progress import Progress, silent
from dashboard.tasks.text import language_models as pretrained
from dashboard.tasks.text.language_models import Embedded, Pretrained, TokenScores
from metrics.text import (
    EmbeddingScores,
    TokenLoss,
    Transport,
    cheapest_transport,
    embedding_similarity,
    inverse_document_frequency,
    token_loss,
)
from metrics.text.embeddings import NO_WEIGHT, BertScore, bertscore, mean_matches
from metrics.text.summary import count_of_references

T = TypeVar("T")
EncodedPair = tuple[Pretrained, str, str]
"""An encoder, a reference and an output."""

KEYS = (
    "bertscore_precision",
    "bertscore_recall",
    "bertscore",
    "moverscore",
    "similarity",
    "similarity_pearson",
)
NEEDS_EXTRA = f"it needs the text extra: {pretrained.INSTALL}"
CHARACTERS_AT_ONCE = 6000


@dataclass(frozen=True, eq=False)
class _Side:
    """What is kept of one text of a pair."""

    ids: list[int]
    is_text: np.ndarray
    best_cosines: np.ndarray


@dataclass(frozen=True, eq=False)
class _Compared:
    reference: _Side
    output: _Side
    whole: tuple[float, float, float]
    """MoverScore and the two similarities, which no option changes."""
    cut: bool


@dataclass
class Work:
    """What the models have done for one file. Its filtered views and its slices share it."""

    compared: dict[EncodedPair, _Compared] = field(default_factory=dict)
    scored: dict[str, TokenScores] = field(default_factory=dict)
    failures: dict[Pretrained, str] = field(default_factory=dict)
    clicked: list[Pretrained] = field(default_factory=list)
    """Downloads that are waiting. Not a setting, because no link or saved file may start one."""


_work: WeakKeyDictionary[DataTable, Work] = WeakKeyDictionary()


def work_on(predictions: Predictions) -> Work:
    return _work.setdefault(predictions.table, Work())


@cached
def encoders(predictions: Predictions) -> list[Pretrained]:
    """Each row's encoder."""
    return [pretrained.encoder_for(references[0]) for references in predictions.truth]


@cached
def models_for(predictions: Predictions, kind: type) -> list[Pretrained]:
    """The models behind `EmbeddingScores` or `TokenLoss`."""
    return [pretrained.language_model()] if kind is TokenLoss else list(dict.fromkeys(encoders(predictions)))


def missing(predictions: Predictions, kind: type) -> list[Pretrained]:
    """The models that would have to be downloaded, leaving aside any that cannot be used at all."""
    found = []
    for model in models_for(predictions, kind):
        try:
            if not pretrained.is_at_hand(model):
                found.append(model)
        except InputError as error:
            work_on(predictions).failures[model] = str(error)
    return found


def failures(predictions: Predictions, kind: type) -> list[str]:
    failed = work_on(predictions).failures
    return [failed[model] for model in models_for(predictions, kind) if model in failed]


def obstacle(predictions: Predictions, kind: type) -> str | None:
    """Why these metrics cannot be had, as the reason of an undefined value."""
    if not pretrained.is_installed():
        return NEEDS_EXTRA
    absent = missing(predictions, kind)
    for message in failures(predictions, kind):
        return message.replace("The model", "the model", 1).removesuffix(".")
    return f"the model {absent[0].title} has not been downloaded" if absent else None


def download(predictions: Predictions, models: Iterable[Pretrained], progress: Progress) -> None:
    for model in models:
        try:
            pretrained.download(model, progress)
        except InputError as error:
            work_on(predictions).failures[model] = str(error)


def pairs_of(predictions: Predictions, models: Sequence[Model]) -> Iterator[list[EncodedPair]]:
    """Each row's pairs."""
    outputs = [model.predicted for model in models if model.predicted is not None]
    for encoder, references, *texts in zip(encoders(predictions), predictions.truth, *outputs, strict=True):
        yield [(encoder, reference, text) for reference in references for text in texts]


def _unscored(predictions: Predictions) -> list[str]:
    lacking = (m.predicted for m in predictions.models if m.predicted is not None and not has_loss(m))
    scored = work_on(predictions).scored
    return [text for text in dict.fromkeys(chain.from_iterable(lacking)) if text not in scored]


def has_loss(model: Model) -> bool:
    """Whether the file itself gives this system's perplexity."""
    return model.token_logprobs is not None or model.token_loss is not None


def _batches(items: Sequence[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += size(item)
        if characters >= CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _compare(reference: Embedded, output: Embedded) -> _Compared:
    cosines = match(reference, output).cosines
    moved, last = transport(reference, output), (reference.last_layer, output.last_layer)
    return _Compared(
        _Side(reference.ids, reference.is_text, cosines.max(axis=1)),
        _Side(output.ids, output.is_text, cosines.max(axis=0)),
        (
            moved.score if moved else math.nan,
            embedding_similarity(*last),
            embedding_similarity(*last, method="pearson"),
        ),
        reference.cut or output.cut,
    )


def match(reference: Embedded, output: Embedded) -> BertScore:
    return bertscore(
        reference.layer, output.layer, reference_weight=reference.is_text, candidate_weight=output.is_text
    )


def transport(reference: Embedded, output: Embedded) -> Transport | None:
    return cheapest_transport(
        reference.last_layer,
        output.last_layer,
        reference_weight=reference.is_moved,
        candidate_weight=output.is_moved,
    )


def _embed_all(predictions: Predictions, encoder: Pretrained, progress: Progress) -> None:
    """Compare every pair of every system that is still to do, embedding each distinct text once."""
    compared = work_on(predictions).compared
    every = dict.fromkeys(chain.from_iterable(pairs_of(predictions, predictions.models)))
    waiting = [pair for pair in every if pair[0] == encoder and pair not in compared]
    uses = Counter(text for pair in waiting for text in pair[1:])
    held: dict[str, Embedded] = {}
    done = 0
    for batch in _batches(waiting, lambda pair: len(pair[1]) + len(pair[2])):
        progress(
            done / len(waiting), f"Comparing texts with {encoder.title}: {done:,} of {len(waiting):,} pairs"
        )
        texts = [text for pair in batch for text in pair[1:]]
        if new := [text for text in dict.fromkeys(texts) if text not in held]:
            held.update(zip(new, pretrained.embed(encoder, new), strict=True))
        compared.update({pair: _compare(held[pair[1]], held[pair[2]]) for pair in batch})
        uses.subtract(texts)
        held = {text: vectors for text, vectors in held.items() if uses[text]}
        done += len(batch)


def _score_all(predictions: Predictions, model: Pretrained, progress: Progress) -> None:
    waiting, done = _unscored(predictions), 0
    for batch in _batches(waiting, len):
        progress(done / len(waiting), f"Reading texts with {model.title}: {done:,} of {len(waiting):,}")
        work_on(predictions).scored.update(zip(batch, pretrained.score_tokens(model, batch), strict=True))
        done += len(batch)


def is_done(predictions: Predictions, kind: type) -> bool:
    """Whether its models have been run on these rows."""
    return kind in predictions.cache.get(run, ())


def is_due(predictions: Predictions, kind: type) -> bool:
    """Whether `run` has work to do, and nothing in its way."""
    return not is_done(predictions, kind) and not obstacle(predictions, kind)


def run(predictions: Predictions, kind: type, progress: Progress = silent) -> str | None:
    """Do whatever is still to do for every system. Returns the obstacle, if there is one."""
    if is_done(predictions, kind):
        return None
    if why := obstacle(predictions, kind):
        return why
    for model in models_for(predictions, kind):
        try:
            pretrained.load(model, progress, writes=kind is TokenLoss)
            (_score_all if kind is TokenLoss else _embed_all)(predictions, model, progress)
        except InputError as error:
            work_on(predictions).failures[model] = str(error)
            return obstacle(predictions, kind)
    predictions.cache.setdefault(run, set()).add(kind)
    return None


def embedding_scores(evaluation: Evaluation, idf: bool) -> EmbeddingScores:
    if why := run(evaluation.predictions, EmbeddingScores):
        blank = np.full(len(evaluation.predictions), math.nan)
        return EmbeddingScores(columns=dict.fromkeys(KEYS, blank), settings="", why_missing=why)
    return _embedding_scores(evaluation, idf)


@cached
def _embedding_scores(evaluation: Evaluation, idf: bool) -> EmbeddingScores:
    predictions = evaluation.predictions
    compared, rows = work_on(predictions).compared, list(pairs_of(predictions, [evaluation.model]))
    references = defaultdict(list)
    for pair in chain.from_iterable(rows):
        references[pair[0]].append(compared[pair].reference.ids)
    rarity = {encoder: inverse_document_frequency(texts) for encoder, texts in references.items() if idf}

    def scores(pair: EncodedPair) -> tuple[float, ...]:
        found = compared[pair]
        if not found.output.is_text.any():
            return (0.0,) * len(KEYS)
        sides = found.reference, found.output
        weights = [
            side.is_text * (np.array([*map(rarity[pair[0]], side.ids)]) if idf else 1.0) for side in sides
        ]
        return *mean_matches(sides[0].best_cosines, sides[1].best_cosines, *weights), *found.whole

    best = np.array([np.fmax.reduce([scores(pair) for pair in row]) for row in rows])
    used = models_for(predictions, EmbeddingScores)
    titles = "+".join(each.title for each in used)
    layers = "+".join("last" if each.layer is None else str(each.layer) for each in used)
    return EmbeddingScores(
        columns=dict(zip(KEYS, best.T, strict=True)),
        settings=f"{count_of_references(list(predictions.truth))}|model:{titles}",
        own_settings={
            "bertscore": f"layer:{layers}|idf:{'yes' if idf else 'no'}|rescale:no",
            "moverscore": "layer:last|version:v2|ngram:1|idf:no",
            "similarity": "layer:last|pool:mean",
        },
        why_missing="with idf, a text whose every token is in every reference has no weight"
        if idf
        else NO_WEIGHT,
    ).weighted(predictions.sample_weight)


def model_loss(evaluation: Evaluation) -> TokenLoss:
    """The outputs' loss under the language model."""
    if why := run(evaluation.predictions, TokenLoss):
        blank = np.full(len(evaluation.predictions), math.nan)
        return TokenLoss(columns={"loss": blank, "tokens": blank}, settings="", why_missing=why)
    return _model_loss(evaluation)


@cached
def _model_loss(evaluation: Evaluation) -> TokenLoss:
    scored, source = work_on(evaluation.predictions).scored, pretrained.language_model().title
    logprobs = [scored[text].logprobs for text in evaluation.predicted]
    return token_loss(logprobs, source=source, sample_weight=evaluation.predictions.sample_weight)


@cached
def cut_rows(evaluation: Evaluation, kind: type) -> np.ndarray:
    """The rows with a text that was too long for the model. The work must be done."""
    work = work_on(evaluation.predictions)
    if kind is TokenLoss:
        return np.flatnonzero([work.scored[text].cut for text in evaluation.predicted])
    rows = pairs_of(evaluation.predictions, [evaluation.model])
    return np.flatnonzero([any(work.compared[pair].cut for pair in row) for row in rows])
