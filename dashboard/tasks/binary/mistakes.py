"""The rows behind each cell of the two-by-two matrix."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Grid, Heading, Table
from dashboard.display.charts import matrix
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.story import Listing
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.settings import Settings
from dashboard.tasks.binary.evaluation import flagged_rows
from dashboard.tasks.common.rows import (
    OPENED,
    cell_line,
    cell_rows,
    closable,
    outlined,
    rows_where,
    worst_first,
)

OUTCOMES = {"fn": (True, False), "fp": (False, True), "tp": (True, True), "tn": (False, False)}
"""Whether the row is positive, and whether it is flagged."""
OUTCOME_NAMES = {key: word.capitalize() for key, word in matrix.WORDS.items()}


def open_cell(settings: Settings, point: Sequence[float]) -> Settings:
    """The `on_click` of a two-by-two matrix."""
    outcome = {place: outcome for outcome, place in matrix.CELLS.items()}.get(
        (round(point[0]), round(point[1]))
    )
    return settings.set(OPENED, outcome) if outcome else settings


def outcome_rows(evaluation: Evaluation, outcome: str) -> Listing:
    """The furthest from the threshold first."""
    return _outcome_rows(evaluation, evaluation.threshold if evaluation.has_scores else None, outcome)


@cached_latest
def _outcome_rows(evaluation: Evaluation, threshold: float | None, outcome: str) -> Listing:
    positive, flagged = OUTCOMES[outcome]
    decided = flagged_rows(evaluation.with_threshold(threshold))
    rows = rows_where(evaluation, (evaluation.predictions.truth == positive) & (decided == flagged))
    if not evaluation.has_scores:
        return Listing(rows)
    scores = evaluation.scores[rows]
    return worst_first(rows, scores if flagged else -scores, {"score": scores})


def _title(evaluation: Evaluation, outcome: str) -> str:
    true, predicted = (phrases.class_names(evaluation.classes, [each]) for each in OUTCOMES[outcome])
    return f"{OUTCOME_NAMES[outcome]}: truly {true}, predicted {predicted}"


def _rows(evaluation: Evaluation, outcome: str) -> list[Block]:
    name = matrix.WORDS[outcome].replace(" ", "-")
    return cell_rows(evaluation, outcome_rows(evaluation, outcome), name)


def opened_outcome(evaluation: Evaluation) -> list[Block]:
    """Nothing until a cell is opened; then its rows."""
    if (outcome := evaluation.settings.get(OPENED)) not in OUTCOMES:
        return []
    return [closable(_title(evaluation, outcome)), *_rows(evaluation, outcome)]


def mistakes(evaluation: Evaluation) -> list[Block]:
    """The matrix, and the rows of the opened cell or else of the commoner mistake."""
    counts = evaluation.counts
    if (outcome := evaluation.settings.get(OPENED)) not in OUTCOMES:
        outcome = max(("fn", "fp") if counts.fn + counts.fp else ("tp", "tn"), key=partial(getattr, counts))
    chart = replace(
        matrix.matrix_chart(evaluation.classes, frame=matrix.matrix_frame(counts)),
        caption="Click a cell to list its rows. The shares are of each true class.",
        height=290,
        on_click=open_cell,
    )
    lines = [cell_line(OUTCOME_NAMES[each], getattr(counts, each), each, outcome) for each in OUTCOMES]
    title, caption = "Outcomes", ""
    if evaluation.has_scores:
        title = f"Outcomes at a threshold of {threshold_shown(evaluation)}"
        caption = "A very confident mistake is often a wrong label, so read the first rows."
    table = Table(["Outcome", "Rows", ""], lines, title, caption)
    return [
        Grid([outlined(chart, *matrix.CELLS[outcome], matrix.HALF), table], least=320),
        Heading(_title(evaluation, outcome), 3),
        *_rows(evaluation, outcome),
    ]


def main_mistake(evaluation: Evaluation) -> str:
    counts = evaluation.counts
    missed, alarms = formatting.count(counts.fn), formatting.counted(counts.fp, "false alarm")
    positives = f"{formatting.counted(counts.positives)} of {phrases.class_names(evaluation.classes, [1])}"
    return f"It misses {missed} of the {positives}, and raises {alarms}."
