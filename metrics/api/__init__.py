"""The public functions. Each validates its input, builds a summary and computes one metric from it."""
