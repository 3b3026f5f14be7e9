"""The baseline for multiclass classification: always predicting the majority class."""

from dataclasses import replace

import numpy as np

from dashboard import phrases
from dashboard.display.formatting import number, percent
from dashboard.evaluation import Evaluation
from dashboard.evaluation.baseline import compare_with_constant, lay_estimate
from dashboard.evaluation.baseline_comparison import BaselineComparison
from dashboard.evaluation.cautions import class_prevalences


def compare_with_baseline(evaluation: Evaluation) -> BaselineComparison:
    shares, accuracy = class_prevalences(evaluation.predictions), evaluation.value("accuracy")
    majority = phrases.class_names(evaluation.classes, [int(shares.argmax())])
    chance = 1 / np.count_nonzero(shares)
    comparison = replace(
        compare_with_constant(
            evaluation, "balanced_accuracy", f"always predicting the majority class {majority}", chance
        ),
        lay_baseline=f"always answering {majority}",
        lay_numbers=(
            f"It is right {percent(accuracy)} of the time, compared with {percent(shares.max())} for always "
            f"answering {majority}. If all categories were equally common, the figures would be "
            f"{lay_estimate(evaluation, 'balanced_accuracy')} and {percent(chance)}."
        ),
    )
    if not accuracy < shares.max():
        return comparison
    return replace(
        comparison,
        caveat=f"However, its accuracy is {number(accuracy)}, below the baseline's {number(shares.max())}.",
        lay_caveat="That holds only if every category counts equally: overall, it is right less often.",
    )
