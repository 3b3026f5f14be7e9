"""Control blocks as Streamlit widgets. The settings hold the value; a widget only shows and changes it."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.display import blocks as b
from dashboard.settings import Settings
from dashboard.settings.typed import read_number
from dashboard.ui.options import OptionLabels
from dashboard.ui.request import Edit
from dashboard.ui.session import callback, session

WORD_JOINER = "\u2060"
Change = Callable[[b.Apply, Any], None]
"""Takes a control's function and its new value, where they are not for the settings of the open data."""


def literal(text: str) -> str:
    """For a Streamlit label, which is Markdown with emoji codes, links and arrows on top."""
    parted = re.sub(r"(?<=[:@<-])(?=\S)|(?<=www)(?=\.)|(?<=>)(?==)", WORD_JOINER, " ".join(text.split()))
    # No more is escaped than must be, since a screen reader is given the label with its backslashes.
    return re.sub(r"([\\`*_\[\]<>#$~|&]|^[-+])", r"\\\1", parted)


def _showing(key: str, value: Any) -> None:
    # Setting it on every run would wipe what the user is in the middle of typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def _shown(number: float | None) -> str:
    return "" if number is None else f"{number:,.15g}"


def control(block: b.Control, key: str, change: Change | None = None) -> None:
    is_picker = isinstance(block, b.Select | b.MultiSelect)
    # Other data gets a new widget, or the browser could repeat a selection that was made for the last.
    widget = f"{key}-{session().data_switches}" if is_picker else key
    options = session().option_labels.setdefault(widget, OptionLabels())

    def on_change() -> None:
        value: Any = st.session_state[widget]
        if isinstance(block, b.Select | b.MultiSelect):
            several = isinstance(block, b.MultiSelect)
            if (picked := options.read(value if several else [value], block.choices)) is None:
                return
            value = picked if several else picked[0]

        def apply(settings: Settings) -> Settings:
            return block.apply(settings, read_number(value) if isinstance(block, b.Number) else value)

        if change:
            change(block.apply, value)
        else:
            session().change(Edit(apply, key, block.label, block.value, value))

    refusals = session().refusals
    if key in refusals and refusals[key].edit.before != block.value:
        del refusals[key]  # The setting has changed in another way since.
    shown: Any = _shown(block.value) if isinstance(block, b.Number) else block.value
    shown = refusals[key].edit.typed if key in refusals else shown
    common: dict[str, Any] = {
        "label": literal(block.label),
        "key": widget,
        "help": literal(block.hint) or None,
        "on_change": callback(widget, on_change),
    }
    # The value is the widget's default as well, since one that has moved on the page starts from that.
    match block:
        case b.Select():
            labels = options.show(block.choices)
            index = list(labels).index(shown) if shown in labels else None
            _showing(widget, labels.get(shown))
            st.selectbox(options=list(labels.values()), index=index, **common)
        case b.MultiSelect():
            labels = options.show(block.choices, shown)
            _showing(widget, picked := [labels[value] for value in shown if value in labels])
            st.multiselect(
                options=list(labels.values()),
                default=picked,
                max_selections=block.most,
                placeholder=block.placeholder,
                select_all=block.select_all,
                wrap=True,
                **common,
            )
        case b.Number():
            # A browser's own number box drops a comma as it is typed, which makes 15 of 1,5.
            _showing(widget, shown)
            st.text_input(value=shown, autocomplete="off", **common)
        case b.TextBox():
            _showing(widget, shown)
            common |= {"value": shown, "placeholder": block.placeholder}
            if block.lines > 1:
                st.text_area(height=44 + 24 * block.lines, **common)
            else:
                st.text_input(**common)
        case b.Toggle():
            _showing(widget, shown)
            st.toggle(value=shown, **common)
