"""Two-class models' curves in one picture, and in words whether one encloses another."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Drawn, Fold, Grid, Sentence, Switch
from dashboard.evaluation import Evaluation, cached_up_to
from dashboard.evaluation.cautions import auc_is_like_chance
from dashboard.findings import Finding
from dashboard.tasks.common.track import BANDS, band_traces, curves_of, why_no_bands
from dashboard.views.compare import charts
from metrics.uncertainty import Lead, leads

FALLBACKS = {"roc_auc": "ROC AUC", "pr_auc": "PR AUC", "bep": "BEP", "f1": "F1"}
MOST_STRIPS = 3
MOST_STRETCHES_NAMED, WORTH_NAMING = 2, 0.05


def curve_blocks(ranked: Sequence[Evaluation]) -> list[Block]:
    """`ranked` holds the models, best first."""
    scored = [each for each in ranked if each.has_scores]
    if len(scored) < 2:
        text = "With a column of scores for each model, their curves would be compared here too."
        return [Sentence(text, "info")]
    first = scored[0]
    curves = {each.model.name: curves_of(each) for each in first.for_each_model() if each.has_scores}
    if not all(each.roc for each in curves.values()):
        return []
    places = {model.name: place for place, model in enumerate(first.predictions.models)}
    under = [list(itertools.chain(*traces)) for traces in zip(*map(band_traces, scored), strict=True)]
    roc, pr = charts.overlaid(curves, {each.model.name: _area(each) for each in scored}, places, under)
    switch = Switch("95% bands", {False: "off", True: "on"}, first.settings.get(BANDS), BANDS.apply)
    roc = replace(roc, caption=why_no_bands(first) or roc.caption, switch=switch)

    pairs = list(itertools.combinations(scored, 2))
    strips = {(a.model.name, b.model.name): leads_of(a, b.model.name) for a, b in pairs[:MOST_STRIPS]}
    beside: list[Drawn] = [charts.lead_chart(strips, places), Sentence(crossing(*pairs[0]))]
    others = Fold("The other pairs' curves", lambda: [Sentence(crossing(*pair)) for pair in pairs[1:]])
    return [Grid([roc, pr, beside], least=250), *([others] if len(pairs) > 1 else [])]


def all_like_chance(evaluation: Evaluation) -> Iterator[Finding]:
    """A verdict between useless models would otherwise read like one between good ones."""
    models = evaluation.for_each_model()
    if evaluation.task.thresholds and all(each.has_scores and auc_is_like_chance(each) for each in models):
        text = "No model's scores can be told from chance here, so even the best may be of no use."
        yield Finding.warning("like-chance", text, audience="analyst")


def _area(evaluation: Evaluation) -> str:
    """With the bands comes its interval, which a figure for a paper needs."""
    area = formatting.number(evaluation.value("roc_auc"))
    if evaluation.settings.get(BANDS) and (ends := evaluation.intervals(["roc_auc"])["roc_auc"]):
        return f"{area} ({formatting.number(ends.low)}–{formatting.number(ends.high)})"
    return area


@cached_up_to(64)
def leads_of(evaluation: Evaluation, other: str) -> list[Lead]:
    """Where this model's curves are ahead, and where the other's are."""
    return leads(evaluation.ranking, evaluation.for_model(other).ranking)


def crossing(a: Evaluation, b: Evaluation) -> str:
    """Whether one model's curves enclose the other's; if not, where each wins and what else decides."""
    first, second = a.model.name, b.model.name
    if not (found := leads_of(a, second)):
        return f"{first} and {second} have the same curves."
    if len(found) == 1:
        outer, inner = (first, second) if found[0].first else (second, first)
        encloses = f"The curves of {outer} enclose those of {inner}."
        return f"{encloses} At no recall does {outer} raise more false alarms."
    where = "; ".join(
        _stretches(name, [lead for lead in found if lead.first == (name == first)])
        for name in (first, second)
    )
    return f"The curves cross: {where}. {_fallback(a, b)} A lead on these rows may be chance."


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


def _fallback(a: Evaluation, b: Evaluation) -> str:
    ahead: dict[str, list[str]] = {}
    for key, name in FALLBACKS.items():
        gap = round(a.value(key) - b.value(key), 12)
        leader = f"{(a if gap > 0 else b).model.name} leads" if abs(gap) > 0 else "the two are level"
        ahead.setdefault(leader, []).append(name)
    said = "; ".join(f"{leader} on {phrases.listed(names)}" for leader, names in ahead.items())
    return f"Overall, {said}."
