"""A report of per-class precision, recall and F1 with their averages, in scikit-learn's layout."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.averaging import averaged, parse_zero_division, pooled
from metrics.api.counting import Summary, summarise
from metrics.api.inputs import as_array
from metrics.api.labels import format_labels
from metrics.class_counts import F1, PRECISION, RECALL
from metrics.multilabel import LabelSets
from metrics.undefined import replace_undefined

_RATES = (PRECISION, RECALL, F1)
_COLUMNS = ("precision", "recall", "f1-score", "support")


def _original_labels(classes: list[Any], y_true: ArrayLike, y_pred: ArrayLike) -> list[Any]:
    """Return the classes as the caller passed them, since encoding turns True and 1.0 into 1."""
    arrays = as_array(y_pred, "y_pred", table=True), as_array(y_true, "y_true", table=True)
    numeric = [array for array in arrays if array.ndim == 1 and array.dtype.kind in "biuf"]
    originals = {label: label for array in numeric for label in np.unique(array).tolist()}
    return [originals.get(label, label) for label in classes]


def _averages(summary: Summary) -> dict[str, str]:
    """Return the heading of each summary line and its type of average."""
    common = {"macro avg": "macro", "weighted avg": "weighted"}
    if isinstance(summary.table, LabelSets):
        return {"micro avg": "micro", **common, "samples avg": "samples"}
    # When all classes are included, the three micro averages equal the accuracy.
    return {"accuracy" if len(summary.classes) == summary.table.shape[0] else "micro avg": "micro", **common}


def _text(classes: list[tuple[str, list[float]]], averages: dict[str, list[float]], digits: int) -> str:
    width = max(digits, *(len(heading) for heading, _ in (*classes, *averages.items())))

    def line(heading: str, cells: list[str]) -> str:
        return f"{heading:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def formatted(values: list[float]) -> list[str]:
        *rates, support = values
        return [*("undefined" if math.isnan(rate) else f"{rate:.{digits}f}" for rate in rates), str(support)]

    upper = "".join(line(name, formatted(values)) for name, values in classes)
    lower = "".join(
        line(heading, ["", "", *formatted(values)[2:]] if heading == "accuracy" else formatted(values))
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
    """Report the precision, recall, F1 score and support of each class, with their averages.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    target_names : array-like of shape (n_classes,), default=None
        Display names for the classes, in the same order.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    digits : int, default=2
        The number of decimal places in the text.
    output_dict : bool, default=False
        Whether to return a dict of unrounded values instead of text.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    str or dict
        The report, in scikit-learn's layout. In the text, an undefined value reads "undefined".

    Examples
    --------
    >>> from metrics import classification_report
    >>> y_true, y_pred = ["ham", "ham", "ham", "spam"], ["ham", "ham", "spam", "spam"]
    >>> print(classification_report(y_true, y_pred))  # doctest: +NORMALIZE_WHITESPACE
                  precision    recall  f1-score   support
             ham       1.00      0.67      0.80         3
            spam       0.50      1.00      0.67         1
        accuracy                           0.75         4
       macro avg       0.75      0.83      0.73         4
    weighted avg       0.88      0.75      0.77         4
    """
    if not isinstance(digits, int | np.integer) or digits < 0:
        raise ValueError(f"digits must be a non-negative integer, not {digits!r}.")
    summary, fill_value = summarise(y_true, y_pred, sample_weight, labels), parse_zero_division(zero_division)
    counts, labels_given = summary.counts, labels is not None
    names = summary.classes if labels_given else _original_labels(summary.classes, y_true, y_pred)
    if target_names is not None:
        names = as_array(target_names, "target_names").tolist()
        if len(names) != len(counts):
            raise ValueError(
                f"There are {len(names):,} target_names for {len(counts):,} classes "
                f"({format_labels(summary.classes)}). Pass one name per class, or list the classes in labels."
            )

    def cells(rates: list[float], support: np.ndarray) -> list[float]:
        return [*(replace_undefined(rate, replace_undefined_by) for rate in rates), support.sum().item()]

    classes = []
    for index, name in enumerate(names):
        class_counts = counts.take(np.array([index]))
        classes.append(
            (
                str(name),
                cells([pooled(class_counts, rate, fill_value) for rate in _RATES], class_counts.positives),
            )
        )
    averages = {
        heading: cells(
            [averaged(summary, rate, kind, fill_value, labels_given=labels_given) for rate in _RATES],
            counts.positives,
        )
        for heading, kind in _averages(summary).items()
    }
    if not output_dict:
        return _text(classes, averages, digits)
    lines = {name: dict(zip(_COLUMNS, values, strict=True)) for name, values in (*classes, *averages.items())}
    return lines | {"accuracy": averages["accuracy"][0]} if "accuracy" in averages else lines
