"""One lesson as blocks: its steps, the current step's panel, the usual mistake and the questions."""

from functools import cache, partial
from importlib import import_module
from typing import NamedTuple

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Drawn,
    Grid,
    Html,
    Inline,
    Link,
    Needs,
    Panel,
    Sentence,
    Switch,
    TextBox,
)
from dashboard.display.live.markup import tag
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.lessons.contents import CONTENTS, address_of
from dashboard.lessons.kit.shape import Lesson, Question, Step
from dashboard.lessons.kit.stage import panel
from dashboard.settings import Option, Settings
from metrics.catalogue import CATALOGUE

ON_MY_DATA = Option("lessons_on_my_data", False)
MOST_TYPED = 300


class Loaded(NamedTuple):
    evaluation: Evaluation
    name: str


def lesson_of(name: str) -> Lesson:
    return import_module(f"dashboard.lessons.{name.replace('-', '_')}").LESSON


@cache
def _example(step: Step) -> Panel:
    return panel(step.title, step.make())


@cached
def _own(evaluation: Evaluation, step: Step, settings: Settings) -> Panel | None:
    material = step.material.read(evaluation.with_settings(settings)) if step.material else None
    return None if material is None else panel(f"{step.title} on my data", step.make(material))


def _keep_typed(option: Option[str], settings: Settings, text: str) -> Settings:
    return settings.set(option, text[:MOST_TYPED])


def _body(step: Step, settings: Settings, data: Loaded | None) -> list[Block]:
    intro = Sentence(f"{step.example} {step.prose}".strip())
    if step.typed:
        texts = [settings.get(option) for _, option in step.typed]
        boxes = [
            TextBox(label, text, partial(_keep_typed, option))
            for (label, option), text in zip(step.typed, texts, strict=True)
        ]
        return [intro, Bar(boxes), panel(step.title, step.make(*texts))]
    if data is None or step.material is None:
        return [intro, _example(step)]
    try:
        own = _own(data.evaluation, step, settings)
    except InputError as error:
        return [intro, Sentence(str(error), "warning"), _example(step)]
    if own is None:
        lack = f"This step needs {step.material.needs}. “{data.name}” does not fit, so the example is shown."
        return [intro, Needs(lack, step.material.sample), _example(step)]
    rows, model = formatting.counted(len(data.evaluation.predictions)), data.evaluation.model.name
    return [Sentence(f"This is “{data.name}”: {rows}, model “{model}”. {step.prose}"), own]


def _to_step(name: str, at: int, label: str) -> Link:
    return Link(label, address_of(name), {"step": str(at + 1)} if at else {})


def _onward(name: str, lesson: Lesson, at: int) -> Link:
    if at + 1 < len(lesson.steps):
        return _to_step(name, at + 1, f"Next step: {lesson.steps[at + 1].title} →")
    later = list(CONTENTS)[list(CONTENTS).index(name) + 1 :]
    if not later:
        return Link("Next: Which metric should I use? →", "glossary")
    return Link(f"Next lesson: {CONTENTS[later[0]].title} →", address_of(later[0]))


def _head(name: str, lesson: Lesson, at: int, settings: Settings) -> list[Drawn]:
    place = tag("span", f"Lesson {list(CONTENTS).index(name) + 1} of {len(CONTENTS)}", class_="be-quiet")
    title = tag("div", tag("h1", CONTENTS[name].title, class_="be-heading"), place, class_="be-lesson")
    switch = Switch(
        "Run on",
        {False: "the example", True: "my data"},
        settings.get(ON_MY_DATA),
        lambda settings, value: settings.set(ON_MY_DATA, value),
    )
    tabs = [
        Html(tag("span", f"{i + 1}. {step.title}", class_="be-step", aria_current="step"))
        if i == at
        else _to_step(name, i, f"{i + 1}. {step.title}")
        for i, step in enumerate(lesson.steps)
    ]
    line = Inline([Html(title), *([switch] if lesson.steps[at].material else []), _onward(name, lesson, at)])
    return [line, Inline(tabs)] if len(tabs) > 1 else [line]


def _question(number: int, question: Question) -> Markup:
    """Picking an answer reveals the explanation by CSS alone."""
    choices = (
        tag(
            "label",
            tag("input", type="radio", name_=f"be-question-{number}"),
            choice,
            class_="be-right" if choice == question.answer else None,
        )
        for choice in question.choices
    )
    verdicts = (
        tag("strong", "Right. ", class_="be-if-right"),
        tag("strong", f"Not quite. The answer is: {question.answer}. ", class_="be-if-wrong"),
    )
    return tag(
        "fieldset",
        tag("legend", tag("span", "Predict, then check", class_="be-kicker"), question.ask),
        *choices,
        tag("div", tag("p", *verdicts, question.why, class_="be-why"), aria_live="polite"),
        class_="be-question",
    )


def _foot(name: str, lesson: Lesson, at: int) -> list[Drawn]:
    kicker = tag("span", "The usual mistake", class_="be-kicker")
    mistake = tag("div", kicker, tag("p", lesson.mistake), class_="be-mistake")
    questions = (Html(_question(*each)) for each in enumerate(lesson.questions))
    entries = [
        Link(metric.name, "glossary", {"metric": metric.key})
        for metric in CATALOGUE.values()
        if metric.lesson == name
    ]
    label = Html(tag("span", "In the glossary:", class_="be-quiet be-entries"))
    return [
        Grid([Html(mistake), *questions], least=300),
        *([Inline([label, *entries[:8]])] if entries else []),
        Inline([Html(tag("span")), Link("All lessons", "learn"), _onward(name, lesson, at)]),
    ]


def lesson_blocks(name: str, step: str, settings: Settings, data: Loaded | None = None) -> list[Block]:
    """`step` is its number as the address has it; anything else opens the first."""
    lesson = lesson_of(name)
    at = {str(i + 1): i for i in range(len(lesson.steps))}.get(step, 0)
    return [
        *_head(name, lesson, at, settings),
        *_body(lesson.steps[at], settings, data),
        *_foot(name, lesson, at),
    ]
