"""A table straight from values, with no file to read."""

from dataclasses import replace

from dashboard.intake.formats.typed import from_arrow, from_python


def from_columns(name, columns):
    """None is an empty cell."""
    return replace(from_arrow([(header, from_python(cells)) for header, cells in columns.items()]), name=name)
