"""Questions that depend on which rows are evaluated. No metric is shown until they are answered."""

from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation.building import without_default_filters
from dashboard.evaluation.cautions import auc_z
from dashboard.evaluation.core import Evaluation
from dashboard.findings import OpenQuestion, Remedy
from dashboard.intake import Predictions, separating_columns
from dashboard.intake.roles.quantiles import quantile_levels
from dashboard.intake.subsets import filter_incomplete_rows, table_filter_mask
from dashboard.messages import Message, Names
from dashboard.settings import Filter, filters_in_words
from metrics.uncertainty.interval import Z

MAX_BLANK_FRACTION = 0.02
"""Up to this fraction of blank predicted labels is excluded without asking."""
_MAX_QUANTILES_OFFERED = 6


def ask_if_ambiguous(evaluation: Evaluation) -> None:
    """Raise an `OpenQuestion` if the data has two interpretations that give different results."""
    original = evaluation.with_original_names
    _ask_about_blanks(original)
    _ask_about_positive_class(original)
    _ask_about_quantiles(original)


def _ask_about_blanks(evaluation: Evaluation) -> None:
    predictions = evaluation.predictions
    if predictions.roles.missing or all(gap.kind != "class" for gap in predictions.incomplete):
        return
    columns = [] if "pooled-runs" in predictions.table.undone else [*separating_columns(predictions)]
    rows, run = _run_with_most_blanks(without_default_filters(evaluation, columns).predictions, columns)
    gaps = [gap for gap in rows.incomplete if gap.kind == "class" and len(gap.rows)]
    blank, labelled = sum(rows.size_in_table(gap.rows) for gap in gaps), round(rows.n_labelled)
    if blank <= MAX_BLANK_FRACTION * labelled:
        return
    template = (
        "{blank:,} of {labelled:,} labelled rows where {run} have {reason}. How should they be counted?"
        if run
        else "{blank:,} of {labelled:,} labelled rows have {reason}. How should they be counted?"
    )
    question = Message(
        template, blank=blank, labelled=labelled, run=filters_in_words(run), reason=gaps[0].reason
    )
    if_wrong = f"All {labelled:,} rows are evaluated. Choose this if the model failed or declined to answer."
    if_skipped = (
        f"Only {rows.size:,.0f} rows are evaluated. Choose this if the model was not run on the rest."
    )
    raise OpenQuestion(
        question,
        [
            Remedy("Count them as errors", "--missing", "wrong", if_wrong),
            Remedy("Exclude them", "--missing", "skip", if_skipped),
        ],
    )


def _run_with_most_blanks(rows: Predictions, columns: Sequence[str]) -> tuple[Predictions, list[Filter]]:
    """Return the run with the highest fraction of blank labels, and the filters that select it.

    A run whose labels are all blank counts as a missing run, and is ignored.
    """
    blank = np.concatenate([gap.rows for gap in rows.incomplete if gap.kind == "class"])
    if not columns or not len(blank):
        return rows, []
    table, all_rows = rows.table, np.concatenate([rows.rows, blank])
    runs = table.group_codes(all_rows, columns)
    counts = table.columns[rows.roles.count].numbers().values[all_rows] if rows.roles.count else None
    is_blank = np.arange(len(all_rows)) >= len(rows)
    blanks, sizes = (
        np.bincount(runs, np.where(is_blank, 1 if counts is None else counts, 0)),
        np.bincount(runs, counts),
    )
    worst = np.argmax(np.where(blanks < sizes, blanks / np.maximum(sizes, 1), -1))
    worst_run = rows.take(runs[~is_blank] == worst)
    run = [Filter(name, (*worst_run.unique_values(name),)) for name in columns]
    return filter_incomplete_rows(worst_run, lambda others: table_filter_mask(table, others, run)), run


def _ask_about_positive_class(evaluation: Evaluation) -> None:
    predictions = evaluation.predictions
    if not predictions.positive_is_a_guess or predictions.roles.flipped:
        return
    z_scores = {model: auc_z(model) for model in evaluation.for_each_model() if model.has_scores}
    worst = min(z_scores, key=z_scores.__getitem__)
    if not z_scores[worst] < -Z or any(z > Z for z in z_scores.values()):
        return

    def answer(name: str, rows: np.ndarray) -> Remedy:
        median = formatting.number(float(np.median(worst.scores[rows])))
        preview = f"It has {formatting.counted(predictions.size_of(rows))}, with a median score of {median}."
        return Remedy(f"'{name}' is positive", "--positive", name, preview)

    negative, guessed = predictions.classes
    question = Message(
        "Which class is positive? {guessed} would be the usual guess, but high scores from {model} are "
        "associated with {negative}.",
        guessed=Names.classes(guessed),
        model=Names.models(worst.model.name),
        negative=Names.classes(negative),
    )
    raise OpenQuestion(question, [answer(negative, ~predictions.truth), answer(guessed, predictions.truth)])


def _ask_about_quantiles(evaluation: Evaluation) -> None:
    predictions, column = evaluation.predictions, evaluation.predictions.quantile_column
    if column is None or evaluation.settings.filter_on(column) != Filter(column):
        return
    levels = quantile_levels(predictions.unique_values(column))
    if len(levels) < 2:
        return
    nearest = sorted(levels, key=lambda name: abs(levels[name] - 0.5))[:_MAX_QUANTILES_OFFERED]
    preview = f"This evaluates about {formatting.counted(round(predictions.size / len(levels)))}."
    raise OpenQuestion(
        Message(
            "{column} lists quantiles, but not the median. Which should be evaluated?",
            column=Names.columns(column),
        ),
        [Remedy(f"Quantile {name}", "--where", (Filter(column, (name,)),), preview) for name in nearest],
    )
