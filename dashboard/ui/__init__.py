"""Blocks as Streamlit, the controls that pages share, and the only code that touches the session's state."""
