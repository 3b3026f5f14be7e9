"""The data and the controls that every evaluation page shares."""

import os
from pathlib import Path

import streamlit as st

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.intake.predictions import Predictions
from dashboard.intake.samples import FIRST_SAMPLE, SAMPLES
from dashboard.intake.source import FILE_VARIABLE, from_paths
from dashboard.progress import Progress
from dashboard.settings import link
from dashboard.tasks.registry import evaluate
from dashboard.ui import inputs
from dashboard.ui.component import set_address
from dashboard.ui.questions import ask
from dashboard.ui.render import progress_bar, show
from dashboard.ui.session import Request, Session, session
from dashboard.views.header import header, metric_picker, reading_summary


def _follow_link(current: Session, sample: str, progress: Progress) -> None:
    if sample not in SAMPLES:
        current.problem = f"The link names the sample '{sample}', which does not exist."
        return
    current.open_sample(sample)
    current.settle(progress)
    if current.source and current.loaded:
        try:
            wanted = link.from_query(
                st.query_params.to_dict(), current.settings, current.loaded.models[0].name
            )
            current.request = Request(current.source, wanted, current.loaded.table, saved=True)
        except InputError as error:
            current.problem = f"Part of the link was left aside. {error}"


def loaded() -> Predictions:
    """The visitor's data, before any filter. At first it is the link's, the command's or a sample."""
    current = session()
    with progress_bar() as progress:
        if current.loaded is None and current.request is None:
            if sample := st.query_params.get("sample"):
                _follow_link(current, sample, progress)
            elif path := os.environ.get(FILE_VARIABLE):
                current.open(from_paths(Path(path)))
        current.settle(progress)
        if current.loaded is None:
            failed = current.failed
            current.open_sample(FIRST_SAMPLE)
            current.settle(progress)
            current.failed = current.failed or failed
    if current.loaded is None:
        raise InputError("The samples are missing from this installation. Install Breakeven again.")
    return current.loaded


def frame_page(*, one_model: bool = True, metrics: bool = True) -> Evaluation:
    """Draw the sidebar and the line on the data, and give what the page is about."""
    current = session()
    # One container, whatever is in it, so that what follows keeps its place and is not drawn anew.
    with st.container(key="be-header"):
        evaluation, source = evaluate(loaded(), current.settings), current.source
        assert source is not None
        problem, current.problem = current.problem, ""
        if current.failed:
            ask(current.failed)
        refusal = [Sentence(problem, "error")] if problem else []
        show([*header(evaluation, source, one_model=one_model), *refusal], "header")
    with st.sidebar:
        inputs.uploader()
        inputs.sample_picker()
        if metrics:
            show([metric_picker(evaluation)], "sidebar")
        show(reading_summary(evaluation.predictions), "sidebar")
        fold = st.expander("Save or load settings", key="settings-fold", on_change="rerun")
        if fold.open:
            with fold:
                inputs.settings_file()
        query = link.to_query(evaluation.settings, evaluation.model.name)
        set_address({"sample": source.sample, **query} if source.sample else {})
    return evaluation
