"""Results as plotly figures (plain data) and live panels, in one theme."""
