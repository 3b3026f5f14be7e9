"""Parsing of numbers, labels and missing values in the many formats that people and programs write."""

import re
import unicodedata
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import from_numpy, matches, take, to_numpy

SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!"}
)
"""Spreadsheet formula errors, in lower case. They are never treated as labels."""
MISSING_MARKERS = SPREADSHEET_ERRORS | frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "none", "nil", "missing", "<na>", "<null>"}
    | {"(null)", "(blank)", "undefined", "\\n", "?", ".", "-", "--", "---", "–", "—", "缺失", "空值"}
)
"""Missing-value markers, in lower case. In a column of labels, some of them can be classes."""

PLAIN_NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x00"
TO_ASCII = str.maketrans(
    "０１２３４５６７８９．，－＋％−–’\u00a0\u202f\u2009", "0123456789.,-+%--'   ", _INVISIBLE
)
_LETTERS_TO_ASCII = {ord(char) + 0xFEE0: char for char in ascii_letters} | {0xA0: " "}
_CURRENCY = "[$€£¥￥₹]"
_FORMATTED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)(?:{_CURRENCY} ?)?(?P<late_sign>-?)(?P<digits>[0-9.,' ]*[0-9]\.?|∞)"
    rf"(?:[eE](?P<power>[-+]?[0-9]{{1,4}}))? ?(?:(?P<percent>%)|{_CURRENCY})?(?(open)\)|(?P<last_sign>-?))"
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}})(?:\{mark}([0-9]*))?"
    )
    for mark, group in (".,", ",.")
}
# A cheap prefilter in Arrow, so that ids, dates and prose never reach the Python loop.
_MAY_BE_FORMATTED = (
    r"[^\w]*(?:[0-9０-９][0-9０-９.,'’．， \x{a0}\x{2009}\x{202f}]*|∞)(?:[eE][-+−]?\d+)?[^\w]*"
)
_WRAPPED = re.compile(r"(?:tensor|array|(?:np|numpy)\.\w+)\(([^(),]*)(?:,.*)?\)|\[([^\[\],]*)\]")
_MAY_BE_WRAPPED = r"(?:tensor|array|(?:np|numpy)\.\w+)\([^\[]*\)|\[[^\[\],]*\]"
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?:\.0+|(?:\.[0-9]+)?[eE][-+][0-9]{1,2})")
_PLAIN = re.compile(PLAIN_NUMBER)


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING_MARKERS


def _normalise_digits(text: str) -> str:
    """Strip the text, and convert full-width digits and typographic signs to ASCII."""
    return (text if text.isascii() else text.translate(TO_ASCII)).strip()


def parse_number(text: str, decimal: str = ".") -> float | None:
    """Parse `1,234.5`, `12%`, `(3)`, `$5`, `１２` or `tensor(0.5)`. Return None if it is not a number."""
    text = _normalise_digits(text)
    if wrapped := _WRAPPED.fullmatch(text):
        text, decimal = (wrapped[1] or wrapped[2] or "").strip(), "."
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    formatted = _FORMATTED.fullmatch(text)
    if formatted:
        signs = [formatted[key] for key in ("open", "sign", "late_sign", "last_sign") if formatted[key]]
        sign = "-" if signs and signs != ["+"] else ""
        if formatted["digits"] == "∞":
            return float(sign + "inf")
        digits = _DIGITS[decimal].fullmatch(formatted["digits"])
        if digits and len(signs) <= 1:
            # Moving the exponent keeps 7.1% exactly 0.071, which dividing by 100 does not.
            exponent = int(formatted["power"] or 0) - (2 if formatted["percent"] else 0)
            return float(f"{sign}0{re.sub('[^0-9]', '', digits[1])}.{digits[2] or 0}e{exponent}")
    return float(text) if _PLAIN.fullmatch(text) else None


def is_number(text: str) -> bool:
    """Return whether the text is a number with either a decimal point or a decimal comma."""
    return parse_number(text) is not None or parse_number(text, ",") is not None


def parse_numbers(cells: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the values (NaN if not numeric), and a mask of the non-numeric cells that are not missing."""
    if decimal == ".":
        try:
            cells[:50].cast(pa.float64())  # A failing cast is slow, so try a few cells first.
            return to_numpy(cells.cast(pa.float64()), np.nan), np.zeros(len(cells), bool)
        except pa.ArrowInvalid:
            pass
    cells = pc.utf8_trim_whitespace(cells)
    plain = matches(cells, PLAIN_NUMBER.replace(r"\.", re.escape(decimal)))
    values = np.full(len(cells), np.nan)
    digits = take(cells, plain)
    values[plain] = to_numpy(
        (digits if decimal == "." else pc.replace_substring(digits, ",", ".")).cast(pa.float64())
    )

    rest = ~plain & to_numpy(cells.is_valid())
    encoded = take(cells, rest).dictionary_encode()
    distinct, codes = encoded.dictionary, to_numpy(encoded.indices)
    formatted = matches(distinct, f"{_MAY_BE_FORMATTED}|{_MAY_BE_WRAPPED}")
    parsed = np.full(len(distinct), np.nan)
    parsed[formatted] = np.array(
        [parse_number(text, decimal) for text in take(distinct, formatted).to_pylist()], float
    )
    is_missing_marker = matches(pc.utf8_lower(distinct), "|".join(map(re.escape, MISSING_MARKERS)))
    values[rest] = parsed[codes]
    rest[rest] = (np.isnan(parsed) & ~is_missing_marker)[codes]
    return values, rest


def widen_float32(values: np.ndarray) -> np.ndarray:
    """Convert float32 to float64 through its shortest decimal representation, so that 0.9 stays 0.9.

    Trying 6, 7, 8 and 9 significant digits is several times faster than formatting each value.
    """
    powers = np.array([float(10**n) for n in range(23)])  # All exact, so one division rounds correctly.
    wide = np.empty(len(values))
    for start in range(0, len(values), 16_384):
        narrow = values[start : start + 16_384]
        with np.errstate(all="ignore"):
            exact = narrow.astype(float)
            places = 5 - np.floor(np.log10(np.abs(exact)))
            in_range = (places >= 0) & (places <= 19)
            shift = np.where(in_range, places, 0).astype(np.intp)
            best = exact
            for extra_digits in (3, 2, 1, 0):
                scale = powers[extra_digits:].take(shift)
                rounded = np.rint(exact * scale) / scale
                best = np.where(rounded.astype(np.float32) == narrow, rounded, best)
        extreme = ~in_range & np.isfinite(places)
        if extreme.any():
            best[extreme] = to_numpy(from_numpy(narrow[extreme]).cast(pa.string()).cast(pa.float64()))
        wide[start : start + 16_384] = best
    return wide


def normalise_label(text: str, decimal: str = ".") -> str:
    """Normalise a cell as a class name: strip it, and write integers in one canonical form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_LETTERS_TO_ASCII)
        text = (
            _normalise_digits(text)
            if _PLAIN.fullmatch(_normalise_digits(text).replace(decimal, "."))
            else text
        )
    text = text.strip().strip(_INVISIBLE)
    with_point = text.replace(decimal, ".")
    if _INTEGER.fullmatch(with_point) and not (
        decimal == "," and "." in text and len(text.partition(".")[2]) == 3
    ):
        if "e" not in with_point.lower():
            return with_point.partition(".")[0].lstrip("+").replace("-0", "0")
        if float(with_point).is_integer():
            return format_cell(float(with_point))
    return text


def format_cell(value: object) -> str:
    """Format a value as it would appear in a CSV file."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))
    return str(value)
