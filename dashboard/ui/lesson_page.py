"""A lesson in Streamlit, with the uploader for steps that run on the visitor's data."""

import streamlit as st

from dashboard.display.blocks import DataUpload
from dashboard.display.live.mount import group_html_blocks
from dashboard.lessons.contents import Course
from dashboard.lessons.kit.class_options import ON_MY_DATA
from dashboard.lessons.kit.page import Location, lesson_blocks
from dashboard.lessons.kit.steps import OpenData
from dashboard.tasks.registry import evaluate
from dashboard.ui.inputs import open_files
from dashboard.ui.render import show, upload
from dashboard.ui.session import session
from dashboard.ui.sidebar import AwaitingAnswer, loaded, show_messages

UPLOAD_HINT = (
    "A file with a column of true labels or values, and a column of predictions: CSV, Excel, Parquet, JSON, "
    "NumPy or ARFF. It stays on the computer that runs this app."
)


def _open_data() -> OpenData:
    predictions, current = loaded(), session()
    assert current.source is not None
    return OpenData(evaluate(predictions, current.settings), current.source.name, bool(current.source.sample))


def _show_upload(block: DataUpload) -> None:
    """Show the uploader, and any error or question about the file that was just uploaded."""
    current = session()
    is_asking = current.failed is not None and current.failed.is_question
    with st.container(horizontal=True, vertical_alignment="center", key="be-lesson-data"):
        if not is_asking:
            with st.container(gap="xsmall"):
                show([block.note], "lesson-data")
        with st.container(width="content", gap="xsmall"):
            upload("Your predictions", "lesson", open_files, UPLOAD_HINT)
    with st.container(key="be-messages"):
        show_messages(current)
    if is_asking:
        raise AwaitingAnswer


def show_lesson(course: Course, name: str) -> None:
    location = Location.of(course, name, st.query_params.to_dict())
    data = _open_data() if location.accepts_data and session().all_settings.get(ON_MY_DATA) else None
    for group in group_html_blocks(lesson_blocks(location, session().all_settings, data)):
        if isinstance(group, DataUpload):
            _show_upload(group)
        else:
            show(group if isinstance(group, list) else [group])
