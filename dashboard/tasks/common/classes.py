"""What multiclass and multilabel share: a ranking for each class, and why the averages differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import json_number
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.tasks.binary.evaluation import scores_of
from metrics import class_counts
from metrics.class_counts import F1, PRECISION, RECALL, ClassCounts
from metrics.class_rankings import ClassRankings
from metrics.ranking import average_precision, break_even, roc_auc

WELL_UNDER = 0.03
"""A gap between macro and micro F1 that is worth explaining."""
MOST_NAMED = 3
MOST_DRAWN = 12
RATES = {"precision": PRECISION, "recall": RECALL, "f1": F1}
RANKED = {
    "roc_auc": roc_auc,
    "average_precision": average_precision,
    "bep": lambda ranking: break_even(ranking).value,
}


def noun(predictions: Predictions) -> tuple[str, str]:
    """What one of `classes` is called, and what several are."""
    return ("label", "labels") if predictions.task == "multilabel" else ("class", "classes")


def quoted(names: Sequence[str], positions: Sequence[int] | np.ndarray, most: int = 5) -> str:
    return phrases.listed([f"“{phrases.clipped(names[i], 40)}”" for i in positions], most)


@cached
def rankings_of(predictions: Predictions, model: Model) -> ClassRankings:
    return ClassRankings.of(predictions.truth, scores_of(model), predictions.sample_weight)


@cached
def ranked_values(predictions: Predictions, model: Model) -> dict[str, list[float]]:
    """For each key of `RANKED`, every class's value against the rest."""
    rankings = rankings_of(predictions, model).rankings
    return {key: [metric(ranking) for ranking in rankings] for key, metric in RANKED.items()}


def largest_classes(counts: ClassCounts, opened: int | None = None) -> tuple[int, ...]:
    """As many classes as a chart can tell apart: the largest, and the one that is open."""
    # Rounded, or sums of weights could swap two equal classes as a threshold moves.
    largest = np.argsort(-counts.positives.astype(np.float32), kind="stable")[:MOST_DRAWN]
    shown = sorted(largest.tolist())
    return (*shown, *([] if opened is None or opened in shown else [opened]))


@dataclass(frozen=True)
class Gap:
    """Macro F1 beside micro F1, and the classes that pull the lower one down, the most to blame first."""

    macro: float
    micro: float
    culprits: tuple[int, ...]


def gap_of(counts: ClassCounts) -> Gap:
    macro, micro = class_counts.macro(counts, F1), class_counts.micro(counts, F1)
    if not abs(macro - micro) >= WELL_UNDER:
        return Gap(macro, micro, ())
    # Both are means of the same F1s: macro gives each an equal say, and micro a say by its size.
    sizes = counts.positives + counts.flagged
    extra_say = (counts.present / counts.present.sum() - sizes / sizes.sum()) * np.sign(micro - macro)
    shortfall = max(macro, micro) - class_counts.per_class(counts, F1, 0)
    pull = np.maximum(extra_say, 0) * np.maximum(shortfall, 0)
    worst = np.argsort(-pull, kind="stable")
    return Gap(macro, micro, tuple(worst[pull[worst] > pull.max() / 5].tolist()))


def diagnosis(predictions: Predictions, counts: ClassCounts) -> str:
    """Why macro and micro F1 differ, in a sentence or two."""
    gap, (one, many) = gap_of(counts), noun(predictions)
    if np.isnan(gap.macro):
        return ""
    macro, micro = (f"F1 ({formatting.number(value)})" for value in (gap.macro, gap.micro))
    if not gap.culprits:
        return f"Macro {macro} and micro {micro} are close: small and large {many} do about as well."
    f1 = class_counts.per_class(counts, F1, 0)
    named = [
        f"{quoted(predictions.classes, [i])} "
        f"(F1 {formatting.number(f1[i])}, {formatting.counted(counts.positives[i].item())})"
        for i in gap.culprits
    ]
    who = f"{one if len(named) == 1 else many} {phrases.listed(named, MOST_NAMED)}"
    if gap.macro < gap.micro:
        return f"Macro {macro} is well under micro {micro}. It is pulled down by the small {who}."
    return f"Micro {micro} is well under macro {macro}. It is pulled down by the large {who}."


def absent_notes(predictions: Predictions, counts: ClassCounts, has_scores: bool) -> list[Note]:
    """Names the classes that an average counts as 0, or leaves out."""
    true, flagged = counts.positives > 0, counts.flagged > 0
    left_out = " Mean AUC and mAP leave out what is never true." if has_scores else ""
    kinds = [
        (
            ~true & flagged,
            "Predicted but never true: {}. Recall is undefined there, and macro averages count it as 0."
            + left_out,
        ),
        (
            true & ~flagged,
            "True but never predicted: {}. Precision is undefined there, and averages count it as 0.",
        ),
        (~true & ~flagged, "Never true and never predicted, and so left out of the averages: {}."),
        (has_scores & true & (counts.fp + counts.tn == 0), "True in every row, and so without an AUC: {}."),
    ]
    return [
        Note(text.format(quoted(predictions.classes, np.flatnonzero(which))))
        for which, text in kinds
        if which.any()
    ]


def class_values(predictions: Predictions, model: Model, counts: ClassCounts) -> dict[str, list[float]]:
    """By key, a value for each class: its support, its rates and, with scores, those of `RANKED`."""
    rates = {key: class_counts.per_class(counts, rate).tolist() for key, rate in RATES.items()}
    ranked = {} if model.scores is None else ranked_values(predictions, model)
    return {"support": counts.positives.tolist(), **rates, **ranked}


def class_details(predictions: Predictions, model: Model, counts: ClassCounts) -> dict[str, Any]:
    """Each class's values by its name, for JSON."""
    found = class_values(predictions, model, counts)
    return {
        name: {key: json_number(values[i]) for key, values in found.items()}
        for i, name in enumerate(predictions.classes)
    }
