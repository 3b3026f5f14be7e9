"""The catches, the misses, the false alarms, and those rightly left alone."""

import math
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.blocks import Drawn, Grid, Heading, Sentence, Slot, Tile, Tiles
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.matrix import matrix_chart, matrix_frame
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import Bill, acting_threshold, bill_of
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.evaluation.thresholds import band_counts, by_rule
from dashboard.settings import Wording
from dashboard.tasks.binary.mistakes import outcome_rows
from dashboard.tasks.common.track import curves_of, point_frame
from metrics import counts as rates
from metrics.counts import Counts


def _lead(counts: Counts, words: Wording) -> str:
    total, positives = formatting.count(counts.total), formatting.count(counts.positives)
    if not counts.flagged:
        return (
            f"The model picks none of the {total} {words.rows}, "
            f"so it misses all {positives} that {words.positive}."
        )
    picks = (
        f"The model picks {formatting.count(counts.flagged)} of {total} {words.rows}, and each {words.flag}"
    )
    alarms = formatting.counted(counts.fp, "false alarm") if counts.fp else "no false alarm"
    if not counts.positives:
        return f"{picks}: that is {alarms}, as there are none that {words.positive}."
    caught, share = formatting.count(counts.tp), formatting.percent(rates.recall(counts))
    return (
        f"{picks}: that catches {caught} of the {positives} that {words.positive} ({share}), with {alarms}."
    )


def _money_slots(bill: Bill, threshold: float) -> dict[str, Any]:
    cost = bill.total(threshold)

    def against(other: float, name: str) -> str:
        if math.isclose(other, cost):
            return f"the same as {name}"
        return f"{bill.money(abs(other - cost))} {'better' if cost < other else 'worse'} than {name}"

    nobody, everybody = map(against, bill.baselines.values(), ("doing nothing", "picking everyone"))
    return {"total": bill.text(cost), "saving": f"That is {nobody}, and {everybody}."}


def _money(counts: Counts, bill: Bill, words: Wording) -> list[Drawn]:
    nobody, everybody = map(bill.text, bill.baselines.values())
    tiles = [
        Tile("With the model", Slot("total"), key="total", colour=theme.ACCENT),
        Tile("Doing nothing", nobody),
        Tile("Picking everyone", everybody),
    ]
    heading = f"{bill.name} for these {formatting.count(counts.total)} {words.rows}"
    return [Heading(heading), Tiles(tiles, wide=True), Sentence(Slot("saving"))]


def _review(evaluation: Evaluation, edge: float, threshold: float, bill: Bill | None) -> str:
    rows, positives = map(formatting.count, band_counts(evaluation.ranking, edge, threshold))
    words, start = evaluation.wording, threshold_text(evaluation.ranking, edge)
    priced = (
        f" The total below counts each review at {bill.money(bill.review)}."
        if bill and bill.review is not None
        else ""
    )
    return (
        f"Of the {words.rows} that are not picked, {rows} score {start} or more and go to review. "
        f"{positives} of those {words.positive}. A review is assumed to be right.{priced}"
    )


def _slider(evaluation: Evaluation, bill: Bill | None) -> Slider:
    # Beside money, "break-even" would be heard as the point where the costs are covered.
    label, rule = ("Lowest cost", bill.ledger.costs.rule) if bill else ("Break-even", "bep")
    ranking, best = evaluation.ranking, by_rule(evaluation, rule)[0].threshold
    hint = "" if bill else "As many false alarms as misses"
    return ranking_slider(
        ranking,
        name=evaluation.model.name,
        label="Threshold",
        question="What if we were stricter, or more lenient?",
        ends=("← Lenient: catch more", "Strict: fewer false alarms →"),
        value=evaluation.threshold,
        on_release=evaluation.set_threshold,
        marks=[Mark(label, float(threshold_text(ranking, best)), hint=hint)] if math.isfinite(best) else [],
    )


def _segments(words: Wording) -> list[Segment]:
    pale = theme.faded(theme.TN, 0.35)
    return [
        Segment("tp", "Caught", f"They {words.positive}, and each {words.flag}.", theme.TP),
        Segment("fn", "Missed", f"They {words.positive}, but are not picked.", theme.FN, "/"),
        Segment("fp", "False alarms", f"Each {words.flag} needlessly.", theme.FP, "\\"),
        Segment("tn", "Rightly left alone", "Not picked, and there was no need.", pale),
    ]


def story(evaluation: Evaluation) -> Story:
    now, words, bill = evaluation.counts, evaluation.wording, bill_of(evaluation)
    edge = evaluation.operating_point.review_from if evaluation.has_scores else None
    review: list[Drawn] = [] if edge is None else [Heading("Sent to review"), Sentence(Slot("review"))]

    def at(value: float) -> StoryFrame:
        counts = evaluation.ranking.counts_at(value) if evaluation.has_scores else now
        slots = {**matrix_frame(counts), **point_frame(counts)}
        slots |= (
            _money_slots(bill, value if evaluation.has_scores else acting_threshold(evaluation))
            if bill
            else {}
        )
        slots |= {} if edge is None else {"review": _review(evaluation, edge, value, bill)}
        sizes = counts.tp, counts.fn, counts.fp, counts.tn
        return StoryFrame(_lead(counts, words), sizes, {Counts: counts}, slots)

    charts = [matrix_chart(evaluation.classes)]
    if evaluation.has_scores:
        charts += [roc_chart(curves_of(evaluation)), pr_chart(curves_of(evaluation))]
    return Story(
        groups=_segments(words),
        at=at,
        slider=_slider(evaluation, bill) if evaluation.has_scores else None,
        metrics=("recall", "precision", "fpr", "npv", "accuracy", "roc_auc"),
        details=[Grid(charts, least=250)],
        examples=lambda: outcome_rows(evaluation, "fn" if now.fn else "fp"),
        consequences=[*review, *(_money(now, bill, words) if bill else ())],
        total=bill.name if bill else "",
        rarest_share=rates.prevalence(now),
    )
