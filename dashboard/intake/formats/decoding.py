"""Decoding bytes to text. Beautiful Soup's UnicodeDammit detects the encoding, unless the user gives it."""

import codecs
import logging
import re

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.read_errors import ASK, AmbiguousFileError, not_a_table_error
from dashboard.messages import Message

_TRIED_FIRST = ["utf-8", "gb2312"]
"""Other text is seldom valid in these, and chardet misses Chinese that has only a few distinct characters."""
_NEVER_GUESSED = [
    *(f"cp{page}" for page in (273, 424, 500, 720, 737, 775, *range(852, 870), 875, 1006, 1026, 1125, 1140)),
    *("ibm855", "hp-roman8", "maciceland", "iso-8859-8"),
]
"""Obsolete code pages, which chardet proposes for a few short Western words."""
_GB18030_BOM = "\ufeff".encode("gb18030")
"""The one byte-order mark that UnicodeDammit does not know."""
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16 (little-endian)",
    "utf-16-be": "UTF-16 (big-endian)",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "mac-roman": "Western (Mac)",
}
"""The encodings that the app offers. The command accepts any that Python supports."""
_SUPERSETS = {"gb2312": "gb18030", "iso8859-1": "cp1252"}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_SAMPLE_BYTES = 4096

# Its warning about replaced characters would reach standard error. A finding reports them instead.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Finding]]:
    """Return the text as UTF-8 with no byte-order mark, and findings on how it was read."""
    if encoding and encoding != ASK:
        text, findings = _decode(data, encoding)
    else:
        text, findings = _detect_and_decode(data, may_guess=encoding != ASK)
    if _is_binary(text):
        raise _encoding_question(data, "The file's encoding could not be detected.")
    while text.startswith(codecs.BOM_UTF8):
        text = text[3:]
    return text, findings


def _detect_and_decode(data: bytes, *, may_guess: bool) -> tuple[bytes, list[Finding]]:
    from bs4 import UnicodeDammit

    detected = UnicodeDammit(data, user_encodings=_TRIED_FIRST, exclude_encodings=_NEVER_GUESSED)
    encoding = codecs.lookup(detected.original_encoding or "utf-8").name
    if encoding == "utf-8" and not detected.contains_replacement_characters:
        return detected.markup, []
    bom_encoding = "gb18030" if data.startswith(_GB18030_BOM) else detected.detector.sniffed_encoding
    if bom_encoding or encoding.startswith("utf"):
        return _decode(data, bom_encoding or encoding)
    if not may_guess:
        raise _encoding_question(data, "The file is not UTF-8.")
    text = detected.unicode_markup or ""
    name = ENCODINGS.get(_SUPERSETS.get(encoding, encoding), encoding.upper())
    message = f"Encoding guessed as {name}. Sample: '{_sample_word(text)}'."
    return text.encode(), [Finding.default("encoding", message, Remedy("Change encoding", "--encoding", ASK))]


def _decode(data: bytes, encoding: str) -> tuple[bytes, list[Finding]]:
    try:
        text = str(data, encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding '{encoding}'.", "Try utf-8, gbk or cp1252.") from None
    if not (invalid := text.count("\ufffd") - data.count("\ufffd".encode())):
        return text.encode(errors="replace"), []
    if _suggests_wrong_encoding(invalid, text) and not text.startswith("\ufeff"):
        raise _encoding_question(data, f"The file is not valid {encoding} text.")
    message = Message(
        "Characters that are not valid {encoding} are shown as \ufffd ({count:,} in total).",
        encoding=encoding,
        count=invalid,
    )
    return text.encode(errors="replace"), [Finding.note("invalid-characters", message)]


def _suggests_wrong_encoding(invalid: int, text: str) -> bool:
    """Return whether this many invalid characters indicate a wrong encoding rather than minor corruption."""
    return 10 * invalid > len(text) - len(text.encode("ascii", "ignore"))


def _is_binary(text: bytes) -> bool:
    return len(_CONTROL.findall(text, 0, _SAMPLE_BYTES)) > max(2, min(len(text), _SAMPLE_BYTES) // 50)


def _sample_word(text: str) -> str:
    """Return the first word that is not plain ASCII, or else the start of the text."""
    if not (match := re.search(r"[^\x00-\x7f]", text)):
        return text[:24].partition("\n")[0].strip()
    nearby = text[max(match.start() - 12, 0) : match.end() + 12]
    return re.findall(r"\w*[^\x00-\x7f](?:\w|[^\x00-\x7f])*", nearby)[0]


def _encoding_question(data: bytes, cause: str) -> InputError:
    """Offer the encodings in which a sample of the file is readable, each with a word in that encoding."""
    first = match.start() if (match := re.search(rb"[\x00\x80-\xff]", data)) else 0
    start = max(first - 64, 0) // 2 * 2  # An even offset keeps UTF-16 aligned.
    sample, previews = data[start : start + _SAMPLE_BYTES], {}
    for encoding in ENCODINGS:
        text = codecs.getincrementaldecoder(encoding)("replace").decode(sample)
        invalid = text.count("\ufffd")
        is_valid = not _suggests_wrong_encoding(invalid, text) if encoding == "utf-8" else not invalid
        splits_lines = re.search("[\r\n]", text) or not encoding.startswith("utf-16")
        if is_valid and splits_lines and not _is_binary(text.encode()):
            previews[encoding] = _sample_word(text)
    if not previews and _is_binary(data):
        return not_a_table_error("binary data")
    candidates = {name: ENCODINGS[name] for name in previews or ENCODINGS}
    return AmbiguousFileError(cause, "Choose an encoding.", "encoding", candidates, previews)
