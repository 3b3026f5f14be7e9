"""Two-class models' curves in one picture, and in words whether one encloses another."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Drawn, Fold, Grid, Sentence, Switch
from dashboard.display.charts import compare as charts
from dashboard.display.charts.theme import Figure
from dashboard.evaluation import comparisons as analysis
from dashboard.evaluation.intervals import bands_of
from dashboard.evaluation.scoreboard import values_on_show
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common import track as threshold
from dashboard.tasks.common.bands import BANDS, bands
from metrics.uncertainty import Lead

FALLBACKS = {"roc_auc": "ROC AUC", "pr_auc": "PR AUC", "bep": "BEP", "f1": "F1"}
MOST_STRIPS = 3
MOST_STRETCHES_NAMED, WORTH_NAMING = 2, 0.05


def curve_blocks(predictions: Predictions, settings: Settings, ranked: Sequence[Model]) -> list[Block]:
    """`ranked` holds the models, best first."""
    scored = [model for model in ranked if model.scores is not None]
    if len(scored) < 2:
        text = "With a column of scores for each model, their curves would be compared here too."
        return [Sentence(text, "info")]
    curves = {
        model.name: threshold.curves_of(predictions, model) for model in predictions.models if model in scored
    }
    if not all(each.roc for each in curves.values()):
        return []
    places = {model.name: place for place, model in enumerate(predictions.models)}
    under: tuple[list[Figure], list[Figure]] = [], []
    for model in scored if settings.get(BANDS) else ():
        for traces, more in zip(
            under, bands(predictions, model, common.model_colour(predictions, model)), strict=True
        ):
            traces += more
    roc, pr = charts.overlaid(curves, places, under)
    switch = Switch("95% bands", {False: "off", True: "on"}, settings.get(BANDS), BANDS.apply)
    if settings.get(BANDS) and isinstance(reason := bands_of(predictions, scored[0]), str):
        roc = replace(roc, caption=f"There are no bands: {reason}.")

    pairs = list(itertools.combinations(scored, 2))
    strips = {(a.name, b.name): analysis.leads_of(predictions, a, b) for a, b in pairs[:MOST_STRIPS]}
    beside: list[Drawn] = [
        charts.lead_chart(strips, places),
        Sentence(crossing(predictions, settings, *pairs[0])),
    ]
    blocks: list[Block] = [Grid([replace(roc, switch=switch), pr, beside], least=250)]
    if len(pairs) > 1:
        blocks.append(
            Fold(
                "The other pairs' curves",
                lambda: [Sentence(crossing(predictions, settings, *pair)) for pair in pairs[1:]],
            )
        )
    return blocks


def crossing(predictions: Predictions, settings: Settings, a: Model, b: Model) -> str:
    """Whether one model's curves enclose the other's; if not, where each wins and what else decides."""
    found = analysis.leads_of(predictions, a, b)
    if not found:
        return f"{a.name} and {b.name} have the same curves."
    if len(found) == 1:
        outer, inner = (a, b) if found[0].first else (b, a)
        return (
            f"The curves of {outer.name} enclose those of {inner.name}. "
            f"At no recall does {outer.name} raise more false alarms."
        )
    where = "; ".join(
        _stretches(model.name, [lead for lead in found if lead.first == (model is a)]) for model in (a, b)
    )
    return f"The curves cross: {where}. {_fallback(predictions, settings, a, b)}"


def _stretches(name: str, own: Sequence[Lead]) -> str:
    """Real curves cross many times by a row or two, so only the longest stretches are named."""
    longest = sorted(own, key=lambda lead: lead.start - lead.end)[:MOST_STRETCHES_NAMED]
    named = sorted(longest[:1] + [lead for lead in longest[1:] if lead.end - lead.start >= WORTH_NAMING])
    spans = phrases.listed([_span(lead) for lead in named])
    return (
        f"{name} wins at recall {spans}"
        if len(named) == len(own)
        else f"{name} wins mainly at recall {spans}"
    )


def _span(lead: Lead) -> str:
    digits = next((n for n in range(2, 9) if round(lead.start, n) != round(lead.end, n)), 9)
    return " to ".join(formatting.exact(round(end, digits)) for end in (lead.start, lead.end))


def _fallback(predictions: Predictions, settings: Settings, a: Model, b: Model) -> str:
    ahead: dict[str, list[str]] = {}
    for metric, values in values_on_show(predictions, replace(settings, metrics=tuple(FALLBACKS))).items():
        gap = round(values[a.name] - values[b.name], 12)
        leader = f"{a.name} leads" if gap > 0 else f"{b.name} leads" if gap < 0 else "the two are level"
        ahead.setdefault(leader, []).append(FALLBACKS[metric.key])
    return (
        "Overall, "
        + "; ".join(f"{leader} on {phrases.listed(names)}" for leader, names in ahead.items())
        + "."
    )
