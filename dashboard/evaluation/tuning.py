"""Which rows chose the threshold, and how much that flatters a result on the same rows."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.errors import InputError, shown_to_the_user
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.money import Bill, amounts_of, costs_of, ledger_of
from dashboard.evaluation.rules import LABEL_FREE, bare_rule, rule_in_use, rule_name, tuned_afresh
from dashboard.evaluation.thresholds import choice_of, threshold_shown
from dashboard.findings import Finding, Remedy
from dashboard.intake import passing, tuning_offer
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent, step_of
from dashboard.settings import ChosenOn, Filter, read_rule
from metrics import counts as rates
from metrics.counts import Counts
from metrics.money import total_cost
from metrics.rules import Rule
from metrics.stability import RESAMPLES, Stability, stability

_FEWEST_RESAMPLES, _BUDGET = 30, 20_000_000
"""Rows with weights or units are drawn one by one, so with many there are fewer resamples."""
offered_rows: Callable[[Predictions], Filter | None] = cached(tuning_offer)


@cached
def _fingerprint(predictions: Predictions) -> str:
    """Of the first source's truth, which adding a model leaves as it is."""
    table, digest = predictions.table, hashlib.sha256()
    for name in predictions.roles.truth or ():
        digest.update(
            table.columns[name].labels().codes[: table.origins[0].rows if table.origins else None].tobytes()
        )
    return digest.hexdigest()[:12]


def rows_that_choose(evaluation: Evaluation) -> ChosenOn:
    """Those that a rule would be worked out on now."""
    predictions, settings = evaluation.predictions, evaluation.settings
    table, size = predictions.table, evaluation.tuner.predictions.size
    if table.tuning:
        return ChosenOn(table.tuning.values[0], "", (), size)
    filters = (settings.tune_on,) if settings.tune_on else settings.filters
    return ChosenOn(table.name, _fingerprint(predictions), filters, size)


def chosen_on(evaluation: Evaluation) -> ChosenOn | None:
    """Those that chose the threshold in use, if a rule did."""
    if bare_rule(evaluation):
        return rows_that_choose(evaluation)
    return evaluation.decision.rows if evaluation.decision else None


def shows_tuning_rows(evaluation: Evaluation) -> bool:
    """A validation set that only the default set aside is reported once it has chosen a threshold."""
    predictions = evaluation.predictions
    if predictions.default_rows and predictions.default_rows.tune_on:
        return rule_in_use(evaluation)[0] is not None or tuned_afresh(evaluation)
    return predictions.tuning is not None


def tuned_on_shared_cases(evaluation: Evaluation) -> Iterator[Finding]:
    """Warn of the cases that the default validation set shares with the test set, once it is tuned on."""
    predictions = evaluation.predictions
    shared = predictions.tuning.finding("ids-on-both-sides") if predictions.tuning is not None else None
    if shared and shared not in predictions.findings and shows_tuning_rows(evaluation):
        yield shared


def how_chosen(evaluation: Evaluation) -> str:
    (rule, confidence), rows = rule_in_use(evaluation), chosen_on(evaluation)
    if rule is None and tuned_afresh(evaluation):
        return f"The break-even point, by default, on {rows_that_choose(evaluation).in_words()}."
    if rule is None:
        return "The default; nobody chose it." if evaluation.chosen_threshold is None else "Set by hand."
    if bare_rule(evaluation) and not choice_of(evaluation.tuner, str(rule), confidence).met:
        return f"{rule_name(rule, costs_of(evaluation), confidence)}, which is not met."
    return f"{rule_name(rule, costs_of(evaluation), confidence)}{f', on {rows.in_words()}' if rows else ''}."


@dataclass(frozen=True)
class Measure:
    name: str
    here: float
    expected: float
    text: Callable[[float], str] = formatting.number
    lower_is_better: bool = False


@cached
def _resampled(evaluation: Evaluation, rule: Rule, *, progress: Progress) -> tuple[Stability, float]:
    """Costs by row are weights on the mistakes. With those comes the total that no threshold can avoid."""
    predictions, weight, unavoidable = evaluation.predictions, evaluation.predictions.weight, 0.0
    if rule.costs and rule.costs.columns:
        flagged, passed = rule.costs.of_rows(predictions.truth, amounts_of(evaluation, rule.costs))
        right, wrong = np.where(predictions.truth, (flagged, passed), (passed, flagged))
        if (wrong < right).any():
            raise InputError("For some rows a mistake pays better than being right, so there is no estimate.")
        unavoidable = float(
            np.sum(right * (1 if predictions.sample_weight is None else predictions.sample_weight))
        )
        weight, rule = (wrong - right) * (1 if weight is None else weight), read_rule("cost:1,1")
    plain = weight is None and predictions.unit is None
    affordable = RESAMPLES if plain else max(_BUDGET // len(predictions), _FEWEST_RESAMPLES)
    with shown_to_the_user():
        return stability(
            predictions.truth,
            evaluation.scores,
            rule,
            weight=weight,
            count=predictions.count,
            unit=predictions.unit,
            resamples=min(RESAMPLES, affordable),
            progress=step_of(progress, 0, 1, "Resampling the rows"),
        ), unavoidable


def on_new_rows(
    evaluation: Evaluation, rule: Rule, progress: Progress = silent
) -> tuple[Stability, list[Measure]]:
    """For the plain rule on these rows, with no band. The measure that says most about the rule is first."""
    resampled, unavoidable = _resampled(evaluation, rule, progress=progress)
    threshold = choice_of(evaluation, str(rule)).threshold
    counts = evaluation.ranking.counts_at(threshold)

    def rate(
        name: str, of: Callable[[Counts], float], text: Callable[[float], str] = formatting.number
    ) -> Measure:
        return Measure(name, of(counts), resampled.expected(of), text)

    found = {key: rate(key.capitalize(), getattr(rates, key)) for key in ("precision", "recall", "f1")}
    if rule.kind == "fbeta":
        found["fbeta"] = rate(f"F{rule.numbers[0]:g}", partial(rates.fbeta, beta=rule.numbers[0]))
    if rule.kind == "youden":
        found["youden"] = rate("Youden's J", rates.youden)
    found["flagged"] = rate("Share flagged", rates.flag_rate, partial(formatting.percent, decimals=1))
    if costs := rule.costs:
        bill = Bill(ledger_of(evaluation, costs), evaluation.settings.wording.affixes)
        priced = (
            (lambda n: unavoidable + n.fp + n.fn)
            if costs.columns
            else partial(total_cost, prices=costs.fixed)
        )
        total = Measure(bill.name, bill.total(threshold), resampled.expected(priced), bill.text, True)
        found = {"cost": total} | ({} if costs.columns else found)
    ordered = (found[key] for key in sorted(found, key=lambda key: key != rule.kind))
    return resampled, [each for each in ordered if not math.isnan(each.here + each.expected)]


def _how_much(evaluation: Evaluation, rule: Rule) -> str:
    if evaluation.settings.review_cost is not None and rule.costs:
        return "With both edges of a band to choose, there is no estimate of how much."
    try:
        _, (measure, *_) = on_new_rows(evaluation, rule)
    except InputError:
        return "They are too few to say by how much."
    here, expected = measure.text(measure.here), measure.text(measure.expected)
    if here == expected or (measure.expected < measure.here) == measure.lower_is_better:
        return "The effect is too small to measure here."
    if rule.costs:
        return f"{measure.name} is {here} for these rows; for as many new ones, expect about {expected}."
    return f"{measure.name} is {here} here; on new rows, expect about {expected}."


def flattery(evaluation: Evaluation) -> Iterator[Finding]:
    """A limit never looks at the truth, and a floor with a confidence has allowed for it."""
    (rule, confidence), rows, predictions = (
        rule_in_use(evaluation),
        chosen_on(evaluation),
        evaluation.predictions,
    )
    if not rule or not rows or rule.kind in LABEL_FREE or rows.fingerprint != _fingerprint(predictions):
        return
    if confidence and (not bare_rule(evaluation) or choice_of(evaluation.tuner, str(rule), confidence).met):
        return
    seen = 0.0
    with suppress(InputError):
        seen = predictions.size_of(passing(predictions, rows.filters))
    if not seen or math.isnan(choice_of(evaluation, str(rule)).threshold):
        return
    if seen == predictions.size == rows.rows:
        at, gap = threshold_shown(evaluation), _how_much(evaluation, rule)
        text = f"The threshold of {at} was chosen on these same rows, which flatters it. {gap}"
    else:
        text = f"{formatting.count(seen)} of these rows helped to choose the threshold, which flatters it."
    split = offered_rows(predictions) if bare_rule(evaluation) else None
    if split and passing(predictions, [split]).all():
        split = None
    remedy = Remedy(f"Choose where {split.in_words()}", "--tune-on", split) if split else None
    yield Finding.warning("tuned-on-these-rows", text, remedy)
