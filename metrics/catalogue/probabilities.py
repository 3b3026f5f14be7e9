"""Catalogue records for the losses of predicted probabilities."""

import math

from metrics import probability
from metrics.catalogue.record import Metric
from metrics.probability import Probabilities

RECORDS = (
    Metric(
        key="log_loss",
        name="Log loss",
        chinese="对数损失",
        formula="mean of −ln(predicted probability of the true class)",
        range=(0, math.inf),
        direction="lower",
        unit="number",
        meaning="The mean negative log-likelihood of the true labels. It penalises confident errors heavily.",
        use="When the predicted probabilities will be used directly.",
        pitfall="A few confident errors can dominate it.",
        chance="The entropy of the class frequencies: 0.693 for two balanced classes.",
        tasks=("binary", "multiclass"),
        reads={Probabilities: probability.log_loss},
        lesson="uncertainty",
        aliases=("cross-entropy", "logistic loss", "negative log-likelihood", "交叉熵"),
    ),
    Metric(
        key="brier",
        name="Brier score",
        chinese="布里尔分数",
        formula="mean of (probability − true label)², with labels 0 and 1",
        range=(0, 1),
        direction="lower",
        unit="number",
        meaning="The mean squared error of the predicted probabilities.",
        use="To evaluate probabilities without letting one confident error dominate.",
        pitfall="When positives are rare, it is small even for an uninformative model.",
        chance="p × (1 − p), where p is the prevalence.",
        tasks=("binary",),
        reads={Probabilities: probability.brier},
        lesson="calibration",
        aliases=("Brier loss",),
    ),
    Metric(
        key="brier_multiclass",
        name="Multiclass Brier score",
        chinese="多分类布里尔分数",
        formula="mean of Σ (probability − one-hot true label)² over the classes",
        range=(0, 2),
        direction="lower",
        unit="number",
        meaning="The mean squared error of the predicted probabilities, summed over the classes.",
        use="To evaluate probabilities without letting one confident error dominate.",
        pitfall="It ranges from 0 to 2. With two classes, it is twice the binary Brier score.",
        chance="1 − Σ (class frequency)².",
        tasks=("multiclass",),
        reads={Probabilities: probability.brier},
        lesson="calibration",
    ),
)
