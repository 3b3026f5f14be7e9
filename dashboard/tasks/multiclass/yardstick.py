"""The model beside always answering the commonest class."""

from dataclasses import replace

import numpy as np

from dashboard import phrases
from dashboard.display.formatting import percent
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import class_shares
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_constant, share_with_range


def yardstick(evaluation: Evaluation) -> Yardstick:
    shares = class_shares(evaluation.predictions)
    answer, even = (
        f"answering {phrases.class_names(evaluation.classes, [int(shares.argmax())])}",
        1 / np.count_nonzero(shares),
    )
    figures = (
        f"Always {answer} gets {percent(shares.max())} right, "
        f"and the model {percent(evaluation.value('accuracy'))}. "
        f"If every class were equally common, that answer would get {percent(even)}, "
        f"and the model {share_with_range(evaluation, 'balanced_accuracy')}."
    )
    found = against_a_constant(evaluation, "balanced_accuracy", even, f"always {answer}")
    but = "That is with every class counting the same: overall, it is right less often."
    return replace(found, figures=figures, but=but * bool(evaluation.value("accuracy") < shares.max()))
