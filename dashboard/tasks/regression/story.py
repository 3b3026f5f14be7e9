"""Close enough, too high or too low."""

from dataclasses import replace

from dashboard.display import formatting, theme
from dashboard.display.blocks import Grid
from dashboard.display.charts.crowd import Segment
from dashboard.display.formatting import amount
from dashboard.display.live.stops import Mark
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.story import Slider, Story, StoryFrame, in_ten
from dashboard.tasks.common.story_charts import share_curve
from dashboard.tasks.regression.charts import band_frame, error_charts, value_span
from dashboard.tasks.regression.mistakes import largest_errors
from dashboard.tasks.regression.tolerance import (
    LABELS,
    TOLERANCE_KIND,
    set_tolerance,
    tolerance_for,
    tolerance_in,
    tolerance_of,
)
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


def story(evaluation: Evaluation) -> Story:
    kind, words = evaluation.settings.get(TOLERANCE_KIND), evaluation.wording
    misses, over = tolerance_of(evaluation, kind), _overshoots(evaluation, kind)
    named = evaluation.settings.wording.rows.strip()
    whose = f", over {formatting.count(misses.total)} {named}" if named else ""

    def at(tolerance: float) -> StoryFrame:
        within = misses.rows_within(tolerance)
        high = over.total - over.rows_within(tolerance) if over else 0
        margin = f"{tolerance:,.12g}%" if kind == "relative" else amount(f"{tolerance:,.12g}", words.currency)
        lead = f"{in_ten(within / misses.total)} estimates are within {margin} of the true value{whose}."
        band = band_frame(value_span(evaluation), tolerance, kind)["band_errors"]
        sizes = within, high, max(misses.total - within - high, 0)
        return StoryFrame(
            lead, sizes, slots={"x_share": round(within / misses.total, 4), "band_errors": band}
        )

    needed = {name: tolerance_for(misses, share) for share, name in MARKS.items()}
    top = tolerance_for(misses, 0.99, 1) or 1.0
    slider = Slider(
        name=f"{kind} tolerance",
        label=LABELS[kind],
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
        "Estimates within each margin", slider, misses.share_within, "The sooner it rises, the better."
    )
    # Of the explorer's three charts, only this one is made of totals; the others show single rows.
    distribution = replace(error_charts(evaluation, kind, theme.ACCENT)[2], height=300)
    return Story(
        groups=GROUPS,
        at=at,
        slider=slider,
        metrics=("mae", "median_absolute_error", "bias", "mape", "r2"),
        details=[Grid([curve, distribution], least=320)],
        examples=lambda: largest_errors(evaluation),
    )
