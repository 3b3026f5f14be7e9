"""Blocks that multiclass and multilabel share: the averages, the table of classes, and one class opened."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Download, Rows, Select, Sentence, Table
from dashboard.display.export import data_frame, to_csv
from dashboard.evaluation import Evaluation
from dashboard.tasks.common.classes import RATES, nouns, open_class
from metrics.catalogue import TaskName, for_task

MOST_IN_A_TABLE = 100
MOST_IN_ROWS = 1000
AVERAGES = {
    "macro": ("Macro", "Each class counts the same"),
    "micro": ("Micro", "Each decision counts the same"),
    "weighted": ("Weighted", "Each class counts by its true rows"),
    "samples": ("Per sample", "Each row counts the same"),
}
COLUMNS = {
    "support": "Support",
    "threshold": "Threshold",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "jaccard": "Jaccard",
    "roc_auc": "AUC",
    "average_precision": "AP",
    "bep": "BEP",
}


@cache
def average_keys(task: TaskName) -> list[list[str]]:
    """Catalogue keys: a list for each kind of average that the task has."""
    rates, known = (*RATES, "jaccard"), {metric.key for metric in for_task(task)}
    keys = ([f"{rate}_{average}" for rate in rates] for average in AVERAGES)
    offered = ([key for key in row if key in known] for row in keys)
    return [row for row in offered if row]


def averages_table(evaluation: Evaluation, cell: Callable[[str], Any], caption: str) -> Table:
    """`cell` takes a catalogue key."""
    keys = average_keys(evaluation.task.name)
    rows = [
        [Cell(name, hint=hint), *map(cell, row)]
        for (name, hint), row in zip(AVERAGES.values(), keys, strict=False)
    ]
    return Table(["Average", *(COLUMNS[key.partition("_")[0]] for key in keys[0])], rows, "Averages", caption)


def _open_button(name: str, is_open: bool) -> Button:
    label = None if is_open else name
    hint = "" if is_open else f"Look at {name} alone, below this table"
    return Button("Close" if is_open else "Open", partial(open_class, name=label), hint)


def _text(key: str, value: Any) -> str:
    if key == "threshold":
        return value
    return (
        formatting.count(value)
        if key == "support"
        else "–"
        if math.isnan(value)
        else formatting.number(value)
    )


def class_table(evaluation: Evaluation, values: Mapping[str, Sequence]) -> list[Block]:
    """`values` has a column for some keys of `COLUMNS`."""
    names, (one, many) = evaluation.classes, nouns(evaluation)
    keys, opened = [key for key in COLUMNS if key in values], evaluation.opened_class
    caption = f"Support is the number of rows where the {one} is true."
    if "bep" in keys:
        caption += " AP is average precision, and BEP the break-even point."
    if len(names) <= MOST_IN_A_TABLE:
        rows: list[list[Cell | Button | str]] = [
            [
                Cell(phrases.clipped(name, 40), strong=name == opened, hint=name),
                *(_text(key, values[key][i]) for key in keys),
                _open_button(name, name == opened),
            ]
            for i, name in enumerate(names)
        ]
        if any(math.isnan(value) for key in keys if key != "threshold" for value in values[key]):
            caption += " A dash is undefined."
        return [Table([one.capitalize(), *(COLUMNS[key] for key in keys), ""], rows, f"Every {one}", caption)]
    frame = data_frame({one.capitalize(): names, **{COLUMNS[key]: values[key] for key in keys}})
    worst = frame.sort_values(["F1", "Support"], ascending=[True, False]).head(MOST_IN_ROWS).round(3)
    return [
        Sentence(f"{len(worst):,} of {len(names):,} {many}, the lowest F1 first. {caption}", "caption"),
        Rows(worst, index=False),
        Download(f"Download all {many}", f"{many}.csv", lambda: to_csv(frame)),
    ]


def class_opener(evaluation: Evaluation, label: str) -> Select:
    choices = {"": "(none)", **{name: name for name in evaluation.classes}}
    return Select(label, choices, evaluation.opened_class or "", open_class)


def explored_alone(alone: Evaluation) -> list[Block]:
    """The chosen metrics are averages over the classes, which one class against the rest does not have."""
    return alone.task.explore(alone.with_metrics(None))
