"""Charts shared by several tasks and pages, as plain plotly data."""
