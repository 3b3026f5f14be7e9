"""The default models, from file to score, compared with each metric's reference implementation."""

import json

import numpy as np
import pytest

from dashboard.intake import load
from dashboard.intake.samples import SAMPLES
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.evaluation import summary_for
from dashboard.tasks.text.one_row import token_logprobs_of_row
from dashboard.tasks.text.pairs import MODEL_KEYS, OVERLAP_KEYS
from metrics.catalogue import CATALOGUE
from metrics.text import EmbeddingScores
from tests.pretrained import ready
from tests.reading import read_path
from tests.shared import shared
from tests.texts import texts_of


def reference_pairs():
    lines = shared("reference/text_pairs.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def predictions_of(pairs):
    return texts_of(**{column: [pair[column] for pair in pairs] for column in ("reference", "candidate")})


def with_encoders(predictions):
    for encoder in model_scores.models_for(predictions, EmbeddingScores):
        ready(encoder)
    return predictions


@pytest.mark.reference("bertscore", "bertscore_precision", "bertscore_recall", "moverscore", "similarity")
def test_the_encoders_give_the_reference_values():
    pairs = reference_pairs()
    predictions = with_encoders(predictions_of(pairs))
    scores = model_scores.embedding_scores(evaluate(predictions, Settings()), idf=False)
    for key in ("bertscore", "bertscore_precision", "bertscore_recall", "moverscore", "similarity"):
        assert scores.by_row(key) == pytest.approx([pair[key] for pair in pairs], abs=1e-4), key


def test_the_language_model_gives_the_reference_perplexities_and_pools_them():
    ready(language_models.language_model())
    pairs = [pair for pair in reference_pairs() if "perplexity" in pair]
    expected, tokens = (np.array([pair[key] for pair in pairs]) for key in ("perplexity", "tokens"))
    evaluation = evaluate(predictions_of(pairs), Settings())
    loss = model_scores.model_loss(evaluation)
    assert list(loss.columns["tokens"]) == list(tokens)
    assert loss.by_row() == pytest.approx(expected, rel=1e-4)
    assert loss.score() == pytest.approx(np.exp(np.average(np.log(expected), weights=tokens)), rel=1e-4)
    assert [token for token, _ in token_logprobs_of_row(evaluation, 4)] == ["Thanks", " again"]


def test_in_the_sample_a_negation_and_a_swap_outscore_a_paraphrase_on_every_metric():
    predictions = with_encoders(load(read_path(SAMPLES["translations"].path)))
    kinds, languages = (predictions.table.columns[name].texts() for name in ("kind", "language"))
    for evaluation in evaluate(predictions, Settings()).for_each_model():
        for key in (*OVERLAP_KEYS, *MODEL_KEYS):
            scores = summary_for(evaluation, CATALOGUE[key]).by_row(key)
            for language in ("English", "Chinese"):
                right = scores[(languages == language) & (kinds == "paraphrase")]
                wrong = scores[(languages == language) & np.isin(kinds, ["negation", "swap"])]
                assert wrong.min() > right.max(), (evaluation.model.name, key, language)
