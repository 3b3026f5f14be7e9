"""Finding how a model's scores follow from the file's columns, by checking each way against every row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from dashboard.intake.column import Column
from dashboard.views.decide.rule_code import formulas
from dashboard.views.decide.rule_code.inputs import label_input, number_input
from dashboard.views.decide.rule_code.parts import INFINITY, Input, NumberInput, Piecewise, Step

DERIVED_SCORE = "breakeven_score"
"""The column that the code refers to if the score cannot be written in terms of the file's columns."""
_MAX_PAIRED_COLUMNS = 20


@dataclass(frozen=True, eq=False)
class MonotoneColumn:
    """A column of which the score is `offset + sign * value`, so that the rule can compare it directly."""

    variable: str
    values: np.ndarray
    sign: int = 1
    offset: float = 0.0
    is_float32: bool = False


@dataclass(frozen=True, eq=False)
class Derivation:
    """The inputs and the steps that compute a variable."""

    variable: str
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...] = ()
    column: MonotoneColumn | None = None

    def then(self, *steps: Step, column: MonotoneColumn | None = None) -> "Derivation":
        return Derivation(steps[-1].name, self.inputs, (*self.steps, *steps), column)


def combined(first: Derivation, *others: Derivation) -> Derivation:
    inputs = tuple(item for part in (first, *others) for item in part.inputs)
    return Derivation(first.variable, inputs, tuple(step for part in (first, *others) for step in part.steps))


def read(name: str, column: Column, *, is_exact: bool, blank_is_zero: bool = False) -> Derivation:
    """Read a column. With `is_exact`, a float32 gets the very value that the app computes with."""
    if is_exact and column.is_float32:
        stored = number_input(f"{name}_stored", column, blank_is_zero=blank_is_zero)
        return Derivation(name, (stored,), (*formulas.shortest_decimal(name, stored.name),))
    return Derivation(name, (number_input(name, column, blank_is_zero=blank_is_zero),))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.clip(values, -INFINITY, INFINITY)


@dataclass(frozen=True, eq=False)
class ScoreColumns:
    """The columns from which a model's scores may have come, and the rows of the table to check."""

    columns: list[Column]
    rows: np.ndarray
    labels: list[Column]
    """The columns of predicted labels, to which a confidence may refer."""
    blank_is_zero: bool

    def _values(self, column: Column, rows: slice = slice(None)) -> np.ndarray:
        values = _finite(column.numbers().values[self.rows[rows]])
        return np.nan_to_num(values) if self.blank_is_zero else values

    def _read(self, name: str, column: Column, *, is_exact: bool = True) -> Derivation:
        return read(name, column, is_exact=is_exact, blank_is_zero=self.blank_is_zero)

    def derive(self, name: str, scores: np.ndarray, *, is_exact: bool, fallback: str) -> Derivation:
        """Return the steps from the columns to these scores, or else read them from the column `fallback`."""
        scores = _finite(scores)
        for ways in (
            self._from_one_column(name, scores, is_exact=is_exact),
            self._from_several(name, scores),
        ):
            if derivation := next(ways, None):
                return derivation
        if not scores.any():  # The file has no column for this class.
            return Derivation(name, (), (Piecewise(name, "0.0"),))
        return Derivation(name, (NumberInput(name, fallback),), column=MonotoneColumn(name, scores))

    def _from_one_column(self, name: str, scores: np.ndarray, *, is_exact: bool) -> Iterator[Derivation]:
        for sign, offset, error in ((1, 0.0, 0), (-1, 0.0, 0), (-1, 1.0, 1e-9), (1, 0.0, 1e-9)):
            for column in self.columns:
                if not all(
                    np.allclose(offset + sign * self._values(column, rows), scores[rows], rtol=0, atol=error)
                    for rows in (slice(100), slice(None))
                ):
                    continue
                source = self._read(name if sign > 0 else f"{name}_other", column, is_exact=is_exact)
                compared = MonotoneColumn(
                    source.inputs[0].name, self._values(column), sign, offset, column.is_float32
                )
                steps = source.steps
                if sign < 0:
                    x = source.variable
                    steps += (formulas.complement(name, x) if offset else Piecewise(name, f"0.0 - {x}"),)
                yield Derivation(name, source.inputs, steps, compared)

    def _from_several(self, name: str, scores: np.ndarray) -> Iterator[Derivation]:
        for a, b in permutations(self.columns, 2) if len(self.columns) < _MAX_PAIRED_COLUMNS else ():
            difference = self._values(a) - self._values(b)
            if np.array_equal(np.clip(difference, -1e299, 1e299), np.clip(scores, -1e299, 1e299)):
                first, second = self._read(f"{name}_for", a), self._read(f"{name}_against", b)
                yield combined(first, second).then(Piecewise(name, f"{first.variable} - {second.variable}"))
        for confidences, labels, total in product(self.columns, self.labels, (1.0, 100.0)):
            yield from self._from_confidence(name, scores, confidences, labels.take(self.rows), total)

    def _from_confidence(
        self, name: str, scores: np.ndarray, confidences: Column, labels: Column, total: float
    ) -> Iterator[Derivation]:
        """Yield a derivation if the score is the confidence for some labels, and else its complement."""
        values, codes = self._values(confidences), labels.labels().codes
        is_kept = ~np.isin(codes, codes[~np.isclose(values, scores, rtol=0, atol=1e-9)])
        if np.allclose(np.where(is_kept, values, total - values), scores, rtol=0, atol=1e-9):
            label = Derivation("label", (label_input("label", labels, is_kept),))
            yield combined(self._read("confidence", confidences), label).then(
                formulas.complement("opposite", "confidence", total),
                Piecewise(name, "opposite + 0 * label", (("label == 1", "confidence"),)),
            )
