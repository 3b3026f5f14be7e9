"""What must be said about predicted numbers."""

from collections.abc import Iterator

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import few_rows, handful, too_good
from dashboard.findings import Finding
from dashboard.tasks.regression.evaluation import Obstacle, obstacles
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors
from metrics.undefined import reason_of


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    for each in obstacles(evaluation):
        yield Finding.note(f"{each.key}-undefined", _in_words(evaluation, each))
    fit = evaluation.value("r2")
    if reason := reason_of(fit):
        yield Finding.note("constant-truth", f"R² and the correlations are undefined: {reason}.")
    elif fit < -5e-4:
        text = f"R² is {formatting.number(fit)}, under 0: always predicting the mean would do better."
        yield Finding.warning("worse-than-the-mean", text)


def _in_words(evaluation: Evaluation, obstacle: Obstacle) -> str:
    count = len(obstacle.rows)
    numbers = [str(n) for n in evaluation.row_numbers(obstacle.rows[:5])]
    where = phrases.listed(numbers + [f"{count - 5:,} more"] * (count > 5), 6)
    text = f"{CATALOGUE[obstacle.key].name} is undefined: {obstacle.reason}"
    if others := len(evaluation.summary(Errors).truth) - count:
        rest = f"Over the other {formatting.counted(others)} it is {formatting.number(obstacle.of_the_rest)}."
        return f"{text} ({'row' if count == 1 else 'rows'} {where}). {rest}"
    return f"{text}, which is all of them."


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    yield from too_good(evaluation, "r2")
    yield from few_rows(evaluation)
    distinct, size = handful(evaluation.predicted), evaluation.predictions.size
    if distinct == 1 and size > 1:
        text = "Every row has the same prediction, so the model tells none apart."
        yield Finding.warning("constant-output", text)
    elif 0 < 3 * distinct <= size and not handful(evaluation.predictions.truth):
        text = f"The predictions take only {distinct} distinct values. Check that they were not rounded."
        yield Finding.warning("few-values", text)
