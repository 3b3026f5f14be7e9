"""Synthetic yes-or-no problems, and random samples of any ranking."""

from statistics import NormalDist

import numpy as np

from dashboard.lessons.kit.scored import Scored
from metrics.ranking import Ranking


def emails(scores: list[int]) -> Scored:
    spam = np.array([mark == "S" for mark in "SSSwSSwSwSwwwSwwwwww"])
    return Scored(Ranking.of(spam, np.array(scores) / 100), ("wanted", "spam"), noun="email")


EMAIL_SCORES = [98, 95, 90, 85, 80, 75, 70, 65, 60, 55, 45, 40, 35, 30, 25, 20, 15, 10, 5, 2]
EMAILS = emails(EMAIL_SCORES)
"""The synthetic sample "Twenty emails"."""
ABOUT_EMAILS = "A filter has scored twenty emails, and eight of them are spam."


def normal_quantiles(rows: int, mean: float = 0, spread: float = 1) -> np.ndarray:
    """Evenly spaced quantiles of a normal distribution: a sample with no luck in it."""
    return np.array([NormalDist(mean, spread).inv_cdf((i + 0.5) / rows) for i in range(rows)])


def binormal(
    mean: float, spread: float = 1, positives: int = 300, negatives: int = 600, name: str = ""
) -> Scored:
    """A synthetic model whose negatives score around 0 and whose positives score around `mean`."""
    scores = np.concatenate([normal_quantiles(positives, mean, spread), normal_quantiles(negatives)])
    return Scored(Ranking.of(np.arange(len(scores)) < positives, scores), threshold=mean / 2, name=name)


def calibrated_ranking(chances: np.ndarray, rows: np.ndarray) -> Ranking:
    """So many rows at each probability, lowest first, of which exactly that share is positive."""
    positive = (chances * rows).round()
    return Ranking(chances[::-1], np.cumsum(positive[::-1]), np.cumsum((rows - positive)[::-1]))


def sample_scores(
    ranking: Ranking, positives: int, negatives: int, random: np.random.Generator
) -> list[np.ndarray]:
    """The scores of so many positive and so many negative rows, drawn at random with replacement."""

    def draw(running: np.ndarray, rows: int) -> np.ndarray:
        # In the counts' own type, or the search would first convert all of them.
        places = (random.random(rows) * running[-1]).astype(running.dtype)
        return ranking.thresholds[np.searchsorted(running, places, "right")]

    return [draw(ranking.tp, positives), draw(ranking.fp, negatives)]


def sample_ranking(population: Ranking, size: int, random: np.random.Generator) -> Ranking:
    """So many rows, drawn with the population's class ratio and at least one of each class."""
    share = population.positives / population.total
    positives = min(max(round(size * share), 1), size - 1)
    scores = sample_scores(population, positives, size - positives, random)
    return Ranking.of(np.arange(size) < positives, np.concatenate(scores))
