"""Bytes in any usual encoding to UTF-8."""

import codecs
import re
import unicodedata
from mmap import mmap

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.refusals import Ambiguous, not_a_table

Bytes = bytes | mmap

_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    b"\x84\x31\x95\x33": "GB18030",
}
_OTHERS = ("GB18030", "Windows-1252", "Big5", "cp932", "cp949", "Windows-1251", "Windows-1250", "mac-roman")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
_WORD_END = re.compile(rb"[A-Za-z]*\Z")
_PUNCTUATION = "‘’“”„«»–—…\u00a0"


def as_one_cell(data: Bytes | memoryview, kind: pa.DataType) -> pa.Array:
    """Without a copy, so that Arrow's fast checks can run over a whole file."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(kind, 1, [None, offsets, pa.py_buffer(data)])


def to_utf8(data: Bytes, encoding: str | None) -> tuple[Bytes, list[Finding]]:
    """The text as UTF-8 with no byte-order mark, and notes on what was assumed."""
    notes = []
    encoding = encoding or _wide_encoding(data[:4096])
    if encoding:
        data = _recode(data, encoding)
    head = data[:4096]
    if len(_CONTROL.findall(head)) > max(2, len(head) // 50):
        raise not_a_table("binary data")
    if not encoding and not _is_utf8(data):
        text = codecs.decode(data, "utf-8", "replace")
        broken = text.count("\ufffd")
        if head.startswith(codecs.BOM_UTF8) or len(text) - len(text.encode("ascii", "ignore")) > 10 * broken:
            data = text.encode()
            said = f"Characters that are not valid UTF-8 are shown as \ufffd ({broken:,} in all)."
            notes.append(Finding.note("invalid-characters", said))
        else:
            encoding = _legacy_encoding(data)
            data = _recode(data, encoding)
            notes.append(Finding.note("encoding", f"The text was read as {encoding}."))
    elif not encoding and _only_passes_for_utf8(data):
        data = _recode(data, "GB18030")
        notes.append(Finding.note("encoding", "The text was read as GB18030."))
    while data[:3] == codecs.BOM_UTF8:
        data = data[3:]
    return data, notes


def _is_utf8(data: Bytes) -> bool:
    try:
        as_one_cell(data, pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _only_passes_for_utf8(data: Bytes) -> bool:
    """A few Chinese words in GBK can be valid UTF-8 too, where they read as a jumble of rare letters."""
    head = data[: 2**18]
    if head.isascii() or re.search(rb"[\xe0-\xff]", head):
        return False
    text = head.decode(errors="ignore")
    words = list(dict.fromkeys(re.findall(r"[^\x00-\x7f]+", text)))
    inside_words = re.search(r"[a-z][^\x00-\x7f]|[^\x00-\x7f][a-z]", text)
    if inside_words or not words or not _looks_chinese("".join(words).encode().decode("GB18030", "replace")):
        return False

    def script(char: str) -> str:
        return unicodedata.name(char, "?").split()[0] if unicodedata.category(char)[0] in "LMC" else "sign"

    rare = [word for word in words if re.search("[\u0100-\u036f]", word)]
    mixed = [word for word in words if len(set(map(script, word)) - {"sign"}) > 1]
    if 2 * len({*rare, *mixed}) < len(words) or re.search(rb"[\xe0-\xff]", data):
        return False
    if not mixed and max(map(len, rare)) == 1:  # Lone letters can be the classes of an alphabet.
        readings = f"'{rare[0]}' in UTF-8, '{rare[0].encode().decode('GB18030')}' in GB18030"
        raise Ambiguous(
            f"The file's encoding is unclear: one word reads {readings}. Choose one (--encoding).",
            "encoding",
            ("UTF-8", "GB18030"),
        )
    return True


def _recode(data: Bytes, encoding: str) -> bytes:
    try:
        return str(data, encoding).encode()
    except UnicodeError:
        raise InputError(
            f"The file is not valid {encoding} text. Save it as UTF-8, or choose its encoding (--encoding)."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding named '{encoding}'. Try utf-8, utf-16, gbk or cp1252."
        ) from None


def _wide_encoding(head: bytes) -> str | None:
    """From the byte-order mark or, without one, from the zero byte beside each digit and separator."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 50, 4 * min(even, odd), 2):
        return "UTF-16-LE" if odd > even else "UTF-16-BE"
    return None


def _legacy_encoding(data: Bytes) -> str:
    """GBK or Windows-1252 where only that one gives likely words. Otherwise the user is asked."""
    runs = zip(range(2000), _BEYOND_ASCII.finditer(data), strict=False)
    sample = b"\n".join(
        _WORD_END.findall(data[max(run.start() - 9, 0) : run.start()])[0] + run[0] for _, run in runs
    )
    readings = {}
    for encoding in _OTHERS:
        try:
            readings[encoding] = sample.decode(encoding)
        except UnicodeError:
            continue
    signs = {"GB18030": _looks_chinese, "Windows-1252": _looks_western}
    likely = [name for name, looks_right in signs.items() if name in readings and looks_right(readings[name])]
    if len(likely) == 1:
        return likely[0]

    from charset_normalizer import from_bytes

    ranked = [codecs.lookup(match.encoding).name for match in from_bytes(sample, cp_isolation=list(readings))]
    by_code = {codecs.lookup(name).name: name for name in readings}
    candidates = likely or list(
        dict.fromkeys([*(by_code[code] for code in ranked if code in by_code), *readings])
    )
    words = {
        name: re.findall(r"\w*[^\x00-\x7f]+\w*", readings[name][:200])[0][:12] for name in candidates[:4]
    }
    shown = ", ".join(f"'{word}' in {name}" for name, word in words.items())
    raise Ambiguous(
        f"The file is not UTF-8, and its encoding is unclear: one word reads {shown}. "
        "Choose one (--encoding).",
        "encoding",
        candidates,
    )


def _looks_chinese(text: str) -> bool:
    """Mostly the everyday characters and punctuation of GB2312, and not set inside Latin words."""
    codes = [char.encode("gb2312", "ignore")[:1] for char in text if not char.isascii()]
    everyday = [code for code in codes if b"\xb0" <= code <= b"\xd7" or code in (b"\xa1", b"\xa3")]
    rarer = sum(code > b"\xd7" for code in codes)
    inside_words = len(re.findall(r"[A-Za-z][^\x00-\x7f][a-z]", text))
    could_be_korean = len(set(everyday)) > 12 and max(everyday) <= b"\xc8"
    known = len(everyday) + min(rarer, 2 * len(everyday))
    return known >= 0.8 * len(codes) and 2 * inside_words < len(codes) and not could_be_korean


def _looks_western(text: str) -> bool:
    """Accents stand in words of mostly plain letters, in a usual case, and signs stand alone."""
    words = re.findall(
        r"[A-Za-z]*[^\x00-\x7f][A-Za-z\x80-\U0010ffff]*", re.sub(f"[{_PUNCTUATION}]", " ", text)
    )
    likely = 0
    for word in words:
        accents = [char for char in word if not char.isascii()]
        plain = word.replace("ß", "")
        cased = plain.islower() or plain.isupper() or plain.istitle() or len(word) > 3 * len(accents)
        in_word = all(map(str.isalpha, accents)) and cased and len(word) > max(len(accents) * 1.4, 2)
        likely += (
            in_word
            or (len(accents) == 1 and len(word) != 2)
            or word.lower() in ("où", "là", "sí", "°c", "m²")
        )
    return likely >= 0.8 * len(words)
