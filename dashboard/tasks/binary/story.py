"""The catches, the misses, the false alarms, and those rightly left alone."""

import math
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.blocks import Drawn, Grid, Heading, Sentence, Slot, Tile, Tiles
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.matrix import matrix_chart, matrix_frame
from dashboard.display.formatting import total_name, total_sign
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation
from dashboard.evaluation.rules import cost_rule, with_implied_costs
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.evaluation.thresholds import choice_of
from dashboard.settings import Wording
from dashboard.tasks.binary.mistakes import outcome_rows
from dashboard.tasks.common.track import curves_of, point_frame
from metrics import counts as rates
from metrics.counts import Counts
from metrics.money import Prices, cost_of_flagging_everybody, cost_of_flagging_nobody, total_cost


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


def _alternatives(counts: Counts, prices: Prices) -> tuple[float, float]:
    """The costs of picking nobody and of picking everybody."""
    return cost_of_flagging_nobody(counts, prices), cost_of_flagging_everybody(counts, prices)


def _money_slots(counts: Counts, prices: Prices, currency: str) -> dict[str, Any]:
    cost = total_cost(counts, prices)

    def against(other: float, name: str) -> str:
        gap = formatting.money(abs(other - cost), currency)
        return (
            f"the same as {name}"
            if other == cost
            else f"{gap} {'better' if cost < other else 'worse'} than {name}"
        )

    nobody, everybody = map(against, _alternatives(counts, prices), ("doing nothing", "picking everyone"))
    return {
        "total": formatting.money(total_sign(prices) * cost, currency),
        "saving": f"That is {nobody}, and {everybody}.",
    }


def _money(counts: Counts, prices: Prices, words: Wording) -> list[Drawn]:
    nobody, everybody = (
        formatting.money(total_sign(prices) * c, words.currency) for c in _alternatives(counts, prices)
    )
    tiles = [
        Tile("With the model", Slot("total"), key="total", colour=theme.ACCENT),
        Tile("Doing nothing", nobody),
        Tile("Picking everyone", everybody),
    ]
    heading = f"{total_name(prices)} for these {formatting.count(counts.total)} {words.rows}"
    return [Heading(heading), Tiles(tiles, wide=True), Sentence(Slot("saving"))]


def _slider(evaluation: Evaluation, prices: Prices | None) -> Slider:
    # Beside money, "break-even" would be heard as the point where the costs are covered.
    label, rule = ("Lowest cost", cost_rule(prices)) if prices else ("Break-even", "bep")
    ranking, best = evaluation.ranking, choice_of(evaluation, rule).threshold
    hint = "" if prices else "As many false alarms as misses"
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
    now, words, prices = evaluation.counts, evaluation.wording, with_implied_costs(evaluation).settings.prices

    def at(value: float) -> StoryFrame:
        counts = evaluation.ranking.counts_at(value) if evaluation.has_scores else now
        slots = {**matrix_frame(counts), **point_frame(counts)}
        slots |= _money_slots(counts, prices, words.currency) if prices else {}
        sizes = counts.tp, counts.fn, counts.fp, counts.tn
        return StoryFrame(_lead(counts, words), sizes, {Counts: counts}, slots)

    charts = [matrix_chart(evaluation.classes)]
    if evaluation.has_scores:
        charts += [roc_chart(curves_of(evaluation)), pr_chart(curves_of(evaluation))]
    return Story(
        groups=_segments(words),
        at=at,
        slider=_slider(evaluation, prices) if evaluation.has_scores else None,
        metrics=("recall", "precision", "fpr", "npv", "accuracy", "roc_auc"),
        details=[Grid(charts, least=250)],
        examples=lambda: outcome_rows(evaluation, "fn" if now.fn else "fp"),
        money=_money(now, prices, words) if prices else (),
        total=total_name(prices) if prices else "",
        rarest_share=rates.prevalence(now),
    )
