"""The presenter's side of the page: the wording, the scenarios, the report and the presentation mode."""

from collections.abc import Callable
from dataclasses import replace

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
    Sentence,
    TextBox,
    Toggle,
)
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.settings import Option, Scenario, Settings
from dashboard.views.costs import cost_controls
from dashboard.views.present.panel import METRICS, MOST_METRICS, MOST_SCENARIOS, Presentation, story_panel
from dashboard.views.present.small_print import NAME_GROUPS, SHOW_EXAMPLES

PRESENTING = Option("presenting", False)
WORDS = {
    "title": ("Title", "Who is about to leave?"),
    "rows": ("What the rows are, in the plural", "customers"),
    "currency": ("Currency or unit", "$"),
    "positive": ("Positive means that they…", "will cancel"),
    "flag": ("Flagged means that each…", "gets a call"),
    "notes": ("Notes, shown under the first sentence", ""),
}


def _word_box(settings: Settings, name: str) -> TextBox:
    def write(settings: Settings, text: str) -> Settings:
        return replace(settings, wording=replace(settings.wording, **{name: text.strip()}))

    label, example = WORDS[name]
    placeholder = f"such as: {example}" if example else ""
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
        Bar([_word_box(settings, "positive"), _word_box(settings, "flag")]),
        *cost_controls(evaluation),
    ]
    return [
        Bar([_word_box(settings, name) for name in ("title", "rows", "currency")]),
        *(on_flags if evaluation.task.thresholds else []),
        _word_box(settings, "notes"),
        metrics,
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
    return [
        actions,
        Fold("Your words, costs and scenarios", lambda: _editor(presentation)),
        story_panel(presentation),
    ]
