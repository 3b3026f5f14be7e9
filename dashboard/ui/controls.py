"""Control blocks as Streamlit widgets. The settings hold the value; a widget only shows and changes it."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard import blocks as b
from dashboard.ui.visit import visit

WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """For a Streamlit label, which is Markdown with emoji codes, links and arrows on top."""
    parted = re.sub(r"(?<=[:@<-])(?=\S)|(?<=www)(?=\.)|(?<=>)(?==)", WORD_JOINER, " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", parted)


def _showing(key: str, value: Any) -> None:
    # Setting it on every run would wipe what the user is in the middle of typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def control(block: b.Control, key: str, change: Callable[[b.Apply, Any], None] | None = None) -> None:
    """`change` takes the control's function and its new value; by default they change the visit's settings."""

    def on_change() -> None:
        value = st.session_state[key]
        value = tuple(value) if isinstance(value, list) else value
        if change:
            change(block.apply, value)
        else:
            visit().change(lambda settings: block.apply(settings, value))

    common: dict[str, Any] = {
        "label": literal(block.label),
        "key": key,
        "help": literal(block.hint) or None,
        "on_change": on_change,
    }
    match block:
        case b.Select():
            _showing(key, block.value if block.value in block.choices else None)
            st.selectbox(options=list(block.choices), format_func=block.choices.__getitem__, **common)
        case b.MultiSelect():
            _showing(key, [each for each in block.value if each in block.choices])
            choices: dict[str, Any] = {
                "options": list(block.choices),
                "format_func": block.choices.__getitem__,
            }
            st.multiselect(max_selections=block.most, placeholder="None", wrap=True, **choices, **common)
        case b.Number():
            low, high, value = (None if n is None else float(n) for n in (block.low, block.high, block.value))
            _showing(key, value)
            st.number_input(
                min_value=low, max_value=high, value=None, step=float(block.step), format="%g", **common
            )
        case b.TextBox():
            _showing(key, block.value)
            if block.lines > 1:
                st.text_area(placeholder=block.placeholder, height=44 + 24 * block.lines, **common)
            else:
                st.text_input(placeholder=block.placeholder, **common)
        case b.Toggle():
            _showing(key, block.value)
            st.toggle(**common)
