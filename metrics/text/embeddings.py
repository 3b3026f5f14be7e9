"""Similarity, BERTScore and MoverScore of two texts, each an array with one vector for each token."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import refuse_masked
from metrics.text.inputs import check_choice, checked_weight
from metrics.text.summary import TextSummary, harmonic_mean
from metrics.undefined import Undefined, ratio

NO_WEIGHT = "all tokens of a text have zero weight"


@dataclass(frozen=True, eq=False, kw_only=True)
class EmbeddingScores(TextSummary):
    """Each row's scores from a pretrained model, in columns named by catalogue key."""

    why_missing: str = NO_WEIGHT
    own_settings: Mapping[str, str] = field(default_factory=dict)
    """The settings that only one family has, by the first word of its keys."""

    def signature(self, key: str) -> str:
        return "|".join(filter(None, [super().signature(key), self.own_settings.get(key.split("_")[0])]))


@dataclass(frozen=True, eq=False)
class BertScore:
    precision: float
    recall: float
    f: float
    cosines: np.ndarray
    """A row for each token of the reference, and a column for each token of the candidate."""

    @property
    def best_for_reference(self) -> np.ndarray:
        """The candidate's token that each of the reference's is matched with. These make the recall."""
        return self.cosines.argmax(axis=1)

    @property
    def best_for_candidate(self) -> np.ndarray:
        """The reference's token that each of the candidate's is matched with. These make the precision."""
        return self.cosines.argmax(axis=0)


@dataclass(frozen=True, eq=False)
class Transport:
    """How much weight goes from each token of the reference to each of the candidate, and how far."""

    plan: np.ndarray
    distances: np.ndarray

    @property
    def cost(self) -> float:
        return float((self.plan * self.distances).sum())

    @property
    def score(self) -> float:
        return 1 / (1 + self.cost)


def embedding_similarity(reference: ArrayLike, candidate: ArrayLike, *, method: str = "cosine") -> float:
    """The cosine of the two texts' mean vectors, or with `method="pearson"` their correlation."""
    check_choice("method", method, ("cosine", "pearson"))
    first, second = (vectors.mean(axis=0) for vectors in _checked_vectors(reference, candidate))
    if method == "pearson":
        if not (np.ptp(first) and np.ptp(second)):
            return Undefined("a text's mean embedding is constant")
        first, second = first - first.mean(), second - second.mean()
    if not (lengths := np.linalg.norm(first) * np.linalg.norm(second)):
        return Undefined("a text's mean embedding is zero")
    return float(np.clip(first @ second / lengths, -1, 1))


def token_cosines(reference: ArrayLike, candidate: ArrayLike) -> np.ndarray:
    """The cosine of every token of the reference (rows) with every token of the candidate (columns)."""
    first, second = _checked_vectors(reference, candidate)
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    if not lengths.all():
        raise ValueError("A token's embedding is all zeros, so its cosine is undefined. Remove padding.")
    return np.clip(first @ second.T / lengths, -1, 1)


def token_distances(reference: ArrayLike, candidate: ArrayLike) -> np.ndarray:
    """The Euclidean distances between the tokens, once each vector is scaled to length 1."""
    squared = 2 - 2 * token_cosines(reference, candidate)
    # The root would blow a rounding error up, and leave a token at some distance from itself.
    return np.sqrt(np.where(squared < 1e-13, 0.0, squared))


def bertscore(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> BertScore:
    """Match each token with the most similar one in the other text, and average the cosines.

    A token of weight 0, such as the start or end token, adds nothing itself but can be matched.
    """
    cosines = token_cosines(reference, candidate)
    offered, written = _token_weights(cosines, reference_weight, candidate_weight)
    return BertScore(*mean_matches(cosines.max(axis=1), cosines.max(axis=0), offered, written), cosines)


def mean_matches(
    reference_best: np.ndarray,
    candidate_best: np.ndarray,
    reference_weight: np.ndarray,
    candidate_weight: np.ndarray,
) -> tuple[float, float, float]:
    """BERTScore's precision, recall and F from each token's best cosine, which is all that need be kept."""
    recall = ratio(float(reference_weight @ reference_best), reference_weight.sum(), if_empty=NO_WEIGHT)
    precision = ratio(float(candidate_weight @ candidate_best), candidate_weight.sum(), if_empty=NO_WEIGHT)
    f = float(harmonic_mean(np.array(precision), np.array(recall)))
    return precision, recall, Undefined(NO_WEIGHT) if math.isnan(f) else f


def inverse_document_frequency(references: Iterable[Iterable[Hashable]]) -> Callable[[Hashable], float]:
    """BERTScore's weight for a token: log((references + 1) / (references that hold it + 1))."""
    distinct = [set(tokens) for tokens in references]
    texts, holding = len(distinct), Counter(token for tokens in distinct for token in tokens)
    return lambda token: math.log((texts + 1) / (holding[token] + 1))


def cheapest_transport(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> Transport | None:
    """The exact cheapest way to move one text's weight onto the other's; None if either has none."""
    try:
        import ot
    except ImportError as error:
        raise ImportError(
            "MoverScore needs an optimal transport solver. Install it with: pip install POT"
        ) from error

    distances = token_distances(reference, candidate)
    offered, written = _token_weights(distances, reference_weight, candidate_weight)
    if not (offered.any() and written.any()):
        return None
    plan = ot.emd(offered / offered.sum(), written / written.sum(), distances, numItermax=100_000_000)
    return Transport(plan, distances)


def moverscore(
    reference: ArrayLike,
    candidate: ArrayLike,
    *,
    reference_weight: ArrayLike | None = None,
    candidate_weight: ArrayLike | None = None,
) -> float:
    """MoverScore v2, unigram: 1 / (1 + the cost of the cheapest transport). Needs POT."""
    transport = cheapest_transport(
        reference, candidate, reference_weight=reference_weight, candidate_weight=candidate_weight
    )
    return Undefined(NO_WEIGHT) if transport is None else transport.score


def _checked_vectors(reference: ArrayLike, candidate: ArrayLike) -> list[np.ndarray]:
    checked = []
    for name, given in (("reference", reference), ("candidate", candidate)):
        refuse_masked(given, name)
        try:
            vectors = np.atleast_2d(np.asarray(given, dtype=np.float64))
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
    given = {"reference_weight": reference_weight, "candidate_weight": candidate_weight}
    return [
        np.ones(tokens) if weight is None else checked_weight(weight, tokens, name)
        for (name, weight), tokens in zip(given.items(), pairs.shape, strict=True)
    ]
