"""What the page shows when a file could not be opened, or raised a question."""

from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.display.blocks import Apply, Sentence
from dashboard.intake import Unsure
from dashboard.intake.refusals import Ambiguous
from dashboard.phrases import without_options
from dashboard.ui.controls import control, literal
from dashboard.ui.inputs import other_half
from dashboard.ui.render import show
from dashboard.ui.session import FailedRequest, session
from dashboard.views.data import preview, role_controls, sheet_control

ANSWERS: dict[str | bool, str] = {
    True: "The first row is the header",
    False: "There is no header",
    ",": "Comma",
    ".": "Point",
    ";": "Semicolon",
    "\t": "Tab",
    " ": "Space",
}


def _edit(apply: Apply, value: Any) -> None:
    current = session()
    if current.failed:
        before = current.failed.request
        request = replace(before, settings=apply(before.settings, value), saved=False)
        if request.settings.reading != before.settings.reading:
            current.request = replace(request, table=None)
        current.failed = replace(current.failed, request=request)


def _answer(field: str, value: Any) -> None:
    _edit(
        lambda settings, value: replace(settings, reading=replace(settings.reading, **{field: value})), value
    )


def _retry() -> None:
    if failed := session().failed:
        session().request = failed.request


def _dismiss() -> None:
    session().failed = None


def _columns_form(failed: FailedRequest) -> None:
    table = failed.request.table
    if table is None:
        return
    rows = role_controls(table, failed.request.settings.roles)
    if len(table.sheets) > 1:
        rows[0].insert(0, sheet_control(table))
    for row in rows:
        with st.container(horizontal=True, vertical_alignment="top"):
            for block in row:
                control(block, f"draft-{type(block).__name__}-{block.label}", _edit)
    show([preview(table, {}, rows=4)])


def ask(failed: FailedRequest) -> None:
    request, problem, current = failed.request, failed.problem, session()
    asking = isinstance(problem, Unsure | Ambiguous)
    if asking:
        text = f"A question about {request.source.name}: {problem}"
    elif request.saved:
        text = f"The settings do not fit {request.source.name}. {problem}"
    elif request.source is current.source:
        text = f"That change was not made. {problem}"
    else:
        text = f"Could not open {request.source.name}. {problem}"
    has_form = request.table is not None and len(request.table) > 0 and not request.saved
    with st.container(border=True):
        show([Sentence(without_options(text), "warning" if asking else "error")], "draft")
        if has_form:
            _columns_form(failed)
            if not asking and request.source is not current.source:
                other_half()
        with st.container(horizontal=True):
            if isinstance(problem, Ambiguous):
                for i, answer in enumerate(problem.candidates):
                    label = literal(ANSWERS.get(answer, str(answer)))
                    st.button(label, key=f"answer-{i}", on_click=_answer, args=(problem.field, answer))
            elif has_form:
                st.button("Open with these columns", type="primary", on_click=_retry)
            st.button("Keep what is loaded", on_click=_dismiss)
