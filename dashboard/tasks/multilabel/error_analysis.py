"""The rows with false negative or false positive labels."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from dashboard.display.blocks import Block
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.story import RowSelection
from dashboard.tasks.common.rows import row_list_blocks, rows_where, worst_first
from dashboard.tasks.multilabel.evaluation import LabelThresholds, predictions_at, thresholds_of


def error_blocks(evaluation: Evaluation) -> list[Block]:
    return row_list_blocks(
        evaluation, rows_with_errors(evaluation), "Sorted by the number of wrong labels, highest first."
    )


def rows_with_errors(evaluation: Evaluation) -> RowSelection:
    return _wrong_rows(evaluation, thresholds_of(evaluation))


@cached_latest
def _wrong_rows(evaluation: Evaluation, thresholds: LabelThresholds) -> RowSelection:
    truth, flagged = evaluation.predictions.truth, predictions_at(evaluation, thresholds)
    error_counts = np.count_nonzero(truth != flagged, axis=1)
    rows = rows_where(evaluation, error_counts > 0)
    truth, flagged = truth[rows], flagged[rows]
    sets = {"false negatives": truth & ~flagged, "false positives": flagged & ~truth}
    return worst_first(
        rows, error_counts[rows], {name: _joined_labels(sets[name], evaluation.classes) for name in sets}
    )


def _joined_labels(indicators: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Return each row's labels as text, formatting each distinct set of labels only once."""
    packed = np.ascontiguousarray(np.packbits(indicators, axis=1))
    _, first_rows, inverse = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    texts = [", ".join(compress(names, row)) for row in indicators[first_rows]]
    return np.array(texts, dtype=object)[inverse]
