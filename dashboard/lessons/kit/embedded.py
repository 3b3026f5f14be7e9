"""A few model-written sentences with their stored embeddings, which scripts/lesson_embeddings.py makes."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

STORE = Path(__file__).with_name("embeddings.npz")
REFERENCE = "the film was very good"
OUTPUTS = {
    "Unrelated": "trains leave from platform nine",
    "Paraphrase": "an excellent movie",
    "Synonyms": "the movie was really great",
    "Opposite": "the film was very bad",
    "Negation": "the film was not very good",
    "Copy": REFERENCE,
}


class Stored(NamedTuple):
    tokens: np.ndarray
    is_text: np.ndarray
    """False for the start and end tokens."""
    layer: np.ndarray
    last_layer: np.ndarray
    plan: np.ndarray
    """The cheapest transport from the reference's tokens to these."""


@cache
def stored() -> dict[str, Stored]:
    """By text."""
    with np.load(STORE) as arrays:
        return {
            str(text): Stored(*(arrays[f"{name}_{at}"] for name in Stored._fields))
            for at, text in enumerate(arrays["texts"])
        }
