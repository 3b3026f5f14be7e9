"""Size limits. Input that exceeds one is rejected early, with advice."""

MAX_UPLOAD_BYTES = 1024**3
"""This applies to uploads and pasted text, but not to files named on the command line."""
MAX_UNCOMPRESSED_BYTES = 2 * 1024**3
"""The uncompressed size of a compressed file, a workbook, or a Parquet or Arrow file."""
MAX_ROWS = 50_000_000
MAX_TOTAL_COUNT = 10**15
"""The sum of a count column. A float cannot represent every integer much beyond this."""
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
"""Rows times columns. A small Parquet file can contain any number of identical cells."""
MAX_CLASSES = 2_000
MAX_JSON_DEPTH = 20
