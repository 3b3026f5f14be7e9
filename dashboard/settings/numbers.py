"""Parsing numbers as people type them. display/live/track.js applies the same rule to the slider's box."""

import math
import re

from dashboard.errors import InputError
from dashboard.phrases import quoted

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d*)?")


def without_thousands(text: str) -> str:
    """Turn `1,000` into `1000`. Any other comma is kept, so `1,5` is never read as 15."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return re.sub("[, ]", "", text) if _THOUSANDS.fullmatch(text) else text


def read_number(text: str) -> float | None:
    """Parse a number, or return None for an empty text."""
    if not (plain := without_thousands(text)):
        return None
    if re.fullmatch(r"[-+]?\d*,\d+", plain):
        raise InputError(
            "A comma can only separate thousands.", f"For a decimal, write {plain.replace(',', '.')}."
        )
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{quoted([text.strip()])} is not a number.", "Enter one such as 12.5 or 1,000.")
    return value
