"""Control blocks as Streamlit widgets. The settings hold the value; a widget only shows and changes it."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.display import blocks as b
from dashboard.ui.session import session

WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """For a Streamlit label, which is Markdown with emoji codes, links and arrows on top."""
    parted = re.sub(r"(?<=[:@<-])(?=\S)|(?<=www)(?=\.)|(?<=>)(?==)", WORD_JOINER, " ".join(text.split()))
    # No more is escaped than must be, since a screen reader is given the label with its backslashes.
    return re.sub(r"([\\`*_\[\]<>#$~|&]|^[-+])", r"\\\1", parted)


def _showing(key: str, value: Any) -> None:
    # Setting it on every run would wipe what the user is in the middle of typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def control(block: b.Control, key: str, change: Callable[[b.Apply, Any], None] | None = None) -> None:
    """`change` takes the control's function and its new value; by default they change the settings."""

    def on_change() -> None:
        value = st.session_state[key]
        value = tuple(value) if isinstance(value, list) else value
        picked = value if isinstance(value, tuple) else (value,)
        if isinstance(block, b.Select | b.MultiSelect) and any(each not in block.choices for each in picked):
            return  # Sent by the box as it was before its choices changed.
        if change:
            change(block.apply, value)
        else:
            session().change(lambda settings: block.apply(settings, value))

    common: dict[str, Any] = {
        "label": literal(block.label),
        "key": key,
        "help": literal(block.hint) or None,
        "on_change": on_change,
    }
    # The value is the widget's default as well, since one that has moved on the page starts from that.
    match block:
        case b.Select():
            options = list(block.choices)
            index = options.index(block.value) if block.value in options else None
            _showing(key, None if index is None else block.value)
            st.selectbox(options=options, index=index, format_func=block.choices.__getitem__, **common)
        case b.MultiSelect():
            _showing(key, picked := [each for each in block.value if each in block.choices])
            st.multiselect(
                options=list(block.choices),
                default=picked,
                format_func=block.choices.__getitem__,
                max_selections=block.most,
                placeholder="None",
                select_all=False,
                wrap=True,
                **common,
            )
        case b.Number():
            low, high, value = (None if n is None else float(n) for n in (block.low, block.high, block.value))
            if value is not None and (
                (low is not None and value < low) or (high is not None and value > high)
            ):
                low = high = None  # A settings file may hold a value that the box would not have taken.
            _showing(key, value)
            step = float(block.step)
            st.number_input(min_value=low, max_value=high, value=value, step=step, format="%.12g", **common)
        case b.TextBox():
            _showing(key, block.value)
            common |= {"value": block.value, "placeholder": block.placeholder}
            if block.lines > 1:
                st.text_area(height=44 + 24 * block.lines, **common)
            else:
                st.text_input(**common)
        case b.Toggle():
            _showing(key, block.value)
            st.toggle(value=block.value, **common)
