"""Why one text got its scores: what matched, what the encoder saw, and what surprised the language model."""

import math
from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.blocks import Block, Drawn, Heading, Html, Sentence, Switch, Tile
from dashboard.display.charts.highlights import chance, marked_texts, surprising_text
from dashboard.evaluation import Evaluation
from dashboard.settings import Option
from dashboard.tasks.common.tiles import metric_tile
from dashboard.tasks.text import language_models, model_scores, one_row
from dashboard.tasks.text.charts import matches_map, transport_map
from dashboard.tasks.text.evaluation import LOWERCASE, finished_kinds, has_references, summary_for
from metrics.text import BleuCounts, EmbeddingScores, RougeScores, TokenLoss, ngram_overlap, rouge_overlap

ORDERS = {"1": "1", "2": "2", "3": "3", "4": "4"}
VARIANTS = {"1": "1", "2": "2", "L": "L"}
MAPS = {"matches": "BERTScore", "transport": "MoverScore"}
ORDER = Option("text_order", "1", tuple(ORDERS))
VARIANT = Option("text_variant", "L", tuple(VARIANTS))
MAP = Option("text_map", "matches", tuple(MAPS))


def row_tiles(evaluation: Evaluation, row: int) -> list[Tile]:
    tiles = []
    for metric in evaluation.chosen.values():
        one = summary_for(evaluation, metric).take([row]).weighted(None)
        value = one.by_row(metric.key)[0]
        tile = metric_tile(metric, one.score(metric.key) if math.isnan(value) else value)
        # Without its key, so that `data-metric` stays the mark of the corpus score.
        tiles.append(Tile(tile.label, tile.value, tile.detail))
    return tiles


def overlaps(evaluation: Evaluation, row: int) -> list[list[Drawn]]:
    """BLEU's matches and ROUGE's. A text with no reference has only its surprise to show."""
    parts = (_bleu_overlap, _rouge_overlap) if has_references(evaluation) else (_surprise,)
    return [part(evaluation, row) for part in parts]


def _bleu_overlap(evaluation: Evaluation, row: int) -> list[Drawn]:
    counts, order = evaluation.summary(BleuCounts), evaluation.settings.get(ORDER)
    overlap = ngram_overlap(
        evaluation.predictions.truth[row],
        evaluation.predicted[row],
        int(order),
        tokenize=counts.tokenize,
        lowercase=evaluation.settings.get(LOWERCASE),
    )
    parts = counts.take([row]).weighted(None).parts()
    each = (f"{matched:,}/{total:,}" for matched, total in zip(parts.matches, parts.totals, strict=True))
    caption = (
        f"Matched n-grams of 1 to 4 tokens: {', '.join(each)}. "
        f"The brevity penalty is {formatting.number(parts.brevity_penalty)}."
    )
    if any("clipped" in marked.fates for marked in (overlap.candidate, *overlap.references)):
        caption += " Dashes mark a repeat that the other text does not have, which earns nothing."
    switch = Switch("BLEU's matches, by n-gram length", ORDERS, order, ORDER.apply)
    return [switch, Html(marked_texts(overlap)), Sentence(caption, "caption")]


def _rouge_overlap(evaluation: Evaluation, row: int) -> list[Drawn]:
    variant, rouge = evaluation.settings.get(VARIANT), evaluation.summary(RougeScores)
    overlap = rouge_overlap(evaluation.predictions.truth[row], evaluation.predicted[row], variant=variant)
    precision, recall = (
        formatting.number(rouge.by_row(f"rouge_{variant.lower()}_{side}")[row])
        for side in ("precision", "recall")
    )
    matches = overlap.candidate.matches
    found = {
        "1": f"The texts share {formatting.counted(matches, 'word')}.",
        "2": f"The texts share {formatting.counted(matches, 'pair')} of words.",
        "L": f"The longest common subsequence has {formatting.counted(matches, 'word')}.",
    }
    caption = f"{found[variant]} Precision is {precision} and recall is {recall}."
    switch = Switch("ROUGE's matches", VARIANTS, variant, VARIANT.apply)
    return [switch, Html(marked_texts(overlap)), Sentence(caption, "caption")]


def by_the_models(evaluation: Evaluation, row: int) -> list[Block]:
    """The map of tokens and the surprise, where there are any, to go under `overlaps`."""
    if not has_references(evaluation):
        return []
    embedded = EmbeddingScores in finished_kinds(evaluation)
    return [
        *_surprise(evaluation, row),
        *(_token_map(evaluation, row) if embedded else ()),
    ]


def _token_map(evaluation: Evaluation, row: int) -> list[Drawn]:
    texts, view = one_row.embedded_row(evaluation, row), evaluation.settings.get(MAP)
    if not texts[1].is_text.any():
        return []
    moved = model_scores.transport(*texts) if view == "transport" else None
    chart = transport_map(texts, moved) if moved else matches_map(texts, model_scores.match(*texts))
    return [replace(chart, switch=Switch("As seen by", MAPS, view, MAP.apply))]


def _surprise(evaluation: Evaluation, row: int) -> list[Drawn]:
    if evaluation.model.token_logprobs is not None:
        whose, tokens = "the file's model", one_row.given_tokens(evaluation, row)
    elif TokenLoss in finished_kinds(evaluation):
        whose, tokens = language_models.language_model().title, one_row.scored_row(evaluation, row)
    else:
        return []
    if not tokens:
        return []
    token, logprob = min(tokens, key=lambda each: each[1])
    caption = (
        f"A stronger shade and a thicker line mark a token that {whose} found less likely. "
        f"The least likely is '{token.strip()}', at {chance(logprob)}."
    )
    return [Heading("Surprise at each token", 3), Html(surprising_text(tokens)), Sentence(caption, "caption")]
