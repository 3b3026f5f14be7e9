"""Metrics for generated text: overlap with references, perplexity, and closeness of embeddings."""

from metrics.text.bleu import (
    BleuCounts,
    ExactMatches,
    bleu_counts,
    bleu_score,
    exact_match_score,
    exact_matches,
    sentence_bleu,
)
from metrics.text.embeddings import (
    EmbeddingScores,
    Transport,
    bertscore,
    embedding_similarity,
    inverse_document_frequency,
    moverscore,
    optimal_transport,
    token_distances,
)
from metrics.text.explain import ngram_overlap, rouge_overlap
from metrics.text.inputs import TextTooLong
from metrics.text.likelihood import TokenLoss, perplexity, perplexity_from_loss, summed_loss, token_loss
from metrics.text.rouge import RougeScores, rouge_score, rouge_scores
from metrics.text.summary import TextSummary

__all__ = [
    "BleuCounts",
    "EmbeddingScores",
    "ExactMatches",
    "RougeScores",
    "TextSummary",
    "TextTooLong",
    "TokenLoss",
    "Transport",
    "bertscore",
    "bleu_counts",
    "bleu_score",
    "embedding_similarity",
    "exact_match_score",
    "exact_matches",
    "inverse_document_frequency",
    "moverscore",
    "ngram_overlap",
    "optimal_transport",
    "perplexity",
    "perplexity_from_loss",
    "rouge_overlap",
    "rouge_score",
    "rouge_scores",
    "sentence_bleu",
    "summed_loss",
    "token_distances",
    "token_loss",
]
