"""The Present page for regression: estimates that are close enough, too high or too low."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Block, Grid, Number, Select, Sentence, Toolbar
from dashboard.display.charts.icon_array import Segment
from dashboard.display.formatting import NO_UNIT
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.story import Slider, Story, StoryFrame
from dashboard.intake.predictions import Model
from dashboard.settings import Settings, Wording
from dashboard.tasks.common.story_charts import share_curve, with_axis_titles
from dashboard.tasks.regression.baseline import best_constant
from dashboard.tasks.regression.charts import band_frame, error_charts, value_range
from dashboard.tasks.regression.error_analysis import rows_by_error
from dashboard.tasks.regression.tolerance import (
    LABELS,
    TOLERANCE_KIND,
    TOLERANCES,
    current_tolerance,
    initial_tolerance,
    set_tolerance,
    sorted_errors,
    tolerance_covering,
)
from metrics.tolerance import Tolerance

OUTCOMES = (
    Segment("within", "Close enough", "The estimate is within the tolerance.", theme.TP),
    Segment("high", "Too high", "The estimate is over by more than the tolerance.", theme.FP, "\\"),
    Segment("low", "Too low", "The estimate is under by more than the tolerance.", theme.FN, "/"),
)
ERROR_TITLES = {"absolute": "Estimate minus actual value", "relative": "Error (% of the actual value)"}
MARKS = {0.5: "Half within", 0.9: "90% within"}


@cached
def _overestimates(evaluation: Evaluation, kind: str) -> Tolerance | None:
    """Return the errors of the predictions that are too high, or None if there are none."""
    over, weights = evaluation.predicted > evaluation.predictions.truth, evaluation.predictions.sample_weight
    if not (over.any() if weights is None else weights[over].any()):
        return None
    return sorted_errors(evaluation.for_group(over), kind)


@cached
def _baseline_errors(evaluation: Evaluation, kind: str) -> Tolerance:
    median = np.full(len(evaluation.predictions), best_constant(evaluation, "mae"))
    return sorted_errors(replace(evaluation, model=Model("median", median)), kind)


def _format_tolerance(tolerance: float, kind: str, wording: Wording) -> str:
    if kind == "relative":
        return f"{tolerance:,.12g}%"
    # Unlike "1 days", "1.0 days" needs no singular of the presenter's unit.
    needs_plural = tolerance == 1 and wording.affixes.after.startswith(" ")
    return wording.affixes.around("1.0" if needs_plural else f"{tolerance:,.12g}")


def _default_note(evaluation: Evaluation, kind: str) -> str:
    if evaluation.settings.get(TOLERANCES[kind]) >= 0:
        return ""
    tolerance = _format_tolerance(current_tolerance(evaluation), kind, evaluation.wording)
    if kind == "relative":
        return f"The acceptable error of {tolerance} is only a default."
    return f"The acceptable error of {tolerance} is only a default: about half the error of the median."


def _controls(evaluation: Evaluation, kind: str) -> list[Block]:
    option, unit = TOLERANCES[kind], evaluation.wording.affixes.unit

    def apply(settings: Settings, value: float | None) -> Settings:
        return settings.set(option, option.default) if value is None else set_tolerance(kind)(settings, value)

    tolerance = evaluation.settings.get(option)
    kinds = {"absolute": unit or "the units of the data", "relative": "% of the actual value"}
    box = Number("Close enough means within", tolerance if tolerance >= 0 else None, apply)
    return [Toolbar([box, Select("Measured in", kinds, kind, TOLERANCE_KIND.apply)])]


def story(evaluation: Evaluation) -> Story:
    kind, wording = evaluation.settings.get(TOLERANCE_KIND), evaluation.wording
    errors, overestimates = sorted_errors(evaluation, kind), _overestimates(evaluation, kind)
    baseline_errors, default_note = _baseline_errors(evaluation, kind), _default_note(evaluation, kind)
    tested, unit = evaluation.count_of_rows(errors.total), NO_UNIT if kind == "relative" else wording.affixes

    def frame_at(tolerance: float) -> StoryFrame:
        within = errors.rows_within(tolerance)
        too_high = overestimates.total - overestimates.rows_within(tolerance) if overestimates else 0
        share, baseline_share = within / errors.total, baseline_errors.share_within(tolerance)
        lead = (
            f"Tested on {tested}, the model is within {_format_tolerance(tolerance, kind, wording)} of the "
            f"actual value {formatting.percent(share)} of the time. Always guessing the "
            f"median would be that close {formatting.percent(baseline_share)} of the time."
        )
        band = band_frame(value_range(evaluation), tolerance, kind)["band_errors"]
        sizes = within, too_high, max(errors.total - within - too_high, 0)
        return StoryFrame(lead, sizes, slots={"x_share": round(share, 4), "band_errors": band})

    marked = {share: tolerance_covering(errors, share) for share in MARKS}
    maximum = max(tolerance_covering(errors, 0.99, 1), initial_tolerance(evaluation, kind)) or 1.0
    slider = Slider(
        name=f"{kind} tolerance",
        label=unit.beside(LABELS[kind]),
        question="What if we needed more accuracy, or could accept less?",
        end_labels=("← Tight tolerance", "Wide tolerance →"),
        values=round_values(0.0, maximum, 300),
        value=current_tolerance(evaluation),
        on_release=set_tolerance(kind),
        filled="left",
        marks=[
            Mark(MARKS[share], tolerance)
            for share, tolerance in marked.items()
            if errors.share_within(tolerance) >= share
        ],
    )
    curve = share_curve(
        wording.rows,
        "Estimates within each tolerance",
        slider,
        errors.share_within,
        "A curve that rises sooner is better.",
    )
    # Explore's other two charts show individual rows, which a report must not contain.
    distribution = replace(error_charts(evaluation, kind, theme.ACCENT)[2], height=300)
    distribution = with_axis_titles(
        distribution, unit.beside(ERROR_TITLES[kind]), f"Number of {wording.rows}"
    )
    return Story(
        groups=OUTCOMES,
        frame_at=frame_at,
        slider=slider,
        metrics=("mae", "median_absolute_error", "bias", "mape", "r2"),
        details=[Grid([curve, distribution], min_width=320)],
        examples=lambda: rows_by_error(evaluation),
        opening=[Sentence(default_note)],
        controls=_controls(evaluation, kind),
        prompt="Enter how close an estimate must be. Until then, a default is used." if default_note else "",
    )
