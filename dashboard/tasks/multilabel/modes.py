"""The ways to set a multilabel model's thresholds, and what each gains."""

from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Drawn, Heading, Inline, Sentence, Switch, Table
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation
from dashboard.settings import Settings
from dashboard.tasks.multilabel.evaluation import (
    first_threshold,
    pooled,
    set_by_hand,
    shared_threshold,
    thresholds_of,
)

SHARED, FILED = "shared", "file"
RULES = {"bep": "each at its BEP", "f1": "each at its best F1"}
COMPARED = {
    "f1_macro": "Macro F1",
    "f1_micro": "Micro F1",
    "accuracy": "Subset accuracy",
    "hamming_loss": "Hamming loss",
}
Held = tuple[tuple[int, float], ...]
"""The labels that have a threshold of their own, each with it."""


def _mode(evaluation: Evaluation) -> str:
    """How the labels without a threshold of their own get one: `SHARED`, `FILED` or a rule."""
    wanted = evaluation.chosen_threshold
    if wanted is None and first_threshold(evaluation) is None:
        return FILED
    return wanted if isinstance(wanted, str) else SHARED


def held(evaluation: Evaluation) -> Held:
    own, thresholds = set_by_hand(evaluation), enumerate(thresholds_of(evaluation))
    return tuple((i, each) for i, each in thresholds if each is not None and evaluation.classes[i] in own)


def has_slider(evaluation: Evaluation) -> bool:
    return (
        evaluation.has_scores
        and _mode(evaluation) == SHARED
        and len(held(evaluation)) < len(evaluation.classes)
    )


def _without_own(evaluation: Evaluation, settings: Settings) -> Settings:
    kept = (each for each in settings.thresholds if each.model != evaluation.model.name or each.label is None)
    return replace(settings, thresholds=tuple(kept))


def _taking(evaluation: Evaluation, settings: Settings, mode: str) -> Settings:
    """The settings in which every label follows this mode."""
    settings = _without_own(evaluation, settings)
    if mode == FILED:
        return evaluation.set_threshold(replace(settings, threshold=None), None)
    value = shared_threshold(evaluation.with_settings(settings)) if mode == SHARED else mode
    return evaluation.set_threshold(settings, value)


def _modes(evaluation: Evaluation) -> dict[str, str]:
    modes = {SHARED: "one for all labels", **RULES}
    if first_threshold(evaluation) is None:
        modes[FILED] = "as in the file"
    now = _mode(evaluation)
    return modes if now in modes else {**modes, now: f"each by the rule {now}"}


def mode_switch(evaluation: Evaluation) -> Inline:
    line: list[Drawn] = [
        Switch("Thresholds", _modes(evaluation), _mode(evaluation), partial(_taking, evaluation))
    ]
    if own := [label for label, _ in held(evaluation)]:
        label = f"Set by hand: {phrases.class_names(evaluation.classes, own, 2)}  ✕"
        line.append(Button(label, partial(_without_own, evaluation), "Forget these thresholds"))
    return Inline(line)


def _beside(value: float, base: float) -> str:
    change = f" ({value - base:+.3f})" if abs(value - base) >= 5e-4 else ""
    return formatting.number(value) + change


def modes_compared(evaluation: Evaluation) -> list[Block]:
    if not evaluation.has_scores:
        lacking = (
            "These are predicted labels, with no scores. A column of scores for each label would add the "
            "threshold slider, the ROC and precision-recall curves, mAP and the break-even points."
        )
        return [Sentence(lacking, "info")]
    shared = threshold_text(pooled(evaluation), shared_threshold(evaluation))
    names = _modes(evaluation) | {SHARED: f"one for all labels, at {shared}"}
    taken = {mode: _taking(evaluation, evaluation.settings, mode) for mode in names}
    found = {mode: evaluation.with_settings(settings).values(COMPARED) for mode, settings in taken.items()}
    in_use = None if held(evaluation) else _mode(evaluation)

    def row(name: str, scores: dict[str, float], mode: str | None) -> list[Cell | Button | str]:
        use = "in use" if mode == in_use else Button("Use", partial(_taking, evaluation, mode=mode or SHARED))
        cells = (_beside(scores[key], found[SHARED][key]) for key in COMPARED)
        return [Cell(phrases.capitalised(name), strong=mode == in_use), *cells, use]

    rows = [row(name, found[mode], mode) for mode, name in names.items()]
    if in_use is None:
        rows.append(row("with those set by hand", evaluation.values(COMPARED), None))
    before, after = (formatting.number(found[mode]["f1_macro"]) for mode in (SHARED, "f1"))
    said = f"With each label at its best F1, macro F1 is {after}, against {before} with {shared} for all."
    caption = "Thresholds tuned on these very rows flatter them. Expect a smaller gain on new rows."
    return [
        Heading("A threshold for each label"),
        Sentence(f"{said} To set one by hand, open its label below."),
        Table(["Thresholds", *COMPARED.values(), ""], rows, caption=caption),
    ]
