"""The ways to set a multilabel model's thresholds, and what each gains."""

from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Drawn, Heading, Inline, Sentence, Switch, Table
from dashboard.display.thresholds import threshold_text
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import classes
from dashboard.tasks.multilabel import evaluation as multilabel
from metrics.catalogue import CATALOGUE
from metrics.multilabel import LabelSets

SHARED, FILED = "shared", "file"
RULES = {"bep": "each at its BEP", "f1": "each at its best F1"}
COMPARED = {
    "f1_macro": "Macro F1",
    "f1_micro": "Micro F1",
    "accuracy": "Subset accuracy",
    "hamming_loss": "Hamming loss",
}


def _way(predictions: Predictions, model: Model, settings: Settings) -> str:
    """How the labels without a threshold of their own get one: `SHARED`, `FILED` or a rule."""
    wanted = settings.threshold_for(model.name)
    if wanted is None and multilabel.first_threshold(predictions, model) is None:
        return FILED
    return wanted if isinstance(wanted, str) else SHARED


def held(predictions: Predictions, model: Model, settings: Settings) -> tuple[tuple[int, float], ...]:
    """The labels that have a threshold of their own, with it."""
    own, cuts = (
        multilabel.own_thresholds(predictions, model, settings),
        multilabel.cuts_of(predictions, model, settings),
    )
    return tuple((i, cut) for i, cut in enumerate(cuts) if cut is not None and predictions.classes[i] in own)


def has_slider(predictions: Predictions, model: Model, settings: Settings) -> bool:
    if model.scores is None or _way(predictions, model, settings) != SHARED:
        return False
    return len(held(predictions, model, settings)) < len(predictions.classes)


def _without_own(settings: Settings, model: Model) -> Settings:
    kept = (each for each in settings.thresholds if each.model != model.name or each.label is None)
    return replace(settings, thresholds=tuple(kept))


def _taking(predictions: Predictions, model: Model, settings: Settings, way: str) -> Settings:
    """The settings in which every label follows this way."""
    if way == FILED:
        return replace(_without_own(settings, model), threshold=None).with_threshold(model.name, None, None)
    value = multilabel.shared_threshold(predictions, model, settings) if way == SHARED else way
    return _without_own(settings, model).with_threshold(model.name, None, value)


def _ways(predictions: Predictions, model: Model, settings: Settings) -> dict[str, str]:
    ways = {SHARED: "one for all labels", **RULES}
    if multilabel.first_threshold(predictions, model) is None:
        ways[FILED] = "as in the file"
    now = _way(predictions, model, settings)
    return ways if now in ways else {**ways, now: f"each by the rule {now}"}


def way_switch(predictions: Predictions, model: Model, settings: Settings) -> list[Drawn]:
    if model.scores is None:
        return []
    line: list[Drawn] = [
        Switch(
            "Thresholds",
            _ways(predictions, model, settings),
            _way(predictions, model, settings),
            lambda settings, way: _taking(predictions, model, settings, way),
        )
    ]
    if own := [label for label, _ in held(predictions, model, settings)]:
        label = f"Set by hand: {classes.quoted(predictions.classes, own, 2)}  ✕"
        line.append(Button(label, lambda settings: _without_own(settings, model), "Forget these thresholds"))
    return [Inline(line)]


def _scores(predictions: Predictions, model: Model, settings: Settings) -> dict[str, float]:
    sets = multilabel.sets_of(predictions, model, settings)
    return {key: CATALOGUE[key].reads[LabelSets](sets) for key in COMPARED}


def _beside(value: float, base: float) -> str:
    change = f" ({value - base:+.3f})" if abs(value - base) >= 5e-4 else ""
    return formatting.number(value) + change


def gains(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    if model.scores is None:
        lacking = (
            "These are predicted labels, with no scores. A column of scores for each label would add the "
            "threshold slider, the ROC and precision-recall curves, mAP and the break-even points."
        )
        return [Sentence(lacking, "info")]
    micro = classes.rankings_of(predictions, model).micro
    shared = threshold_text(micro, multilabel.shared_threshold(predictions, model, settings))
    names = _ways(predictions, model, settings) | {SHARED: f"one for all labels, at {shared}"}
    found = {way: _scores(predictions, model, _taking(predictions, model, settings, way)) for way in names}
    in_use = None if held(predictions, model, settings) else _way(predictions, model, settings)

    def row(name: str, scores: dict[str, float], way: str | None) -> list[Cell | Button | str]:
        use = Button("Use", lambda settings: _taking(predictions, model, settings, way or SHARED))
        cells = (_beside(scores[key], found[SHARED][key]) for key in COMPARED)
        return [
            Cell(name[0].upper() + name[1:], strong=way == in_use),
            *cells,
            "in use" if way == in_use else use,
        ]

    rows = [row(name, found[way], way) for way, name in names.items()]
    if in_use is None:
        rows.append(row("with those set by hand", _scores(predictions, model, settings), None))
    before, after = (formatting.number(found[way]["f1_macro"]) for way in (SHARED, "f1"))
    said = f"With each label at its best F1, macro F1 is {after}, against {before} with {shared} for all."
    caption = "Thresholds tuned on these very rows flatter them. Expect a smaller gain on new rows."
    return [
        Heading("A threshold for each label"),
        Sentence(f"{said} To set one by hand, open its label below."),
        Table(["Thresholds", *COMPARED.values(), ""], rows, caption=caption),
    ]
