"""The Present page for binary classification: cases caught, cases missed and false alarms."""

import math
from dataclasses import replace

from dashboard.display import formatting, theme
from dashboard.display.blocks import Grid, HtmlBlock, Sentence, Slot
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.icon_array import Segment
from dashboard.display.charts.matrix import matrix_chart, matrix_frame
from dashboard.display.charts.scores import Scale
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_stops
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import CostSummary, cost_summary, effective_threshold
from dashboard.evaluation.story import Slider, Story, StoryFrame
from dashboard.evaluation.thresholds import band_counts, choose_by_rule, threshold_formatter
from dashboard.evaluation.verdicts import sentences
from dashboard.settings import Wording
from dashboard.tasks.binary.error_analysis import outcome_rows
from dashboard.tasks.binary.money_story import CostStory
from dashboard.tasks.common.threshold_slider import curves_of, point_frame
from metrics import counts as rates
from metrics.counts import Counts
from metrics.review import counts_after_review

MIN_LIFT_AS_RATIO = 1.5
"""A smaller lift is easier to understand as a number of cases than as "1.1 times as many"."""


def _versus_random(counts: Counts) -> str:
    expected = counts.flagged * rates.prevalence(counts)
    if (lift := counts.tp / expected) >= MIN_LIFT_AS_RATIO:
        return f"That is {formatting.two_digits(lift)} times as many as picking at random would catch."
    if expected < 0.5:
        return "Picking the same number at random would catch almost none."
    return f"Picking the same number at random would catch about {formatting.count(round(expected))}."


def _lead(counts: Counts, resolved: Counts, wording: Wording, tested: str) -> str:
    """Describe the flags, and what is caught. `resolved` has the counts after any manual review."""
    # The presenter's words are used only in the plural or in quotes, so they agree with any count.
    rows, positive = wording.rows, wording.positive
    if counts.flagged:
        meaning = f" (flagged means “{wording.flag}”)" if wording.flag else ""
        false_alarms = formatting.counted(counts.fp, "false alarm") if counts.fp else "no false alarms"
        flags = (
            f"Tested on {tested}, the model flags {formatting.count(counts.flagged)}{meaning}, "
            f"with {false_alarms}."
        )
    else:
        flags = f"Tested on {tested}, the model flags none."
    if not counts.positives:
        return f"{flags} The data has no {rows} that {positive}."
    caught = (
        f"{formatting.percent(rates.recall(resolved))} of the {rows} that {positive} "
        f"({formatting.count(resolved.tp)} of {formatting.count(resolved.positives)})"
    )
    if resolved != counts:
        return f"{flags} Together with manual review, it catches {caught}."
    return sentences(flags, f"It catches {caught}.", _versus_random(counts) if counts.flagged else "")


def _review_sentence(evaluation: Evaluation, review_from: float, threshold: float) -> str:
    reviewed, positives = band_counts(evaluation.ranking, review_from, threshold)
    wording = evaluation.wording
    return (
        f"It also sends {evaluation.count_of_rows(reviewed)} for manual review (borderline scores, from "
        f"{threshold_formatter(evaluation)(review_from)}). If every review is correct, the reviews catch "
        f"{formatting.count(positives)} of the {wording.rows} that {wording.positive}."
    )


def _slider(evaluation: Evaluation, costs: CostSummary | None) -> Slider:
    # Next to money, "break-even" would be understood as the point where the costs are covered.
    if per_row := evaluation.model.expected_costs:
        label, rule, hint = "Flag when it pays", per_row.expected_rule, "An expected saving of 0 or more"
    elif costs:
        label, rule, hint = "Lowest cost", costs.ledger.costs.rule, ""
    else:
        label, rule, hint = "Break-even", "bep", "Equal numbers of false alarms and missed cases"
    if evaluation.predictions.validation is not None and not per_row:
        label = f"{label} (validation data)"
    format_threshold, best = threshold_formatter(evaluation), choose_by_rule(evaluation, rule)[0].threshold
    return Slider(
        values=round_stops(evaluation.ranking),
        format=format_threshold,
        place=Scale.of(evaluation.ranking).place if per_row else None,
        name=evaluation.model.name,
        label="Threshold",
        question="What if we flagged more, or fewer?",
        end_labels=("← Flag more: catch more", "Flag fewer: fewer false alarms →"),
        value=evaluation.threshold,
        on_release=evaluation.set_threshold,
        marks=[Mark(label, float(format_threshold(best)), hint=hint)] if math.isfinite(best) else [],
    )


def _outcomes(positive: str, *, has_review: bool) -> list[Segment]:
    caught = Segment("tp", "Caught", f"They {positive}, and are flagged.", theme.TP)
    false_alarms = Segment("fp", "False alarms", "They are flagged by mistake.", theme.FP, "\\")
    pale = theme.faded(theme.TN, 0.35)
    if not has_review:
        return [
            caught,
            Segment("fn", "Missed", f"They {positive}, but are not flagged.", theme.FN, "/"),
            false_alarms,
            Segment("tn", "Correctly cleared", "They are rightly not flagged.", pale),
        ]
    # These exclude the reviewed rows, so they cannot use the slots of the matrix's FN and TN.
    return [
        replace(caught, name="Caught by a flag"),
        Segment("missed", "Missed", f"They {positive}, but are not flagged or reviewed.", theme.FN, "/"),
        false_alarms,
        Segment("reviewed", "Reviewed", "A person makes the decision.", theme.faded(theme.BEP, 0.6)),
        Segment("alone", "Correctly cleared", "They are rightly not flagged or reviewed.", pale),
    ]


def _accuracy_template(counts: Counts) -> str:
    policy = "Flagging none" if counts.negatives >= counts.positives else "Flagging all"
    accuracy = formatting.percent(rates.majority_accuracy(counts), 1)
    return f"The model is right for {{value}} of all {{rows}}. {policy} would be right for {accuracy}."


def story(evaluation: Evaluation) -> Story:
    current, wording, costs = evaluation.counts, evaluation.wording, cost_summary(evaluation)
    review_from, tested = evaluation.review_from, evaluation.count_of_rows(current.total)
    slider = _slider(evaluation, costs) if evaluation.has_scores else None
    cost_story = CostStory(evaluation, costs, slider.values if slider else ()) if costs else None

    def frame_at(threshold: float) -> StoryFrame:
        counts = evaluation.ranking.counts_at(threshold) if evaluation.has_scores else current
        slots = {**matrix_frame(counts), **point_frame(counts)}
        if cost_story:
            slots |= cost_story.slots(threshold if slider else effective_threshold(evaluation))
        sizes: tuple[float, ...] = counts.tp, counts.fn, counts.fp, counts.tn
        resolved = counts
        if review_from is not None:
            slots["review"] = _review_sentence(evaluation, review_from, threshold)
            resolved = counts_after_review(evaluation.ranking, review_from, threshold)
            with_band = evaluation.ranking.counts_at(min(review_from, threshold))
            sizes = counts.tp, with_band.fn, counts.fp, with_band.flagged - counts.flagged, with_band.tn
        return StoryFrame(_lead(counts, resolved, wording, tested), sizes, {Counts: counts}, slots)

    # Class names such as 0 and 1 mean nothing to the audience.
    use_wording = evaluation.settings.wording.positive and not any(
        map(str.isalpha, "".join(evaluation.classes))
    )
    charts = [matrix_chart(("others", wording.positive) if use_wording else evaluation.classes)]
    if evaluation.has_scores:
        charts += [roc_chart(curves_of(evaluation)), pr_chart(curves_of(evaluation))]
    opening: list[HtmlBlock] = [] if review_from is None else [Sentence(Slot("review"))]
    metrics_note = "" if review_from is None else "These figures exclude what the manual reviews catch."
    return Story(
        groups=_outcomes(wording.positive, has_review=review_from is not None),
        frame_at=frame_at,
        slider=slider,
        metrics=("recall", "precision", "fpr", "npv", "accuracy", "roc_auc"),
        details=[Grid(charts, min_width=250), Sentence(metrics_note, "caption")],
        examples=lambda: outcome_rows(evaluation, "fn" if current.fn else "fp"),
        opening=[*opening, *(cost_story.opening() if cost_story else ())],
        cost_section=cost_story.section() if cost_story else (),
        total_label=cost_story.title if cost_story else "",
        metrics_note=metrics_note,
        rarest_share=rates.prevalence(current),
        sentences={"accuracy": _accuracy_template(current)},
    )
