"""Rows with every label right, a label missing, or a label too many."""

from collections.abc import Callable

from dashboard.display import formatting, theme
from dashboard.display.blocks import Slot
from dashboard.display.charts.crowd import Segment
from dashboard.display.thresholds import round_stops
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.tasks.common.classes import largest_classes
from dashboard.tasks.common.story_charts import class_curves
from dashboard.tasks.multilabel import modes
from dashboard.tasks.multilabel.charts import label_matrices, matrices_frame, swept
from dashboard.tasks.multilabel.evaluation import pooled, shared_threshold
from dashboard.tasks.multilabel.mistakes import wrong_rows
from metrics import counts as rates
from metrics.multilabel import LabelSets, subset_accuracy

GROUPS = (
    Segment("right", "Exactly right", "Every label that belongs, and no other.", theme.TP),
    Segment("short", "A label missing", "What is given is right, but not all.", theme.FN, "/"),
    Segment("extra", "A label too many", "Nothing is missing, but something is wrong.", theme.FP, "\\"),
    Segment("both", "Both mistakes", "A label is missing and another is wrong.", theme.TN, "x"),
)

SENTENCES = {
    "accuracy": "Every label is right for {value} of {rows}.",
    "recall_micro": "Of all the labels that belong, it finds {value}.",
    "precision_micro": "Of all the labels that it gives, {value} belong.",
}


def _lead(sets: LabelSets, evaluation: Evaluation) -> str:
    pooled, rows = sets.class_counts.pooled(), evaluation.counted(float(sets.row_weights.sum()))
    exact = f"It labels {formatting.percent(subset_accuracy(sets))} of {rows} exactly right"
    if not pooled.flagged:
        return f"{exact}, but gives no label to any of them."
    if not pooled.positives:
        return f"{exact}, but no label is true of any of them."
    found, right = formatting.percent(rates.recall(pooled)), formatting.percent(rates.precision(pooled))
    return f"{exact}: it finds {found} of the labels that belong, and {right} of those it gives are right."


def _sizes(sets: LabelSets) -> list[float]:
    short, extra = sets.row_counts.fn > 0, sets.row_counts.fp > 0
    kinds = (~short & ~extra, short & ~extra, ~short & extra, short & extra)
    return [float(sets.row_weights[kind].sum()) for kind in kinds]


@cached
def _swept(evaluation: Evaluation, held: modes.Held) -> Callable[[float], LabelSets]:
    return swept(evaluation, round_stops(pooled(evaluation)), held)


def _slider(evaluation: Evaluation) -> Slider:
    return ranking_slider(
        pooled(evaluation),
        name=evaluation.model.name,
        label="Threshold",
        question="What if we were stricter, or more lenient?",
        ends=("← Lenient: more labels", "Strict: fewer wrong labels →"),
        value=shared_threshold(evaluation),
        on_release=evaluation.set_threshold,
    )


def story(evaluation: Evaluation) -> Story:
    now, moves = evaluation.summary(LabelSets), modes.has_slider(evaluation)
    sets_for = _swept(evaluation, modes.held(evaluation)) if moves else lambda _: now
    shown = largest_classes(evaluation, now.class_counts)

    def at(value: float) -> StoryFrame:
        sets = sets_for(value)
        return StoryFrame(
            _lead(sets, evaluation), _sizes(sets), {LabelSets: sets}, matrices_frame(sets, shown)
        )

    return Story(
        groups=GROUPS,
        at=at,
        slider=_slider(evaluation) if moves else None,
        metrics=("recall_micro", "precision_micro", "accuracy"),
        details=[
            label_matrices(evaluation.classes, shown, Slot),
            *class_curves(evaluation, now.class_counts),
        ],
        examples=lambda: wrong_rows(evaluation),
        sentences=SENTENCES,
    )
