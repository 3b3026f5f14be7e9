"""Binary models' curves in one chart, and a description of whether one model's curves dominate."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Fold, Grid, HtmlBlock, Sentence, Switch
from dashboard.evaluation import Evaluation, cached_up_to
from dashboard.evaluation.cautions import auc_is_near_chance
from dashboard.evaluation.verdicts import sentences
from dashboard.findings import Finding
from dashboard.tasks.common.threshold_slider import BANDS, band_traces, curves_of, missing_bands_message
from dashboard.views.compare import charts
from metrics.uncertainty import DominanceRange, dominance_ranges

TIE_BREAKERS = {"roc_auc": "ROC AUC", "average_precision": "average precision", "bep": "BEP", "f1": "F1"}
"""The metrics that are reported when neither model's curves dominate."""
MAX_STRIPS = 3
ALMOST_EVERY_RECALL = 0.98
MAX_NAMED_RANGES, MIN_NAMED_WIDTH = 2, 0.05


def curve_blocks(best_first: Sequence[Evaluation]) -> list[Block]:
    models = [model for model in best_first if model.has_scores]
    if len(models) < 2:
        return [Sentence("Add a score column for each model to compare their curves.", "info")]
    best = models[0]
    curves = {model.model.name: curves_of(model) for model in best.for_each_model() if model.has_scores}
    if not all(model_curves.roc for model_curves in curves.values()):
        return []
    indices = {model.name: index for index, model in enumerate(best.predictions.models)}
    bands = [list(itertools.chain(*traces)) for traces in zip(*map(band_traces, models), strict=True)]
    areas = {model.model.name: _auc_text(model) for model in models}
    roc, pr = charts.overlaid_curves(curves, areas, indices, bands)
    switch = Switch("95% bands", {False: "off", True: "on"}, best.settings.get(BANDS), BANDS.apply)
    roc = replace(roc, caption=missing_bands_message(best) or roc.caption, switch=switch)

    pairs = list(itertools.combinations(models, 2))
    strips = {(a.model.name, b.model.name): _leads(a, b.model.name) for a, b in pairs[:MAX_STRIPS]}
    beside: list[HtmlBlock] = [charts.lead_chart(strips, indices), Sentence(describe_dominance(*pairs[0]))]
    others = Fold(
        "Curves of the other pairs", lambda: [Sentence(describe_dominance(*pair)) for pair in pairs[1:]]
    )
    return [Grid([roc, pr, beside], min_width=250), *([others] if len(pairs) > 1 else [])]


def all_at_chance(evaluation: Evaluation) -> Iterator[Finding]:
    """Warn if no model beats chance, since the verdict alone would read the same as for good models."""
    models = evaluation.for_each_model()
    if evaluation.task.thresholds and all(model.has_scores and auc_is_near_chance(model) for model in models):
        text = "No model's ROC AUC differs significantly from 0.5, so all may be no better than chance."
        yield Finding.warning("like-chance", text, audience="analyst")


def _auc_text(evaluation: Evaluation) -> str:
    """Format the ROC AUC for the legend, with its confidence interval if the bands are on."""
    area = formatting.number(evaluation.value("roc_auc"))
    if evaluation.settings.get(BANDS) and (interval := evaluation.intervals(["roc_auc"])["roc_auc"]):
        return f"{area} ({formatting.number(interval.low)}–{formatting.number(interval.high)})"
    return area


@cached_up_to(64)
def _leads(evaluation: Evaluation, other: str) -> list[DominanceRange]:
    """Return the ranges of recall in which this model, or the other, has fewer false positives."""
    return dominance_ranges(evaluation.ranking, evaluation.for_model(other).ranking)


def describe_dominance(a: Evaluation, b: Evaluation) -> str:
    """Say whether one model's curves dominate the other's and, if not, where each model leads."""
    first, second = a.model.name, b.model.name
    if not (ranges := _leads(a, second)):
        return f"{first} and {second} have identical curves."
    if len(ranges) == 1:
        better, worse = (first, second) if ranges[0].first else (second, first)
        return f"{better} dominates {worse} on this data: it has no more false positives at any recall."
    for name, is_first in ((first, True), (second, False)):
        if sum(lead.end - lead.start for lead in ranges if lead.first == is_first) >= ALMOST_EVERY_RECALL:
            return f"{name} leads at almost every recall. This lead is not tested for significance."
    return sentences(
        "The curves cross.",
        _describe_leads(first, [lead for lead in ranges if lead.first]),
        _describe_leads(second, [lead for lead in ranges if not lead.first]),
        *_describe_tie_breakers(a, b),
        "These leads are not tested for significance.",
    )


def _describe_leads(name: str, ranges: Sequence[DominanceRange]) -> str:
    """Name only the widest ranges, because real curves cross many times by a row or two."""
    widest, *others = sorted(ranges, key=lambda lead: lead.start - lead.end)[:MAX_NAMED_RANGES]
    named = sorted([widest, *(lead for lead in others if lead.end - lead.start >= MIN_NAMED_WIDTH)])
    recalls = phrases.listed([_range_text(lead) for lead in named])
    if len(named) < len(ranges):
        return f"{name} leads mainly at recall {recalls}."
    return f"{name} leads at recall {recalls}."


def _range_text(lead: DominanceRange) -> str:
    digits = next((n for n in range(2, 9) if round(lead.start, n) != round(lead.end, n)), 9)
    return " to ".join(formatting.exact(round(end, digits)) for end in (lead.start, lead.end))


def _describe_tie_breakers(a: Evaluation, b: Evaluation) -> Iterator[str]:
    metrics_by_leader: dict[str | None, list[str]] = {}
    for key, name in TIE_BREAKERS.items():
        difference = round(a.value(key) - b.value(key), 12)
        leader = (a if difference > 0 else b).model.name if abs(difference) > 0 else None
        metrics_by_leader.setdefault(leader, []).append(name)
    for leader, names in metrics_by_leader.items():
        metrics = phrases.listed(names)
        yield f"They tie on {metrics}." if leader is None else f"{leader} has the higher {metrics}."
