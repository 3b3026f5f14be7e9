"""A task's story, told in the same order for every task, as one live panel."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Drawn,
    Grid,
    Heading,
    Html,
    Later,
    Panel,
    Sentence,
    Slot,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.crowd import crowd_chart, crowd_frame, crowd_picture, crowd_size
from dashboard.display.live.stops import Mark, Stops
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.story import Slider, Story
from dashboard.progress import Progress
from dashboard.settings import Option, Scenario, Settings, Wording
from dashboard.views.present import first_screen, rivals, sentences, small_print
from metrics.catalogue import Metric
from metrics.counts import Counts

MOST_METRICS, MOST_SCENARIOS = 6, 3
METRICS = Option("present_metrics", "")
"""Catalogue keys with commas between. Without any, the page has the chosen metrics or the story's own."""


@dataclass(frozen=True, eq=False)
class Presentation:
    evaluation: Evaluation
    story: Story
    words: Wording

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        return cls(evaluation, evaluation.task.story(evaluation), evaluation.wording)

    @cached_property
    def metrics(self) -> list[Metric]:
        settings, offered = self.evaluation.settings, self.evaluation.offered
        wishes = (settings.get(METRICS).split(","), settings.metrics or (), self.story.metrics)
        fitting = ([offered[key] for key in keys if key in offered] for keys in wishes)
        return next(filter(None, fitting), [])[:MOST_METRICS]

    @cached_property
    def scenarios(self) -> list[Scenario]:
        slider = self.story.slider
        return [each for each in self.evaluation.settings.scenarios if slider and each.slider == slider.name][
            :MOST_SCENARIOS
        ]

    @cached_property
    def crowd(self) -> int:
        return crowd_size(self.story.rarest_share)

    def moves(self, metric: Metric) -> bool:
        return bool(metric.reads.keys() & self.story.now.summaries.keys())

    def has_live_range(self, metric: Metric) -> bool:
        return (
            metric.key in sentences.SHARES
            and Counts in self.story.now.summaries
            and self.evaluation.predictions.weight is None
            and self.evaluation.predictions.unit is None
        )

    def frame(self, value: float) -> dict[str, Any]:
        moment, groups = self.story.at(value), self.story.groups
        frame = {
            "lead": moment.lead,
            "x_dial": value,
            **crowd_frame(groups, moment.sizes, self.crowd),
            **moment.slots,
        }
        frame |= {group.key: formatting.count(size) for group, size in zip(groups, moment.sizes, strict=True)}
        frame |= {"total_cell": sentences.total_cell(moment.slots)} if self.story.total else {}
        for metric in filter(self.moves, self.metrics):
            kind = next(kind for kind in metric.reads if kind in moment.summaries)
            number = metric.reads[kind](moment.summaries[kind])
            frame[f"{metric.key}_value"] = sentences.shown(metric, number, self.words)
            frame[f"{metric.key}_said"] = sentences.sentence(self.story, metric, number, self.words)
            if self.has_live_range(metric):
                frame[f"{metric.key}_range"] = sentences.likely_share(
                    metric, moment.summaries[Counts], self.words
                )
        return frame


def _crowd(presentation: Presentation, still_at: float | None) -> list[Drawn]:
    groups, title = (
        presentation.story.groups,
        f"Out of every {formatting.count(presentation.crowd)} {presentation.words.rows}",
    )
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
        crowd_chart(title, groups)
        if still_at is None
        else crowd_picture(title, groups, presentation.frame(still_at))
    )
    return [Grid([picture, Tiles(legend, wide=True)], least=340)]


def _metric_tiles(presentation: Presentation) -> list[Drawn]:
    evaluation, words = presentation.evaluation, presentation.words
    still = evaluation.values([m.key for m in presentation.metrics if not presentation.moves(m)])
    slow = [metric for metric in presentation.metrics if not presentation.has_live_range(metric)]

    def tile(metric: Metric) -> Tile:
        key = metric.key
        if key in still:
            said = sentences.sentence(presentation.story, metric, still[key], words)
            return Tile(metric.name, sentences.shown(metric, still[key], words), said, key)
        likely = Slot(f"{key}_range") if presentation.has_live_range(metric) else None
        return Tile(metric.name, Slot(f"{key}_value"), Slot(f"{key}_said"), key, interval=likely)

    def ranges(progress: Progress) -> Mapping[str, tuple[str, str]]:
        found = evaluation.intervals([metric.key for metric in slow], progress)
        return {m.key: (sentences.likely(m, found[m.key], words), found[m.key].method) for m in slow}

    note = f"“Likely” is the 95% range: other {words.rows} like these would give a slightly different result."
    if evaluation.predictions.finding("maybe-a-unit"):
        note += f" If some {words.rows} belong together, these ranges are too narrow."
    return [
        Heading("How well it does"),
        Tiles([tile(metric) for metric in presentation.metrics], ranges, wide=True),
        Sentence(f"{note} {presentation.story.remark}".strip(), "caption"),
    ]


def _scenario_table(presentation: Presentation, slider: Slider | None) -> Table:
    story = presentation.story
    slots = {group.key: Cell(group.name, colour=group.colour) for group in story.groups}
    slots |= {"total_cell": Cell(story.total)} if story.total else {}
    frames = [presentation.frame(each.value) for each in presentation.scenarios]
    rows: list[list[Any]] = [
        [
            name,
            Cell(Slot(key), strong=True, key="" if key == "total_cell" else key),
            *(each[key] for each in frames),
        ]
        for key, name in slots.items()
    ]
    if slider:
        rows.insert(
            0, [slider.label, Slot("$text"), *(slider.text(each.value) for each in presentation.scenarios)]
        )
    everyone = f"Of {presentation.evaluation.counted(sum(story.now.sizes))}"
    return Table([everyone, "Now", *(each.name for each in presentation.scenarios)], rows)


@cached_latest
def _stops(evaluation: Evaluation, settings: Settings, marks: tuple[Mark, ...]) -> Stops:
    presentation = Presentation.of(evaluation.with_settings(settings))
    slider, named = (
        presentation.story.slider,
        (Mark(each.name, each.value) for each in presentation.scenarios),
    )
    assert slider is not None
    return Stops(
        slider.values, presentation.frame, slider.text, slider.place, [*marks, *slider.marks, *named]
    )


def _small_print(presentation: Presentation, named: bool, progress: Progress) -> list[Block]:
    evaluation = presentation.evaluation
    listed = evaluation.settings.get(small_print.SHOW_EXAMPLES)
    return [
        *rivals.comparison(evaluation, presentation.metrics, progress),
        *small_print.tuning(evaluation),
        *small_print.groups(evaluation, named, progress),
        *small_print.probabilities(evaluation),
        *small_print.against_the_others(evaluation, progress),
        *(small_print.example_table(evaluation, presentation.story.examples()) if listed else ()),
        Sentence(
            f"These results hold for {presentation.words.rows} like these. If those change, test again."
        ),
    ]


def story_panel(presentation: Presentation, *, for_report: bool = False, still: bool = False) -> Panel:
    """`still` leaves out all that needs a script, and draws the main picture without one."""
    evaluation, words = presentation.evaluation, presentation.words
    story, slider = presentation.story, presentation.story.slider
    # Printed short, a threshold flags the same rows and is no longer any row's own score.
    value = 0.0 if slider is None else float(slider.text(slider.value)) if for_report else slider.value
    named = not for_report or evaluation.settings.get(small_print.NAME_GROUPS)
    verdict, figures = first_screen.headline(evaluation, later=evaluation.is_large and not for_report)
    what_if: list[Drawn] = [Heading("The counts")]
    if slider and not still:
        what_if = [Heading(slider.question), Track(ends=slider.ends, filled=slider.filled)]
    blocks: list[Drawn | Later] = [
        Heading(words.title, 1),
        verdict,
        Sentence(Slot("lead"), "lead"),
        Html(Markup('<span class="be-story"></span>')),
        figures,
        *story.opening,
        Later(partial(first_screen.caveats, evaluation, [each.key for each in presentation.metrics], named)),
        Sentence(words.notes),
        *_crowd(presentation, value if still else None),
        *story.consequences,
        *_metric_tiles(presentation),
        *what_if,
        _scenario_table(presentation, slider),
        Heading("What else to know"),
        Later(partial(_small_print, presentation, named)),
        *(() if still else (Heading("For the specialists"), *story.details)),
        Heading("Where this comes from"),
        small_print.provenance(evaluation),
    ]
    if slider is None or still:
        return Panel(
            "story", Stops([value], presentation.frame, slider.text if slider else str), value, blocks
        )
    stops = _stops(evaluation, evaluation.settings, (Mark("As presented", value),) if for_report else ())
    return Panel("story", stops, value, blocks, slider.label, slider.on_release)
