"""Blocks as Streamlit, the controls that pages share, and the only code that touches the session's state."""

from dashboard.ui.frame import run_app
from dashboard.ui.render import show
from dashboard.ui.session import session
from dashboard.ui.sidebar import evaluation, loaded

__all__ = ["evaluation", "loaded", "run_app", "session", "show"]
