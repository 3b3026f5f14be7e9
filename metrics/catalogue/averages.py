"""Catalogue records for the macro, micro, weighted and per-sample averages of each rate."""

from collections.abc import Callable
from typing import Any, NamedTuple

from metrics import class_counts, counts, multilabel
from metrics.catalogue.record import Metric, TaskName
from metrics.contingency import Contingency
from metrics.counts import Counts
from metrics.multilabel import LabelSets


class _Base(NamedTuple):
    name: str
    chinese: str
    rate: class_counts.Rate


class _Average(NamedTuple):
    """The text for one kind of average. In each template, {} stands for the metric's name."""

    name: str
    chinese: str
    formula: str
    meaning: str
    use: str
    pitfall: str
    tasks: tuple[TaskName, ...]


_BASES = {
    "f1": _Base("F1", " F1", class_counts.F1),
    "precision": _Base("precision", "精确率", class_counts.PRECISION),
    "recall": _Base("recall", "召回率", class_counts.RECALL),
    "jaccard": _Base("Jaccard", "杰卡德系数", class_counts.JACCARD),
}

_AVERAGES = {
    "macro": _Average(
        name="Macro {}",
        chinese="宏平均{}",
        formula="unweighted mean of the per-class {}",
        meaning="The unweighted mean of the per-class {}: every class counts equally.",
        use="When rare classes matter as much as common ones.",
        pitfall="A class with few rows makes it noisy, and a class whose {} is undefined counts as 0.",
        tasks=("binary", "multiclass", "multilabel"),
    ),
    "micro": _Average(
        name="Micro {}",
        chinese="微平均{}",
        formula="{} computed from TP, FP and FN summed over the classes",
        meaning="The {} computed from counts pooled over all classes: every prediction counts equally.",
        use="When every prediction matters equally, regardless of its class.",
        pitfall=(
            "Common classes dominate it. With exactly one class per row, it carries the same information as "
            "accuracy."
        ),
        tasks=("multiclass", "multilabel"),
    ),
    "weighted": _Average(
        name="Weighted {}",
        chinese="加权平均{}",
        formula="Σ (class support × class {}) / Σ class support",
        meaning="The mean of the per-class {}, weighted by support (the number of true rows in each class).",
        use="When classes matter in proportion to their size.",
        pitfall="Poor performance on a rare class barely changes it.",
        tasks=("binary", "multiclass", "multilabel"),
    ),
    "samples": _Average(
        name="Per-sample {}",
        chinese="样本平均{}",
        formula="mean of the per-row {}",
        meaning="The {} of each row's set of labels, averaged over the rows.",
        use="When users see each row's labels together as a set.",
        pitfall="A row with no true and no predicted labels scores 1, so many such rows inflate it.",
        tasks=("multilabel",),
    ),
}

_HEADLINES: dict[str, tuple[TaskName, ...]] = {
    "f1_macro": ("multiclass", "multilabel"),
    "f1_micro": ("multilabel",),
    "f1_weighted": ("multiclass",),
}


_SUMMARIES = {"binary": Counts, "multiclass": Contingency, "multilabel": LabelSets}


def _metric_function(task: TaskName, metric: str, average: str) -> Callable[[Any], float]:
    rate = _BASES[metric].rate
    if task == "binary":
        return getattr(counts, f"{metric}_{average}")
    if average == "samples":
        return lambda sets: multilabel.per_sample(sets, rate)
    average_function = getattr(class_counts, average)
    return lambda summary: average_function(summary.class_counts, rate)


def _record(metric: str, average: str) -> Metric:
    key, base, texts = f"{metric}_{average}", _BASES[metric], _AVERAGES[average]
    tasks = ("multilabel",) if metric == "jaccard" else texts.tasks
    chance = "1 / (2k − 1)" if metric == "jaccard" else "1 / k"
    return Metric(
        key=key,
        name=texts.name.format(base.name),
        chinese=texts.chinese.format(base.chinese),
        formula=texts.formula.format(base.name),
        range=(0, 1),
        direction="higher",
        unit="share",
        meaning=texts.meaning.format(base.name),
        use=texts.use,
        pitfall=texts.pitfall.format(base.name),
        chance=f"Depends on the class sizes. About {chance} for k balanced classes and one label per row.",
        tasks=tasks,
        reads={_SUMMARIES[task]: _metric_function(task, metric, average) for task in tasks},
        lesson="averages",
        aliases=(f"{average}-averaged {base.name}",),
        headline=_HEADLINES.get(key, ()),
    )


RECORDS = tuple(_record(metric, average) for metric in _BASES for average in _AVERAGES)
