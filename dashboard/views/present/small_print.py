"""The small print: the weakest group, the comparison's verdict, the caveats and the provenance."""

from datetime import date

import numpy as np
from markupsafe import Markup

from dashboard import __version__, phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Heading, Sentence, Table
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.evaluation.group_scores import weakest
from dashboard.evaluation.scoreboard import Scoreboard, verdict
from dashboard.evaluation.story import Listing, Story
from dashboard.evaluation.tuning import how_chosen
from dashboard.findings import Finding
from dashboard.progress import Progress
from dashboard.settings import Filter, Option
from dashboard.views.header import size_words
from dashboard.views.present.sentences import sentence, shown, template_for

NAME_GROUPS = Option("report_group_names", False)
SHOW_EXAMPLES = Option("report_example_rows", False)
EXAMPLES, EXAMPLE_COLUMNS = 5, 8


def weakest_group(evaluation: Evaluation, story: Story, named: bool, progress: Progress) -> list[Block]:
    if (found := weakest(evaluation, progress)) is None:
        return []
    metric, words = found.metric, evaluation.wording
    size, overall = f"{formatting.count(found.rows)} {words.rows}", shown(metric, found.overall, words)
    who = (
        f"the {size} whose {found.column} is {found.group}"
        if named
        else f"one group of {size}, by {found.column}"
    )
    how = "is weakest" if found.lowest else "most clearly falls short"
    chance = "That gap is more than chance." if found.beyond_chance else "A gap like that could be chance."
    if template_for(story, metric.key, found.value):
        there = sentence(story, metric, found.value, words)
        text = f"The model {how} for {who}. There, {there[0].lower()}{there[1:]} Overall it is {overall}."
    else:
        value = shown(metric, found.value, words)
        text = f"The model {how} for {who}: {metric.name} is {value} there, against {overall} overall."
    return [Heading("The weakest group", 3), Sentence(f"{text} {chance}")]


def against_the_others(evaluation: Evaluation, progress: Progress) -> list[Block]:
    if len(evaluation.predictions.models) < 2:
        return []
    heading = Heading(f"This model, {evaluation.model.name}, against the others", 3)
    return [heading, Sentence(verdict(Scoreboard.of(evaluation), progress))]


def caveats(evaluation: Evaluation) -> list[Block]:
    findings = [each for each in evaluation.findings if each.audience == "everyone"]
    if any(each.audience == "analyst" for each in evaluation.predictions.table.findings_at("warning")):
        # Those can quote the file's ids, which a report must not hold.
        text = "Some lines of the file could not be read or matched. The Data page lists them."
        findings.append(Finding.warning("unread-lines", text))
    always = (
        f"These results hold for {evaluation.wording.rows} like those tested. If those change, test again."
    )
    return [Heading("Caveats", 3), *finding_blocks(dict.fromkeys(findings)), Sentence(always)]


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
        ["File", predictions.table.name],
        ["SHA-256", Markup("<code>{}</code>").format(predictions.table.digest)],
        ["Model", evaluation.model.name],
        ["Rows", size_words(predictions)],
        ["Left out", formatting.counted(predictions.dropped)],
        ["Filter", ", and ".join(map(Filter.in_words, evaluation.settings.filters)) or "none"],
        *([["Threshold", how_chosen(evaluation)]] if evaluation.has_threshold else []),
        ["Made", f"{date.today().isoformat()}, with Breakeven {__version__}"],
    ]
    return Table([], rows, words=(0, 1))
