"""Numbers as people type them. display/live/track.js keeps the same rule for the slider's box."""

import math
import re

from dashboard.errors import InputError
from dashboard.phrases import quoted

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d*)?")


def without_thousands(text: str) -> str:
    """`1,000` as `1000`. Any other comma stays, so `1,5` can never pass for 15."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return re.sub("[, ]", "", text) if _THOUSANDS.fullmatch(text) else text


def read_number(text: str) -> float | None:
    """None for an empty box."""
    if not (plain := without_thousands(text)):
        return None
    if re.fullmatch(r"[-+]?\d*,\d+", plain):
        raise InputError(
            f"A comma only parts thousands here. For a decimal, write {plain.replace(',', '.')}."
        )
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{quoted([text.strip()])} is not a number. Write one such as 12.5 or 1,000.")
    return value
