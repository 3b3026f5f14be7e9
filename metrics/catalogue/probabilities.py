"""How close probabilities are to what happened."""

import math

from metrics import probability
from metrics.catalogue.record import Metric
from metrics.probability import Probabilities

RECORDS = (
    Metric(
        key="log_loss",
        name="Log loss",
        chinese="对数损失",
        formula="mean of −ln(probability given to the true class)",
        range=(0, math.inf),
        direction="lower",
        unit="number",
        meaning="How surprised the model is by what happened.",
        use="When the probabilities themselves will be used.",
        pitfall="A few confident mistakes can outweigh all the other rows.",
        chance="The entropy of the class shares: 0.693 for two equal classes.",
        tasks=("binary", "multiclass"),
        reads={Probabilities: probability.log_loss},
        lesson="uncertainty",
        aliases=("cross-entropy", "logistic loss", "negative log-likelihood", "交叉熵"),
    ),
    Metric(
        key="brier",
        name="Brier score",
        chinese="布里尔分数",
        formula="mean of (probability − outcome)², with an outcome of 0 or 1",
        range=(0, 1),
        direction="lower",
        unit="number",
        meaning="The mean squared error of the probabilities.",
        use="To judge probabilities without letting one confident mistake dominate.",
        pitfall="Where positives are rare, it is small even for a model with no skill.",
        chance="p × (1 − p), where a share p of the rows is positive.",
        tasks=("binary",),
        reads={Probabilities: probability.brier},
        lesson="calibration",
        aliases=("Brier loss",),
    ),
    Metric(
        key="brier_multiclass",
        name="Multiclass Brier score",
        chinese="多分类布里尔分数",
        formula="mean of Σ (probability − outcome)² over the classes",
        range=(0, 2),
        direction="lower",
        unit="number",
        meaning="The squared error of a row's probabilities, summed over the classes.",
        use="To judge probabilities without letting one confident mistake dominate.",
        pitfall="It runs to 2. With two classes it is twice the usual Brier score.",
        chance="1 − Σ (class share)².",
        tasks=("multiclass",),
        reads={Probabilities: probability.brier},
        lesson="calibration",
    ),
)
