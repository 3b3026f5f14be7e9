"""A short scikit-learn script that prints the numbers on the page, written from a task's `Recipe`."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dashboard.evaluation import Evaluation, Script, cached
from dashboard.settings import Filter
from dashboard.tasks.common.pandas_code import NeedsTidying, PandasCode, literal_list

TIDY_FILE = "rows.csv"


@dataclass(frozen=True, eq=False)
class Recipe:
    calls: Mapping[str, str]
    """Each metric as code, by key. `{w}` and `{a}` stand where the weights go, if there are any."""
    read_labels: Callable[[PandasCode, Sequence[str], np.ndarray], str]
    """Writes the code that reads the truth, and predictions of the same form."""
    helpers: Mapping[str, str] = field(default_factory=dict)
    """Lines that go above the calls, by a pattern for the names that they define."""
    repeat_rows: Callable[[np.ndarray], str] | None = None
    """Where scikit-learn takes no weights: from them, the line that repeats the rows instead."""
    left_out_as: tuple[str, ...] = ()
    """Besides empty cells, the texts for which a row may have been left out."""


def call(function: str, more: str = "", given: str = "y_true, y_pred") -> str:
    return f"metrics.{function}({given}{more and ', '}{more}{{w}})"


def _arrays(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """What the script needs, by the names that it gives them."""
    arrays = {
        "y_true": evaluation.predictions.truth,
        "y_pred": None if evaluation.has_threshold else evaluation.model.predicted,
        "y_score": evaluation.model.scores,
        "weight": evaluation.predictions.sample_weight,
    }
    return {name: values for name, values in arrays.items() if values is not None}


def _tidy_columns(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """The columns of `TIDY_FILE`. Classes are their positions, so it holds nothing but numbers."""
    columns: dict[str, np.ndarray] = {}
    for name, values in _arrays(evaluation).items():
        values = values.astype(np.int8) if values.dtype == bool else values
        columns |= {name: values} if values.ndim == 1 else {f"{name}_{i}": v for i, v in enumerate(values.T)}
    return columns


def _from_tidy_file(arrays: Mapping[str, np.ndarray]) -> list[str]:
    lines = [f'rows = pd.read_csv("{TIDY_FILE}", dtype=str).astype(float)']
    for name, values in arrays.items():
        part = f'rows["{name}"]' if values.ndim == 1 else f'rows.filter(like="{name}_")'
        kind = {"b": "bool", "f": ""}.get(values.dtype.kind, "int")
        lines.append(f"{name} = {part}.to_numpy({kind})")
    return lines


def _from_own_file(evaluation: Evaluation, recipe: Recipe, filters: tuple[Filter, ...]) -> list[str]:
    predictions, roles, arrays = evaluation.predictions, evaluation.predictions.roles, _arrays(evaluation)
    code = PandasCode(predictions, recipe.left_out_as)
    lines = code.opening(filters)
    readers = {
        "y_true": (recipe.read_labels, roles.truth),
        "y_pred": (recipe.read_labels, roles.predicted),
        "y_score": (PandasCode.numbers, roles.scores),
    }
    if evaluation.task.one_vs_rest:
        lines.append(f"classes = {literal_list(predictions.classes)}")
    for name, (read, columns) in readers.items():
        if name in arrays:
            own_first = sorted(columns or (), key=lambda column: column != evaluation.model.name)
            lines.append(f"{name} = {read(code, own_first, arrays[name])}")
    amounts = ((roles.weight, predictions.weight), (roles.count, predictions.count))
    if factors := [code.numbers([name], values) for name, values in amounts if name and values is not None]:
        lines.append(f"weight = {' * '.join(factors)}")
    return lines


@cached
def _reading(evaluation: Evaluation, recipe: Recipe, filters: tuple[Filter, ...]) -> tuple[list[str], bool]:
    """The lines that make the arrays, and whether they read the tidied file."""
    arrays = _arrays(evaluation)
    try:
        lines, tidied = _from_own_file(evaluation, recipe, filters), False
    except NeedsTidying:
        lines, tidied = _from_tidy_file(arrays), True
    weight = arrays.get("weight")
    if weight is not None and recipe.repeat_rows:
        lines.append(recipe.repeat_rows(weight))
    elif weight is not None and not weight.all():
        names = ", ".join(arrays)
        lines.append(f"{names} = (each[weight > 0] for each in ({names}))")
    return lines, tidied


@cached
def _clipping(evaluation: Evaluation) -> list[str]:
    infinite = evaluation.has_scores and np.isinf(evaluation.scores).any()
    return (
        ["y_score = y_score.clip(-1e300, 1e300)  # scikit-learn takes no infinite score."] if infinite else []
    )


def _printing(recipe: Recipe, keys: Sequence[str], weighted: bool) -> list[list[str]]:
    """The helpers that these metrics need, and a line for each metric."""
    blanks = {
        "w": ", sample_weight=weight" * weighted,
        "a": ", weights=weight" * weighted,
        "weight": "weight" if weighted else "1",
    }
    calls = {key: recipe.calls[key].format_map(blanks) for key in keys}
    code = " ".join(calls.values())
    needed = (text for names, text in recipe.helpers.items() if re.search(rf"\b({names})\b", code))
    helpers = [text.format_map(blanks) for text in needed]
    lines = [line for line in helpers if not line.startswith("def ")]
    functions = [[line] for line in helpers if line not in lines]
    return [lines, *functions, [f'print("{key}", {call})' for key, call in calls.items()]]


def write_script(
    evaluation: Evaluation, recipe: Recipe, deciding: Sequence[str] = (), lacking: Sequence[str] = ()
) -> Script:
    """`deciding` turns scores into decisions, and `lacking` names calls that would fail on these rows."""
    reading, tidied = _reading(evaluation, recipe, evaluation.settings.filters)
    found = evaluation.values(evaluation.chosen)
    undefined = [key for key, value in found.items() if math.isnan(value)]
    absent = [key for key in found if (key not in recipe.calls or key in lacking) and key not in undefined]
    left_out = {"Undefined on these rows": undefined, "Not in scikit-learn": absent}
    weighted = evaluation.predictions.sample_weight is not None and not recipe.repeat_rows
    parts = [
        [*reading, *deciding, *_clipping(evaluation)],
        *_printing(recipe, [key for key in found if key not in undefined + absent], weighted),
        [f"# {why}: {', '.join(keys)}." for why, keys in left_out.items() if keys],
    ]
    body = "\n\n".join("\n".join(lines) for lines in parts if lines)
    imports = "import numpy as np\n" * ("np." in body) + "import pandas as pd\nfrom sklearn import metrics"
    if tidied:
        return Script(f"{imports}\n\n{body}\n", TIDY_FILE, partial(_tidy_columns, evaluation))
    return Script(f"{imports}\n\n{body}\n", evaluation.predictions.table.name, None)
