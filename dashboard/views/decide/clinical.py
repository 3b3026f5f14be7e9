"""For clinical readers: the decision curve, and both likelihood ratios."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Block, Chart, Drawn, Grid, Sentence, Table
from dashboard.evaluation import Evaluation
from dashboard.evaluation.thresholds import threshold_shown
from metrics.catalogue import CATALOGUE
from metrics.counts import Counts, net_benefit, prevalence

NAMES = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    **{key: CATALOGUE[key].name for key in ("lr_positive", "lr_negative")},
}


def _curve(evaluation: Evaluation) -> Chart:
    ranking, counts, at = evaluation.ranking, evaluation.counts, evaluation.threshold
    everybody, top = Counts(counts.positives, counts.negatives, 0, 0), prevalence(counts) or 1.0
    # Far enough to see the model stop being of use, and no further.
    tried = np.geomspace(1e-4, 0.99, 200).tolist()
    useful = [risk for risk in tried if net_benefit(ranking.counts_at(risk), risk) > top / 50]
    last = min(max(1.5 * max(useful, default=top), 3 * top), 0.99)
    risks = np.linspace(0, last, 199).tolist()
    model = [net_benefit(ranking.counts_at(risk), risk) for risk in risks]
    data = [
        theme.line([0, last], [0, 0], theme.INK, width=1, name="Treat none"),
        theme.line(
            risks,
            [net_benefit(everybody, risk) for risk in risks],
            theme.MUTED,
            style="dash",
            name="Treat all",
        ),
        theme.line(risks, model, theme.ACCENT, name="The model"),
        *(
            [theme.handle(at, benefit)]
            if 0 <= at <= last and (benefit := net_benefit(counts, at)) > -top / 4
            else []
        ),
    ]
    x = theme.axis("Risk at which you would treat", range=[0, last])
    layout = theme.layout(x, theme.axis("Net benefit", range=[-top / 4, 1.1 * top]), legend=True)
    caption = "The model is worth using at the risks where its line is above both of the others."
    return Chart("Decision curve", caption, data, layout, 300)


def clinical(evaluation: Evaluation) -> list[Block]:
    def row(key: str) -> list[str]:
        ends = intervals[key]
        span = (
            f"{formatting.number(ends.low)} to {formatting.number(ends.high)}"
            if ends
            else f"none: {ends.reason}"
        )
        return [NAMES[key], formatting.number(evaluation.value(key)), span]

    intervals, scores = evaluation.intervals(NAMES), evaluation.ranking.thresholds
    table = Table(
        ["", "Value", "95% interval"], [*map(row, NAMES)], f"At a threshold of {threshold_shown(evaluation)}"
    )
    curve: Drawn = Sentence("A decision curve needs probabilities, and some scores lie outside 0..1.", "info")
    return [Grid([_curve(evaluation) if scores[-1] >= 0 and scores[0] <= 1 else curve, table], least=320)]
