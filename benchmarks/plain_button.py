"""A baseline for the pages benchmark: the smallest Streamlit app that responds to a click."""

import streamlit as st

if st.button("Again"):
    st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
st.html(f'<p class="be-lead">{st.session_state.get("clicks", 0)} clicks</p>')
