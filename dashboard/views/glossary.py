"""What does this metric mean, and when does it mislead?"""

import streamlit as st

from dashboard.lessons.glossary import HEADING, glossary_blocks
from dashboard.ui import show

show(HEADING, "heading")
opened = st.query_params.get("metric", "")
# A link to an entry brings a new, empty box, or an old search would hide that entry.
wanted = st.text_input(
    "Search the glossary",
    key=f"glossary-{opened}",
    placeholder="Search by any name: sensitivity, TPR, 召回率, 平衡点",
    label_visibility="collapsed",
    type="search",
    live=True,
)
show(glossary_blocks(wanted, opened))
