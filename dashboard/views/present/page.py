"""The presenter's side of the page: the wording, the scenarios, the report and the presentation mode."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from markupsafe import Markup

from dashboard.display.blocks import (
    Bar,
    Block,
    Button,
    Download,
    Fold,
    Html,
    Inline,
    MultiSelect,
    Number,
    Select,
    Sentence,
    TextBox,
    Toggle,
)
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.settings import Option, Scenario, Settings
from dashboard.settings.values import LARGEST_COST
from dashboard.views.costs import cost_controls
from dashboard.views.names import names_form
from dashboard.views.present.panel import METRICS, MOST_METRICS, MOST_SCENARIOS, Presentation, story_panel
from dashboard.views.present.small_print import NAME_GROUPS, SHOW_EXAMPLES

PRESENTING = Option("presenting", False)
SIDES = {"": "Where it is usual", "before": "Before the number", "after": "After the number"}
WORDS = {
    "title": ("Title", "Who is about to leave?"),
    "rows": ("What the rows are, in the plural", "customers"),
    "row": ("And one of them", ""),
    "currency": ("Currency or unit", "$"),
    "positive": ("Positive means that they…", "will cancel"),
    "flag": ("Flagged means that each…", "gets a call"),
    "notes": ("Notes, shown under the first sentence", ""),
}


def _worded(name: str, settings: Settings, value: Any) -> Settings:
    return replace(settings, wording=replace(settings.wording, **{name: value}))


def _scale_box(evaluation: Evaluation) -> Number:
    def scale(settings: Settings, rows: float | None) -> Settings:
        if rows is not None and not 1 <= rows <= LARGEST_COST:
            raise InputError("Give a number of rows, such as 100,000, or leave the box empty.")
        return _worded("per", settings, rows or 0.0)

    words = evaluation.wording
    return Number(f"Give sums of money per so many {words.rows}", words.per or None, scale)


def _current_model(evaluation: Evaluation) -> list[Block]:
    others = {each.name: each.name for each in evaluation.predictions.models if each is not evaluation.model}
    current = evaluation.settings.current if evaluation.settings.current in others else ""

    def choose(settings: Settings, name: str) -> Settings:
        return replace(settings, current=name or None)

    return [Select("Compare with the current model", {"": "None", **others}, current, choose)] * bool(others)


def _word_box(evaluation: Evaluation, name: str) -> TextBox:
    def write(settings: Settings, text: str) -> Settings:
        return _worded(name, settings, text.strip())

    settings = evaluation.settings
    label, example = WORDS[name]
    placeholder = f"such as: {example}" if example else evaluation.wording.row if name == "row" else ""
    return TextBox(
        label, getattr(settings.wording, name), write, placeholder, lines=3 if name == "notes" else 1
    )


def _scenario_controls(presentation: Presentation) -> list[Block]:
    slider = presentation.story.slider
    if slider is None:
        return []

    def forget(settings: Settings, name: str) -> Settings:
        others = (each for each in settings.scenarios if (each.name, each.slider) != (name, slider.name))
        return replace(settings, scenarios=tuple(others))

    def keep(settings: Settings, name: str) -> Settings:
        if not (name := name.strip()):
            return settings
        settings = forget(settings, name)
        if sum(each.slider == slider.name for each in settings.scenarios) >= MOST_SCENARIOS:
            raise InputError(f"There is room for {MOST_SCENARIOS} scenarios. Remove one first.")
        return replace(settings, scenarios=(*settings.scenarios, Scenario(name, slider.value, slider.name)))

    def remover(name: str) -> Button:
        return Button(f"{name}  ✕", lambda settings: forget(settings, name), "Remove this scenario")

    example = f"Type a name for {slider.text(slider.value)}, such as Strict, and press Enter"
    box = TextBox("Keep the slider's position as a scenario", "", keep, example)
    return [box, Inline([remover(each.name) for each in presentation.scenarios])]


def _editor(presentation: Presentation) -> list[Block]:
    evaluation, settings = presentation.evaluation, presentation.evaluation.settings

    def toggle(label: str, option: Option[bool]) -> Toggle:
        return Toggle(label, settings.get(option), option.apply)

    metrics = MultiSelect(
        f"Metrics to present (at most {MOST_METRICS})",
        {key: metric.name for key, metric in evaluation.offered.items()},
        [metric.key for metric in presentation.metrics],
        lambda settings, keys: settings.set(METRICS, ",".join(keys)),
        most=MOST_METRICS,
    )
    on_flags = [
        Bar([_word_box(evaluation, "positive"), _word_box(evaluation, "flag")]),
        *cost_controls(evaluation),
        _scale_box(evaluation),
    ]
    side = Select("The unit goes", SIDES, settings.wording.side, partial(_worded, "side"))
    return [
        _word_box(evaluation, "title"),
        Bar([*(_word_box(evaluation, name) for name in ("rows", "row", "currency")), side]),
        *(() if presentation.story.unanswered else presentation.story.controls),
        *(on_flags if evaluation.task.thresholds else []),
        _word_box(evaluation, "notes"),
        *names_form(evaluation.predictions.filed or evaluation.predictions, settings),
        metrics,
        *_current_model(evaluation),
        *_scenario_controls(presentation),
        Bar(
            [toggle("Name groups in the report", NAME_GROUPS), toggle("Include example rows", SHOW_EXAMPLES)]
        ),
        Sentence("Without these two, the report holds totals and curves only.", "caption"),
    ]


def present(evaluation: Evaluation, report: Callable[[], bytes]) -> list[Block]:
    presentation = Presentation.of(evaluation)
    if evaluation.settings.get(PRESENTING):
        leave = Button("Leave presentation mode", lambda settings: settings.set(PRESENTING, False))
        return [
            Inline([Html(Markup('<span class="be-presenting"></span>')), leave]),
            story_panel(presentation),
        ]
    actions = Bar(
        [
            Download("Download the report", "report.html", report, primary=True),
            Toggle("Presentation mode", False, lambda settings, _: settings.set(PRESENTING, True)),
        ]
    )
    story = presentation.story
    return [
        actions,
        Bar([Sentence(story.unanswered, "info"), *story.controls] if story.unanswered else []),
        Fold("Your words, costs and scenarios", lambda: _editor(presentation)),
        story_panel(presentation),
    ]
