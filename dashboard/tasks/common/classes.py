"""What multiclass and multilabel share: a ranking for each class, and why the averages differ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.cautions import FEW_ROWS, class_sizes
from dashboard.evaluation.result import json_number
from dashboard.findings import Finding
from dashboard.settings import Settings
from metrics import class_counts
from metrics.class_counts import F1, PRECISION, RECALL, ClassCounts
from metrics.class_rankings import ClassRankings
from metrics.ranking import average_precision, break_even, roc_auc

WELL_UNDER = 0.03
"""A gap between macro and micro F1 that is worth explaining."""
FEW_OF_ONE_AMONG_MANY = 10
FEWEST_TO_FAIL = 5
MOST_NAMED = 3
MOST_DRAWN = 12
RATES = {"precision": PRECISION, "recall": RECALL, "f1": F1}
RANKED = {
    "roc_auc": roc_auc,
    "average_precision": average_precision,
    "bep": lambda ranking: break_even(ranking).value,
}


@cached
def ranked_values(evaluation: Evaluation) -> dict[str, list[float]]:
    """For each key of `RANKED`, every class's value against the rest."""
    rankings = evaluation.summary(ClassRankings).outlines
    return {key: [metric(ranking) for ranking in rankings] for key, metric in RANKED.items()}


def largest_classes(
    evaluation: Evaluation, counts: ClassCounts, opened: str | None = None
) -> tuple[int, ...]:
    """As many classes as a chart can tell apart: the largest, and the one that is open."""
    # Rounded, or sums of weights could swap two equal classes as a threshold moves.
    largest = sorted(np.argsort(-counts.positives.astype(np.float32), kind="stable")[:MOST_DRAWN].tolist())
    return tuple(dict.fromkeys([*largest, *([] if opened is None else [evaluation.classes.index(opened)])]))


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
    extra_say = (counts.averaged / counts.averaged.sum() - sizes / sizes.sum()) * np.sign(micro - macro)
    shortfall = max(macro, micro) - class_counts.per_class(counts, F1, 0)
    pull = np.maximum(extra_say, 0) * np.maximum(shortfall, 0)
    worst = np.argsort(-pull, kind="stable")
    return Gap(macro, micro, tuple(worst[pull[worst] > pull.max() / 5].tolist()))


def nouns(evaluation: Evaluation) -> tuple[str, str]:
    rest = evaluation.task.one_vs_rest
    assert rest is not None
    return rest.one, rest.many


def diagnosis(evaluation: Evaluation, counts: ClassCounts) -> str:
    """Why macro and micro F1 differ, in a sentence or two."""
    gap, (one, many) = gap_of(counts), nouns(evaluation)
    if np.isnan(gap.macro):
        return ""
    macro, micro = (f"F1 ({formatting.number(value)})" for value in (gap.macro, gap.micro))
    if not gap.culprits:
        return f"Macro {macro} and micro {micro} are close: small and large {many} do about as well."
    f1 = class_counts.per_class(counts, F1, 0)
    named = [
        f"{phrases.class_names(evaluation.classes, [i])} "
        f"(F1 {formatting.number(f1[i])}, {formatting.counted(counts.positives[i].item())})"
        for i in gap.culprits
    ]
    who = f"{one if len(named) == 1 else many} {phrases.listed(named, MOST_NAMED)}"
    if gap.macro < gap.micro:
        return f"Macro {macro} is well under micro {micro}. It is pulled down by the small {who}."
    return f"Micro {micro} is well under macro {macro}. It is pulled down by the large {who}."


def absent_classes(evaluation: Evaluation, counts: ClassCounts) -> Iterator[Finding]:
    """Names the classes that an average counts as 0, or leaves out."""
    true, flagged, has_scores = counts.positives > 0, counts.flagged > 0, evaluation.has_scores

    def names(which: np.ndarray) -> str:
        return phrases.class_names(evaluation.classes, np.flatnonzero(which))

    if found := names(~true & counts.averaged):
        text = (
            f"Predicted but never true: {found}. Recall is undefined there, and macro averages count it as 0."
        )
        left_out = " Mean AUC and mAP leave out what is never true." if has_scores else ""
        yield Finding.note("never-true", text + left_out)
    if found := names(true & ~flagged):
        text = f"True but never predicted: {found}. Precision is undefined there, and averages count it as 0."
        yield Finding.note("never-predicted", text)
    if found := names(~true & ~flagged):
        text = f"Never true and never predicted, and so left out of the averages: {found}."
        yield Finding.note("never-seen", text)
    if found := names(has_scores & true & (counts.fp + counts.tn == 0)):
        yield Finding.note("always-true", f"True in every row, and so without an AUC: {found}.")


def rare_classes(evaluation: Evaluation) -> Iterator[Finding]:
    sizes = class_sizes(evaluation.predictions)
    rare = np.flatnonzero((sizes > 0) & (sizes < FEW_OF_ONE_AMONG_MANY))
    if len(rare) and evaluation.predictions.size >= FEW_ROWS:
        names = phrases.class_names(evaluation.classes, rare, 3)
        text = (
            f"Fewer than {FEW_OF_ONE_AMONG_MANY} rows are truly {names}. "
            "One such row can move a macro average a long way."
        )
        yield Finding.warning("rare-classes", text)


def class_values(evaluation: Evaluation, counts: ClassCounts) -> dict[str, list[float]]:
    """By key, a value for each class: its support, its rates and, with scores, those of `RANKED`."""
    rates = {key: class_counts.per_class(counts, rate).tolist() for key, rate in RATES.items()}
    ranked = ranked_values(evaluation) if evaluation.has_scores else {}
    return {"support": counts.positives.tolist(), **rates, **ranked}


def class_details(evaluation: Evaluation, counts: ClassCounts) -> dict[str, Any]:
    """Each class's values by its name, for JSON."""
    found = class_values(evaluation, counts)
    return {
        name: {key: json_number(values[i]) for key, values in found.items()}
        for i, name in enumerate(evaluation.classes)
    }


def open_class(settings: Settings, name: str | None) -> Settings:
    """What a control that opens one class does. No name closes it."""
    return replace(settings, label=name or None)


def failing_classes(evaluation: Evaluation, counts: ClassCounts) -> Iterator[Finding]:
    """Those that it misses more often than not, which a result over all the rows hides."""
    sizes = class_sizes(evaluation.predictions)
    shares = {
        at: counts[at].tp / counts[at].positives
        for at in np.flatnonzero(sizes >= FEWEST_TO_FAIL).tolist()
        if counts[at].positives
    }
    if not (failing := sorted((at for at in shares if shares[at] < 0.5), key=shares.__getitem__)):
        return

    def record(at: int) -> str:
        weighted = evaluation.predictions.weight is not None
        times = f"{formatting.counted(counts[at].tp, 'time')} in {formatting.count(counts[at].positives)}"
        how = f"{formatting.percent(shares[at])} of the time" if weighted else times
        return f"{phrases.class_names(evaluation.classes, [at])} is recognised {how}"

    one, many = nouns(evaluation)
    which = formatting.counted(len(failing), one, many).replace("1 ", "one ", len(failing) == 1)
    which += ", of which these are the worst" * (len(failing) > 3)
    yield Finding.warning(
        "failing-class", f"It fails on {which}: {phrases.listed([*map(record, failing[:3])])}."
    )
