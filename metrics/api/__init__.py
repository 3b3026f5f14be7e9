"""The public functions. Each checks its input, builds a summary, and reads one metric from it."""
