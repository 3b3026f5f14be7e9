"""The ways to bring data and settings in."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard import phrases
from dashboard.display.blocks import Download, Sentence
from dashboard.display.charts.matrix import NAMES
from dashboard.errors import InputError
from dashboard.intake.limits import MAX_COUNTED
from dashboard.intake.reading import File
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource, from_counts
from dashboard.settings.file import dump_settings, is_settings, parse_settings
from dashboard.settings.typed import read_number
from dashboard.ui.controls import literal
from dashboard.ui.render import home_page, show, upload
from dashboard.ui.request import Request
from dashboard.ui.session import session

COUNTS = {key: phrases.capitalised(name) for key, name in NAMES.items()}
MOST_COUNTED = MAX_COUNTED // len(COUNTS)


def _load_settings(file: File, source: DataSource | None = None) -> None:
    """For the data that came with it, or else for what is open."""
    assert isinstance(file.content, bytes)
    current, saved = session(), parse_settings(file.content)
    if not source and not current.loaded:
        raise InputError("These are settings. Upload them together with their data.")
    request = Request(source, saved) if source else current.with_settings(saved)
    current.request = replace(request, saved=True)


def _open(files: list[File]) -> None:
    saved = [file for file in files if isinstance(file.content, bytes) and is_settings(file.content)]
    data = DataSource().with_files(*(file for file in files if file not in saved))
    if saved:
        _load_settings(saved[0], data if data.files else None)
    else:
        session().open(data)


def uploader(label: str = "Your predictions", purpose: str = "data") -> None:
    hint = (
        "CSV, Excel, Parquet, JSON, NumPy or ARFF. Drop several files at once where the truth and the "
        "predictions come apart."
    )
    with st.container(gap="xsmall"):
        upload(literal(label), purpose, _open, hint)
        about = "A column of truth and one of predictions. It never leaves the computer that runs this app."
        show([Sentence(about, "caption")], purpose)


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
    if current:
        path = SAMPLES[current].path
        label, icon = "Download as a template", ":material/download:"
        st.download_button(label, path.read_bytes, path.name, on_click="ignore", type="tertiary", icon=icon)


def undo_button() -> None:
    steps = session().history.steps
    label = literal(f"Undo: {phrases.clipped(steps[-1].name, 40)}") if steps else "Undo"
    st.button(
        label, "undo", on_click=session().undo, icon=":material/undo:", disabled=not steps, width="stretch"
    )


def own_files() -> None:
    """The way to close the visitor's file, and the way back to each earlier one."""
    current = session()
    if current.source and not current.source.sample:
        hint = "Frees it on the server, and clears its settings from this browser."
        st.button(
            "Close this file", help=hint, on_click=current.close, icon=":material/close:", type="tertiary"
        )
    for at, earlier in enumerate(each for each in current.aside if not each.source.sample):
        name, files = phrases.clipped(earlier.source.name, 16), [file.name for file in earlier.source.files]
        with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
            back = partial(current.go_back, earlier.source.name)
            st.button(
                literal(f"Back to {name}"),
                f"back-{at}",
                on_click=back,
                type="tertiary",
                icon=":material/arrow_back:",
            )
            st.button("Close", f"close-{at}", on_click=partial(current.forget, files), type="tertiary")


def add_files(label: str, purpose: str) -> None:
    upload(label, purpose, session().add)


def second_file() -> None:
    add_files("A file with another model's predictions, or with the truth, for the same rows", "second")


def paste_box() -> None:
    with st.form("paste", border=False):
        text = st.text_area("A table, with its header", placeholder="truth,score\n1,0.92\n0,0.31", height=160)
        if st.form_submit_button("Open the text"):
            session().open(DataSource((File("Pasted text", text.encode(), "utf-8"),)))
            st.rerun()


def _count(label: str, text: str) -> int:
    try:
        count = read_number(text) or 0.0
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    if not (count.is_integer() and 0 <= count <= MOST_COUNTED):
        raise InputError(f"{label} must be a whole number from 0 to {MOST_COUNTED:,}.")
    return int(count)


def counts_form() -> None:
    with st.form("counts", border=False):
        with st.container(horizontal=True):
            typed = {key: st.text_input(label, placeholder="0") for key, label in COUNTS.items()}
        if st.form_submit_button("Show the matrix and its metrics"):
            try:
                session().open(*from_counts(**{key: _count(COUNTS[key], typed[key]) for key in COUNTS}))
            except InputError as error:
                show([Sentence(str(error), "error")], "counts")
            else:
                st.switch_page(home_page())


def typed_data() -> None:
    with st.popover("Paste a table"):
        paste_box()
    with st.popover("Type four counts"):
        counts_form()


def settings_file() -> None:
    current = session()
    if loaded := current.loaded:
        # The roles are written as they were settled, so that the next file is read the very same way.
        saved = dump_settings(replace(current.all_settings, roles=loaded.roles))
        show([Download("Save settings", "breakeven-settings.json", lambda: saved)], "settings")
    upload("Load saved settings", "settings", lambda files: _load_settings(files[0]), several=False)
    if earlier := [name for memo in current.memos if not memo.sample for name in memo.files]:
        hint = "This browser keeps each file's settings until the file is closed."
        st.button(
            "Forget earlier files' settings",
            help=hint,
            on_click=partial(current.forget, earlier),
            type="tertiary",
        )
