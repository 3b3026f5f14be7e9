"""The tokens, embeddings and log-probabilities of a single text, for display."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dashboard.evaluation import Evaluation, cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.tasks.text.language_models import EmbeddedText, embed
from dashboard.tasks.text.model_scores import model_results, pairs_of

# The characters that stand for a space or a line break in GPT-2 and SentencePiece tokens.
_WHITESPACE_MARKERS = str.maketrans("Ġ▁Ċ", "  \n")


def tokens_from_file(evaluation: Evaluation, row: int) -> list[tuple[str, float]]:
    """Return a row's log-probabilities from the file, each with its token or else its position."""
    predictions, model, table_row = evaluation.predictions, evaluation.model, evaluation.table_rows[[row]]
    assert model.token_logprobs is not None
    logprobs, columns = model.token_logprobs[row], predictions.table.columns.values()
    lists = (column.take(table_row).lists()[0] for column in columns if column.kind == "list")
    candidates = [items for items in lists if items and all(isinstance(item, str) for item in items)]
    # Some services list a first token that has no log-probability.
    candidates += [items[1:] for items in candidates]
    if model.predicted is not None:
        # With several systems, identify this system's tokens by matching them to its output.
        output = model.predicted[row]
        matching = [
            items
            for items in candidates
            if len(predictions.models) == 1 or _letters(items) == _letters([output])
        ]
        candidates = [*matching, output.split()]
    elif len(predictions.models) > 1:
        candidates = []
    numbered = [f"#{position + 1}" for position in range(len(logprobs))]
    tokens = next((items for items in candidates if len(items) == len(logprobs)), numbered)
    spaced = [str(token).translate(_WHITESPACE_MARKERS) for token in tokens]
    if not any(token.startswith(" ") for token in spaced):
        spaced = [f" {token}" if position else token for position, token in enumerate(spaced)]
    return list(zip(spaced, map(float, logprobs), strict=True))


@cached
def _as_rows(predictions: Predictions, references: tuple[str, ...], outputs: tuple[str, ...]) -> Predictions:
    truth = np.fromiter(((text,) for text in references), dtype=object)
    model = Model("output", np.array(outputs, dtype=object))
    rows = np.zeros(len(truth), dtype=int)
    return replace(predictions, truth=truth, models=(model,), rows=rows, weight=None, count=None)


def evaluation_of_texts(
    evaluation: Evaluation, references: tuple[str, ...], outputs: tuple[str, ...]
) -> Evaluation:
    """Return an evaluation of texts that are not in the file. It shares the file's cached model outputs."""
    return evaluation.with_predictions(_as_rows(evaluation.predictions, references, outputs))


def _letters(tokens: Iterable[object]) -> str:
    return "".join(filter(str.isalnum, "".join(map(str, tokens)).translate(_WHITESPACE_MARKERS).lower()))


@cached
def embedded_row(evaluation: Evaluation, row: int) -> list[EmbeddedText]:
    """Embed a row's closest reference and its output again, for display. The model must already have run."""
    compared = model_results(evaluation.predictions).compared
    single_row = evaluation.for_group(np.array([row]))
    (pairs,) = pairs_of(single_row.predictions, [single_row.model])
    encoder, *texts = max(pairs, key=lambda pair: compared[pair].reference.best_cosines.mean())
    return embed(encoder, texts)


def token_logprobs_of_row(evaluation: Evaluation, row: int) -> list[tuple[str, float]]:
    """Return an output's tokens and log-probabilities, merging the byte tokens of a single character."""
    output = evaluation.predicted[row]
    scored, position_in_text = model_results(evaluation.predictions).scored[output], 0
    tokens: list[tuple[str, float]] = []
    for (_, end), logprob in zip(scored.spans, scored.logprobs.tolist(), strict=True):
        if end > position_in_text or not tokens:
            tokens.append((output[position_in_text:end], logprob))
            position_in_text = end
        else:
            tokens[-1] = (tokens[-1][0], tokens[-1][1] + logprob)
    return tokens
