"""Bytes to a Table, whatever wrote them. docs/formats.md lists what is read and what is tidied."""

import hashlib
import mmap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake import limits
from dashboard.intake.formats.columnar import read_parquet
from dashboard.intake.formats.parts import data_files, read_parts
from dashboard.intake.formats.sniffing import PARQUET, Advance, read_any
from dashboard.intake.refusals import NoRows
from dashboard.intake.table import DataTable
from dashboard.progress import Progress
from dashboard.settings import Reading

_AS_FOUND = Reading()


def read_bytes(
    data: bytes, name: str, reading: Reading = _AS_FOUND, progress: Progress | None = None
) -> DataTable:
    """An upload or pasted text. The format comes from the content, and nothing is written to disk."""
    if len(data) > limits.MAX_UPLOAD_BYTES:
        raise InputError(
            f"The file is over {limits.MAX_UPLOAD_BYTES / 1024**2:,.0f} MB, the limit for an upload. "
            "Save it as Parquet, or open it with the breakeven command."
        )
    return _read(
        name,
        lambda advance: read_any(data, name, reading, advance),
        lambda: hashlib.sha256(data).hexdigest(),
        progress,
    )


def read_path(path: Path, reading: Reading = _AS_FOUND, progress: Progress | None = None) -> DataTable:
    """A file, or a folder of parts."""
    try:
        if path.is_dir():
            return _read_folder(path, reading, progress)
        if not path.is_file():  # A pipe can be read only once.
            return read_bytes(path.read_bytes(), path.name, reading, progress)
        return _read(
            path.name, lambda advance: _read_file(path, reading, advance), lambda: _digest(path), progress
        )
    except FileNotFoundError:
        raise InputError(f"There is no file '{path}'. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(
            f"'{path}' cannot be opened ({error.strerror}). Check that you may read it."
        ) from error


def _read(
    name: str, read: Callable[[Advance], DataTable], digest: Callable[[], str], progress: Progress | None
) -> DataTable:
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done = max(done, share)
        if progress:
            progress(done, "Reading the file")

    advance(0)
    with ThreadPoolExecutor(1) as pool:
        hashed = pool.submit(digest)
        table = replace(read(advance), name=name, digest=hashed.result())
    # Arrow keeps freed memory for itself, that of the last file included, until it is told to let go.
    pa.default_memory_pool().release_unused()
    advance(1)
    return table


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_file(path: Path, reading: Reading, advance: Advance) -> DataTable:
    with path.open("rb") as file:
        head = file.read(2**20)
        if len(head) < 2**20:
            return read_any(head, path.name, reading, advance)
        if PARQUET.match(head):
            with pa.OSFile(str(path)) as source:
                return read_parquet(source, advance)
        return read_any(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path.name, reading, advance)


def _read_folder(folder: Path, reading: Reading, progress: Progress | None) -> DataTable:
    names = data_files(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    if not names:
        raise NoRows(
            f"The folder '{folder}' holds no table. Name a file, or a folder of Parquet or CSV parts."
        )
    places = {name: at / len(names) for at, name in enumerate(names)}

    def read(advance: Advance) -> DataTable:
        def read_part(name: str, reading: Reading) -> DataTable:
            return _read_file(
                folder / name, reading, lambda share: advance(places[name] + share / len(names))
            )

        return read_parts(names, read_part, reading)

    def digest() -> str:
        return hashlib.sha256(repr([(name, _digest(folder / name)) for name in names]).encode()).hexdigest()

    return _read(folder.resolve().name, read, digest, progress)
