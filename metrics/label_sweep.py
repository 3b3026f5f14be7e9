"""Multilabel counts at many thresholds, for little more than the cost of a few."""

from collections.abc import Sequence

import numpy as np

from metrics.class_counts import ClassCounts
from metrics.contingency import tally
from metrics.multilabel import LabelSets, rows_behind


def _label_counts(
    truth: np.ndarray, reach: np.ndarray, weights: np.ndarray | None, stops: int
) -> list[ClassCounts]:
    columns = zip(reach.T, truth.T, strict=True)
    sizes = np.array([np.bincount(2 * r + t, weights, minlength=2 * stops + 2) for r, t in columns])
    sizes = sizes.reshape(len(sizes), stops + 1, 2)
    below, above = np.cumsum(sizes, axis=1), np.cumsum(sizes[:, ::-1], axis=1)[:, ::-1]
    return [
        ClassCounts(above[:, i + 1, 1], above[:, i + 1, 0], below[:, i, 1], below[:, i, 0])
        for i in range(stops)
    ]


def sweep(
    truth: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None,
    thresholds: Sequence[float],
    held: dict[int, float],
) -> list[LabelSets]:
    """The counts at each of a few thousand ascending thresholds at most. Labels in `held` keep their own."""
    stops, labels = len(thresholds), truth.shape[1]
    # At how many of the thresholds each label of each row is flagged.
    reach = np.empty(truth.shape, dtype=np.int16)
    for label, column in enumerate(scores.T):
        if label in held:
            reach[:, label] = stops * (column >= held[label])
        else:
            reach[:, label] = np.searchsorted(thresholds, column, side="right")
    by_label = _label_counts(truth, reach, weights, stops)

    # A row's three counts are the digits of one key, which grows as a falling threshold flags its labels.
    keys = truth.sum(axis=1)
    most = int(keys.max()) + 1
    shape = (most, labels + 1, most)
    order = np.argsort(reach, axis=None, kind="stable")
    ends = np.cumsum(np.bincount(reach.ravel(), minlength=stops + 1))
    is_true, found = truth.ravel(), []
    for stop in reversed(range(stops)):
        cells = order[ends[stop] : ends[stop + 1]]
        np.add.at(keys, cells // labels, most + is_true[cells] * (shape[1] * most))
        distinct, row_weights = tally(keys, most * shape[1] * most, weights)
        found.append(LabelSets(by_label[stop], rows_behind(distinct, shape, labels), row_weights))
    return found[::-1]
