"""Generate the pandas code that reads the evaluated arrays from the user's file.

Each line is checked against the table, and is used only if it reproduces exactly what the app read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from dashboard.display import formatting
from dashboard.intake.arrays import is_text, matches
from dashboard.intake.column import Column
from dashboard.intake.parsing import PLAIN_NUMBER, is_missing
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.profiles import assigned_columns
from dashboard.settings import Filter

MAX_SPELLINGS = 5
SEPARATORS = ("|", ";", ",", ", ", " ")
SCORE_TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "{}": lambda values: values,
    "(1 - {}).round(15)": lambda values: (1 - values).round(15),
    "1 - {}": lambda values: 1 - values,
    "-{}": lambda values: -values,
}
"""The ways to turn a column into scores for the positive class, as code and as a function."""


class NeedsCleanedFile(Exception):
    """The file cannot be read with a few lines of pandas, so the script needs a cleaned copy."""


def string_literal(text: str) -> str:
    """Return the text as a single-line Python string literal."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def literal_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(string_literal, texts))}]"


def _column_code(column: Column) -> str:
    return f"rows[{string_literal(column.name)}]"


def _floats(column: Column) -> np.ndarray | None:
    """Return the column as `float` would parse it, with NaN for empty cells, or None if it would fail."""
    if (
        is_text(column.cells)
        and matches(column.cells, f" *{PLAIN_NUMBER} *").sum() < len(column) - column.cells.null_count
    ):
        return None
    return column.numbers().values if column.decimal == "." else None


def _is_in(column: Column, spellings: Iterable[str]) -> np.ndarray:
    expected = set(spellings)
    return np.array([text in expected for text in column.texts()], bool)


@dataclass(frozen=True)
class PandasCode:
    """A code generator for the rows of `predictions`. Methods raise `NeedsCleanedFile` if they fail."""

    predictions: Predictions
    excluded_values: tuple[str, ...] = ()

    def _columns(self, names: Sequence[str] | None) -> list[Column]:
        return [self.predictions.table.columns[name].take(self.predictions.rows) for name in names or ()]

    def load_rows(self, filters: tuple[Filter, ...]) -> list[str]:
        """Return the lines that read the file and select the evaluated rows."""
        table = self.predictions.table
        if table.delimiter is None or table.findings or not isinstance(table.numbering, int):
            raise NeedsCleanedFile
        separator = "" if table.delimiter == "," else f", sep={string_literal(table.delimiter)}"
        lines = [
            f"rows = pd.read_csv({string_literal(table.name)}{separator}, dtype=str, keep_default_na=False)"
        ]
        is_kept = np.ones(len(table), bool)
        for code, passes in chain(self._missing_value_conditions(), *map(self._filter, filters)):
            lines.append(f"rows = rows[{code}]")
            is_kept &= passes
        if not np.array_equal(np.flatnonzero(is_kept), self.predictions.rows):
            raise NeedsCleanedFile
        return lines

    def _missing_value_conditions(self) -> Iterable[tuple[str, np.ndarray]]:
        """Yield the conditions that drop rows with a missing or excluded value, as code and as a mask."""
        predictions = self.predictions
        if not predictions.excluded:
            return
        dropped = np.concatenate([exclusion.rows for exclusion in predictions.excluded])
        for name in assigned_columns(predictions.roles):
            column = predictions.table.columns[name]
            texts = set(column.take(dropped).texts()) - set(column.take(predictions.rows).texts())
            if missing := sorted(text for text in texts if is_missing(text) or text in self.excluded_values):
                yield f"~{_column_code(column)}.isin({literal_list(missing)})", ~_is_in(column, missing)

    def _filter(self, filter: Filter) -> Iterable[tuple[str, np.ndarray]]:
        if (column := self.predictions.table.columns.get(filter.column)) is None:
            raise NeedsCleanedFile
        cells = _column_code(column)
        if filter.values:
            if not is_text(column.cells):
                raise NeedsCleanedFile
            spellings = sorted({*filter.values, *column.take(self.predictions.rows).texts()})
            yield f"{cells}.isin({literal_list(spellings)})", _is_in(column, spellings)
        for bound, operator, compare in (
            (filter.low, ">=", np.greater_equal),
            (filter.high, "<=", np.less_equal),
        ):
            if bound is None:
                continue
            if column.kind == "date":
                starts = np.array([text[: len(bound)] for text in column.texts()], object)
                yield f"{cells}.str[:{len(bound)}] {operator} {string_literal(bound)}", compare(starts, bound)
            elif (values := _floats(column)) is not None and np.isfinite(limit := float(bound)):
                filled = '.replace("", "nan")' if column.cells.null_count else ""
                yield (
                    f"{cells}{filled}.astype(float) {operator} {formatting.exact(limit)}",
                    compare(values, limit),
                )
            else:
                raise NeedsCleanedFile

    def numbers(self, names: Sequence[str] | None, expected: np.ndarray) -> str:
        """Return code that reads one numeric column, inverted if necessary, or a matrix of columns."""
        numeric = {
            column.name: values for column in self._columns(names) if (values := _floats(column)) is not None
        }
        if expected.ndim == 1:
            for expression, transform in SCORE_TRANSFORMS.items():
                for name, values in numeric.items():
                    if np.array_equal(transform(values), expected):
                        return expression.format(f"rows[{string_literal(name)}].astype(float).to_numpy()")
            raise NeedsCleanedFile
        matching_names = []
        for target in expected.T:
            candidates = (
                name
                for name in numeric
                if numeric[name][0] == target[0] and np.array_equal(numeric[name], target)
            )
            if (match := next(candidates, None)) is None:
                raise NeedsCleanedFile
            matching_names.append(match)
        return f"rows[{literal_list(matching_names)}].astype(float).to_numpy()"

    def flags(self, names: Sequence[str] | None, expected: np.ndarray) -> str:
        """Return code that reads whether each row belongs to the positive class."""
        for column in self._columns(names):
            spellings = sorted(set(column.texts()[expected])) or [self.predictions.classes[-1]]
            if len(spellings) <= MAX_SPELLINGS and np.array_equal(_is_in(column, spellings), expected):
                return f"{_column_code(column)}.isin({literal_list(spellings)}).to_numpy()"
        raise NeedsCleanedFile

    def codes(self, names: Sequence[str] | None, expected: np.ndarray) -> str:
        """Return code that reads each row's index into the script's `classes`."""
        classes = self.predictions.classes
        for column in self._columns(names):
            pairs = sorted(set(zip(column.texts(), expected.tolist(), strict=True)))
            if all(text == classes[code] for text, code in pairs):
                return f"{_column_code(column)}.map(classes.index).to_numpy()"
            is_unambiguous = len(dict(pairs)) == len(pairs)
            if is_unambiguous and len(pairs) <= MAX_SPELLINGS * len(classes):
                lookup = ", ".join(f"{string_literal(text)}: {code}" for text, code in pairs)
                return f"{_column_code(column)}.map({{{lookup}}}).to_numpy()"
        raise NeedsCleanedFile

    def groups(self, names: Sequence[str] | None, expected: np.ndarray) -> str:
        """Return code that reads any labels that partition the rows in the same way."""
        for column in self._columns(names):
            pairs = set(zip(column.texts(), expected.tolist(), strict=True))
            texts, codes = {text for text, _ in pairs}, {code for _, code in pairs}
            if len(texts) == len(pairs) and len(codes) == len(pairs):
                return f"{_column_code(column)}.to_numpy()"
        raise NeedsCleanedFile

    def sets(self, names: Sequence[str] | None, expected: np.ndarray) -> str:
        """Return code that reads a label indicator matrix, from delimited labels or 0/1 columns."""
        for column in self._columns(names):
            if column.kind != "text":
                continue
            texts, inverse = np.unique(column.texts(), return_inverse=True)
            for separator in SEPARATORS:
                split = [set(text.split(separator)) for text in texts]
                indicators = np.array(
                    [[label in labels for label in self.predictions.classes] for labels in split]
                )
                if np.array_equal(indicators[inverse], expected):
                    dummies = f"{_column_code(column)}.str.get_dummies({string_literal(separator)})"
                    return f"{dummies}.reindex(columns=classes, fill_value=0).to_numpy() == 1"
        return f"{self.numbers(names, expected)} == 1"
