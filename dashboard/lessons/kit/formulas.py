"""Formulas with the current numbers in them, as HTML. The looks are in live/lessons.css."""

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
    """Reads "name = working = ... = value"."""

    key: str
    name: str
    value: float
    working: tuple[str, ...] = ()
    colour: str = ""
    """That of its line in the picture."""
    write: Callable[[float], str] = formatting.number


def spaced(*parts: str) -> Markup:
    return Markup(" ").join(parts)


def fraction(top: str, bottom: str) -> Markup:
    """A stacked fraction, which a screen reader reads as "top over bottom"."""
    between = tag("span", " over ", class_="be-unseen")
    return tag("span", tag("span", top), between, tag("span", bottom), class_="be-over")


def root(inside: str, degree: str = "") -> Markup:
    said = tag("span", " root of ", class_="be-unseen")
    return tag("span", tag("small", degree) if degree else NOTHING, said, inside, class_="be-root")


def power(base: str, exponent: str) -> Markup:
    return tag("span", base, tag("sup", exponent))


def term(shown: str | float, colour: str) -> Markup:
    """A word or a count in the colour that it has in the picture."""
    text = shown if isinstance(shown, str) else formatting.count(shown)
    return tag("span", text, class_="be-term", style=f"--tone:{colour}")


def cells(names: str, counts: Counts | None = None) -> Markup:
    """Cells of the confusion matrix such as "tp fp", added up: by name, or with `counts` by size."""
    terms = (
        term(getattr(counts, key) if counts else key.upper(), theme.OUTCOMES[key]) for key in names.split()
    )
    return Markup(" + ").join(terms)


_RATES = {
    "precision": ("tp", "tp fp"),
    "recall": ("tp", "tp fn"),
    "fpr": ("fp", "fp tn"),
}


def rate_fraction(key: str, counts: Counts | None = None) -> Markup:
    """Precision, recall or the false positive rate: in letters, or with `counts` in numbers."""
    top, bottom = _RATES[key]
    return fraction(cells(top, counts), cells(bottom, counts))


def rate(key: str, counts: Counts, name: str = "", colour: str = "") -> Formula:
    working = rate_fraction(key), rate_fraction(key, counts)
    return Formula(key, name or CATALOGUE[key].name, CATALOGUE[key].reads[Counts](counts), working, colour)


def f1_fraction(counts: Counts) -> Markup:
    return fraction(spaced("2 ×", cells("tp", counts)), spaced("2 ×", cells("tp fp fn", counts)))


def harmonic_fraction(a: str, b: str) -> Markup:
    return fraction(spaced("2 ×", a, "×", b), spaced(a, "+", b))


def count_formula(
    key: str, name: str, value: float, working: tuple[str, ...] = (), colour: str = ""
) -> Formula:
    """A formula whose value is written as a count."""
    return Formula(key, name, value, working, colour, formatting.count)


def _line(formula: Formula) -> Markup:
    dot = tag("i", class_="be-dot", style=f"background:{formula.colour}") if formula.colour else NOTHING
    value = tag(
        "strong", formula.write(formula.value), data_metric=formula.key, title=reason_of(formula.value)
    )
    steps = (tag("span", "= ", each) for each in (*formula.working, value))
    return tag("div", tag("dt", dot, formula.name), tag("dd", spaced(*steps)))


def formula_list(formulas: Iterable[Formula]) -> Markup:
    return tag("dl", *map(_line, formulas), class_="be-formulas")
