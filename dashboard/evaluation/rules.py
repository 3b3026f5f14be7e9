"""Choosing a threshold: the rules on offer, what each gives, and how far to trust it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace

from dashboard.display import formatting
from dashboard.errors import InputError, shown_to_the_user
from dashboard.evaluation.cache import cached, cached_latest
from dashboard.evaluation.cautions import FEW_OF_A_CLASS, class_sizes
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.thresholds import choice_of
from dashboard.findings import Finding
from dashboard.progress import Progress, step_of
from dashboard.settings import Option, Settings, read_rule
from metrics.counts import Counts
from metrics.money import Prices
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking
from metrics.rules import Rule
from metrics.stability import Stability, stability

BETA = Option("fbeta_rule", "fbeta:2")
PRECISION_FLOOR = Option("precision_rule", "precision:0.9")
RECALL_FLOOR = Option("recall_rule", "recall:0.8")
LIMIT = Option("top_rule", "top:10%")
ADJUSTABLE = (BETA, PRECISION_FLOOR, RECALL_FLOOR, LIMIT)
"""The rules that take a number, each kept as its whole text."""


@dataclass(frozen=True)
class RuleResult:
    """What a rule gives. Where it has no meaning there are no counts, and `note` says why."""

    rule: Rule
    threshold: float
    counts: Counts | None
    met: bool
    note: str


def _word(text: str) -> str:
    return text.partition(":")[0].strip().lower()


def cost_rule(prices: Prices) -> str:
    numbers = astuple(prices) if prices.tp or prices.tn else (prices.fp, prices.fn)
    return "cost:" + ",".join(map(formatting.exact, numbers))


def adopted_rule(evaluation: Evaluation) -> Rule | None:
    wanted = evaluation.chosen_threshold
    return read_rule(wanted) if isinstance(wanted, str) else None


def with_implied_costs(evaluation: Evaluation) -> Evaluation:
    """A cost rule from a link or a settings file brings its costs, where the user has entered none."""
    rule = adopted_rule(evaluation)
    if evaluation.settings.costs or rule is None or rule.kind != "cost":
        return evaluation
    return evaluation.with_settings(replace(evaluation.settings, costs=Prices(*rule.numbers)))


def with_rules_following(settings: Settings, follow: Callable[[str], str | None]) -> Settings:
    """Pass every threshold that is a rule through `follow`; None forgets it."""
    for each in settings.thresholds:
        if isinstance(each.value, str) and (text := follow(each.value)) != each.value:
            settings = settings.with_threshold(each.model, each.label, text)
    if isinstance(settings.threshold, str):
        return replace(settings, threshold=follow(settings.threshold))
    return settings


def with_costs(settings: Settings, costs: Prices) -> Settings:
    """New costs, which every model that goes by the lowest cost then follows."""
    settings = replace(settings, costs=None if costs == Prices() else costs)
    rule = cost_rule(costs) if costs.matter else None
    return with_rules_following(settings, lambda text: rule if _word(text) == "cost" else text)


def with_adjusted(settings: Settings, option: Option[str], old: Rule, text: str) -> Settings:
    """A rule's new number, which every model that goes by the old rule then follows."""
    read_rule(text)
    settings = settings.set(option, text)
    return with_rules_following(settings, lambda each: text if read_rule(each) == old else each)


def adjusted_rule(option: Option[str], settings: Settings, adopted: Rule | None) -> Rule:
    """The adopted rule if it is of this kind, and else the one that was last typed."""
    word = _word(option.default)
    if adopted and _word(str(adopted)) == word:
        return adopted
    if _word(text := settings.get(option)) != word:
        raise InputError(f"The setting '{option.key}' cannot be '{text}'. Give one such as {option.default}.")
    return read_rule(text)


def rules_on_offer(settings: Settings, adopted: Rule | None) -> list[Rule]:
    beta, *limits = (adjusted_rule(option, settings, adopted) for option in ADJUSTABLE)
    cheapest = [read_rule(cost_rule(settings.prices))] if settings.prices else []
    offered = [*cheapest, *map(read_rule, ("bep", "f1")), beta, *map(read_rule, ("youden", "knee")), *limits]
    return offered if adopted is None or adopted in offered else [adopted, *offered]


def suggested_rule(evaluation: Evaluation) -> Rule:
    """The adopted rule; else the lowest cost, where costs are known; else the best F1."""
    prices = evaluation.settings.prices
    return adopted_rule(evaluation) or read_rule(cost_rule(prices) if prices else "f1")


def result_of(evaluation: Evaluation, rule: Rule) -> RuleResult:
    """Exactly what every page shows once the rule is adopted."""
    choice = choice_of(evaluation, str(rule))
    if math.isnan(choice.threshold):
        return RuleResult(rule, choice.threshold, None, False, choice.note)
    point = evaluation.with_threshold(str(rule)).operating_point
    counts = evaluation.ranking.counts_at(point.threshold)
    # A page's threshold is finite, so it may flag other rows than the rule asks for.
    met = choice.met and counts == evaluation.ranking.counts_at(choice.threshold)
    return RuleResult(rule, point.threshold, counts, met, point.finding.text if point.finding else "")


@cached
def stability_of(evaluation: Evaluation, rule: Rule, *, progress: Progress) -> Stability:
    predictions = evaluation.predictions
    with shown_to_the_user():
        return stability(
            predictions.truth,
            evaluation.scores,
            rule,
            weight=predictions.weight,
            count=predictions.count,
            progress=step_of(progress, 0, 1, "Resampling the rows"),
        )


def stability_findings(evaluation: Evaluation, rule: Rule, resampled: Stability) -> Iterator[Finding]:
    if resampled.met < 0.95 and rule.kind != "bep":
        text = f"The rule is met in only {formatting.percent(resampled.met)} of the resamples."
        yield Finding.warning("rule-often-missed", text, audience="analyst")
    if (positives := class_sizes(evaluation.predictions)[1].item()) < FEW_OF_A_CLASS:
        text = f"With only {formatting.counted(positives, 'positive row')}, these estimates are rough."
        yield Finding.warning("few-of-a-class", text, audience="analyst")


@cached_latest
def ranking_at(evaluation: Evaluation, prevalence: float) -> Ranking:
    with shown_to_the_user():
        return at_prevalence(evaluation.ranking, prevalence)
