"""Sensitivity of the decision to the sample, the costs and the prevalence; and the gains and lift curves."""

import math
from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Grid,
    HtmlBlock,
    Number,
    Sentence,
    Switch,
    Table,
    Toolbar,
    UpdatedOnRelease,
)
from dashboard.display.charts.curves import Curves
from dashboard.display.findings import finding_block
from dashboard.errors import InputError, as_input_error
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.money import cost_ledger, cost_summary, effective_costs
from dashboard.evaluation.rules import RuleResult, rule_name
from dashboard.evaluation.thresholds import (
    displayed_threshold,
    flags_alone_note,
    nearest_finite,
    on_validation_set,
    rule_choice,
    threshold_formatter,
)
from dashboard.evaluation.tuning import estimate_out_of_sample
from dashboard.evaluation.verdicts import sentences
from dashboard.findings import Finding
from dashboard.messages import for_page
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.common.threshold_slider import curves_of
from dashboard.views.decide import charts
from dashboard.views.decide.goals import confidence_level
from dashboard.views.decide.rule_table import RATES
from metrics import counts as rates
from metrics.costs import CostCurve, near_optimal_cost_range
from metrics.gains import Gains, gains
from metrics.guarantees import GUARANTEED_RULES
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking, average_precision, break_even, roc_auc
from metrics.rules import Rule, choose, choose_lowest_cost

PREVALENCE = Option("production_prevalence", 0.0)
"""A fraction. The default of 0 selects a tenth of the observed prevalence."""
PRESET_PERCENTS = (0.1, 1, 10)
COST_SLACK = 0.05
"""A threshold is near-optimal if its errors cost at most this fraction more than the minimum."""
GAINS_TABLE_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)


def _format_range(low: float, high: float) -> tuple[str, str]:
    """Format two thresholds with three significant digits, or as many as it takes to distinguish them."""
    candidates = ((f"{low:.{digits}g}", f"{high:.{digits}g}") for digits in range(3, 18))
    first, second = next((pair for pair in candidates if pair[0] != pair[1]), (str(low), str(high)))
    return _format_threshold(float(first)), _format_threshold(float(second))


def _format_threshold(value: float) -> str:
    return formatting.exact(value) if math.isfinite(value) else formatting.number(value)


def to_sample(evaluation: Evaluation, rule: Rule, progress: Progress) -> list[Block]:
    """Show how much the rule's threshold varies across bootstrap resamples, and its expected result."""
    tuner = evaluation.tuning_evaluation
    try:
        bootstrap, estimates = estimate_out_of_sample(tuner, rule, progress)
    except InputError as error:
        return [Sentence(for_page(error.message), "info")]
    rows = [[e.name, e.format(e.in_sample), e.format(e.out_of_sample)] for e in estimates]
    low, high = _format_range(bootstrap.low, bootstrap.high)
    spread = low if low == high else f"between {low} and {high}"
    metric, observed, expected = rows[0]
    scope = "in sample" if tuner is evaluation else "on the validation set"
    blocks: list[Block] = [
        Sentence(
            f"{rule_name(rule, effective_costs(evaluation))}: the threshold is {spread} in 90% of bootstrap "
            f"resamples. {metric} is {observed} {scope}; expect about {expected} on new data."
        )
    ]
    if bootstrap.fraction_met < 0.95 and rule.kind != "bep":
        text = f"The rule is met in only {formatting.percent(bootstrap.fraction_met)} of the resamples."
        blocks.append(finding_block(Finding.warning("rule-often-missed", text, audience="analyst")))
    is_simplified = evaluation.review_from is not None or (
        rule.kind in GUARANTEED_RULES and confidence_level(evaluation)
    )
    caption = sentences(
        f"Out-of-bag estimates from {len(bootstrap.out_of_bag_counts)} bootstrap resamples.",
        "They assume new data of the same size and distribution.",
        "The rule is applied with no confidence level or review band." if is_simplified else "",
    )
    figures: list[HtmlBlock] = [
        Table(["", scope.capitalize(), "On new data"], rows, "Expected performance", caption)
    ]
    if len(finite := bootstrap.thresholds[np.isfinite(bootstrap.thresholds)]):
        chosen = nearest_finite(tuner.ranking, rule_choice(tuner, str(rule)).threshold)
        figures.insert(0, charts.bootstrap_chart(finite, bootstrap.low, bootstrap.high, chosen))
    return [*blocks, Grid(figures, min_width=320)]


def to_costs(evaluation: Evaluation) -> list[Block]:
    """Show the range of false negative costs over which the current threshold stays near-optimal."""
    summary = cost_summary(on_validation_set(evaluation))
    assert summary is not None
    costs, threshold = summary.ledger.costs, displayed_threshold(evaluation)
    if (factors := near_optimal_cost_range(summary.ledger, evaluation.threshold, COST_SLACK)) is None:
        text = (
            f"Threshold {threshold} is not within {COST_SLACK:.0%} of the lowest cost, "
            "whatever a false negative costs."
        )
        return [Sentence(text)]
    fn_cost, fp_cost = costs.fixed.fn - costs.fixed.tp, costs.fixed.fp - costs.fixed.tn
    has_ratio = not costs.columns and fn_cost > 0 and fp_cost > 0
    ratio = fn_cost / fp_cost if has_ratio else 1
    low, high = (f"{float(f'{factor * ratio:.3g}'):,.12g}" for factor in factors)
    span = f"at least {low}" if math.isinf(factors[1]) else f"{low} to {high}"
    scope = "" if evaluation.predictions.validation is None else " on the validation set"
    if has_ratio:
        text = (
            f"Threshold {threshold} is within {COST_SLACK:.0%} of the lowest cost as long as a false "
            f"negative costs {span} times as much as a false positive. Your cost ratio is {ratio:.3g}."
        )
    else:
        text = (
            f"Threshold {threshold} is within {COST_SLACK:.0%} of the lowest cost as long as a false "
            f"negative costs {span} times what you entered."
        )
    return [
        Sentence(text),
        Sentence(f"This compares only the cost of errors{scope}, with no review band.", "caption"),
    ]


@cached_latest
def _ranking_at(evaluation: Evaluation, prevalence: float) -> Ranking:
    with as_input_error():
        return at_prevalence(evaluation.ranking, prevalence)


def _reweighted_ledger(ledger: CostCurve, reweighted: Ranking) -> CostCurve:
    """Scale each class's cost amounts by the same factor as its rows."""
    positive_scale = reweighted.positives / ledger.ranking.positives
    negative_scale = reweighted.negatives / ledger.ranking.negatives
    amounts = {
        name: Ranking(sums.thresholds, sums.tp * positive_scale, sums.fp * negative_scale)
        for name, sums in ledger.amounts.items()
    }
    return CostCurve(reweighted, ledger.costs, amounts)


def _ranking_metrics(ranking: Ranking) -> dict[str, str]:
    return {
        "Break-even point": formatting.number(break_even(ranking).value),
        "Average precision": formatting.number(average_precision(ranking)),
        "ROC AUC": formatting.number(roc_auc(ranking)),
    }


@cached
def _prevalence_shift(
    evaluation: Evaluation, prevalence: float
) -> tuple[Curves, dict[str, str], dict[str, str]]:
    """Return the curves at the new prevalence, and the ranking metrics before and after the shift."""
    reweighted = _ranking_at(evaluation, prevalence)
    return Curves.of(reweighted), _ranking_metrics(evaluation.ranking), _ranking_metrics(reweighted)


@cached
def _choice_at(tuner: Evaluation, prevalence: float, rule: Rule) -> float:
    reweighted = _ranking_at(tuner, prevalence)
    if rule.costs:
        return choose_lowest_cost(_reweighted_ledger(cost_ledger(tuner, rule.costs), reweighted)).threshold
    return choose(reweighted, rule).threshold


def _recommended_thresholds(result: RuleResult, prevalence: float) -> list[str]:
    """Return the recommended threshold, and what the same rule would choose at the new prevalence.

    Return nothing if reweighted rows cannot repeat the choice: a guarantee needs unweighted rows, an expected
    cost needs probabilities for that prevalence, and a priced review band is tuned with the threshold.
    """
    best, rule = result.evaluation, result.rule
    if best is None or result.confidence or rule.kind == "expected":
        return []
    tuner = best.tuning_evaluation
    if (rule.costs and best.settings.review_cost is not None) or not (
        tuner.ranking.positives and tuner.ranking.negatives
    ):
        return []
    shifted = _choice_at(tuner, prevalence, rule)
    write = threshold_formatter(best) if math.isfinite(shifted) else formatting.number
    return [displayed_threshold(best), write(shifted)]


def _set_prevalence(settings: Settings, percent: float | None) -> Settings:
    if percent is not None and not 1e-9 <= percent < 100:
        raise InputError("The prevalence must be above 0% and below 100%.")
    return settings.set(PREVALENCE, (percent or 0.0) / 100)


def to_prevalence(evaluation: Evaluation, result: RuleResult) -> list[Block]:
    """Show the results with the classes reweighted to a different prevalence."""
    counts = evaluation.counts
    if not counts.positives or not counts.negatives:
        return [Sentence("Simulating a different prevalence requires rows of both classes.", "info")]
    prevalence = evaluation.settings.get(PREVALENCE) or float(f"{rates.prevalence(counts) / 10:.2g}")
    reweighted = _ranking_at(evaluation, prevalence)
    new_counts = reweighted.counts_at(evaluation.threshold)
    new_curves, before, after = _prevalence_shift(evaluation, prevalence)
    old_percent, new_percent = map(charts.format_prevalence, (rates.prevalence(counts), prevalence))

    rows = [
        [key.capitalize(), formatting.number(rate(counts)), formatting.number(rate(new_counts))]
        for key, rate in RATES.items()
    ]
    if costs := cost_summary(evaluation):
        summaries = (costs, replace(costs, ledger=_reweighted_ledger(costs.ledger, reweighted)))
        rows.append(
            [costs.name, *(costs.format_total(part.total(evaluation.threshold)) for part in summaries)]
        )
    rows += [[name, before[name], after[name]] for name in before]
    if thresholds := _recommended_thresholds(result, prevalence):
        rows.append([f"Recommended threshold ({result.name})", *thresholds])
    caption = sentences(
        f"At the current threshold ({displayed_threshold(evaluation)}).",
        "The number of rows and each class's score distribution are unchanged.",
        flags_alone_note(evaluation),
    )
    table = Table(["", "This data", f"At {new_percent}"], rows, "Effect of prevalence", caption)

    if counts.flagged:
        metric = "precision"
        old_value, new_value = (formatting.percent(rates.precision(c)) for c in (counts, new_counts))
    else:
        metric, old_value, new_value = "the BEP", before["Break-even point"], after["Break-even point"]
    change = f"stays at {old_value}" if old_value == new_value else f"changes from {old_value} to {new_value}"
    sentence = Sentence(
        f"At a prevalence of {new_percent} instead of {old_percent}, {metric} {change}. "
        "Recall stays the same."
    )
    box = Number("Prevalence in production (%)", round(100 * prevalence, 12), _set_prevalence)
    presets = Switch(
        "Presets", {percent: f"{percent:g}%" for percent in PRESET_PERCENTS}, box.value, _set_prevalence
    )
    figures = charts.prevalence_charts(curves_of(evaluation), new_curves, counts, new_counts)
    return [Toolbar([box, presets]), UpdatedOnRelease([sentence, Grid([*figures, table], min_width=260)])]


@cached
def _gains(evaluation: Evaluation) -> tuple[Gains, Gains]:
    """Return the gains for the charts, and those for the table."""
    # Lift changes fastest among the top scores, so the points are denser there.
    shares = np.union1d(np.geomspace(0.001, 0.1, 80), np.linspace(0.1, 1, 181))
    return gains(evaluation.ranking, shares), gains(evaluation.ranking, GAINS_TABLE_SHARES)


def gains_and_lift(evaluation: Evaluation) -> list[Block]:
    counts = evaluation.counts
    if not counts.positives:
        return [Sentence(f"Gains and lift are undefined: {rates.NO_POSITIVES}.", "info")]
    curve, steps = _gains(evaluation)
    rows = [
        [formatting.percent(share), formatting.percent(recall), f"{lift:.1f}×"]
        for share, recall, lift in zip(*steps, strict=True)
    ]
    caption = "Values are interpolated linearly within tied scores."
    table = Table(["Top", "Positives captured", "Lift"], rows, "Gains table", caption)
    top_decile = GAINS_TABLE_SHARES.index(0.1)
    return [
        Sentence(
            f"The top 10% of rows by score contain {formatting.percent(steps.recall[top_decile])} of the "
            f"positives, a lift of {steps.lift[top_decile]:.1f} over random selection."
        ),
        Grid([*charts.gains_charts(curve, counts), table], min_width=260),
    ]
