"""Longest common subsequences, with a whole row of the usual table held in one integer.

Bit j of `flat` is set where the table does not rise at the candidate's word j, so one addition does the
work of a row (the bit-vector method of Crochemore, Iliopoulos, Pinzon and Reid).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from metrics.text.ngrams import Words


def lcs_length(reference: Words, candidate: Words) -> int:
    places = _places(candidate)
    flat = everywhere = (1 << len(candidate)) - 1
    for same in filter(None, map(places.get, reference)):
        rises = flat & same
        flat = ((flat + rises) | (flat - rises)) & everywhere
    return len(candidate) - flat.bit_count()


def lcs_pairs(reference: Words, candidate: Words) -> list[tuple[int, int]]:
    """One longest common subsequence, as positions in the reference and in the candidate."""
    ((_, hits),) = _trace([reference], [candidate])
    return [(at, landed.bit_length() - 2) for at, landed in reversed(hits)]


def union_lcs_length(reference: Sequence[Words], candidate: Sequence[Words]) -> int:
    """ROUGE-Lsum's matches: the words of each reference line that are in its LCS with any candidate line.

    No word is credited more often than the candidate has it.
    """
    found = Counter(line[at] for line, hits in _trace(reference, candidate) for at, _ in hits)
    return (found & Counter(chain.from_iterable(candidate))).total()


def _places(words: Words) -> dict[str, int]:
    """For each word, a bit at every position where it stands."""
    places: dict[str, int] = {}
    for at, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << at
    return places


def _trace(
    reference: Sequence[Words], candidate: Sequence[Words]
) -> Iterator[tuple[Words, list[tuple[int, int]]]]:
    """Each reference line with its matched positions, last first, and the candidate's bits that they took.

    The candidate's lines lie side by side, each after a gap that stops the carry, and are all solved at
    once. Lsum depends on which of several longest subsequences is taken: this takes rouge-score's.
    """
    laid_out = [word for line in candidate for word in ("", *line)]
    places = _places(laid_out)
    gaps = places.pop("", 0)
    everywhere = ((1 << len(laid_out)) - 1) ^ gaps
    line_ends = ((gaps | 1 << len(laid_out)) >> 1) & everywhere
    for line in reference:
        flat, steps = everywhere, []
        for at, word in enumerate(line):
            if same := places.get(word):
                rises = flat & same
                added = flat + rises
                # The carries of the addition mark where this word made the subsequence longer.
                steps.append((at, same, same | (added ^ flat ^ rises) >> 1))
                flat = (added | (flat - rises)) & everywhere
        cursors, hits = line_ends, []
        for at, same, useful in reversed(steps):
            if moving := cursors & useful:
                landed = _fall(moving, same)
                cursors = (cursors ^ moving) | landed >> 1
                hits.append((at, landed))
        yield line, hits


def _fall(bits: int, floors: int) -> int:
    """Where each bit lands when it drops to the nearest floor at or below it, in strides that double."""
    reached, clear, stride = bits, ~floors >> 1, 1
    while (reached & floors).bit_count() < bits.bit_count():
        reached |= clear & reached >> stride
        clear &= clear >> stride
        stride *= 2
    return reached & floors
