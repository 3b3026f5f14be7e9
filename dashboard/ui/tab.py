"""The browser's tab: finding its session again, and what it keeps for when the server has forgotten."""

import time
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dashboard.intake.samples import SAMPLES
from dashboard.settings import Settings
from dashboard.ui import store
from dashboard.ui.component import talk_to_tab
from dashboard.ui.memos import parse_memos
from dashboard.ui.request import Request
from dashboard.ui.session import Session, sample_request, session

_DAY = 86_400


def attach() -> None:
    """Give this connection its session. Its first run only asks the browser which that is."""
    if "session" not in st.session_state and st.context.url is None:  # There is no browser to ask.
        st.session_state["session"] = Session()
    asking = "session" not in st.session_state
    talk_to_tab("be-unseen-tab", {"ask": asking and time.time()}, hello=_welcome, download=_download_wanted)
    if asking:
        st.stop()
    # A page that has a timed fragment runs again as soon as it reconnects, and so learns of a restart.
    st.fragment(lambda: None, run_every=_DAY)()


def _welcome(hello: dict[str, Any]) -> None:
    if "session" in st.session_state or not (context := get_script_run_ctx()):
        return
    found = store.resume(str(hello.get("secret"))) or _restored(hello)
    found.memos = tuple(dict.fromkeys([*found.memos, *parse_memos(hello.get("saved") or ())]))
    st.session_state["secret"] = store.hold(found, context.session_id)
    st.session_state["follows_link"] = hello.get("navigated") or not (found.memo or found.request)
    st.session_state["session"] = found


def _restored(hello: dict[str, Any]) -> Session:
    """Rebuild from the tab's storage a session that the server no longer has."""
    restored, memo = Session(), next(iter(parse_memos([hello.get("open")])), None)
    if memo and memo.sample in SAMPLES:
        restored.request = Request(sample_request(memo.sample).source, memo.settings, carried=True)
    elif memo and not memo.sample:
        restored.lost = memo
    if isinstance(stored := hello.get("forClass"), dict):
        restored.take_class_options(Settings(options=tuple(stored.items())))
    return restored


def linked_sample() -> str | None:
    """Only where a link has just been followed. On a reload or Back, the address may be out of date."""
    follows = st.session_state.get("follows_link", True)
    st.session_state["follows_link"] = False
    return st.query_params.get("sample") if follows else None


def remember() -> None:
    """Hand the browser its secret, and the settings of what is open."""
    current = session()
    memo = current.memo
    data = {
        "secret": st.session_state.get("secret"),
        "open": memo and memo.to_json(),
        "forClass": current.for_class,
        "closed": current.closed,
    }
    talk_to_tab("be-unseen-keep", {"keep": data}, forgotten=_forgotten)


def _forgotten(names: list[str]) -> None:
    session().closed = tuple(name for name in session().closed if name not in names)


def _download_wanted(token: str) -> None:
    st.session_state["download"] = token


def release_download() -> None:
    """A click on a download waits for this, at the end of a run that has seen every edit before the click."""
    talk_to_tab("be-unseen-download", {"release": st.session_state.get("download")})
