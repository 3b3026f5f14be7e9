"""Ranking metrics and curves. Scores can be probabilities, logits or any other real values."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics import class_rankings, class_scores, ranking
from metrics.api.inputs import (
    as_array,
    as_numbers,
    as_weights,
    check_option,
    check_same_length,
    check_same_shape,
    total_weight,
)
from metrics.api.labels import (
    as_indicators,
    binary_inputs,
    check_labels,
    column_codes,
    encode_classes,
    positive_class,
)
from metrics.class_counts import mean
from metrics.class_rankings import ClassRankings, RankingMetric
from metrics.class_scores import ClassScores
from metrics.ranking import BreakEven, Ranking
from metrics.undefined import Undefined, replace_undefined

_AVERAGES = ("macro", "weighted", "micro", "samples", None)


def _check_scores(y_score: ArrayLike, *, table: bool = True) -> np.ndarray:
    return as_numbers(y_score, "y_score", table=table, infinite=True)


def _binary_ranking(
    y_true: ArrayLike,
    scores: np.ndarray,
    pos_label: Any,
    sample_weight: Any,
    *,
    default_to_greater: bool = False,
) -> Ranking:
    truth = encode_classes(y_true, "y_true")
    if (
        default_to_greater
        and pos_label is None
        and len(truth.classes) == 1
        and truth.classes[0] not in (-1, 0)
    ):
        pos_label = truth.classes[0]  # With only one class, the AUC is undefined either way.
    positive = positive_class(truth.classes, pos_label, default_to_greater=default_to_greater)
    return Ranking.of(*binary_inputs(truth, positive, scores, sample_weight))


def _averaged(
    metric: RankingMetric,
    y_true: ArrayLike,
    y_score: ArrayLike,
    scores: np.ndarray,
    average: str | None,
    sample_weight: Any,
    labels: Any = None,
) -> Any:
    """Compute a one-vs-rest metric for each class or label, and average it."""
    truth, weights = as_array(y_true, "y_true", table=True), as_weights(sample_weight, scores)
    if truth.ndim == 2:
        check_same_shape(truth, scores, "y_true", "y_score")
        truth = as_indicators(truth, "y_true")
    else:
        truth = column_codes(truth, y_score, scores, labels)
    classes = ClassRankings.of(truth, scores, weights)
    if average == "samples":
        rows = class_rankings.per_class(ClassRankings.of(classes.truth.T, scores.T), metric)
        return mean(np.array(rows), weights, if_empty="no row has both a positive and a negative label")
    if average == "micro":
        return metric(classes.micro_outline)
    if average is None:
        return np.array(class_rankings.per_class(classes, metric))
    return (class_rankings.macro if average == "macro" else class_rankings.weighted)(classes, metric)


def _class_scores(
    y_true: ArrayLike, y_score: Any, scores: np.ndarray, labels: Any, weights: Any
) -> ClassScores:
    return ClassScores.of(column_codes(y_true, y_score, scores, labels), scores, as_weights(weights, scores))


def _partial_auc(ranked: Ranking, max_fpr: float) -> float:
    """Return the partial AUC up to `max_fpr`, with McClish's standardisation: chance is 0.5 and perfect 1."""
    if isinstance(full_auc := ranking.roc_auc(ranked), Undefined):
        return full_auc
    fpr, tpr = ranking.roc_points(ranked)
    past = np.searchsorted(fpr, max_fpr, side="right")
    edge = np.interp(max_fpr, fpr[past - 1 : past + 1], tpr[past - 1 : past + 1])
    area, chance_area = auc(np.append(fpr[:past], max_fpr), np.append(tpr[:past], edge)), max_fpr**2 / 2
    return (1 + (area - chance_area) / (max_fpr - chance_area)) / 2


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike | None = None,
    pos_label: Any = None,
    replace_undefined_by: float = math.nan,
) -> Any:
    """Area under the ROC curve. Of two classes the greater is positive, unless `pos_label` says otherwise."""
    check_option(average, _AVERAGES, "average")
    check_option(multi_class, ("raise", "ovr", "ovo"), "multi_class")
    if max_fpr is not None and not 0 < max_fpr <= 1:
        raise ValueError(f"max_fpr must be greater than 0 and at most 1, not {max_fpr!r}.")

    def area(ranked: Ranking) -> float:
        return ranking.roc_auc(ranked) if max_fpr is None else _partial_auc(ranked, max_fpr)

    truth, scores = as_array(y_true, "y_true", table=True), _check_scores(y_score)
    if truth.ndim == scores.ndim == 1:
        value = area(_binary_ranking(truth, scores, pos_label, sample_weight, default_to_greater=True))
    elif truth.ndim == 2 or multi_class == "ovr":
        value = _averaged(area, truth, y_score, scores, average, sample_weight, labels)
    elif multi_class == "ovo":
        check_option(average, ("macro", "weighted"), "average")
        check_option(max_fpr, (None,), "max_fpr")
        classes = _class_scores(truth, y_score, scores, labels, sample_weight)
        value = class_scores.one_vs_one_auc(classes, weighted=average == "weighted")
    else:
        raise ValueError(
            f"y_score has {scores.shape[1]:,} columns. Choose multi_class='ovr' or 'ovo', "
            "or pass only the column of the positive class."
        )
    return replace_undefined(value, replace_undefined_by)


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> Any:
    """Precision summed over the steps of recall. With a column for each class, the macro average is mAP."""
    check_option(average, _AVERAGES, "average")
    truth, scores = as_array(y_true, "y_true", table=True), _check_scores(y_score)
    if truth.ndim == scores.ndim == 1:
        value = ranking.average_precision(_binary_ranking(truth, scores, pos_label, sample_weight))
    else:
        check_option(pos_label, (1,), "pos_label")
        value = _averaged(ranking.average_precision, truth, y_score, scores, average, sample_weight, labels)
    return replace_undefined(value, replace_undefined_by)


def pr_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """The exact area under the precision-recall curve."""
    ranked = _binary_ranking(y_true, _check_scores(y_score, table=False), pos_label, sample_weight)
    return replace_undefined(ranking.pr_auc(ranked), replace_undefined_by)


def gini_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """2 · `roc_auc_score` - 1."""
    ranked = _binary_ranking(
        y_true, _check_scores(y_score, table=False), pos_label, sample_weight, default_to_greater=True
    )
    return replace_undefined(ranking.gini(ranked), replace_undefined_by)


def break_even_point(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> BreakEven:
    """Where precision equals recall: its `value`, its `threshold`, and whether that reaches it `exact`ly."""
    point = ranking.break_even(
        _binary_ranking(y_true, _check_scores(y_score, table=False), pos_label, sample_weight)
    )
    return point._replace(value=replace_undefined(point.value, replace_undefined_by))


def _drop_thresholds(ranked: Ranking, inner: np.ndarray) -> Ranking:
    """Keep the first and last thresholds, and the others where `inner` is true."""
    mask = np.ones(len(ranked.tp), dtype=bool)
    mask[1:-1] = inner
    indices = np.flatnonzero(mask)
    return Ranking(ranked.thresholds[indices], ranked.tp[indices], ranked.fp[indices])


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False positive rates, true positive rates and falling thresholds, from (0, 0) at infinity."""
    ranked = _binary_ranking(y_true, _check_scores(y_score, table=False), pos_label, sample_weight)
    if drop_intermediate:
        ranked = _drop_thresholds(ranked, (np.diff(ranked.fp, 2) != 0) | (np.diff(ranked.tp, 2) != 0))
    return *ranking.roc_points(ranked), np.append(np.inf, ranked.thresholds)


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precisions, recalls and rising thresholds. A last point at precision 1, recall 0 has no threshold."""
    ranked = _binary_ranking(y_true, _check_scores(y_score, table=False), pos_label, sample_weight)
    if drop_intermediate:
        ranked = _drop_thresholds(ranked, ranked.tp[2:] != ranked.tp[:-2])
    precision = np.append(1.0, ranked.tp / ranked.flagged)
    return precision[::-1], ranking.roc_points(ranked)[1][::-1], ranked.thresholds[::-1]


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """Area under points joined by straight lines. For precision and recall, use `pr_auc_score`."""
    xs, ys = as_numbers(x, "x"), as_numbers(y, "y")
    check_same_length(xs, ys, "x", "y")
    widths = np.diff(xs)
    if not len(widths) or widths.min() < 0 < widths.max():
        raise ValueError("x must be monotonic and have at least two points. Sort the points by x.")
    return float(np.sum(np.abs(widths) * (ys[1:] + ys[:-1])) / 2)


def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """Share, or number, of the rows whose true class is among the `k` highest scores."""
    if not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"k must be a positive integer, not {k!r}.")
    scores = _check_scores(y_score)
    if scores.ndim == 1:
        middle = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        scores = np.column_stack([np.full_like(scores, middle), scores])
        labels = None if labels is None else sorted(check_labels(labels))
    accuracy = class_scores.top_k_accuracy(_class_scores(y_true, y_score, scores, labels, sample_weight), k)
    return accuracy if normalize else accuracy * total_weight(sample_weight, y_true)
