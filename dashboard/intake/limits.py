"""How much Breakeven takes in. Past a limit it refuses at once and says what to do."""

MAX_UPLOAD_BYTES = 1024**3
"""For an upload or pasted text. A file named on the command line is held only to the limits below."""
MAX_UNPACKED_BYTES = 2 * 1024**3
"""What a compressed file, a workbook, or a Parquet or Arrow file may unpack to."""
MAX_ROWS = 50_000_000
MAX_COUNTED = 10**15
"""The sum of a `count` column. Not far past it, a float no longer holds every whole number."""
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
"""Rows times columns, since a small Parquet file can hold any number of equal cells."""
MAX_CLASSES = 2_000
MAX_JSON_DEPTH = 20
