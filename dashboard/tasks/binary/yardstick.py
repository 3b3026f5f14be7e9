"""The model beside flagging at random."""

from dataclasses import replace

from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import acting_threshold, bill_of
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_constant, share_with_range
from dashboard.phrases import agreeing
from dashboard.tasks.binary.money_story import BASELINES

RARE = 0.2


def _but(evaluation: Evaluation) -> str:
    """A good ranking can still be cut in a place where it is of no use."""
    counts, bill = evaluation.counts, bill_of(evaluation)
    where = "But at the threshold presented" if evaluation.has_scores else "But"
    if bill and bill.total(acting_threshold(evaluation)) > bill.baselines[bill.rival] + 1e-9:
        return f"{where} it costs more than {BASELINES[bill.rival]}."
    if counts.flagged in (0, counts.total) and evaluation.review_from is None:
        return f"{where} it flags {'all' if counts.flagged else 'none'} of the {evaluation.wording.rows}."
    return ""


def yardstick(evaluation: Evaluation) -> Yardstick:
    key, words = "roc_auc" if evaluation.has_scores else "balanced_accuracy", evaluation.wording
    share = share_with_range(evaluation, key)
    figures = f"If both kinds of {words.row} were equally common, it would get {share} right."
    if evaluation.has_scores:
        pair = f"one {words.row} that {agreeing(words.positive, 1)} and one other"
        figures = f"Given {pair}, it ranks the first higher in {share} of such pairs."
    found = against_a_constant(evaluation, key, 0.5, "flagging at random")
    scarce = f"{words.rows} that {words.positive}" if evaluation.value("prevalence") < RARE else ""
    return replace(found, figures=f"{figures} A coin gets 50%.", scarce=scarce, but=_but(evaluation))
