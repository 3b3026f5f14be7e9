"""Read one file as a table, from its bytes or its path."""

from dashboard.intake.reading import File, read_files
from dashboard.progress import silent
from dashboard.settings import Reading

DETECT_ALL = Reading()


def read_bytes(data, name, reading=DETECT_ALL, progress=silent):
    return read_files([File(name, data)], reading, progress)


def read_path(path, reading=DETECT_ALL, progress=silent):
    return read_files([File(path.name, path)], reading, progress)
