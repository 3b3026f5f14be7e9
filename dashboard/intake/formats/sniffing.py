"""Telling a file's format from its first bytes, and unpacking it if need be."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.formats import weka
from dashboard.intake.formats.columnar import read_arrow, read_parquet
from dashboard.intake.formats.decoding import Bytes, to_utf8
from dashboard.intake.formats.delimited import read_delimited
from dashboard.intake.formats.json_text import STARTS_LIKE_JSON, read_json
from dashboard.intake.formats.parts import are_parts, data_files, read_parts
from dashboard.intake.formats.workbook import check_extents, is_workbook, read_workbook
from dashboard.intake.refusals import check_unpacked, choose, damaged, empty_file, not_a_table
from dashboard.intake.table import DataTable
from dashboard.settings import Reading

Advance = Callable[[float], None]

PARQUET = re.compile(rb"PAR1[^\w,;\t ]")
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p\d+\n|c(?:copy_reg|copyreg|pandas[\w.]*|numpy[\w.]*)\n")
_PICKLE_ENDINGS = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_NO_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00\x00": "an image",
    rb"RIFF....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\x00|\x00...ftyp": "sound or video",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 store",
    rb"SQLite format 3": "a database",
    rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]": "saved R data",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"\x7fELF|MZ\x90\x00": "a program",
    rb"\{\\rtf": "a document",
    rb"(?:\xef\xbb\xbf)?\s*<(?i:!doctype|html|\?xml|svg|table)[\s>]": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not downloaded",
}
_PACKED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
_UNPACKING_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_MAX_WRAPPINGS = 3
_FENCE = re.compile(rb"^[ \t]*(?:```|~~~)[\w-]*[ \t]*\r?$", re.MULTILINE)


def read_any(data: Bytes, name: str, reading: Reading, advance: Advance, wrappings: int = 0) -> DataTable:
    head = data[:512]
    if not head:
        raise empty_file()
    if wrappings > _MAX_WRAPPINGS:
        raise InputError(
            "The file is an archive inside several others. Unpack it, and open the table itself."
        )
    if _PICKLE.match(head) or name.lower().endswith(_PICKLE_ENDINGS):
        raise InputError(
            "The file is a pickle, which can run code when it is opened, so Breakeven never opens one. "
            "Save the predictions with to_csv or to_parquet instead."
        )
    for signature, what in _NO_TABLES.items():
        if re.match(signature, head, re.DOTALL):
            raise not_a_table(what)
    for signature, opener in _PACKED.items():
        if re.match(signature, head):
            inner = _unpack(opener, io.BytesIO(data))
            return read_any(inner, name.rpartition(".")[0], reading, advance, wrappings + 1)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[257:263] in (b"ustar\x00", b"ustar "):
        return _read_archive(data[:], reading, advance, wrappings + 1)
    if PARQUET.match(head):
        return read_parquet(pa.BufferReader(pa.py_buffer(data)), advance)
    if head.startswith(b"ARROW1\x00"):
        return read_arrow(pa.BufferReader(data[:]))
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(data[:], reading)
    text, notes = to_utf8(data, reading.encoding)
    advance(0.1)
    table = _read_text(_inside_fence(text), name, reading, lambda share: advance(0.1 + 0.8 * share))
    as_written = not wrappings and len(data) - len(text) in (0, len(codecs.BOM_UTF8))
    return replace(
        table, findings=(*notes, *table.findings), delimiter=table.delimiter if as_written else None
    )


def _read_text(text: Bytes, name: str, reading: Reading, advance: Advance) -> DataTable:
    head = text[: 2**18]
    named_json = name.lower().endswith((".json", ".jsonl", ".ndjson")) and head.lstrip().startswith(
        (b"[", b"{")
    )
    if not reading.delimiter and (named_json or STARTS_LIKE_JSON.match(head)):
        return read_json(text, reading)
    if weka.STARTS_LIKE_ARFF.match(head):
        return weka.read_arff(str(text, "utf-8"))
    if weka.PREDICTIONS_HEADER.search(head):
        return weka.read_predictions(str(text, "utf-8"))
    return read_delimited(text, reading, advance)


def _inside_fence(text: Bytes) -> Bytes:
    """What a Markdown fence near the top holds, with blank lines in place of those above it."""
    opening = _FENCE.search(text, 0, 4096)
    if not opening:
        return text
    above = text[: opening.start()]
    # After an open quote, the fence is inside a cell. After many lines, it only closes the table.
    if (
        above.count(b'"') % 2
        or not text[opening.end() : opening.end() + 4096].strip()
        or above.count(b"\n") > 20
    ):
        return text
    end = len(text)
    quotes, counted = 0, opening.end()
    for closing in _FENCE.finditer(text, opening.end()):
        end = closing.start()
        quotes, counted = quotes + text[counted:end].count(b'"'), end
        if quotes % 2 == 0:
            break
    return b"\n" * above.count(b"\n") + text[opening.end() : end]


def _unpack(opener: Callable[[Any], Any], source: Any) -> bytes:
    unpacked = io.BytesIO()
    try:
        with opener(source) as stream:
            while block := stream.read(2**22):
                check_unpacked(unpacked.tell() + len(block))
                unpacked.write(block)
    except _UNPACKING_FAULTS as error:
        raise damaged("compressed file") from error
    return unpacked.getvalue()


def _read_archive(data: bytes, reading: Reading, advance: Advance, wrappings: int) -> DataTable:
    opener: Callable[[Any], Any]
    members: dict[str, Any]
    try:
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_unpacked(sum(each.file_size for each in archive.infolist()))
            if any(each.flag_bits & 1 for each in archive.infolist()):
                raise InputError("The archive has a password. Unpack it, and open the table itself.")
            if is_workbook(archive):
                check_extents(archive)
                return read_workbook(data, reading)
            members = {each.filename: each for each in archive.infolist() if not each.is_dir()}
            for member in members.values():
                archive.open(member).close()  # Opening checks its header and its kind of compression.
            opener = archive.open
        else:
            bundle = tarfile.TarFile(fileobj=io.BytesIO(data))
            members = {each.name.removeprefix("./"): each for each in bundle if each.isfile()}
            opener = bundle.extractfile
    except InputError:
        raise
    except (*_UNPACKING_FAULTS, NotImplementedError, ValueError, IndexError, OverflowError) as error:
        raise damaged("archive") from error
    if "[Content_Types].xml" in members:
        raise not_a_table("a document")
    names = [name for name in data_files(members) if name in members]
    if not names:
        raise InputError("The archive holds no table. Put a CSV, Excel, Parquet or JSON file in it.")

    def read(name: str, reading: Reading) -> DataTable:
        return read_any(_unpack(opener, members[name]), name, reading, advance, wrappings)

    if len(names) == 1:
        return read(names[0], reading)
    if are_parts(names) and reading.sheet is None:
        return read_parts(names, read, reading)
    # A sheet of a workbook that is one member among several is named "member:sheet".
    wanted, _, sheet = (
        (reading.sheet or "").partition(":") if reading.sheet not in names else (reading.sheet, "", "")
    )
    name = choose("file", names, wanted or None)
    return read(name, replace(reading, sheet=sheet or None)).picked("file", name, names)
