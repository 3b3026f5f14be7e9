"""The table of methods by datasets and its verdict, formatted for the page, the report and the command."""

import math
from collections.abc import Mapping, Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.export import data_frame, to_csv
from dashboard.display.paper import DAGGER, DOUBLE_DAGGER, PaperCell, PaperTable, to_latex, to_markdown
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.run_table import RunColumn, RunEntry, RunTable
from dashboard.evaluation.verdicts import FAULT, INCONCLUSIVE, NO_FAULT, Verdict, sentences, tolerance_text

MISSING = "missing"
MAX_SCORE_DECIMALS = 4


def _decimals(table: RunTable, column: RunColumn) -> int:
    """Show two significant digits of the smallest SD. An unbounded metric has its own scale per dataset."""
    is_unbounded = table.metric.unit in ("target", "count") or math.isinf(table.metric.range[1])
    columns = [column] if is_unbounded else table.columns.values()
    entries = [entry for source in columns for entry in source.entries.values()]
    largest_mean = max((abs(entry.mean) for entry in entries if entry.values), default=0) or 1
    smallest_sd = min(
        (entry.sd for entry in entries if entry.sd > largest_mean * 1e-9), default=largest_mean / 30
    )
    decimals = 1 - math.floor(math.log10(max(smallest_sd, largest_mean / 1e5)))
    return max(decimals, 0) if is_unbounded else min(max(decimals, 3), MAX_SCORE_DECIMALS)


def _entry_text(entry: RunEntry, decimals: int, noun: str) -> str:
    if not entry.values:
        return MISSING
    text = " ± ".join(f"{value:z,.{decimals}f}" for value in (entry.mean, entry.sd) if not math.isnan(value))
    runs = len(entry.values)
    return f"{text} ({runs} of {runs + len(entry.missing)} {noun}s)" if entry.missing else text


def _test_notes(table: RunTable) -> list[str]:
    """Describe how the methods were tested, naming the datasets if they were not all tested alike."""
    datasets_by_note: dict[str, list[str]] = {}
    for dataset, column in table.columns.items():
        for note in column.notes:
            datasets_by_note.setdefault(note, []).append(dataset)
    return [
        note if len(datasets) == len(table.columns) else f"{phrases.listed(datasets)}: {note}"
        for note, datasets in datasets_by_note.items()
    ]


def paper_table(table: RunTable, decimals: int | None = None) -> PaperTable:
    def cell(column: RunColumn, method: str) -> PaperCell:
        digits = _decimals(table, column) if decimals is None else decimals
        text = _entry_text(column.entries[method], digits, table.run_noun)
        if method in column.not_significantly_worse:
            text += DAGGER
        elif method in column.untested:
            text += DOUBLE_DAGGER
        return PaperCell(text, bold=method in column.best)

    columns = table.columns.values()
    rows = [[PaperCell(method), *(cell(column, method) for column in columns)] for method in table.methods]
    return PaperTable(
        [table.method_header, *(name or table.metric.name for name in table.columns)], rows, _caption(table)
    )


def _caption(table: RunTable) -> str:
    columns, title = table.columns.values(), table.metric.name
    if is_comparable(table.metric):
        title += f" ({formatting.direction_hint(table.metric)})"
    entries = (entry for column in columns for entry in column.entries.values() if entry.values)
    n_runs = {len(entry.values) + len(entry.missing) for entry in entries} or {1}
    span = " to ".join(map(str, sorted({min(n_runs), max(n_runs)})))
    parts = [f"{title}: mean ± sample SD over {span} {table.run_noun}s." if max(n_runs) > 1 else f"{title}."]
    if any(column.best for column in columns):
        parts.append("The best result is in bold.")
        parts.append(f"{DAGGER} Not significantly different from the best (p ≥ 0.05, Holm-corrected).")
    if any(column.untested for column in columns):
        parts.append(f"{DOUBLE_DAGGER} Could not be tested against the best.")
    return sentences(*parts, table.threshold_note, *_test_notes(table))


def runs_verdict(table: RunTable) -> Verdict:
    """Say which method is best on each dataset, and whether its lead is significant."""
    metric = table.metric
    ranked = {dataset: column for dataset, column in table.columns.items() if column.best}
    if not ranked:
        text = f"No dataset has two methods that {metric.name} can rank."
        return Verdict(INCONCLUSIVE, text, lay_summary="The methods cannot be compared on this data.")
    tests = [test for column in ranked.values() for test in column.tests.values()]
    outcome = max((test.outcome for test in tests), key=[NO_FAULT, INCONCLUSIVE, FAULT].index)
    dataset, column = min(ranked.items(), key=lambda item: _runner_up(item[1])[0])
    _, runner_up = _runner_up(column)
    test = column.tests[runner_up].reversed()
    difference = f"{test.a} − {test.b} = {test.estimate_text}"
    if len(table.columns) == 1:
        headline, lay_summary = _one_dataset_headlines(metric.name, column)
        numbers = f"{difference}."
    else:
        headline = f"Best mean {metric.name}: {_best_methods(ranked)}."
        significance, lay_significance = _significance_by_dataset(ranked)
        numbers = f"{significance} The smallest lead is on {dataset}: {difference}."
        lay_summary = f"Best on average: {_best_methods(ranked)}. {lay_significance}"
    if test.outcome == INCONCLUSIVE and not test.winner and not test.reason:
        margin = tolerance_text(test.tolerance)
        numbers += f" With {column.sample_size}, a difference of over {margin} cannot be ruled out."
    details = sentences(
        *_test_notes(table),
        "The p-values are corrected for multiple comparisons within each dataset (Holm); "
        "the confidence intervals are not.",
        f"The tolerance is {formatting.two_digit_range([test.tolerance for test in tests])}.",
    )
    return Verdict(outcome, headline, numbers, details, lay_summary)


def _runner_up(column: RunColumn) -> tuple[float, str]:
    """Return the best method's lead over the nearest other method, and that method's name."""
    best_mean = column.entries[column.best[0]].mean
    return min((abs(best_mean - column.entries[name].mean), name) for name in column.tests)


def _unbeaten(column: RunColumn) -> list[str]:
    """List the methods that are not significantly worse than the first best one."""
    return [*column.best[1:], *column.not_significantly_worse, *column.untested]


def _one_dataset_headlines(metric_name: str, column: RunColumn) -> tuple[str, str]:
    best = column.best[0]
    if rivals := phrases.listed(_unbeaten(column), 4):
        return (
            f"{best} has the best mean {metric_name}, but is not significantly better than {rivals}.",
            f"{best} is best on average, but is not clearly ahead of {rivals}.",
        )
    return (
        f"{best} is significantly better than every other method on {metric_name}.",
        f"{best} is clearly ahead of every other method.",
    )


def _best_methods(columns: Mapping[str, RunColumn], limit: int = 5) -> str:
    """List the best methods, as in "LR on digits and wine; RF on iris"."""
    datasets_by_winner: dict[str, list[str]] = {}
    for dataset, column in columns.items():
        names = phrases.listed(column.best, 3)
        datasets_by_winner.setdefault(f"{names} (tied)" if len(column.best) > 1 else names, []).append(
            dataset
        )
    items = [f"{winner} on {phrases.listed(datasets, 4)}" for winner, datasets in datasets_by_winner.items()]
    return "; ".join(items if len(items) <= limit else [*items[:limit], "and others"])


def _significance_by_dataset(columns: Mapping[str, RunColumn]) -> tuple[str, str]:
    """Say where the best method beats all the others, for analysts and for lay readers."""
    decided = [dataset for dataset, column in columns.items() if not _unbeaten(column)]
    if not decided:
        return "The lead is not statistically significant on any dataset.", "None of these leads is clear."
    names = phrases.listed(decided, 4)
    if len(decided) < len(columns):
        return (
            f"The lead is statistically significant only on {names}.",
            f"The lead is clear only on {names}.",
        )
    return f"The lead is statistically significant on {names}.", f"The lead is clear on {names}."


def _csv(tables: Sequence[RunTable]) -> str:
    rows = [
        (dataset, method, table.metric.key, entry.mean, entry.sd, len(entry.values))
        for table in tables
        for dataset, column in table.columns.items()
        for method, entry in column.entries.items()
    ]
    frame = data_frame(rows, columns=["dataset", "method", "metric", "mean", "sd", "runs"])
    return to_csv(frame).decode("utf-8-sig").replace("\r\n", "\n")


def format_run_tables(tables: Sequence[RunTable], file_format: str, decimals: int | None = None) -> str:
    """Format the tables as "markdown", "latex" or "csv". CSV keeps full precision."""
    if file_format == "csv":
        return _csv(tables)
    papers = {f"tab:{table.metric.key}": paper_table(table, decimals) for table in tables}
    return "\n".join(
        to_latex(paper, label) if file_format == "latex" else to_markdown(paper)
        for label, paper in papers.items()
    )
