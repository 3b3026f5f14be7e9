"""A baseline for the pages benchmark: Streamlit pages that contain only a sidebar like ours."""

from functools import partial

import streamlit as st


def page(title):
    with st.sidebar:
        st.file_uploader("File")
        st.selectbox("Sample", ["first", "second"])
        st.download_button("Save", "settings")
        st.button("Undo")
        st.expander("Metrics").multiselect("Shown", list("abcdefg"), list("abcdefg"))
        st.expander("Columns")
    st.html(f'<p class="be-lead">{title}</p>')


pages = [st.Page(partial(page, title), title=title, url_path=title.lower()) for title in ("One", "Two")]
st.navigation(pages, position="top").run()
