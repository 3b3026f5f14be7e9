"""How numbers are written, the same on every page and on the command line."""

import math
import unicodedata
from collections.abc import Callable, Collection
from functools import partial

from dashboard.phrases import Affixes
from metrics.catalogue.record import Metric

UNDEFINED = "undefined"
MOST_DECIMALS = 9
NO_UNIT = Affixes()


def count(value: float) -> str:
    """1,234; a sum of weights keeps its fraction."""
    if value == round(value):
        return f"{round(value):,}"
    return f"{value:,.2f}".rstrip("0").removesuffix(".") if abs(value) >= 1 else f"{value:.3g}"


def brief(value: float) -> str:
    """A count that fits in a small cell or over a narrow bar: 950, 1.2k, 34M."""
    for unit, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= unit * 0.9995:
            return f"{value / unit:.{int(value < 9.95 * unit)}f}{letter}"
    return count(round(value) if value >= 100 else value)


def counted(value: float, one: str = "row", many: str = "") -> str:
    """1 row, 1,234 rows."""
    return f"{count(value)} {one if value == 1 else many or one + 's'}"


def _short_of_the_ends(value: float, decimals: int, top: float) -> str:
    # 99.96% must not read as 100%, nor 0.04% as 0%: those mean "all" and "none".
    if 0 < value < top:
        while decimals < MOST_DECIMALS and round(value, decimals) in (0, top):
            decimals += 1
        if decimals == MOST_DECIMALS:
            decimals = 0
    return f"{value:z,.{decimals}f}"


def percent(share: float, decimals: int = 0) -> str:
    return UNDEFINED if math.isnan(share) else _short_of_the_ends(100 * share, decimals, 100) + "%"


def percents_apart(a: float, b: float, decimals: int = 0) -> tuple[str, str]:
    """Two shares, each to at least two digits, or to as many as tell them apart."""

    def written(share: float, more: int) -> str:
        return percent(share, more + max(decimals, (0 < share < 0.1) + (0 < share < 0.01), 0.97 < share < 1))

    pairs = [(written(a, more), written(b, more)) for more in range(4)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def rounded(value: float) -> str:
    """To two digits: 0.031, 2.5, 7,700."""
    return f"{float(f'{value:.2g}'):,.12f}".rstrip("0").removesuffix(".")


def rounded_span(values: Collection[float]) -> str:
    """From the least to the greatest, or just one where they look alike."""
    return " to ".join(dict.fromkeys(rounded(end(values, default=0.0)) for end in (min, max)))


def points(gap: float) -> str:
    """A gap between two shares, in percentage points."""
    return f"{size} point" if (size := rounded(100 * gap)) == "1" else f"{size} points"


def against_the_others(gap: float, ratio: float) -> str:
    """+8.8 points, ×2.2"""
    sign = "+" if gap > 0 else "−" if gap < 0 else ""
    return sign + points(abs(gap)) + ("" if math.isnan(ratio) else f", ×{ratio:,.2f}")


def p_value(p: float) -> str:
    return "" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def number(value: float) -> str:
    """Three decimals for a score near 1, and about four digits for anything larger."""
    size = abs(value)
    if not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else "∞" if value > 0 else "-∞"
    if size >= 1e12:
        return f"{value:.3g}"
    if size >= 10:
        return f"{value:,.{max(0, 3 - int(math.log10(size)))}f}"
    return "0.000" if size < 1e-9 or -5e-4 < value < 0 else _short_of_the_ends(value, 3, 1)


def quantity(value: float) -> str:
    """An amount in the data's own unit, which may be tiny: about four digits."""
    return f"{value:.4g}" if 0 < abs(value) < 1 else number(value)


def amount(value: float, unit: Affixes) -> str:
    """A quantity with its unit. Money has two decimals, since €4.100 is thousands in much of Europe."""
    is_money = any(unicodedata.category(sign) == "Sc" for sign in unit.unit)
    return unit.around(f"{value:,.2f}" if is_money and 0.1 <= abs(value) < 100 else quantity(value))


def exact(value: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def money(value: float, currency: Affixes = NO_UNIT) -> str:
    size = f"{abs(value):,.0f}" if abs(value) >= 100 or value == round(value) else f"{abs(value):,.2f}"
    return currency.around("-" * (value < 0) + size)


def metric_value(metric: Metric, value: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return {"count": count, "target": quantity}.get(metric.unit, number)(value)


def which_is_better(metric: Metric) -> str:
    return f"{'nearer 0' if metric.direction == 'zero' else metric.direction} is better"


def signed(metric: Metric, value: float) -> str:
    if not math.isfinite(value):
        return ""
    # A gap of a few ten-thousandths must not read as none.
    size = f"{abs(value):.2g}" if abs(value) < 0.001 else metric_value(metric, abs(value))
    return f"{'+' if value > 0 else '−' if value < 0 else ''}{size}"


def apart(metric: Metric, a: float, b: float) -> tuple[str, str]:
    return told_apart(partial(metric_value, metric), a, b)


def told_apart(write: Callable[[float], str], a: float, b: float) -> tuple[str, str]:
    """Two values as text, with enough digits to tell them apart."""
    texts = write(a), write(b)
    for digits in range(4, 8):
        if texts[0] == texts[1] and not math.isclose(a, b):
            texts = f"{a:,.{digits}g}", f"{b:,.{digits}g}"
    return texts
