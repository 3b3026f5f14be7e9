"""What the page shows when a file could not be opened, raised a question, or waits for its other half."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.display.blocks import Apply, Bar, Remove, Sentence
from dashboard.findings import OpenQuestion, Remedy
from dashboard.intake import TruthsDiffer, Unsure, possible_causes
from dashboard.intake.refusals import Ambiguous
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.join_question import JoinQuestion
from dashboard.phrases import clipped, listed, without_options
from dashboard.settings import Roles, Settings
from dashboard.settings.changes import changes
from dashboard.ui.component import scroll_to_top
from dashboard.ui.controls import control, literal
from dashboard.ui.drafting import edit_draft, submit_draft
from dashboard.ui.inputs import add_files
from dashboard.ui.memos import Memo
from dashboard.ui.render import show
from dashboard.ui.request import FailedRequest
from dashboard.ui.session import session
from dashboard.views.assigning import Assignment
from dashboard.views.roles import column_search, many_columns, reading_rows, role_table, task_control
from dashboard.views.sources import join_control, sheet_controls

WAITING = {
    "truth": ("the truth", "Add the file with the true answers"),
    "predictions": ("the predictions", "Add the file with the predictions"),
    "either": ("", "Is the truth, or are the predictions, in another file? Add it here"),
}
"""For each half that a file can lack: its name, and the label of the box for it."""


def _edit(apply: Apply, value: Any) -> None:
    edit_draft(session(), apply, value)


def _answer(remedy: Remedy) -> None:
    _edit(lambda settings, _: remedy.apply(settings), None)
    if (current := session()).failed and not current.request:
        current.request = current.failed.request


def _retry() -> None:
    submit_draft(session())


def _join_to_loaded() -> None:
    if failed := (current := session()).failed:
        current.failed = None
        current.add(failed.request.source.files, failed.request.settings.reading)


def _load_what_fits() -> None:
    if failed := session().failed:
        session().request = failed.in_part


def _columns_form(failed: FailedRequest) -> None:
    table = failed.request.table
    assert table is not None
    current, settings = session(), failed.request.settings
    assignment = Assignment(tuple(table.columns), failed.roles, is_draft=True)
    if current.loaded and current.loaded.table is table and current.first_roles:
        first_roles = current.first_roles
    else:
        first_roles = failed.problem.best if isinstance(failed.problem, Unsure) else Roles()
    controls = [task_control(assignment), *sheet_controls(table), *column_search(table, settings)]
    columns = role_table(table, assignment, first_roles, settings, rows=4)
    show([columns, Bar(controls), many_columns(assignment)], "draft-form", _edit)
    if not isinstance(failed.problem, TruthsDiffer):
        chosen = failed.roles.scores or failed.roles.predicted
        st.button("Open with these columns", type="primary" if chosen else "secondary", on_click=_retry)


def _headline(failed: FailedRequest) -> Sentence:
    request, error, name = failed.request, failed.problem, failed.request.source.name
    problem = without_options(error.text if isinstance(error, OpenQuestion) else str(error))
    if failed.in_part:
        return Sentence("\n".join([f"Some of the settings do not fit {name}.", *failed.left]), "warning")
    has_answers = isinstance(error, OpenQuestion) and error.answers
    if not has_answers and (half := failed.lacks and WAITING[failed.lacks][0]):
        return Sentence(f"{name} is waiting for {half}. {problem}", "warning")
    if isinstance(error, OpenQuestion | Ambiguous):
        return Sentence(f"A question about {name}: {problem}", "warning")
    if request.saved:
        return Sentence(f"The settings do not fit {name}. {problem}", "error")
    if request.source is session().source:
        return Sentence(f"That change was not made. {problem}", "error")
    return Sentence(f"Could not open {name}. {problem}", "error")


def _choices(answers: Sequence[Remedy], table: DataTable | None) -> None:
    """Show each answer as a button over its preview."""
    with st.container(horizontal=True):
        for i, answer in enumerate(answers):
            rows = [reading_rows(table, answer.roles)] if table and answer.roles else []
            is_long = any(len(str(cell)) > 20 for each in rows for cell in each.frame.to_numpy().flat)
            with st.container(border=True, width=1000 if is_long else 320, gap="xsmall"):
                st.button(
                    literal(answer.label),
                    key=f"answer-{i}",
                    on_click=_answer,
                    args=(answer,),
                    width="stretch",
                )
                show([Sentence(answer.preview), *rows], f"answer-{i}")


def ask(failed: FailedRequest) -> None:
    request, problem, current = failed.request, failed.problem, session()
    answers = problem.answers if isinstance(problem, Ambiguous | TruthsDiffer | OpenQuestion) else []
    causes = possible_causes(request.table) if request.table is not None else []
    answers = [*answers, *(each.remedy for each in causes if each.remedy)]
    has_form = request.table is not None and len(request.table) > 0 and not request.saved
    with st.container(border=True):
        show([_headline(failed)], "draft")
        scroll_to_top(problem, "question")
        if previewed := [answer for answer in answers if answer.preview]:
            _choices(previewed, request.table)
        if failed.lacks:
            add_files(WAITING[failed.lacks][1], "half")
        has_another_way = previewed or failed.lacks in ("truth", "predictions")
        is_folded = not request.edit and (has_another_way or isinstance(problem, TruthsDiffer))
        if has_form and is_folded:
            with st.expander("Choose the columns yourself"):
                _columns_form(failed)
        elif has_form:
            _columns_form(failed)
        elif isinstance(problem, JoinQuestion):
            control(join_control(problem, request.settings.reading), "draft-join", _edit)
        with st.container(horizontal=True):
            if failed.in_part:
                st.button("Load what fits", type="primary", on_click=_load_what_fits)
            for i, answer in enumerate((plain for plain in answers if not plain.preview), len(previewed)):
                st.button(literal(answer.label), key=f"answer-{i}", on_click=_answer, args=(answer,))
            own = current.source and not current.source.sample and current.source
            if failed.lacks and own and not request.source.shares_a_file(own):
                st.button(literal(f"Join it to {clipped(own.name, 40)}"), on_click=_join_to_loaded)
            if len(request.source.files) > 1 and not request.source.shares_a_file(current.source):
                show([Remove(file.name, waiting=True) for file in request.source.files], "draft")
            st.button(
                "Keep what is loaded" if current.loaded else "Dismiss",
                on_click=setattr,
                args=(current, "failed", None),
            )


def _accept(offer: Memo) -> None:
    current = session()
    current.request, current.offer = replace(current.with_settings(offer.for_another_file), saved=True), None


def offer_settings(offer: Memo) -> None:
    names = [*dict.fromkeys(each.name for each in changes(Settings(), offer.settings))]
    text = f"{offer.name} had the same columns. Use its settings? They hold: {listed(names, 4)}."
    with st.container(horizontal=True, vertical_alignment="center"):
        show([Sentence(text, "info")], "offer")
        st.button("Use them", type="primary", on_click=_accept, args=(offer,))
        st.button("No thanks", on_click=setattr, args=(session(), "offer", None))
