"""Bytes to text. charset_normalizer finds the encoding, unless the user names it."""

import codecs
import re

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.refusals import Ambiguous, not_a_table

_USUAL = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
"""With more code pages to choose among, a few short labels are too often taken for the wrong one."""
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "mac-roman": "Western (Mac)",
}
"""Those that the page offers. The command takes any that Python knows."""
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Finding]]:
    """The text as UTF-8 with no byte-order mark, and what the user should know of how it was read."""
    text, findings = _as_told(data, encoding) if encoding else _as_found(data)
    _check_text(text)
    while text.startswith(codecs.BOM_UTF8):
        text = text[3:]
    return text, findings


def _as_found(data: bytes) -> tuple[bytes, list[Finding]]:
    from charset_normalizer import from_bytes

    if (best := from_bytes(data, cp_isolation=_USUAL, threshold=0.5).best()) is None:
        _check_text(data)
        raise Ambiguous("The file's encoding is unclear. Choose it", "encoding", ENCODINGS)
    if best.encoding in ("ascii", "utf_8"):
        return data, []
    chosen = codecs.lookup(best.encoding).name
    word = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", str(best))
    text = f"The text was read as {ENCODINGS.get(chosen, chosen.upper())}"
    text += f", in which one word is '{word[0]}'." if word else "."
    remedy = None if "utf" in chosen else Remedy("Read it as UTF-8", "--encoding", "utf-8")
    return str(best).encode(), [Finding.default("encoding", text, remedy)]


def _as_told(data: bytes, encoding: str) -> tuple[bytes, list[Finding]]:
    try:
        text = str(data, encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding named '{encoding}'. Try utf-8, gbk or cp1252.") from None
    if not (broken := text.count("\ufffd") - data.count("\ufffd".encode())):
        return text.encode(errors="replace"), []
    if 10 * broken > len(text) - len(text.encode("ascii", "ignore")):
        message = f"The file is not valid {encoding} text. Choose another encoding"
        raise Ambiguous(message, "encoding", ENCODINGS)
    said = f"Characters that are not valid {encoding} are shown as \ufffd ({broken:,} in all)."
    return text.encode(errors="replace"), [Finding.note("invalid-characters", said)]


def _check_text(data: bytes) -> None:
    if len(_CONTROL.findall(data, 0, 4096)) > max(2, min(len(data), 4096) // 50):
        raise not_a_table("binary data")
