"""An experiment as a live panel. What differs between its scenes becomes a slot; the rest is sent once."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashboard.display.blocks import Chart, Drawn, Grid, Grip, Html, Panel, Sentence, Slot, Track
from dashboard.display.live.stops import BEP_PIN, Mark, Stops
from dashboard.display.live.wire import plain_data
from dashboard.lessons.kit.formulas import formula_list
from dashboard.lessons.kit.lesson import BEP_JUMP, Experiment, Picture

SlotValues = dict[str, Sequence[Any]]
"""By slot name, its value in each scene."""


def _slot(versions: Sequence[Any], columns: SlotValues) -> Slot:
    name = f"s{len(columns)}"
    columns[name] = versions
    return Slot(name)


def _merged(versions: Sequence[Any], columns: SlotValues) -> Any:
    first = versions[0]
    if all(each is first for each in versions):
        return first
    if isinstance(first, Mapping):
        return {key: _merged([each[key] for each in versions], columns) for key in first}
    plain = [plain_data(each) for each in versions]
    if all(each == plain[0] for each in plain):
        return first
    # plotly hides a trace that has no points, and only a full redraw would bring it back.
    return _slot([[None] if each == [] else each for each in plain], columns)


def _hold(versions: Sequence[Any], columns: SlotValues) -> Slot | None:
    first = versions[0]
    return first if first is None or isinstance(first, Slot) else _slot(versions, columns)


def _chart(versions: Sequence[Picture], columns: SlotValues) -> Chart:
    x, y = _hold([each.x for each in versions], columns), _hold([each.y for each in versions], columns)
    first = versions[0]
    return Chart(
        first.title,
        _merged([each.caption for each in versions], columns),
        [_merged(traces, columns) for traces in zip(*(each.data for each in versions), strict=True)],
        _merged([each.layout for each in versions], columns),
        first.height,
        Grip(x, y) if x or y else None,
    )


def panel(key: str, experiment: Experiment, aside: Sequence[Drawn] = ()) -> Panel:
    """`aside` takes the place of the formulas and the sentence."""
    values = sorted({*map(float, (*experiment.values, experiment.start, *experiment.jumps.values()))})
    scenes = [experiment.scene(value) for value in values]
    columns: SlotValues = {
        "formulas": [formula_list(scene.formulas) for scene in scenes],
        "sentence": [scene.sentence for scene in scenes],
    }
    above = [scene.above for scene in scenes if scene.above]
    blocks: list[Drawn] = [Track(_chart(above, columns) if above else None, filled=experiment.filled)]
    if scenes[0].passage is not None:
        blocks.append(Html(_slot([scene.passage for scene in scenes], columns)))
    charts = [_chart(versions, columns) for versions in zip(*(each.pictures for each in scenes), strict=True)]
    reading = aside or [Html(Slot("formulas")), Sentence(Slot("sentence"), "lead")]
    blocks.append(Grid([*charts, reading], least=300))
    frames = {value: {name: cells[at] for name, cells in columns.items()} for at, value in enumerate(values)}
    marks = [
        Mark(label, value, BEP_PIN if label == BEP_JUMP else "") for label, value in experiment.jumps.items()
    ]
    stops = Stops(values, frames.__getitem__, experiment.text, experiment.place, marks)
    return Panel(key, stops, float(experiment.start), blocks, experiment.label, typed=False)
