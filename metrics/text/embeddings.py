"""Embedding similarity, BERTScore and MoverScore. Each text is an array with one embedding per token."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import reject_masked
from metrics.text.inputs import check_choice, checked_weight
from metrics.text.summary import TextSummary, harmonic_mean
from metrics.undefined import Undefined, ratio

NO_WEIGHT = "all tokens of a text have zero weight"


@dataclass(frozen=True, eq=False, kw_only=True)
class EmbeddingScores(TextSummary):
    """Per-row scores from a pretrained model, in columns named by catalogue key."""

    why_missing: str = NO_WEIGHT
    family_settings: Mapping[str, str] = field(default_factory=dict)
    """The settings that apply to only one family of metrics, by the first word of its keys."""

    def signature(self, key: str) -> str:
        return "|".join(filter(None, [super().signature(key), self.family_settings.get(key.split("_")[0])]))


@dataclass(frozen=True, eq=False)
class BertScore:
    precision: float
    recall: float
    f: float
    cosines: np.ndarray
    """The cosine similarities, with reference tokens as rows and candidate tokens as columns."""

    @property
    def best_for_reference(self) -> np.ndarray:
        """The index of the candidate token matched to each reference token. These determine recall."""
        return self.cosines.argmax(axis=1)

    @property
    def best_for_candidate(self) -> np.ndarray:
        """The index of the reference token matched to each candidate token. These determine precision."""
        return self.cosines.argmax(axis=0)


@dataclass(frozen=True, eq=False)
class Transport:
    """An optimal transport plan from reference tokens to candidate tokens, and their distances."""

    plan: np.ndarray
    distances: np.ndarray

    @property
    def cost(self) -> float:
        return float((self.plan * self.distances).sum())

    @property
    def score(self) -> float:
        return 1 / (1 + self.cost)


def embedding_similarity(reference: ArrayLike, candidate: ArrayLike, *, method: str = "cosine") -> float:
    """Compute the similarity of the mean token embeddings of two texts.

    Parameters
    ----------
    reference : array-like of shape (n_reference_tokens, n_dimensions)
        The embedding of each token of the reference, from any model.
    candidate : array-like of shape (n_candidate_tokens, n_dimensions)
        The embedding of each token of the generated text, from the same model.
    method : {"cosine", "pearson"}, default="cosine"
        Whether to use cosine similarity or Pearson correlation.

    Returns
    -------
    float
        A similarity from -1 to 1. It is undefined if a mean embedding is zero or, for "pearson", constant.

    Examples
    --------
    >>> from metrics import embedding_similarity
    >>> round(embedding_similarity([[1, 0], [0, 1]], [[1, 0]]), 3)
    0.707
    """
    check_choice("method", method, ("cosine", "pearson"))
    first, second = (vectors.mean(axis=0) for vectors in _checked_vectors(reference, candidate))
    if method == "pearson":
        if not (np.ptp(first) and np.ptp(second)):
            return Undefined("a text's mean embedding is constant")
        first, second = first - first.mean(), second - second.mean()
    if not (norms := np.linalg.norm(first) * np.linalg.norm(second)):
        return Undefined("a text's mean embedding is zero")
    return float(np.clip(first @ second / norms, -1, 1))


def token_cosines(reference: ArrayLike, candidate: ArrayLike) -> np.ndarray:
    """Return the cosine similarity of each reference token (rows) with each candidate token (columns)."""
    first, second = _checked_vectors(reference, candidate)
    norms = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    if not norms.all():
        raise ValueError("A token's embedding is all zeros, so its cosine is undefined. Remove padding.")
    return np.clip(first @ second.T / norms, -1, 1)


def token_distances(reference: ArrayLike, candidate: ArrayLike) -> np.ndarray:
    """Return the Euclidean distances between the L2-normalised token embeddings."""
    squared = 2 - 2 * token_cosines(reference, candidate)
    # The square root would magnify rounding error, giving a token a non-zero distance from itself.
    return np.sqrt(np.where(squared < 1e-13, 0.0, squared))


def bertscore(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> BertScore:
    """Compute BERTScore by matching each token to the most similar token in the other text.

    A token with zero weight, such as a start or end token, is excluded from the mean but can still be
    matched.

    Parameters
    ----------
    reference : array-like of shape (n_reference_tokens, n_dimensions)
        The embedding of each token of the reference, from any model.
    candidate : array-like of shape (n_candidate_tokens, n_dimensions)
        The embedding of each token of the generated text, from the same model.
    reference_weight : array-like of shape (n_reference_tokens,), default=None
        Non-negative weights for the reference tokens, such as IDF weights.
    candidate_weight : array-like of shape (n_candidate_tokens,), default=None
        Non-negative weights for the candidate tokens.

    Returns
    -------
    BertScore
        The `precision`, `recall` and `f` (F1) scores, and the matrix of `cosines` between tokens.

    Examples
    --------
    >>> from metrics import bertscore
    >>> score = bertscore([[1, 0], [0, 1]], [[1, 0]])
    >>> score.precision, score.recall
    (1.0, 0.5)
    """
    cosines = token_cosines(reference, candidate)
    reference_weights, candidate_weights = _token_weights(cosines, reference_weight, candidate_weight)
    return BertScore(
        *mean_matches(cosines.max(axis=1), cosines.max(axis=0), reference_weights, candidate_weights), cosines
    )


def mean_matches(
    reference_best: np.ndarray,
    candidate_best: np.ndarray,
    reference_weight: np.ndarray,
    candidate_weight: np.ndarray,
) -> tuple[float, float, float]:
    """Return BERTScore precision, recall and F1 from each token's highest cosine similarity."""
    recall = ratio(float(reference_weight @ reference_best), reference_weight.sum(), if_empty=NO_WEIGHT)
    precision = ratio(float(candidate_weight @ candidate_best), candidate_weight.sum(), if_empty=NO_WEIGHT)
    f = float(harmonic_mean(np.array(precision), np.array(recall)))
    return precision, recall, Undefined(NO_WEIGHT) if math.isnan(f) else f


def inverse_document_frequency(references: Iterable[Iterable[Hashable]]) -> Callable[[Hashable], float]:
    """Return BERTScore's IDF function: log((references + 1) / (references containing the token + 1))."""
    distinct = [set(tokens) for tokens in references]
    n_texts, document_frequency = len(distinct), Counter(token for tokens in distinct for token in tokens)
    return lambda token: math.log((n_texts + 1) / (document_frequency[token] + 1))


def optimal_transport(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> Transport | None:
    """Solve the optimal transport between two texts exactly. Return None if either has zero weight."""
    try:
        import ot
    except ImportError as error:
        raise ImportError(
            "MoverScore needs an optimal transport solver. Install it with: pip install POT"
        ) from error

    distances = token_distances(reference, candidate)
    reference_weights, candidate_weights = _token_weights(distances, reference_weight, candidate_weight)
    if not (reference_weights.any() and candidate_weights.any()):
        return None
    plan = ot.emd(
        reference_weights / reference_weights.sum(),
        candidate_weights / candidate_weights.sum(),
        distances,
        numItermax=100_000_000,
    )
    return Transport(plan, distances)


def moverscore(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> float:
    """Compute MoverScore v2 with unigrams: 1 / (1 + the earth mover's distance between two texts).

    This requires the optimal transport package POT.

    Parameters
    ----------
    reference : array-like of shape (n_reference_tokens, n_dimensions)
        The embedding of each token of the reference, from any model.
    candidate : array-like of shape (n_candidate_tokens, n_dimensions)
        The embedding of each token of the generated text, from the same model.
    reference_weight : array-like of shape (n_reference_tokens,), default=None
        Non-negative weights for the reference tokens, such as IDF weights.
    candidate_weight : array-like of shape (n_candidate_tokens,), default=None
        Non-negative weights for the candidate tokens.

    Returns
    -------
    float
        A score of at most 1. It is undefined if all tokens of a text have zero weight.

    Examples
    --------
    >>> from metrics import moverscore
    >>> moverscore([[1, 0], [-1, 0]], [[1, 0]])  # Half of the weight moves a distance of 2.
    0.5
    """
    transport = optimal_transport(
        reference, candidate, reference_weight=reference_weight, candidate_weight=candidate_weight
    )
    return Undefined(NO_WEIGHT) if transport is None else transport.score


def _checked_vectors(reference: ArrayLike, candidate: ArrayLike) -> list[np.ndarray]:
    checked = []
    for name, embeddings in (("reference", reference), ("candidate", candidate)):
        reject_masked(embeddings, name)
        try:
            vectors = np.atleast_2d(np.asarray(embeddings, dtype=np.float64))
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be an array of numbers, with one vector per token.") from None
        if vectors.ndim != 2 or not vectors.size:
            raise ValueError(f"{name} must have one vector per token, but its shape is {vectors.shape}.")
        if not np.isfinite(vectors).all():
            raise ValueError(f"{name} has a missing or infinite value. Embed that text again.")
        checked.append(vectors)
    if checked[0].shape[1] != checked[1].shape[1]:
        raise ValueError(
            f"The reference's vectors have {checked[0].shape[1]} dimensions and the candidate's have "
            f"{checked[1].shape[1]}. Embed both texts with the same model."
        )
    return checked


def _token_weights(
    pairs: np.ndarray, reference_weight: ArrayLike | None, candidate_weight: ArrayLike | None
) -> list[np.ndarray]:
    arguments = {"reference_weight": reference_weight, "candidate_weight": candidate_weight}
    return [
        np.ones(tokens) if weight is None else checked_weight(weight, tokens, name)
        for (name, weight), tokens in zip(arguments.items(), pairs.shape, strict=True)
    ]
