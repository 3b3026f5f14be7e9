"""The table that a paper needs, where the file has several data sets, methods and runs."""

from collections.abc import Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Bar, Block, Cell, Download, Fold, Sentence, Table, choice
from dashboard.display.findings import EXPLAINED
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.run_table import RunTable, run_tables
from dashboard.evaluation.scoreboard import JUDGE_BY
from dashboard.intake import pooled_columns
from dashboard.progress import Progress
from dashboard.views.compare.paper import paper_table, runs_verdict, written
from dashboard.views.compare.tables import TEST_HEADER, cells_of_a_test
from metrics.catalogue import Metric

DOWNLOADS = {
    "latex": ("LaTeX", "table.tex"),
    "markdown": ("Markdown", "table.md"),
    "csv": ("CSV", "table.csv"),
}


def _judges(evaluation: Evaluation) -> dict[str, Metric]:
    return {key: metric for key, metric in evaluation.chosen.items() if is_comparable(metric)}


def judged_table(evaluation: Evaluation, progress: Progress) -> RunTable | None:
    """Of every data set, method and run, though the other pages show one."""
    able, settings, pooled = (
        _judges(evaluation),
        evaluation.own_settings,
        pooled_columns(evaluation.predictions),
    )
    usual, models = (*evaluation.task.compare_by, *able), evaluation.for_each_model()
    common = (key for key in usual if all(key in model.offered for model in models))
    wishes = (settings.get(JUDGE_BY), *common, *usual)
    if (metric := next((able[key] for key in wishes if key in able), None)) is None:
        return None
    filters = tuple(each for each in settings.filters if each.column not in pooled or len(each.values) != 1)
    return run_tables(evaluation.with_settings(replace(settings, filters=filters)), [metric], progress)[0]


def table_block(table: RunTable) -> Table:
    paper, columns = paper_table(table), [None, *table.columns.values()]
    rows = [
        [
            Cell(
                cell.text,
                cell.bold,
                hint=f"Missing: {phrases.listed(lacks)}"
                if column and (lacks := column.entries[method].missing)
                else "",
            )
            for cell, column in zip(cells, columns, strict=True)
        ]
        for method, cells in zip(table.methods, paper.rows, strict=True)
    ]
    return Table(paper.header, rows, caption=paper.caption, whole=True)


def runs_blocks(evaluation: Evaluation, picker: Sequence[Block], progress: Progress) -> list[Block]:
    if (table := judged_table(evaluation, progress)) is None:
        return [Sentence("None of the chosen metrics can rank these methods.", "lead")]
    verdict, names = runs_verdict(table), {key: metric.name for key, metric in _judges(evaluation).items()}

    pooled = bool(pooled_columns(evaluation.predictions))

    def download(form: str) -> Download:
        return Download(
            *DOWNLOADS[form], lambda: written([table], form).encode("utf-8-sig" if form == "csv" else "utf-8")
        )

    return [
        Sentence(verdict.headline, "lead"),
        Sentence(verdict.numbers + " The table has every run, whichever is picked above." * pooled),
        *([choice("Metric", names, table.metric.key, JUDGE_BY.apply)] if len(names) > 1 else []),
        *(
            Sentence(phrases.without_options(each.text), "warning", EXPLAINED.get(each.code))
            for each in table.warnings
        ),
        *picker,
        table_block(table),
        Bar([*map(download, DOWNLOADS)]),
        Fold("Each method against the best", lambda: _gaps(table)),
    ]


def _gaps(table: RunTable) -> list[Block]:
    rows = [
        [
            phrases.clipped(dataset, 32),
            phrases.clipped(name, 32),
            Cell(test.in_words, bool(test.winner)),
            *cells_of_a_test(test),
        ]
        for dataset, column in table.columns.items()
        for name, test in column.tests.items()
    ]
    span = formatting.rounded_span(
        [test.size for each in table.columns.values() for test in each.tests.values()]
    )
    caption = (
        "Each difference is the method minus the best, over the runs that both have. "
        f"The smallest gap that matters is {span}. p has Holm's correction; the intervals do not."
    )
    if not rows:
        return [Sentence("No data set has two methods with a value.", "info")]
    return [
        Table(["Data set", "Method", *TEST_HEADER], rows, caption=caption, words=(0, 1, 2, 6), whole=True)
    ]
