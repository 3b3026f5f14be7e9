"""Generate a short scikit-learn script that reproduces the metrics on the page."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dashboard.evaluation import Evaluation, Script, cached
from dashboard.settings import Filter
from dashboard.tasks.common.pandas_code import NeedsCleanedFile, PandasCode, literal_list

CLEANED_FILE = "rows.csv"


@dataclass(frozen=True, eq=False)
class ScriptTemplate:
    """The task-specific parts of a script."""

    calls: Mapping[str, str]
    """The code for each metric. `{w}` and `{a}` become the scikit-learn and numpy weight arguments."""
    read_labels: Callable[[PandasCode, Sequence[str], np.ndarray], str]
    """Generates the code that reads the ground truth and the predicted labels."""
    helpers: Mapping[str, str] = field(default_factory=dict)
    """Helper code to put above the calls, keyed by a regular expression for the names that it defines."""
    repeat_rows: Callable[[np.ndarray], str] | None = None
    """For metrics without `sample_weight`, generates the line that repeats each row by its weight."""
    excluded_values: tuple[str, ...] = ()
    """The values, other than missing ones, that may have caused a row to be excluded."""


def call(function: str, extra_arguments: str = "", arrays: str = "y_true, y_pred") -> str:
    """Return the code that calls a function of `sklearn.metrics`, with a placeholder for the weights."""
    arguments = f"{arrays}, {extra_arguments}" if extra_arguments else arrays
    return f"metrics.{function}({arguments}{{w}})"


def _arrays(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """Return the arrays that the script needs, by variable name."""
    arrays = {
        "y_true": evaluation.predictions.truth,
        "y_pred": None if evaluation.has_threshold else evaluation.model.predicted,
        "y_score": evaluation.model.scores,
        "weight": evaluation.predictions.sample_weight,
    }
    return {name: values for name, values in arrays.items() if values is not None}


def _cleaned_columns(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """Return the columns of the cleaned file. Classes are written as indices, so all are numeric."""
    columns: dict[str, np.ndarray] = {}
    for name, values in _arrays(evaluation).items():
        values = values.astype(np.int8) if values.dtype == bool else values
        columns |= (
            {name: values}
            if values.ndim == 1
            else {f"{name}_{i}": column for i, column in enumerate(values.T)}
        )
    return columns


def _read_cleaned_file(arrays: Mapping[str, np.ndarray]) -> list[str]:
    lines = [f'rows = pd.read_csv("{CLEANED_FILE}", dtype=str).astype(float)']
    for name, values in arrays.items():
        part = f'rows["{name}"]' if values.ndim == 1 else f'rows.filter(like="{name}_")'
        kind = {"b": "bool", "f": ""}.get(values.dtype.kind, "int")
        lines.append(f"{name} = {part}.to_numpy({kind})")
    return lines


def _read_original_file(
    evaluation: Evaluation, template: ScriptTemplate, filters: tuple[Filter, ...]
) -> list[str]:
    predictions, roles, arrays = evaluation.predictions, evaluation.predictions.roles, _arrays(evaluation)
    code = PandasCode(predictions, template.excluded_values)
    lines = code.load_rows(filters)
    readers = {
        "y_true": (template.read_labels, roles.truth),
        "y_pred": (template.read_labels, roles.predicted),
        "y_score": (PandasCode.numbers, roles.scores),
    }
    if evaluation.task.one_vs_rest:
        lines.append(f"classes = {literal_list(predictions.classes)}")
    for name, (read, columns) in readers.items():
        if name in arrays:
            model_first = sorted(columns or (), key=lambda column: column != evaluation.model.name)
            lines.append(f"{name} = {read(code, model_first, arrays[name])}")
    amounts = ((roles.weight, predictions.weight), (roles.count, predictions.count))
    if factors := [code.numbers([name], values) for name, values in amounts if name and values is not None]:
        lines.append(f"weight = {' * '.join(factors)}")
    return lines


@cached
def _loading_lines(
    evaluation: Evaluation, template: ScriptTemplate, filters: tuple[Filter, ...]
) -> tuple[list[str], bool]:
    """Return the lines that build the arrays, and whether they read the cleaned file."""
    arrays = _arrays(evaluation)
    try:
        lines, needs_cleaned_file = _read_original_file(evaluation, template, filters), False
    except NeedsCleanedFile:
        lines, needs_cleaned_file = _read_cleaned_file(arrays), True
    weight = arrays.get("weight")
    if weight is not None and template.repeat_rows:
        lines.append(template.repeat_rows(weight))
    elif weight is not None and not weight.all():
        names = ", ".join(arrays)
        lines.append(f"{names} = (array[weight > 0] for array in ({names}))")
    return lines, needs_cleaned_file


@cached
def _clipping_lines(evaluation: Evaluation) -> list[str]:
    if evaluation.has_scores and np.isinf(evaluation.scores).any():
        return ["y_score = y_score.clip(-1e300, 1e300)  # scikit-learn rejects infinite scores."]
    return []


def _metric_lines(template: ScriptTemplate, keys: Sequence[str], weighted: bool) -> list[list[str]]:
    """Return the helper code that these metrics need, and a line that prints each metric."""
    placeholders = {
        "w": ", sample_weight=weight" if weighted else "",
        "a": ", weights=weight" if weighted else "",
        "weight": "weight" if weighted else "1",
    }
    calls = {key: template.calls[key].format_map(placeholders) for key in keys}
    code = " ".join(calls.values())
    needed = (text for names, text in template.helpers.items() if re.search(rf"\b({names})\b", code))
    helpers = [text.format_map(placeholders) for text in needed]
    lines = [line for line in helpers if not line.startswith("def ")]
    functions = [[line] for line in helpers if line not in lines]
    return [lines, *functions, [f'print("{key}", {call})' for key, call in calls.items()]]


def write_script(
    evaluation: Evaluation,
    template: ScriptTemplate,
    prediction_lines: Sequence[str] = (),
    unsupported: Sequence[str] = (),
) -> Script:
    """Return the script for the selected metrics.

    `prediction_lines` turn scores into predicted labels. `unsupported` lists the metrics whose code would
    fail on this data.
    """
    loading, needs_cleaned_file = _loading_lines(evaluation, template, evaluation.settings.filters)
    metric_values = evaluation.values(evaluation.selected_metrics)
    undefined = [key for key, value in metric_values.items() if math.isnan(value)]
    defined = [key for key in metric_values if key not in undefined]
    printed = [key for key in defined if key in template.calls and key not in unsupported]
    unavailable = [key for key in defined if key not in printed]
    left_out = {"Undefined for this data": undefined, "Not available in scikit-learn": unavailable}
    weighted = evaluation.predictions.sample_weight is not None and not template.repeat_rows
    parts = [
        [*loading, *prediction_lines, *_clipping_lines(evaluation)],
        *_metric_lines(template, printed, weighted),
        [f"# {reason}: {', '.join(keys)}." for reason, keys in left_out.items() if keys],
    ]
    body = "\n\n".join("\n".join(lines) for lines in parts if lines)
    imports = "import pandas as pd\nfrom sklearn import metrics"
    if "np." in body:
        imports = f"import numpy as np\n{imports}"
    if needs_cleaned_file:
        return Script(f"{imports}\n\n{body}\n", CLEANED_FILE, partial(_cleaned_columns, evaluation))
    return Script(f"{imports}\n\n{body}\n", evaluation.predictions.table.name, None)
