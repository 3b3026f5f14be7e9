"""The Breakeven app and command line. Data goes one way: intake, analysis, charts, tasks, ui or report."""

__version__ = "1.0.0"
