"""Multilabel confusion counts at many thresholds, computed in one pass."""

from collections.abc import Sequence

import numpy as np

from metrics.class_counts import ClassCounts
from metrics.contingency import count_keys
from metrics.multilabel import LabelSets, decode_row_counts


def _label_counts(
    truth: np.ndarray, times_flagged: np.ndarray, weights: np.ndarray | None, n_thresholds: int
) -> list[ClassCounts]:
    columns = zip(times_flagged.T, truth.T, strict=True)
    sizes = np.array([np.bincount(2 * r + t, weights, minlength=2 * n_thresholds + 2) for r, t in columns])
    sizes = sizes.reshape(len(sizes), n_thresholds + 1, 2)
    below, above = np.cumsum(sizes, axis=1), np.cumsum(sizes[:, ::-1], axis=1)[:, ::-1]
    return [
        ClassCounts(above[:, i + 1, 1], above[:, i + 1, 0], below[:, i, 1], below[:, i, 0])
        for i in range(n_thresholds)
    ]


def sweep(
    truth: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None,
    thresholds: Sequence[float],
    fixed_thresholds: dict[int, float],
) -> list[LabelSets]:
    """Return the counts at each ascending threshold, of which there can be a few thousand.

    `fixed_thresholds` maps a label to a fixed threshold that it keeps throughout.
    """
    n_thresholds, labels = len(thresholds), truth.shape[1]
    # The number of thresholds at which each (row, label) cell is flagged.
    times_flagged = np.empty(truth.shape, dtype=np.int16)
    for label, column in enumerate(scores.T):
        if label in fixed_thresholds:
            times_flagged[:, label] = n_thresholds * (column >= fixed_thresholds[label])
        else:
            times_flagged[:, label] = np.searchsorted(thresholds, column, side="right")
    by_label = _label_counts(truth, times_flagged, weights, n_thresholds)

    # A row's three counts are the digits of one key, which is updated as the threshold falls.
    keys = truth.sum(axis=1)
    base = int(keys.max()) + 1
    shape = (base, labels + 1, base)
    order = np.argsort(times_flagged, axis=None, kind="stable")
    ends = np.cumsum(np.bincount(times_flagged.ravel(), minlength=n_thresholds + 1))
    is_true, results = truth.ravel(), []
    for index in reversed(range(n_thresholds)):
        cells = order[ends[index] : ends[index + 1]]
        np.add.at(keys, cells // labels, base + is_true[cells] * (shape[1] * base))
        distinct, row_weights = count_keys(keys, base * shape[1] * base, weights)
        results.append(LabelSets(by_label[index], decode_row_counts(distinct, shape, labels), row_weights))
    return results[::-1]
