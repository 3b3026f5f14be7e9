"""Precision, recall, F1 and Jaccard, each averaged in each way. A record is a metric joined to an average."""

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
    """Wording in which {} stands for the metric's name."""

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
        formula="mean of each class's {}",
        meaning="The mean {} of the classes, with every class counting the same.",
        use="When small classes matter as much as large ones.",
        pitfall="A class of a few rows can swing it, and a class whose {} is undefined counts as 0.",
        tasks=("binary", "multiclass", "multilabel"),
    ),
    "micro": _Average(
        name="Micro {}",
        chinese="微平均{}",
        formula="{} of TP, FP and FN summed over the classes",
        meaning="The {} of all the decisions pooled, with every decision counting the same.",
        use="When every decision matters equally, whatever its class.",
        pitfall="Large classes decide it. Where each row has exactly one class, it adds nothing to accuracy.",
        tasks=("multiclass", "multilabel"),
    ),
    "weighted": _Average(
        name="Weighted {}",
        chinese="加权平均{}",
        formula="Σ (class's true rows × its {}) / Σ true rows",
        meaning="The mean {} of the classes, each counting as much as its true rows.",
        use="When classes matter in proportion to their size.",
        pitfall="A small class can fail outright and hardly move it.",
        tasks=("binary", "multiclass", "multilabel"),
    ),
    "samples": _Average(
        name="Per-sample {}",
        chinese="样本平均{}",
        formula="mean of each row's {} over its labels",
        meaning="The mean {} of the rows, each judged on its own set of labels.",
        use="When each row's set of labels is what a user sees.",
        pitfall="A row with no true and no predicted label scores 1, so many empty rows lift it.",
        tasks=("multilabel",),
    ),
}

_HEADLINES: dict[str, tuple[TaskName, ...]] = {
    "f1_macro": ("multiclass", "multilabel"),
    "f1_micro": ("multilabel",),
    "f1_weighted": ("multiclass",),
}


_SUMMARIES = {"binary": Counts, "multiclass": Contingency, "multilabel": LabelSets}


def _reader(task: TaskName, metric: str, average: str) -> Callable[[Any], float]:
    rate = _BASES[metric].rate
    if task == "binary":
        return getattr(counts, f"{metric}_{average}")
    if average == "samples":
        return lambda sets: multilabel.per_sample(sets, rate)
    over_classes = getattr(class_counts, average)
    return lambda summary: over_classes(summary.class_counts, rate)


def _record(metric: str, average: str) -> Metric:
    key, base, words = f"{metric}_{average}", _BASES[metric], _AVERAGES[average]
    tasks = ("multilabel",) if metric == "jaccard" else words.tasks
    chance = "1 / (2k − 1)" if metric == "jaccard" else "1 / k"
    return Metric(
        key=key,
        name=words.name.format(base.name),
        chinese=words.chinese.format(base.chinese),
        formula=words.formula.format(base.name),
        range=(0, 1),
        direction="higher",
        unit="share",
        meaning=words.meaning.format(base.name),
        use=words.use,
        pitfall=words.pitfall.format(base.name),
        chance=f"It depends on the class sizes. For k equal classes and one label a row, about {chance}.",
        tasks=tasks,
        reads={_SUMMARIES[task]: _reader(task, metric, average) for task in tasks},
        lesson="averages",
        aliases=(f"{average}-averaged {base.name}",),
        headline=_HEADLINES.get(key, ()),
    )


RECORDS = tuple(_record(metric, average) for metric in _BASES for average in _AVERAGES)
