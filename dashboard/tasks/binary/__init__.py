"""All that is particular to the binary task."""
