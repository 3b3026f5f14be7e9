"""One step as blocks: on its example, on the visitor's data, or on what the visitor has typed."""

from functools import cache, partial
from typing import NamedTuple

from dashboard.display import formatting
from dashboard.display.blocks import Bar, Block, Needs, Panel, Sentence, TextBox
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.lessons.kit.lesson import Prompt, Step
from dashboard.lessons.kit.panel import panel
from dashboard.settings import Settings


class Loaded(NamedTuple):
    evaluation: Evaluation
    name: str


@cache
def _example(step: Step) -> Panel:
    return panel(step.title, step.make())


@cached
def _own(evaluation: Evaluation, step: Step, settings: Settings) -> Panel | None:
    found = step.requirement.read(evaluation.with_settings(settings)) if step.requirement else None
    return None if found is None else panel(f"{step.title} on my data", step.make(found))


def _within_limit(box: Prompt, text: str) -> str:
    if len(text) > box.most:
        raise InputError(
            f"“{box.label}” has {len(text):,} characters, and takes up to {box.most:,}. Shorten it to see "
            "it below."
        )
    return text


def _keep(box: Prompt, settings: Settings, text: str) -> Settings:
    return settings.set(box.option, _within_limit(box, text))


def _on_typed(step: Step, settings: Settings) -> list[Block]:
    """The boxes stay, whatever is wrong with what is in them."""
    texts = [settings.get(box.option) for box in step.typed]
    boxes = [
        TextBox(box.label, text, partial(_keep, box), box.placeholder, box.lines)
        for box, text in zip(step.typed, texts, strict=True)
    ]
    try:
        return [Bar(boxes), panel(step.title, step.make(*map(_within_limit, step.typed, texts)))]
    except InputError as error:
        return [Bar(boxes), Sentence(str(error), "warning")]


def step_blocks(step: Step, settings: Settings, data: Loaded | None) -> list[Block]:
    intro = Sentence(f"{step.example} {step.prose}".strip())
    if step.typed:
        return [intro, *_on_typed(step, settings)]
    if data is None or step.requirement is None:
        return [intro, _example(step)]
    try:
        own = _own(data.evaluation, step, settings)
    except InputError as error:
        return [intro, Sentence(str(error), "warning"), _example(step)]
    if own is None:
        lack = (
            f"This step needs {step.requirement.needs}. “{data.name}” does not fit, so the example is shown."
        )
        return [intro, Needs(lack, step.requirement.sample), _example(step)]
    rows, model = formatting.counted(len(data.evaluation.predictions)), data.evaluation.model.name
    about = f"This is “{data.name}”: {rows}, model “{model}”. {step.altered}"
    return [Sentence(step.prose), Sentence(about, "info"), own]
