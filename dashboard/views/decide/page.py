"""The Decide page: which threshold should we use?"""

import math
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
    Sentence,
    Settled,
    Slot,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.decide import cost_chart, total_name, total_sign
from dashboard.display.charts.scores import distribution_chart
from dashboard.display.live.stops import Mark, Stops
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import core as results
from dashboard.evaluation import rules as analysis
from dashboard.evaluation.cache import cached
from dashboard.evaluation.rules import RuleResult
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings, read_rule
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common import track as threshold
from dashboard.views.costs import cost_controls
from dashboard.views.decide import checks
from dashboard.views.decide.rule_table import (
    adopt,
    outcome_name,
    rule_blocks,
    rule_name,
    setting_threshold,
    total_text,
)
from metrics import counts as rates
from metrics.counts import Counts
from metrics.money import Prices, cost_of_flagging_everybody, cost_of_flagging_nobody, total_cost
from metrics.ranking import Ranking
from metrics.undefined import reason_of

OUTCOMES = {"tp": "Caught", "fp": "False alarms", "fn": "Missed", "tn": "Cleared"}
RATES = {"precision": rates.precision, "recall": rates.recall, "f1": rates.f1}
BASELINES = {"nobody": cost_of_flagging_nobody, "everybody": cost_of_flagging_everybody}


def decide(predictions: Predictions, settings: Settings) -> list[Block]:
    if predictions.task not in ("binary", "multiclass", "multilabel"):
        text = f"A threshold turns a classifier's scores into decisions. This is a {predictions.task} task."
        return [Needs(text, "churn")]
    if (model := predictions.model(settings.model)).scores is None:
        text = f"Choosing a threshold needs a column of scores, and '{model.name}' has only predicted labels."
        return [Needs(text, "churn")]
    settings = common.with_label_threshold(predictions, settings)
    predictions, picker = common.opened_class(predictions, settings)
    model = predictions.model(settings.model)
    settings = analysis.with_implied_costs(predictions, model, settings)
    adopted = analysis.adopted_rule(predictions, model, settings)
    rule = analysis.suggested_rule(settings, adopted)
    notes = results.model_notes(predictions, model, settings)
    # What there is to say about the rule in use belongs with the answer.
    about_rule = binary.cut_of(predictions, model, settings).note if adopted else None
    return [
        *picker,
        *common.note_blocks(note for note in notes if note.level == "warning"),
        *_answer(predictions, model, settings, analysis.outcome_of(predictions, model, rule)),
        *cost_controls(settings),
        _panel(predictions, model, settings),
        *rule_blocks(predictions, model, settings),
        Fold(
            "How stable is the choice?",
            lambda: [Later(lambda progress: checks.steadiness(predictions, model, settings, rule, progress))],
        ),
        Fold(
            "What if positives are rarer in production?",
            lambda: checks.what_if(predictions, model, settings, rule),
        ),
        Fold("Gains and lift", lambda: [Settled(checks.lift(predictions, model, settings))]),
        *common.note_blocks(note for note in notes if note.level != "warning" and note.text != about_rule),
    ]


def _answer(predictions: Predictions, model: Model, settings: Settings, outcome: RuleResult) -> list[Block]:
    ranking, prices = binary.ranking_of(predictions, model), analysis.prices_of(settings.costs)
    name = outcome_name(outcome, prices)
    if outcome.counts is None:
        return [Sentence(f"{name} gives no threshold here.", "lead"), Sentence(outcome.note, "info")]
    at = threshold_text(ranking, outcome.threshold)
    priced = (
        prices
        if outcome.met and outcome.rule.kind == "cost" and Prices(*outcome.rule.numbers) == prices
        else None
    )
    lead = Sentence(_lead(name, at, ranking, outcome.counts, priced, settings.wording.currency), "lead")
    if analysis.adopted_rule(predictions, model, settings):
        # The same line as below, so that the slider stays put when a drag ends the rule.
        status = Sentence(outcome.note or "This model follows the rule on every page.", "caption")
        return [lead, Inline([adopt(predictions, model, settings, outcome.rule, "✓ In use"), status])]
    now = threshold_text(ranking, binary.cut_of(predictions, model, settings).threshold)
    advice = (
        "More rules are below." if prices else "If you know what mistakes cost, enter it for a better answer."
    )
    status = Sentence(f"The threshold is now {now}. {advice}", "caption")
    return [lead, Inline([adopt(predictions, model, settings, outcome.rule, f"Use {at}"), status])]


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
def _track(
    predictions: Predictions, model: Model, prices: Prices | None, currency: str, spacing: str
) -> tuple[Stops, Chart]:
    ranking, scale = binary.ranking_of(predictions, model), threshold.scale_of(predictions, model, spacing)
    marks = threshold.usual_marks(predictions, model)
    best = math.nan
    if prices:
        rule = read_rule(analysis.cost_rule(prices))
        best = analysis.outcome_of(predictions, model, rule).threshold
        marks = [Mark(rule_name(rule, prices), best), *marks[:2]]
    stops = threshold.threshold_stops(
        predictions, model, lambda counts: _frame(counts, ranking, prices, currency), scale=scale, marks=marks
    )
    if prices:
        return stops, cost_chart(ranking, scale, stops.ordered, best, prices, currency)
    return stops, distribution_chart(ranking, scale, predictions.classes)


def _panel(predictions: Predictions, model: Model, settings: Settings) -> Panel:
    prices, spacing = analysis.prices_of(settings.costs), settings.get(threshold.SPACING)
    stops, chart = _track(predictions, model, prices, settings.wording.currency, spacing)
    money = (
        {"total": total_name(prices), **{whom: f"Flagging {whom}" for whom in BASELINES}} if prices else {}
    )
    labels = (money or {key: key.capitalize() for key in RATES}) | OUTCOMES
    tiles = [Tile(label, Slot(key), Slot(f"{key}_detail"), key) for key, label in labels.items()]
    blocks = (Track(chart, threshold.spacing_switch(spacing)), Tiles(tiles))
    value = binary.cut_of(predictions, model, settings).threshold
    move = setting_threshold(predictions, model, settings)
    return Panel("decide", stops, value, blocks, on_release=lambda changed, to: move(changed, float(to)))
