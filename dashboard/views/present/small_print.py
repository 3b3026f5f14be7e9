"""The small print: the verdicts on groups, probabilities and rivals, the caveats and the provenance."""

from datetime import date

import numpy as np
from markupsafe import Markup

from dashboard import __version__, phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Heading, Sentence, Table
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation, calibration
from dashboard.evaluation.group_verdict import Voice, group_verdict, search_groups
from dashboard.evaluation.scoreboard import Scoreboard, verdict
from dashboard.evaluation.story import Listing
from dashboard.evaluation.tuning import how_chosen
from dashboard.evaluation.verdicts import Verdict
from dashboard.findings import Finding
from dashboard.intake import pooled_columns
from dashboard.progress import Progress
from dashboard.settings import Filter, Option
from dashboard.views.compare.paper import runs_verdict
from dashboard.views.compare.runs import judged_table, table_block
from dashboard.views.header import size_words

NAME_GROUPS = Option("report_group_names", False)
SHOW_EXAMPLES = Option("report_example_rows", False)
EXAMPLES, EXAMPLE_COLUMNS = 5, 8


def _said(heading: str, verdict: Verdict) -> list[Block]:
    return [Heading(heading, 3), Sentence(verdict.text), Sentence(verdict.grounds, "caption")]


def groups(evaluation: Evaluation, named: bool, progress: Progress) -> list[Block]:
    if (search := search_groups(evaluation, progress)) is None:
        return []
    return _said(
        "Does it do as well in every group?", group_verdict(search, Voice(evaluation.wording.rows, named))
    )


def probabilities(evaluation: Evaluation) -> list[Block]:
    if isinstance(forecast := calibration.forecast_of(evaluation.opened), str):
        return []
    return _said("Can its probabilities be taken at their word?", calibration.verdict_of(forecast))


def against_the_others(evaluation: Evaluation, progress: Progress) -> list[Block]:
    if pooled_columns(evaluation.predictions) and (table := judged_table(evaluation, progress)):
        return [*_said("Over all data sets and runs", runs_verdict(table)), table_block(table)]
    if len(evaluation.predictions.models) < 2:
        return []
    heading = f"This model, {evaluation.model.name}, against the others"
    return _said(heading, verdict(Scoreboard.of(evaluation), progress))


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
