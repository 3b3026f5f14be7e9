"""Compressed files, zip and tar archives, and folders: which of their members are tables."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.refusals import check_unpacked, refused_if_damaged

COMPRESSED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.input_stream, compression="zstd"),
}
_TABLES = "csv tsv tab parquet pq orc arrow feather json jsonl ndjson arff xlsx xls ods npy npz"


def unpack(opener: Callable[[Any], Any], source: Any) -> bytes:
    unpacked = io.BytesIO()
    with refused_if_damaged("compressed file"), opener(source) as stream:
        while block := stream.read(2**22):
            check_unpacked(unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()


def members_of(data: bytes) -> dict[str, Callable[[], bytes]]:
    """How to unpack each file of a zip or a tar archive."""
    with refused_if_damaged("archive"):
        if not data.startswith(b"PK"):
            tar = tarfile.TarFile(fileobj=io.BytesIO(data))
            files = (each for each in tar if each.isfile())
            return {each.name.removeprefix("./"): partial(unpack, tar.extractfile, each) for each in files}
        archive = zipfile.ZipFile(io.BytesIO(data))
        entries = [each for each in archive.infolist() if not each.is_dir()]
    check_unpacked(sum(each.file_size for each in entries))
    if any(each.flag_bits & 1 for each in entries):
        raise InputError("The archive has a password. Unpack it, and open the table itself.")
    return {each.filename: partial(unpack, archive.open, each) for each in entries}


def data_files(names: Iterable[str]) -> list[str]:
    """Without markers, checksums and hidden files; and without READMEs where there are tables."""
    paths = {name: PurePosixPath(name) for name in sorted(names)}
    shown = [
        name for name in paths if not any(part[0] in "._" and "=" not in part for part in paths[name].parts)
    ]
    tables = [
        name
        for name in shown
        if {*name.lower().split(".")[1:]} & {*_TABLES.split()} or paths[name].name.startswith("part-")
    ]
    return tables or shown


def are_parts(names: Iterable[str]) -> bool:
    return all(
        PurePosixPath(name).name.startswith(("part-", "part.", "data_")) or "=" in name for name in names
    )
