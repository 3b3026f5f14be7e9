"""Token-level matches between a candidate and its references, for explaining a score."""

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

MatchStatus = Literal["matched", "clipped", "unmatched"]
"""A clipped n-gram occurs in the other text, but fewer times."""


@dataclass(frozen=True)
class MarkedText:
    """A text's tokens, and the match status of the n-gram that starts at each token."""

    text: str
    tokens: tuple[Token, ...]
    order: int
    ngrams: tuple[MatchStatus, ...]

    @property
    def statuses(self) -> tuple[MatchStatus, ...]:
        """The best status, for each token, among the n-grams that contain it."""
        ranked: tuple[MatchStatus, ...] = ("matched", "clipped")
        covering = (
            self.ngrams[max(index - self.order + 1, 0) : index + 1] for index in range(len(self.tokens))
        )
        return tuple(
            next((status for status in ranked if status in statuses), "unmatched") for statuses in covering
        )

    @property
    def matches(self) -> int:
        return self.ngrams.count("matched")


@dataclass(frozen=True)
class Overlap:
    references: tuple[MarkedText, ...]
    candidate: MarkedText


def ngram_overlap(
    reference: str | Sequence[str],
    candidate: str,
    order: int = 1,
    *,
    tokenize: str = "auto",
    lowercase: bool = False,
) -> Overlap:
    """Mark the matching n-grams of one order. `tokenize` is a BLEU tokeniser or "rouge"."""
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
    grams = [
        list(zip(*(_words(text_tokens)[n:] for n in range(order)), strict=False)) for text_tokens in tokens
    ]
    candidate_counts, *reference_counts = map(Counter, grams)
    others = [reduce(or_, reference_counts), *[candidate_counts] * len(reference_counts)]
    marked = [
        MarkedText(text, tuple(tokens[index]), order, _match_statuses(grams[index], others[index]))
        for index, text in enumerate(texts)
    ]
    return Overlap(tuple(marked[1:]), marked[0])


def rouge_overlap(reference: str | Sequence[str], candidate: str, *, variant: str = "L") -> Overlap:
    """Mark the tokens that ROUGE-1, ROUGE-2 or ROUGE-L matches in the best-scoring reference."""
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
        statuses: list[MatchStatus] = ["unmatched"] * len(tokens[side])
        for pair in pairs:
            statuses[pair[side]] = "matched"
        marked.append(MarkedText(text, tuple(tokens[side]), 1, tuple(statuses)))
    return Overlap((marked[0],), marked[1])


def _words(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def _match_statuses(grams: list[tuple[str, ...]], other: Counter[tuple[str, ...]]) -> tuple[MatchStatus, ...]:
    seen: Counter[tuple[str, ...]] = Counter()
    statuses: list[MatchStatus] = []
    for gram in grams:
        seen[gram] += 1
        statuses.append("matched" if seen[gram] <= other[gram] else "clipped" if other[gram] else "unmatched")
    return tuple(statuses)
