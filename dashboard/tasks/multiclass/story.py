"""Right, wrong, or passed to a person."""

import math

from dashboard.display import formatting
from dashboard.display.charts import theme
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.heatmap import confusion_chart
from dashboard.display.thresholds import round_stops
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings, Wording
from dashboard.tasks.common.story_charts import class_curves, commonest_mistake
from dashboard.tasks.multiclass import evaluation as multiclass
from dashboard.tasks.multiclass.abstention import set_confidence

GROUPS = (
    Segment("right", "Right", "The model names the true class.", theme.TP),
    Segment("wrong", "Wrong", "It names another class.", theme.FN, "/"),
    Segment("passed", "Passed to a person", "It is too unsure to answer.", theme.faded(theme.TN, 0.35)),
)


def _lead(right: float, wrong: float, passed: float, rows: str) -> str:
    total, answered = right + wrong + passed, right + wrong
    if not answered:
        return f"The model passes all {formatting.count(total)} {rows} to a person."
    share = formatting.percent(right / answered, 1)
    if not passed:
        how_many = f"{formatting.count(right)} of {formatting.count(total)} {rows}"
        return f"The model names the right class for {how_many} ({share})."
    return (
        f"The model answers for {formatting.count(answered)} of {formatting.count(total)} {rows} and gets "
        f"{share} of those right, leaving {formatting.count(passed)} for a person to decide."
    )


def _slider(predictions: Predictions, model: Model, settings: Settings) -> Slider:
    ranking, chosen = (
        multiclass.abstention_of(predictions, model).ranking,
        settings.get(multiclass.abstain_below(model)),
    )
    return ranking_slider(
        ranking,
        name=model.name,
        label="Confidence needed",
        question="What if the unsure ones went to a person?",
        ends=("← Answer everything", "Answer only when sure →"),
        value=chosen if math.isfinite(chosen) else round_stops(ranking)[0],
        on_release=set_confidence(model),
    )


def story(predictions: Predictions, model: Model, settings: Settings, words: Wording) -> Story:
    table, has_scores = multiclass.table_of(predictions, model), model.scores is not None

    def at(value: float) -> StoryFrame:
        if has_scores:
            counts = multiclass.abstention_of(predictions, model).ranking.counts_at(value)
            sizes = counts.tp, counts.fp, counts.fn + counts.tn
        else:
            right = table.class_counts.pooled().tp
            sizes = right, table.total - right, 0
        return StoryFrame(_lead(*sizes, words.rows), sizes if has_scores else sizes[:2])

    return Story(
        groups=GROUPS if has_scores else GROUPS[:2],
        at=at,
        slider=_slider(predictions, model, settings) if has_scores else None,
        metrics=("accuracy", "balanced_accuracy", "top_2_accuracy"),
        details=[confusion_chart(table), *class_curves(predictions, model, table.class_counts)],
        examples=lambda: commonest_mistake(predictions, model),
        remark=f"These are over all the {words.rows}, with none passed to a person." if has_scores else "",
    )
