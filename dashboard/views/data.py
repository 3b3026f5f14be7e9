"""What was read, which column is what, and what was left out?"""

import streamlit as st

from dashboard.tasks.data import data
from dashboard.ui import evaluation, inputs, loaded, session, show

evaluation(one_model=False, metrics=False)
with st.container(horizontal=True):
    with st.popover("Paste a table"):
        inputs.paste_box()
    with st.popover("Type four counts"):
        inputs.counts_form()
    with st.popover("Add a second file"):
        inputs.second_file()
failed = session().failed
show(data(loaded(), with_controls=failed is None or failed.request.table is None))
