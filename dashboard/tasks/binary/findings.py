"""What must be said about a binary model's numbers."""

from collections.abc import Iterator

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.cautions import (
    FEW_OF_A_CLASS,
    auc_is_like_chance,
    class_sizes,
    few_scores,
    is_varied,
    no_better_than_the_largest_class,
    too_good,
)
from dashboard.evaluation.money import costs_of
from dashboard.evaluation.thresholds import off_the_scale
from dashboard.evaluation.tuning import flattery, tuned_on_shared_cases
from dashboard.findings import Finding, Remedy
from dashboard.intake.predictions import Predictions
from dashboard.tasks.binary import grouped
from metrics.costs import Costs
from metrics.ranking import break_even
from metrics.uncertainty import Tally


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    yield from _absent_class(evaluation)
    if not evaluation.has_scores:
        return
    if finding := evaluation.operating_point.finding:
        yield finding
    if isinstance(wanted := evaluation.chosen_threshold, int | float):
        yield from off_the_scale(evaluation, wanted)
    yield from grouped.findings(evaluation)
    if (area := evaluation.value("roc_auc")) < 0.5:
        text = f"AUC is {formatting.number(area)}, under 0.5: " + (
            f"rows of '{evaluation.classes[1]}' tend to score lower than the others. "
            "The scores may be the other class's, or the wrong class may be positive."
            if not auc_is_like_chance(evaluation)
            else "scores with no skill often land there, so flipping them may gain nothing."
        )
        flipped, name = evaluation.predictions.roles.flipped, evaluation.model.name
        can_flip = evaluation.predictions.label is None and name not in flipped
        remedy = Remedy("Flip the scores", "--flip", (*flipped, name)) if can_flip else None
        yield Finding.warning("auc-under-half", text, remedy)
    if evaluation.settings.review_from is not None and evaluation.review_from == evaluation.threshold:
        text = "The review band does not begin under the threshold, so it holds no row."
        yield Finding.warning("empty-band", text, audience="analyst")
    point = break_even(evaluation.ranking)
    in_a_tie = evaluation.ranking.positives and not point.exact and evaluation.ranking.reach is None
    if in_a_tie and evaluation.chosen_threshold != "bep":
        tied = formatting.exact(point.threshold).replace("inf", "∞")
        text = f"No threshold reaches the BEP: it lies among scores tied at {tied}, and is interpolated."
        yield Finding.note("bep-in-a-tie", text)


def _absent_class(evaluation: Evaluation) -> Iterator[Finding]:
    (negative, positive), counts, has_scores = evaluation.classes, evaluation.counts, evaluation.has_scores
    if not counts.positives:
        lost = "recall, AUC, average precision and the BEP are" if has_scores else "recall is"
        text = f"There are no positive rows ('{positive}'), so {lost} undefined."
        if not has_scores and not counts.flagged:
            text += " No row is predicted positive either, so neither is precision defined."
        yield Finding.warning("no-positives", text)
    elif not counts.negatives:
        lost = "specificity and AUC are" if has_scores else "specificity is"
        yield Finding.warning(
            "no-negatives", f"There are no negative rows ('{negative}'), so {lost} undefined."
        )


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    if is_varied(evaluation):
        yield from too_good(evaluation, "roc_auc" if evaluation.has_scores else "balanced_accuracy")
        yield from no_better_than_the_largest_class(evaluation)
    negatives, positives = class_sizes(evaluation.predictions).tolist()
    if 0 < (fewest := min(positives, negatives)) < FEW_OF_A_CLASS:
        side, rate = ("positive", "recall") if positives <= negatives else ("negative", "specificity")
        text = (
            f"With only {formatting.counted(fewest, f'{side} row')}, these numbers and their intervals are "
            f"rough: one row moves {rate} by about {1 / fewest:.2f}."
        )
        yield Finding.warning("few-of-a-class", text)
    yield from few_scores(evaluation)
    if evaluation.has_scores:
        yield from flattery(evaluation)
        yield from tuned_on_shared_cases(evaluation)


def on_costs(evaluation: Evaluation) -> Iterator[Finding]:
    fp, fn, tp, tn = (costs_of(evaluation) or Costs()).terms
    if any(wrong[:2] < right[:2] and wrong.rate <= right.rate for wrong, right in ((fn, tp), (fp, tn))):
        text = "With these numbers a mistake pays better than being right. Enter a cost without a minus sign."
        yield Finding.warning("mistakes-pay", text, audience="analyst")


def on_intervals(evaluation: Evaluation) -> Iterator[Finding]:
    if text := _why_rough(evaluation.predictions):
        yield Finding.warning("rough-intervals", text, audience="analyst")


@cached
def _why_rough(predictions: Predictions) -> str:
    tally = Tally.of([predictions.truth], predictions.count, predictions.weight)
    sides = {"positive": tally.columns[0], "negative": ~tally.columns[0]}
    side = min(sides, key=lambda name: tally.effective_rows(sides[name]))
    rows, worth = float(tally.count[sides[side]].sum()), tally.effective_rows(sides[side])
    if not 0 < worth < FEW_OF_A_CLASS:
        return ""
    counted = formatting.counted(rows, f"{side} row")
    if rows == 1:
        return f"With only {counted}, there is no interval and no test."
    if rows < FEW_OF_A_CLASS:
        return f"With only {counted}, the intervals are wide and rough."
    return f"Uneven weights make {counted} worth about {worth:.0f}, so the intervals are wide and rough."
