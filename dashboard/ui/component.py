"""The bridge between Streamlit and the live component."""

import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from dashboard.display.live.mount import Mount, script, styles
from dashboard.ui.controls import Change
from dashboard.ui.request import Edit
from dashboard.ui.session import callback, session

HERE = Path(__file__).parent


@cache
def _sources() -> dict[str, dict[str, str]]:
    names = ("bridge.js", "tab.js", "typing.js", "app.css")
    bridge, tab, typing, app_styles = ((HERE / name).read_text(encoding="utf-8") for name in names)
    library = f"if (!window.Breakeven) {{\n{script()}\n{typing}\n}}\nexport default () => {{}};"
    return {
        "library": {"js": library},
        "styles": {"css": f"{styles()}\n{app_styles}", "html": "<span></span>"},
        "lesson_styles": {"css": styles(lessons=True), "html": "<span></span>"},
        "bridge": {"js": bridge},
        "tab": {"js": tab},
    }


def _component(name: str) -> Any:
    # The registry belongs to the running server, and a test may start several in one process.
    key = f"component-{name}"
    if key not in st.session_state:
        st.session_state[key] = st.components.v2.component(
            f"breakeven_{name}", isolate_styles=False, **_sources()[name]
        )
    return st.session_state[key]


def load_library(*, lessons: bool) -> None:
    """The scripts stay in the window once they have run, and are too large to name in every run."""
    with st.container(key="be-unseen-library"):
        _component("styles")(key="be-unseen-styles")
        if not st.session_state.get("has_library"):
            _component("library")(key="be-unseen-scripts")
        if lessons:
            _component("lesson_styles")(key="be-unseen-lesson-styles")


def library_is_loaded() -> None:
    """At the end of a run, since the browser may never see what an interrupted one has sent."""
    st.session_state["has_library"] = True


def talk_to_tab(key: str, data: Mapping[str, Any], **listeners: Callable[[Any], None]) -> None:
    """Each listener gets what tab.js sends under its name."""

    def heard(name: str) -> None:
        if value := st.session_state[key].get(name):
            listeners[name](value)

    _component("tab")(key=key, data=data, **{f"on_{name}_change": partial(heard, name) for name in listeners})


def scroll_to_top(cause: object, name: str) -> None:
    """Once for each cause, so that a message at the top of the page is seen."""
    _component("bridge")(key=f"be-unseen-scroll-{name}", data={"scroll": id(cause)})


def send_late(by_stamp: Mapping[str, Any], key: str) -> None:
    _component("bridge")(key=key, data={"late": by_stamp})


def set_address(query: Mapping[str, str]) -> None:
    """`st.query_params` would add a step to the history each time, and Back could never leave the page."""
    data = {"query": urlencode(query, safe=",|:"), "run": time.time()}
    _component("bridge")(key="be-unseen-address", data=data)


def show_mount(mount: Mount, key: str, stamp: str, change: Change | None = None) -> None:
    """`stamp` names the state that the mount shows, so that late results land on no other."""
    actions, digest = mount.sheet.actions, mount.data["digest"]
    # The last event from each mount, which tells the browser that Python has caught up.
    heard = st.session_state.setdefault("heard", {})

    def on_event() -> None:
        if not (event := st.session_state[key].get("event")):
            return
        heard[key] = event["id"]
        # A click on what an earlier run drew is void, as its actions were others. A typed value still counts.
        action = event["action"] if event["digest"] == digest else None
        if event["typed"]:
            action = (mount.data["release"], mount.data.get("lower", {}).get("release"))[event["handle"]]
        if action is None:
            return
        if change:
            change(actions[action], event["value"])
        else:
            session().change(Edit(lambda settings: actions[action](settings, event["value"]), key))

    refusal = session().refusals.get(key)
    data = {**mount.data, "stamp": stamp, "heard": heard.get(key), "refusal": refusal and refusal.message}
    _component("bridge")(key=key, data=data, on_event_change=callback(key, on_event))
