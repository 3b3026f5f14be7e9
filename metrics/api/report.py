"""Each class's precision, recall and F1, and their averages, laid out as scikit-learn does."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.decisions import Summary, summarise
from metrics.api.inputs import as_array
from metrics.api.labels import listing
from metrics.api.rates import averaged, pooled, stand_in_for
from metrics.class_counts import F1, PRECISION, RECALL
from metrics.multilabel import LabelSets
from metrics.undefined import replace_undefined

_RATES = (PRECISION, RECALL, F1)
_COLUMNS = ("precision", "recall", "f1-score", "support")


def _spelled(classes: list[Any], y_true: ArrayLike, y_pred: ArrayLike) -> list[Any]:
    """The classes as the caller wrote them. Encoding makes 1 of both True and 1.0."""
    sides = as_array(y_pred, "y_pred", table=True), as_array(y_true, "y_true", table=True)
    numeric = [side for side in sides if side.ndim == 1 and side.dtype.kind in "biuf"]
    written = {label: label for side in numeric for label in np.unique(side).tolist()}
    return [written.get(label, label) for label in classes]


def _averages(summary: Summary) -> dict[str, str]:
    """The heading of each line below the classes, and its kind of average."""
    usual = {"macro avg": "macro", "weighted avg": "weighted"}
    if isinstance(summary.whole, LabelSets):
        return {"micro avg": "micro", **usual, "samples avg": "samples"}
    # Over every class, all three micro averages are the accuracy.
    return {"accuracy" if len(summary.classes) == summary.whole.shape[0] else "micro avg": "micro", **usual}


def _text(classes: list[tuple[str, list[float]]], averages: dict[str, list[float]], digits: int) -> str:
    width = max(digits, *(len(heading) for heading, _ in (*classes, *averages.items())))

    def line(heading: str, cells: list[str]) -> str:
        return f"{heading:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def shown(values: list[float]) -> list[str]:
        *rates, support = values
        return [*("undefined" if math.isnan(rate) else f"{rate:.{digits}f}" for rate in rates), str(support)]

    upper = "".join(line(name, shown(values)) for name, values in classes)
    lower = "".join(
        line(heading, ["", "", *shown(values)[2:]] if heading == "accuracy" else shown(values))
        for heading, values in averages.items()
    )
    return "\n".join([line("", list(_COLUMNS)), upper, lower])


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """A table as text, or with `output_dict` a dict of its lines, whose values are not rounded."""
    if not isinstance(digits, int | np.integer) or digits < 0:
        raise ValueError(f"digits must be a non-negative integer, not {digits!r}.")
    summary, stand_in = summarise(y_true, y_pred, sample_weight, labels), stand_in_for(zero_division)
    counts, named = summary.counts, labels is not None
    names = summary.classes if named else _spelled(summary.classes, y_true, y_pred)
    if target_names is not None:
        names = as_array(target_names, "target_names").tolist()
        if len(names) != len(counts):
            raise ValueError(
                f"There are {len(names):,} target_names for {len(counts):,} classes "
                f"({listing(summary.classes)}). Pass one name per class, or list the classes in labels."
            )

    def cells(rates: list[float], support: np.ndarray) -> list[float]:
        return [*(replace_undefined(rate, replace_undefined_by) for rate in rates), support.sum().item()]

    classes = []
    for place, name in enumerate(names):
        own = counts.take(np.array([place]))
        classes.append((str(name), cells([pooled(own, rate, stand_in) for rate in _RATES], own.positives)))
    averages = {
        heading: cells(
            [averaged(summary, rate, kind, stand_in, named=named) for rate in _RATES], counts.positives
        )
        for heading, kind in _averages(summary).items()
    }
    if not output_dict:
        return _text(classes, averages, digits)
    lines = {name: dict(zip(_COLUMNS, values, strict=True)) for name, values in (*classes, *averages.items())}
    return lines | {"accuracy": averages["accuracy"][0]} if "accuracy" in averages else lines
