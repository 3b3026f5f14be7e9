"""The Streamlit layer: block rendering, shared controls, and the only code that uses session state."""
