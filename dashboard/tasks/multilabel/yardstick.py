"""The model beside giving labels at random."""

from dataclasses import replace

from dashboard.display.formatting import percent
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_constant, against_a_rival, other_rows, share_with_range
from metrics.uncertainty import sources

WITHOUT = "giving labels at random"


@cached
def _against_shuffled(evaluation: Evaluation) -> tuple[Yardstick, float]:
    truth = evaluation.predictions.truth
    return against_a_rival(
        evaluation,
        "f1_macro",
        sources.label_sets(truth, evaluation.predicted[other_rows(len(truth))]),
        WITHOUT,
    )


def yardstick(evaluation: Evaluation) -> Yardstick:
    row = evaluation.wording.row
    if evaluation.has_scores:
        figures = (
            f"Given one {row} with a label and one without, it ranks the first higher in "
            f"{share_with_range(evaluation, 'roc_auc_macro')} of such pairs, averaged over the labels. "
            "A coin gets 50%."
        )
        return replace(against_a_constant(evaluation, "roc_auc_macro", 0.5, WITHOUT), figures=figures)
    found, shuffled = _against_shuffled(evaluation)
    figures = (
        f"With every label counting the same, it earns {share_with_range(evaluation, 'f1_macro')} of the "
        f"best possible mark. Giving each {row} the labels that it gave another earns {percent(shuffled)}."
    )
    return replace(found, figures=figures)
