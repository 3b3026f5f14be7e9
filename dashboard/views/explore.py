"""The Explore page: the task's own view, followed by the warnings and downloads."""

from dashboard.display.blocks import Block, Fold, UpdatedOnRelease
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.views.downloads import downloads


def explore(evaluation: Evaluation) -> list[Block]:
    # Warnings change with the threshold, so they go below the slider, where they cannot move it.
    cautions = UpdatedOnRelease(finding_blocks(evaluation.findings_on("cautions")))
    return [
        *evaluation.task.explore(evaluation),
        cautions,
        Fold("Downloads", lambda: downloads(evaluation)),
    ]
