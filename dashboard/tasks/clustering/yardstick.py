"""The clusters beside shuffled ones of the same sizes."""

import math
from dataclasses import replace

from dashboard.display.formatting import number, percent
from dashboard.evaluation import Evaluation
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_constant
from dashboard.tasks.clustering.shuffled import shuffled_values


def yardstick(evaluation: Evaluation) -> Yardstick:
    agreement = f"Pair by pair, its groups agree with the classes at {number(evaluation.value('ari'))}"
    figures = f"{agreement}, where chance is 0 and perfect is 1."
    if not math.isnan(purity := shuffled_values(evaluation)["purity"]):
        figures = (
            f"Shuffled groups of the same sizes put {percent(purity)} of the {evaluation.wording.rows} "
            f"with their own kind, and the model {percent(evaluation.value('purity'))}. {figures}"
        )
    return replace(against_a_constant(evaluation, "ari", 0, "grouping at random"), figures=figures)
