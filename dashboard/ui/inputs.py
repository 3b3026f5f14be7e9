"""The ways to bring data and settings in."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from dashboard import phrases
from dashboard.display.blocks import Download
from dashboard.errors import InputError
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource, File, from_counts
from dashboard.settings.file import dump_settings, is_settings, parse_settings
from dashboard.ui.controls import literal
from dashboard.ui.privacy import take_bytes
from dashboard.ui.render import home_page, show
from dashboard.ui.session import Request, session

COUNTS = {"tp": "Caught (TP)", "fn": "Missed (FN)", "fp": "False alarms (FP)", "tn": "Cleared (TN)"}


def _upload(label: str, purpose: str, then: Callable[[File], None], hint: str | None = None) -> None:
    key = f"upload-{purpose}-{session().uploads}"

    def on_change() -> None:
        if (upload := st.session_state.get(key)) is not None:
            session().uploads += 1
            then(File(upload.name, take_bytes(upload)))

    st.file_uploader(label, key=key, on_change=on_change, help=hint)


def _load_settings(file: File) -> None:
    current = session()
    try:
        assert isinstance(file.content, bytes)
        saved = parse_settings(file.content)
    except InputError as error:
        current.problem = str(error)
        return
    if current.source and current.loaded:
        table = current.loaded.table if saved.reading == current.settings.reading else None
        current.request = Request(current.source, saved, table, saved=True)


def _open(file: File) -> None:
    if isinstance(file.content, bytes) and is_settings(file.content):
        _load_settings(file)
    else:
        session().open(DataSource((file,)))


def uploader() -> None:
    hint = "CSV, Excel, Parquet, JSON or ARFF, with the truth and the predictions. It stays in memory."
    _upload("Your predictions", "data", _open, hint)


def sample_picker() -> None:
    source = session().source
    st.session_state["sample"] = current = source.sample if source else None
    st.selectbox(
        "Or a sample",
        list(SAMPLES),
        index=None,
        format_func=lambda key: f"{SAMPLES[key].title} · {SAMPLES[key].task}",
        key="sample",
        placeholder="Choose a sample",
        help=SAMPLES[current].description if current else None,
        on_change=lambda: (
            session().open_sample(st.session_state["sample"]) if st.session_state["sample"] else None
        ),
    )
    if own := session().put_aside:
        label = literal(f"Back to {phrases.clipped(own.source.name)}")
        st.button(label, on_click=setattr, args=(session(), "request", own), icon=":material/undo:")
    if current:
        path = SAMPLES[current].path
        label, icon = "Download as a template", ":material/download:"
        st.download_button(label, path.read_bytes, path.name, on_click="ignore", type="tertiary", icon=icon)


def second_file() -> None:
    def add(file: File) -> None:
        current = session()
        if current.source:
            # The new columns may be the truth or another model, so those roles are found afresh.
            roles = replace(current.settings.roles, predicted=None, scores=None)
            current.request = Request(
                DataSource((*current.source.files, file)), replace(current.settings, roles=roles)
            )

    _upload("A file with another model's predictions, or with the truth, for the same rows", "second", add)


def other_half() -> None:
    """For a file that could not be opened alone: its truth or its predictions may be in another."""

    def add(file: File) -> None:
        if failed := session().failed:
            session().open(DataSource((*failed.request.source.files, file)))

    _upload("Is the truth, or are the predictions, in another file? Add it here", "half", add)


def paste_box() -> None:
    with st.form("paste", border=False):
        text = st.text_area("A table, with its header", placeholder="truth,score\n1,0.92\n0,0.31", height=160)
        if st.form_submit_button("Open the text"):
            session().open(DataSource((File("Pasted text", text.encode()),)))
            st.rerun()


def counts_form() -> None:
    with st.form("counts", border=False):
        with st.container(horizontal=True):
            typed = {key: st.number_input(label, 0, 10**12, 0) for key, label in COUNTS.items()}
        if st.form_submit_button("Show the matrix and its metrics"):
            try:
                session().request = Request(*from_counts(**typed))
            except InputError as error:
                session().problem = str(error)
                st.rerun()
            st.switch_page(home_page())


def settings_file() -> None:
    current = session()
    if loaded := current.loaded:
        # The roles are written as they were settled, so that the next file is read the very same way.
        saved = dump_settings(replace(current.settings, roles=loaded.roles))
        show([Download("Save settings", "breakeven-settings.json", lambda: saved)], "settings")
    _upload("Load saved settings", "settings", _load_settings)
