"""Cleaning raw cells into tables (headers, totals, numbers and times), and joining several tables."""
