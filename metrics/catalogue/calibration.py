"""Whether probabilities mean what they say."""

from metrics.calibration import Calibration, expected_calibration_error
from metrics.catalogue.record import Metric

RECORDS = (
    Metric(
        key="ece",
        name="Calibration error (ECE)",
        chinese="期望校准误差",
        formula="Σ (bin's share of rows) × |mean score − share of positives|, over 10 bins of equal width",
        range=(0, 1),
        direction="lower",
        unit="number",
        meaning=(
            "How far the probabilities are from how often things happen. "
            "With more than two classes, it judges the confidence in the top class."
        ),
        use="Before reading a score of 0.8 as an 80% chance.",
        pitfall="It says nothing of ranking, it depends on the bins, and few rows inflate it.",
        chance="Near 0 for a model that gives every row the share of positives, useless as that is.",
        tasks=("binary", "multiclass"),
        reads={Calibration: expected_calibration_error},
        lesson="calibration",
        aliases=("expected calibration error", "calibration", "reliability", "校准"),
    ),
)
