"""Decision curve analysis and diagnostic accuracy measures, for clinical readers."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Block, Chart, Grid, HtmlBlock, Sentence, Table
from dashboard.evaluation import Evaluation
from dashboard.evaluation.thresholds import displayed_threshold, flags_alone_note
from metrics.catalogue import CATALOGUE
from metrics.counts import Counts, net_benefit, prevalence

CLINICAL_NAMES = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    **{key: CATALOGUE[key].name for key in ("lr_positive", "lr_negative")},
}


def _decision_curve(evaluation: Evaluation) -> Chart:
    ranking, counts, threshold = evaluation.ranking, evaluation.counts, evaluation.threshold
    treat_all, max_benefit = Counts(counts.positives, counts.negatives, 0, 0), prevalence(counts) or 1.0
    # End the x-axis a little beyond the last threshold at which the model has any real benefit.
    candidates = np.geomspace(1e-4, 0.99, 200).tolist()
    useful = [risk for risk in candidates if net_benefit(ranking.counts_at(risk), risk) > max_benefit / 50]
    max_risk = min(max(1.5 * max(useful, default=max_benefit), 3 * max_benefit), 0.99)
    risks = np.linspace(0, max_risk, 199).tolist()
    all_benefits = [net_benefit(treat_all, risk) for risk in risks]
    model_benefits = [net_benefit(ranking.counts_at(risk), risk) for risk in risks]
    data = [
        theme.line([0, max_risk], [0, 0], theme.INK, width=1, name="Treat none"),
        theme.line(risks, all_benefits, theme.MUTED, style="dash", name="Treat all"),
        theme.line(risks, model_benefits, theme.ACCENT, name="Model"),
    ]
    if 0 <= threshold <= max_risk and (benefit := net_benefit(counts, threshold)) > -max_benefit / 4:
        data.append(theme.handle(threshold, benefit))
    x_axis = theme.axis("Threshold probability", range=[0, max_risk])
    y_axis = theme.axis("Net benefit", range=[-max_benefit / 4, 1.1 * max_benefit])
    caption = "The model is useful at thresholds where its net benefit exceeds both alternatives."
    return Chart("Decision curve", caption, data, theme.layout(x_axis, y_axis, legend=True), 300)


def clinical_blocks(evaluation: Evaluation) -> list[Block]:
    rows = []
    for key, interval in evaluation.intervals(CLINICAL_NAMES).items():
        value, low, high = map(formatting.number, (evaluation.value(key), interval.low, interval.high))
        rows.append(
            [CLINICAL_NAMES[key], value, f"{low} to {high}" if interval else f"none: {interval.reason}"]
        )
    title = f"At the current threshold ({displayed_threshold(evaluation)})"
    table = Table(["", "Value", "95% CI"], rows, title, flags_alone_note(evaluation))
    scores = evaluation.ranking.thresholds
    curve: HtmlBlock = Sentence(
        "A decision curve requires probabilities, but some scores are outside 0 to 1.", "info"
    )
    if evaluation.model.expected_costs:
        curve = Sentence("A decision curve requires probabilities, but these scores are savings.", "info")
    elif scores[-1] >= 0 and scores[0] <= 1:
        curve = _decision_curve(evaluation)
    return [Grid([curve, table], min_width=320)]
