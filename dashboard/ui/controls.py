"""Control blocks as Streamlit widgets. The value lives in the settings, and a widget only displays it."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.display import blocks as b
from dashboard.settings import Settings
from dashboard.settings.numbers import read_number
from dashboard.ui.options import OptionLabels
from dashboard.ui.request import Edit
from dashboard.ui.session import callback, session

WORD_JOINER = "\u2060"
Change = Callable[[b.Apply, Any], None]
"""A handler for a control's function and new value, used when they do not apply to the loaded data."""


def escape_markdown(text: str) -> str:
    """Escape text for a Streamlit label, which interprets Markdown, emoji codes, links and arrows."""
    separated = re.sub(r"(?<=[:@<-])(?=\S)|(?<=www)(?=\.)|(?<=>)(?==)", WORD_JOINER, " ".join(text.split()))
    # Escape as little as possible, because screen readers receive the label with its backslashes.
    return re.sub(r"([\\`*_\[\]<>#$~|&]|^[-+])", r"\\\1", separated)


def _set_widget_value(key: str, value: Any) -> None:
    # Setting the value on every run would erase what the user is typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


def _number_text(number: float | None) -> str:
    return "" if number is None else f"{number:,.15g}"


def control(block: b.Control, key: str, change: Change | None = None) -> None:
    is_picker = isinstance(block, b.Select | b.MultiSelect)
    # New data gets a new widget. Otherwise the browser could resend a selection made for the previous data.
    widget = f"{key}-{session().data_switches}" if is_picker else key
    options = session().option_labels.setdefault(widget, OptionLabels())

    def on_change() -> None:
        value: Any = st.session_state[widget]
        if isinstance(block, b.Select | b.MultiSelect):
            is_multiple = isinstance(block, b.MultiSelect)
            if (picked := options.read(value if is_multiple else [value], block.choices)) is None:
                return
            value = picked if is_multiple else picked[0]

        def apply(settings: Settings) -> Settings:
            return block.apply(settings, read_number(value) if isinstance(block, b.Number) else value)

        if change:
            change(block.apply, value)
        else:
            session().change(Edit(apply, key, block.label, block.value, value))

    rejected_edits = session().rejected_edits
    if key in rejected_edits and rejected_edits[key].edit.before != block.value:
        del rejected_edits[key]  # The setting has since been changed by another control.
    shown: Any = _number_text(block.value) if isinstance(block, b.Number) else block.value
    shown = rejected_edits[key].edit.typed if key in rejected_edits else shown
    common: dict[str, Any] = {
        "label": escape_markdown(block.label),
        "key": widget,
        "help": escape_markdown(block.hint) or None,
        "on_change": callback(widget, on_change),
    }
    # Pass the value as the default too, because a widget that moves on the page is reset to its default.
    match block:
        case b.Select():
            labels = options.show(block.choices)
            index = list(labels).index(shown) if shown in labels else None
            _set_widget_value(widget, labels.get(shown))
            st.selectbox(options=list(labels.values()), index=index, **common)
        case b.MultiSelect():
            labels = options.show(block.choices, shown)
            _set_widget_value(widget, picked := [labels[value] for value in shown if value in labels])
            st.multiselect(
                options=list(labels.values()),
                default=picked,
                max_selections=block.max_selections,
                placeholder=block.placeholder,
                select_all=block.select_all,
                wrap=True,
                **common,
            )
        case b.Number():
            # A native number input drops commas as they are typed, which would turn 1,5 into 15.
            _set_widget_value(widget, shown)
            st.text_input(value=shown, autocomplete="off", **common)
        case b.TextBox():
            _set_widget_value(widget, shown)
            common |= {"value": shown, "placeholder": block.placeholder}
            if block.lines > 1:
                st.text_area(height=44 + 24 * block.lines, **common)
            else:
                st.text_input(**common)
        case b.Toggle():
            _set_widget_value(widget, shown)
            st.toggle(value=shown, **common)
