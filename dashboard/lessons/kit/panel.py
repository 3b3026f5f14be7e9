"""Turn an experiment into a live panel. Values that vary by scene become slots; the rest is sent once."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashboard.display.blocks import Chart, DragTarget, Grid, Html, HtmlBlock, Panel, Sentence, Slot, Track
from dashboard.display.live.stops import BEP_PIN, Mark, Stops
from dashboard.display.live.wire import plain_data
from dashboard.lessons.kit.formulas import formula_list
from dashboard.lessons.kit.lesson import BEP_SHORTCUT, Experiment, Picture

SlotValues = dict[str, Sequence[Any]]
"""This maps each slot's name to its value in every scene."""


def _add_slot(versions: Sequence[Any], slots: SlotValues) -> Slot:
    name = f"s{len(slots)}"
    slots[name] = versions
    return Slot(name)


def _merge(versions: Sequence[Any], slots: SlotValues) -> Any:
    """Merge one value's versions from all scenes, replacing each part that varies with a slot."""
    first = versions[0]
    if all(version is first for version in versions):
        return first
    if isinstance(first, Mapping):
        return {key: _merge([version[key] for version in versions], slots) for key in first}
    values = [plain_data(version) for version in versions]
    if all(value == values[0] for value in values):
        return first
    # plotly hides a trace that has no points, and only a full redraw would bring it back.
    return _add_slot([[None] if value == [] else value for value in values], slots)


def _drag_slot(coordinates: Sequence[Any], slots: SlotValues) -> Slot | None:
    first = coordinates[0]
    return first if first is None or isinstance(first, Slot) else _add_slot(coordinates, slots)


def _chart(pictures: Sequence[Picture], slots: SlotValues) -> Chart:
    x = _drag_slot([picture.x for picture in pictures], slots)
    y = _drag_slot([picture.y for picture in pictures], slots)
    return Chart(
        pictures[0].title,
        _merge([picture.caption for picture in pictures], slots),
        [_merge(traces, slots) for traces in zip(*(picture.data for picture in pictures), strict=True)],
        _merge([picture.layout for picture in pictures], slots),
        pictures[0].height,
        DragTarget(x, y) if x or y else None,
    )


def experiment_panel(key: str, experiment: Experiment, aside: Sequence[HtmlBlock] = ()) -> Panel:
    """Return the experiment's panel. If `aside` is given, it replaces the formulas and the sentence."""
    values = sorted({*map(float, (*experiment.values, experiment.initial, *experiment.shortcuts.values()))})
    scenes = [experiment.scene(value) for value in values]
    slots: SlotValues = {
        "formulas": [formula_list(scene.formulas) for scene in scenes],
        "sentence": [scene.sentence for scene in scenes],
    }
    above = [scene.above for scene in scenes if scene.above]
    blocks: list[HtmlBlock] = [Track(_chart(above, slots) if above else None, filled=experiment.filled)]
    if scenes[0].passage is not None:
        blocks.append(Html(_add_slot([scene.passage for scene in scenes], slots)))
    charts = [_chart(pictures, slots) for pictures in zip(*(scene.pictures for scene in scenes), strict=True)]
    explanation = aside or [Html(Slot("formulas")), Sentence(Slot("sentence"), "lead")]
    blocks.append(Grid([*charts, explanation], min_width=300))
    frames = {value: {name: column[i] for name, column in slots.items()} for i, value in enumerate(values)}
    marks = [
        Mark(label, value, BEP_PIN if label == BEP_SHORTCUT else "")
        for label, value in experiment.shortcuts.items()
    ]
    stops = Stops(values, frames.__getitem__, experiment.format_value, experiment.position, marks)
    return Panel(key, stops, float(experiment.initial), blocks, experiment.label, has_value_box=False)
