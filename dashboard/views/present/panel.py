"""The live panel of the Present page and the report. Its sections are the same for every task."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Deferred,
    Grid,
    Heading,
    Html,
    HtmlBlock,
    Panel,
    Sentence,
    Slot,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.icon_array import (
    icon_array_chart,
    icon_array_frame,
    icon_array_population,
    icon_array_svg,
)
from dashboard.display.live.stops import Mark, Stops
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.story import Slider, Story
from dashboard.evaluation.verdicts import sentences
from dashboard.progress import Progress
from dashboard.settings import Option, Scenario, Settings, Wording
from dashboard.views.present import current_model, first_screen, small_print
from dashboard.views.present.sentences import (
    PROPORTIONS,
    explain_value,
    format_proportion_range,
    format_range,
    format_value,
    total_cell,
)
from metrics.catalogue import Metric
from metrics.counts import Counts

MAX_METRICS, MAX_SCENARIOS = 6, 3
METRICS = Option("present_metrics", "")
"""Comma-separated catalogue keys. If empty, the page shows the selected metrics, or the story's defaults."""


@dataclass(frozen=True, eq=False)
class Presentation:
    """An evaluation with its task's story and the presenter's wording."""

    evaluation: Evaluation
    story: Story
    wording: Wording

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        return cls(evaluation, evaluation.task.story(evaluation), evaluation.wording)

    @cached_property
    def metrics(self) -> list[Metric]:
        settings, available = self.evaluation.settings, self.evaluation.available_metrics
        for keys in (settings.get(METRICS).split(","), settings.metrics or (), self.story.metrics):
            if metrics := [available[key] for key in keys if key in available]:
                return metrics[:MAX_METRICS]
        return []

    @cached_property
    def scenarios(self) -> list[Scenario]:
        if (slider := self.story.slider) is None:
            return []
        saved = self.evaluation.settings.scenarios
        return [scenario for scenario in saved if scenario.slider == slider.name][:MAX_SCENARIOS]

    @cached_property
    def population(self) -> int:
        """The N of the icon array's "out of every N"."""
        return icon_array_population(self.story.rarest_share)

    def follows_slider(self, metric: Metric) -> bool:
        return bool(metric.reads.keys() & self.story.current.summaries.keys())

    def has_live_range(self, metric: Metric) -> bool:
        return (
            metric.key in PROPORTIONS
            and Counts in self.story.current.summaries
            and self.evaluation.predictions.weight is None
            and self.evaluation.predictions.unit is None
        )

    def frame(self, position: float) -> dict[str, Any]:
        """Return the value of every slot at one position of the slider."""
        content, groups = self.story.frame_at(position), self.story.groups
        frame = {
            "lead": content.lead,
            "x_slider": position,
            **icon_array_frame(groups, content.sizes, self.population),
            **content.slots,
        }
        frame |= {
            group.key: formatting.count(size) for group, size in zip(groups, content.sizes, strict=True)
        }
        if self.story.total_label:
            frame["total_cell"] = total_cell(content.slots)
        for metric in filter(self.follows_slider, self.metrics):
            kind = next(kind for kind in metric.reads if kind in content.summaries)
            value = metric.reads[kind](content.summaries[kind])
            frame[f"{metric.key}_value"] = format_value(metric, value, self.wording)
            frame[f"{metric.key}_sentence"] = explain_value(self.story, metric, value, self.wording)
            if self.has_live_range(metric):
                counts = content.summaries[Counts]
                frame[f"{metric.key}_range"] = format_proportion_range(metric, counts, self.wording)
        return frame


def _icon_array(presentation: Presentation, static_at: float | None) -> Grid:
    groups = presentation.story.groups
    title = f"Out of every {formatting.count(presentation.population)} {presentation.wording.rows}"
    legend = [
        Tile(
            group.name,
            Slot(f"{group.key}_of_crowd"),
            group.meaning,
            f"{group.key}_of_crowd",
            group.colour,
            Slot("in_crowd"),
        )
        for group in groups
    ]
    picture = (
        icon_array_chart(title, groups)
        if static_at is None
        else icon_array_svg(title, groups, presentation.frame(static_at))
    )
    return Grid([picture, Tiles(legend, wide=True)], min_width=340)


def _metric_tiles(presentation: Presentation) -> list[HtmlBlock]:
    evaluation, wording = presentation.evaluation, presentation.wording
    deferred = [metric for metric in presentation.metrics if not presentation.has_live_range(metric)]

    def tile(metric: Metric) -> Tile:
        key = metric.key
        if not presentation.follows_slider(metric):
            value = evaluation.value(key)
            explanation = explain_value(presentation.story, metric, value, wording)
            return Tile(metric.name, format_value(metric, value, wording), explanation, key)
        interval = Slot(f"{key}_range") if presentation.has_live_range(metric) else None
        return Tile(metric.name, Slot(f"{key}_value"), Slot(f"{key}_sentence"), key, interval=interval)

    def deferred_ranges(progress: Progress) -> Mapping[str, tuple[str, str]]:
        intervals = evaluation.intervals([metric.key for metric in deferred], progress)
        return {
            metric.key: (format_range(metric, intervals[metric.key], wording), intervals[metric.key].method)
            for metric in deferred
        }

    caption = sentences(
        f"A different sample of {wording.rows} would give slightly different results. "
        "The likely range (a 95% confidence interval) allows for that.",
        f"If some of the {wording.rows} are related to each other, the true ranges are wider."
        if evaluation.predictions.finding("maybe-a-unit")
        else "",
        presentation.story.metrics_note,
    )
    return [
        Heading("How well it performs"),
        Tiles([tile(metric) for metric in presentation.metrics], deferred_ranges, wide=True),
        Sentence(caption, "caption"),
    ]


def _scenario_table(presentation: Presentation, slider: Slider | None) -> Table:
    story, scenarios = presentation.story, presentation.scenarios
    labels = {group.key: Cell(group.name, colour=group.colour) for group in story.groups}
    if story.total_label:
        labels["total_cell"] = Cell(story.total_label)
    frames = [presentation.frame(scenario.value) for scenario in scenarios]
    rows: list[list[Any]] = [
        [
            label,
            Cell(Slot(key), strong=True, key="" if key == "total_cell" else key),
            *(frame[key] for frame in frames),
        ]
        for key, label in labels.items()
    ]
    if slider:
        rows.insert(
            0, [slider.label, Slot("$text"), *(slider.format(scenario.value) for scenario in scenarios)]
        )
    tested = f"For {presentation.evaluation.count_of_rows(sum(story.current.sizes))}"
    return Table([tested, "Now", *(scenario.name for scenario in scenarios)], rows)


@cached_latest
def _stops(evaluation: Evaluation, settings: Settings, marks: tuple[Mark, ...]) -> Stops:
    presentation = Presentation.of(evaluation.with_settings(settings))
    slider = presentation.story.slider
    assert slider is not None
    scenario_marks = (Mark(scenario.name, scenario.value) for scenario in presentation.scenarios)
    return Stops(
        slider.values,
        presentation.frame,
        slider.format,
        slider.place,
        [*marks, *slider.marks, *scenario_marks],
    )


def _further_findings(presentation: Presentation, name_groups: bool, progress: Progress) -> list[Block]:
    evaluation = presentation.evaluation
    show_examples = evaluation.settings.get(small_print.SHOW_EXAMPLES)
    return [
        *current_model.comparison(evaluation, presentation.metrics, progress),
        *small_print.validation_section(evaluation),
        *small_print.group_section(evaluation, name_groups, progress),
        *small_print.calibration_section(evaluation),
        *small_print.other_models_section(evaluation, progress),
        *(small_print.example_section(evaluation, presentation.story.examples()) if show_examples else ()),
        Sentence(
            f"These results apply to {presentation.wording.rows} like the ones tested. "
            "If conditions change, test the model again."
        ),
    ]


def story_panel(presentation: Presentation, *, for_report: bool = False, still: bool = False) -> Panel:
    """Return the panel. With `still`, omit whatever needs JavaScript and draw the icon array as plain SVG."""
    evaluation, wording = presentation.evaluation, presentation.wording
    story, slider = presentation.story, presentation.story.slider
    position = slider.value if slider else 0.0
    if slider and for_report:
        # The shortened threshold flags the same rows, without revealing any row's exact score.
        position = float(slider.format(position))
    name_groups = not for_report or evaluation.settings.get(small_print.NAME_GROUPS)
    # The headline needs a confidence interval, which is slow on a large file.
    defer_headline = evaluation.is_large and not for_report
    what_if: list[HtmlBlock] = [Heading("The totals")]
    if slider and not still:
        what_if = [Heading(slider.question), Track(end_labels=slider.end_labels, filled=slider.filled)]
    metric_keys = [metric.key for metric in presentation.metrics]
    blocks: list[HtmlBlock | Deferred] = [
        Heading(wording.title, 1),
        Deferred(lambda _: [first_screen.headline(evaluation)])
        if defer_headline
        else first_screen.headline(evaluation),
        Sentence(Slot("lead"), "lead"),
        Html(Markup('<span class="be-story"></span>')),
        *story.opening,
        Deferred(partial(first_screen.caveats, evaluation, metric_keys, name_groups)),
        Sentence(wording.notes),
        _icon_array(presentation, position if still else None),
        *story.cost_section,
        *_metric_tiles(presentation),
        *what_if,
        _scenario_table(presentation, slider),
        Heading("What else to know"),
        Deferred(partial(_further_findings, presentation, name_groups)),
        *(() if still else (Heading("Technical charts"), *story.details)),
        Heading("About this report"),
        small_print.provenance(evaluation),
    ]
    if slider is None or still:
        stops = Stops([position], presentation.frame, slider.format if slider else str)
        return Panel("story", stops, position, blocks)
    stops = _stops(evaluation, evaluation.settings, (Mark("As presented", position),) if for_report else ())
    return Panel("story", stops, position, blocks, slider.label, slider.on_release)
