"""The catches, the misses, the false alarms, and those rightly left alone."""

import math

from dashboard.display import formatting, theme
from dashboard.display.blocks import Grid, Sentence, Slot
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.matrix import matrix_chart, matrix_frame
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_stops
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import Bill, acting_threshold, bill_of
from dashboard.evaluation.rules import ON_TUNING_ROWS
from dashboard.evaluation.story import Slider, Story, StoryFrame
from dashboard.evaluation.thresholds import band_counts, by_rule, threshold_writer
from dashboard.phrases import agreeing, capitalised
from dashboard.settings import Wording
from dashboard.tasks.binary.mistakes import outcome_rows
from dashboard.tasks.binary.money_story import MoneyStory
from dashboard.tasks.common.track import curves_of, point_frame
from metrics import counts as rates
from metrics.counts import Counts


def _lead(counts: Counts, words: Wording) -> str:
    rows = formatting.counted(counts.total, words.row, words.rows)
    positives = f"{formatting.count(counts.positives)} that {agreeing(words.positive, counts.positives)}"
    if not counts.flagged:
        return f"It flags none of the {rows}, so it misses the {positives}."
    flags = f"It flags {formatting.count(counts.flagged)} of {rows}"
    flags += f", and {'that one' if counts.flagged == 1 else 'each'} {words.flag}" if words.flag else ""
    alarms = formatting.counted(counts.fp, "false alarm") if counts.fp else "no false alarm"
    if not counts.positives:
        return f"{flags}. That is {alarms}, as there are none that {words.positive}."
    caught, share = formatting.count(counts.tp), formatting.percent(rates.recall(counts))
    by_luck = counts.flagged * rates.prevalence(counts)
    luck = f"about {formatting.count(round(by_luck))}" if by_luck >= 0.5 else "hardly any"
    return (
        f"{flags}. That catches {caught} of the {positives} ({share}), with {alarms}. "
        f"Flagging as many at random would catch {luck}."
    )


def _review(evaluation: Evaluation, edge: float, threshold: float) -> str:
    rows, positives = band_counts(evaluation.ranking, edge, threshold)
    words, start = evaluation.wording, threshold_writer(evaluation)(edge)
    return (
        f"Another {evaluation.counted(rows)}, scoring {start} or more, {agreeing('go', rows)} to review. "
        f"That finds {formatting.count(positives)} more that {agreeing(words.positive, positives)}, "
        "if every review is right."
    )


def _slider(evaluation: Evaluation, bill: Bill | None) -> Slider:
    # Beside money, "break-even" would be heard as the point where the costs are covered.
    label, rule = ("Lowest cost", bill.ledger.costs.rule) if bill else ("Break-even", "bep")
    label += ON_TUNING_ROWS * (evaluation.predictions.tuning is not None)
    text, best = threshold_writer(evaluation), by_rule(evaluation, rule)[0].threshold
    hint = "" if bill else "As many false alarms as misses"
    return Slider(
        values=round_stops(evaluation.ranking),
        text=text,
        name=evaluation.model.name,
        label="Threshold",
        question="What if we flagged more, or fewer?",
        ends=("← Flag more: catch more", "Flag fewer: fewer false alarms →"),
        value=evaluation.threshold,
        on_release=evaluation.set_threshold,
        marks=[Mark(label, float(text(best)), hint=hint)] if math.isfinite(best) else [],
    )


def _segments(words: Wording, *, reviews: bool) -> list[Segment]:
    pale, action = theme.faded(theme.TN, 0.35), words.flag or "is flagged"
    # Those that are reviewed are in neither, which are then no longer the matrix's FN and TN.
    missed, alone, left = (
        ("missed", "alone", "neither flagged nor reviewed") if reviews else ("fn", "tn", "not flagged")
    )
    return [
        Segment("tp", "Caught", f"They {words.positive}, and each {action}.", theme.TP),
        Segment(missed, "Missed", f"They {words.positive}, but are {left}.", theme.FN, "/"),
        Segment("fp", "False alarms", f"Each {action} needlessly.", theme.FP, "\\"),
        *[Segment("reviewed", "Reviewed", "A person decides each.", theme.faded(theme.BEP, 0.6))] * reviews,
        Segment(alone, "Rightly left alone", f"{capitalised(left)}, and there was no need.", pale),
    ]


def _accuracy_sentence(counts: Counts) -> str:
    blind = "Flagging none" if counts.negatives >= counts.positives else "Flagging them all"
    share = formatting.percent(rates.majority_accuracy(counts), 1)
    return f"It gets {{value}} of all {{rows}} right. {blind} would get {share}."


def story(evaluation: Evaluation) -> Story:
    now, words, bill = evaluation.counts, evaluation.wording, bill_of(evaluation)
    edge = evaluation.review_from
    slider = _slider(evaluation, bill) if evaluation.has_scores else None
    money = MoneyStory(evaluation, bill, slider.values if slider else ()) if bill else None

    def at(value: float) -> StoryFrame:
        counts = evaluation.ranking.counts_at(value) if evaluation.has_scores else now
        slots = {**matrix_frame(counts), **point_frame(counts)}
        slots |= money.slots(value if slider else acting_threshold(evaluation)) if money else {}
        sizes: tuple[float, ...] = counts.tp, counts.fn, counts.fp, counts.tn
        if edge is not None:
            slots["review"], wider = (
                _review(evaluation, edge, value),
                evaluation.ranking.counts_at(min(edge, value)),
            )
            sizes = counts.tp, wider.fn, counts.fp, wider.flagged - counts.flagged, wider.tn
        return StoryFrame(_lead(counts, words), sizes, {Counts: counts}, slots)

    # A class that is called 1 or 0 says nothing to an audience.
    is_coded = evaluation.settings.wording.positive and not any(map(str.isalpha, "".join(evaluation.classes)))
    charts = [matrix_chart(("others", words.positive) if is_coded else evaluation.classes)]
    if evaluation.has_scores:
        charts += [roc_chart(curves_of(evaluation)), pr_chart(curves_of(evaluation))]
    return Story(
        groups=_segments(words, reviews=edge is not None),
        at=at,
        slider=slider,
        metrics=("recall", "precision", "fpr", "npv", "accuracy", "roc_auc"),
        details=[Grid(charts, least=250)],
        examples=lambda: outcome_rows(evaluation, "fn" if now.fn else "fp"),
        opening=[*([] if edge is None else [Sentence(Slot("review"))]), *(money.opening() if money else ())],
        consequences=money.section() if money else (),
        total=f"{money.bill.name} {money.covers}" if money else "",
        remark="These count only the flags, and not what the reviews find." * (edge is not None),
        rarest_share=rates.prevalence(now),
        sentences={"accuracy": _accuracy_sentence(now)},
    )
