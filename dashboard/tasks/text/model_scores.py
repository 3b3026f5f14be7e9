"""Compute the text metrics that need a pretrained model, or explain why they are unavailable.

Embeddings are large, so each is freed after its last use, and only a few numbers per token are kept.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from dashboard.evaluation import Evaluation, cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.table import DataTable
from dashboard.progress import Progress, silent
from dashboard.tasks.text import language_models as pretrained
from dashboard.tasks.text.language_models import EmbeddedText, ModelError, PretrainedModel, TokenScores
from metrics.text import (
    EmbeddingScores,
    TokenLoss,
    Transport,
    embedding_similarity,
    inverse_document_frequency,
    optimal_transport,
    token_loss,
)
from metrics.text.embeddings import NO_WEIGHT, BertScore, bertscore, mean_matches
from metrics.text.summary import nrefs_field

T = TypeVar("T")
EncodedPair = tuple[PretrainedModel, str, str]
"""An encoder, a reference text and an output text."""

KEYS = (
    "bertscore_precision",
    "bertscore_recall",
    "bertscore",
    "moverscore",
    "similarity",
    "similarity_pearson",
)
NEEDS_EXTRA = f"it needs the optional text dependencies ({pretrained.INSTALL})"
CHARACTERS_PER_BATCH = 6000


@dataclass(frozen=True, eq=False)
class _TokenMatches:
    """The tokens of one text in a pair, each with the cosine similarity of its best match."""

    ids: list[int]
    is_text: np.ndarray
    best_cosines: np.ndarray


@dataclass(frozen=True, eq=False)
class _PairScores:
    reference: _TokenMatches
    output: _TokenMatches
    text_scores: tuple[float, float, float]
    """MoverScore and the two embedding similarities, which do not depend on any option."""
    truncated: bool


@dataclass
class ModelResults:
    """The cached model outputs for one file, shared by all its filtered views and groups."""

    compared: dict[EncodedPair, _PairScores] = field(default_factory=dict)
    scored: dict[str, TokenScores] = field(default_factory=dict)
    failures: dict[PretrainedModel, str] = field(default_factory=dict)
    """The reason that each model failed. The exception is not stored, as it would keep the file in memory."""
    requested_downloads: list[PretrainedModel] = field(default_factory=list)
    """Pending downloads. This is not a setting, because a link or a settings file must never start one."""


_results: WeakKeyDictionary[DataTable, ModelResults] = WeakKeyDictionary()


def model_results(predictions: Predictions) -> ModelResults:
    return _results.setdefault(predictions.table, ModelResults())


@cached
def encoders(predictions: Predictions) -> list[PretrainedModel]:
    """Return the encoder for each row."""
    return [pretrained.encoder_for(references[0]) for references in predictions.truth]


@cached
def models_for(predictions: Predictions, kind: type) -> list[PretrainedModel]:
    """Return the models that compute `EmbeddingScores` or `TokenLoss`."""
    return [pretrained.language_model()] if kind is TokenLoss else list(dict.fromkeys(encoders(predictions)))


def missing_models(predictions: Predictions, kind: type) -> list[PretrainedModel]:
    """Return the models that need a download. An unusable model is recorded as a failure instead."""
    missing = []
    for model in models_for(predictions, kind):
        try:
            if not pretrained.is_downloaded(model):
                missing.append(model)
        except ModelError as error:
            model_results(predictions).failures[model] = error.reason
    return missing


def failures(predictions: Predictions, kind: type) -> list[str]:
    failed = model_results(predictions).failures
    return [failed[model] for model in models_for(predictions, kind) if model in failed]


def unavailable_reason(predictions: Predictions, kind: type) -> str | None:
    """Return the reason that these metrics cannot be computed, if there is one."""
    if not pretrained.is_installed():
        return NEEDS_EXTRA
    missing = missing_models(predictions, kind)
    if reasons := failures(predictions, kind):
        return reasons[0]
    return f"the model {missing[0].title} has not been downloaded" if missing else None


def download(predictions: Predictions, models: Iterable[PretrainedModel], progress: Progress) -> None:
    for model in models:
        try:
            pretrained.download(model, progress)
        except ModelError as error:
            model_results(predictions).failures[model] = error.reason


def pairs_of(predictions: Predictions, models: Sequence[Model]) -> Iterator[list[EncodedPair]]:
    """Yield the (encoder, reference, output) combinations of each row."""
    outputs = [model.predicted for model in models if model.predicted is not None]
    for encoder, references, *texts in zip(encoders(predictions), predictions.truth, *outputs, strict=True):
        yield [(encoder, reference, text) for reference in references for text in texts]


def _unscored(predictions: Predictions) -> list[str]:
    outputs = (
        model.predicted for model in predictions.models if model.predicted is not None and not has_loss(model)
    )
    scored = model_results(predictions).scored
    return [text for text in dict.fromkeys(chain.from_iterable(outputs)) if text not in scored]


def has_loss(model: Model) -> bool:
    """Return whether the file has the log-probabilities or the loss for this system's perplexity."""
    return model.token_logprobs is not None or model.token_loss is not None


def _batches(items: Sequence[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += size(item)
        if characters >= CHARACTERS_PER_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _compare(reference: EmbeddedText, output: EmbeddedText) -> _PairScores:
    cosines = match(reference, output).cosines
    plan, last = transport(reference, output), (reference.last_layer, output.last_layer)
    return _PairScores(
        _TokenMatches(reference.ids, reference.is_text, cosines.max(axis=1)),
        _TokenMatches(output.ids, output.is_text, cosines.max(axis=0)),
        (
            plan.score if plan else math.nan,
            embedding_similarity(*last),
            embedding_similarity(*last, method="pearson"),
        ),
        reference.truncated or output.truncated,
    )


def match(reference: EmbeddedText, output: EmbeddedText) -> BertScore:
    return bertscore(
        reference.layer, output.layer, reference_weight=reference.is_text, candidate_weight=output.is_text
    )


def transport(reference: EmbeddedText, output: EmbeddedText) -> Transport | None:
    return optimal_transport(
        reference.last_layer,
        output.last_layer,
        reference_weight=reference.has_mover_weight,
        candidate_weight=output.has_mover_weight,
    )


def _embed_all(predictions: Predictions, encoder: PretrainedModel, progress: Progress) -> None:
    """Score the remaining pairs of every system, embedding each distinct text once."""
    compared = model_results(predictions).compared
    all_pairs = dict.fromkeys(chain.from_iterable(pairs_of(predictions, predictions.models)))
    pending = [pair for pair in all_pairs if pair[0] == encoder and pair not in compared]
    uses = Counter(text for pair in pending for text in pair[1:])
    embeddings: dict[str, EmbeddedText] = {}
    done = 0
    for batch in _batches(pending, lambda pair: len(pair[1]) + len(pair[2])):
        progress(
            done / len(pending), f"Comparing texts with {encoder.title}: {done:,} of {len(pending):,} pairs"
        )
        texts = [text for pair in batch for text in pair[1:]]
        if new := [text for text in dict.fromkeys(texts) if text not in embeddings]:
            embeddings.update(zip(new, pretrained.embed(encoder, new), strict=True))
        compared.update({pair: _compare(embeddings[pair[1]], embeddings[pair[2]]) for pair in batch})
        uses.subtract(texts)
        embeddings = {text: vectors for text, vectors in embeddings.items() if uses[text]}
        done += len(batch)


def _score_all(predictions: Predictions, model: PretrainedModel, progress: Progress) -> None:
    pending, done = _unscored(predictions), 0
    for batch in _batches(pending, len):
        progress(done / len(pending), f"Scoring texts with {model.title}: {done:,} of {len(pending):,}")
        model_results(predictions).scored.update(
            zip(batch, pretrained.score_tokens(model, batch), strict=True)
        )
        done += len(batch)


def is_done(predictions: Predictions, kind: type) -> bool:
    """Return whether the models for this summary have been run on these rows."""
    return kind in predictions.cache.get(run, ())


def is_ready_to_run(predictions: Predictions, kind: type) -> bool:
    """Return whether the models for this summary are available and have not been run yet."""
    return not is_done(predictions, kind) and not unavailable_reason(predictions, kind)


def run(predictions: Predictions, kind: type, progress: Progress = silent) -> str | None:
    """Run the models on any texts not yet scored. Return the reason if that is not possible."""
    if is_done(predictions, kind):
        return None
    if reason := unavailable_reason(predictions, kind):
        return reason
    for model in models_for(predictions, kind):
        try:
            pretrained.load(model, progress, causal=kind is TokenLoss)
            (_score_all if kind is TokenLoss else _embed_all)(predictions, model, progress)
        except ModelError as error:
            model_results(predictions).failures[model] = error.reason
            return unavailable_reason(predictions, kind)
    predictions.cache.setdefault(run, set()).add(kind)
    return None


def embedding_scores(evaluation: Evaluation, idf: bool) -> EmbeddingScores:
    if reason := run(evaluation.predictions, EmbeddingScores):
        blank = np.full(len(evaluation.predictions), math.nan)
        return EmbeddingScores(columns=dict.fromkeys(KEYS, blank), settings="", why_missing=reason)
    return _embedding_scores(evaluation, idf)


@cached
def _embedding_scores(evaluation: Evaluation, idf: bool) -> EmbeddingScores:
    predictions = evaluation.predictions
    compared, rows = model_results(predictions).compared, list(pairs_of(predictions, [evaluation.model]))
    references = defaultdict(list)
    for pair in chain.from_iterable(rows):
        references[pair[0]].append(compared[pair].reference.ids)
    idf_weights = {encoder: inverse_document_frequency(texts) for encoder, texts in references.items() if idf}

    def scores(pair: EncodedPair) -> tuple[float, ...]:
        pair_scores = compared[pair]
        if not pair_scores.output.is_text.any():
            return (0.0,) * len(KEYS)
        sides = pair_scores.reference, pair_scores.output
        weights = [
            side.is_text * (np.array([*map(idf_weights[pair[0]], side.ids)]) if idf else 1.0)
            for side in sides
        ]
        return *mean_matches(sides[0].best_cosines, sides[1].best_cosines, *weights), *pair_scores.text_scores

    best = np.array([np.fmax.reduce([scores(pair) for pair in row]) for row in rows])
    models = models_for(predictions, EmbeddingScores)
    titles = "+".join(model.title for model in models)
    layers = "+".join("last" if model.layer is None else str(model.layer) for model in models)
    return EmbeddingScores(
        columns=dict(zip(KEYS, best.T, strict=True)),
        settings=f"{nrefs_field(list(predictions.truth))}|model:{titles}",
        family_settings={
            "bertscore": f"layer:{layers}|idf:{'yes' if idf else 'no'}|rescale:no",
            "moverscore": "layer:last|version:v2|ngram:1|idf:no",
            "similarity": "layer:last|pool:mean",
        },
        why_missing="every token of a text occurs in every reference, so its IDF weights are all 0"
        if idf
        else NO_WEIGHT,
    ).weighted(predictions.sample_weight)


def model_loss(evaluation: Evaluation) -> TokenLoss:
    """Return the loss of the outputs under the pretrained language model."""
    if reason := run(evaluation.predictions, TokenLoss):
        blank = np.full(len(evaluation.predictions), math.nan)
        return TokenLoss(columns={"loss": blank, "tokens": blank}, settings="", why_missing=reason)
    return _model_loss(evaluation)


@cached
def _model_loss(evaluation: Evaluation) -> TokenLoss:
    scored, source = model_results(evaluation.predictions).scored, pretrained.language_model().title
    logprobs = [scored[text].logprobs for text in evaluation.predicted]
    return token_loss(logprobs, source=source, sample_weight=evaluation.predictions.sample_weight)


@cached
def truncated_rows(evaluation: Evaluation, kind: type) -> np.ndarray:
    """Return the rows with a text that was too long for the model. The model must already have run."""
    results = model_results(evaluation.predictions)
    if kind is TokenLoss:
        return np.flatnonzero([results.scored[text].truncated for text in evaluation.predicted])
    rows = pairs_of(evaluation.predictions, [evaluation.model])
    return np.flatnonzero([any(results.compared[pair].truncated for pair in row) for row in rows])
