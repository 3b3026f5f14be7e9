"""Cells to tables: the header, rows, numbers and times among titles and totals; and several tables joined."""
