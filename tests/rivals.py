"""Predictions with several models, for the tests of intervals and comparisons."""

import numpy as np

from dashboard.intake import load
from dashboard.settings import Roles
from tests.tables import from_columns


def from_arrays(task, truth, **models):
    """For a binary task, a column of floats is scores and any other is predicted labels."""
    scores = tuple(name for name, column in models.items() if task == "binary" and column.dtype == float)
    predicted = tuple(name for name in models if name not in scores)
    return load(
        from_columns("made.csv", {"truth": truth, **models}), Roles(task, ("truth",), predicted, scores)
    )


def rivals(rows=400, skills=(2.0, 1.0)):
    """Synthetic scores named a, b, c...; the higher the skill, the better the model."""
    generator = np.random.default_rng(0)
    truth = generator.random(rows) < 0.4
    logits = (skill * (truth - 0.5) + generator.normal(size=rows) for skill in skills)
    return from_arrays(
        "binary",
        truth,
        **{name: 1 / (1 + np.exp(-x)) for name, x in zip("abcdefghijkl", logits, strict=False)},
    )
