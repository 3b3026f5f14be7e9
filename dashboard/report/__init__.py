"""Blocks with no app behind them: one offline file, a notebook's output, or plotly figures."""

from dashboard.report.explored import figures, notebook_output
from dashboard.report.page import report

__all__ = ["figures", "notebook_output", "report"]
