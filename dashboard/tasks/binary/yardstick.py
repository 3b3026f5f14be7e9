"""The model beside flagging at random."""

from dataclasses import replace

from dashboard.evaluation import Evaluation
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_constant, share_with_range
from dashboard.phrases import agreeing

RARE = 0.2


def yardstick(evaluation: Evaluation) -> Yardstick:
    key, words = "roc_auc" if evaluation.has_scores else "balanced_accuracy", evaluation.wording
    share = share_with_range(evaluation, key)
    figures = f"If both kinds of {words.row} were equally common, it would get {share} right."
    if evaluation.has_scores:
        pair = f"one {words.row} that {agreeing(words.positive, 1)} and one other"
        figures = f"Given {pair}, it ranks the first higher in {share} of such pairs."
    found = against_a_constant(evaluation, key, 0.5, "flagging at random")
    scarce = f"{words.rows} that {words.positive}" if evaluation.value("prevalence") < RARE else ""
    return replace(found, figures=f"{figures} A coin gets 50%.", scarce=scarce)
