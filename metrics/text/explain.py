"""Which tokens of one row matched, for showing why it got its score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Literal

from metrics.text.inputs import check_choice, checked_texts
from metrics.text.rouge import rouge_score
from metrics.text.subsequence import lcs_pairs
from metrics.text.tokens import TOKENIZERS, Token, bleu_tokens, pick_tokenizer, rouge_tokens

Fate = Literal["matched", "clipped", "unmatched"]
"""A clipped n-gram is in the other text, but not this many times."""


@dataclass(frozen=True)
class Marked:
    """A text's tokens, and the fate of the n-gram that starts at each of them."""

    text: str
    tokens: tuple[Token, ...]
    order: int
    ngrams: tuple[Fate, ...]

    @property
    def fates(self) -> tuple[Fate, ...]:
        """For each token, the best fate among the n-grams that it is part of."""
        ranked: tuple[Fate, ...] = ("matched", "clipped")
        covering = (self.ngrams[max(at - self.order + 1, 0) : at + 1] for at in range(len(self.tokens)))
        return tuple(next((fate for fate in ranked if fate in fates), "unmatched") for fates in covering)

    @property
    def matches(self) -> int:
        return self.ngrams.count("matched")


@dataclass(frozen=True)
class Overlap:
    references: tuple[Marked, ...]
    candidate: Marked


def ngram_overlap(
    reference: str | Sequence[str],
    candidate: str,
    order: int = 1,
    *,
    tokenize: str = "auto",
    lowercase: bool = False,
) -> Overlap:
    """The n-grams of one order that match. `tokenize` is one of BLEU's, or "rouge" for ROUGE's words."""
    check_choice("tokenize", tokenize, ("auto", "rouge", *TOKENIZERS))
    check_choice("order", order, (1, 2, 3, 4))
    (references,), _ = checked_texts([reference], [candidate])
    if tokenize == "auto":
        tokenize = pick_tokenizer(references)
    texts = [candidate, *references]
    tokens = [
        rouge_tokens(text) if tokenize == "rouge" else bleu_tokens(text, tokenize, lowercase=lowercase)
        for text in texts
    ]
    grams = [list(zip(*(_words(each)[n:] for n in range(order)), strict=False)) for each in tokens]
    written, *offered = map(Counter, grams)
    others = [reduce(or_, offered), *[written] * len(offered)]
    marked = [
        Marked(text, tuple(tokens[at]), order, _fates(grams[at], others[at])) for at, text in enumerate(texts)
    ]
    return Overlap(tuple(marked[1:]), marked[0])


def rouge_overlap(reference: str | Sequence[str], candidate: str, *, variant: str = "L") -> Overlap:
    """What ROUGE 1, 2 or L matched, in the one reference that gives the best score."""
    check_choice("variant", variant, ("1", "2", "L"))
    (references,), _ = checked_texts([reference], [candidate])
    scores = [rouge_score([text], [candidate], variant=variant) for text in references]
    texts = references[scores.index(max(scores))], candidate
    if variant != "L":
        return ngram_overlap(*texts, int(variant), tokenize="rouge")
    tokens = [rouge_tokens(text) for text in texts]
    pairs = lcs_pairs(*map(_words, tokens))
    marked = []
    for side, text in enumerate(texts):
        fates: list[Fate] = ["unmatched"] * len(tokens[side])
        for pair in pairs:
            fates[pair[side]] = "matched"
        marked.append(Marked(text, tuple(tokens[side]), 1, tuple(fates)))
    return Overlap((marked[0],), marked[1])


def _words(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def _fates(grams: list[tuple[str, ...]], other: Counter[tuple[str, ...]]) -> tuple[Fate, ...]:
    seen: Counter[tuple[str, ...]] = Counter()
    fates: list[Fate] = []
    for gram in grams:
        seen[gram] += 1
        fates.append("matched" if seen[gram] <= other[gram] else "clipped" if other[gram] else "unmatched")
    return tuple(fates)
