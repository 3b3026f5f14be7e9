"""An exported rule as a Python module that needs only the standard library."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from dashboard.display import formatting
from dashboard.tasks.common.pandas_code import string_literal
from dashboard.views.decide.rule_code.parts import (
    CALIBRATED,
    INFINITY,
    SAVING,
    DecisionRule,
    Input,
    Interpolation,
    LabelInput,
    Step,
    variables_of,
)

_OUTPUTS = {
    CALIBRATED: ("calibrated_score", "Return one row's calibrated probability, or None if it has no score."),
    SAVING: (
        "expected_saving",
        "Return the expected saving from flagging one row, or None if it is unknown.",
    ),
}
_DECIDE = "Return the decision for one row (a mapping from header to value), or None if a value is missing."

_IMPORTS = {
    "_interpolate(": "from bisect import bisect_right",
    "exp(": "from math import exp",
    "floor(": "from math import floor",
    "ln(": "from math import log as ln",
    "power(": "from math import pow as power",
}
_HELPERS = {
    "_cell(": '''\
def _cell(row, header):
    """Return the value under a header, with or without stray spaces."""
    try:
        return row[header]
    except LookupError:
        for key in row.keys():
            if str(key).strip('\\ufeff" ').split() == header.strip('\\ufeff" ').split():
                return row[key]
        raise KeyError(header) from None''',
    "_number(": f'''\
def _number(value, replacements=(), decimal="."):
    """Read a number, or text that is formatted like the evaluated file. Anything else is missing."""
    text = str(value).strip().lower()
    if isinstance(value, str):
        for old, new in replacements:
            text = text.replace(old, new)
        if text.endswith("-"):
            text = "-" + text[:-1]
        if decimal == "," and re.search(r",|\\..*\\.|^[-+]?[1-9]\\d?\\d?\\.\\d\\d\\d$", text):
            text = text.replace(".", "").replace(",", ".")
        if percentage := re.fullmatch(r"(.*e)([-+]?\\d+)e-2", text):
            text = percentage[1] + str(int(percentage[2]) - 2)
    try:
        number = float(text)
    except ValueError:
        return None
    return max(-{INFINITY}, min(number, {INFINITY})) if number == number else None''',
    "_interpolate(": '''\
def _interpolate(x, points):
    """Interpolate linearly between the points. Beyond them, the value is constant."""
    right = bisect_right(points, (x, float("inf")))
    if right in (0, len(points)):
        return points[max(right - 1, 0)][1]
    (x0, y0), (x1, y1) = points[right - 1 : right + 1]
    return y0 + (y1 - y0) * (1.0 - (x1 - x) / (x1 - x0))''',
}


def _read(source: Input) -> str:
    cell = f"_cell(row, {string_literal(source.header)})"
    if isinstance(source, LabelInput):
        values = ", ".join(f"{string_literal(label)}: {value}" for label, value in source.values.items())
        return f'{{{values}}}.get(str({cell}).strip(" "))'
    pairs = ", ".join(f"({string_literal(old)}, {string_literal(new)})" for old, new in source.replacements)
    arguments = [cell, f"[{pairs}]" if pairs else "", 'decimal=","' if source.decimal == "," else ""]
    return f"_number({', '.join(filter(None, arguments))})" + (" or 0.0" if source.blank_is_zero else "")


def _points_name(step: Interpolation) -> str:
    return f"_{step.name.upper()}_POINTS"


def _assign(step: Step) -> Iterator[str]:
    if isinstance(step, Interpolation):
        yield f"{step.name} = _interpolate({step.variable}, {_points_name(step)})"
        return
    for position, (condition, value) in enumerate(step.cases):
        yield from (f"{'elif' if position else 'if'} {condition}:", f"    {step.name} = {value}")
    last = f"{step.name} = {step.otherwise}"
    yield from ("else:", f"    {last}") if step.cases else (last,)


def _compute(rule: DecisionRule, variable: str, *, defines_it: bool) -> Iterator[str]:
    """Yield the lines that compute a variable. An output comes from its own function, except in that one."""
    needed, steps, values = {variable}, [], {}
    for step in reversed(rule.steps):
        if step.name in needed and step.name in _OUTPUTS and not (defines_it and step.name == variable):
            values[step.name] = f"{_OUTPUTS[step.name][0]}(row)"
        elif step.name in needed:
            steps.append(step)
            needed |= variables_of(step)
    values |= {source.name: _read(source) for source in rule.inputs if source.name in needed}
    yield from (f"{name} = {value}" for name, value in values.items())
    if values:
        yield from (f"if {' or '.join(f'{name} is None' for name in values)}:", "    return None")
    for step in reversed(steps):
        yield from _assign(step)


def _function(name: str, docstring: str, lines: Sequence[str]) -> str:
    return f"def {name}(row):\n" + "\n".join(f"    {line}" for line in (f'"""{docstring}"""', *lines))


def as_python(rule: DecisionRule) -> str:
    decide = [*_compute(rule, rule.variable, defines_it=False)]
    for action, cutoff in rule.cutoffs.items():
        decide += [
            f"if {rule.variable} {rule.operator} {formatting.exact(cutoff.value)}:",
            f'    return "{action}"',
        ]
    parts = [_function("decide", _DECIDE, [*decide, 'return "pass"'])]
    parts += (
        _function(name, docstring, [*_compute(rule, variable, defines_it=True), f"return {variable}"])
        for variable, (name, docstring) in _OUTPUTS.items()
        if rule.computes(variable)
    )
    code = "\n".join(parts)
    imports = ["import re", *(statement for call, statement in _IMPORTS.items() if call in code)]
    parts += (helper for call, helper in _HELPERS.items() if call in code)
    for step in rule.steps:
        if isinstance(step, Interpolation):
            points = "".join(f"({x!r}, {y!r}),\n" for x, y in step.points)
            parts.append(f"{_points_name(step)} = [\n{indent(points, '    ')}]")
    return "\n\n\n".join(["\n".join(imports), *parts]) + "\n"
