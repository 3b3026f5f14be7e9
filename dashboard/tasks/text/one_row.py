"""Single texts, opened up for showing: their tokens, vectors and log-probabilities."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dashboard.evaluation import Evaluation, cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.tasks.text.language_models import Embedded, embed
from dashboard.tasks.text.model_scores import pairs_of, work_on

# How GPT-2's and SentencePiece's tokens write a space and a line break.
_SPACE_SIGNS = str.maketrans("Ġ▁Ċ", "  \n")


def given_tokens(evaluation: Evaluation, row: int) -> list[tuple[str, float]]:
    """A row's log-probabilities from the file, each with its token or, failing that, its position."""
    predictions, model, place = evaluation.predictions, evaluation.model, evaluation.table_rows[[row]]
    assert model.token_logprobs is not None
    logprobs, columns = model.token_logprobs[row], predictions.table.columns.values()
    lists = (column.take(place).lists()[0] for column in columns if column.kind == "list")
    spellings = [items for items in lists if items and all(isinstance(item, str) for item in items)]
    # Some services list a first token that has no log-probability.
    spellings += [items[1:] for items in spellings]
    if model.predicted is not None:
        # With several systems, a list of tokens must be told from the others' by what it spells.
        output = model.predicted[row]
        own = [
            items
            for items in spellings
            if len(predictions.models) == 1 or _letters(items) == _letters([output])
        ]
        spellings = [*own, output.split()]
    elif len(predictions.models) > 1:
        spellings = []
    numbered = [f"#{at + 1}" for at in range(len(logprobs))]
    tokens = next((items for items in spellings if len(items) == len(logprobs)), numbered)
    spaced = [str(token).translate(_SPACE_SIGNS) for token in tokens]
    if not any(token.startswith(" ") for token in spaced):
        spaced = [" " * bool(at) + token for at, token in enumerate(spaced)]
    return list(zip(spaced, map(float, logprobs), strict=True))


@cached
def _as_rows(predictions: Predictions, references: tuple[str, ...], outputs: tuple[str, ...]) -> Predictions:
    truth = np.fromiter(((text,) for text in references), dtype=object)
    model = Model("output", np.array(outputs, dtype=object))
    rows = np.zeros(len(truth), dtype=int)
    return replace(predictions, truth=truth, models=(model,), rows=rows, weight=None, count=None)


def other_texts(evaluation: Evaluation, references: tuple[str, ...], outputs: tuple[str, ...]) -> Evaluation:
    """Texts that are not in the file, as rows to score. They share the file's work with the models."""
    return evaluation.with_predictions(_as_rows(evaluation.predictions, references, outputs))


def _letters(tokens: Iterable[object]) -> str:
    return "".join(filter(str.isalnum, "".join(map(str, tokens)).translate(_SPACE_SIGNS).lower()))


@cached
def embedded_row(evaluation: Evaluation, row: int) -> list[Embedded]:
    """One row's nearest reference and its output, embedded again for showing. The work must be done."""
    compared, one = work_on(evaluation.predictions).compared, evaluation.for_group(np.array([row]))
    (pairs,) = pairs_of(one.predictions, [one.model])
    encoder, *texts = max(pairs, key=lambda pair: compared[pair].reference.best_cosines.mean())
    return embed(encoder, texts)


def scored_row(evaluation: Evaluation, row: int) -> list[tuple[str, float]]:
    """One output's tokens with their log-probabilities. The bytes of one character are taken together."""
    output = evaluation.predicted[row]
    scored, done = work_on(evaluation.predictions).scored[output], 0
    tokens: list[tuple[str, float]] = []
    for (_, end), logprob in zip(scored.spans, scored.logprobs.tolist(), strict=True):
        if end > done or not tokens:
            tokens.append((output[done:end], logprob))
            done = end
        else:
            tokens[-1] = (tokens[-1][0], tokens[-1][1] + logprob)
    return tokens
