"""The decision as SQL and as Python. Each condition is first tried on the rows, and must flag the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pyarrow as pa

from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.tasks.common.pandas_code import literal

OWN_NAME = "breakeven_score"


@dataclass(frozen=True)
class Condition:
    """A column, or one less another, against a limit for each outcome."""

    columns: tuple[str, ...]
    sign: str
    limits: dict[str, float]
    single: bool = False
    """The file holds it as float32, which must be compared with a float32."""


def _edges(evaluation: Evaluation) -> dict[str, float]:
    point = evaluation.operating_point
    return {"flag": point.threshold} | ({} if point.review_from is None else {"review": point.review_from})


def _candidates(evaluation: Evaluation) -> Iterator[tuple[Condition, np.ndarray]]:
    table, edges = evaluation.predictions.table, _edges(evaluation)
    numeric = [table.columns[name] for name in evaluation.predictions.roles.scores or ()]
    values = {
        each.name: each.numbers().values[evaluation.table_rows] for each in numeric if each.kind == "number"
    }
    for name, own in values.items():
        column = table.columns[name]
        header, single = (column.namesake or name,), pa.types.is_float32(column.cells.type)
        if np.array_equal(own, evaluation.scores):
            yield Condition(header, ">=", edges, single), own
        elif np.array_equal(-own, evaluation.scores):
            yield Condition(header, "<=", {key: 0.0 - edge for key, edge in edges.items()}, single), own
        elif np.allclose(1 - own, evaluation.scores, rtol=0, atol=1e-9):
            # 1 - edge can round to the wrong side of the very row that lies on it.
            flagged = {
                key: own.max(where=evaluation.scores >= edge, initial=round(1 - edge, 15))
                for key, edge in edges.items()
            }
            yield Condition(header, "<=", flagged, single), own
    for a, b in permutations(values, 2) if len(values) < 20 else ():
        if np.array_equal(gap := values[a] - values[b], evaluation.scores):
            yield Condition((a, b), ">=", edges), gap


def condition_of(evaluation: Evaluation) -> Condition:
    """On the file's own columns; or, where the score takes more work than that, on a column `OWN_NAME`."""
    edges = _edges(evaluation)
    with np.errstate(invalid="ignore"):
        for found, values in _candidates(evaluation):
            compare = np.greater_equal if found.sign == ">=" else np.less_equal
            if all(
                np.array_equal(compare(values, found.limits[key]), evaluation.scores >= edges[key])
                for key in edges
            ):
                return found
    return Condition((OWN_NAME,), ">=", edges)


def as_sql(rule: Condition) -> str:
    score = " - ".join('"' + name.replace('"', '""') + '"' for name in rule.columns)
    kind = "REAL" if rule.single else "DOUBLE PRECISION"
    # A bare number would be a decimal, which some engines round on its way to a float.
    cases = [
        f"    WHEN {score} {rule.sign} CAST('{formatting.exact(limit)}' AS {kind}) THEN '{outcome}'"
        for outcome, limit in rule.limits.items()
    ]
    lines = ["SELECT *,", "  CASE", *cases, f"    WHEN {score} IS NOT NULL THEN 'pass'", "  END AS decision"]
    return "\n".join([*lines, "FROM predictions;", ""])


def as_python(rule: Condition) -> str:
    lines = [
        "def decide(row):",
        '    """The outcome for one row, given as a mapping from header to cell."""',
        "    score = " + " - ".join(f"float(row[{literal(name)}])" for name in rule.columns),
    ]
    for outcome, limit in rule.limits.items():
        # A float32 may arrive as its shortest digits or in full, and either must reach the limit.
        forms = (limit, float(np.float32(limit))) if rule.single else (limit,)
        number = formatting.exact(min(forms) if rule.sign == ">=" else max(forms))
        lines += [f"    if score {rule.sign} {number}:", f'        return "{outcome}"']
    return "\n".join([*lines, '    return "pass" if score == score else None', ""])


def in_words(rule: Condition) -> Sequence[str]:
    score = " - ".join(map(literal, rule.columns))
    return [
        f"{outcome} where {score} {rule.sign} {formatting.exact(limit)}"
        for outcome, limit in rule.limits.items()
    ]
