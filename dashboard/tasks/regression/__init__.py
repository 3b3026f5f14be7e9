"""All that is particular to the regression task."""
