"""The bridge between Streamlit and the live component."""

import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from dashboard.display.live.mount import Mount, script, styles
from dashboard.ui.session import session

HERE = Path(__file__).parent


@cache
def _sources() -> dict[str, dict[str, str]]:
    bridge, app_styles = ((HERE / name).read_text(encoding="utf-8") for name in ("bridge.js", "app.css"))
    library = f"if (!window.Breakeven) {{\n{script()}\n}}\nexport default () => {{}};"
    return {"library": {"js": library, "css": f"{styles()}\n{app_styles}"}, "bridge": {"js": bridge}}


def _component(name: str) -> Any:
    # The registry belongs to the running server, and a test may start several in one process.
    key = f"component-{name}"
    if key not in st.session_state:
        st.session_state[key] = st.components.v2.component(
            f"breakeven_{name}", isolate_styles=False, **_sources()[name]
        )
    return st.session_state[key]


def load_library() -> None:
    """plotly.js and our script take no data, so the browser is sent them once and keeps them."""
    _component("library")(key="be-unseen-library")


def send_late(by_stamp: Mapping[str, Any], key: str) -> None:
    _component("bridge")(key=key, data={"late": by_stamp})


def set_address(query: Mapping[str, str]) -> None:
    """`st.query_params` would add a step to the history each time, and Back could never leave the page."""
    data = {"query": urlencode(query, safe=",|:"), "run": time.time()}
    _component("bridge")(key="be-unseen-address", data=data)


def show_mount(mount: Mount, key: str, stamp: str) -> None:
    """`stamp` names the state that the mount shows, so that late results land on no other."""
    actions, digest = mount.sheet.actions, mount.data["digest"]

    def on_event() -> None:
        event, current = st.session_state[key].get("event"), session()
        if not event:
            return
        current.heard[key] = event["id"]
        if event["digest"] != digest:
            return  # The click was on what an earlier run drew, whose actions were others.
        current.change(lambda settings: actions[event["action"]](settings, event["value"]))

    data = {**mount.data, "stamp": stamp, "heard": session().heard.get(key)}
    _component("bridge")(key=key, data=data, on_event_change=on_event)
