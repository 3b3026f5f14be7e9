"""A yes-or-no problem with scores, and the two ways to move through one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dashboard.display import formatting
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import Scale
from dashboard.display.thresholds import round_values, stop_values, threshold_text, track_ends
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Scene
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
        if ranking.total > COUNTABLE or (ranking.tp % 1).any() or (ranking.fp % 1).any():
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
        return sorted({*stop_values(self.ranking, STOPS, [self.threshold, self.threshold_for("bep")]), *even})

    def threshold_for(self, rule: str) -> float:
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


def scored_models(evaluation: Evaluation) -> list[Scored]:
    """The model on show and then the others, where each has scores for rows of both classes."""
    if not evaluation.has_threshold:
        return []
    others = (
        each for each in evaluation.for_each_model() if each.has_scores and each.model is not evaluation.model
    )
    found = [Scored.of(each) for each in [evaluation, *others][:2]]
    return found if found[0].ranking.positives and found[0].ranking.negatives else []


SCORES = DataRequirement(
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
    named = {label: ranking.counts_at(scored.threshold_for(rule)) for label, rule in jumps.items()}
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
