"""The Present page: one model's result, explained for readers who do not work with metrics."""
