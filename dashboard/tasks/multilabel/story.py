"""Rows with every label right, a label missing, or a label too many."""

from dashboard.display import formatting
from dashboard.display.blocks import Slot
from dashboard.display.charts import theme
from dashboard.display.charts.crowd import Segment
from dashboard.display.thresholds import round_stops
from dashboard.evaluation.cache import cached
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings, Wording
from dashboard.tasks.binary.evaluation import scores_of
from dashboard.tasks.common import cells, classes
from dashboard.tasks.common.story_charts import class_curves
from dashboard.tasks.multilabel import evaluation as multilabel
from dashboard.tasks.multilabel import modes as thresholds
from dashboard.tasks.multilabel.charts import label_matrices, matrices_frame, set_shared_threshold
from metrics import counts as rates
from metrics.label_sweep import sweep
from metrics.multilabel import LabelSets, subset_accuracy

GROUPS = (
    Segment("right", "Exactly right", "Every label that belongs, and no other.", theme.TP),
    Segment("short", "A label missing", "What is given is right, but not all.", theme.FN, "/"),
    Segment("extra", "A label too many", "Nothing is missing, but something is wrong.", theme.FP, "\\"),
    Segment("both", "Both mistakes", "A label is missing and another is wrong.", theme.TN, "x"),
)


def _lead(sets: LabelSets, rows: str) -> str:
    pooled, total = sets.class_counts.pooled(), formatting.count(float(sets.row_weights.sum()))
    exact = f"The model labels {formatting.percent(subset_accuracy(sets))} of {total} {rows} exactly right"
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
def _swept(
    predictions: Predictions, model: Model, held: tuple[tuple[int, float], ...]
) -> dict[float, LabelSets]:
    values = round_stops(classes.rankings_of(predictions, model).micro)
    found = sweep(predictions.truth, scores_of(model), predictions.sample_weight, values, dict(held))
    return dict(zip(values, found, strict=True))


def _slider(predictions: Predictions, model: Model, settings: Settings) -> Slider:
    return ranking_slider(
        classes.rankings_of(predictions, model).micro,
        name=model.name,
        label="Threshold",
        question="What if we were stricter, or more lenient?",
        ends=("← Lenient: more labels", "Strict: fewer wrong labels →"),
        value=multilabel.shared_threshold(predictions, model, settings),
        on_release=set_shared_threshold(model),
    )


def story(predictions: Predictions, model: Model, settings: Settings, words: Wording) -> Story:
    now, moves = (
        multilabel.sets_of(predictions, model, settings),
        thresholds.has_slider(predictions, model, settings),
    )
    known = _swept(predictions, model, thresholds.held(predictions, model, settings)) if moves else {}
    shown = classes.largest_classes(now.class_counts, None)

    def at(value: float) -> StoryFrame:
        sets = known.get(value, now)
        if moves and value not in known:
            sets = multilabel.sets_of(predictions, model, settings.with_threshold(model.name, None, value))
        return StoryFrame(
            _lead(sets, words.rows), _sizes(sets), {LabelSets: sets}, matrices_frame(sets, shown)
        )

    return Story(
        groups=GROUPS,
        at=at,
        slider=_slider(predictions, model, settings) if moves else None,
        metrics=("recall_micro", "precision_micro", "accuracy"),
        details=[
            label_matrices(predictions.classes, shown, Slot),
            *class_curves(predictions, model, now.class_counts),
        ],
        examples=lambda: cells.worst_rows(predictions, model, settings, None),
    )
