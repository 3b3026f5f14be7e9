"""All that is particular to the multilabel task."""
