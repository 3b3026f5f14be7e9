"""What happens around every page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.ui import tab
from dashboard.ui.component import library_is_loaded, load_library
from dashboard.ui.memory import exempt_modules
from dashboard.ui.privacy import keep_private
from dashboard.ui.render import begin_run, finish_run, show
from dashboard.ui.sidebar import AwaitingAnswer, DataGone, ask_again

HERE = Path(__file__).parent


def run_app(pages: Sequence[Page]) -> None:
    exempt_modules()
    keep_private()
    page = st.navigation(list(pages), position="top")
    st.set_page_config(f"{page.title} · Breakeven", str(HERE / "icon.svg"), "wide", initial_sidebar_state=280)
    st.logo(str(HERE / "logo.svg"), icon_image=str(HERE / "icon.svg"))
    unseen = st.container(key="be-unseen-frame")
    with unseen:
        tab.attach()
    load_library(lessons=page.url_path.startswith(("learn", "glossary")))
    run = begin_run(page.url_path, home=pages[0])
    try:
        with _errors_shown():
            page.run()
        with unseen:
            tab.remember()
        with _errors_shown():
            finish_run()
    finally:
        run.drop_unfinished()
    tab.release_download()
    library_is_loaded()


@contextmanager
def _errors_shown() -> Iterator[None]:
    try:
        yield
    except AwaitingAnswer:
        pass
    except DataGone:
        ask_again()
    except InputError as error:
        show([Sentence(str(error), "error")], "error")
