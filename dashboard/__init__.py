"""The Breakeven app and command line. docs/architecture.md says how its parts fit."""

__version__ = "1.0.0"
