"""A yes-or-no problem with scores: the examples, the visitor's own, and the two ways to move through one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from dashboard.display import formatting
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import Scale
from dashboard.display.thresholds import round_values, stop_values, threshold_text, track_ends
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.shape import Experiment, Material, Scene
from metrics import rules
from metrics.counts import Counts
from metrics.ranking import Ranking

COUNTABLE = 30
"""Up to this many rows are drawn as a dot each."""
STOPS = 100


@dataclass(frozen=True, eq=False)
class Scored:
    ranking: Ranking
    classes: tuple[str, ...] = ("negative", "positive")
    threshold: float = 0.5
    noun: str = "row"
    name: str = ""

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        return cls(evaluation.ranking, evaluation.classes, evaluation.threshold, name=evaluation.model.name)

    @property
    def total(self) -> float:
        return self.ranking.positives + self.ranking.negatives

    @cached_property
    def curves(self) -> Curves:
        return Curves.of(self.ranking, detail=150)

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.ranking)

    @cached_property
    def rows(self) -> list[tuple[float, bool]]:
        """Each row's score and truth, the highest first; none where there are too many to count."""
        ranking = self.ranking
        if self.total > COUNTABLE or (ranking.tp % 1).any() or (ranking.fp % 1).any():
            return []
        gains = zip(
            ranking.thresholds, np.diff(ranking.tp, prepend=0), np.diff(ranking.fp, prepend=0), strict=True
        )
        return [
            (float(score), truth) for score, tp, fp in gains for truth in [True] * int(tp) + [False] * int(fp)
        ]

    @cached_property
    def thresholds(self) -> list[float]:
        """The stops of a threshold slider, lowest first."""
        even = round_values(*track_ends(self.ranking), STOPS)
        return sorted({*stop_values(self.ranking, STOPS, [self.threshold, self.chosen("bep")]), *even})

    def chosen(self, rule: str) -> float:
        """The threshold that a rule picks, or the default one where it picks none."""
        threshold = rules.choose(self.ranking, rules.parse_rule(rule)).threshold
        return threshold if math.isfinite(threshold) else self.threshold

    def counted(self, rows: float) -> str:
        return formatting.counted(rows, self.noun)


def row_table(scored: Scored) -> list[list[object]]:
    """Rows that can be counted, as two lines."""
    return [
        ["Score", *(formatting.exact(score) for score, _ in scored.rows)],
        ["Truth", *("+" if truth else "−" for _, truth in scored.rows)],
    ]


def emails(scores: list[int]) -> Scored:
    spam = np.array([mark == "S" for mark in "SSSwSSwSwSwwwSwwwwww"])
    return Scored(Ranking.of(spam, np.array(scores) / 100), ("wanted", "spam"), noun="email")


EMAIL_SCORES = [98, 95, 90, 85, 80, 75, 70, 65, 60, 55, 45, 40, 35, 30, 25, 20, 15, 10, 5, 2]
EMAILS = emails(EMAIL_SCORES)
"""The synthetic sample "Twenty emails"."""
ABOUT_EMAILS = "A filter has scored twenty emails, and eight of them are spam."


def bell(rows: int, mean: float = 0, spread: float = 1) -> np.ndarray:
    """Evenly spaced quantiles of a normal distribution: a sample with no luck in it."""
    return np.array([NormalDist(mean, spread).inv_cdf((i + 0.5) / rows) for i in range(rows)])


def two_bells(
    mean: float, spread: float = 1, positives: int = 300, negatives: int = 600, name: str = ""
) -> Scored:
    """A synthetic model whose negatives score around 0 and whose positives score around `mean`."""
    scores = np.concatenate([bell(positives, mean, spread), bell(negatives)])
    return Scored(Ranking.of(np.arange(len(scores)) < positives, scores), threshold=mean / 2, name=name)


def honest(chances: np.ndarray, rows: np.ndarray) -> Ranking:
    """So many rows at each probability, lowest first, of which exactly that share is positive."""
    positive = (chances * rows).round()
    return Ranking(chances[::-1], np.cumsum(positive[::-1]), np.cumsum((rows - positive)[::-1]))


def drawn_scores(
    ranking: Ranking, positives: int, negatives: int, random: np.random.Generator
) -> list[np.ndarray]:
    """The scores of so many positive and so many negative rows, drawn at random with replacement."""

    def draw(running: np.ndarray, rows: int) -> np.ndarray:
        # In the counts' own type, or the search would first convert all of them.
        places = (random.random(rows) * running[-1]).astype(running.dtype)
        return ranking.thresholds[np.searchsorted(running, places, "right")]

    return [draw(ranking.tp, positives), draw(ranking.fp, negatives)]


def drawn_sample(population: Ranking, size: int, random: np.random.Generator) -> Ranking:
    """So many rows, drawn with the population's class ratio and at least one of each class."""
    share = population.positives / (population.positives + population.negatives)
    positives = min(max(round(size * share), 1), size - 1)
    scores = drawn_scores(population, positives, size - positives, random)
    return Ranking.of(np.arange(size) < positives, np.concatenate(scores))


def scored_models(evaluation: Evaluation) -> list[Scored]:
    """The model on show and then the others, where each has scores for rows of both classes."""
    if not evaluation.has_threshold:
        return []
    others = (
        each for each in evaluation.for_each_model() if each.has_scores and each.model is not evaluation.model
    )
    found = [Scored.of(each) for each in [evaluation, *others][:2]]
    return found if found[0].ranking.positives and found[0].ranking.negatives else []


SCORES = Material(
    "two classes with rows of both, and a column of scores",
    "churn",
    lambda evaluation: next(iter(scored_models(evaluation)), None),
)


def by_threshold(scored: Scored, scene: Callable[[float], Scene], jumps: Mapping[str, float]) -> Experiment:
    return Experiment(
        "Threshold",
        scored.thresholds,
        scored.threshold,
        scene,
        lambda threshold: threshold_text(scored.ranking, threshold),
        scored.scale.place,
        jumps,
        filled="right",
    )


def down_the_ranking(
    scored: Scored, scene: Callable[[Counts], Scene], jumps: Mapping[str, str]
) -> Experiment:
    """The control is the number of rows flagged, from the top. `jumps` gives each button a threshold rule."""
    ranking = scored.ranking
    named = {label: ranking.counts_at(scored.chosen(rule)) for label, rule in jumps.items()}
    passed = [*map(ranking.counts_at, scored.thresholds), ranking.counts_at(-math.inf), *named.values()]
    counts = {float(each.flagged): each for each in passed}
    counts[0] = Counts(0, 0, ranking.positives, ranking.negatives)
    return Experiment(
        f"{scored.noun.capitalize()}s flagged",
        sorted(counts),
        min(counts, key=lambda flagged: abs(flagged - 0.625 * ranking.positives)),
        lambda flagged: scene(counts[flagged]),
        jumps={label: each.flagged for label, each in named.items()},
    )
