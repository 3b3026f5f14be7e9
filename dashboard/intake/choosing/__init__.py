"""Which column is what, in three steps: `candidates`, `signals`, `decision`."""
