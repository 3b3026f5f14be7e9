"""All that is particular to the clustering task."""
