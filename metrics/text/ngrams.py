"""Counting the n-grams that candidates share with their references, many rows at a time."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

Words = Sequence[str]

# Tokens are held for this many rows at a time, which bounds memory and keeps the sorts in cache.
ROWS_AT_ONCE = 1000


def ngram_totals(lengths: np.ndarray, max_order: int) -> np.ndarray:
    """How many n-grams texts of these lengths have, with a column for each order from 1."""
    return np.maximum(lengths[:, None] - np.arange(max_order), 0)


def clipped_matches(
    references: Sequence[Sequence[Words]], candidates: Sequence[Words], max_order: int
) -> np.ndarray:
    """Each candidate's matched n-grams, with a column for each order from 1.

    An n-gram counts no more often than it occurs in any one of the row's references.
    """
    rows = len(candidates)
    texts = [*candidates, *chain.from_iterable(references)]
    row_of_text = np.concatenate([np.arange(rows), np.repeat(np.arange(rows), list(map(len, references)))])
    lengths = np.array(list(map(len, texts)))
    words = list(chain.from_iterable(texts))
    code_of = {word: code for code, word in enumerate(dict.fromkeys(words))}
    codes = np.fromiter(map(code_of.__getitem__, words), dtype=np.int64, count=len(words))

    # An n-gram is numbered from its first n - 1 words and its last. The row stands in as "word zero",
    # so that equal n-grams of different rows get different numbers.
    text = np.repeat(np.arange(len(texts)), lengths)
    last, gram, ends = np.arange(len(words)), row_of_text[text], np.cumsum(lengths)
    matches = np.zeros((rows, max_order), dtype=np.int64)
    for order in range(max_order):
        distinct, gram = np.unique(gram * len(code_of) + codes[last], return_inverse=True)
        is_candidate = text < rows
        offered = np.bincount(gram[~is_candidate], minlength=len(distinct))
        if len(texts) > 2 * rows:
            offered = _most_in_one_text(gram[~is_candidate], text[~is_candidate], len(distinct), len(texts))
        matched = np.minimum(np.bincount(gram[is_candidate], minlength=len(distinct)), offered)
        row_of_gram = np.zeros(len(distinct), dtype=np.int64)
        row_of_gram[gram] = row_of_text[text]
        matches[:, order] = np.bincount(row_of_gram, weights=matched, minlength=rows)
        # Only an n-gram that matched can begin a longer match.
        grows = (matched[gram] > 0) & (last + 1 < ends[text])
        last, gram, text = last[grows] + 1, gram[grows], text[grows]
    return matches


def _most_in_one_text(gram: np.ndarray, text: np.ndarray, grams: int, texts: int) -> np.ndarray:
    pairs, counts = np.unique(gram * texts + text, return_counts=True)
    most = np.zeros(grams, dtype=np.int64)
    np.maximum.at(most, pairs // texts, counts)
    return most
