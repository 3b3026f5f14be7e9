"""Findings about a multilabel classifier."""

import math
from collections.abc import Iterator, Sequence

from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import (
    class_prevalences,
    few_distinct_scores,
    few_rows,
    suspiciously_good,
    threshold_is_from_rule,
)
from dashboard.evaluation.recalibration import recalibration_findings
from dashboard.evaluation.thresholds import scale_mismatch_warning, threshold_from_labels_note
from dashboard.evaluation.tuning import split_overlap_warning
from dashboard.findings import Finding
from dashboard.messages import Message, Names
from dashboard.settings import read_rule
from dashboard.tasks.common.classes import absent_classes, low_recall_classes, rare_classes
from dashboard.tasks.multilabel.evaluation import (
    choice_for,
    default_operating_point,
    default_threshold,
    initial_threshold,
    threshold_setting,
)
from metrics.guarantees import GUARANTEED_RULES
from metrics.multilabel import LabelSets


def result_findings(evaluation: Evaluation) -> Iterator[Finding]:
    yield from recalibration_findings(evaluation)
    sets = evaluation.summary(LabelSets)
    yield from absent_classes(evaluation, sets.class_counts)
    if empty := sets.row_weights[~sets.row_counts.present].sum().item():
        text = (
            f"There are no true or predicted labels in {formatting.counted(empty)}. "
            "Such rows count as correct, and score 1 in the per-sample averages."
        )
        yield Finding.note("rows-without-labels", text)
    if evaluation.has_scores:
        yield from _threshold_findings(evaluation)


def _threshold_findings(evaluation: Evaluation) -> Iterator[Finding]:
    per_label = [threshold_setting(evaluation, label) for label in range(len(evaluation.classes))]
    if evaluation.model.predicted is not None and None in per_label:
        if (initial := initial_threshold(evaluation)) is None:
            text = (
                "No single threshold reproduces the predicted labels in the file, "
                "so those labels are used until you set a threshold."
            )
            yield Finding.note("labels-fit-no-threshold", text)
        elif initial != default_threshold(evaluation):
            yield threshold_from_labels_note(initial)
    elif None in per_label and (finding := default_operating_point(evaluation).finding):
        yield finding
    for number in sorted({setting for setting in per_label if isinstance(setting, int | float)}):
        yield from scale_mismatch_warning(evaluation, number)
    yield from split_overlap_warning(evaluation)
    for rule in sorted({setting for setting in per_label if isinstance(setting, str)}):
        if unmet := [
            i
            for i, setting in enumerate(per_label)
            if setting == rule and not choice_for(evaluation, i, rule).met
        ]:
            yield _unmet_rule(evaluation, rule, unmet)


def _unmet_rule(evaluation: Evaluation, rule: str, labels: Sequence[int]) -> Finding:
    names = Names.classes(evaluation.classes[label] for label in labels)
    if evaluation.settings.confidence and read_rule(rule).kind in GUARANTEED_RULES:
        text = Message(
            "The rule '{rule}' is not guaranteed for {names}. For {first}: {note}",
            rule=rule,
            names=names,
            first=Names.classes(evaluation.classes[labels[0]]),
            note=choice_for(evaluation, labels[0], rule).note,
        )
        return Finding.warning("no-safe-threshold", text)
    text = Message(
        "No threshold satisfies the rule '{rule}' exactly for {names}. "
        "The closest threshold is used, or the default if the rule is undefined.",
        rule=rule,
        names=names,
    )
    return Finding.note("threshold-rule", text)


def _hamming_loss_at_baseline(evaluation: Evaluation) -> Iterator[Finding]:
    """Warn if Hamming loss is shown and does not beat predicting no labels."""
    if "hamming_loss" not in evaluation.selected_metrics or threshold_is_from_rule(evaluation):
        return
    loss, baseline = evaluation.value("hamming_loss"), float(class_prevalences(evaluation.predictions).mean())
    if baseline and (loss > baseline or math.isclose(loss, baseline)):
        text = (
            f"Hamming loss ({formatting.number(loss)}) is no better than predicting no labels "
            f"({formatting.number(baseline)}). Look at precision and recall instead."
        )
        yield Finding.warning("no-better-than-a-guess", text)


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    yield from suspiciously_good(evaluation, "f1_micro")
    yield from _hamming_loss_at_baseline(evaluation)
    yield from low_recall_classes(evaluation, evaluation.summary(LabelSets).class_counts)
    yield from few_rows(evaluation)
    yield from rare_classes(evaluation)
    yield from few_distinct_scores(evaluation)
