"""Dates written as text."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from dashboard.intake.arrays import spread, to_numpy

_LOOKS_LIKE = re.compile(
    r"\d{1,4}[-/.年 ](?:\d{1,2}|[A-Za-z]{3,9})[-/.月 ]\d{1,4}|[A-Za-z]{3,9} \d{1,2}, \d{4}"
)
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日")
_YEAR_LAST = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ISO = "ISO"


def date_format(cells: pa.Array) -> str | None:
    """The format that reads most of these texts, if there is one and day and month cannot be swapped."""
    texts = [text.strip() for text in spread(cells, 200).to_pylist()]
    dated = [text for text in texts if _LOOKS_LIKE.match(text)]
    if 2 * len(dated) <= len(texts):
        return None
    if all(_parse(text, _ISO) for text in dated):
        return _ISO
    forms = [day + time for day in (*_YEAR_FIRST, *_YEAR_LAST, *_MONTH_NAMED) for time in _TIMES]
    tried = [form for form in forms if any(_parse(text, form) for text in dated[:: len(dated) // 3 + 1])]
    readings = {form: tuple(_parse(text, form) for text in dated) for form in tried}
    fewest = min((dates.count(None) for dates in readings.values()), default=len(dated))
    best = {dates: form for form, dates in readings.items() if dates.count(None) == fewest}
    return next(iter(best.values())) if len(best) == 1 and 2 * fewest < len(dated) else None


def parse_dates(cells: pa.Array, form: str) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        if form == _ISO:
            return typed_dates(cells)
    encoded = cells.dictionary_encode()
    dates = [_parse(text.strip(), form) for text in encoded.dictionary.to_pylist()]
    return np.array([*dates, None], "datetime64[us]")[to_numpy(encoded.indices, -1)]


def typed_dates(cells: pa.Array) -> np.ndarray:
    ticks = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return to_numpy(ticks, np.iinfo(np.int64).min).view("datetime64[us]")


def _parse(text: str, form: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text) if form == _ISO else datetime.strptime(text, form)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
