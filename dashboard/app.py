"""The Streamlit entry: the list of pages."""

import sys
from pathlib import Path

# Streamlit puts this folder on the path, not its parent; and ours must come before a user's own metrics.py.
ROOT = str(Path(__file__).resolve().parents[1])
if ROOT not in sys.path[:2]:
    sys.path.insert(0, ROOT)

import streamlit as st  # noqa: E402

from dashboard.ui import run_app  # noqa: E402
from dashboard.views.lesson import lesson_pages  # noqa: E402

run_app(
    [
        st.Page("views/explore.py", title="Explore", default=True),
        st.Page("views/data.py", title="Data"),
        st.Page("views/decide.py", title="Decide"),
        st.Page("views/diagnose.py", title="Diagnose"),
        st.Page("views/compare.py", title="Compare"),
        st.Page("views/present.py", title="Present"),
        st.Page("views/learn.py", title="Learn"),
        st.Page("views/glossary.py", title="Glossary"),
        *lesson_pages(),
    ]
)
