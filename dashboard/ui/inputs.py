"""The controls that load data and settings."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard import phrases
from dashboard.display.blocks import Download, Sentence
from dashboard.errors import InputError
from dashboard.intake.limits import MAX_TOTAL_COUNT
from dashboard.intake.reading import File
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource, from_counts
from dashboard.messages import for_page
from dashboard.settings.file import dump_settings, is_settings, parse_settings
from dashboard.settings.numbers import read_number
from dashboard.ui.controls import escape_markdown
from dashboard.ui.render import home_page, show, upload
from dashboard.ui.request import Request
from dashboard.ui.session import session

COUNT_LABELS = {
    "tp": "True positives (TP)",
    "fn": "False negatives (FN)",
    "fp": "False positives (FP)",
    "tn": "True negatives (TN)",
}
MAX_CELL_COUNT = MAX_TOTAL_COUNT // len(COUNT_LABELS)


def _load_settings(file: File, source: DataSource | None = None) -> None:
    """Apply a settings file to `source`, or to the loaded data if there is no source."""
    assert isinstance(file.content, bytes)
    current, saved = session(), parse_settings(file.content)
    if not source and not current.loaded:
        raise InputError("This is a settings file. Upload it together with its data.")
    request = Request(source, saved) if source else current.with_settings(saved)
    current.request = replace(request, strict=True)


def open_files(files: list[File]) -> None:
    settings_files = [file for file in files if isinstance(file.content, bytes) and is_settings(file.content)]
    data = DataSource().with_files(*(file for file in files if file not in settings_files))
    if settings_files:
        _load_settings(settings_files[0], data if data.files else None)
    else:
        session().open(data)


def uploader(label: str = "Your predictions", purpose: str = "data") -> None:
    hint = (
        "CSV, Excel, Parquet, JSON, NumPy or ARFF. If the ground truth and the predictions are in "
        "separate files, drop them in together."
    )
    with st.container(gap="xsmall"):
        upload(escape_markdown(label), purpose, open_files, hint)
        caption = "A table of true and predicted values. It never leaves the computer that runs this app."
        show([Sentence(caption, "caption")], purpose)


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
    label = escape_markdown(f"Undo: {phrases.clipped(steps[-1].name, 40)}") if steps else "Undo"
    st.button(
        label, "undo", on_click=session().undo, icon=":material/undo:", disabled=not steps, width="stretch"
    )


def open_file_buttons() -> None:
    """Show a button to close the uploaded file, and buttons to return to or close each recent one."""
    current = session()
    if current.source and not current.source.sample:
        hint = "Removes the file from the server's memory, and its settings from this browser."
        st.button(
            "Close this file", help=hint, on_click=current.close, icon=":material/close:", type="tertiary"
        )
    for position, earlier in enumerate(request for request in current.recent if not request.source.sample):
        name, files = phrases.clipped(earlier.source.name, 16), [file.name for file in earlier.source.files]
        with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
            back = partial(current.go_back, earlier.source.name)
            st.button(
                escape_markdown(f"Back to {name}"),
                f"back-{position}",
                on_click=back,
                type="tertiary",
                icon=":material/arrow_back:",
            )
            st.button("Close", f"close-{position}", on_click=partial(current.forget, files), type="tertiary")


def add_files(label: str, purpose: str) -> None:
    upload(label, purpose, session().add)


def second_file() -> None:
    add_files("A file with another model's predictions, or the ground truth, for the same rows", "second")


def paste_box() -> None:
    with st.form("paste", border=False):
        text = st.text_area("Table with a header row", placeholder="truth,score\n1,0.92\n0,0.31", height=160)
        if st.form_submit_button("Open the table"):
            session().open(DataSource((File("Pasted text", text.encode(), "utf-8"),)))
            st.rerun()


def _parse_count(label: str, text: str) -> int:
    try:
        count = read_number(text) or 0.0
    except InputError as error:
        raise InputError(f"{label}: {for_page(error.message)}") from None
    if not (count.is_integer() and 0 <= count <= MAX_CELL_COUNT):
        raise InputError(f"{label} must be a whole number from 0 to {MAX_CELL_COUNT:,}.")
    return int(count)


def counts_form() -> None:
    with st.form("counts", border=False):
        with st.container(horizontal=True):
            typed = {key: st.text_input(label, placeholder="0") for key, label in COUNT_LABELS.items()}
        if st.form_submit_button("Compute the metrics"):
            try:
                session().open(
                    *from_counts(**{key: _parse_count(COUNT_LABELS[key], typed[key]) for key in COUNT_LABELS})
                )
            except InputError as error:
                show([Sentence(for_page(error.message), "error")], "counts")
            else:
                st.switch_page(home_page())


def manual_entry_buttons() -> None:
    with st.popover("Paste a table"):
        paste_box()
    with st.popover("Enter a confusion matrix"):
        counts_form()


def settings_file() -> None:
    current = session()
    if loaded := current.loaded:
        # Save the resolved roles, including detected ones, so that the next file is read the same way.
        saved = dump_settings(replace(current.all_settings, roles=loaded.roles))
        show([Download("Save settings", "breakeven-settings.json", lambda: saved)], "settings")
    upload("Load saved settings", "settings", lambda files: _load_settings(files[0]), several=False)
    if earlier := [name for snapshot in current.snapshots if not snapshot.sample for name in snapshot.files]:
        hint = "This browser stores each file's settings until the file is closed."
        st.button(
            "Clear earlier files' settings",
            help=hint,
            on_click=partial(current.forget, earlier),
            type="tertiary",
        )
