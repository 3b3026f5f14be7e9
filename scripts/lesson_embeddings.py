"""Compute the stored embeddings for the lesson "Embedding-based metrics" with the real model.

Install the `text` extra, then run `python -m scripts.lesson_embeddings`. The optimal transport plans are
stored too, because the base install has no solver.
"""

import numpy as np

from dashboard.lessons.kit.embeddings import EMBEDDINGS_FILE, OUTPUTS, REFERENCE
from dashboard.tasks.text import language_models
from dashboard.tasks.text.model_scores import transport


def stored_arrays() -> dict[str, np.ndarray]:
    encoder = language_models.encoder_for(REFERENCE)
    language_models.download(encoder)
    texts = [REFERENCE, *OUTPUTS.values()]
    embedded = language_models.embed(encoder, texts)
    arrays = {"model": np.array(encoder.title), "texts": np.array(texts)}
    for index, text in enumerate(embedded):
        solution = transport(embedded[0], text)
        assert solution is not None
        arrays |= {
            f"tokens_{index}": np.array(text.tokens),
            f"is_text_{index}": text.is_text,
            f"layer_{index}": text.layer.astype(np.float16),
            f"last_layer_{index}": text.last_layer.astype(np.float16),
            f"plan_{index}": solution.plan,
        }
    return arrays


if __name__ == "__main__":
    np.savez_compressed(EMBEDDINGS_FILE, allow_pickle=False, **stored_arrays())
    print(f"Wrote {EMBEDDINGS_FILE.name}: {EMBEDDINGS_FILE.stat().st_size:,} bytes")
