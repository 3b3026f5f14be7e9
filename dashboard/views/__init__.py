"""Each page as a function from an Evaluation to blocks. No Streamlit, and no task by name."""
