"""The table of methods by data sets in words and figures, for the page, the report and the command."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.export import data_frame, to_csv
from dashboard.display.paper import DAGGER, DOUBLE_DAGGER, PaperCell, PaperTable, to_latex, to_markdown
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.run_table import RunColumn, RunEntry, RunTable
from dashboard.evaluation.verdicts import FAULT, FINE, UNKNOWN, Verdict

MISSING = "missing"
MOST_DECIMALS_OF_A_SCORE = 4


def _decimals(table: RunTable, column: RunColumn) -> int:
    """Two digits of the smallest SD. Amounts may be on another scale in each data set."""
    amounts = table.metric.unit in ("target", "count") or math.isinf(table.metric.range[1])
    entries = [
        entry for each in ([column] if amounts else table.columns.values()) for entry in each.entries.values()
    ]
    largest = max((abs(each.mean) for each in entries if each.values), default=0) or 1
    least = min((each.sd for each in entries if each.sd > largest * 1e-9), default=largest / 30)
    wanted = 1 - math.floor(math.log10(max(least, largest / 1e5)))
    return max(wanted, 0) if amounts else min(max(wanted, 3), MOST_DECIMALS_OF_A_SCORE)


def _entry_text(entry: RunEntry, decimals: int) -> str:
    if not entry.values:
        return MISSING
    text = " ± ".join(f"{each:z,.{decimals}f}" for each in (entry.mean, entry.sd) if not math.isnan(each))
    runs = len(entry.values)
    return f"{text} ({runs} of {runs + len(entry.missing)} runs)" if entry.missing else text


def notes_of(table: RunTable) -> list[str]:
    """How the methods were tested; with the data sets' names, where they differ in that."""
    notes: dict[str, list[str]] = {}
    for dataset, column in table.columns.items():
        for note in column.notes:
            notes.setdefault(note, []).append(dataset)
    return [
        note if len(names) == len(table.columns) else f"{phrases.listed(names)}: {note}"
        for note, names in notes.items()
    ]


def paper_table(table: RunTable, decimals: int | None = None) -> PaperTable:
    def cell(column: RunColumn, method: str) -> PaperCell:
        text = _entry_text(column.entries[method], _decimals(table, column) if decimals is None else decimals)
        return PaperCell(
            text + DAGGER * (method in column.level) + DOUBLE_DAGGER * (method in column.untested),
            method in column.best,
        )

    rows = [
        [PaperCell(method), *(cell(each, method) for each in table.columns.values())]
        for method in table.methods
    ]
    entries = [entry for each in table.columns.values() for entry in each.entries.values() if entry.values]
    runs = sorted({len(entry.values) + len(entry.missing) for entry in entries}) or [1]
    way = f" ({formatting.which_is_better(table.metric)})" * is_comparable(table.metric)
    over = " to ".join(map(str, dict.fromkeys([runs[0], runs[-1]])))
    spread = f": mean ± sample SD over {over} runs" if runs[-1] > 1 else ""
    said = [f"{table.metric.name}{way}{spread}."]
    if any(each.best for each in table.columns.values()):
        said += [
            "Bold is the best.",
            f"{DAGGER} is not significantly different from it (paired test at 5%, with Holm's correction).",
        ]
    if any(each.untested for each in table.columns.values()):
        said.append(f"{DOUBLE_DAGGER} could not be tested against it.")
    header = ["Method", *(name or table.metric.name for name in table.columns)]
    return PaperTable(header, rows, " ".join(filter(None, [*said, table.threshold, *notes_of(table)])))


def runs_verdict(table: RunTable) -> Verdict:
    ranked = {dataset: column for dataset, column in table.columns.items() if column.best}
    if not ranked:
        return Verdict(UNKNOWN, f"{table.metric.name} does not rank two methods on any data set.", "")
    tests = [test for column in ranked.values() for test in column.tests.values()]
    outcome = max((test.outcome for test in tests), key=[FINE, UNKNOWN, FAULT].index)
    leaders: dict[str, list[str]] = {}
    for dataset, column in ranked.items():
        leaders.setdefault(phrases.listed(column.best, 3) + " (tied)" * (len(column.best) > 1), []).append(
            dataset
        )
    where = "; ".join(
        f"{who} on {phrases.listed(names, 4)}" if names[0] else who
        for who, names in list(leaders.items())[:5]
    )
    clear = [
        dataset
        for dataset, column in ranked.items()
        if len(column.best) == 1 and not column.level + column.untested
    ]
    if len(ranked) == 1:
        (column,) = ranked.values()
        rivals = phrases.listed([*column.best[1:], *column.level, *column.untested], 4)
        sure = (
            "It is ahead of every other method beyond chance."
            if clear
            else f"{column.best[0]} is not shown to be ahead of {rivals}."
        )
    elif clear:
        names = phrases.listed(clear, 4) + " alone" * (len(clear) < len(ranked))
        sure = f"The best is ahead of every other method beyond chance on {names}."
    else:
        sure = "On no data set is the best shown to be ahead of every other method beyond chance."
    span = formatting.rounded_span([*map(_lead, ranked.values())])
    text = f"Best mean {table.metric.name}: {where}{'; and others' * (len(leaders) > 5)}. {sure}"
    return Verdict(outcome, text, f"The lead over the runner-up is {span}.")


def _lead(column: RunColumn) -> float:
    top = column.entries[column.best[0]].mean
    return min(abs(top - column.entries[name].mean) for name in column.tests)


def _csv(tables: Sequence[RunTable]) -> str:
    rows = [
        (dataset, method, table.metric.key, entry.mean, entry.sd, len(entry.values))
        for table in tables
        for dataset, column in table.columns.items()
        for method, entry in column.entries.items()
    ]
    frame = data_frame(rows, columns=["dataset", "method", "metric", "mean", "sd", "runs"])
    return to_csv(frame).decode("utf-8-sig").replace("\r\n", "\n")


def written(tables: Sequence[RunTable], form: str, decimals: int | None = None) -> str:
    """As "markdown", "latex" or "csv". The last has every digit."""
    if form == "csv":
        return _csv(tables)
    papers = {f"tab:{each.metric.key}": paper_table(each, decimals) for each in tables}
    return "\n".join(
        to_latex(paper, label) if form == "latex" else to_markdown(paper) for label, paper in papers.items()
    )
