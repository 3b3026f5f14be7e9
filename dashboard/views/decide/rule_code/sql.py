"""An exported rule as one query, in the SQL that DuckDB, SQLite and PostgreSQL share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from textwrap import indent

from dashboard.display import formatting
from dashboard.views.decide.rule_code.parts import (
    CALIBRATED,
    INFINITY,
    SAVING,
    VARIABLE,
    DecisionRule,
    Input,
    Interpolation,
    LabelInput,
    NumberInput,
    Piecewise,
    Step,
    literal,
    variables_of,
)

_OUTPUTS = {CALIBRATED: "calibrated_score", SAVING: "expected_saving", "decision": "decision"}
_FLOAT = re.compile(r"(?<![\w.])\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)")
_MAX_FLAT_CASES = 16

_EITHER_HEADER = """\
-- Some CSV readers trim the spaces around a header. This join adds no rows, and lets both forms be named.
NATURAL LEFT JOIN (
  SELECT (SELECT {written} FROM predictions LIMIT 0) AS {written},
    (SELECT {trimmed} FROM predictions LIMIT 0) AS {trimmed}
  FROM (
    SELECT (SELECT {trimmed} FROM predictions LIMIT 0) AS {written},
      (SELECT {written} FROM predictions LIMIT 0) AS {trimmed}
    FROM (SELECT NULL AS {written}, NULL AS {trimmed}) AS untyped
  ) AS typed
  WHERE 1 = 0
) AS {alias}"""
"""A name that `predictions` lacks resolves to the enclosing query. The middle query gives both names the type
of the one that exists, which PostgreSQL needs."""


def column_name(rule: DecisionRule, variable: str) -> str:
    """Return the name of the column that holds a variable. It is never that of a column of the file."""
    taken = {header.strip().casefold() for header in rule.file_headers}
    name = _OUTPUTS.get(variable, f"_{variable}")
    while name in taken:
        name = f"breakeven_{name.lstrip('_')}"
    return name


def _identifier(header: str) -> str:
    return '"' + header.replace('"', '""') + '"'


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _case(cases: Iterable[tuple[str, str]], otherwise: str = "") -> str:
    lines = [f"WHEN {condition} THEN {value}" for condition, value in cases]
    return "CASE\n" + indent("\n".join([*lines, f"ELSE {otherwise}"] if otherwise else lines), "  ") + "\nEND"


def _without_comma_format(text: str, cell: str) -> str:
    # `1.234` is 1234 only as text. The first test detects text in SQLite, and the second does elsewhere.
    is_text = (
        f"COALESCE({cell}, {cell}) > '-0' AND CAST(COALESCE(NULLIF({cell}, {cell}), '00') AS TEXT) = '00'"
    )
    one_group = f"{text} LIKE '%.___' AND {text} NOT LIKE '%e%' AND ltrim({text}, '+-') NOT LIKE '0%'"
    condition = f"{text} LIKE '%,%' OR {text} LIKE '%.%.%'\n  OR {one_group}\n  AND {is_text}"
    return _case([(condition, f"replace(replace({text}, '.', ''), ',', '.')")], text)


def _with_one_exponent(text: str) -> str:
    """Turn `5e-3e-2`, which was `5e-3%`, into `5e-5`."""
    number = f"substr({text}, 1, length({text}) - 3)"
    mantissa = f"rtrim({number}, '+-0123456789')"
    return f"{mantissa}\n  || (CAST(substr({number},\n    length({mantissa}) + 1) AS INTEGER) - 2)"


def _number(source: NumberInput, text: str, cell: str) -> str:
    infinities = (
        (f"{text} IN ('inf', '+inf', 'infinity', '+infinity')", repr(INFINITY)),
        (f"{text} IN ('-inf', '-infinity')", repr(-INFINITY)),
    )
    # Any other word, such as NaN or NA, is NULL.
    cases = [(f"ltrim({text}, '0123456789.e+-') <> '' OR ltrim({text}, '+-.e') = ''", _case(infinities))]
    if source.has_trailing_minus:
        cases.append((f"{text} LIKE '%-'", "-" + _double(f"rtrim({text}, '-')")))
    if any(new == "e-2" for _, new in source.replacements):
        cases.append((f"{text} LIKE '%e%e-2'", _double(_with_one_exponent(text))))
    if source.replacements or source.decimal == "," or source.has_trailing_minus:
        cases.append((f"{text} <> CAST({cell} AS TEXT)", _double(text)))
    # A float32 is read as its shortest decimal, from its text. SQLite's text of a double lacks digits.
    cases.append((f"CAST({_double(cell)} AS TEXT) = CAST({cell} AS TEXT)", _double(cell)))
    number = _case(cases, _double(text))
    return f"COALESCE({number}, 0)" if source.blank_is_zero else number


def _reading(rule: DecisionRule, source: Input, cell: str) -> Iterator[tuple[str, str]]:
    """Yield the variables and expressions that read a cell, each of which needs the one before it."""
    text = f"trim(CAST({cell} AS TEXT))"
    if isinstance(source, LabelInput):
        spellings = {
            n: [_string(label) for label in source.values if source.values[label] == n] for n in (1, 0)
        }
        cases = ((f"{text} IN ({', '.join(labels)})", str(n)) for n, labels in spellings.items() if labels)
        yield source.name, _case(cases)
        return
    text = f"lower({text})"
    for old, new in source.replacements:
        text = f"replace({text}, {_string(old)}, {_string(new)})"
    yield (variable := f"{source.name}_text"), text
    if source.decimal == ",":
        text = _without_comma_format(column_name(rule, variable), cell)
        yield (variable := f"{source.name}_digits"), text
    yield source.name, _number(source, column_name(rule, variable), cell)


def _segments(step: Interpolation) -> list[tuple[str, str]]:
    """Return a condition and a formula for each linear piece, from left to right."""
    x, (first, *_), (*_, last) = step.variable, step.points, step.points
    segments = [(f"{x} < {literal(first[0])}", literal(first[1]))]
    for (x0, y0), (x1, y1) in pairwise(step.points):
        # Measured from the right end, the fraction cannot underflow.
        ramp = f" + {literal(y1 - y0)} * (1.0 - ({literal(x1)} - {x}) / {literal(x1 - x0)})"
        segments.append((f"{x} < {literal(x1)}", literal(y0) + (ramp if y1 > y0 else "")))
    return [*segments, (f"{x} IS NOT NULL", literal(last[1]))]


def _search(segments: Sequence[tuple[str, str]]) -> str:
    """Nest the cases of a long table, so that a row needs only a few comparisons."""
    if len(segments) <= _MAX_FLAT_CASES:
        return _case(segments)
    half = len(segments) // 2
    return _case([(segments[half - 1][0], _search(segments[:half]))], _search(segments[half:]))


def _formula(rule: DecisionRule, step: Step) -> str:
    if isinstance(step, Piecewise):
        text = _case(step.cases, step.otherwise) if step.cases else step.otherwise
    else:
        text = _search(_segments(step))
    text = VARIABLE.sub(lambda name: column_name(rule, name[0]), text).replace(" == ", " = ")
    # Without an exponent, DuckDB takes a number for a DECIMAL, and may round it when it converts it.
    text = _FLOAT.sub(lambda number: number[0] if "e" in number[0] else f"{number[0]}e0", text)
    # PostgreSQL computes with literals as exact decimals unless a double is involved.
    return text if isinstance(step, Piecewise) and variables_of(step) else _double(text)


def _select(columns: Iterable[str], source: str) -> str:
    return "SELECT p.*,\n" + indent(",\n".join(columns), "  ") + f"\nFROM {source}"


def as_sql(rule: DecisionRule) -> str:
    """Return the query. Each stage adds the columns that need only those of earlier stages."""
    stages: dict[int, list[str]] = {}
    stage_of: dict[str, int] = {}

    def add(variable: str, expression: str, stage: int) -> None:
        stages.setdefault(stage, []).append(f"{expression} AS {column_name(rule, variable)}")
        stage_of[variable] = stage

    joins: dict[str, str] = {}
    for source in rule.inputs:
        # SQLite takes an unknown name for a string, unless the name is qualified.
        cell, written = f"p.{_identifier(source.header)}", _identifier(source.header)
        if source.header != source.header.strip() and source.header.strip() not in rule.file_headers:
            trimmed = _identifier(source.header.strip().strip('"'))
            join = _EITHER_HEADER.format(written=written, trimmed=trimmed, alias=f"forms_{len(joins) + 1}")
            joins.setdefault(written, join)
            add(f"{source.name}_cell", f"COALESCE({written}, {trimmed})", -1)
            cell = column_name(rule, f"{source.name}_cell")
        for stage, (variable, expression) in enumerate(_reading(rule, source, cell)):
            add(variable, expression, stage)
    for step in rule.steps:
        add(
            step.name, _formula(rule, step), 1 + max(map(stage_of.__getitem__, variables_of(step)), default=0)
        )

    table, definitions = "\n".join(["predictions AS p", *joins.values()]), []
    # Otherwise a database may repeat a stage's work wherever a later one names its result.
    keyword = "AS MATERIALIZED" if rule.steps else "AS"
    for number, stage in enumerate(sorted(stages), 1):
        definitions.append(f"stage_{number} {keyword} (\n{indent(_select(stages[stage], table), '  ')}\n)")
        table = f"stage_{number} AS p"
    value = column_name(rule, rule.variable)
    cases = [
        (f"{value} {rule.operator} {_double(_string(formatting.exact(cutoff.sql_value)))}", _string(action))
        for action, cutoff in rule.cutoffs.items()
    ]
    decision = _case([*cases, (f"{value} IS NOT NULL", "'pass'")]) + f" AS {column_name(rule, 'decision')}"
    return "WITH " + ",\n".join(definitions) + f"\n{_select([decision], table)};\n"
