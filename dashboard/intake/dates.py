"""Detection and parsing of dates that are stored as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import matches, sample_evenly, take, to_numpy

UTC_OFFSET = r"(?:Z|[-+]\d\d(?::?\d\d)?)"
_DATE_LIKE = r"\s*(?:\d{1,4}[-/.年 ](?:\d{1,2}|[A-Za-z]{3,9})[-/.月 ]\d{1,4}|[A-Za-z]{3,9} \d{1,2}, \d{4}).*"
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日")
_YEAR_LAST = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_MONTH_NAMED = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y")
_TIMES = (" %H:%M:%S", "", " %H:%M", " %I:%M %p", " %I:%M:%S %p")


def date_format(cells: pa.Array) -> str | None:
    """Return the format that parses the most cells, or None if there is none or it is ambiguous."""
    sample = sample_evenly(cells, 200)
    candidates = take(sample, matches(sample, _DATE_LIKE))
    if 2 * len(candidates) <= len(sample):
        return None
    parsed = {
        day_format: parse_dates(candidates, day_format)
        for day_format in (*_YEAR_FIRST, *_YEAR_LAST, *_MONTH_NAMED)
    }
    min_failures = min(np.isnat(dates).sum() for dates in parsed.values())
    best = {
        dates.tobytes(): day_format
        for day_format, dates in parsed.items()
        if np.isnat(dates).sum() == min_failures
    }
    return next(iter(best.values())) if len(best) == 1 and 2 * min_failures < len(candidates) else None


def parse_dates(cells: pa.Array, day_format: str) -> np.ndarray:
    """Parse dates to the second, as local times. Any UTC offset is ignored."""
    encoded = cells.dictionary_encode()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    texts = pc.replace_substring_regex(texts, rf"[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?{UTC_OFFSET}?$", r" \1")
    dates = np.full(len(texts) + 1, "NaT", "datetime64[us]")
    for time_format in _TIMES:
        rows = np.flatnonzero(np.isnat(dates[:-1]))
        dates[rows] = timestamps_to_numpy(
            pc.strptime(take(texts, rows), day_format + time_format, "us", error_is_null=True)
        )
    dates[dates < np.datetime64("1000")] = np.datetime64("NaT", "us")  # %Y also matches the 24 of 1/2/24.
    return dates[to_numpy(encoded.indices, -1)]


def timestamps_to_numpy(cells: pa.Array) -> np.ndarray:
    ticks = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return to_numpy(ticks, np.iinfo(np.int64).min).view("datetime64[us]")
