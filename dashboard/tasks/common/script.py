"""A short scikit-learn script that prints the numbers on the page."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Filter, Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common.calls import CALLS, HELPERS
from dashboard.tasks.common.pandas_code import NeedsTidying, PandasCode, quoted_list
from dashboard.tasks.multilabel import evaluation as multilabel

TIDY_FILE = "rows.csv"
MOST_REPEATED = 20_000_000
LABEL_READERS = {
    "binary": PandasCode.flags,
    "multiclass": PandasCode.codes,
    "multilabel": PandasCode.sets,
    "regression": PandasCode.numbers,
    "clustering": PandasCode.groups,
}
TIE_REMARK = "# Where classes tie for the last place, scikit-learn picks one and Breakeven shares the credit."


@dataclass(frozen=True)
class Script:
    text: str
    file_name: str
    """What it reads: the user's own file, or `TIDY_FILE`."""
    tidied: bool


def arrays_of(predictions: Predictions, model: Model) -> dict[str, np.ndarray]:
    """What the script needs, by the names that it gives them."""
    needs_labels = model.scores is None or predictions.task != "binary"
    arrays = {
        "y_true": predictions.truth,
        "y_pred": model.predicted if needs_labels else None,
        "y_score": model.scores,
        "weight": predictions.sample_weight,
    }
    return {name: values for name, values in arrays.items() if values is not None}


def tidy_columns(predictions: Predictions, model: Model) -> dict[str, np.ndarray]:
    """The columns of `TIDY_FILE`. Classes are their positions, so it holds nothing but numbers."""
    columns: dict[str, np.ndarray] = {}
    for name, values in arrays_of(predictions, model).items():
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


def _from_own_file(predictions: Predictions, model: Model, filters: tuple[Filter, ...]) -> list[str]:
    source, roles, arrays = PandasCode(predictions), predictions.roles, arrays_of(predictions, model)
    lines, labels = source.opening(filters), LABEL_READERS[predictions.task]
    readers = {
        "y_true": (labels, roles.truth),
        "y_pred": (labels, roles.predicted),
        "y_score": (PandasCode.numbers, roles.scores),
    }
    if predictions.task in ("multiclass", "multilabel"):
        lines.append(f"classes = {quoted_list(predictions.classes)}")
    for name, (read, columns) in readers.items():
        if name in arrays:
            own_first = sorted(columns or (), key=lambda column: column != model.name)
            lines.append(f"{name} = {read(source, own_first, arrays[name])}")
    amounts = ((roles.weight, predictions.weight), (roles.count, predictions.count))
    if factors := [source.numbers([name], values) for name, values in amounts if name and values is not None]:
        lines.append(f"weight = {' * '.join(factors)}")
    return lines


@cached
def _reading(predictions: Predictions, model: Model, filters: tuple[Filter, ...]) -> tuple[list[str], bool]:
    """The lines that make the arrays, and whether they read the tidied file."""
    arrays = arrays_of(predictions, model)
    try:
        lines, tidied = _from_own_file(predictions, model, filters), False
    except NeedsTidying:
        lines, tidied = _from_tidy_file(arrays), True
    weight = arrays.get("weight")
    if weight is not None and predictions.task == "clustering":
        if (weight % 1).any() or weight.sum() > MOST_REPEATED:
            raise InputError("There is no script, as scikit-learn's clustering scores take no weights.")
        lines.append("y_true, y_pred = (np.repeat(each, weight.astype(int)) for each in (y_true, y_pred))")
    elif weight is not None and not weight.all():
        names = ", ".join(arrays)
        lines.append(f"{names} = (each[weight > 0] for each in ({names}))")
    return lines, tidied


def _deciding(predictions: Predictions, model: Model, settings: Settings) -> list[str]:
    """The lines that turn scores into decisions."""
    if model.scores is None:
        return []
    if predictions.task == "binary":
        return [
            f"y_pred = y_score >= {formatting.exact(binary.cut_of(predictions, model, settings).threshold)}"
        ]
    if predictions.task == "multiclass":
        return ["y_pred = y_score.argmax(axis=1)"] if model.predicted is None else []
    cuts = [
        "np.nan" if cut is None else formatting.exact(cut)
        for cut in multilabel.cuts_of(predictions, model, settings)
    ]
    if len(set(cuts)) == 1:
        return [] if "np.nan" in cuts else [f"y_pred = y_score >= {cuts[0]}"]
    flagged = "y_score >= thresholds"
    kept = f"np.where(np.isnan(thresholds), y_pred, {flagged})" if "np.nan" in cuts else flagged
    return [f"thresholds = np.array([{', '.join(cuts)}])", f"y_pred = {kept}"]


@cached
def _has_infinite_scores(predictions: Predictions, model: Model) -> bool:
    return model.scores is not None and bool(np.isinf(model.scores).any())


def _printing(predictions: Predictions, keys: Sequence[str]) -> list[list[str]]:
    """The helpers that these metrics need, and a line for each metric."""
    weighted = predictions.sample_weight is not None and predictions.task != "clustering"
    blanks = {
        "w": ", sample_weight=weight" * weighted,
        "a": ", weights=weight" * weighted,
        "weight": "weight" if weighted else "1",
        "indicators": "y_true"
        if predictions.truth.ndim > 1
        else "y_true[:, None] == np.arange(y_score.shape[1])",
    }
    calls = {key: CALLS[predictions.task][key].format_map(blanks) for key in keys}
    code = " ".join(calls.values())
    helpers = [
        text.format_map(blanks) for names, text in HELPERS.items() if re.search(rf"\b({names})\b", code)
    ]
    remarks = [TIE_REMARK] if "top_k" in code else []
    lines = [line for line in helpers if not line.startswith("def ")]
    functions = [[line] for line in helpers if line not in lines]
    return [lines, *functions, [*remarks, *(f'print("{key}", {call})' for key, call in calls.items())]]


def script_for(predictions: Predictions, model: Model, settings: Settings) -> Script:
    """Raises InputError, with the reason, where scikit-learn cannot give these numbers."""
    if predictions.task not in CALLS:
        raise InputError("There is no script, as scikit-learn has no metrics for generated text.")
    reading, tidied = _reading(predictions, model, settings.filters)
    found = results.values(
        predictions, model, settings, [m.key for m in results.chosen(predictions, model, settings)]
    )
    undefined = [key for key, value in found.items() if math.isnan(value)]
    lacking = [key for key in found if key not in CALLS[predictions.task] and key not in undefined]
    if "bep" in found and not binary.ranking_of(predictions, model).negatives:
        lacking.append("bep")
    left_out = {"Undefined on these rows": undefined, "Not in scikit-learn": lacking}
    finite = ["y_score = y_score.clip(-1e300, 1e300)  # scikit-learn takes no infinite score."]
    parts = [
        [
            *reading,
            *_deciding(predictions, model, settings),
            *finite * _has_infinite_scores(predictions, model),
        ],
        *_printing(predictions, [key for key in found if key not in undefined + lacking]),
        [f"# {why}: {', '.join(keys)}." for why, keys in left_out.items() if keys],
    ]
    body = "\n\n".join("\n".join(lines) for lines in parts if lines)
    imports = "import numpy as np\n" * ("np." in body) + "import pandas as pd\nfrom sklearn import metrics"
    return Script(f"{imports}\n\n{body}\n", TIDY_FILE if tidied else predictions.table.name, tidied)
