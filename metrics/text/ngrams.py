"""Vectorised counting of the n-grams that candidates share with their references."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

Words = Sequence[str]

# Processing rows in batches bounds memory use and keeps the sorts in the CPU cache.
BATCH_ROWS = 1000


def ngram_totals(lengths: np.ndarray, max_order: int) -> np.ndarray:
    """Return the number of n-grams in texts of these lengths, with one column per order."""
    return np.maximum(lengths[:, None] - np.arange(max_order), 0)


def clipped_matches(
    references: Sequence[Sequence[Words]], candidates: Sequence[Words], max_order: int
) -> np.ndarray:
    """Return each candidate's clipped n-gram matches, with one column per order.

    An n-gram's count is clipped to its highest count in any one of the row's references.
    """
    rows = len(candidates)
    texts = [*candidates, *chain.from_iterable(references)]
    row_of_text = np.concatenate([np.arange(rows), np.repeat(np.arange(rows), list(map(len, references)))])
    lengths = np.array(list(map(len, texts)))
    words = list(chain.from_iterable(texts))
    code_of = {word: code for code, word in enumerate(dict.fromkeys(words))}
    codes = np.fromiter(map(code_of.__getitem__, words), dtype=np.int64, count=len(words))

    # An n-gram's code is derived from the code of its first n - 1 words and its last word. The row number
    # acts as word zero, so that equal n-grams in different rows get different codes.
    text = np.repeat(np.arange(len(texts)), lengths)
    last, gram, ends = np.arange(len(words)), row_of_text[text], np.cumsum(lengths)
    matches = np.zeros((rows, max_order), dtype=np.int64)
    for order in range(max_order):
        distinct, gram = np.unique(gram * len(code_of) + codes[last], return_inverse=True)
        is_candidate = text < rows
        reference_counts = np.bincount(gram[~is_candidate], minlength=len(distinct))
        if len(texts) > 2 * rows:
            reference_counts = _max_count_per_text(
                gram[~is_candidate], text[~is_candidate], len(distinct), len(texts)
            )
        matched = np.minimum(np.bincount(gram[is_candidate], minlength=len(distinct)), reference_counts)
        row_of_gram = np.zeros(len(distinct), dtype=np.int64)
        row_of_gram[gram] = row_of_text[text]
        matches[:, order] = np.bincount(row_of_gram, weights=matched, minlength=rows)
        # Only an n-gram that matched can begin a longer match.
        extendable = (matched[gram] > 0) & (last + 1 < ends[text])
        last, gram, text = last[extendable] + 1, gram[extendable], text[extendable]
    return matches


def _max_count_per_text(gram: np.ndarray, text: np.ndarray, grams: int, texts: int) -> np.ndarray:
    pairs, counts = np.unique(gram * texts + text, return_counts=True)
    maxima = np.zeros(grams, dtype=np.int64)
    np.maximum.at(maxima, pairs // texts, counts)
    return maxima
