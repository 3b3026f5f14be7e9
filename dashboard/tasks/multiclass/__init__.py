"""All that is particular to the multiclass task."""
