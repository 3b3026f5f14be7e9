"""The data and the controls that every evaluation page shares."""

from dataclasses import replace

import streamlit as st

from dashboard.display.blocks import Heading, Sentence
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.intake.predictions import Predictions
from dashboard.intake.samples import FIRST_SAMPLE, SAMPLES
from dashboard.progress import Progress
from dashboard.settings import link
from dashboard.tasks.registry import evaluate
from dashboard.ui import inputs
from dashboard.ui.component import scroll_to_top, set_address
from dashboard.ui.history import History
from dashboard.ui.opening import settle
from dashboard.ui.questions import ask, offer_settings
from dashboard.ui.render import progress_bar, show
from dashboard.ui.session import Session, sample_request, session
from dashboard.ui.start import START
from dashboard.ui.store import KEEP_MINUTES, limit
from dashboard.ui.tab import linked_sample
from dashboard.views.header import header, metric_picker, reading_summary, welcome


class DataGone(Exception):
    """The tab's own data is no longer on the server, and nothing else has been opened."""


class AwaitingAnswer(Exception):
    """A question about the new data is on show. No metric may stand under it, not even of the old data."""


def _follow_link(current: Session, sample: str, progress: Progress) -> None:
    if sample not in SAMPLES:
        _load(current, progress)
        current.notice = Sentence(f"The link names the sample '{sample}', which does not exist.", "error")
        return
    current.request = sample_request(sample)
    settle(current, progress)
    if current.loaded:
        try:
            wanted = link.from_query(
                st.query_params.to_dict(), current.settings, current.loaded.models[0].name
            )
            current.request = replace(current.with_settings(wanted), saved=True, history=History())
        except InputError as error:
            current.notice = Sentence(f"Part of the link was left aside. {error}", "error")


def _load(current: Session, progress: Progress) -> None:
    untouched = current.loaded is None and current.request is None and current.failed is None
    if untouched and START.source and (current.lost is None or current.lost.names(START.source)):
        current.open(START.source, START.settings)
    settle(current, progress)
    if current.loaded is None and current.lost is None:
        failed, notice = current.failed, current.notice
        current.open_sample(FIRST_SAMPLE)
        settle(current, progress)
        current.failed, current.notice = current.failed or failed, notice


def loaded() -> Predictions:
    """The visitor's data, before any filter. At first it is the link's, the command's or a sample."""
    current = session()
    with progress_bar() as progress:
        if sample := linked_sample():
            _follow_link(current, sample, progress)
        _load(current, progress)
    if current.lost:
        raise DataGone
    if current.loaded is None:
        raise InputError("The samples are missing from this installation. Install Breakeven again.")
    return current.loaded


def _messages(current: Session) -> None:
    if current.failed:
        ask(current.failed)
    if current.notice:
        show([current.notice], "notice")
        if current.notice.tone == "error":
            scroll_to_top(current.notice, "notice")
    if note := current.recall_note:
        label, action = (
            ("Apply them anyway", current.apply_withheld) if note.withheld else ("Undo", current.undo)
        )
        with st.container(horizontal=True, vertical_alignment="center", key="be-recall"):
            show([Sentence(note.text, "default")], "recall")
            st.button(label, "recall", on_click=action, type="tertiary")
    if current.offer:
        offer_settings(current.offer)


def ask_again() -> None:
    """In the place of any page that needs the data."""
    current = session()
    assert current.lost is not None
    why = (
        f"The server has restarted, or has freed it after {limit(KEEP_MINUTES):g} minutes without contact. "
        "Open it again, and its settings come back with it."
    )
    show([Heading(f"{current.lost.name} is no longer open", 1), Sentence(why)], "gone")
    _messages(current)
    inputs.uploader(f"{current.lost.name}, again", "again")
    with st.container(horizontal=True):
        inputs.typed_data()
        st.button("Forget it, and show a sample", on_click=current.close)
    with st.sidebar:
        inputs.uploader()
        inputs.sample_picker()


def frame_page(
    *, one_model: bool = True, metrics: bool = True, columns: bool = True, welcomes: bool = False
) -> Evaluation:
    """Draw the sidebar and the line on the data, and give what the page is about."""
    current = session()
    # One container, whatever is in it, so that what follows keeps its place and is not drawn anew.
    with st.container(key="be-header"):
        evaluation, source = evaluate(loaded(), current.settings), current.source
        assert source is not None
        with st.container(key="be-messages"):
            _messages(current)
        is_asking = current.failed is not None and current.failed.is_a_question
        if not is_asking:
            first = [welcome(evaluation)] if welcomes and source.sample else []
            show([*first, *header(evaluation, source, one_model=one_model)], "header")
    with st.sidebar:
        inputs.uploader()
        with st.container(gap=None, key="be-own"):
            inputs.own_files()
        inputs.sample_picker()
        if is_asking:
            raise AwaitingAnswer
        if metrics:
            with st.expander("Choose the metrics", key="metrics-fold"):
                show([metric_picker(evaluation)], "sidebar")
        if columns:
            show(reading_summary(evaluation.predictions), "sidebar")
        inputs.undo_button()
        fold = st.expander("Save or load settings", key="settings-fold", on_change="rerun")
        if fold.open:
            with fold:
                inputs.settings_file()
        query = link.to_query(current.settings, evaluation.as_filed.model.name)
        set_address({"sample": source.sample, **query} if source.sample else {})
    return evaluation
