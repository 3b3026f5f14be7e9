"""Generated text: each system's summaries, their signatures, and what must be said about them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.text import language_models, model_scores
from metrics.catalogue import CATALOGUE, Metric, for_task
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
from metrics.text.bleu import MAX_ORDER, SMOOTHINGS
from metrics.text.inputs import check_length
from metrics.text.tokens import TOKENIZERS, pick_tokenizer

TOKENIZE = Option("text_tokenize", "auto", ("auto", *TOKENIZERS))
SMOOTHING = Option("text_smoothing", "exp", tuple(SMOOTHINGS))
LOWERCASE = Option("text_lowercase", False)
IDF = Option("text_idf", False)

PICKED = {
    "zh": "The references hold Chinese, so BLEU uses the zh tokeniser: each Chinese character is a token.",
    "char": "The references are written without spaces, so BLEU takes each character as a token.",
}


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
def has_references(predictions: Predictions, model: Model) -> bool:
    return model.predicted is not None and all(predictions.truth)


def _texts(predictions: Predictions, model: Model) -> tuple[np.ndarray, np.ndarray]:
    assert model.predicted is not None
    return predictions.truth, model.predicted


def tokenizer_of(predictions: Predictions, settings: Settings) -> str:
    wanted = settings.get(TOKENIZE)
    return wanted if wanted != "auto" else _picked_tokenizer(predictions)


@cached
def _picked_tokenizer(predictions: Predictions) -> str:
    return pick_tokenizer(text for references in predictions.truth for text in references)


def bleu_of(predictions: Predictions, model: Model, settings: Settings) -> BleuCounts:
    options = tokenizer_of(predictions, settings), settings.get(SMOOTHING), settings.get(LOWERCASE)
    return _bleu(predictions, model, *options)


@cached
def _bleu(
    predictions: Predictions, model: Model, tokenize: str, smoothing: str, lowercase: bool
) -> BleuCounts:
    with _refusing(predictions):
        counts = bleu_counts(
            *_texts(predictions, model), tokenize=tokenize, smoothing=smoothing, lowercase=lowercase
        )
    return counts.weighted(predictions.sample_weight)


@cached
def rouge_of(predictions: Predictions, model: Model) -> RougeScores:
    with _refusing(predictions):
        return rouge_scores(*_texts(predictions, model), sample_weight=predictions.sample_weight)


@cached
def _exact(predictions: Predictions, model: Model) -> ExactMatches:
    with _refusing(predictions):
        return exact_matches(*_texts(predictions, model), sample_weight=predictions.sample_weight)


@cached
def _given_loss(predictions: Predictions, model: Model) -> TokenLoss:
    with _refusing(predictions):
        if model.token_logprobs is not None:
            return token_loss(model.token_logprobs, source="file", sample_weight=predictions.sample_weight)
        assert model.token_loss is not None
        return summed_loss(*model.token_loss.T, source="file", sample_weight=predictions.sample_weight)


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


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    made: dict[type, Any] = {}
    if has_references(predictions, model):
        made[BleuCounts] = lambda: bleu_of(predictions, model, settings)
        made[RougeScores] = lambda: rouge_of(predictions, model)
        made[ExactMatches] = lambda: _exact(predictions, model)
        made[EmbeddingScores] = lambda: model_scores.embedding_scores(predictions, model, settings.get(IDF))
    if model_scores.has_loss(model):
        made[TokenLoss] = lambda: _given_loss(predictions, model)
    elif model.predicted is not None and "perplexity" in (settings.metrics or ()):
        made[TokenLoss] = lambda: model_scores.model_loss(predictions, model)
    return made


def kind_of(metric: Metric) -> type:
    return next(iter(metric.reads))


def is_pretrained(model: Model, metric: Metric) -> bool:
    """Whether a pretrained model must be run for this system to have the metric."""
    return metric.on_request or (kind_of(metric) is TokenLoss and not model_scores.has_loss(model))


def summary_for(
    predictions: Predictions, model: Model, settings: Settings, metric: Metric
) -> TextSummary | None:
    make = summaries(predictions, model, settings).get(kind_of(metric))
    return make() if make else None


def possible_kinds(predictions: Predictions) -> list[type]:
    """The summaries that a pretrained model could add for some system."""
    written = [model for model in predictions.models if model.predicted is not None]
    possible = {
        EmbeddingScores: any(has_references(predictions, model) for model in written),
        TokenLoss: not all(map(model_scores.has_loss, written)),
    }
    return [kind for kind, can in possible.items() if can]


def wanted_kinds(predictions: Predictions, keys: Sequence[str] | None) -> list[type]:
    """Those of them that these metrics call for."""
    kinds = {kind for key in keys or () if key in CATALOGUE for kind in CATALOGUE[key].reads}
    return [kind for kind in possible_kinds(predictions) if kind in kinds]


def request(predictions: Predictions, settings: Settings, keys: Sequence[str], progress: Progress) -> None:
    """Download the models of the metrics that were asked for by name, and run all that are wanted."""
    if not language_models.is_installed():
        return
    for kind in wanted_kinds(predictions, keys):
        model_scores.download(predictions, model_scores.missing(predictions, kind), progress)
    for kind in wanted_kinds(predictions, settings.metrics):
        model_scores.run(predictions, kind, progress)


def finished_kinds(predictions: Predictions, model: Model, settings: Settings) -> list[type]:
    """The summaries of this system that come from a pretrained model, and are there to be read."""
    own = summaries(predictions, model, settings).keys() - (
        {TokenLoss} if model_scores.has_loss(model) else set()
    )
    wanted = wanted_kinds(predictions, settings.metrics)
    return [kind for kind in wanted if kind in own and model_scores.is_done(predictions, kind)]


def signatures(predictions: Predictions, model: Model, settings: Settings) -> dict[str, str]:
    """For each metric that can be read without running a model, the settings behind its score."""
    made = summaries(predictions, model, settings)
    finished = finished_kinds(predictions, model, settings)
    at_hand = (m for m in for_task("text") if not is_pretrained(model, m) or kind_of(m) in finished)
    return {m.key: made[kind_of(m)]().signature(m.key) for m in at_hand if kind_of(m) in made}


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    found: dict[str, Any] = {"signatures": signatures(predictions, model, settings)}
    if has_references(predictions, model):
        parts = bleu_of(predictions, model, settings).parts()
        found["bleu"] = {
            "precisions": [None if math.isnan(share) else share for share in parts.precisions],
            **{
                name: getattr(parts, name)
                for name in ("matches", "totals", "candidate_length", "reference_length")
            },
        }
    if finished := finished_kinds(predictions, model, settings):
        cut = np.concatenate([model_scores.cut_rows(predictions, model, kind) for kind in finished])
        found["cut_rows"] = len(np.unique(cut))
    return found


def _rouge_notes(predictions: Predictions, model: Model) -> Iterator[Note]:
    rouge = rouge_of(predictions, model)
    if pairless := int(np.sum((rouge.by_row("rouge_l") == 1) & (rouge.by_row("rouge_2") == 0))):
        yield Note(
            f"One word makes no pair, so ROUGE-2 is 0 for the right answer in {formatting.counted(pairless)}."
        )


@cached
def _rows_without_spaces(predictions: Predictions) -> int:
    return sum(pick_tokenizer(references) != "13a" for references in predictions.truth)


def _bleu_notes(predictions: Predictions, model: Model, settings: Settings) -> Iterator[Note]:
    counts = bleu_of(predictions, model, settings)
    parts = counts.parts()
    if not parts.totals[-1] and not parts.value:
        text = (
            f"BLEU is 0 because no prediction has {MAX_ORDER} tokens. "
            "For texts this short, use BLEU-1, ROUGE or exact match."
        )
        yield Note(text, "warning")
    if settings.get(TOKENIZE) == "auto" and counts.tokenize in PICKED:
        yield Note(PICKED[counts.tokenize])
    elif counts.tokenize not in PICKED and (unspaced := _rows_without_spaces(predictions)):
        text = (
            f"BLEU's {counts.tokenize} tokeniser cannot cut Chinese, Japanese or Thai into words, "
            f"which affects {formatting.counted(unspaced)}. The zh and char tokenisers can."
        )
        yield Note(text, "warning")


def _model_notes(predictions: Predictions, model: Model, kind: type) -> Iterator[Note]:
    used = [each.title for each in model_scores.models_for(predictions, kind)]
    if len(cut := model_scores.cut_rows(predictions, model, kind)):
        rows = phrases.listed([str(number) for number in row_numbers(predictions)[cut]])
        text = (
            f"Texts longer than the limit of {phrases.listed(used)} were cut, so only their start is scored. "
            f"That affects {formatting.counted(len(cut))}: {rows}."
        )
        yield Note(text, "warning")
    if len(used) > 1:
        yield Note(
            f"Rows are embedded by {phrases.listed(used)}, by their script. The two have different scales."
        )
    if (
        kind is TokenLoss
        and language_models.reads_only_english()
        and (foreign := _foreign_rows(predictions, model))
    ):
        text = (
            f"{used[0]} knows only English, so its perplexity says little about "
            f"the {formatting.counted(foreign)} in other scripts."
        )
        yield Note(text, "warning")


@cached
def _foreign_rows(predictions: Predictions, model: Model) -> int:
    return sum(map(language_models.is_beyond_latin, _texts(predictions, model)[1]))


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    found = []
    if has_references(predictions, model):
        found += [*_bleu_notes(predictions, model, settings), *_rouge_notes(predictions, model)]
    for kind in finished_kinds(predictions, model, settings):
        found += _model_notes(predictions, model, kind)
    return found
