"""The rows with a label missing, or a label too many."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from dashboard.display.blocks import Block
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.story import Listing
from dashboard.tasks.common.rows import listed_rows, rows_where, worst_first
from dashboard.tasks.multilabel.evaluation import LabelThresholds, flagged_at, thresholds_of


def mistakes(evaluation: Evaluation) -> list[Block]:
    return listed_rows(evaluation, wrong_rows(evaluation), "those with the most wrong labels first")


def wrong_rows(evaluation: Evaluation) -> Listing:
    return _wrong_rows(evaluation, thresholds_of(evaluation))


@cached_latest
def _wrong_rows(evaluation: Evaluation, thresholds: LabelThresholds) -> Listing:
    truth, flagged = evaluation.predictions.truth, flagged_at(evaluation, thresholds)
    wrong = np.count_nonzero(truth != flagged, axis=1)
    rows = rows_where(evaluation, wrong > 0)
    truth, flagged = truth[rows], flagged[rows]
    sets = {"missed": truth & ~flagged, "wrongly given": flagged & ~truth}
    return worst_first(rows, wrong[rows], {name: _spelt(sets[name], evaluation.classes) for name in sets})


def _spelt(marks: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Each row's labels as text. Rows with the same labels share the work."""
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return np.array([", ".join(compress(names, row)) for row in marks[firsts]], dtype=object)[kinds]
