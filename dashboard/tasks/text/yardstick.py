"""Each output beside the one that was written for another row."""

import math
from dataclasses import replace

from dashboard.display.formatting import percent
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_rival, other_rows, share_with_range
from dashboard.tasks.text.evaluation import has_references
from metrics.text import rouge_scores
from metrics.uncertainty import Interval, sources

WITHOUT = "its own outputs handed out at random"


@cached
def _against_another(evaluation: Evaluation) -> tuple[Yardstick, float]:
    references = evaluation.predictions.truth
    rival = sources.texts(
        rouge_scores(references, evaluation.predicted[other_rows(len(references))], variants=["L"])
    )
    return against_a_rival(evaluation, "rouge_l", rival, WITHOUT)


def yardstick(evaluation: Evaluation) -> Yardstick:
    if not has_references(evaluation):
        return Yardstick(WITHOUT, math.nan, Interval.absent("there are no references"), "")
    found, swapped = _against_another(evaluation)
    figures = (
        f"On average, {share_with_range(evaluation, 'rouge_l')} of its wording is shared with the reference. "
        f"Handed out at random, its outputs share {percent(swapped)}."
    )
    return replace(found, figures=figures)
