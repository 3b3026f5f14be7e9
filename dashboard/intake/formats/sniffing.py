"""Telling a file's format from its first bytes, and handing it to its reader."""

import codecs
import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.formats import weka
from dashboard.intake.formats.archives import COMPRESSED, are_parts, data_files, members_of, unpack
from dashboard.intake.formats.columnar import read_arrow, read_orc, read_parquet
from dashboard.intake.formats.content import Advance, Bundle, Content, Lines, Members, Parts, TextRows, Typed
from dashboard.intake.formats.decoding import to_utf8
from dashboard.intake.formats.delimited import read_delimited
from dashboard.intake.formats.json_text import STARTS_LIKE_JSON, read_json
from dashboard.intake.formats.lines import AS_LINES, is_plain_text, read_lines
from dashboard.intake.formats.numpy_arrays import read_array, read_arrays
from dashboard.intake.formats.workbook import is_workbook, read_workbook
from dashboard.intake.refusals import NoRows, empty_file, not_a_table
from dashboard.settings import Reading

_PARQUET = re.compile(rb"PAR1[^\w,;\t ]")
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p\d+\n|c(?:copy_reg|copyreg|pandas[\w.]*|numpy[\w.]*)\n")
_PICKLE_ENDINGS = (".pkl", ".pickle", ".joblib")
_IS_A_PICKLE = (
    "The file is a pickle, which can run code when it is opened, so Breakeven never opens one. "
    "Save the predictions with to_csv or to_parquet instead."
)
_NO_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00\x00": "an image",
    rb"RIFF....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\x00|\x00...ftyp": "sound or video",
    rb"\x89HDF": "an HDF5 store",
    rb"SQLite format 3": "a database",
    rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]": "saved R data",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"\x7fELF|MZ\x90\x00": "a program",
    rb"\{\\rtf": "a document",
    rb"(?:\xef\xbb\xbf)?\s*<(?i:!doctype|html|\?xml|svg|table)[\s>]": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not downloaded",
}
_MAX_WRAPPINGS = 3
_FENCE = re.compile(rb"^[ \t]*(?:```|~~~)[\w-]*[ \t]*\r?$", re.MULTILINE)


def open_path(path: Path, advance: Advance, reading: Reading) -> Content:
    """A file, or a folder of parts."""
    if path.is_dir():
        names = folder_files(path)

        def part(at: int, reading: Reading) -> Content:
            return open_path(path / names[at], lambda share: advance((at + share) / len(names)), reading)

        return Parts({name: partial(part, at) for at, name in enumerate(names)})
    try:
        with path.open("rb") as file:
            is_parquet = _PARQUET.match(file.read(5))
    except FileNotFoundError:
        raise InputError(f"There is no file '{path}'. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(
            f"'{path}' cannot be opened ({error.strerror}). Check that you may read it."
        ) from error
    if is_parquet:
        return read_parquet(pa.OSFile(str(path)), advance)
    return open_bytes(path.read_bytes(), path.name, advance, reading)


def folder_files(folder: Path) -> list[str]:
    names = data_files(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    if not names:
        raise NoRows(
            f"The folder '{folder}' holds no table. Name a file, or a folder of Parquet or CSV parts."
        )
    return names


def open_bytes(data: bytes, name: str, advance: Advance, reading: Reading, wrappings: int = 0) -> Content:
    head = data[:512]
    if not head:
        raise empty_file()
    if wrappings > _MAX_WRAPPINGS:
        raise InputError(
            "The file is an archive inside several others. Unpack it, and open the table itself."
        )
    if _PICKLE.match(head) or name.lower().endswith(_PICKLE_ENDINGS):
        raise InputError(_IS_A_PICKLE)
    for signature, what in _NO_TABLES.items():
        if re.match(signature, head, re.DOTALL):
            raise not_a_table(what)
    for signature, opener in COMPRESSED.items():
        if re.match(signature, head):
            inner = unpack(opener, io.BytesIO(data))
            return open_bytes(inner, name.rpartition(".")[0], advance, reading, wrappings + 1)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[257:263] in (b"ustar\x00", b"ustar "):
        return _open_archive(data, advance, reading, wrappings + 1)
    if _PARQUET.match(head):
        return read_parquet(pa.BufferReader(data), advance)
    if head.startswith((b"ARROW1\x00", b"\xff\xff\xff\xff")):
        return read_arrow(data)
    if head[:3] == data[-4:-1] == b"ORC":
        return read_orc(data)
    if head.startswith(b"\x93NUMPY"):
        return read_array(data, PurePath(name).stem)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(data, {})
    decoded, notes = to_utf8(data, reading.encoding)
    content = _open_text(text := _inside_fence(decoded), name, advance, reading)
    if isinstance(content, Lines) and text is not decoded:  # Outside a table, a fence is one more line.
        content = read_lines(decoded, name)
    if isinstance(content, TextRows) and (
        wrappings or len(data) - len(text) not in (0, len(codecs.BOM_UTF8))
    ):
        content = replace(content, ordinary=False)
    return replace(content, findings=(*notes, *content.findings))


def _open_text(text: bytes, name: str, advance: Advance, reading: Reading) -> TextRows | Typed | Bundle:
    if (reading.delimiter or "").lower() == AS_LINES:
        return read_lines(text, name)
    head = text[: 2**18]
    named_json = name.lower().endswith((".json", ".jsonl", ".ndjson")) and re.match(rb"\s*[\[{]", head)
    if not reading.delimiter and (named_json or STARTS_LIKE_JSON.match(head)):
        return read_json(text)
    if weka.STARTS_LIKE_ARFF.match(head):
        return weka.read_arff(text.decode())
    if weka.PREDICTIONS_HEADER.search(head):
        return weka.read_predictions(text.decode())
    if not reading.delimiter and not reading.header and is_plain_text(text, name):
        return read_lines(text, name)
    return read_delimited(text, reading, advance)


def _open_archive(data: bytes, advance: Advance, reading: Reading, wrappings: int) -> Content:
    files = members_of(data)
    if is_workbook(files):
        return read_workbook(data, files)
    if {"data.pkl", "version"} <= {PurePath(name).name for name in files}:  # As torch.save writes it.
        raise InputError(_IS_A_PICKLE)
    if "[Content_Types].xml" in files:
        raise not_a_table("a document")
    if files and all(name.endswith(".npy") for name in files):
        return read_arrays({PurePath(name).stem: read() for name, read in files.items()})
    if not (names := data_files(files)):
        raise InputError("The archive holds no table. Put a CSV, Excel, Parquet or JSON file in it.")

    def member(name: str, reading: Reading) -> Content:
        return open_bytes(files[name](), name, advance, reading, wrappings)

    if len(names) == 1:
        return member(names[0], reading)
    members: Members = {name: partial(member, name) for name in names}
    return Parts(members) if are_parts(names) and reading.sheet is None else Bundle("file", members, names)


def _inside_fence(text: bytes) -> bytes:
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
