"""A hidden page for each lesson, so that each has an address of its own."""

from functools import partial

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.analysis.results import in_view
from dashboard.lessons import CONTENTS, address_of
from dashboard.ui import loaded, session, show


def _show_lesson(name: str) -> None:
    # Imported here, so that the other pages start without the lessons.
    from dashboard.lessons.kit.page import ON_MY_DATA, Loaded, lesson_blocks

    current, data = session(), None
    if current.settings.get(ON_MY_DATA):
        everything = loaded()
        # New data starts with fresh settings, but a reader who opens a sample here means to run on it.
        current.change(lambda settings: settings.set(ON_MY_DATA, True))
        predictions = in_view(everything, current.settings)
        data = Loaded(predictions, current.source.name if current.source else "")
    show(lesson_blocks(name, st.query_params.get("step", ""), current.settings, data))


def lesson_pages() -> list[Page]:
    return [
        st.Page(
            partial(_show_lesson, name), title=entry.title, url_path=address_of(name), visibility="hidden"
        )
        for name, entry in CONTENTS.items()
    ]
