"""pandas code that gets the app's arrays out of the user's own file.

Every line is first tried against the table, and is written only if it gives exactly what the app read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.display import formatting
from dashboard.intake.arrays import is_text, matches
from dashboard.intake.column import Column
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.survey import columns_of
from dashboard.intake.spelling import PLAIN_NUMBER, is_missing
from dashboard.settings import Filter

MOST_SPELLINGS = 5
SEPARATORS = ("|", ";", ",", ", ", " ")
TURNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "{}": lambda values: values,
    "(1 - {}).round(15)": lambda values: (1 - values).round(15),
    "1 - {}": lambda values: 1 - values,
    "-{}": lambda values: -values,
}
"""How a column becomes the scores of the positive class."""


class NeedsTidying(Exception):
    """Reading this file takes more than a few lines of pandas."""


def literal(text: str) -> str:
    """A Python literal on one line, whatever the text holds."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def literal_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def _cells(column: Column) -> str:
    return f"rows[{literal(column.name)}]"


def _floats(column: Column) -> np.ndarray | None:
    """What `float` makes of each cell, and NaN of an empty one; None if it would fail on any."""
    if (
        is_text(column.cells)
        and matches(column.cells, f" *{PLAIN_NUMBER} *").sum() < len(column) - column.cells.null_count
    ):
        return None
    return column.numbers().values if column.decimal == "." else None


def _among(column: Column, spellings: Iterable[str]) -> np.ndarray:
    wanted = set(spellings)
    return np.array([text in wanted for text in column.texts()], bool)


@dataclass(frozen=True)
class PandasCode:
    """Writes code for the rows of `predictions`. Each method raises NeedsTidying where it cannot."""

    predictions: Predictions
    left_out_as: tuple[str, ...] = ()

    def _columns(self, names: Sequence[str] | None) -> list[Column]:
        return [self.predictions.table.columns[name].take(self.predictions.rows) for name in names or ()]

    def opening(self, filters: tuple[Filter, ...]) -> list[str]:
        """Read the file, and keep the rows that the app keeps."""
        table = self.predictions.table
        if table.delimiter is None or table.findings or not isinstance(table.numbering, int):
            raise NeedsTidying
        separator = "" if table.delimiter == "," else f", sep={literal(table.delimiter)}"
        lines = [f"rows = pd.read_csv({literal(table.name)}{separator}, dtype=str, keep_default_na=False)"]
        kept = np.ones(len(table), bool)
        for code, passes in [*self._gaps(), *(test for each in filters for test in self._filter(each))]:
            lines.append(f"rows = rows[{code}]")
            kept &= passes
        if not np.array_equal(np.flatnonzero(kept), self.predictions.rows):
            raise NeedsTidying
        return lines

    def _gaps(self) -> Iterable[tuple[str, np.ndarray]]:
        """Conditions that drop the rows with a missing cell, or with a text of `left_out_as`."""
        roles, left_out = self.predictions.roles, self.predictions.left_out
        if not left_out:
            return
        dropped = np.concatenate([each.rows for each in left_out])
        for name in columns_of(roles):
            column = self.predictions.table.columns[name]
            found = set(column.take(dropped).texts()) - set(column.take(self.predictions.rows).texts())
            if gaps := sorted(text for text in found if is_missing(text) or text in self.left_out_as):
                yield f"~{_cells(column)}.isin({literal_list(gaps)})", ~_among(column, gaps)

    def _filter(self, filter: Filter) -> Iterable[tuple[str, np.ndarray]]:
        if (column := self.predictions.table.columns.get(filter.column)) is None:
            raise NeedsTidying
        if filter.values:
            if not is_text(column.cells):
                raise NeedsTidying
            spellings = sorted({*filter.values, *column.take(self.predictions.rows).texts()})
            yield f"{_cells(column)}.isin({literal_list(spellings)})", _among(column, spellings)
        for bound, sign, compare in (
            (filter.low, ">=", np.greater_equal),
            (filter.high, "<=", np.less_equal),
        ):
            if bound is None:
                continue
            if column.kind == "date":
                starts = np.array([text[: len(bound)] for text in column.texts()], object)
                yield f"{_cells(column)}.str[:{len(bound)}] {sign} {literal(bound)}", compare(starts, bound)
            elif (values := _floats(column)) is not None and np.isfinite(limit := float(bound)):
                filled = '.replace("", "nan")' if column.cells.null_count else ""
                yield (
                    f"{_cells(column)}{filled}.astype(float) {sign} {formatting.exact(limit)}",
                    compare(values, limit),
                )
            else:
                raise NeedsTidying

    def numbers(self, names: Sequence[str] | None, wanted: np.ndarray) -> str:
        """One column, maybe turned round; or for a matrix, a column for each of its own."""
        plain = {each.name: values for each in self._columns(names) if (values := _floats(each)) is not None}
        if wanted.ndim == 1:
            for form, turn in TURNS.items():
                for name, values in plain.items():
                    if np.array_equal(turn(values), wanted):
                        return form.format(f"rows[{literal(name)}].astype(float).to_numpy()")
            raise NeedsTidying
        found = []
        for part in wanted.T:
            same = (name for name in plain if plain[name][0] == part[0] and np.array_equal(plain[name], part))
            if (match := next(same, None)) is None:
                raise NeedsTidying
            found.append(match)
        return f"rows[{literal_list(found)}].astype(float).to_numpy()"

    def flags(self, names: Sequence[str] | None, wanted: np.ndarray) -> str:
        """Whether each row is of the positive class."""
        for column in self._columns(names):
            spellings = sorted(set(column.texts()[wanted])) or [self.predictions.classes[-1]]
            if len(spellings) <= MOST_SPELLINGS and np.array_equal(_among(column, spellings), wanted):
                return f"{_cells(column)}.isin({literal_list(spellings)}).to_numpy()"
        raise NeedsTidying

    def codes(self, names: Sequence[str] | None, wanted: np.ndarray) -> str:
        """Positions in the script's `classes`."""
        classes = self.predictions.classes
        for column in self._columns(names):
            pairs = sorted(set(zip(column.texts(), wanted.tolist(), strict=True)))
            if all(text == classes[code] for text, code in pairs):
                return f"{_cells(column)}.map(classes.index).to_numpy()"
            if len(dict(pairs)) == len(pairs) <= MOST_SPELLINGS * len(classes):
                lookup = ", ".join(f"{literal(text)}: {code}" for text, code in pairs)
                return f"{_cells(column)}.map({{{lookup}}}).to_numpy()"
        raise NeedsTidying

    def groups(self, names: Sequence[str] | None, wanted: np.ndarray) -> str:
        """Any labels that split the rows in the same way."""
        for column in self._columns(names):
            pairs = set(zip(column.texts(), wanted.tolist(), strict=True))
            if len(pairs) == len(dict(pairs)) == len({code for _, code in pairs}):
                return f"{_cells(column)}.to_numpy()"
        raise NeedsTidying

    def sets(self, names: Sequence[str] | None, wanted: np.ndarray) -> str:
        """Booleans for each label: from one column of joined labels, or from a column of 0 and 1 each."""
        for column in self._columns(names):
            if column.kind != "text":
                continue
            texts, places = np.unique(column.texts(), return_inverse=True)
            for separator in SEPARATORS:
                split = [set(text.split(separator)) for text in texts]
                has = np.array([[label in each for label in self.predictions.classes] for each in split])
                if np.array_equal(has[places], wanted):
                    dummies = f"{_cells(column)}.str.get_dummies({literal(separator)})"
                    return f"{dummies}.reindex(columns=classes, fill_value=0).to_numpy() == 1"
        return f"{self.numbers(names, wanted)} == 1"
