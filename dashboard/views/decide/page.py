"""The Decide page: which threshold should we use?"""

from functools import partial
from typing import Any

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Chart,
    Fold,
    Inline,
    Later,
    Needs,
    Panel,
    Select,
    Sentence,
    Settled,
    Slot,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.scores import distribution_chart
from dashboard.display.findings import warnings_and_notes
from dashboard.display.formatting import total_name, total_sign, total_text
from dashboard.display.live.stops import Mark, Stops
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.rules import (
    RuleResult,
    adopted_rule,
    cost_rule,
    result_of,
    suggested_rule,
    with_implied_costs,
)
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.settings import read_rule
from dashboard.tasks.common import track
from dashboard.tasks.common.classes import open_class
from dashboard.views.costs import cost_controls
from dashboard.views.decide import checks
from dashboard.views.decide.charts import cost_chart
from dashboard.views.decide.rule_table import RATES, adopt, result_name, rule_blocks, rule_name, set_threshold
from metrics import counts as rates
from metrics.counts import Counts
from metrics.money import Prices, cost_of_flagging_everybody, cost_of_flagging_nobody, total_cost
from metrics.ranking import Ranking
from metrics.undefined import reason_of

OUTCOMES = {"tp": "Caught", "fp": "False alarms", "fn": "Missed", "tn": "Cleared"}
BASELINES = {"nobody": cost_of_flagging_nobody, "everybody": cost_of_flagging_everybody}


def decide(evaluation: Evaluation) -> list[Block]:
    task, picker = evaluation.task, list[Block]()
    if not (task.thresholds or task.one_vs_rest):
        text = f"A threshold turns a classifier's scores into decisions. This is a {task.name} task."
        return [Needs(text, "churn")]
    if not evaluation.has_scores:
        name = evaluation.model.name
        text = f"Choosing a threshold needs a column of scores, and '{name}' has only predicted labels."
        return [Needs(text, "churn")]
    if task.one_vs_rest:
        name = evaluation.opened_class or evaluation.classes[0]
        picker = [
            Select(task.one_vs_rest.picker, {each: each for each in evaluation.classes}, name, open_class)
        ]
        evaluation = evaluation.for_class(name)
    evaluation = with_implied_costs(evaluation)
    rule = suggested_rule(evaluation)
    # What there is to say about the rule in use belongs with the answer.
    warnings, notes = warnings_and_notes(
        [each for each in evaluation.findings_on("result") if each.code != "threshold-rule"]
    )
    return [
        *picker,
        *warnings,
        *_answer(evaluation, result_of(evaluation, rule)),
        *cost_controls(evaluation),
        _panel(evaluation),
        *rule_blocks(evaluation),
        Fold("How stable is the choice?", lambda: [Later(partial(checks.steadiness, evaluation, rule))]),
        Fold("What if positives are rarer in production?", lambda: checks.what_if(evaluation, rule)),
        Fold("Gains and lift", lambda: [Settled(checks.lift(evaluation))]),
        *notes,
    ]


def _answer(evaluation: Evaluation, result: RuleResult) -> list[Block]:
    rule, prices, currency = result.rule, evaluation.settings.prices, evaluation.settings.wording.currency
    name = result_name(result, prices)
    if result.counts is None:
        return [Sentence(f"{name} gives no threshold here.", "lead"), Sentence(result.note, "info")]
    at = threshold_text(evaluation.ranking, result.threshold)
    is_priced = result.met and rule.kind == "cost" and Prices(*rule.numbers) == prices
    lead = Sentence(
        _lead(name, at, evaluation.ranking, result.counts, prices if is_priced else None, currency), "lead"
    )
    if adopted_rule(evaluation):
        # The same line as below, so that the slider stays put when a drag ends the rule.
        status = Sentence(result.note or "This model follows the rule on every page.", "caption")
        return [lead, Inline([adopt(evaluation, rule, "✓ In use"), status])]
    advice = (
        "More rules are below." if prices else "If you know what mistakes cost, enter it for a better answer."
    )
    status = Sentence(f"The threshold is now {threshold_shown(evaluation)}. {advice}", "caption")
    return [lead, Inline([adopt(evaluation, rule, f"Use {at}"), status])]


def _lead(name: str, at: str, ranking: Ranking, counts: Counts, prices: Prices | None, currency: str) -> str:
    if not counts.flagged:
        return f"{name}: flag nobody, with a threshold of {at}."
    if not counts.fn + counts.tn:
        return f"{name}: flag everybody, with a threshold of {at}."
    if prices:
        rival = min(BASELINES, key=lambda whom: BASELINES[whom](ranking, prices))
        saved = BASELINES[rival](ranking, prices) - total_cost(counts, prices)
        total, gap = total_text(counts, prices, currency), formatting.money(saved, currency)
        if total_sign(prices) < 0:
            return f"{name}: a threshold of {at} nets {total}, which is {gap} more than flagging {rival}."
        return f"{name}: a threshold of {at} costs {total}, which is {gap} less than flagging {rival}."
    if not counts.positives:
        return f"{name}: a threshold of {at} flags {formatting.counted(counts.flagged)}."
    caught, right = formatting.percent(rates.recall(counts)), formatting.percent(rates.precision(counts))
    return (
        f"{name}: a threshold of {at} catches {caught} of the positives, and {right} of its flags are right."
    )


def _frame(counts: Counts, ranking: Ranking, prices: Prices | None, currency: str) -> dict[str, Any]:
    """Each tile's value under its key, and the words below it under `KEY_detail`."""
    frame: dict[str, Any] = {key: formatting.count(getattr(counts, key)) for key in OUTCOMES}
    if prices is None:
        for key, rate in RATES.items():
            frame |= {key: formatting.number(rate(counts)), f"{key}_detail": reason_of(rate(counts)) or ""}
        positives, negatives = (
            f"of {formatting.count(rows)}" for rows in (counts.positives, counts.negatives)
        )
        return frame | {f"{key}_detail": positives if key in ("tp", "fn") else negatives for key in OUTCOMES}
    sign, total = total_sign(prices), total_cost(counts, prices)
    frame |= {"total": total_text(counts, prices, currency), "x_total": sign * total}
    frame["total_detail"] = f"{formatting.money(1000 * sign * total / counts.total, currency)} per 1,000 rows"
    for key in OUTCOMES:
        amount = getattr(prices, key) * getattr(counts, key)
        said = formatting.money(abs(amount), currency)
        frame[f"{key}_detail"] = f"cost {said}" if amount > 0 else f"gain {said}" if amount else ""
    for whom, baseline in BASELINES.items():
        worse_by = baseline(ranking, prices) - total
        gap = formatting.money(abs(worse_by), currency)
        frame[whom] = formatting.money(sign * baseline(ranking, prices), currency)
        frame[f"{whom}_detail"] = (
            f"{gap} worse" if worse_by > 0 else f"{gap} better" if worse_by else "the same"
        )
    return frame


@cached
def _track(evaluation: Evaluation, prices: Prices | None, currency: str, spacing: str) -> tuple[Stops, Chart]:
    ranking, scale, marks = (
        evaluation.ranking,
        track.scale_of(evaluation, spacing),
        track.usual_marks(evaluation),
    )
    frame = partial(_frame, ranking=ranking, prices=prices, currency=currency)
    if prices is None:
        chart = distribution_chart(ranking, scale, evaluation.classes)
        return track.threshold_stops(evaluation, frame, scale, marks), chart
    best = result_of(evaluation, read_rule(cost_rule(prices)))
    marks = [Mark(rule_name(best.rule, prices), best.threshold), *marks[:2]]
    stops = track.threshold_stops(evaluation, frame, scale, marks)
    return stops, cost_chart(ranking, scale, stops.ordered, best.threshold, prices, currency)


def _panel(evaluation: Evaluation) -> Panel:
    prices, spacing = evaluation.settings.prices, evaluation.settings.get(track.SPACING)
    stops, chart = _track(evaluation, prices, evaluation.settings.wording.currency, spacing)
    money = (
        {"total": total_name(prices), **{whom: f"Flagging {whom}" for whom in BASELINES}} if prices else {}
    )
    labels = (money or {key: key.capitalize() for key in RATES}) | OUTCOMES
    tiles = [Tile(label, Slot(key), Slot(f"{key}_detail"), key) for key, label in labels.items()]
    blocks = (Track(chart, track.spacing_switch(spacing)), Tiles(tiles))
    return Panel("decide", stops, evaluation.threshold, blocks, on_release=partial(set_threshold, evaluation))
