"""The decision rule as SQL and Python code, verified to flag the same rows as the app."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pyarrow as pa

from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.tasks.common.pandas_code import string_literal

DERIVED_SCORE = "breakeven_score"
"""The column that the code refers to if the score cannot be written in terms of the file's columns."""


@dataclass(frozen=True)
class DecisionRule:
    """A comparison of one column, or the difference of two, with a threshold for each action."""

    columns: tuple[str, ...]
    operator: str
    thresholds: dict[str, float]
    """By action: "flag", and "review" if there is a review band."""
    is_float32: bool = False
    """A float32 column must be compared with a float32 threshold."""


def _action_thresholds(evaluation: Evaluation) -> dict[str, float]:
    point = evaluation.operating_point
    return {"flag": point.threshold} | ({} if point.review_from is None else {"review": point.review_from})


def _candidates(evaluation: Evaluation) -> Iterator[tuple[DecisionRule, np.ndarray]]:
    """Yield each rule that might reproduce the decisions, with the values that it compares."""
    table, scores, thresholds = (
        evaluation.predictions.table,
        evaluation.scores,
        _action_thresholds(evaluation),
    )
    columns = [table.columns[name] for name in evaluation.predictions.roles.scores or ()]
    values_by_name = {
        column.name: column.numbers().values[evaluation.table_rows]
        for column in columns
        if column.kind == "number"
    }
    for name, values in values_by_name.items():
        column = table.columns[name]
        header, is_float32 = (column.same_header_as or name,), pa.types.is_float32(column.cells.type)
        if np.array_equal(values, scores):
            yield DecisionRule(header, ">=", thresholds, is_float32), values
        elif np.array_equal(-values, scores):
            negated = {action: 0.0 - threshold for action, threshold in thresholds.items()}
            yield DecisionRule(header, "<=", negated, is_float32), values
        elif np.allclose(1 - values, scores, rtol=0, atol=1e-9):
            # Rounding in 1 - threshold could exclude a row whose score equals the threshold.
            complements = {
                action: values.max(where=scores >= threshold, initial=round(1 - threshold, 15))
                for action, threshold in thresholds.items()
            }
            yield DecisionRule(header, "<=", complements, is_float32), values
    for a, b in permutations(values_by_name, 2) if len(values_by_name) < 20 else ():
        if np.array_equal(difference := values_by_name[a] - values_by_name[b], scores):
            yield DecisionRule((a, b), ">=", thresholds), difference


def decision_rule(evaluation: Evaluation) -> DecisionRule:
    """Return the rule in terms of the file's columns if possible, and otherwise of `DERIVED_SCORE`."""
    thresholds = _action_thresholds(evaluation)
    with np.errstate(invalid="ignore"):
        for rule, values in _candidates(evaluation):
            compare = np.greater_equal if rule.operator == ">=" else np.less_equal
            if all(
                np.array_equal(compare(values, rule.thresholds[action]), evaluation.scores >= threshold)
                for action, threshold in thresholds.items()
            ):
                return rule
    return DecisionRule((DERIVED_SCORE,), ">=", thresholds)


def as_sql(rule: DecisionRule) -> str:
    score = " - ".join('"' + name.replace('"', '""') + '"' for name in rule.columns)
    sql_type = "REAL" if rule.is_float32 else "DOUBLE PRECISION"
    # An unquoted number would be a DECIMAL, which some engines round when they convert it to a float.
    cases = [
        f"    WHEN {score} {rule.operator} CAST('{formatting.exact(threshold)}' AS {sql_type}) "
        f"THEN '{action}'"
        for action, threshold in rule.thresholds.items()
    ]
    lines = ["SELECT *,", "  CASE", *cases, f"    WHEN {score} IS NOT NULL THEN 'pass'", "  END AS decision"]
    return "\n".join([*lines, "FROM predictions;", ""])


def as_python(rule: DecisionRule) -> str:
    lines = [
        "def decide(row):",
        '    """Return the decision for one row, given as a mapping from column name to value."""',
        "    score = " + " - ".join(f"float(row[{string_literal(name)}])" for name in rule.columns),
    ]
    for action, threshold in rule.thresholds.items():
        # A float32 may arrive in its shortest decimal form or at full precision. Both must pass the test.
        forms = (threshold, float(np.float32(threshold))) if rule.is_float32 else (threshold,)
        number = formatting.exact(min(forms) if rule.operator == ">=" else max(forms))
        lines += [f"    if score {rule.operator} {number}:", f'        return "{action}"']
    return "\n".join([*lines, '    return "pass" if score == score else None', ""])


def as_text(rule: DecisionRule) -> str:
    score = " - ".join(map(string_literal, rule.columns))
    cases = [
        f"{action} if {score} {rule.operator} {formatting.exact(threshold)}"
        for action, threshold in rule.thresholds.items()
    ]
    return "; otherwise ".join([*cases, "pass"])
