"""A table and a chart that compare all the threshold rules."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Grid, Sentence, Table
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import cost_summary
from dashboard.evaluation.rules import RuleResult, available_rules, rule_description, try_rule
from dashboard.evaluation.thresholds import displayed_threshold, flags_alone_note
from dashboard.evaluation.verdicts import sentences
from dashboard.tasks.common.threshold_slider import curves_of
from dashboard.views.decide.charts import rules_chart
from dashboard.views.decide.goals import apply_button, confidence_level, is_in_use
from metrics import counts as rates
from metrics.counts import Counts

MARKER_WIDTH = 0.03
RATES = {"precision": rates.precision, "recall": rates.recall, "f1": rates.f1}


def rule_blocks(evaluation: Evaluation) -> list[Block]:
    results = [
        try_rule(evaluation, rule, confidence_level(evaluation)) for rule in available_rules(evaluation)
    ]
    return [_table(evaluation, results), *_notes(results), *_chart(evaluation, results)]


def _chart(evaluation: Evaluation, results: Sequence[RuleResult]) -> list[Block]:
    if not (curves := curves_of(evaluation)).pr:
        return []
    points = _group_by_point(results)
    rows = [
        [str(number), "; ".join(result.label for result in group)]
        for number, group in enumerate(points.values(), 1)
    ]
    caption = "Rules with nearly the same result share a point."
    legend = Table(["Point", "Rule"], rows, "From highest threshold to lowest", caption, (0, 1))
    return [Grid([rules_chart(curves, list(points)), legend])]


def _group_by_point(results: Sequence[RuleResult]) -> dict[Counts, list[RuleResult]]:
    """Group the rules by their point on the PR curve, merging points whose markers would overlap."""

    def position(counts: Counts) -> tuple[float, float]:
        return rates.recall(counts), rates.precision(counts)

    points: dict[Counts, list[RuleResult]] = {}
    defined = [(result.evaluation.counts, result) for result in results if result.evaluation]
    for counts, result in sorted(defined, key=lambda pair: pair[0].flagged):
        if counts.flagged:
            nearby = (
                point for point in points if math.dist(position(point), position(counts)) < MARKER_WIDTH
            )
            points.setdefault(next(nearby, counts), []).append(result)
    return points


def _table(evaluation: Evaluation, results: Sequence[RuleResult]) -> Table:
    costs = cost_summary(evaluation)
    header = [
        "Rule",
        "",
        "Threshold",
        "Flagged",
        *map(str.capitalize, RATES),
        *([costs.name] if costs else []),
    ]

    def row(result: RuleResult) -> list[str | Cell | Button]:
        trial, in_use = result.evaluation, is_in_use(evaluation, result)
        name = Cell(result.label, in_use, hint=rule_description(result.rule))
        if trial is None:
            return [name, "", *("–" for _ in header[2:])]
        texts = [displayed_threshold(trial), formatting.count(trial.counts.flagged)]
        texts += (formatting.number(rate(trial.counts)) for rate in RATES.values())
        if costs and (trial_costs := cost_summary(trial)):
            texts.append(trial_costs.format_total(trial_costs.total(trial.threshold)))
        action = Cell("✓ In use", True) if in_use else apply_button(evaluation, result, "Use")
        return [name, action, *(Cell(text, in_use) for text in texts)]

    if evaluation.predictions.validation is None:
        caption = "Each threshold is tuned and evaluated on the same data."
    else:
        caption = "Each threshold is tuned on the validation set and evaluated on the test set."
    caption = sentences(caption, flags_alone_note(evaluation))
    return Table(header, [row(result) for result in results], "Threshold rules", caption, full_height=True)


def _notes(results: Sequence[RuleResult]) -> list[Sentence]:
    """List each distinct note once, after the names of the rules that it applies to."""
    names_by_note: dict[str, list[str]] = {}
    for result in results:
        if result.note:
            names_by_note.setdefault(result.note, []).append(result.name)
    lines = [f"{phrases.listed(names, 10)}: {note}" for note, names in names_by_note.items()]
    return [Sentence("\n".join(lines), "info")] if lines else []
