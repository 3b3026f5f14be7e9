"""The pages, as functions from an Evaluation to blocks. They use no Streamlit and no task names."""
