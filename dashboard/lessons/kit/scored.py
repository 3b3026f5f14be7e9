"""A binary classifier's scored rows, and two sliders over them: by threshold, and by the top k rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dashboard.display import formatting
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import Scale
from dashboard.display.thresholds import round_values, slider_range, stop_values, threshold_text
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Scene
from metrics import rules
from metrics.counts import Counts
from metrics.ranking import Ranking

MAX_DRAWN_ROWS = 30
"""Up to this many rows are drawn individually, as one dot each."""
SLIDER_STOPS = 100


@dataclass(frozen=True, eq=False)
class ScoredRows:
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
        """Each row's score and true label, by descending score. Empty if they cannot be drawn one by one."""
        ranking = self.ranking
        if ranking.total > MAX_DRAWN_ROWS or (ranking.tp % 1).any() or (ranking.fp % 1).any():
            return []
        per_score = zip(
            ranking.thresholds, np.diff(ranking.tp, prepend=0), np.diff(ranking.fp, prepend=0), strict=True
        )
        return [
            (float(score), truth)
            for score, positives, negatives in per_score
            for truth in [True] * int(positives) + [False] * int(negatives)
        ]

    @cached_property
    def thresholds(self) -> list[float]:
        """The values of a threshold slider, in ascending order."""
        evenly_spaced = round_values(*slider_range(self.ranking), SLIDER_STOPS)
        required = [self.threshold, self.threshold_for("bep")]
        return sorted({*stop_values(self.ranking, SLIDER_STOPS, required), *evenly_spaced})

    def threshold_for(self, rule: str) -> float:
        """Return the threshold that a rule selects, or the current threshold if it selects none."""
        threshold = rules.choose(self.ranking, rules.parse_rule(rule)).threshold
        return threshold if math.isfinite(threshold) else self.threshold

    def counted(self, rows: float) -> str:
        return formatting.counted(rows, self.noun)


def row_table(scored: ScoredRows) -> list[list[object]]:
    """Return a table with one line of scores and one of true labels."""
    return [
        ["Score", *(formatting.exact(score) for score, _ in scored.rows)],
        ["Label", *("+" if truth else "−" for _, truth in scored.rows)],
    ]


def scored_models(evaluation: Evaluation) -> list[ScoredRows]:
    """Return the selected model and the next one with scores, or nothing unless both classes are present."""
    if not evaluation.has_threshold:
        return []
    others = (
        other
        for other in evaluation.for_each_model()
        if other.has_scores and other.model is not evaluation.model
    )
    models = [*map(ScoredRows.of, [evaluation, *others][:2])]
    return models if models[0].ranking.positives and models[0].ranking.negatives else []


BINARY_SCORES = DataRequirement(
    "This step needs binary labels, with both classes present, and a column of scores.",
    "churn",
    lambda evaluation: next(iter(scored_models(evaluation)), None),
)


def threshold_experiment(
    scored: ScoredRows, scene: Callable[[float], Scene], shortcuts: Mapping[str, float]
) -> Experiment:
    return Experiment(
        "Threshold",
        scored.thresholds,
        scored.threshold,
        scene,
        lambda threshold: threshold_text(scored.ranking, threshold),
        scored.scale.place,
        shortcuts,
        filled="right",
    )


def top_k_experiment(
    scored: ScoredRows, scene: Callable[[Counts], Scene], shortcut_rules: Mapping[str, str]
) -> Experiment:
    """Return an experiment whose slider sets how many of the top-scoring rows are predicted positive."""
    ranking = scored.ranking
    shortcuts = {name: ranking.counts_at(scored.threshold_for(rule)) for name, rule in shortcut_rules.items()}
    stops = [*map(ranking.counts_at, scored.thresholds), ranking.counts_at(-math.inf), *shortcuts.values()]
    counts_by_k = {float(counts.flagged): counts for counts in stops}
    counts_by_k[0] = Counts(0, 0, ranking.positives, ranking.negatives)
    return Experiment(
        "Rows predicted positive",
        sorted(counts_by_k),
        min(counts_by_k, key=lambda k: abs(k - 0.625 * ranking.positives)),
        lambda k: scene(counts_by_k[k]),
        shortcuts={name: counts.flagged for name, counts in shortcuts.items()},
    )
