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
from dashboard.display.findings import warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.evaluation.scoreboard import Scoreboard
from dashboard.progress import Progress
from dashboard.tasks.common.tiles import metric_tiles
from dashboard.tasks.text import model_scores, pairs, worst_first
from dashboard.tasks.text.evaluation import (
    IDF,
    LOWERCASE,
    SMOOTHING,
    TOKENIZE,
    has_references,
    run_models,
    signatures,
    wanted_kinds,
)
from dashboard.tasks.text.offers import download_clicked, model_offers, without_waiting
from metrics.catalogue import Metric
from metrics.text import BleuCounts, EmbeddingScores
from metrics.undefined import reason_of

TOKENIZERS = {
    "auto": "By the script",
    "13a": "13a: words and punctuation",
    "zh": "zh: Chinese characters",
    "char": "char: every character",
    "none": "none: spaces only",
}
SMOOTHINGS = {"exp": "Exponential", "floor": "Floor of 0.1", "add-k": "Add one", "none": "None"}


def explore(evaluation: Evaluation) -> list[Block]:
    predictions, wanted = evaluation.predictions, wanted_kinds(evaluation)
    due = any(model_scores.is_due(predictions, kind) for kind in wanted)
    busy = due or bool(model_scores.work_on(predictions).clicked)

    def work(progress: Progress) -> list[Block]:
        download_clicked(predictions, progress)
        run_models(evaluation, (), progress)
        return []

    # The page works without a model's scores until they are ready.
    shown = without_waiting(evaluation)
    warnings, notes = warnings_and_notes(shown.findings_on("result"))
    ranked_by = worst_first.ranking_metric(shown)
    blocks: list[Block] = [
        *_overview(shown),
        # The place is kept when there is no work, so that what follows is not drawn anew.
        Later(work, rerun=True) if busy else Later(lambda _: []),
        *warnings,
        *([] if busy else model_offers(evaluation)),
        _corpus(shown, ranked_by, notes),
    ]
    if ranked_by:
        blocks += worst_first.rows_section(shown, ranked_by)
    if has_references(evaluation):
        blocks += [*pairs.blind_spots(shown), *pairs.own_pair(shown)]
    return [*blocks, Fold("Settings and signatures", lambda: _signatures(shown))]


def _overview(evaluation: Evaluation) -> list[Block]:
    if not (metrics := list(evaluation.chosen.values())):
        return [Sentence("Pick a metric in the sidebar to see the scores.", "info")]
    # A BLEU of 0 on short texts is no way to open.
    first = next((metric for metric in metrics if evaluation.value(metric.key) > 0), metrics[0])
    return [Sentence(headline(evaluation, first), "lead"), metric_tiles(evaluation, {})]


def headline(evaluation: Evaluation, metric: Metric) -> str:
    scores = {each.model.name: each.value(metric.key) for each in evaluation.for_each_model()}
    own = scores.pop(evaluation.model.name)
    if why := reason_of(own):
        return f"{metric.name} is undefined: {why}."
    texts = formatting.counted(evaluation.predictions.size, "text")
    if not scores:
        return f"{metric.name} is {formatting.number(own)} over {texts}."
    said = f"{metric.name} is {formatting.number(own)} for {evaluation.model.name} over {texts}."
    rivals = {name: metric.merit(value) for name, value in scores.items() if not math.isnan(value)}
    if not rivals:
        return said
    rival = max(rivals, key=rivals.__getitem__)
    if rivals[rival] == metric.merit(own):
        return f"{said} That is level with {rival}."
    side = "ahead of" if metric.merit(own) > rivals[rival] else "behind"
    return f"{said} That is {side} {rival}, at {formatting.number(scores[rival])}."


def _corpus(evaluation: Evaluation, spread_of: Metric | None, notes: Sequence[Sentence]) -> Grid:
    tables = [*_systems_table(evaluation), *_bleu_table(evaluation)]
    spread = [worst_first.spread(evaluation, spread_of)] if spread_of else []
    columns: list[list[Drawn]] = [[*tables[:1], *notes], [*spread, *tables[1:]]]
    return Grid([column for column in columns if column], least=380)


def _systems_table(evaluation: Evaluation) -> list[Table]:
    systems = [model.name for model in evaluation.predictions.models]
    if len(systems) < 2 or not (values := Scoreboard.of(evaluation).values):
        return []
    cells = [pairs.best_marked(metric, list(by_system.values())) for metric, by_system in values.items()]
    # The longer list runs down the page, where there is room for it.
    if len(systems) <= len(values):
        header = ["", *map(phrases.clipped, systems)]
        rows = [[Cell(metric.name), *row] for metric, row in zip(values, cells, strict=True)]
    else:
        header = ["", *(metric.name for metric in values)]
        rows = [[Cell(name), *row] for name, *row in zip(systems, *cells, strict=True)]
    caption = "The best is in bold. The Compare page tells whether a gap could be chance."
    return [Table(header, rows, "Every system", caption)]


def _bleu_table(evaluation: Evaluation) -> list[Table]:
    if BleuCounts not in evaluation.by_summary(evaluation.chosen):
        return []
    parts = evaluation.summary(BleuCounts).parts()
    rows = [
        ["Matched", *map(formatting.count, parts.matches)],
        ["In the outputs", *map(formatting.count, parts.totals)],
        ["Precision", *map(formatting.number, parts.precisions)],
    ]
    ours, theirs = map(formatting.count, (parts.candidate_length, parts.reference_length))
    caption = (
        "BLEU is the geometric mean of the four precisions, times a brevity penalty of "
        f"{formatting.number(parts.brevity_penalty)}: the outputs have {ours} tokens "
        f"against the references' {theirs}."
    )
    header = ["", "1-grams", "2-grams", "3-grams", "4-grams"]
    return [Table(header, rows, f"The parts of BLEU for {evaluation.model.name}", caption)]


def _signatures(evaluation: Evaluation) -> list[Block]:
    settings, signed = evaluation.settings, signatures(evaluation)
    rows = [[metric.name, signed[key]] for key, metric in evaluation.chosen.items() if key in signed]
    caption = (
        "Quote the signature with a score. Two scores can be compared only where their signatures agree."
    )
    table = Table(["Metric", "Signature"], rows, caption=caption, words=(0, 1))
    if not has_references(evaluation):
        return [table]
    hint = "Without it, BLEU is 0 whenever some length of n-gram has no match."
    controls: list[Block] = [
        Select("BLEU's tokeniser", TOKENIZERS, settings.get(TOKENIZE), TOKENIZE.apply),
        Select("BLEU's smoothing", SMOOTHINGS, settings.get(SMOOTHING), SMOOTHING.apply, hint),
        Toggle("BLEU ignores case", settings.get(LOWERCASE), LOWERCASE.apply),
    ]
    if model_scores.is_done(evaluation.predictions, EmbeddingScores):
        hint = "Tokens that are rare among the references count for more."
        controls.append(Toggle("BERTScore uses idf", settings.get(IDF), IDF.apply, hint))
    return [Bar(controls), table]
