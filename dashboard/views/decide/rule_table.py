"""The threshold rules side by side."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Grid, Sentence, Table
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import bill_of
from dashboard.evaluation.rules import RULES, RuleResult, result_of, rules_on_offer, worded
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.tasks.common.track import curves_of
from dashboard.views.decide.charts import rules_chart
from dashboard.views.decide.goals import adopt, confidence_of, is_in_use
from metrics import counts as rates
from metrics.counts import Counts

MARKER_WIDTH = 0.03
RATES = {"precision": rates.precision, "recall": rates.recall, "f1": rates.f1}


def rule_blocks(evaluation: Evaluation) -> list[Block]:
    results = [result_of(evaluation, rule, confidence_of(evaluation)) for rule in rules_on_offer(evaluation)]
    return [_table(evaluation, results), *_remarks(results), *_on_the_curve(evaluation, results)]


def _on_the_curve(evaluation: Evaluation, results: Sequence[RuleResult]) -> list[Block]:
    if not (curves := curves_of(evaluation)).pr:
        return []
    points = _points(results)
    key = [
        [str(number), "; ".join(each.name for each in near)] for number, near in enumerate(points.values(), 1)
    ]
    table = Table(
        ["Point", "Rule"], key, "From strict to lenient", "Rules that nearly agree share a point.", (0, 1)
    )
    return [Grid([rules_chart(curves, list(points)), table])]


def _points(results: Sequence[RuleResult]) -> dict[Counts, list[RuleResult]]:
    """The rules by where they fall on the curve; one whose marker would hide another's joins it."""

    def place(counts: Counts) -> tuple[float, float]:
        return rates.recall(counts), rates.precision(counts)

    points: dict[Counts, list[RuleResult]] = {}
    flagging = [
        (each.outcome.counts, each) for each in results if each.outcome and each.outcome.counts.flagged
    ]
    for counts, result in sorted(flagging, key=lambda pair: pair[0].flagged):
        near = (point for point in points if math.dist(place(point), place(counts)) < MARKER_WIDTH)
        points.setdefault(next(near, counts), []).append(result)
    return points


def _table(evaluation: Evaluation, results: Sequence[RuleResult]) -> Table:
    bill = bill_of(evaluation)
    header = ["Rule", "", "Threshold", "Flagged", *map(str.capitalize, RATES), *([bill.name] if bill else [])]

    def row(result: RuleResult) -> list[str | Cell | Button]:
        outcome, in_use = result.outcome, is_in_use(evaluation, result)
        first = Cell(result.name, in_use, hint=worded(result.rule, RULES[result.rule.kind][1]))
        if outcome is None:
            return [first, "", *["–"] * (len(header) - 2)]
        texts = [threshold_shown(outcome), formatting.count(outcome.counts.flagged)]
        texts += (formatting.number(measure(outcome.counts)) for measure in RATES.values())
        if bill and (own := bill_of(outcome)):
            texts.append(own.text(own.total(outcome.threshold)))
        action = Cell("✓ In use", True) if in_use else adopt(evaluation, result, "Use")
        return [first, action, *(Cell(text, in_use) for text in texts)]

    tuned = evaluation.predictions.tuning is not None
    caption = (
        "Each rule chose on the tuning rows, and is shown on the others."
        if tuned
        else "Each rule chose on these same rows."
    )
    return Table(header, [row(each) for each in results], "The rules side by side", caption, whole=True)


def _remarks(results: Sequence[RuleResult]) -> list[Sentence]:
    """What the rules have to say, once for all that say the same."""
    names: dict[str, list[str]] = {}
    for each in results:
        if each.note:
            names.setdefault(each.note, []).append(each.name.removesuffix(" (not met)"))
    lines = [f"{phrases.listed(rules, most=10)}: {note}" for note, rules in names.items()]
    return [Sentence("\n".join(lines), "info")] if lines else []
