"""All that is particular to the text task."""
