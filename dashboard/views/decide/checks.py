"""What the Decide page folds away: stability, another prevalence, and gains and lift."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Bar, Block, Drawn, Grid, Number, Sentence, Settled, Switch, Table
from dashboard.display.charts.curves import Curves
from dashboard.display.findings import finding_blocks
from dashboard.display.formatting import total_name, total_sign, total_text
from dashboard.display.thresholds import threshold_text
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.rules import ranking_at, result_of, stability_findings, stability_of
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.common.track import curves_of
from dashboard.views.decide import charts
from dashboard.views.decide.rule_table import RATES, rule_name
from metrics import counts as rates
from metrics.counts import Counts
from metrics.gains import Gains, gains
from metrics.money import total_cost
from metrics.ranking import Ranking, average_precision, break_even, roc_auc
from metrics.rules import Rule, choose

PREVALENCE = Option("production_prevalence", 0.0)
"""As a share; 0 stands for a tenth of the file's."""
USUAL_PERCENTS = (0.1, 1, 10)
TABLE_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)


@dataclass(frozen=True)
class CountsMetric:
    name: str
    of: Callable[[Counts], float]
    text: Callable[[float], str] = formatting.number


def _measures(evaluation: Evaluation, rule: Rule) -> list[CountsMetric]:
    """The one that says most about the rule comes first."""
    found = {key: CountsMetric(key.capitalize(), rate) for key, rate in RATES.items()}
    if rule.kind == "fbeta":
        found["fbeta"] = CountsMetric(f"F{rule.numbers[0]:g}", partial(rates.fbeta, beta=rule.numbers[0]))
    if rule.kind == "youden":
        found["youden"] = CountsMetric("Youden's J", rates.youden)
    found["flagged"] = CountsMetric("Share flagged", rates.flag_rate, partial(formatting.percent, decimals=1))
    if prices := evaluation.settings.prices:
        found["cost"] = CountsMetric(
            total_name(prices),
            lambda counts: total_sign(prices) * total_cost(counts, prices),
            partial(formatting.money, currency=evaluation.settings.wording.currency),
        )
    return [found[key] for key in sorted(found, key=lambda key: key != rule.kind)]


def _range_ends(low: float, high: float) -> tuple[str, str]:
    """Three digits, or as many as tell the two apart."""
    texts = ((f"{low:.{digits}g}", f"{high:.{digits}g}") for digits in range(3, 18))
    first, second = next((pair for pair in texts if pair[0] != pair[1]), (str(low), str(high)))
    return _threshold_word(float(first)), _threshold_word(float(second))


def _threshold_word(value: float) -> str:
    return formatting.exact(value) if math.isfinite(value) else formatting.number(value)


def steadiness(evaluation: Evaluation, rule: Rule, progress: Progress) -> list[Block]:
    try:
        result = stability_of(evaluation, rule, progress=progress)
    except InputError as error:
        return [Sentence(str(error), "info")]
    outcome, measures = result_of(evaluation, rule), _measures(evaluation, rule)
    counts = evaluation.ranking.counts_at(outcome.threshold)
    rows = [[each.name, each.text(each.of(counts)), each.text(result.expected(each.of))] for each in measures]
    name, (low, high) = (
        rule_name(rule, evaluation.settings.prices),
        _range_ends(result.low, result.high),
    )
    where = f"is {low}" if low == high else f"lies between {low} and {high}"
    measure, here, expected = next(
        row
        for row, each in zip(rows, measures, strict=True)
        if not math.isnan(each.of(counts) + result.expected(each.of))
    )
    said = Sentence(
        f"{name}: in 9 resamples of 10 the threshold {where}. "
        f"{measure} is {here} on these rows; on new data, expect about {expected}."
    )
    caption = (
        f"The rule chose afresh on each of {len(result.judged)} resamples, and was judged on the rows that "
        "it had not seen. This assumes new data like this file, and as many rows."
    )
    shown: list[Drawn] = [Table(["", "On these rows", "On new data"], rows, "What to expect", caption)]
    if len(finite := result.thresholds[np.isfinite(result.thresholds)]):
        shown.insert(0, charts.spread_chart(finite, result.low, result.high, outcome.threshold))
    return [said, *finding_blocks(stability_findings(evaluation, rule, result)), Grid(shown, least=320)]


def _ranking_texts(ranking: Ranking, rule: Rule) -> list[str]:
    chosen = choose(ranking, rule).threshold
    return [
        *map(formatting.number, (break_even(ranking).value, average_precision(ranking), roc_auc(ranking))),
        threshold_text(ranking, chosen) if math.isfinite(chosen) else formatting.number(chosen),
    ]


@cached
def _both_rankings(evaluation: Evaluation, share: float, rule: Rule) -> tuple[Curves, list[str], list[str]]:
    here, there = evaluation.ranking, ranking_at(evaluation, share)
    return Curves.of(there), _ranking_texts(here, rule), _ranking_texts(there, rule)


def _set_prevalence(settings: Settings, percent: float | None) -> Settings:
    if percent is not None and not 1e-9 <= percent < 100:
        raise InputError("The share of positives must be above 0% and below 100%.")
    return settings.set(PREVALENCE, (percent or 0.0) / 100)


def what_if(evaluation: Evaluation, rule: Rule) -> list[Block]:
    now = evaluation.counts
    if not now.positives or not now.negatives:
        return [Sentence("Trying another share of positives needs rows of both classes.", "info")]
    share = evaluation.settings.get(PREVALENCE) or float(f"{rates.prevalence(now) / 10:.2g}")
    then = ranking_at(evaluation, share).counts_at(evaluation.threshold)
    curves, *whole = _both_rankings(evaluation, share, rule)
    prices = evaluation.settings.prices
    ours, theirs = charts.share_text(rates.prevalence(now)), charts.share_text(share)

    names = ("Break-even point", "Average precision", "ROC AUC", "The rule's threshold")
    rows = [
        [key.capitalize(), formatting.number(of(now)), formatting.number(of(then))]
        for key, of in RATES.items()
    ]
    if prices:
        totals = (total_text(counts, prices, evaluation.settings.wording.currency) for counts in (now, then))
        rows.append([total_name(prices), *totals])
    rows += map(list, zip(names, *whole, strict=True))
    at = threshold_shown(evaluation)
    caption = (
        f"For as many rows, at a threshold of {at}, if each class keeps its scores. "
        f"The rule is “{rule_name(rule, prices)}”."
    )
    table = Table(["", "This file", f"At {theirs}"], rows, "What changes", caption)

    if now.flagged:
        before, after = (formatting.percent(rates.precision(counts)) for counts in (now, then))
        text = f"With {theirs} positives in place of {ours}, precision goes from {before} to {after}."
    else:
        text = (
            f"With {theirs} positives in place of {ours}, the BEP goes from {whole[0][0]} to {whole[1][0]}."
        )
    sentence = Sentence(f"{text} Recall stays the same.")
    box = Number("Positives in production, in %", round(100 * share, 12), _set_prevalence)
    drawn = charts.what_if_charts(curves_of(evaluation), curves, now, then)
    usual = Switch("Or try", {each: f"{each:g}%" for each in USUAL_PERCENTS}, box.value, _set_prevalence)
    return [Bar([box, usual]), Settled([sentence, Grid([*drawn, table], least=260)])]


@cached
def _gains(evaluation: Evaluation) -> tuple[Gains, Gains]:
    """For the charts, denser where lift changes fastest; and for the table."""
    ranking = evaluation.ranking
    shares = np.union1d(np.geomspace(0.001, 0.1, 80), np.linspace(0.1, 1, 181))
    return gains(ranking, shares), gains(ranking, TABLE_SHARES)


def lift(evaluation: Evaluation) -> list[Block]:
    counts = evaluation.counts
    if not counts.positives:
        return [Sentence(f"Gains and lift are undefined: {rates.NO_POSITIVES}.", "info")]
    curve, steps = _gains(evaluation)
    rows = [
        [formatting.percent(share), formatting.percent(found), f"{times:.1f}×"]
        for share, found, times in zip(*steps, strict=True)
    ]
    caption = "Part of a run of tied scores is credited with its part of the run's positives."
    table = Table(["Top", "Positives found", "Lift"], rows, "Down the ranking", caption)
    tenth = TABLE_SHARES.index(0.1)
    return [
        Sentence(
            f"The top 10% of the rows hold {formatting.percent(steps.found[tenth])} of the positives: "
            f"{steps.lift[tenth]:.1f} times what a random pick would."
        ),
        Grid([*charts.gains_charts(curve, counts), table], least=260),
    ]
