"""Longest common subsequences (LCS), with each row of the dynamic programming table held in one integer.

Bit j of `flat` is set where the row does not increase at candidate word j, so one addition computes a whole
row (the bit-vector method of Crochemore, Iliopoulos, Pinzon and Reid).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from metrics.text.ngrams import Words


def lcs_length(reference: Words, candidate: Words) -> int:
    masks = _position_masks(candidate)
    flat = all_bits = (1 << len(candidate)) - 1
    for word_mask in filter(None, map(masks.get, reference)):
        rises = flat & word_mask
        flat = ((flat + rises) | (flat - rises)) & all_bits
    return len(candidate) - flat.bit_count()


def lcs_pairs(reference: Words, candidate: Words) -> list[tuple[int, int]]:
    """Return one longest common subsequence, as pairs of indices into the reference and the candidate."""
    ((_, matches),) = _trace([reference], [candidate])
    return [(index, matched_bits.bit_length() - 2) for index, matched_bits in reversed(matches)]


def union_lcs_length(reference: Sequence[Words], candidate: Sequence[Words]) -> int:
    """Return ROUGE-Lsum's match count: the union of each reference line's LCS with every candidate line.

    A word is counted at most as often as it occurs in the candidate.
    """
    matched = Counter(line[index] for line, matches in _trace(reference, candidate) for index, _ in matches)
    return (matched & Counter(chain.from_iterable(candidate))).total()


def _position_masks(words: Words) -> dict[str, int]:
    """Return a bit mask of the positions of each word."""
    masks: dict[str, int] = {}
    for index, word in enumerate(words):
        masks[word] = masks.get(word, 0) | 1 << index
    return masks


def _trace(
    reference: Sequence[Words], candidate: Sequence[Words]
) -> Iterator[tuple[Words, list[tuple[int, int]]]]:
    """Yield each reference line with its matches, last first, as (index, matched candidate bits).

    The candidate's lines are concatenated, with separator bits that stop the carry, and solved together.
    ROUGE-Lsum depends on which of several longest subsequences is chosen, and this choice matches
    rouge-score.
    """
    concatenated = [word for line in candidate for word in ("", *line)]
    masks = _position_masks(concatenated)
    separators = masks.pop("", 0)
    all_bits = ((1 << len(concatenated)) - 1) ^ separators
    line_ends = ((separators | 1 << len(concatenated)) >> 1) & all_bits
    for line in reference:
        flat, steps = all_bits, []
        for index, word in enumerate(line):
            if word_mask := masks.get(word):
                rises = flat & word_mask
                added = flat + rises
                # The carries of the addition mark where this word made the subsequence longer.
                steps.append((index, word_mask, word_mask | (added ^ flat ^ rises) >> 1))
                flat = (added | (flat - rises)) & all_bits
        cursors, matches = line_ends, []
        for index, word_mask, useful in reversed(steps):
            if moving := cursors & useful:
                matched_bits = _drop_to_targets(moving, word_mask)
                cursors = (cursors ^ moving) | matched_bits >> 1
                matches.append((index, matched_bits))
        yield line, matches


def _drop_to_targets(bits: int, targets: int) -> int:
    """Move each bit down to the nearest target bit at or below it, in strides that double."""
    reached, clear, stride = bits, ~targets >> 1, 1
    while (reached & targets).bit_count() < bits.bit_count():
        reached |= clear & reached >> stride
        clear &= clear >> stride
        stride *= 2
    return reached & targets
