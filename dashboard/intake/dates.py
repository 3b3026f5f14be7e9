"""Dates written as text. Arrow parses them; which form a column has is settled here."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import matches, spread, take, to_numpy

OFFSET = r"(?:Z|[-+]\d\d(?::?\d\d)?)"
_LOOKS_LIKE = r"\s*(?:\d{1,4}[-/.年 ](?:\d{1,2}|[A-Za-z]{3,9})[-/.月 ]\d{1,4}|[A-Za-z]{3,9} \d{1,2}, \d{4}).*"
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日")
_YEAR_LAST = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_MONTH_NAMED = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y")
_TIMES = (" %H:%M:%S", "", " %H:%M", " %I:%M %p", " %I:%M:%S %p")


def date_format(cells: pa.Array) -> str | None:
    """The form of the day that reads most of these texts, unless day and month could be swapped."""
    sample = spread(cells, 200)
    dated = take(sample, matches(sample, _LOOKS_LIKE))
    if 2 * len(dated) <= len(sample):
        return None
    readings = {day: parse_dates(dated, day) for day in (*_YEAR_FIRST, *_YEAR_LAST, *_MONTH_NAMED)}
    fewest = min(np.isnat(dates).sum() for dates in readings.values())
    best = {dates.tobytes(): day for day, dates in readings.items() if np.isnat(dates).sum() == fewest}
    return next(iter(best.values())) if len(best) == 1 and 2 * fewest < len(dated) else None


def parse_dates(cells: pa.Array, day: str) -> np.ndarray:
    """Each to the second, as the clock of its own time zone showed it."""
    encoded = cells.dictionary_encode()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    texts = pc.replace_substring_regex(texts, rf"[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?{OFFSET}?$", r" \1")
    dates = np.full(len(texts) + 1, "NaT", "datetime64[us]")
    for time in _TIMES:
        rows = np.flatnonzero(np.isnat(dates[:-1]))
        dates[rows] = typed_dates(pc.strptime(take(texts, rows), day + time, "us", error_is_null=True))
    dates[dates < np.datetime64("1000")] = np.datetime64("NaT", "us")  # %Y takes the 24 of 1/2/24 too.
    return dates[to_numpy(encoded.indices, -1)]


def typed_dates(cells: pa.Array) -> np.ndarray:
    ticks = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return to_numpy(ticks, np.iinfo(np.int64).min).view("datetime64[us]")
