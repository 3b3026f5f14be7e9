"""What the Decide page folds away: stability, other costs, another prevalence, and gains and lift."""

import math

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Bar, Block, Drawn, Grid, Number, Sentence, Settled, Switch, Table
from dashboard.display.charts.curves import Curves
from dashboard.display.findings import finding_blocks
from dashboard.display.thresholds import threshold_text
from dashboard.errors import InputError, shown_to_the_user
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.money import bill_of, costs_of, ledger_of
from dashboard.evaluation.rules import rule_name
from dashboard.evaluation.thresholds import choice_of, nearest_finite, on_tuning_rows, threshold_shown
from dashboard.evaluation.tuning import on_new_rows
from dashboard.findings import Finding
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.common.track import curves_of
from dashboard.views.decide import charts
from dashboard.views.decide.rule_table import RATES
from metrics import counts as rates
from metrics.costs import Ledger, steady_range
from metrics.gains import Gains, gains
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking, average_precision, break_even, roc_auc
from metrics.rules import Rule, cheapest, choose

PREVALENCE = Option("production_prevalence", 0.0)
"""As a share; 0 stands for a tenth of the file's."""
USUAL_PERCENTS = (0.1, 1, 10)
NEAR = 0.05
TABLE_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)


def _range_ends(low: float, high: float) -> tuple[str, str]:
    """Three digits, or as many as tell the two apart."""
    texts = ((f"{low:.{digits}g}", f"{high:.{digits}g}") for digits in range(3, 18))
    first, second = next((pair for pair in texts if pair[0] != pair[1]), (str(low), str(high)))
    return _threshold_word(float(first)), _threshold_word(float(second))


def _threshold_word(value: float) -> str:
    return formatting.exact(value) if math.isfinite(value) else formatting.number(value)


def steadiness(evaluation: Evaluation, rule: Rule, progress: Progress) -> list[Block]:
    tuner = evaluation.tuner
    try:
        result, measures = on_new_rows(tuner, rule, progress)
    except InputError as error:
        return [Sentence(str(error), "info")]
    rows = [[each.name, each.text(each.here), each.text(each.expected)] for each in measures]
    low, high = _range_ends(result.low, result.high)
    where = f"is {low}" if low == high else f"lies between {low} and {high}"
    measure, here, expected = rows[0]
    said = Sentence(
        f"{rule_name(rule, costs_of(evaluation))}: in 9 resamples of 10 the threshold {where}. "
        f"{measure} is {here} on the rows that chose it; on new data, expect about {expected}."
    )
    caption = (
        f"The rule chose afresh, with no guarantee and no band, on each of {len(result.judged)} resamples. "
        "It was judged on the rows that it had not seen. This assumes as many new rows, like these."
    )
    shown: list[Drawn] = [Table(["", "On these rows", "On new data"], rows, "What to expect", caption)]
    if len(finite := result.thresholds[np.isfinite(result.thresholds)]):
        chosen = nearest_finite(tuner.ranking, choice_of(tuner, str(rule)).threshold)
        shown.insert(0, charts.spread_chart(finite, result.low, result.high, chosen))
    text = f"The rule is met in only {formatting.percent(result.met)} of the resamples."
    missed = [Finding.warning("rule-often-missed", text, audience="analyst")]
    return [
        said,
        *finding_blocks(missed if result.met < 0.95 and rule.kind != "bep" else []),
        Grid(shown, least=320),
    ]


def other_costs(evaluation: Evaluation) -> list[Block]:
    """Over which costs of a miss the threshold in use stays near the best, on the rows that choose."""
    bill = bill_of(on_tuning_rows(evaluation))
    assert bill is not None
    costs, near = bill.ledger.costs, f"A threshold of {threshold_shown(evaluation)}"
    if (found := steady_range(bill.ledger, evaluation.threshold, NEAR)) is None:
        return [Sentence(f"{near} is not within {NEAR:.0%} of the best, whatever a miss costs.")]
    miss, alarm = costs.fixed.fn - costs.fixed.tp, costs.fixed.fp - costs.fixed.tn
    as_ratio = not costs.columns and miss > 0 < alarm
    times, what = (miss / alarm, "as much as a false alarm") if as_ratio else (1, "what you entered")
    low, high = (f"{float(f'{each * times:.3g}'):,.12g}" for each in found)
    span = f"at least {low}" if math.isinf(found[1]) else f"from {low} to {high}"
    text = f"{near} stays within {NEAR:.0%} of the best while a miss costs {span} times {what}."
    yours = f" You entered {miss / alarm:.3g} times." if as_ratio else ""
    caption = "What is compared is the cost of the mistakes, with no review band."
    return [Sentence(text + yours), Sentence(caption, "caption")]


@cached_latest
def _ranking_at(evaluation: Evaluation, prevalence: float) -> Ranking:
    with shown_to_the_user():
        return at_prevalence(evaluation.ranking, prevalence)


def _ledger_at(ledger: Ledger, there: Ranking) -> Ledger:
    """Each class's amounts grow or shrink with its rows."""
    up, down = there.positives / ledger.rows.positives, there.negatives / ledger.rows.negatives
    sums = {
        name: Ranking(each.thresholds, each.tp * up, each.fp * down) for name, each in ledger.amounts.items()
    }
    return Ledger(there, ledger.costs, sums)


def _ranking_texts(ranking: Ranking, chosen: float) -> list[str]:
    return [
        *map(formatting.number, (break_even(ranking).value, average_precision(ranking), roc_auc(ranking))),
        threshold_text(ranking, chosen) if math.isfinite(chosen) else formatting.number(chosen),
    ]


@cached
def _both_rankings(evaluation: Evaluation, share: float, rule: Rule) -> tuple[Curves, list[str], list[str]]:
    here, there = evaluation.ranking, _ranking_at(evaluation, share)
    moved = (
        cheapest(_ledger_at(ledger_of(evaluation, rule.costs), there)) if rule.costs else choose(there, rule)
    )
    now = choice_of(evaluation, str(rule))
    return Curves.of(there), _ranking_texts(here, now.threshold), _ranking_texts(there, moved.threshold)


def _set_prevalence(settings: Settings, percent: float | None) -> Settings:
    if percent is not None and not 1e-9 <= percent < 100:
        raise InputError("The share of positives must be above 0% and below 100%.")
    return settings.set(PREVALENCE, (percent or 0.0) / 100)


def what_if(evaluation: Evaluation, rule: Rule) -> list[Block]:
    now = evaluation.counts
    if not now.positives or not now.negatives:
        return [Sentence("Trying another share of positives needs rows of both classes.", "info")]
    share = evaluation.settings.get(PREVALENCE) or float(f"{rates.prevalence(now) / 10:.2g}")
    then = (there := _ranking_at(evaluation, share)).counts_at(evaluation.threshold)
    curves, *whole = _both_rankings(evaluation, share, rule)
    ours, theirs = charts.share_text(rates.prevalence(now)), charts.share_text(share)

    names = ("Break-even point", "Average precision", "ROC AUC", "The rule's threshold")
    rows = [
        [key.capitalize(), formatting.number(of(now)), formatting.number(of(then))]
        for key, of in RATES.items()
    ]
    if bill := bill_of(evaluation):
        ledgers = (bill.ledger, _ledger_at(bill.ledger, there))
        rows.append([bill.name, *(bill.text(each.total(evaluation.threshold)) for each in ledgers)])
    rows += map(list, zip(names, *whole, strict=True))
    at = threshold_shown(evaluation)
    caption = (
        f"For as many rows, at a threshold of {at} with no band, if each class keeps its scores. "
        f"The rule is “{rule_name(rule, costs_of(evaluation))}”."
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
