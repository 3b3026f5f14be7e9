"""Reconnecting a browser tab to its session, and the state that the browser stores in case it expires."""

import time
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dashboard.intake.samples import SAMPLES
from dashboard.settings import Settings
from dashboard.ui import store
from dashboard.ui.component import sync_with_browser
from dashboard.ui.request import Request
from dashboard.ui.session import Session, sample_request, session
from dashboard.ui.snapshots import parse_snapshots

_SECONDS_PER_DAY = 86_400


def attach() -> None:
    """Attach a session to this connection. The first run only asks the browser for its secret."""
    if "session" not in st.session_state and st.context.url is None:  # There is no browser to ask.
        st.session_state["session"] = Session()
    asking = "session" not in st.session_state
    sync_with_browser(
        "be-unseen-tab", {"ask": asking and time.time()}, hello=_on_hello, download=_on_download
    )
    if asking:
        st.stop()
    # A page with a timed fragment reruns as soon as it reconnects, and so detects a server restart.
    st.fragment(lambda: None, run_every=_SECONDS_PER_DAY)()


def _on_hello(hello: dict[str, Any]) -> None:
    if "session" in st.session_state or not (context := get_script_run_ctx()):
        return
    resumed = store.resume(str(hello.get("secret"))) or _session_from_storage(hello)
    resumed.snapshots = tuple(dict.fromkeys([*resumed.snapshots, *parse_snapshots(hello.get("saved") or ())]))
    st.session_state["secret"] = store.register(resumed, context.session_id)
    st.session_state["follows_link"] = hello.get("navigated") or not (resumed.snapshot or resumed.request)
    st.session_state["session"] = resumed


def _session_from_storage(hello: dict[str, Any]) -> Session:
    """Rebuild from the tab's storage a session that the server no longer has."""
    restored, snapshot = Session(), next(iter(parse_snapshots([hello.get("open")])), None)
    if snapshot and snapshot.sample in SAMPLES:
        restored.request = Request(
            sample_request(snapshot.sample).source, snapshot.settings, carried_over=True
        )
    elif snapshot and not snapshot.sample:
        restored.expired = snapshot
    if isinstance(stored := hello.get("forClass"), dict):
        restored.take_class_options(Settings(options=tuple(stored.items())))
    return restored


def linked_sample() -> str | None:
    """Return the sample in the URL if a link was just followed.

    After a reload or Back, the URL may be stale.
    """
    follows = st.session_state.get("follows_link", True)
    st.session_state["follows_link"] = False
    return st.query_params.get("sample") if follows else None


def save_state() -> None:
    """Send the browser its secret and the settings of the loaded data."""
    current = session()
    snapshot = current.snapshot
    data = {
        "secret": st.session_state.get("secret"),
        "open": snapshot and snapshot.to_json(),
        "forClass": current.teaching_options,
        "closed": current.closed,
    }
    sync_with_browser("be-unseen-keep", {"save": data}, forgotten=_on_forgotten)


def _on_forgotten(names: list[str]) -> None:
    session().closed = tuple(name for name in session().closed if name not in names)


def _on_download(token: str) -> None:
    st.session_state["download"] = token


def release_download() -> None:
    """Let a pending download start.

    Call this at the end of a run, once every earlier edit has been applied.
    """
    sync_with_browser("be-unseen-download", {"release": st.session_state.get("download")})
