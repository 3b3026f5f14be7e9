"""Make the embeddings of the lesson "Beyond overlap" with the real model.

Install the `text` extra, then run `python -m scripts.lesson_embeddings`. The cheapest transport is stored
too, because the base install has no solver.
"""

import numpy as np

from dashboard.lessons.kit.embedded import OUTPUTS, REFERENCE, STORE
from dashboard.tasks.text import language_models
from dashboard.tasks.text.model_scores import transport


def stored_arrays() -> dict[str, np.ndarray]:
    encoder = language_models.encoder_for(REFERENCE)
    language_models.download(encoder)
    texts = [REFERENCE, *OUTPUTS.values()]
    embedded = language_models.embed(encoder, texts)
    arrays = {"model": np.array(encoder.title), "texts": np.array(texts)}
    for at, text in enumerate(embedded):
        moved = transport(embedded[0], text)
        assert moved is not None
        arrays |= {
            f"tokens_{at}": np.array(text.tokens),
            f"is_text_{at}": text.is_text,
            f"layer_{at}": text.layer.astype(np.float16),
            f"last_layer_{at}": text.last_layer.astype(np.float16),
            f"plan_{at}": moved.plan,
        }
    return arrays


if __name__ == "__main__":
    np.savez_compressed(STORE, allow_pickle=False, **stored_arrays())
    print(f"Wrote {STORE.name}: {STORE.stat().st_size:,} bytes")
