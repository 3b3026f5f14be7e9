"""A few model-written sentences and their stored embeddings, which scripts/lesson_embeddings.py computes."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

EMBEDDINGS_FILE = Path(__file__).with_name("embeddings.npz")
REFERENCE = "the film was very good"
OUTPUTS = {
    "Unrelated": "trains leave from platform nine",
    "Paraphrase": "an excellent movie",
    "Synonyms": "the movie was really great",
    "Opposite": "the film was very bad",
    "Negation": "the film was not very good",
    "Copy": REFERENCE,
}


class StoredEmbedding(NamedTuple):
    tokens: np.ndarray
    is_text: np.ndarray
    """This is False for the special start and end tokens."""
    layer: np.ndarray
    last_layer: np.ndarray
    plan: np.ndarray
    """This is the optimal transport plan from the reference's tokens to this text's tokens."""


@cache
def stored_embeddings() -> dict[str, StoredEmbedding]:
    """Return the embedding of each sentence, keyed by its text."""
    with np.load(EMBEDDINGS_FILE) as arrays:
        return {
            str(text): StoredEmbedding(*(arrays[f"{name}_{index}"] for name in StoredEmbedding._fields))
            for index, text in enumerate(arrays["texts"])
        }
