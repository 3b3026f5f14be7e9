"""Generated text: the scores of each system, and why each text got its own."""

import math
from collections.abc import Sequence
from dataclasses import replace

from dashboard import formats
from dashboard.analysis import results, text, text_models
from dashboard.blocks import (
    Bar,
    Block,
    Cell,
    Drawn,
    Fold,
    Grid,
    Later,
    Progress,
    Select,
    Sentence,
    Table,
    Toggle,
)
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks import common, text_pairs, text_rows
from dashboard.tasks.text_models import download_clicked, model_offers, with_metrics
from dashboard.tasks.text_reasons import setter
from metrics.catalogue import CATALOGUE, Metric
from metrics.text import EmbeddingScores
from metrics.undefined import reason_of

TOKENIZERS = {
    "auto": "By the script",
    "13a": "13a: words and punctuation",
    "zh": "zh: Chinese characters",
    "char": "char: every character",
    "none": "none: spaces only",
}
SMOOTHINGS = {"exp": "Exponential", "floor": "Floor of 0.1", "add-k": "Add one", "none": "None"}


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    wanted = text.wanted_kinds(predictions, settings.metrics)
    slow = [
        metric for metric in results.chosen(predictions, model, settings) if text.is_pretrained(model, metric)
    ]
    quick = with_metrics(predictions, settings, dropped=[metric.key for metric in slow])

    def rest(progress: Progress) -> list[Block]:
        download_clicked(predictions, progress)
        for kind in wanted:
            text_models.run(predictions, kind, progress)
        return _below_the_tiles(predictions, model, settings, slow)

    # The scores that need no model are on show while a model is fetched and run.
    busy = text_models.work_on(predictions).clicked or any(
        text_models.is_due(predictions, kind) for kind in wanted
    )
    return [*_overview(predictions, model, quick), *([Later(rest)] if busy else rest(lambda *_: None))]


def _overview(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    metrics = results.chosen(predictions, model, settings)
    if not metrics:
        return []
    found = results.values(predictions, model, settings, [metric.key for metric in metrics])
    # A BLEU of 0 on short texts is no way to open.
    first = next((metric for metric in metrics if found[metric.key] > 0), metrics[0])
    return [
        Sentence(_lead(predictions, model, settings, first), "lead"),
        common.metric_tiles(predictions, model, settings),
    ]


def _lead(predictions: Predictions, model: Model, settings: Settings, metric: Metric) -> str:
    scores = {
        each.name: results.values(predictions, each, settings, [metric.key])[metric.key]
        for each in predictions.models
    }
    own, sign = scores.pop(model.name), 1 if metric.direction == "higher" else -1
    if why := reason_of(own):
        return f"{metric.name} is undefined: {why}."
    texts = formats.counted(
        len(predictions) if predictions.count is None else predictions.count.sum(), "text"
    )
    said = f"{metric.name} is {formats.number(own)} for {model.name} over {texts}."
    rivals = {name: sign * value for name, value in scores.items() if not math.isnan(value)}
    if not rivals:
        return said
    rival = max(rivals, key=rivals.__getitem__)
    if rivals[rival] == sign * own:
        return f"{said} That is level with {rival}."
    side = "ahead of" if sign * own > rivals[rival] else "behind"
    return f"{said} That is {side} {rival}, at {formats.number(scores[rival])}."


def _below_the_tiles(
    predictions: Predictions, model: Model, settings: Settings, slow: Sequence[Metric]
) -> list[Block]:
    ready = [metric for metric in slow if text_models.is_done(predictions, text.kind_of(metric))]
    shown = with_metrics(
        predictions, settings, dropped=[metric.key for metric in slow if metric not in ready]
    )
    notes = results.model_notes(predictions, model, shown)
    blocks: list[Block] = []
    if ready:
        blocks.append(
            common.metric_tiles(predictions, model, replace(settings, metrics=tuple(m.key for m in ready)))
        )
    blocks += common.note_blocks(note for note in notes if note.level == "warning")
    blocks += model_offers(predictions, settings)
    ranked_by = text_rows.ranking_metric(predictions, model, shown)
    tables: list[Drawn] = [*_systems_table(predictions, shown), *_bleu_table(predictions, model, shown)]
    spread = [text_rows.spread(predictions, shown, ranked_by)] if ranked_by else []
    blocks.append(Grid([column for column in (tables, spread) if column], least=380))
    blocks += common.note_blocks(note for note in notes if note.level != "warning")
    if ranked_by:
        blocks += text_rows.rows_section(predictions, model, shown, ranked_by)
    if text.has_references(predictions, model):
        blocks += [*text_pairs.blind_spots(predictions, shown), *text_pairs.own_pair(predictions, shown)]
    return [*blocks, Fold("Settings and signatures", lambda: _signatures(predictions, model, shown))]


def _systems_table(predictions: Predictions, settings: Settings) -> list[Table]:
    metrics = list(
        dict.fromkeys(m for each in predictions.models for m in results.chosen(predictions, each, settings))
    )
    if len(predictions.models) < 2 or not metrics:
        return []
    found = [
        results.values(predictions, each, settings, [m.key for m in metrics]) for each in predictions.models
    ]
    rows = [[Cell(each.name, colour=common.model_colour(predictions, each))] for each in predictions.models]
    for metric in metrics:
        for row, cell in zip(
            rows, text_pairs.best_marked(metric, [each[metric.key] for each in found]), strict=True
        ):
            row.append(cell)
    header = ["System", *(metric.name for metric in metrics)]
    return [
        Table(
            header, rows, "Every system", "The best is in bold. Compare tells whether a gap could be chance."
        )
    ]


def _bleu_table(predictions: Predictions, model: Model, settings: Settings) -> list[Table]:
    chosen = results.chosen(predictions, model, settings)
    if not any(metric.key.startswith(("bleu", "brevity")) for metric in chosen):
        return []
    parts = text.bleu_of(predictions, model, settings).parts()
    rows = [
        ["Matched", *map(formats.count, parts.matches)],
        ["In the outputs", *map(formats.count, parts.totals)],
        ["Precision", *map(formats.number, parts.precisions)],
    ]
    caption = (
        f"BLEU is the geometric mean of the four precisions, times a brevity penalty of "
        f"{formats.number(parts.brevity_penalty)}: the outputs have {formats.count(parts.candidate_length)} "
        f"tokens against the references' {formats.count(parts.reference_length)}."
    )
    return [
        Table(
            ["", "1-grams", "2-grams", "3-grams", "4-grams"],
            rows,
            f"The parts of BLEU for {model.name}",
            caption,
        )
    ]


def _signatures(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    signatures = text.signatures(predictions, model, settings)
    chosen = [
        metric.key for metric in results.chosen(predictions, model, settings) if metric.key in signatures
    ]
    rows = [[CATALOGUE[key].name, signatures[key]] for key in chosen]
    caption = (
        "Quote the signature with a score. Two scores can be compared only where their signatures agree."
    )
    table = Table(["Metric", "Signature"], rows, caption=caption, words=(0, 1))
    if not text.has_references(predictions, model):
        return [table]
    controls: list[Block] = [
        Select("BLEU's tokeniser", TOKENIZERS, settings.get(text.TOKENIZE), setter(text.TOKENIZE)),
        Select(
            "BLEU's smoothing",
            SMOOTHINGS,
            settings.get(text.SMOOTHING),
            setter(text.SMOOTHING),
            "Without it, BLEU is 0 whenever some length of n-gram has no match.",
        ),
        Toggle("BLEU ignores case", settings.get(text.LOWERCASE), setter(text.LOWERCASE)),
    ]
    if text_models.is_done(predictions, EmbeddingScores):
        hint = "Tokens that are rare among the references count for more."
        controls.append(Toggle("BERTScore uses idf", settings.get(text.IDF), setter(text.IDF), hint))
    return [Bar(controls), table]
