"""Every record by its key, and the ways to look some up."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Protocol, TypeVar

from metrics.catalogue import (
    averages,
    calibration,
    clustering,
    decisions,
    probabilities,
    rankings,
    rates,
    regression,
)
from metrics.catalogue import text as generated_text
from metrics.catalogue.record import Metric, TaskName

_FAMILIES = (
    rates,
    decisions,
    averages,
    rankings,
    probabilities,
    calibration,
    regression,
    clustering,
    generated_text,
)

CATALOGUE: dict[str, Metric] = {metric.key: metric for family in _FAMILIES for metric in family.RECORDS}


class Named(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """Its key first."""


N = TypeVar("N", bound=Named)


def for_task(task: TaskName) -> tuple[Metric, ...]:
    """The task's metrics in display order: its short list first, then family by family."""
    offered = (metric for metric in CATALOGUE.values() if task in metric.tasks)
    return tuple(sorted(offered, key=lambda metric: task not in metric.headline))


def search(text: str) -> tuple[Metric, ...]:
    """The metrics that go by this key, name, alias or Chinese name, the best match first."""
    wanted = _words(text)
    if not wanted:
        return tuple(CATALOGUE.values())
    return tuple(named(text, CATALOGUE.values())) or _nearly(wanted)


def named(text: str, entries: Iterable[N]) -> list[N]:
    """The entries that have `text` in a name, the best match first."""
    wanted = _words(text)
    ranks = [(rank, entry) for entry in entries if wanted and (rank := _rank(wanted, entry)) is not None]
    return [entry for _, entry in sorted(ranks, key=lambda pair: pair[0])]


def key_of(name: str) -> str:
    """The key of the one metric that has this whole name, such as "sensitivity"; else the name as it is."""
    words = _words(name)
    for rank in (0, 1) if words else ():
        if len(found := [key for key, metric in CATALOGUE.items() if _rank(words, metric) == rank]) == 1:
            return found[0]
    return name


def _nearly(wanted: list[str]) -> tuple[Metric, ...]:
    """Where no name fits: the metrics whose name was misspelt, or else that are described in these words."""

    def misspelt(metric: Metric) -> bool:
        names = ["".join(_words(name)) for name in (metric.name, *metric.aliases)]
        return bool(difflib.get_close_matches("".join(wanted), names, cutoff=0.85))

    def described(metric: Metric) -> bool:
        prose = _words(f"{metric.meaning} {metric.use} {metric.lesson}")
        return all(_occurs(part, prose) for part in wanted)

    return tuple(filter(misspelt, CATALOGUE.values())) or tuple(filter(described, CATALOGUE.values()))


def _words(text: str) -> list[str]:
    """Case, punctuation and width do not matter, R² is R2, and LR+ is not LR-."""
    plain = unicodedata.normalize("NFKC", text).casefold().strip()
    return re.findall(r"[^\W_]+", re.sub(r"\+$", " positive", re.sub("(?<=^lr)[-−]$", " negative", plain)))


def _rank(wanted: list[str], entry: Named) -> int | None:
    """0 for its key, 1 for another whole name, 2 for the start of a name, 3 for words inside one."""
    names = [_words(name) for name in entry.names]
    whole, joined = "".join(wanted), ["".join(name) for name in names]
    if whole in joined:
        return 0 if whole == joined[0] else 1
    if any(name.startswith(whole) for name in joined):
        return 2
    return 3 if any(all(_occurs(part, name) for part in wanted) for name in names) else None


def _occurs(part: str, name: list[str]) -> bool:
    # Chinese has no spaces, so it may match inside a word.
    return any(word.startswith(part) if part.isascii() else part in word for word in name)
