"""The threshold rules side by side, in words, with the boxes that adjust them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Apply,
    Bar,
    Block,
    Button,
    Cell,
    Fold,
    Grid,
    Number,
    Sentence,
    Table,
    TextBox,
)
from dashboard.display.formatting import total_name, total_sign, total_text
from dashboard.display.thresholds import threshold_text
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.rules import (
    ADJUSTABLE,
    BETA,
    LIMIT,
    PRECISION_FLOOR,
    RECALL_FLOOR,
    RuleResult,
    adjusted_rule,
    adopted_rule,
    result_of,
    rules_on_offer,
    with_adjusted,
)
from dashboard.settings import Option, Settings
from dashboard.settings.typed import without_thousands
from dashboard.tasks.common.track import curves_of
from dashboard.views.decide.charts import rules_chart
from metrics import counts as rates
from metrics.counts import Counts
from metrics.money import Prices
from metrics.rules import Rule

RULES = {
    "cost": ("Lowest cost", "The least cost, or the most gain, at your prices"),
    "bep": ("Break-even point", "Flags as many rows as are positive, so precision equals recall"),
    "f1": ("Best F1", "Precision and recall matter equally"),
    "fbeta": ("Best F{number}", "Recall matters {number} times as much as precision"),
    "youden": ("Youden's J", "The largest gap between recall and the false positive rate"),
    "knee": ("Knee of the PR curve", "Past it, precision falls faster than over the curve as a whole"),
    "precision": ("Precision at least {percent}%", "The most recall that keeps this precision"),
    "recall": ("Recall at least {percent}%", "The most precision that keeps this recall"),
    "top": ("At most {rows} flagged", "The highest scores that fit; a tie is never split"),
    "share": ("At most {percent}% flagged", "The highest scores that fit; a tie is never split"),
}
"""By kind of rule: its name, and what it looks for."""
MARKER_WIDTH = 0.03
RATES = {"precision": rates.precision, "recall": rates.recall, "f1": rates.f1}


def _worded(rule: Rule, template: str) -> str:
    number = rule.numbers[0] if rule.numbers else 0
    return template.format(
        number=f"{number:g}", percent=f"{100 * number:.10g}", rows=formatting.count(number)
    )


def rule_name(rule: Rule, prices: Prices | None) -> str:
    if rule.kind == "cost" and Prices(*rule.numbers) != prices:
        return "Lowest cost at earlier prices"
    if rule.kind == "cost" and prices and total_sign(prices) < 0:
        return "Highest gain"
    return _worded(rule, RULES[rule.kind][0])


def result_name(result: RuleResult, prices: Prices | None) -> str:
    name = rule_name(result.rule, prices)
    return name if result.met or result.counts is None else f"{name} (not met)"


def set_threshold(evaluation: Evaluation, settings: Settings, value: float | str) -> Settings:
    """Sets a number or a rule. The costs on show stay, though they came with the rule that it replaces."""
    return evaluation.set_threshold(
        replace(settings, costs=settings.costs or evaluation.settings.costs), value
    )


def adopt(evaluation: Evaluation, rule: Rule, label: str) -> Button:
    hint = f"Use the rule {rule} for this model, on every page"
    return Button(label, partial(set_threshold, evaluation, value=str(rule)), hint)


def rule_blocks(evaluation: Evaluation) -> list[Block]:
    adopted = adopted_rule(evaluation)
    results = [result_of(evaluation, r) for r in rules_on_offer(evaluation.settings, adopted)]
    prices = evaluation.settings.prices

    def on_the_curve() -> list[Block]:
        curves = curves_of(evaluation)
        if not curves.pr:
            return [Sentence(f"There is no curve: {rates.NO_POSITIVES}.", "info")]
        points = _points(results)
        key = [
            [str(number), "; ".join(result_name(each, prices) for each in near)]
            for number, near in enumerate(points.values(), 1)
        ]
        table = Table(
            ["Point", "Rule"], key, "From strict to lenient", "Rules that nearly agree share a point.", (0, 1)
        )
        return [Grid([rules_chart(curves, list(points)), table])]

    return [
        _table(evaluation, results),
        *_remarks([each for each in results if each.rule != adopted], prices),
        _adjusters(evaluation.settings, adopted),
        Fold("Where the rules fall on the curve", on_the_curve),
    ]


def _points(results: Sequence[RuleResult]) -> dict[Counts, list[RuleResult]]:
    """The rules by where they fall on the curve; one whose marker would hide another's joins it."""

    def place(counts: Counts) -> tuple[float, float]:
        return rates.recall(counts), rates.precision(counts)

    points: dict[Counts, list[RuleResult]] = {}
    flagging = [(each.counts, each) for each in results if each.counts and each.counts.flagged]
    for counts, result in sorted(flagging, key=lambda pair: pair[0].flagged):
        near = (point for point in points if math.dist(place(point), place(counts)) < MARKER_WIDTH)
        points.setdefault(next(near, counts), []).append(result)
    return points


def _table(evaluation: Evaluation, results: Sequence[RuleResult]) -> Table:
    ranking, prices = evaluation.ranking, evaluation.settings.prices
    adopted = adopted_rule(evaluation)
    header = [
        "Rule",
        "",
        "Threshold",
        "Flagged",
        *map(str.capitalize, RATES),
        *([total_name(prices)] if prices else []),
    ]

    def row(result: RuleResult) -> list[str | Cell | Button]:
        rule, counts, in_use = result.rule, result.counts, result.rule == adopted
        name = result_name(result, prices)
        first = Cell(name, in_use, hint=_worded(rule, RULES[rule.kind][1]))
        if counts is None:
            return [first, "", *["–"] * (len(header) - 2)]
        texts = [
            threshold_text(ranking, result.threshold),
            formatting.count(counts.flagged),
            *(formatting.number(measure(counts)) for measure in RATES.values()),
            *([total_text(counts, prices, evaluation.settings.wording.currency)] if prices else []),
        ]
        action = Cell("✓ In use", True) if in_use else adopt(evaluation, rule, "Use")
        return [first, action, *(Cell(text, in_use) for text in texts)]

    caption = "Each rule tries every distinct score. One in use is applied afresh when the rows change."
    return Table(header, [row(each) for each in results], "The rules side by side", caption, whole=True)


def _remarks(results: Sequence[RuleResult], prices: Prices | None) -> list[Sentence]:
    """What the rules have to say, once for all that say the same."""
    names: dict[str, list[str]] = {}
    for each in results:
        if each.note:
            names.setdefault(each.note, []).append(rule_name(each.rule, prices))
    lines = [f"{phrases.listed(rules, most=10)}: {note}" for note, rules in names.items()]
    return [Sentence("\n".join(lines), "info")] if lines else []


def _adjusters(settings: Settings, adopted: Rule | None) -> Bar:
    now = {option: adjusted_rule(option, settings, adopted) for option in ADJUSTABLE}

    def applying(option: Option[str], written: Callable[..., str], remedy: str) -> Apply:
        def apply(settings: Settings, value: float | str | None) -> Settings:
            text = option.default if value in (None, "") else written(value)
            try:
                return with_adjusted(settings, option, now[option], text)
            except InputError:
                raise InputError(remedy) from None

        return apply

    def floor(word: str, option: Option[str]) -> Number:
        remedy = f"A floor on {word} must be from 0 to 100."
        apply = applying(option, lambda percent: f"{word}:{percent / 100:.10g}", remedy)
        return Number(f"Least {word}, in %", round(100 * now[option].numbers[0], 8), apply)

    set_beta = applying(BETA, "fbeta:{:.10g}".format, "Beta must be above 0. Try 0.5 or 2.")
    hint = "Above 1 favours recall, and below 1 favours precision."
    beta = Number("Beta of the F-score", now[BETA].numbers[0], set_beta, hint=hint)

    refusal = "'Flag at most' takes a whole number of rows, such as 1000, or a share, such as 5%."
    set_limit = applying(LIMIT, lambda text: f"top:{without_thousands(text)}", refusal)
    hint = "A number of rows, such as 100, or a share, such as 5%. Weighted rows count by weight."
    limit = TextBox("Flag at most", str(now[LIMIT]).partition(":")[2].strip(), set_limit, hint=hint)
    return Bar([beta, floor("precision", PRECISION_FLOOR), floor("recall", RECALL_FLOOR), limit])
