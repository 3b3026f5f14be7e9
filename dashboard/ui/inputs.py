"""The ways to bring data and settings in."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from dashboard import phrases
from dashboard.display.blocks import Download
from dashboard.errors import InputError
from dashboard.intake.reading import File
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource, from_counts
from dashboard.settings.file import dump_settings, is_settings, parse_settings
from dashboard.ui.controls import literal
from dashboard.ui.privacy import take_bytes
from dashboard.ui.render import home_page, show
from dashboard.ui.session import Request, session

COUNTS = {"tp": "Caught (TP)", "fn": "Missed (FN)", "fp": "False alarms (FP)", "tn": "Cleared (TN)"}


def _upload(
    label: str,
    purpose: str,
    then: Callable[[list[File]], None],
    hint: str | None = None,
    several: bool = True,
) -> None:
    key = f"upload-{purpose}-{session().uploads}"

    def on_change() -> None:
        if uploads := st.session_state.get(key):
            session().uploads += 1
            then([File(each.name, take_bytes(each)) for each in (uploads if several else [uploads])])

    st.file_uploader(label, key=key, on_change=on_change, help=hint, accept_multiple_files=several)


def _load_settings(file: File, source: DataSource | None = None) -> None:
    """For the data that came with it, or else for what is open."""
    current = session()
    try:
        assert isinstance(file.content, bytes)
        saved = parse_settings(file.content)
    except InputError as error:
        current.problem = str(error)
        return
    if source:
        current.request = Request(source, saved, saved=True)
    elif current.source and current.loaded:
        table = current.loaded.table if saved.reading == current.settings.reading else None
        current.request = Request(current.source, saved, table, saved=True)


def _open(files: list[File]) -> None:
    saved = [file for file in files if isinstance(file.content, bytes) and is_settings(file.content)]
    if data := [file for file in files if file not in saved]:
        session().open(DataSource().with_files(*data))
    if saved:
        _load_settings(saved[0], DataSource().with_files(*data) if data else None)


def uploader() -> None:
    hint = (
        "CSV, Excel, Parquet, JSON, NumPy or ARFF. Drop several files at once where the truth and the "
        "predictions come apart. They stay in memory."
    )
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


def add_files(label: str, purpose: str) -> None:
    _upload(label, purpose, session().add)


def second_file() -> None:
    add_files("A file with another model's predictions, or with the truth, for the same rows", "second")


def paste_box() -> None:
    with st.form("paste", border=False):
        text = st.text_area("A table, with its header", placeholder="truth,score\n1,0.92\n0,0.31", height=160)
        if st.form_submit_button("Open the text"):
            session().open(DataSource((File("Pasted text", text.encode(), "utf-8"),)))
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
    _upload("Load saved settings", "settings", lambda files: _load_settings(files[0]), several=False)
