"""Formulas with the current numbers filled in, as HTML. Their styles are in display/live/lessons.css."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from markupsafe import Markup

from dashboard.display import formatting, theme
from dashboard.display.live.markup import NOTHING, tag
from metrics.catalogue import CATALOGUE
from metrics.counts import Counts
from metrics.undefined import reason_of


@dataclass(frozen=True)
class Formula:
    """A calculation, shown as "name = step = ... = value"."""

    key: str
    name: str
    value: float
    steps: tuple[str, ...] = ()
    colour: str = ""
    """This matches the colour of the formula's line in the picture."""
    format_value: Callable[[float], str] = formatting.number


def spaced(*parts: str) -> Markup:
    return Markup(" ").join(parts)


def fraction(numerator: str, denominator: str) -> Markup:
    """Return a stacked fraction, which a screen reader reads as "numerator over denominator"."""
    spoken = tag("span", " over ", class_="be-unseen")
    return tag("span", tag("span", numerator), spoken, tag("span", denominator), class_="be-over")


def root(radicand: str, degree: str = "") -> Markup:
    spoken = tag("span", " root of ", class_="be-unseen")
    return tag("span", tag("small", degree) if degree else NOTHING, spoken, radicand, class_="be-root")


def power(base: str, exponent: str) -> Markup:
    return tag("span", base, tag("sup", exponent))


def term(value: str | float, colour: str) -> Markup:
    """Return a word or a count, highlighted in the colour that it has in the picture."""
    text = value if isinstance(value, str) else formatting.count(value)
    return tag("span", text, class_="be-term", style=f"--tone:{colour}")


def cell_sum(keys: str, counts: Counts | None = None) -> Markup:
    """Return a sum of confusion matrix cells such as "tp fp", in symbols or, given `counts`, in numbers."""
    terms = (
        term(getattr(counts, key) if counts else key.upper(), theme.OUTCOMES[key]) for key in keys.split()
    )
    return Markup(" + ").join(terms)


_RATES = {
    "precision": ("tp", "tp fp"),
    "recall": ("tp", "tp fn"),
    "fpr": ("fp", "fp tn"),
}


def rate_fraction(key: str, counts: Counts | None = None) -> Markup:
    """Return precision, recall or FPR as a fraction, in symbols or, given `counts`, in numbers."""
    numerator, denominator = _RATES[key]
    return fraction(cell_sum(numerator, counts), cell_sum(denominator, counts))


def rate_formula(key: str, counts: Counts, name: str = "", colour: str = "") -> Formula:
    steps = rate_fraction(key), rate_fraction(key, counts)
    return Formula(key, name or CATALOGUE[key].name, CATALOGUE[key].reads[Counts](counts), steps, colour)


def f1_fraction(counts: Counts) -> Markup:
    return fraction(spaced("2 ×", cell_sum("tp", counts)), spaced("2 ×", cell_sum("tp fp fn", counts)))


def harmonic_fraction(a: str, b: str) -> Markup:
    return fraction(spaced("2 ×", a, "×", b), spaced(a, "+", b))


def count_formula(
    key: str, name: str, value: float, steps: tuple[str, ...] = (), colour: str = ""
) -> Formula:
    """Return a formula whose value is formatted as a count."""
    return Formula(key, name, value, steps, colour, formatting.count)


def _formula_row(formula: Formula) -> Markup:
    dot = tag("i", class_="be-dot", style=f"background:{formula.colour}") if formula.colour else NOTHING
    value = tag(
        "strong", formula.format_value(formula.value), data_metric=formula.key, title=reason_of(formula.value)
    )
    steps = (tag("span", "= ", step) for step in (*formula.steps, value))
    return tag("div", tag("dt", dot, formula.name), tag("dd", spaced(*steps)))


def formula_list(formulas: Iterable[Formula]) -> Markup:
    return tag("dl", *map(_formula_row, formulas), class_="be-formulas")
