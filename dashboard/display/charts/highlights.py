"""Texts with their tokens marked, as HTML. The looks are in live/text.css."""

import math
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.live.markup import tag
from metrics.text.explain import Marked, Overlap

FULL_SURPRISE = math.log(10_000)
"""A token this unlikely gets the strongest shade."""


def _passage(label: str, pieces: Sequence[str]) -> Markup:
    said = pieces if "".join(pieces).strip() else [tag("i", "empty")]
    return tag("dt", label) + tag("dd", *said, dir="auto", tabindex=0 if len(pieces) > 200 else None)


def _pieces(marked: Marked) -> list[str]:
    pieces: list[str] = []
    end = 0
    for token, fate in zip(marked.tokens, marked.fates, strict=True):
        if fate != "unmatched" and token.start >= end:
            word = marked.text[token.start : token.end]
            pieces += [marked.text[end : token.start], tag("mark", word, class_=f"be-{fate}", title=fate)]
            end = token.end
    return [*pieces, marked.text[end:]]


def plain_texts(by_label: Mapping[str, str]) -> Markup:
    return tag("dl", *(_passage(label, [text]) for label, text in by_label.items()), class_="be-passages")


def chance(logprob: float) -> str:
    return f"1 chance in {formatting.number(math.exp(-logprob) if logprob > -700 else math.inf)}"


def marked_texts(overlap: Overlap) -> Markup:
    """The references above the output, with what matched underlined in both."""
    several = len(overlap.references) > 1
    passages = [
        _passage(f"Reference {number}" if several else "Reference", _pieces(marked))
        for number, marked in enumerate(overlap.references, 1)
    ]
    return tag("dl", *passages, _passage("Output", _pieces(overlap.candidate)), class_="be-passages")


def surprising_text(tokens: Iterable[tuple[str, float]]) -> Markup:
    """Each token, given with its log-probability, shaded and barred by how unlikely it was."""

    def shaded(token: str, logprob: float) -> Markup:
        word = token.lstrip(" ")
        style = f"--surprise:{min(max(-logprob, 0) / FULL_SURPRISE, 1):.2f}"
        return token[: len(token) - len(word)] + tag(
            "mark", word, class_="be-surprise", style=style, title=chance(logprob)
        )

    return tag("dl", _passage("Output", [shaded(*each) for each in tokens]), class_="be-passages")
