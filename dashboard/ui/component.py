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
def _component_sources() -> dict[str, dict[str, str]]:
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
            f"breakeven_{name}", isolate_styles=False, **_component_sources()[name]
        )
    return st.session_state[key]


def load_library(*, lessons: bool) -> None:
    """Load the styles and, once per connection, the scripts, which are too large to send on every run."""
    with st.container(key="be-unseen-library"):
        _component("styles")(key="be-unseen-styles")
        if not st.session_state.get("has_library"):
            _component("library")(key="be-unseen-scripts")
        if lessons:
            _component("lesson_styles")(key="be-unseen-lesson-styles")


def mark_library_loaded() -> None:
    """Record that the scripts were sent.

    Call this last, since an interrupted run may never reach the browser.
    """
    st.session_state["has_library"] = True


def sync_with_browser(key: str, data: Mapping[str, Any], **listeners: Callable[[Any], None]) -> None:
    """Send `data` to tab.js, and pass each value that it returns to the listener of the same name."""

    def dispatch(name: str) -> None:
        if value := st.session_state[key].get(name):
            listeners[name](value)

    _component("tab")(
        key=key, data=data, **{f"on_{name}_change": partial(dispatch, name) for name in listeners}
    )


def scroll_to_top(cause: object, name: str) -> None:
    """Scroll to the top of the page, once for each `cause`, so that a message there is seen."""
    _component("bridge")(key=f"be-unseen-scroll-{name}", data={"scroll": id(cause)})


def send_deferred(by_stamp: Mapping[str, Any], key: str) -> None:
    _component("bridge")(key=key, data={"deferred": by_stamp})


def set_address(query: Mapping[str, str]) -> None:
    """Set the URL's query string.

    `st.query_params` would add a history entry each time, which breaks Back.
    """
    data = {"query": urlencode(query, safe=",|:"), "run": time.time()}
    _component("bridge")(key="be-unseen-address", data=data)


def show_mount(mount: Mount, key: str, stamp: str, change: Change | None = None) -> None:
    """Render a mount. `stamp` identifies its state, so that deferred results are not applied to another."""
    actions, digest = mount.context.actions, mount.data["digest"]
    # The id of the last event handled for each mount, which tells the browser that Python is up to date.
    acknowledged = st.session_state.setdefault("acknowledged", {})

    def on_event() -> None:
        if not (event := st.session_state[key].get("event")):
            return
        acknowledged[key] = event["id"]
        # Ignore a click on an outdated render, whose action indices differ. A typed value is still valid.
        action = event["action"] if event["digest"] == digest else None
        if event["typed"]:
            action = (mount.data["release"], mount.data.get("lower", {}).get("release"))[event["handle"]]
        if action is None:
            return
        if change:
            change(actions[action], event["value"])
        else:
            session().change(Edit(lambda settings: actions[action](settings, event["value"]), key))

    rejected = session().rejected_edits.get(key)
    data = {
        **mount.data,
        "stamp": stamp,
        "acknowledged": acknowledged.get(key),
        "error": rejected and rejected.message,
    }
    _component("bridge")(key=key, data=data, on_event_change=callback(key, on_event))
