"""Generated text: the scores of each system, and why each text got its own."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Cell,
    Drawn,
    Fold,
    Grid,
    Later,
    Select,
    Sentence,
    Table,
    Toggle,
)
from dashboard.evaluation import core as results
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.common import tiles as common
from dashboard.tasks.text import evaluation as text
from dashboard.tasks.text import model_scores, pairs, worst_first
from dashboard.tasks.text.offers import download_clicked, model_offers, without_waiting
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
    model, wanted = predictions.model(settings.model), text.wanted_kinds(predictions, settings.metrics)
    busy = bool(model_scores.work_on(predictions).clicked) or any(
        model_scores.is_due(predictions, kind) for kind in wanted
    )

    def work(progress: Progress) -> list[Block]:
        download_clicked(predictions, progress)
        for kind in wanted:
            model_scores.run(predictions, kind, progress)
        return []

    # The page works without a model's scores until they are ready.
    shown = without_waiting(predictions, settings)
    notes = results.model_notes(predictions, model, shown)
    ranked_by = worst_first.ranking_metric(predictions, model, shown)
    blocks: list[Block] = [
        *_overview(predictions, model, shown),
        # The place is kept when there is no work, so that what follows is not drawn anew.
        Later(work, rerun=True) if busy else Later(lambda _: []),
        *common.note_blocks(note for note in notes if note.level == "warning"),
        *([] if busy else model_offers(predictions, settings)),
        _corpus(predictions, model, shown, ranked_by, [note for note in notes if note.level != "warning"]),
    ]
    if ranked_by:
        blocks += worst_first.rows_section(predictions, model, shown, ranked_by)
    if text.has_references(predictions, model):
        blocks += [*pairs.blind_spots(predictions, shown), *pairs.own_pair(predictions, shown)]
    return [*blocks, Fold("Settings and signatures", lambda: _signatures(predictions, model, shown))]


def _overview(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    metrics = results.chosen(predictions, model, settings)
    if not metrics:
        return [Sentence("Pick a metric in the sidebar to see the scores.", "info")]
    found = results.values(predictions, model, settings, [metric.key for metric in metrics])
    # A BLEU of 0 on short texts is no way to open.
    first = next((metric for metric in metrics if found[metric.key] > 0), metrics[0])
    return [
        Sentence(_lead(predictions, model, settings, first), "lead"),
        common.metric_tiles(predictions, model, settings, found.__getitem__),
    ]


def _lead(predictions: Predictions, model: Model, settings: Settings, metric: Metric) -> str:
    scores = {
        each.name: results.values(predictions, each, settings, [metric.key])[metric.key]
        for each in predictions.models
    }
    own = scores.pop(model.name)
    if why := reason_of(own):
        return f"{metric.name} is undefined: {why}."
    texts = formatting.counted(results.size_of(predictions), "text")
    if not scores:
        return f"{metric.name} is {formatting.number(own)} over {texts}."
    said = f"{metric.name} is {formatting.number(own)} for {model.name} over {texts}."
    rivals = {name: metric.merit(value) for name, value in scores.items() if not math.isnan(value)}
    if not rivals:
        return said
    rival = max(rivals, key=rivals.__getitem__)
    if rivals[rival] == metric.merit(own):
        return f"{said} That is level with {rival}."
    side = "ahead of" if metric.merit(own) > rivals[rival] else "behind"
    return f"{said} That is {side} {rival}, at {formatting.number(scores[rival])}."


def _corpus(
    predictions: Predictions,
    model: Model,
    settings: Settings,
    spread_of: Metric | None,
    notes: Sequence[Note],
) -> Grid:
    tables = [*_systems_table(predictions, settings), *_bleu_table(predictions, model, settings)]
    spread = [worst_first.spread(predictions, settings, spread_of)] if spread_of else []
    columns: list[list[Drawn]] = [[*tables[:1], *common.note_blocks(notes)], [*spread, *tables[1:]]]
    return Grid([column for column in columns if column], least=380)


def _systems_table(predictions: Predictions, settings: Settings) -> list[Table]:
    systems = predictions.models
    metrics = list(dict.fromkeys(m for each in systems for m in results.chosen(predictions, each, settings)))
    if len(systems) < 2 or not metrics:
        return []
    found = [results.values(predictions, each, settings, [m.key for m in metrics]) for each in systems]
    cells = [pairs.best_marked(metric, [each[metric.key] for each in found]) for metric in metrics]
    # The longer list runs down the page, where there is room for it.
    if len(systems) <= len(metrics):
        header = ["", *(phrases.clipped(each.name) for each in systems)]
        rows = [[Cell(metric.name), *row] for metric, row in zip(metrics, cells, strict=True)]
    else:
        header = ["", *(metric.name for metric in metrics)]
        rows = [[Cell(each.name), *row] for each, *row in zip(systems, *cells, strict=True)]
    return [
        Table(
            header,
            rows,
            "Every system",
            "The best is in bold. The Compare page tells whether a gap could be chance.",
        )
    ]


def _bleu_table(predictions: Predictions, model: Model, settings: Settings) -> list[Table]:
    chosen = results.chosen(predictions, model, settings)
    if not any(metric.key.startswith(("bleu", "brevity")) for metric in chosen):
        return []
    parts = text.bleu_of(predictions, model, settings).parts()
    rows = [
        ["Matched", *map(formatting.count, parts.matches)],
        ["In the outputs", *map(formatting.count, parts.totals)],
        ["Precision", *map(formatting.number, parts.precisions)],
    ]
    caption = (
        f"BLEU is the geometric mean of the four precisions, times a brevity penalty of "
        f"{formatting.number(parts.brevity_penalty)}: the outputs have "
        f"{formatting.count(parts.candidate_length)} tokens against the references' "
        f"{formatting.count(parts.reference_length)}."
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
        Select("BLEU's tokeniser", TOKENIZERS, settings.get(text.TOKENIZE), text.TOKENIZE.apply),
        Select(
            "BLEU's smoothing",
            SMOOTHINGS,
            settings.get(text.SMOOTHING),
            text.SMOOTHING.apply,
            "Without it, BLEU is 0 whenever some length of n-gram has no match.",
        ),
        Toggle("BLEU ignores case", settings.get(text.LOWERCASE), text.LOWERCASE.apply),
    ]
    if model_scores.is_done(predictions, EmbeddingScores):
        hint = "Tokens that are rare among the references count for more."
        controls.append(Toggle("BERTScore uses idf", settings.get(text.IDF), text.IDF.apply, hint))
    return [Bar(controls), table]
