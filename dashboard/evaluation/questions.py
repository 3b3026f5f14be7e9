"""The questions that depend on which rows are reported. No metric is shown until they are answered."""

from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation.cautions import auc_z
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.in_view import across
from dashboard.findings import OpenQuestion, Remedy
from dashboard.intake import Predictions, pooled_columns
from dashboard.intake.roles.quantiles import quantile_levels
from dashboard.intake.subsets import restricted, rows_passing
from dashboard.settings import Filter, filters_in_words
from metrics.uncertainty.interval import Z

MOST_BLANK = 0.02
"""The share of blank predicted classes that is left out without a question."""
_MOST_LEVELS_OFFERED = 6


def ask_if_ambiguous(evaluation: Evaluation) -> None:
    """Raise an `OpenQuestion` where two readings give different results and the file cannot decide."""
    filed = evaluation.as_filed
    _ask_about_blanks(filed)
    _ask_about_the_positive_class(filed)
    _ask_about_quantiles(filed)


def _ask_about_blanks(evaluation: Evaluation) -> None:
    predictions = evaluation.predictions
    if predictions.roles.missing or all(gap.lacks != "class" for gap in predictions.incomplete):
        return
    columns = [] if "pooled-runs" in predictions.table.undone else [*pooled_columns(predictions)]
    rows, run = _with_most_blanks(across(evaluation, columns).predictions, columns)
    gaps = [gap for gap in rows.incomplete if gap.lacks == "class" and len(gap.rows)]
    blank, labelled = sum(rows.size_in_table(gap.rows) for gap in gaps), round(rows.labelled)
    if blank <= MOST_BLANK * labelled:
        return
    where = f" where {filters_in_words(run)}" if run else ""
    raise OpenQuestion(
        f"{blank:,} of {labelled:,} labelled rows{where} have {gaps[0].reason}. How should they be scored?",
        [
            Remedy(
                "Count them as errors",
                "--missing",
                "wrong",
                f"All {labelled:,} rows are scored. Choose this if the model failed or declined to answer.",
            ),
            Remedy(
                "Leave them out",
                "--missing",
                "skip",
                f"Only {rows.size:,.0f} rows are scored. Choose this if the model was not run on the rest.",
            ),
        ],
    )


def _with_most_blanks(rows: Predictions, columns: Sequence[str]) -> tuple[Predictions, list[Filter]]:
    """Return the run with the largest share of blank classes. One that has nothing else is a missing run."""
    blank = np.concatenate([gap.rows for gap in rows.incomplete if gap.lacks == "class"])
    if not columns or not len(blank):
        return rows, []
    table, both = rows.table, np.concatenate([rows.rows, blank])
    runs = table.group_codes(both, columns)
    counts = table.columns[rows.roles.count].numbers().values[both] if rows.roles.count else None
    is_blank = np.arange(len(both)) >= len(rows)
    blanks, sizes = np.bincount(runs, is_blank * (1 if counts is None else counts)), np.bincount(runs, counts)
    worst = np.argmax(np.where(blanks < sizes, blanks / np.maximum(sizes, 1), -1))
    own = rows.take(runs[~is_blank] == worst)
    run = [Filter(name, (*own.values_of(name),)) for name in columns]
    return restricted(own, lambda others: rows_passing(table, others, run)), run


def _ask_about_the_positive_class(evaluation: Evaluation) -> None:
    predictions = evaluation.predictions
    if not predictions.positive_is_a_guess or predictions.roles.flipped:
        return
    z_scores = {model: auc_z(model) for model in evaluation.for_each_model() if model.has_scores}
    worst = min(z_scores, key=z_scores.__getitem__)
    if not z_scores[worst] < -Z or any(z > Z for z in z_scores.values()):
        return

    def answer(name: str, rows: np.ndarray) -> Remedy:
        median = formatting.number(float(np.median(worst.scores[rows])))
        preview = (
            f"It is true in {formatting.counted(predictions.size_of(rows))}, whose median score is {median}."
        )
        return Remedy(f"'{name}' is positive", "--positive", name, preview)

    negative, guessed = predictions.classes
    raise OpenQuestion(
        f"Which class is positive? The file does not say. '{guessed}' would be the usual guess, but high "
        f"values of '{worst.model.name}' go with '{negative}'.",
        [answer(negative, ~predictions.truth), answer(guessed, predictions.truth)],
    )


def _ask_about_quantiles(evaluation: Evaluation) -> None:
    predictions, column = evaluation.predictions, evaluation.predictions.quantile_column
    if column is None or evaluation.settings.filter_on(column) != Filter(column):
        return
    levels = quantile_levels(predictions.values_of(column))
    if len(levels) < 2:
        return
    nearest = sorted(levels, key=lambda name: abs(levels[name] - 0.5))[:_MOST_LEVELS_OFFERED]
    preview = f"About {formatting.counted(round(predictions.size / len(levels)))} are scored."
    raise OpenQuestion(
        f"'{column}' has a row for each quantile, but no median. Which quantile should be scored?",
        [Remedy(f"Quantile {name}", "--where", (Filter(column, (name,)),), preview) for name in nearest],
    )
