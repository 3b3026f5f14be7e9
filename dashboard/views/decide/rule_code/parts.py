"""The parts of an exported rule, which do not depend on the language that it is written in.

A formula is Python arithmetic on the rule's own variables, with the functions that SQL has too: `abs`, `exp`,
`floor`, `ln`, `power` and `round`. It never holds text from the user's file.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

INFINITY = 1e300
"""An infinite score is read as this, since SQL has no portable way to write infinity."""
CALIBRATED, SAVING = "calibrated", "saving"
"""The variables that the rule outputs beside the decision, if it has them."""
VARIABLE = re.compile(r"\b[a-z][a-z_0-9]*\b(?!\()")


@dataclass(frozen=True)
class NumberInput:
    """A column that is read as a number, whether it holds numbers or text."""

    name: str
    header: str
    replacements: tuple[tuple[str, str], ...] = ()
    """Applied in order to a cell in lower case, they remove its formatting."""
    decimal: str = "."
    has_trailing_minus: bool = False
    blank_is_zero: bool = False


@dataclass(frozen=True)
class LabelInput:
    """A column of predicted labels, which is read as 1 or 0."""

    name: str
    header: str
    values: dict[str, int]
    """The value of each spelling of a label."""


@dataclass(frozen=True)
class Piecewise:
    """The value of the first case whose condition holds, or else `otherwise`."""

    name: str
    otherwise: str
    """It must use every variable of the conditions, so that a NULL in any of them gives NULL."""
    cases: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Interpolation:
    """A function of `variable` that is linear between its points, and constant beyond them."""

    name: str
    variable: str
    points: tuple[tuple[float, float], ...]


Input = NumberInput | LabelInput
Step = Piecewise | Interpolation


@dataclass(frozen=True)
class Cutoff:
    value: float
    sql_value: float
    """The same, or a rounding error more lenient where a database may misread the last digit."""


@dataclass(frozen=True)
class DecisionRule:
    """Inputs, steps that compute more variables, and a comparison of one variable for each action."""

    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    variable: str
    operator: Literal[">=", "<="]
    cutoffs: dict[str, Cutoff]
    """By action: "flag", and "review" if there is a review band."""
    file_headers: tuple[str, ...]
    """The headers of all the file's columns, which the columns that the rule adds must not repeat."""

    def computes(self, variable: str) -> bool:
        return any(step.name == variable for step in self.steps)


def literal(number: float) -> str:
    """Write a number for a formula."""
    return f"({float(number)!r})" if number < 0 else repr(float(number) + 0.0)


def variables_of(step: Step) -> set[str]:
    """Return the variables that a step reads."""
    if isinstance(step, Interpolation):
        return {step.variable}
    texts: Iterable[str] = (step.otherwise, *(text for case in step.cases for text in case))
    return {name for text in texts for name in VARIABLE.findall(text)}
