"""Catalogue records for calibration metrics."""

from metrics.calibration import Calibration, expected_calibration_error
from metrics.catalogue.record import Metric

RECORDS = (
    Metric(
        key="ece",
        name="Calibration error (ECE)",
        chinese="期望校准误差",
        formula=(
            "Σ (fraction of rows in bin) × |mean score − fraction of positives|, over 10 equal-width bins"
        ),
        range=(0, 1),
        direction="lower",
        unit="number",
        meaning=(
            "The mean gap between predicted probabilities and observed frequencies. With more than two "
            "classes, it uses the probability of the top class."
        ),
        use="Before interpreting a score of 0.8 as an 80% probability.",
        pitfall="It ignores ranking quality, depends on the binning, and is biased upwards on small samples.",
        chance="Near 0 for an uninformative model that predicts the prevalence for every row.",
        tasks=("binary", "multiclass"),
        reads={Calibration: expected_calibration_error},
        lesson="calibration",
        aliases=("expected calibration error", "calibration", "reliability", "校准"),
    ),
)
