"""The table among titles and totals: its header, its rows and its numbers; and two tables joined."""
