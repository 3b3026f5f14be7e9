"""The Streamlit entry: the list of pages."""

import sys
from pathlib import Path

# Streamlit puts this folder on the path, not its parent; and ours must come before a user's own metrics.py.
ROOT = str(Path(__file__).resolve().parents[1])
if ROOT not in sys.path[:2]:
    sys.path.insert(0, ROOT)

import streamlit as st  # noqa: E402

from dashboard.ui import run_app  # noqa: E402

run_app(
    [
        st.Page("views/explore.py", title="Explore", default=True),
        st.Page("views/data.py", title="Data"),
    ]
)
