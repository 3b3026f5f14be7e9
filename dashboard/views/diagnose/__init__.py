"""The Diagnose page: performance by group, calibration, and the rows with errors."""
