"""Formatting of lists, names and units in messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

_LONGEST = 60
_SINGULARS = (
    (r"\bpeople$", "person"),
    (r"\bchildren$", "child"),
    (r"\b(wo)?men$", r"\1man"),
    (r"\bfeet$", "foot"),
    (r"(?<!mov)(?<!calor)(?<!cook)(?<=[^aeiou])ies$", "y"),
    (r"(gno|analy|\bcri|\bthe|hypothe)ses$", r"\1sis"),
    (r"(ss|x|ch|sh|\bbus|status|virus|bonus|campus|census)es$", r"\1"),
    (r"(?<=[A-Z]{2})s$", ""),
    (r"(?<=[a-z]{2})(?<![siu])s$", ""),
)
_SAME_FOR_ONE = re.compile(
    r"will|would|can|could|may|might|must|shall|should|did|had|left|went|paid|bought|got|came|\w*[^e]ed"
)
_OPTIONS = re.compile(r" \(--[a-z][^()]*\)")


def quoted(items: Iterable[object], most: int = 6, total: int | None = None) -> str:
    """Write `'a', 'b' and 'c'`, abbreviated if there are many. `total` also counts items not passed."""
    items = list(items)
    total = total or len(items)
    shown = [
        f"'{item if len(item) <= _LONGEST else item[:_LONGEST] + '…'}'"
        if isinstance(item, str)
        else str(item)
        for item in items[: most - 1 if total > most else most]
    ]
    return listed([*shown, f"{total - len(shown):,} more"] if total > most else shown, most)


def row_count(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows:,} rows"


def without_options(message: str) -> str:
    """A message for the page. It names the command's options only in brackets, after a space (--truth)."""
    return _OPTIONS.sub("", message)


def listed(names: Sequence[str], most: int = 5, last: str = "and") -> str:
    """Write `a, b and c`, or `a, b and 3 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def clipped(text: str, most: int = 24) -> str:
    """Shorten a long name in the middle, since similar names tend to differ at an end."""
    keep = most - 1
    return text if len(text) <= most else f"{text[: keep - keep // 3]}…{text[-(keep // 3) :]}"


def class_names(names: Sequence[str], positions: Iterable[int], most: int = 5) -> str:
    return listed([f"“{clipped(names[i], 40)}”" for i in positions], most)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    """For the middle of a sentence. "ROC AUC" and "F1" stay as they are."""
    return text[0].lower() + text[1:] if text[1:2].islower() else text


def singular(noun: str) -> str:
    """Of a regular English plural or a common other. In "rolls of film", the first word changes."""
    head, of, rest = noun.partition(" of ")
    for plural, one in _SINGULARS:
        if re.search(plural, head):
            return re.sub(plural, one, head) + of + rest
    return noun


def agreeing(phrase: str, count: float) -> str:
    """A phrase such as "are spam" or "will cancel", for so many subjects."""
    verb, space, rest = phrase.partition(" ")
    if count != 1 or _SAME_FOR_ONE.fullmatch(verb) or not re.fullmatch("[a-z]+", verb):
        return phrase
    regular = re.sub("(?<=[^aeiou])y$", "ie", verb) + ("es" if re.search("(s|x|ch|sh|o)$", verb) else "s")
    return {"are": "is", "were": "was", "have": "has"}.get(verb, regular) + space + rest


class Affixes(NamedTuple):
    """The currency or unit that is written before or after a number."""

    before: str = ""
    after: str = ""

    @classmethod
    def of(cls, unit: str, side: str = "") -> Self:
        """Place a currency sign before the number and any other unit after it, unless `side` is given."""
        if not (unit := unit.strip()):
            return cls()
        if side == "before" or (not side and unicodedata.category(unit[-1]) == "Sc"):
            return cls(before=f"{unit} " if unit[-1].isalpha() else unit)
        return cls(after=unit if re.match("[%‰°′″\u3040-\ud7af]", unit) else f" {unit}")

    @property
    def unit(self) -> str:
        return (self.before or self.after).strip()

    def around(self, written: str) -> str:
        sign, size = (written[0], written[1:]) if written[:1] in ("-", "+", "−") else ("", written)
        return f"{sign}{self.before}{size}{self.after}"

    def beside(self, title: str) -> str:
        """Return the title of an axis or a slider, with the unit in brackets."""
        return f"{title} ({self.unit})" if self.unit else title
