"""The Explore page: the task's own view, then what every task has."""

from dashboard.display.blocks import Block, Fold, Settled
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.views.downloads import downloads


def explore(evaluation: Evaluation) -> list[Block]:
    # Cautions come and go as the threshold moves, so they stand below it, where they cannot shift the handle.
    cautions = Settled(finding_blocks(evaluation.findings_on("cautions")))
    return [
        *evaluation.task.explore(evaluation),
        cautions,
        Fold("Downloads", lambda: downloads(evaluation)),
    ]
