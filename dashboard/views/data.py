"""The Data page: what was read, which column is what, and what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Apply,
    Bar,
    Block,
    Button,
    Download,
    Fold,
    Heading,
    Inline,
    MultiSelect,
    Rows,
    Select,
    Sentence,
)
from dashboard.display.export import to_csv
from dashboard.display.findings import with_remedies
from dashboard.evaluation.result import ROLE_NAMES
from dashboard.intake import amount_columns, column_roles, has_several_truths, unit_columns
from dashboard.intake.predictions import Predictions
from dashboard.intake.table import DataTable
from dashboard.settings import FLAGS, Roles, Settings
from dashboard.views.names import names_form
from dashboard.views.sources import sources
from metrics.catalogue import TASKS

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 60
NONE = ""
COLUMN_ROLES = ("truth", "predicted", "scores")
Picker = Select | MultiSelect


def _assign(role: str) -> Apply:
    """Give a role to some columns, and take from them any other role that they had."""

    def apply(settings: Settings, value: str | Sequence[str]) -> Settings:
        names = tuple(filter(None, [value])) if isinstance(value, str) else tuple(value)
        changes: dict[str, Any] = {}
        for other in COLUMN_ROLES:
            if held := getattr(settings.roles, other):
                changes[other] = tuple(name for name in held if name not in names) or None
        changes[role] = names if role in COLUMN_ROLES else next(iter(names), NONE)
        if role == "truth":
            changes |= {"positive": None, "minus_one": None, "truth": names or None}
        return replace(settings, roles=replace(settings.roles, **changes))

    return apply


def _set_task(settings: Settings, task: Any) -> Settings:
    return replace(settings, roles=replace(settings.roles, task=task, positive=None))


def role_controls(table: DataTable, roles: Roles) -> list[list[Picker]]:
    """Rows of controls for the task and its columns."""
    columns = {name: name for name in table.columns}
    truth: Picker = (
        MultiSelect(ROLE_NAMES["truth"], columns, roles.truth or (), _assign("truth"))
        if has_several_truths(roles)
        else Select(ROLE_NAMES["truth"], columns, next(iter(roles.truth or ()), None), _assign("truth"))
    )
    predicted = "Predicted labels, values or texts: a column for each model."
    scores = "Probabilities, logits or any ranking: a column for each model, or for each class."
    task = Select(ROLE_NAMES["task"], {task: task.capitalize() for task in TASKS}, roles.task, _set_task)
    outputs: list[Picker] = [
        MultiSelect(ROLE_NAMES[role], columns, getattr(roles, role) or (), _assign(role), hint)
        for role, hint in (("predicted", predicted), ("scores", scores))
    ]
    return [[task, truth], outputs]


def _further_controls(predictions: Predictions) -> list[Picker]:
    roles = predictions.roles

    def optional(names: Sequence[str]) -> Mapping[str, str]:
        return {NONE: "None", **{name: name for name in names}}

    weights, counts = amount_columns(predictions, "weight"), amount_columns(predictions, "count")
    matters, stands_for = "How much each row matters.", "How many rows each row stands for."
    units, unit = (
        optional(unit_columns(predictions)),
        None if predictions.finding("maybe-a-unit") else roles.unit or NONE,
    )
    together = "Rows that share a value are not independent, as the visits of one patient are not."
    controls: list[Picker] = [
        Select("Weight", optional(weights), roles.weight or NONE, _assign("weight"), matters),
        Select("Count", optional(counts), roles.count or NONE, _assign("count"), stands_for),
        Select("Unit", units, unit, FLAGS["--unit"].set, together),
    ]
    if predictions.positive_class is not None:
        classes = {name: name for name in sorted(predictions.classes)}
        controls.insert(
            0, Select(ROLE_NAMES["positive"], classes, predictions.classes[1], FLAGS["--positive"].set)
        )
    return controls


def _answer_controls(predictions: Predictions) -> list[Picker]:
    """Offer a way to change the answer to a question, in a file that can raise it."""
    roles, controls = predictions.roles, list[Picker]()
    if predictions.unpredicted or roles.missing or predictions.finding("uneven-rows"):
        choices = {"skip": "Leave the rows out", "wrong": "Count them as errors"}
        hint = "Labelled rows that have no prediction. A check fails until you choose."
        controls.append(Select("Missing predictions", choices, roles.missing, FLAGS["--missing"].set, hint))
    if roles.minus_one:
        classes = {name: name for name in sorted(predictions.classes)}
        controls.append(Select("A predicted -1 means", classes, roles.minus_one, FLAGS["--minus-one"].set))
    return controls


def _with_reason(control: Picker, predictions: Predictions) -> Picker:
    reasons = [each for each in predictions.reasons if ROLE_NAMES[each.role] == control.label]
    said = (
        f"{phrases.listed(each.columns, 3)}: {each.text}" if len(reasons) > 1 else each.text
        for each in reasons
    )
    return replace(control, caption=" ".join(said))


def _experiment_controls(predictions: Predictions) -> list[Block]:
    found, roles = predictions.experiment, column_roles(predictions)
    able = {name: name for name, role in roles.items() if role in ("slice", "unused")}
    dataset, method = (found and found.dataset) or NONE, (found and found.method) or NONE
    controls: list[Picker] = [
        Select("Data set", {NONE: "None", **able}, dataset, FLAGS["--dataset"].set),
        Select("Method", {NONE: "None", **able}, method, FLAGS["--method"].set),
        MultiSelect("Seed or fold", able, (*found.seeds, *found.folds) if found else (), FLAGS["--run"].set),
    ]
    return [Bar(controls), Sentence("With these, Compare gives each method's mean over its runs.", "caption")]


def preview(table: DataTable, roles: Mapping[str, str], rows: int = PREVIEW_ROWS) -> Rows:
    """The first rows, with the columns that are in use first and each one's role in its header."""
    in_use = {name: role for name, role in roles.items() if role not in ("unused", "slice")}
    names = [*in_use, *(name for name in table.columns if name not in in_use)][:PREVIEW_COLUMNS]
    narrow = replace(table, columns={name: table.columns[name] for name in names})
    frame = narrow.frame(np.arange(min(len(table), rows)))
    return Rows(frame.rename(columns={name: f"{name} · {role}" for name, role in roles.items()}))


def _taken_back(settings: Settings) -> list[Block]:
    """The remedies in force, whose findings are no longer shown."""

    def chip(flag: str, words: str, code: str) -> Button:
        others = tuple(each for each in FLAGS[flag].get(settings) if each != code)
        return Button(
            f"{words}: {code.replace('-', ' ')}  ✕", partial(FLAGS[flag].set, value=others), "Take this back"
        )

    flags = {"--undo": "Undone", "--leave-out": "Left out"}
    chips = [chip(flag, words, code) for flag, words in flags.items() for code in FLAGS[flag].get(settings)]
    return [Inline(chips)] if chips else []


def _left_out(predictions: Predictions) -> list[Block]:
    if not predictions.dropped:
        return [Sentence("No row was left out.", "caption")]
    blocks: list[Block] = [Heading(f"Left out: {formatting.counted(predictions.dropped)}")]
    if unread := predictions.table.dropped:
        text = f"{formatting.counted(unread)} could not be read or matched. The findings say which."
        blocks.append(Sentence(text, "caption"))
    if not predictions.left_out:
        return blocks
    rows = np.concatenate([each.rows for each in predictions.left_out])
    reasons = np.concatenate(
        [np.full(len(each.rows), f"it has {each.reason}", object) for each in predictions.left_out]
    )

    def frame(most: int | None = None) -> Any:
        found = predictions.table.frame(rows[:most])
        found.insert(0, "left out because", reasons[:most], allow_duplicates=True)
        return found

    return [
        *blocks,
        Rows(frame(PREVIEW_ROWS).iloc[:, :PREVIEW_COLUMNS]),
        Download(
            "Download the rows left out",
            "left-out.csv",
            lambda: to_csv(frame().reset_index(allow_duplicates=True)),
        ),
    ]


def data(predictions: Predictions, settings: Settings, *, with_controls: bool = True) -> list[Block]:
    """`predictions` as they were loaded, before any filter."""
    table = predictions.table
    lead = (
        f"Read {formatting.counted(len(table))} and {formatting.counted(len(table.columns), 'column')} as a "
        f"{predictions.task} problem with {formatting.counted(len(predictions.models), 'model')}."
    )
    further = [*_further_controls(predictions), *_answer_controls(predictions)]
    controls = [*role_controls(table, predictions.roles), further]
    shown = f"The first {PREVIEW_ROWS} rows" if len(table) > PREVIEW_ROWS else "The rows"
    hidden = len(table.columns) - PREVIEW_COLUMNS
    not_shown = f"{formatting.counted(hidden, 'more column')} not shown."
    return [
        Sentence(lead, "lead"),
        *(Bar([_with_reason(each, predictions) for each in row]) for row in controls if with_controls),
        *with_remedies(each for each in predictions.findings if not (each.is_warning or each.is_default)),
        *_taken_back(settings),
        *([Fold("Display names", lambda: names_form(predictions, settings))] * with_controls),
        *([Fold("Data sets, methods and runs", lambda: _experiment_controls(predictions))] * with_controls),
        *(sources(table, settings.reading) if with_controls else ()),
        Heading(shown),
        preview(table, column_roles(predictions)),
        *([Sentence(not_shown, "caption")] if hidden > 0 else []),
        *_left_out(predictions),
    ]
