"""The ways to set a multilabel classifier's thresholds, and a table that compares them."""

from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Heading, HtmlBlock, Inline, Sentence, Switch, Table
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation
from dashboard.settings import Settings
from dashboard.tasks.multilabel.evaluation import (
    initial_threshold,
    labels_with_own_threshold,
    micro_ranking,
    shared_threshold,
    thresholds_of,
)

SHARED, FROM_FILE = "shared", "file"
RULES = {"bep": "BEP per label", "f1": "Best F1 per label"}
COMPARED_METRICS = {
    "f1_macro": "Macro F1",
    "f1_micro": "Micro F1",
    "accuracy": "Subset accuracy",
    "hamming_loss": "Hamming loss",
}
ThresholdOverrides = tuple[tuple[int, float], ...]
"""The labels that have their own threshold, as (label index, threshold) pairs."""


def _mode(evaluation: Evaluation) -> str:
    """Return how the labels without their own threshold get one: `SHARED`, `FROM_FILE` or a rule."""
    setting = evaluation.chosen_threshold
    if setting is None and initial_threshold(evaluation) is None:
        return FROM_FILE
    return setting if isinstance(setting, str) else SHARED


def threshold_overrides(evaluation: Evaluation) -> ThresholdOverrides:
    manual, thresholds = labels_with_own_threshold(evaluation), enumerate(thresholds_of(evaluation))
    return tuple(
        (i, threshold)
        for i, threshold in thresholds
        if threshold is not None and evaluation.classes[i] in manual
    )


def has_slider(evaluation: Evaluation) -> bool:
    return (
        evaluation.has_scores
        and _mode(evaluation) == SHARED
        and len(threshold_overrides(evaluation)) < len(evaluation.classes)
    )


def _without_label_thresholds(evaluation: Evaluation, settings: Settings) -> Settings:
    remaining = (
        threshold
        for threshold in settings.thresholds
        if threshold.model != evaluation.model.name or threshold.label is None
    )
    return replace(settings, thresholds=tuple(remaining))


def _with_mode(evaluation: Evaluation, settings: Settings, mode: str) -> Settings:
    """Return the settings in which every label follows this mode."""
    settings = _without_label_thresholds(evaluation, settings)
    if mode == FROM_FILE:
        return evaluation.set_threshold(replace(settings, threshold=None), None)
    value = shared_threshold(evaluation.with_settings(settings)) if mode == SHARED else mode
    return evaluation.set_threshold(settings, value)


def _modes(evaluation: Evaluation) -> dict[str, str]:
    modes = {SHARED: "Shared", **RULES}
    if initial_threshold(evaluation) is None:
        modes[FROM_FILE] = "Labels from file"
    current = _mode(evaluation)
    return modes if current in modes else {**modes, current: f"Rule {current} per label"}


def mode_switch(evaluation: Evaluation) -> Inline:
    line: list[HtmlBlock] = [
        Switch("Thresholds", _modes(evaluation), _mode(evaluation), partial(_with_mode, evaluation))
    ]
    if manual := [label for label, _ in threshold_overrides(evaluation)]:
        label = f"Set manually: {phrases.class_names(evaluation.classes, manual, 2)}  ✕"
        line.append(Button(label, partial(_without_label_thresholds, evaluation), "Reset these thresholds"))
    return Inline(line)


def _with_change(value: float, reference: float) -> str:
    change = f" ({value - reference:+.3f})" if abs(value - reference) >= 5e-4 else ""
    return formatting.number(value) + change


def mode_comparison(evaluation: Evaluation) -> list[Block]:
    if not evaluation.has_scores:
        text = (
            "This model has predicted labels but no scores. Add a column of scores for each label to get "
            "the threshold slider, the ROC and precision-recall curves, mAP and the break-even points."
        )
        return [Sentence(text, "info")]
    shared = threshold_text(micro_ranking(evaluation), shared_threshold(evaluation))
    names = _modes(evaluation) | {SHARED: f"Shared, at {shared}"}
    settings_by_mode = {mode: _with_mode(evaluation, evaluation.settings, mode) for mode in names}
    metrics_by_mode = {
        mode: evaluation.with_settings(settings).values(COMPARED_METRICS)
        for mode, settings in settings_by_mode.items()
    }
    in_use = None if threshold_overrides(evaluation) else _mode(evaluation)

    def row(name: str, scores: dict[str, float], mode: str | None) -> list[Cell | Button | str]:
        action = (
            "in use"
            if mode == in_use
            else Button("Use", partial(_with_mode, evaluation, mode=mode or SHARED))
        )
        cells = (_with_change(scores[key], metrics_by_mode[SHARED][key]) for key in COMPARED_METRICS)
        return [Cell(name, strong=mode == in_use), *cells, action]

    rows = [row(name, metrics_by_mode[mode], mode) for mode, name in names.items()]
    if in_use is None:
        rows.append(row("With manual thresholds", evaluation.values(COMPARED_METRICS), None))
    before, after = (formatting.number(metrics_by_mode[mode]["f1_macro"]) for mode in (SHARED, "f1"))
    text = (
        f"Macro F1 is {after} with each label's threshold tuned for F1, and {before} with a shared threshold "
        f"of {shared}. To set a threshold manually, open its label below."
    )
    caption = (
        "Per-label results are optimistic, because the thresholds were tuned on the same data."
        if evaluation.predictions.validation is None
        else "Per-label thresholds were tuned on the validation set."
    )
    return [
        Heading("Per-label thresholds"),
        Sentence(text),
        Table(["Thresholds", *COMPARED_METRICS.values(), ""], rows, caption=caption),
    ]
