"""The small print: the weakest group, the comparison's verdict, the caveats and the provenance."""

from datetime import date

import numpy as np
from markupsafe import Markup

from dashboard import __version__, phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Heading, Sentence, Table
from dashboard.evaluation import core as results
from dashboard.evaluation.cautions import cautions
from dashboard.evaluation.group_scores import weakest
from dashboard.evaluation.scoreboard import verdict
from dashboard.intake.predictions import Model, Predictions
from dashboard.phrases import without_options
from dashboard.progress import Progress
from dashboard.settings import Option, Settings, Wording
from dashboard.tasks.common.cells import Listing
from dashboard.views.header import filter_words, size_words
from dashboard.views.present.sentences import has_sentence, sentence, shown

NAME_GROUPS = Option("report_group_names", False)
SHOW_EXAMPLES = Option("report_example_rows", False)
EXAMPLES, EXAMPLE_COLUMNS = 5, 8


def weakest_group(
    predictions: Predictions,
    model: Model,
    settings: Settings,
    words: Wording,
    named: bool,
    progress: Progress,
) -> list[Block]:
    found = weakest(predictions, model, settings, progress)
    if found is None:
        return []
    there = sentence(found.metric, predictions.task, found.value, words)
    overall = shown(found.metric, found.overall, words)
    size = f"{formatting.count(found.rows)} {words.rows}"
    who = (
        f"the {size} whose {found.column} is {found.group}"
        if named
        else f"one group of {size}, by {found.column}"
    )
    how = "is weakest" if found.lowest else "most clearly falls short"
    chance = "That gap is more than chance." if found.beyond_chance else "A gap like that could be chance."
    text = f"The model {how} for {who}. There, {there[0].lower()}{there[1:]} Overall it is {overall}."
    if not has_sentence(found.metric, predictions.task, found.value):
        value = shown(found.metric, found.value, words)
        text = f"The model {how} for {who}: {found.metric.name} is {value} there, against {overall} overall."
    return [Heading("The weakest group", 3), Sentence(f"{text} {chance}")]


def _caveats(predictions: Predictions, model: Model, settings: Settings, words: Wording) -> list[Block]:
    notes = [*predictions.notes, *results.model_notes(predictions, model, settings)]
    notes += cautions(predictions, model, settings)
    # Notes on reading the file can quote its ids, which a report must not hold.
    texts = [
        note.text for note in notes if note.level == "warning" and note.text not in predictions.table.notes
    ]
    if predictions.table.warnings:
        texts.append("Some lines of the file could not be read or matched. The Data page lists them.")
    always = f"These results hold for {words.rows} like those tested. If those change, test again."
    return [
        Heading("Caveats", 3),
        *(Sentence(without_options(text), "warning") for text in dict.fromkeys(texts)),
        Sentence(always),
    ]


def verdict_and_caveats(
    predictions: Predictions, model: Model, settings: Settings, words: Wording, progress: Progress
) -> list[Block]:
    blocks: list[Block] = []
    if len(predictions.models) > 1:
        against = Heading(f"This model, {model.name}, against the others", 3)
        blocks += [against, Sentence(verdict(predictions, settings, progress))]
    return [*blocks, *_caveats(predictions, model, settings, words)]


def example_table(predictions: Predictions, listing: Listing) -> list[Block]:
    if not len(listing.rows):
        return []
    roles, part = predictions.roles, predictions.table.take(predictions.rows[listing.rows[:EXAMPLES]])
    first = [
        *list(part.columns)[:1],
        *(roles.truth or ())[:2],
        *(roles.predicted or ())[:2],
        *(roles.scores or ())[:2],
    ]
    names = list(dict.fromkeys([*first, *predictions.slices]))[:EXAMPLE_COLUMNS]
    rows = np.transpose(
        [[phrases.clipped(cell, 160) for cell in part.columns[name].texts()] for name in names]
    )
    return [Heading("Some of the worst mistakes", 3), Table(names, rows.tolist(), words=range(len(names)))]


def provenance(predictions: Predictions, model: Model, settings: Settings) -> Table:
    rows = [
        ["File", predictions.table.name],
        ["SHA-256", Markup("<code>{}</code>").format(predictions.table.digest)],
        ["Model", model.name],
        ["Rows", size_words(predictions)],
        ["Left out", formatting.counted(predictions.dropped)],
        ["Filter", ", and ".join(map(filter_words, settings.filters)) or "none"],
        ["Made", f"{date.today().isoformat()}, with Breakeven {__version__}"],
    ]
    return Table([], rows, words=(0, 1))
