"""Blocks as one offline file."""

from dashboard.report.page import report

__all__ = ["report"]
