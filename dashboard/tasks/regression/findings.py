"""Findings about a regressor."""

from collections.abc import Iterator

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import count_if_few_distinct, few_rows, suspiciously_good
from dashboard.findings import Finding
from dashboard.tasks.regression.evaluation import UndefinedMetric, undefined_metrics
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors
from metrics.undefined import reason_of


def result_findings(evaluation: Evaluation) -> Iterator[Finding]:
    for metric in undefined_metrics(evaluation):
        yield Finding.note(f"{metric.key}-undefined", _undefined_text(evaluation, metric))
    r2 = evaluation.value("r2")
    if reason := reason_of(r2):
        yield Finding.note("constant-truth", f"R² and the correlations are undefined: {reason}.")
    elif r2 < -5e-4:
        text = f"R² is {formatting.number(r2)}. A negative R² is worse than always predicting the mean."
        yield Finding.warning("worse-than-the-mean", text).with_lay_text(
            "With extra weight on large errors, the model does worse than always guessing the average."
        )


def _undefined_text(evaluation: Evaluation, metric: UndefinedMetric) -> str:
    name, count = CATALOGUE[metric.key].name, len(metric.rows)
    if not (remaining := len(evaluation.summary(Errors).truth) - count):
        return f"{name} is undefined for every row: {metric.reason}."
    numbers = phrases.quoted(evaluation.row_numbers(metric.rows[:6]).tolist(), total=count)
    return (
        f"{name} is undefined: {metric.reason} ({'row' if count == 1 else 'rows'} {numbers}). "
        f"On the remaining {formatting.counted(remaining)}, it is {formatting.number(metric.value_on_rest)}."
    )


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    yield from suspiciously_good(evaluation, "r2")
    yield from few_rows(evaluation)
    distinct, size = count_if_few_distinct(evaluation.predicted), evaluation.predictions.size
    if distinct == 1 and size > 1:
        text = "The model predicts the same value for every row."
        yield Finding.warning("constant-output", text)
    elif 0 < 3 * distinct <= size and not count_if_few_distinct(evaluation.predictions.truth):
        text = f"The predictions have only {distinct} distinct values. Check that they were not rounded."
        yield Finding.note("few-values", text)
