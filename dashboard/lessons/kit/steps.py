"""The blocks of one step, run on its built-in example, on the visitor's data or on typed text."""

from functools import cache, partial
from typing import NamedTuple

from dashboard.display import formatting
from dashboard.display.blocks import Block, DataUpload, Panel, SampleOffer, Sentence, TextBox, Toolbar
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.lessons.kit.lesson import Step, TextInput
from dashboard.lessons.kit.panel import experiment_panel
from dashboard.messages import for_page
from dashboard.settings import Settings


class OpenData(NamedTuple):
    """The data that is open in the app: the visitor's file, or a bundled sample until they upload one."""

    evaluation: Evaluation
    name: str
    is_sample: bool = False


@cache
def _example_panel(step: Step) -> Panel:
    return experiment_panel(step.title, step.build())


@cached
def _data_panel(evaluation: Evaluation, step: Step, settings: Settings) -> Panel | None:
    data = step.requirement.read(evaluation.with_settings(settings)) if step.requirement else None
    return None if data is None else experiment_panel(f"{step.title} on my data", step.build(data))


def _check_length(text_input: TextInput, text: str) -> str:
    if len(text) > text_input.max_length:
        raise InputError(
            f"“{text_input.label}” has {len(text):,} characters, and the limit is {text_input.max_length:,}.",
            "Shorten it to see the result.",
        )
    return text


def _save_text(text_input: TextInput, settings: Settings, text: str) -> Settings:
    return settings.set(text_input.option, _check_length(text_input, text))


def _typed_text_blocks(step: Step, settings: Settings) -> list[Block]:
    """Return the text boxes, followed by the panel or by the reason why the text cannot be used."""
    texts = [settings.get(text_input.option) for text_input in step.text_inputs]
    boxes = [
        TextBox(box.label, text, partial(_save_text, box), box.placeholder, box.lines)
        for box, text in zip(step.text_inputs, texts, strict=True)
    ]
    try:
        experiment = step.build(*map(_check_length, step.text_inputs, texts))
        return [Toolbar(boxes), experiment_panel(step.title, experiment)]
    except InputError as error:
        return [Toolbar(boxes), Sentence(for_page(error.message), "warning")]


def _describe_data(data: OpenData) -> str:
    rows, model = formatting.counted(len(data.evaluation.predictions)), data.evaluation.model.name
    if data.is_sample:
        return f"Showing the bundled sample “{data.name}” ({rows}, model “{model}”), not your own data."
    return f"Showing your data: “{data.name}” ({rows}, model “{model}”)."


def _describe_fallback(data: OpenData) -> str:
    if data.is_sample:
        return f"Showing the lesson's example, because the bundled sample “{data.name}” is not suitable."
    return f"Showing the lesson's example, because your data “{data.name}” is not suitable."


def step_blocks(step: Step, settings: Settings, data: OpenData | None) -> list[Block]:
    intro = Sentence(f"{step.example_intro} {step.text}".strip())
    if step.text_inputs:
        return [intro, *_typed_text_blocks(step, settings)]
    if data is None or step.requirement is None:
        return [intro, _example_panel(step)]
    try:
        panel = _data_panel(data.evaluation, step, settings)
    except InputError as error:
        warning = Sentence(f"{_describe_fallback(data)} {for_page(error.message)}", "warning")
        return [intro, DataUpload(warning), _example_panel(step)]
    if panel is None:
        needs = SampleOffer(f"{_describe_fallback(data)} {step.requirement.message}", step.requirement.sample)
        return [intro, DataUpload(needs), _example_panel(step)]
    note = Sentence(f"{_describe_data(data)} {step.data_note}", "info")
    return [Sentence(step.text), DataUpload(note), panel]
