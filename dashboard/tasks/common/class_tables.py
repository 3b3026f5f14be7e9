"""Blocks that multiclass and multilabel share: the averages, the table of classes, and one class opened."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Button,
    Cell,
    Download,
    Heading,
    Later,
    Rows,
    Select,
    Sentence,
    Table,
)
from dashboard.display.export import to_csv
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary import explore as binary
from dashboard.tasks.common import classes
from dashboard.tasks.common import tiles as common
from metrics.catalogue import TaskName, for_task

MOST_IN_A_TABLE = 100
MOST_IN_ROWS = 1000
QUICK = 1_000_000
"""So many scores take no time worth waiting for."""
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


def is_quick(model: Model) -> bool:
    return model.scores is None or model.scores.size <= QUICK


def when_ready(model: Model, build: Callable[[], Sequence[Block]]) -> Sequence[Block]:
    """On a large file, blocks that need every score sorted wait until the rest is on show."""
    return build() if is_quick(model) else [Later(lambda _: build())]


@cache
def average_keys(task: TaskName) -> list[list[str]]:
    """Catalogue keys: a list for each kind of average that the task has."""
    rates, known = (*classes.RATES, "jaccard"), {metric.key for metric in for_task(task)}
    keys = ([f"{rate}_{average}" for rate in rates] for average in AVERAGES)
    offered = ([key for key in row if key in known] for row in keys)
    return [row for row in offered if row]


def averages_table(predictions: Predictions, cell: Callable[[str], Any], caption: str) -> Table:
    """`cell` takes a catalogue key."""
    keys = average_keys(predictions.task)
    rows = [
        [Cell(name, hint=hint), *map(cell, row)]
        for (name, hint), row in zip(AVERAGES.values(), keys, strict=False)
    ]
    return Table(["Average", *(COLUMNS[key.partition("_")[0]] for key in keys[0])], rows, "Averages", caption)


def opened(predictions: Predictions, settings: Settings) -> int | None:
    return predictions.classes.index(settings.label) if settings.label in predictions.classes else None


def _open_button(name: str, is_open: bool) -> Button:
    label = None if is_open else name
    hint = "" if is_open else f"Look at {name} alone, below this table"
    return Button("Close" if is_open else "Open", lambda settings: replace(settings, label=label), hint)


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


def class_table(predictions: Predictions, settings: Settings, values: Mapping[str, Sequence]) -> list[Block]:
    """`values` has a column for some keys of `COLUMNS`."""
    names, (one, many) = predictions.classes, classes.noun(predictions)
    keys = [key for key in COLUMNS if key in values]
    caption = f"Support is the number of rows where the {one} is true."
    if "bep" in keys:
        caption += " AP is average precision, and BEP the break-even point."
    if len(names) <= MOST_IN_A_TABLE:
        rows: list[list[Cell | Button | str]] = [
            [
                Cell(phrases.clipped(name, 40), strong=name == settings.label, hint=name),
                *(_text(key, values[key][i]) for key in keys),
                _open_button(name, name == settings.label),
            ]
            for i, name in enumerate(names)
        ]
        if any("–" in row for row in rows):
            caption += " A dash is undefined."
        return [Table([one.capitalize(), *(COLUMNS[key] for key in keys), ""], rows, f"Every {one}", caption)]
    frame = pd.DataFrame({one.capitalize(): names, **{COLUMNS[key]: values[key] for key in keys}})
    worst = frame.sort_values(["F1", "Support"], ascending=[True, False]).head(MOST_IN_ROWS).round(3)
    return [
        Sentence(f"{len(worst):,} of {len(names):,} {many}, the lowest F1 first. {caption}", "caption"),
        Rows(worst, index=False),
        Download(f"Download all {many}", f"{many}.csv", lambda: to_csv(frame)),
    ]


def opened_blocks(predictions: Predictions, settings: Settings, extra: Sequence[Block] = ()) -> list[Block]:
    """The picker and, once a class is picked, the binary explorer on it."""
    is_label = predictions.task == "multilabel"
    label = None if opened(predictions, settings) is None else settings.label
    picker = Select(
        "Open one label, and set its threshold" if is_label else "Open one class against the rest",
        {"": "(none)", **{name: name for name in predictions.classes}},
        label or "",
        lambda settings, value: replace(settings, label=value or None),
    )
    if label is None:
        return [picker]
    alone, _ = common.opened_class(predictions, settings)
    name = phrases.clipped(label, 60)
    heading = Heading(f"The label “{name}”" if is_label else f"“{name}” against the rest", 3, reveal=True)
    return [picker, heading, *extra, *binary.explore(alone, replace(settings, metrics=None))]
