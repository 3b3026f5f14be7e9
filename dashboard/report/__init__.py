"""Rendering without the app: the offline report, notebook output and plotly figures."""

from dashboard.report.notebook import figures, notebook_output
from dashboard.report.page import report

__all__ = ["figures", "notebook_output", "report"]
