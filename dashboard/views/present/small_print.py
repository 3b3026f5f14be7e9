"""The small print: the verdicts on groups, probabilities and rivals, the tuning and the provenance."""

from datetime import date

import numpy as np
from markupsafe import Markup

from dashboard import __version__, phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Heading, Sentence, Table
from dashboard.evaluation import Evaluation, calibration
from dashboard.evaluation.group_verdict import Voice, group_verdict, search_groups
from dashboard.evaluation.money import bill_of
from dashboard.evaluation.scoreboard import Scoreboard, verdict
from dashboard.evaluation.story import Listing
from dashboard.evaluation.thresholds import on_tuning_rows
from dashboard.evaluation.tuning import chosen_on, how_chosen, rows_that_choose, shows_tuning_rows
from dashboard.evaluation.verdicts import Verdict
from dashboard.intake import pooled_columns
from dashboard.phrases import capitalised
from dashboard.progress import Progress
from dashboard.settings import Option, filters_in_words
from dashboard.views.compare.paper import runs_verdict
from dashboard.views.compare.runs import judged_table, table_block
from dashboard.views.header import size_words
from dashboard.views.present.rivals import against_the_current
from dashboard.views.present.sentences import in_own_words, shown, total_cell
from metrics.catalogue import CATALOGUE

NAME_GROUPS = Option("report_group_names", False)
SHOW_EXAMPLES = Option("report_example_rows", False)
EXAMPLES, EXAMPLE_COLUMNS = 5, 8
TUNED = ("recall", "precision", "fpr")


def _said(evaluation: Evaluation, heading: str, verdict: Verdict) -> list[Block]:
    text, grounds = (in_own_words(each, evaluation) for each in (verdict.headline, verdict.numbers))
    return [Heading(heading, 3), Sentence(text), Sentence(grounds, "caption")]


def groups(evaluation: Evaluation, named: bool, progress: Progress) -> list[Block]:
    if (search := search_groups(evaluation, progress)) is None:
        return []
    return _said(evaluation, "Does it do as well in every group?", group_verdict(search, Voice(named)))


def probabilities(evaluation: Evaluation) -> list[Block]:
    if isinstance(forecast := calibration.forecast_of(evaluation.opened), str):
        return []
    return _said(
        evaluation, "Can its probabilities be taken at their word?", calibration.verdict_of(forecast)
    )


def against_the_others(evaluation: Evaluation, progress: Progress) -> list[Block]:
    if pooled_columns(evaluation.predictions) and (table := judged_table(evaluation, progress)):
        return [*_said(evaluation, "Over all data sets and runs", runs_verdict(table)), table_block(table)]
    if len(evaluation.predictions.models) < 2 + bool(against_the_current(evaluation, progress)):
        return []
    heading = f"This model, {evaluation.model.name}, against the others"
    return _said(evaluation, heading, verdict(Scoreboard.of(evaluation), progress))


def tuning(evaluation: Evaluation) -> list[Block]:
    """The result on the rows that chose the threshold, beside that on the rows that are reported."""
    if not evaluation.has_threshold or not shows_tuning_rows(evaluation):
        return []
    sides, words = (on_tuning_rows(evaluation), evaluation), evaluation.wording
    rows: list[list[str]] = [
        [capitalised(words.rows), *(formatting.count(each.predictions.size) for each in sides)]
    ]
    rows += [
        [CATALOGUE[key].name, *(shown(CATALOGUE[key], each.value(key), words) for each in sides)]
        for key in TUNED
    ]
    stories = [each.task.story(each) for each in sides]
    if bill := bill_of(evaluation):
        rows.append(
            [
                stories[1].total if words.per else bill.name,
                *(total_cell(story.now.slots) for story in stories),
            ]
        )
    apart = chosen_on(evaluation) == rows_that_choose(evaluation)
    said = how_chosen(evaluation) + " Every other number here is from rows that had no say in that." * apart
    return [
        Heading("How the threshold was chosen", 3),
        Sentence(in_own_words(said, evaluation)),
        Table(["", "Where it was tuned", "Where it was tested"], rows),
    ]


def example_table(evaluation: Evaluation, listing: Listing) -> list[Block]:
    if not len(listing.rows):
        return []
    predictions = evaluation.predictions
    roles, part = predictions.roles, predictions.table.take(evaluation.table_rows[listing.rows[:EXAMPLES]])
    used = (name for names in (roles.truth, roles.predicted, roles.scores) for name in (names or ())[:2])
    names = list(dict.fromkeys([*list(part.columns)[:1], *used, *predictions.slices]))[:EXAMPLE_COLUMNS]
    rows = np.transpose(
        [[phrases.clipped(cell, 160) for cell in part.columns[name].texts()] for name in names]
    )
    return [Heading("Some of the worst mistakes", 3), Table(names, rows.tolist(), words=range(len(names)))]


def provenance(evaluation: Evaluation) -> Table:
    predictions = evaluation.predictions
    rows = [
        ["Data", predictions.table.name],
        ["SHA-256", Markup("<code>{}</code>").format(predictions.table.digest)],
        ["Model", evaluation.model.name],
        ["Tested on", in_own_words(size_words(predictions), evaluation)],
        ["Left out", in_own_words(formatting.counted(predictions.dropped), evaluation)],
        ["Filter", filters_in_words(evaluation.settings.filters) or "none"],
        *(
            [["Threshold", in_own_words(how_chosen(evaluation), evaluation)]]
            if evaluation.has_threshold
            else []
        ),
        ["Made", f"{date.today().isoformat()}, with Breakeven {__version__}"],
    ]
    return Table([], rows, words=(0, 1))
