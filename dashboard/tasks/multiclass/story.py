"""Right, wrong, or passed to a person."""

import math

from dashboard.display import formatting, theme
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.heatmap import heatmap_chart
from dashboard.display.thresholds import round_stops
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Slider, Story, StoryFrame, ranking_slider
from dashboard.tasks.common.crosstab import examples
from dashboard.tasks.common.story_charts import class_curves
from dashboard.tasks.multiclass.abstention import abstain_below, abstention_of
from dashboard.tasks.multiclass.mistakes import confusion_matrix

GROUPS = (
    Segment("right", "Right", "The model names the true class.", theme.TP),
    Segment("wrong", "Wrong", "It names another class.", theme.FN, "/"),
    Segment("passed", "Passed to a person", "It is too unsure to answer.", theme.faded(theme.TN, 0.35)),
)


def _lead(right: float, wrong: float, passed: float, evaluation: Evaluation) -> str:
    rows, answered = evaluation.counted(right + wrong + passed), right + wrong
    if not answered:
        return f"It passes the {rows} to a person."
    share = formatting.percent(right / answered, 1)
    if not passed:
        return f"It names the right class for {formatting.count(right)} of {rows} ({share})."
    return (
        f"It answers for {formatting.count(answered)} of {rows} and gets {share} of those right, "
        f"leaving {formatting.count(passed)} for a person to decide."
    )


def _slider(evaluation: Evaluation) -> Slider:
    ranking, option = abstention_of(evaluation).ranking, abstain_below(evaluation)
    chosen = evaluation.settings.get(option)
    return ranking_slider(
        ranking,
        name=evaluation.model.name,
        label="Confidence needed",
        question="What if the unsure ones went to a person?",
        ends=("← Answer everything", "Answer only when sure →"),
        value=chosen if math.isfinite(chosen) else round_stops(ranking)[0],
        on_release=option.apply,
    )


def story(evaluation: Evaluation) -> Story:
    matrix, has_scores, rows = confusion_matrix(evaluation), evaluation.has_scores, evaluation.wording.rows

    def at(value: float) -> StoryFrame:
        if has_scores:
            counts = abstention_of(evaluation).ranking.counts_at(value)
            sizes = counts.tp, counts.fp, counts.fn + counts.tn
        else:
            right = matrix.table.class_counts.pooled().tp
            sizes = right, matrix.table.total - right, 0
        return StoryFrame(_lead(*sizes, evaluation), sizes if has_scores else sizes[:2])

    return Story(
        groups=GROUPS if has_scores else GROUPS[:2],
        at=at,
        slider=_slider(evaluation) if has_scores else None,
        metrics=("accuracy", "balanced_accuracy", "top_2_accuracy"),
        details=[heatmap_chart(matrix.excerpt), *class_curves(evaluation, matrix.table.class_counts)],
        examples=lambda: examples(evaluation, matrix),
        remark=f"These are over all the {rows}, with none passed to a person." if has_scores else "",
    )
