"""The Compare page for a file with several datasets, methods or runs."""

from collections.abc import Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Download,
    Fold,
    HtmlBlock,
    Inline,
    Sentence,
    Switch,
    Table,
    Toolbar,
)
from dashboard.display.findings import LINK_BY_CODE
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import PRIMARY_METRIC, is_comparable
from dashboard.evaluation.run_table import RunTable, run_tables
from dashboard.intake import separating_columns
from dashboard.messages import for_page
from dashboard.progress import Progress
from dashboard.views.compare.controls import metric_choice, tolerance_button, tolerance_editor
from dashboard.views.compare.paper import format_run_tables, paper_table, runs_verdict
from dashboard.views.compare.tables import TEST_HEADER, comparison_cells
from metrics.catalogue import Metric

DOWNLOADS = {
    "latex": ("LaTeX", "table.tex"),
    "markdown": ("Markdown", "table.md"),
    "csv": ("CSV", "table.csv"),
}


def _comparable_metrics(evaluation: Evaluation) -> dict[str, Metric]:
    return {key: metric for key, metric in evaluation.compared_metrics.items() if is_comparable(metric)}


def primary_run_table(evaluation: Evaluation, progress: Progress) -> RunTable | None:
    """Build the primary metric's table from all datasets, methods and runs, not only the one in view."""
    metrics, settings = _comparable_metrics(evaluation), evaluation.user_settings
    defaults, models = (*evaluation.task.compare_by, *metrics), evaluation.for_each_model()
    common = (key for key in defaults if all(key in model.available_metrics for model in models))
    preferences = (settings.get(PRIMARY_METRIC), *common, *defaults)
    if (metric := next((metrics[key] for key in preferences if key in metrics), None)) is None:
        return None
    pooled = separating_columns(evaluation.predictions)
    filters = tuple(
        filter_ for filter_ in settings.filters if filter_.column not in pooled or len(filter_.values) != 1
    )
    (table,) = run_tables(evaluation.with_settings(replace(settings, filters=filters)), [metric], progress)
    return table.with_tolerance(settings.tolerances.models)


def table_block(table: RunTable) -> Table:
    paper, rows = paper_table(table), []
    for method, (name, *cells) in zip(table.methods, paper.rows, strict=True):
        row = [Cell(name.text)]
        for cell, column in zip(cells, table.columns.values(), strict=True):
            missing = phrases.listed(column.entries[method].missing)
            row.append(Cell(cell.text, cell.bold, hint=f"Missing runs: {missing}" if missing else ""))
        rows.append(row)
    return Table(paper.header, rows, caption=paper.caption, full_height=True)


def runs_blocks(
    evaluation: Evaluation, picker: Sequence[Block], progress: Progress, *, with_tolerance: bool = True
) -> list[Block]:
    """Show the table of runs. Pass `with_tolerance=False` if the page already has that control."""
    if (table := primary_run_table(evaluation, progress)) is None:
        return [Sentence("None of the selected metrics can rank these methods.", "lead")]
    verdict, settings = runs_verdict(table), evaluation.settings
    controls, editor = metric_choice(_comparable_metrics(evaluation).values(), table.metric), []
    switches: list[HtmlBlock] = [control for control in controls if isinstance(control, Switch)]
    tolerances = [test.tolerance for column in table.columns.values() for test in column.tests.values()]
    if with_tolerance and tolerances:
        switches += tolerance_button(settings, min(tolerances))
        editor = tolerance_editor(settings, table.metric)
    results = table_block(table)
    if separating_columns(evaluation.predictions):
        results = replace(
            results, caption=f"{results.caption} The table covers all runs, whichever is selected above."
        )

    def download(file_format: str) -> Download:
        encoding = "utf-8-sig" if file_format == "csv" else "utf-8"
        return Download(
            *DOWNLOADS[file_format], lambda: format_run_tables([table], file_format).encode(encoding)
        )

    return [
        verdict.as_block(),
        *editor,
        *([Inline(switches)] if switches else []),
        *(control for control in controls if not isinstance(control, Switch)),
        *(
            Sentence(for_page(warning.text), "warning", LINK_BY_CODE.get(warning.code))
            for warning in table.warnings
        ),
        *picker,
        results,
        Toolbar([*map(download, DOWNLOADS)]),
        Fold("Each method vs. the best", lambda: _tests_against_best(table)),
    ]


def _tests_against_best(table: RunTable) -> list[Block]:
    tests = [(dataset, test) for dataset, column in table.columns.items() for test in column.tests.values()]
    if not tests:
        return [Sentence("No dataset has results for two methods.", "info")]
    rows = [
        [
            phrases.clipped(dataset, 32),
            phrases.clipped(test.a, 32),
            Cell(test.summary_text, bool(test.winner)),
            *comparison_cells(test),
        ]
        for dataset, test in tests
    ]
    caption = (
        "Each difference is the method minus the best method, over the runs that both have. "
        f"The tolerance is {formatting.two_digit_range([test.tolerance for _, test in tests])}. "
        "The p-values are corrected for multiple comparisons (Holm); the confidence intervals are not."
    )
    return [
        Table(
            ["Dataset", table.method_header, *TEST_HEADER],
            rows,
            caption=caption,
            text_columns=(0, 1, 2, 6),
            full_height=True,
        )
    ]
