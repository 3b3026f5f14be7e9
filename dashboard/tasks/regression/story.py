"""Close enough, too high or too low."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Bar, Block, Grid, Number, Select, Sentence
from dashboard.display.charts.crowd import Segment
from dashboard.display.formatting import NO_UNIT
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.story import Slider, Story, StoryFrame
from dashboard.intake.predictions import Model
from dashboard.phrases import capitalised
from dashboard.settings import Settings, Wording
from dashboard.tasks.common.story_charts import share_curve, with_axis_titles
from dashboard.tasks.regression.charts import ERROR_AXES, band_frame, error_charts, value_span
from dashboard.tasks.regression.mistakes import rows_by_error
from dashboard.tasks.regression.tolerance import (
    LABELS,
    TOLERANCE_KIND,
    TOLERANCES,
    first_tolerance,
    set_tolerance,
    tolerance_for,
    tolerance_in,
    tolerance_of,
)
from dashboard.tasks.regression.yardstick import guess_for
from metrics.tolerance import Tolerance

GROUPS = (
    Segment("within", "Close enough", "The estimate is within the margin.", theme.TP),
    Segment("high", "Too high", "It overshoots by more than that.", theme.FP, "\\"),
    Segment("low", "Too low", "It falls short by more than that.", theme.FN, "/"),
)
MARKS = {0.5: "Half", 0.9: "9 in 10"}


@cached
def _overshoots(evaluation: Evaluation, kind: str) -> Tolerance | None:
    """The misses of the estimates that are too high, if any is."""
    over, weights = evaluation.predicted > evaluation.predictions.truth, evaluation.predictions.sample_weight
    if not (over.any() if weights is None else weights[over].any()):
        return None
    return tolerance_of(evaluation.for_group(over), kind)


@cached
def _misses_of_the_median(evaluation: Evaluation, kind: str) -> Tolerance:
    guess = np.full(len(evaluation.predictions), guess_for(evaluation, "mae"))
    return tolerance_of(replace(evaluation, model=Model("median", guess)), kind)


def _margin(tolerance: float, kind: str, words: Wording) -> str:
    return f"{tolerance:,.12g}%" if kind == "relative" else words.affixes.around(f"{tolerance:,.12g}")


def _default_note(evaluation: Evaluation, kind: str) -> str:
    if evaluation.settings.get(TOLERANCES[kind]) >= 0:
        return ""
    why = "a round figure" if kind == "relative" else "about half of what guessing the median misses by"
    margin = _margin(tolerance_in(evaluation), kind, evaluation.wording)
    return f"No one has said what is close enough, so {margin} is a default: {why}."


def _controls(evaluation: Evaluation, kind: str) -> list[Block]:
    chosen, unit = evaluation.settings.get(TOLERANCES[kind]), evaluation.wording.affixes.unit

    def choose(settings: Settings, value: float | None) -> Settings:
        return (
            settings.set(TOLERANCES[kind], TOLERANCES[kind].default)
            if value is None
            else set_tolerance(kind)(settings, value)
        )

    kinds = {"absolute": unit or "the truth's own unit", "relative": "% of the true value"}
    box = Number("Close enough means within", chosen if chosen >= 0 else None, choose)
    return [Bar([box, Select("Measured in", kinds, kind, TOLERANCE_KIND.apply)])]


def story(evaluation: Evaluation) -> Story:
    kind, words = evaluation.settings.get(TOLERANCE_KIND), evaluation.wording
    misses, over = tolerance_of(evaluation, kind), _overshoots(evaluation, kind)
    blind, note = _misses_of_the_median(evaluation, kind), _default_note(evaluation, kind)
    rows, unit = evaluation.counted(misses.total), NO_UNIT if kind == "relative" else words.affixes

    def at(tolerance: float) -> StoryFrame:
        within = misses.rows_within(tolerance)
        high = over.total - over.rows_within(tolerance) if over else 0
        lead = (
            f"For {formatting.percent(within / misses.total)} of {rows}, it is within "
            f"{_margin(tolerance, kind, words)} of the true value. Always guessing the median would be that "
            f"close for {formatting.percent(blind.share_within(tolerance))}."
        )
        band = band_frame(value_span(evaluation), tolerance, kind)["band_errors"]
        sizes = within, high, max(misses.total - within - high, 0)
        return StoryFrame(
            lead, sizes, slots={"x_share": round(within / misses.total, 4), "band_errors": band}
        )

    needed = {name: tolerance_for(misses, share) for share, name in MARKS.items()}
    top = max(tolerance_for(misses, 0.99, 1), first_tolerance(evaluation, kind)) or 1.0
    slider = Slider(
        name=f"{kind} tolerance",
        label=unit.beside(LABELS[kind]),
        question="What if we needed them closer, or could allow more?",
        ends=("← A tight margin", "A wide margin →"),
        values=round_values(0.0, top, 300),
        value=tolerance_in(evaluation),
        on_release=set_tolerance(kind),
        filled="left",
        marks=[
            Mark(name, needed[name])
            for share, name in MARKS.items()
            if misses.share_within(needed[name]) >= share
        ],
    )
    curve = share_curve(
        words.rows,
        "Estimates within each margin",
        slider,
        misses.share_within,
        "The sooner it rises, the better.",
    )
    # Of the explorer's three charts, only this one is made of totals; the others show single rows.
    distribution = replace(error_charts(evaluation, kind, theme.ACCENT)[2], height=300)
    distribution = with_axis_titles(distribution, unit.beside(ERROR_AXES[kind]), capitalised(words.rows))
    return Story(
        groups=GROUPS,
        at=at,
        slider=slider,
        metrics=("mae", "median_absolute_error", "bias", "mape", "r2"),
        details=[Grid([curve, distribution], least=320)],
        examples=lambda: rows_by_error(evaluation),
        opening=[Sentence(note)],
        controls=_controls(evaluation, kind),
        unanswered="Say what is close enough for your purpose. Until then, the page has a default."
        * bool(note),
    )
