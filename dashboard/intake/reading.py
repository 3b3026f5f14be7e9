"""Files to one table, whatever wrote them. docs/formats.md lists what is read and what is tidied."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake import limits
from dashboard.intake.formats.content import Advance, Bundle, Content, Lines, TextRows, usual_width
from dashboard.intake.formats.lines import AS_LINES, is_named_like_table, without_padding
from dashboard.intake.formats.sniffing import folder_files, open_bytes, open_path
from dashboard.intake.refusals import asking_about
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.tidy.joining import join
from dashboard.intake.tidy.lone_columns import with_file_names
from dashboard.intake.tidy.parts import with_tuning_rows
from dashboard.intake.tidy.tables import tables_in
from dashboard.intake.tidy.tallies import as_tallies
from dashboard.progress import Progress, silent
from dashboard.settings import Reading


@dataclass(frozen=True, eq=False)
class File:
    name: str
    content: bytes | Path
    """An upload or pasted text, which is never written to disk; or a file or a folder of parts."""
    encoding: str | None = None
    """Where it is known, as that of pasted text is."""
    kind: Literal["file", "table", "counts"] = "file"
    """A program's table, or an engine's counts of one, comes as Arrow and may be larger than an upload."""
    models: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each model of a program's table: its columns, each with the header that it would have alone."""


def read_files(files: Sequence[File], reading: Reading, progress: Progress = silent) -> DataTable:
    """The tables in them all, side by side."""
    shares = dict.fromkeys(files, 0.0)

    def advance(file: File, share: float) -> None:
        shares[file] = max(shares[file], share)
        progress(sum(shares.values()) / len(files), "Reading the file")

    advance(files[0], 0)
    with ThreadPoolExecutor(1) as pool:
        digests = pool.map(_digest, files)
        contents, several = {}, len(files) > 1
        for file in files:
            with asking_about(file.name, among_several=several):
                contents[file] = _open(file, partial(advance, file), reading.of(file.name))
        contents = _aligned(contents, reading)
        tables, with_sheets = [], _meant_by(reading.sheet, contents)
        for file in files:
            own = (reading if file is with_sheets else replace(reading, sheet=None)).of(file.name)
            with asking_about(file.name, among_several=several):
                tables += tables_in(contents.pop(file), file.name, own)
            advance(file, 1)
        table = _combined([replace(each, name=each.origins[0].label) for each in tables], reading)
        digest = _of_several([*digests]) if several else next(digests)
    table = as_tallies(table) if files[0].kind == "counts" else _with_models(table, files[0])
    # Arrow keeps freed memory for itself, that of the last file included, until it is told to let go.
    pa.default_memory_pool().release_unused()
    names = (file.content.absolute().name if isinstance(file.content, Path) else file.name for file in files)
    return replace(table, name=" + ".join(names), digest=digest)


def _with_models(table: DataTable, file: File) -> DataTable:
    alone = {name: own for columns in file.models.values() for name, own in columns.items()}
    models = tuple(Origin(file.name, name, name, columns=tuple(own)) for name, own in file.models.items())
    columns = (replace(table.columns[name], namesake=own) for name, own in alone.items())
    return replace(table.with_columns(columns), models=models)


def _combined(tables: Sequence[DataTable], reading: Reading) -> DataTable:
    table, *others = sorted(tables, key=lambda each: reading.tunes(each.origins[0].file))
    for other in others:
        own = reading.of(file := other.origins[0].file).of(other.name)
        with asking_about(other.name, among_several=False):
            if table.tuning:
                raise InputError("The tuning rows must be in one table. Remove one of the two.")
            table = with_tuning_rows(table, other) if reading.tunes(file) else join(table, other, own.join_on)
    lone = [source.name for source in tables if not source.has_header and len(source.columns) == 1]
    return with_file_names(table, lone)


def _aligned(contents: dict[File, Content], reading: Reading) -> dict[File, Content]:
    """Beside plain text, read a file of short lines in the same way, and drop surplus empty last lines."""
    texts = {file: content for file, content in contents.items() if isinstance(content, Lines)}
    if not texts:
        return contents
    lengths = {len(text.cells) for text in texts.values()}
    for file, content in contents.items():
        own = reading.of(file.name)
        is_open = not (own.delimiter or own.header or is_named_like_table(file.name))
        if is_open and isinstance(content, TextRows) and content.top and usual_width(content.top) == 1:
            with asking_about(file.name):
                text = _open(file, lambda _: None, replace(own, delimiter=AS_LINES))
            if isinstance(text, Lines) and len(text.cells) in lengths:
                texts[file] = text
    return contents | {file: without_padding(text, min(lengths)) for file, text in texts.items()}


def _open(file: File, advance: Advance, reading: Reading) -> Content:
    if isinstance(file.content, Path):
        return open_path(file.content, advance, reading)
    if file.kind == "file" and len(file.content) > limits.MAX_UPLOAD_BYTES:
        raise InputError(
            f"The file is over {limits.MAX_UPLOAD_BYTES / 1024**2:,.0f} MB, the limit for an upload. "
            "Open it with the breakeven command, or keep only the columns that are needed."
        )
    return open_bytes(
        file.content, file.name, advance, replace(reading, encoding=file.encoding or reading.encoding)
    )


def _meant_by(sheet: str | None, contents: dict[File, Content]) -> File | None:
    """A sheet that is named with no file is of the first that has it, or else of the first that has any."""
    sheets = {file: content.members for file, content in contents.items() if isinstance(content, Bundle)}
    return min(sheets, key=lambda file: (sheet or "").partition("|")[0] not in sheets[file], default=None)


def _digest(file: File) -> str:
    if isinstance(file.content, bytes):
        return hashlib.sha256(file.content).hexdigest()
    if file.content.is_dir():
        parts = folder_files(file.content)
        return _of_several([(name, _digest(File(name, file.content / name))) for name in parts])
    with file.content.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _of_several(digests: Sequence[object]) -> str:
    return hashlib.sha256(repr(digests).encode()).hexdigest()
