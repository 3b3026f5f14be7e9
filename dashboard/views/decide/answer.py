"""The page's one sentence, the offer that goes with it, and how far to trust it."""

import math
from collections.abc import Iterator

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Inline, Sentence
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import FEW_OF_A_CLASS, auc_is_like_chance, class_sizes
from dashboard.evaluation.money import bill_of, costs_of
from dashboard.evaluation.rules import (
    ON_TUNING_ROWS,
    RuleResult,
    bare_rule,
    result_of,
    rule_in_use,
    rule_name,
)
from dashboard.evaluation.thresholds import band_counts, threshold_shown
from dashboard.evaluation.tuning import chosen_on, flattery
from dashboard.findings import Finding
from dashboard.views.decide.goals import adopt, confidence_of, goal_of, is_in_use
from metrics import counts as rates
from metrics.rules import Rule


def _does(evaluation: Evaluation, *, priced: bool) -> str:
    """What its threshold does on the reported rows, to follow "a threshold of 0.5"."""
    counts, bill = evaluation.counts, bill_of(evaluation) if priced else None
    if bill:
        rival = bill.rival
        total = bill.total(evaluation.threshold)
        saved, nets = bill.baselines[rival] - total, bill.sign < 0
        gap = f"{bill.money(abs(saved))} {'more' if (saved > 0) == nets else 'less'} than"
        gap = "the same as" if math.isclose(total, bill.baselines[rival]) else gap
        return f"{'nets' if nets else 'costs'} {bill.text(total)}, which is {gap} flagging {rival}"
    if not counts.flagged or not counts.fn + counts.tn:
        return "flags everybody" if counts.flagged else "flags nobody"
    if not counts.positives:
        return f"flags {formatting.counted(counts.flagged)}"
    caught, right = formatting.percent(rates.recall(counts)), formatting.percent(rates.precision(counts))
    return f"catches {caught} of the positives, and {right} of its flags are right"


def _threshold(evaluation: Evaluation) -> str:
    at, edge = threshold_shown(evaluation), evaluation.review_from
    reviewed = 0 if edge is None else band_counts(evaluation.ranking, edge, evaluation.threshold)[0]
    return f"a threshold of {at}" + (f", with {formatting.counted(reviewed)} reviewed," if reviewed else "")


def _whose(evaluation: Evaluation) -> str:
    label = evaluation.predictions.label
    return "" if label is None else f"“{phrases.clipped(label, 40)}” against the rest. "


def _lead(evaluation: Evaluation, name: str, rule: Rule) -> Sentence:
    return Sentence(
        f"{_whose(evaluation)}{name}: {_threshold(evaluation)} {_does(evaluation, priced=bool(rule.costs))}.",
        "lead",
    )


def answer(evaluation: Evaluation, rule: Rule | None) -> tuple[list[Block], Evaluation | None]:
    """With the evaluation that the sentence is about: the decision in use, or else the one on offer."""
    now = f"The threshold is now {threshold_shown(evaluation)}."
    if rule is None:
        lead = Sentence(f"{_whose(evaluation)}Enter what a false alarm and a miss cost.", "lead")
        return [lead, Inline([Sentence(now, "caption")])], None
    result = result_of(evaluation, rule, confidence_of(evaluation))
    if (best := result.outcome) is None:
        return [
            Sentence(f"{result.name} gives no threshold here.", "lead"),
            Sentence(result.note, "info"),
        ], None
    used, confidence = rule_in_use(evaluation)
    rows, use = chosen_on(evaluation), f"Use {threshold_shown(best)}{'' if result.met else ' anyway'}"
    chosen = f"Chosen on {rows.in_words()}." if rows else ""
    where = ON_TUNING_ROWS * (evaluation.predictions.tuning is not None)
    if is_in_use(evaluation, result):
        status = "It is worked out again when the rows change." if bare_rule(evaluation) else chosen
        line = Inline([adopt(evaluation, result, "✓ In use"), Sentence(status, "caption")])
        return [_lead(best, result.name + where, rule), line, *_remarks(result)], evaluation
    if used is None or used.kind not in goal_of(evaluation).kinds:
        line = Inline([adopt(evaluation, result, use), Sentence(now, "caption")])
        return [_lead(best, result.name + where, rule), line, *_remarks(result)], best
    name = f"In use ({rule_name(used, costs_of(evaluation), confidence)})"
    offer = f"{chosen} {result.name} now: {_threshold(best)} {_does(best, priced=bool(rule.costs))}."
    line = Inline([adopt(evaluation, result, use), Sentence(offer.strip(), "caption")])
    return [_lead(evaluation, name, used), line, *_remarks(result)], evaluation


def _remarks(result: RuleResult) -> list[Sentence]:
    """The rule's own note; and for a floor with a confidence, what that costs and what it promises."""
    if not (result.confidence and result.met and result.outcome):
        return [Sentence(result.note, "info" if result.met else "warning")] if result.note else []
    kind, safe = result.rule.kind, result.outcome
    other, rate = ("recall", rates.recall) if kind == "precision" else ("precision", rates.precision)
    plain = result_of(safe, result.rule).outcome or safe
    with_it, without = (formatting.percent(rate(each.counts), 1) for each in (safe, plain))
    text = (
        f"The guarantee costs {other}: {with_it}, against {without} without it. " * (with_it != without)
        + f"The guarantee is for the true {kind}; a small test set will miss the floor more often."
    )
    return [Sentence(text, "caption")]


def doubts(evaluation: Evaluation, shown: Evaluation | None) -> Iterator[Finding]:
    """On the rows that choose, and on the decision that is `shown`."""
    tuner = evaluation.tuner
    negatives, positives = class_sizes(tuner.predictions).tolist()
    if auc_is_like_chance(tuner):
        area = formatting.number(tuner.value("roc_auc"))
        text = f"The scores cannot be told from chance here (AUC {area}), so any best threshold may be luck."
        yield Finding.warning("like-chance", text, audience="analyst")
    if 0 < (fewest := min(positives, negatives)) < FEW_OF_A_CLASS:
        rows = formatting.counted(fewest, "positive row" if positives <= negatives else "negative row")
        yield Finding.warning("few-of-a-class", f"With only {rows} to choose on, any threshold is rough.")
    yield from flattery(shown) if shown else ()
