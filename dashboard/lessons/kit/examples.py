"""Synthetic binary classification problems, and random samples from a ranking."""

from statistics import NormalDist

import numpy as np

from dashboard.lessons.kit.scored import ScoredRows
from metrics.ranking import Ranking


def emails(percent_scores: list[int]) -> ScoredRows:
    is_spam = np.array([mark == "S" for mark in "SSS-SS-S-S---S------"])
    return ScoredRows(Ranking.of(is_spam, np.array(percent_scores) / 100), ("not spam", "spam"), noun="email")


EMAIL_SCORES = [98, 95, 90, 85, 80, 75, 70, 65, 60, 55, 45, 40, 35, 30, 25, 20, 15, 10, 5, 2]
EMAILS = emails(EMAIL_SCORES)
"""These are the rows of the synthetic sample "Twenty emails"."""
EMAILS_INTRO = "A spam filter has scored 20 emails, and 8 are spam (the positive class)."


def normal_quantiles(size: int, mean: float = 0, sd: float = 1) -> np.ndarray:
    """Return evenly spaced quantiles of a normal distribution, as a sample without sampling noise."""
    return np.array([NormalDist(mean, sd).inv_cdf((i + 0.5) / size) for i in range(size)])


def binormal(
    mean: float, sd: float = 1, positives: int = 300, negatives: int = 600, name: str = ""
) -> ScoredRows:
    """Return a synthetic model whose scores are N(mean, sd²) for positives and N(0, 1) for negatives."""
    scores = np.concatenate([normal_quantiles(positives, mean, sd), normal_quantiles(negatives)])
    return ScoredRows(Ranking.of(np.arange(len(scores)) < positives, scores), threshold=mean / 2, name=name)


def calibrated_ranking(probabilities: np.ndarray, sizes: np.ndarray) -> Ranking:
    """Return a perfectly calibrated ranking with `sizes[i]` rows at each of the ascending probabilities."""
    positives = (probabilities * sizes).round()
    return Ranking(probabilities[::-1], np.cumsum(positives[::-1]), np.cumsum((sizes - positives)[::-1]))


def sample_scores(
    ranking: Ranking, positives: int, negatives: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Draw scores with replacement, and return those of the positives and those of the negatives."""

    def draw(cumulative: np.ndarray, size: int) -> np.ndarray:
        # Match the counts' dtype, or searchsorted would first convert the whole array.
        ranks = (random.random(size) * cumulative[-1]).astype(cumulative.dtype)
        return ranking.thresholds[np.searchsorted(cumulative, ranks, "right")]

    return [draw(ranking.tp, positives), draw(ranking.fp, negatives)]


def sample_ranking(population: Ranking, size: int, random: np.random.Generator) -> Ranking:
    """Draw a stratified sample that has at least one row of each class."""
    prevalence = population.positives / population.total
    positives = min(max(round(size * prevalence), 1), size - 1)
    scores = sample_scores(population, positives, size - positives, random)
    return Ranking.of(np.arange(size) < positives, np.concatenate(scores))
