"""The `breakeven` command, and the parts of it that `breakeven.evaluate` shares."""
