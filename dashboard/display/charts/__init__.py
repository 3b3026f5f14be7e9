"""Plotly figures as plain data, in one theme."""
