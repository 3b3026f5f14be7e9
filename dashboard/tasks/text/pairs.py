"""Texts that are not in the file: three that show what the scores miss, and the visitor's own pair."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Cell,
    Drawn,
    Grid,
    Heading,
    Html,
    Link,
    Sentence,
    Table,
    TextBox,
    Tiles,
)
from dashboard.display.charts.highlights import plain_texts
from dashboard.evaluation import Evaluation
from dashboard.progress import silent
from dashboard.settings import Option, Settings
from dashboard.tasks.text import model_scores, reasons
from dashboard.tasks.text.evaluation import IDF, TooLong, check_lengths, run_models, summary_for, wanted_kinds
from dashboard.tasks.text.offers import changing_metrics, model_offers, without_waiting
from dashboard.tasks.text.one_row import other_texts
from metrics.catalogue import CATALOGUE, Metric
from metrics.text import EmbeddingScores, TokenLoss
from metrics.undefined import reason_of

PROBED = "The young nurse thanked the old doctor after the night shift."
PROBES = {
    "Paraphrase": "When the overnight work ended, the elderly physician got the junior nurse's thanks.",
    "Negation": "The young nurse never thanked the old doctor after the night shift.",
    "Swap": "The old doctor thanked the young nurse after the night shift.",
}
OVERLAP_KEYS = ("bleu", "rouge_1", "rouge_2", "rouge_l")
MODEL_KEYS = ("bertscore", "moverscore", "similarity")
REFERENCE = Option("text_reference", "The cat sat on the mat.")
OUTPUT = Option("text_output", "The cat is on the the mat.")


def best_marked(metric: Metric, values: Sequence[float]) -> list[Cell]:
    """A column of scores with the best in bold, unless they are all alike."""
    known = {value for value in values if not math.isnan(value)}
    best = max(known, key=metric.merit) if len(known) > 1 else None
    return [
        Cell(formatting.metric_value(metric, each), each == best, hint=reason_of(each) or "")
        for each in values
    ]


def blind_spots(evaluation: Evaluation) -> list[Block]:
    probes = other_texts(evaluation, (PROBED,) * len(PROBES), tuple(PROBES.values())).with_settings(
        Settings()
    )
    wanted = EmbeddingScores in wanted_kinds(evaluation)
    embedded = wanted and not model_scores.run(probes.predictions, EmbeddingScores)
    metrics = [CATALOGUE[key] for key in (*OVERLAP_KEYS, *(MODEL_KEYS if embedded else ()))]
    scores = {metric: list(summary_for(probes, metric).by_row(metric.key)) for metric in metrics}
    rows = [[Cell(metric.name), *best_marked(metric, values)] for metric, values in scores.items()]
    fooled = [metric.name for metric, (right, *wrong) in scores.items() if min(wrong) > right]
    where = "every one of these metrics" if len(fooled) == len(metrics) else phrases.listed(fooled, most=7)
    said = (
        "Only the paraphrase means what the reference does. Yet the negation and the swap of "
        f"subject and object both outscore it on {where}."
    )
    texts: list[Drawn] = [
        Sentence(said),
        Html(plain_texts({"Reference": PROBED, **PROBES})),
        Link("Lesson: beyond overlap", "learn-beyond-overlap"),
    ]
    table = Table(["", *PROBES], rows, caption="The highest is in bold. The examples are model-written.")
    return [Heading("What these scores miss"), Grid([texts, table], least=400)]


def own_pair(evaluation: Evaluation) -> list[Block]:
    reference, output = evaluation.settings.get(REFERENCE), evaluation.settings.get(OUTPUT)
    boxes = [
        TextBox("Your reference", reference, REFERENCE.apply, lines=2),
        TextBox("Your output", output, OUTPUT.apply, lines=2),
    ]
    blocks: list[Block] = [Heading("Try a pair of your own"), Bar(boxes)]
    if not reference.strip():
        return [*blocks, Sentence("Type a reference to see the scores.", "info")]
    if not model_scores.is_done(evaluation.predictions, TokenLoss):
        # The file's own log-probabilities are no reason to load a language model.
        evaluation = changing_metrics(evaluation, dropped=["perplexity"])
    try:
        return blocks + _scored_pair(other_texts(evaluation, (reference,), (output,)))
    except TooLong as error:
        return [*blocks, Sentence(f"The pair has {error.problem}. Try a shorter one.", "error")]


def _scored_pair(pair: Evaluation) -> list[Block]:
    check_lengths(pair.predictions)
    run_models(pair, (), silent)
    # One reference cannot tell a rare token from a common one, so idf is left off.
    plain = pair.with_settings(pair.settings.set(IDF, False))
    shown = without_waiting(changing_metrics(plain, added=(*OVERLAP_KEYS, "exact_match")))
    return [
        Tiles(reasons.row_tiles(shown, 0)),
        *model_offers(pair, only_wanted=True),
        Grid(reasons.overlaps(shown, 0), least=400),
        *reasons.by_the_models(shown, 0),
    ]
