"""Detect each column's role in three steps: generate `candidates`, score them by `signals`, then decide."""
