"""The setup and error handling that run around every page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.messages import for_page
from dashboard.ui import tab
from dashboard.ui.component import load_library, mark_library_loaded
from dashboard.ui.memory import freeze_imported_objects
from dashboard.ui.privacy import keep_private
from dashboard.ui.render import begin_run, finish_run, show
from dashboard.ui.sidebar import AwaitingAnswer, DataExpired, ask_for_expired_file

HERE = Path(__file__).parent


def run_app(pages: Sequence[Page]) -> None:
    freeze_imported_objects()
    keep_private()
    page = st.navigation(list(pages), position="top")
    st.set_page_config(f"{page.title} · Breakeven", str(HERE / "icon.svg"), "wide", initial_sidebar_state=280)
    st.logo(str(HERE / "logo.svg"), icon_image=str(HERE / "icon.svg"))
    hidden = st.container(key="be-unseen-frame")
    with hidden:
        tab.attach()
    load_library(lessons=page.url_path.startswith(("learn", "glossary")))
    run = begin_run(page.url_path, home=pages[0])
    try:
        with _showing_errors():
            page.run()
        with hidden:
            tab.save_state()
        with _showing_errors():
            finish_run()
    finally:
        run.drop_unfinished()
    tab.release_download()
    mark_library_loaded()


@contextmanager
def _showing_errors() -> Iterator[None]:
    try:
        yield
    except AwaitingAnswer:
        pass
    except DataExpired:
        ask_for_expired_file()
    except InputError as error:
        show([Sentence(for_page(error.message), "error")], "error")
