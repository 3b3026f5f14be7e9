"""The Data page: what was read, which column is what, and what was left out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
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
    Table,
)
from dashboard.display.export import to_csv
from dashboard.display.findings import with_remedies
from dashboard.evaluation.result import ROLE_NAMES
from dashboard.intake import column_roles
from dashboard.intake.predictions import Predictions
from dashboard.intake.table import DataTable
from dashboard.settings import FLAGS, Roles, Settings
from dashboard.views.assigning import NONE, Assignment
from dashboard.views.names import names_form
from dashboard.views.roles import (
    PREVIEW_COLUMNS,
    PREVIEW_ROWS,
    column_search,
    first_rows,
    many_columns,
    role_table,
    task_control,
)
from dashboard.views.sources import sources


def _task_controls(predictions: Predictions, assignment: Assignment) -> list[Select]:
    """The task and the positive class, each with the reason for its choice."""
    reasons = {reason.role: reason.text for reason in predictions.reasons}
    controls = [replace(task_control(assignment), caption=reasons.get("task", ""))]
    if (positive := predictions.positive_class) is not None:
        classes = {name: name for name in sorted(predictions.classes)}
        apply, reason = FLAGS["--positive"].set, reasons.get("positive", "")
        controls.append(Select(ROLE_NAMES["positive"], classes, positive, apply, caption=reason))
    return controls


def _answer_controls(predictions: Predictions) -> list[Select]:
    """Offer a way to change the answer to a question, in a file that can raise it."""
    roles, controls = predictions.roles, list[Select]()
    if predictions.unpredicted or roles.missing or predictions.finding("uneven-rows"):
        choices = {"skip": "Leave the rows out", "wrong": "Count them as errors"}
        hint = "Labelled rows that have no prediction. A check fails until you choose."
        controls.append(Select("Missing predictions", choices, roles.missing, FLAGS["--missing"].set, hint))
    if roles.minus_one:
        classes = {name: name for name in sorted(predictions.classes)}
        controls.append(Select("A predicted -1 means", classes, roles.minus_one, FLAGS["--minus-one"].set))
    return controls


def _column_reasons(predictions: Predictions) -> Table:
    rows = [
        [ROLE_NAMES[reason.role], phrases.listed([*map(phrases.clipped, reason.columns)], 3), reason.text]
        for reason in predictions.reasons
        if reason.columns
    ]
    return Table(["Role", "Columns", "Reason"], rows, words=(0, 1, 2))


def _experiment_controls(predictions: Predictions) -> list[Block]:
    found, roles = predictions.experiment, column_roles(predictions)
    able = {name: name for name, role in roles.items() if role in ("slice", "unused")}
    dataset, method = (found and found.dataset) or NONE, (found and found.method) or NONE
    controls: list[Block] = [
        Select("Data set", {NONE: "None", **able}, dataset, FLAGS["--dataset"].set),
        Select("Method", {NONE: "None", **able}, method, FLAGS["--method"].set),
        MultiSelect("Seed or fold", able, (*found.seeds, *found.folds) if found else (), FLAGS["--run"].set),
    ]
    return [Bar(controls), Sentence("With these, Compare gives each method's mean over its runs.", "caption")]


def preview(table: DataTable, roles: Mapping[str, str], rows: int = PREVIEW_ROWS) -> Rows:
    """The first rows, with the columns that are in use first and each one's role in its header."""
    in_use = {name: role for name, role in roles.items() if role not in ("unused", "slice")}
    names = [*in_use, *(name for name in table.columns if name not in in_use)][:PREVIEW_COLUMNS]
    frame = first_rows(table, names, rows)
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


def data(
    predictions: Predictions,
    settings: Settings,
    first_roles: Roles | None = None,
    *,
    with_controls: bool = True,
) -> list[Block]:
    """`predictions` are as they were loaded, before any filter, and `first_roles` those they opened with."""
    table = predictions.table
    lead = Sentence(
        f"Read {formatting.counted(len(table))} and {formatting.counted(len(table.columns), 'column')} as a "
        f"{predictions.task} problem with {formatting.counted(len(predictions.models), 'model')}.",
        "lead",
    )
    notes = [finding for finding in predictions.findings if not (finding.is_warning or finding.is_default)]
    remarks = [*with_remedies(notes), *_taken_back(settings)]
    if not with_controls:
        return [lead, preview(table, column_roles(predictions)), *remarks, *_left_out(predictions)]
    assignment = Assignment(tuple(table.columns), predictions.roles)
    controls = [*_task_controls(predictions, assignment), *_answer_controls(predictions)]
    return [
        lead,
        role_table(table, assignment, first_roles or predictions.roles, settings),
        Bar([*controls, *column_search(table, settings)]),
        *remarks,
        Fold("Why these columns were chosen", lambda: [_column_reasons(predictions)]),
        many_columns(assignment),
        Fold("Display names", lambda: names_form(predictions, settings)),
        Fold("Data sets, methods and runs", lambda: _experiment_controls(predictions)),
        *sources(table, settings.reading),
        *_left_out(predictions),
    ]
