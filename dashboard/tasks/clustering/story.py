"""Rows that are grouped with their own kind, with another kind, or in a group too mixed to name."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.crowd import Segment
from dashboard.display.charts.heatmap import heatmap_chart
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Slider, Story, StoryFrame
from dashboard.settings import Option
from dashboard.tasks.clustering.mistakes import contingency_table
from dashboard.tasks.common.crosstab import examples
from metrics.clustering import group_counts
from metrics.contingency import Contingency
from metrics.ranking import Ranking

PURITY_NEEDED = Option("purity_needed", 0.0)
"""The percentage of a cluster that its largest class must fill for the cluster to be named after it."""
GROUPS = (
    Segment("own", "With their own kind", "Their class is the largest in their group.", theme.TP),
    Segment("other", "With another kind", "Another class is the largest there.", theme.FN, "/"),
    Segment("mixed", "In a mixed group", "No class fills enough of it.", theme.faded(theme.TN, 0.35)),
)


def _by_purity(table: Contingency) -> Ranking:
    """Each cluster's rows, scored by its purity in percent. Those of its largest class are the positives."""
    largest = np.zeros(table.shape[1])
    np.maximum.at(largest, table.columns, table.cells)
    sizes, largest = table.predicted_sizes[largest > 0], largest[largest > 0]
    purity = np.round(100 * largest / sizes, 9)
    is_own = np.repeat([True, False], len(sizes))
    return Ranking.of(is_own, np.tile(purity, 2), np.append(largest, np.maximum(sizes - largest, 0)))


def story(evaluation: Evaluation) -> Story:
    crosstab = contingency_table(evaluation)
    ranking, groups = _by_purity(crosstab.table), formatting.counted(group_counts(crosstab.table)[1], "group")

    def at(needed: float) -> StoryFrame:
        counts = ranking.counts_at(needed)
        sorts = f"It sorts {evaluation.counted(counts.total)} into {groups}"
        where = (
            f"that is at least {needed:g}% their own kind"
            if needed > 0
            else "where their own kind is the largest"
        )
        lead = f"{sorts}, and {formatting.percent(counts.tp / counts.total)} of them land in a group {where}."
        return StoryFrame(lead, (counts.tp, counts.fp, counts.fn + counts.tn))

    slider = Slider(
        name="purity",
        label="Purity needed (%)",
        question="What if we trusted only the clear-cut groups?",
        ends=("← Trust every group", "Trust only the pure ones →"),
        values=round_values(0.0, 100.0, 100),
        value=evaluation.settings.get(PURITY_NEEDED),
        on_release=PURITY_NEEDED.apply,
    )
    return Story(
        groups=GROUPS,
        at=at,
        slider=slider,
        metrics=("purity", "ari", "ami"),
        details=[heatmap_chart(crosstab.excerpt)],
        examples=lambda: examples(evaluation, crosstab),
    )
