"""The baseline for the drag benchmark: an `st.slider` with scikit-learn and the same three plots."""

import os

import pandas as pd
import plotly.express as px
import streamlit as st
from sklearn import metrics


@st.cache_resource
def read():
    frame = pd.read_csv(os.environ["PREDICTIONS"])
    truth, scores = frame["truth"].to_numpy(), frame["score"].to_numpy()
    fpr, tpr, _ = metrics.roc_curve(truth, scores)
    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    curves = [
        (x[:: len(x) // 1000 + 1], y[:: len(x) // 1000 + 1]) for x, y in ((fpr, tpr), (recall, precision))
    ]
    return truth, scores, curves


truth, scores, curves = read()
threshold = st.slider("Threshold", 0.0, 1.0, 0.5, 0.001)
matrix = metrics.confusion_matrix(truth, scores >= threshold)
figures = [px.imshow(matrix, text_auto=True), *(px.line(x=x, y=y) for x, y in curves)]
for column, figure in zip(st.columns(3), figures, strict=True):
    column.plotly_chart(figure)
st.html(f'<p data-metric="tp">{matrix[1, 1]}</p>')
