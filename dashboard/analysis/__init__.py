"""Predictions and settings in, results out. The pages, the report and the command line all read these."""
