"""What must be said about a multilabel model's numbers."""

import math
from collections.abc import Iterator

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import class_shares, few_rows, few_scores, too_good
from dashboard.evaluation.thresholds import off_the_scale, reproduces_labels
from dashboard.evaluation.tuning import tuned_on_shared_cases
from dashboard.findings import Finding
from dashboard.tasks.common.classes import absent_classes, failing_classes, rare_classes
from dashboard.tasks.multilabel.evaluation import (
    choice_for,
    default_for_all,
    default_start,
    first_threshold,
    wanted_for,
)
from metrics.multilabel import LabelSets


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    sets = evaluation.summary(LabelSets)
    yield from absent_classes(evaluation, sets.class_counts)
    if empty := sets.row_weights[~sets.row_counts.present].sum().item():
        text = (
            f"No label is true or predicted in {formatting.counted(empty)}. "
            "Such a row is right, and scores 1 in the per-sample averages."
        )
        yield Finding.note("rows-without-labels", text)
    if evaluation.has_scores:
        yield from _on_thresholds(evaluation)


def _on_thresholds(evaluation: Evaluation) -> Iterator[Finding]:
    wanted = [wanted_for(evaluation, label) for label in range(len(evaluation.classes))]
    if evaluation.model.predicted is not None and None in wanted:
        if (first := first_threshold(evaluation)) is None:
            text = "No one threshold reproduces the file's predicted labels. They are used until you set one."
            yield Finding.note("labels-fit-no-threshold", text)
        elif first != default_for_all(evaluation):
            yield reproduces_labels(first)
    elif None in wanted and (finding := default_start(evaluation).finding):
        yield finding
    for number in sorted({each for each in wanted if isinstance(each, int | float)}):
        yield from off_the_scale(evaluation, number)
    yield from tuned_on_shared_cases(evaluation)
    for rule in sorted({each for each in wanted if isinstance(each, str)}):
        if unmet := [
            i for i, each in enumerate(wanted) if each == rule and not choice_for(evaluation, i, rule).met
        ]:
            names = phrases.class_names(evaluation.classes, unmet)
            text = (
                f"No threshold meets the rule '{rule}' exactly for {names}. "
                "The nearest is used, or the default where the rule has no meaning."
            )
            yield Finding.note("threshold-rule", text)


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    yield from too_good(evaluation, "f1_micro")
    loss, blank = evaluation.value("hamming_loss"), float(class_shares(evaluation.predictions).mean())
    if "hamming_loss" in evaluation.chosen and blank and (loss > blank or math.isclose(loss, blank)):
        text = (
            f"Hamming loss ({formatting.number(loss)}) is no better than "
            f"predicting no label at all ({formatting.number(blank)})."
        )
        yield Finding.warning("no-better-than-a-guess", text)
    yield from failing_classes(evaluation, evaluation.summary(LabelSets).class_counts)
    yield from few_rows(evaluation)
    yield from rare_classes(evaluation)
    yield from few_scores(evaluation)
