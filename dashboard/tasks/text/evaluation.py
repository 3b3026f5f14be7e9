"""A system's summaries, their signatures, and which of them need a pretrained model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, Summary, cached, cached_up_to
from dashboard.evaluation.intervals import Evidence
from dashboard.evaluation.result import json_number
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.text import language_models, model_scores
from metrics.catalogue import CATALOGUE, Metric
from metrics.text import (
    BleuCounts,
    EmbeddingScores,
    ExactMatches,
    RougeScores,
    TextSummary,
    TextTooLong,
    TokenLoss,
    bleu_counts,
    exact_matches,
    rouge_scores,
    summed_loss,
    token_loss,
)
from metrics.text.bleu import SMOOTHINGS
from metrics.text.inputs import check_length
from metrics.text.tokens import TOKENIZERS, pick_tokenizer
from metrics.uncertainty import sources

TOKENIZE = Option("text_tokenize", "auto", ("auto", *TOKENIZERS))
SMOOTHING = Option("text_smoothing", "exp", tuple(SMOOTHINGS))
LOWERCASE = Option("text_lowercase", False)
IDF = Option("text_idf", False)


class TooLong(InputError):
    problem: str
    """What is wrong, for a text that has no row."""


@contextmanager
def _refusing(predictions: Predictions) -> Iterator[None]:
    """A refusal by `metrics`, with its row numbered as in the file."""
    try:
        yield
    except TextTooLong as error:
        refusal = TooLong(error.naming(int(row_numbers(predictions)[error.row])))
        refusal.problem = error.problem
        raise refusal from error
    except ValueError as error:
        raise InputError(str(error)) from error


@cached
def row_numbers(predictions: Predictions) -> np.ndarray:
    return predictions.table.row_numbers(predictions.rows)


@cached
def has_references(evaluation: Evaluation) -> bool:
    return evaluation.model.predicted is not None and all(evaluation.predictions.truth)


@cached
def _picked_tokenizer(predictions: Predictions) -> str:
    return pick_tokenizer(text for references in predictions.truth for text in references)


def _bleu(evaluation: Evaluation) -> BleuCounts:
    tokenize, smoothing = evaluation.settings.get(TOKENIZE), evaluation.settings.get(SMOOTHING)
    tokenize = _picked_tokenizer(evaluation.predictions) if tokenize == "auto" else tokenize
    lowercase = evaluation.settings.get(LOWERCASE)
    return _overlap(evaluation, bleu_counts, tokenize=tokenize, smoothing=smoothing, lowercase=lowercase)


@cached_up_to(8)
def _overlap(evaluation: Evaluation, count: Callable[..., Any], **options: Any) -> Any:
    """A summary of the outputs against their references."""
    predictions = evaluation.predictions
    with _refusing(predictions):
        summary = count(predictions.truth, evaluation.predicted, **options)
        return summary.weighted(predictions.weight, predictions.count)


@cached
def _given_loss(evaluation: Evaluation) -> TokenLoss:
    model, weights = evaluation.model, evaluation.predictions.sample_weight
    with _refusing(evaluation.predictions):
        if model.token_logprobs is not None:
            return token_loss(model.token_logprobs, source="file", sample_weight=weights)
        assert model.token_loss is not None
        return summed_loss(*model.token_loss.T, source="file", sample_weight=weights)


@cached
def check_lengths(predictions: Predictions) -> None:
    """Refuse a huge text before any model is loaded for it."""
    outputs = [model.predicted for model in predictions.models if model.predicted is not None]
    with _refusing(predictions):
        for row, (references, *texts) in enumerate(zip(predictions.truth, *outputs, strict=True)):
            check_length(row, max(map(len, [*references, *texts]), default=0))


def prepare(predictions: Predictions, settings: Settings) -> Predictions:
    check_lengths(predictions)
    return predictions


def _summary(make: Callable[[Evaluation], Any], *, fixed: bool = False) -> Summary:
    """A text summary holds each row's own counts, so it is its own evidence."""

    def evidence(evaluation: Evaluation) -> Evidence:
        return Evidence(made := make(evaluation), partial(sources.texts, made))

    return Summary(make, evidence, fixed)


_OF_REFERENCES: dict[type, Summary] = {
    BleuCounts: _summary(_bleu),
    RougeScores: _summary(lambda evaluation: _overlap(evaluation, rouge_scores), fixed=True),
    ExactMatches: _summary(lambda evaluation: _overlap(evaluation, exact_matches), fixed=True),
    EmbeddingScores: _summary(
        lambda evaluation: model_scores.embedding_scores(evaluation, evaluation.settings.get(IDF))
    ),
}


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    found = dict(_OF_REFERENCES) if has_references(evaluation) else {}
    if model_scores.has_loss(evaluation.model):
        found[TokenLoss] = _summary(_given_loss, fixed=True)
    elif evaluation.model.predicted is not None and "perplexity" in (evaluation.settings.metrics or ()):
        found[TokenLoss] = _summary(model_scores.model_loss)
    return found


def summary_for(evaluation: Evaluation, metric: Metric) -> TextSummary:
    (kind,) = metric.reads
    return evaluation.summary(kind)


def possible_kinds(evaluation: Evaluation) -> list[type]:
    """The summaries that a pretrained model could add for some system."""
    written = [each for each in evaluation.for_each_model() if each.model.predicted is not None]
    possible = {
        EmbeddingScores: any(map(has_references, written)),
        TokenLoss: not all(model_scores.has_loss(each.model) for each in written),
    }
    return [kind for kind, can in possible.items() if can]


def wanted_kinds(evaluation: Evaluation) -> list[type]:
    """Those of them that the chosen metrics call for."""
    keys = evaluation.settings.metrics or ()
    kinds = {kind for key in keys if key in CATALOGUE for kind in CATALOGUE[key].reads}
    return [kind for kind in possible_kinds(evaluation) if kind in kinds]


def run_models(evaluation: Evaluation, asked: Sequence[str], progress: Progress) -> None:
    if not language_models.is_installed():
        return
    predictions = evaluation.predictions
    for kind in wanted_kinds(evaluation.with_metrics(tuple(asked))):
        model_scores.download(predictions, model_scores.missing(predictions, kind), progress)
    for kind in wanted_kinds(evaluation):
        model_scores.run(predictions, kind, progress)


def _pretrained_kinds(evaluation: Evaluation) -> set[type]:
    """The summaries for which this system needs a pretrained model."""
    return {EmbeddingScores} if model_scores.has_loss(evaluation.model) else {EmbeddingScores, TokenLoss}


def finished_kinds(evaluation: Evaluation) -> list[type]:
    """The summaries of this system that come from a pretrained model, and are there to be read."""
    own = _pretrained_kinds(evaluation) & evaluation.summaries.keys()
    wanted = wanted_kinds(evaluation)
    return [kind for kind in wanted if kind in own and model_scores.is_done(evaluation.predictions, kind)]


def signatures(evaluation: Evaluation) -> dict[str, str]:
    """For each metric that can be read without running a model, the settings behind its score."""
    waiting = _pretrained_kinds(evaluation) - set(finished_kinds(evaluation))
    at_hand = (metric for metric in evaluation.offered.values() if waiting.isdisjoint(metric.reads))
    return {metric.key: summary_for(evaluation, metric).signature(metric.key) for metric in at_hand}


def details(evaluation: Evaluation) -> dict[str, Any]:
    found: dict[str, Any] = {"signatures": signatures(evaluation)}
    if has_references(evaluation):
        parts = _bleu(evaluation).parts()
        names = ("matches", "totals", "candidate_length", "reference_length")
        found["bleu"] = {"precisions": list(map(json_number, parts.precisions))}
        found["bleu"] |= {name: getattr(parts, name) for name in names}
    if finished := finished_kinds(evaluation):
        found["cut_rows"] = len({row for kind in finished for row in model_scores.cut_rows(evaluation, kind)})
    return found
