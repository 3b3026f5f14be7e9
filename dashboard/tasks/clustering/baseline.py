"""The baseline for clustering: random clusters of the same sizes."""

import math
from dataclasses import replace

from dashboard.display.formatting import number, percent
from dashboard.evaluation import Evaluation
from dashboard.evaluation.baseline import compare_with_constant
from dashboard.evaluation.baseline_comparison import BaselineComparison
from dashboard.tasks.clustering.shuffled import chance_levels


def compare_with_baseline(evaluation: Evaluation) -> BaselineComparison:
    lay_numbers = (
        f"Its groups match the true categories with a score of {number(evaluation.value('ari'))}, "
        "where random is 0 and perfect is 1."
    )
    if not math.isnan(random_purity := chance_levels(evaluation)["purity"]):
        lay_numbers = (
            f"{percent(evaluation.value('purity'))} of the {evaluation.wording.rows} belong to their group's "
            f"main category, compared with {percent(random_purity)} for random groups of the same sizes. "
            f"{lay_numbers}"
        )
    comparison = compare_with_constant(evaluation, "ari", "random clusters of the same sizes", 0)
    return replace(comparison, lay_baseline="grouping at random", lay_numbers=lay_numbers)
