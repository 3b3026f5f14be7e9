"""Columns that come one to a class, such as `p0, p1` or `.pred_cat, .pred_dog`. Matched by name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from dashboard.intake.headers import Header, bare, parse, spans


@dataclass(frozen=True)
class Family:
    prefix: str
    suffix: str
    columns: dict[str, str]
    """Each class's header."""

    @property
    def header(self) -> Header:
        """What the headers say apart from the class."""
        return parse(f"{self.prefix} {self.suffix}")

    @property
    def title(self) -> str:
        return "_".join(filter(None, (part.strip(" _-.:=()[]") for part in (self.prefix, self.suffix))))

    @property
    def by_word(self) -> bool:
        """Whether the classes are words. A digit or a letter may only number the models."""
        return all(len(name) > 1 and not name.lstrip("-").isdigit() for name in self.columns)

    def middle(self, header: str) -> str | None:
        """The class that a header of this family's pattern would be for."""
        start, end = len(self.prefix), len(header) - len(self.suffix)
        # Whole words only: beside `p0` and `p1`, `pred` is not for a class called red.
        if header.startswith(self.prefix) and header.endswith(self.suffix) and (start, end) in spans(header):
            return header[start:end]
        return None


def families(
    headers: Iterable[str], classes: Collection[str], aliases: Mapping[str, str] | None = None
) -> list[Family]:
    """Group the headers that name a class by what surrounds that name, in the order of the file."""
    order = {header: i for i, header in enumerate(headers)}
    exact = {name: name for name in classes}
    loose = Counter(map(bare, classes))
    safe = {**(aliases or {}), **{bare(name): name for name in classes if loose[bare(name)] == 1}}
    patterns: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in order:
        for start, end in spans(header):
            text = header[start:end]
            if text in exact:
                patterns[header[:start], header[end:]][text] = header
            elif text[0].isalnum() and text[-1].isalnum() and (name := safe.get(bare(text))) is not None:
                patterns[header[:start], header[end:]].setdefault(name, header)
    if all(len(columns) < len(classes) for columns in patterns.values()):
        patterns |= _by_initials(order, classes)
    found: list[Family] = []
    used: set[str] = set()
    for prefix, suffix in sorted(patterns, key=lambda key: (-len(patterns[key]), len("".join(key)))):
        columns = {name: header for name, header in patterns[prefix, suffix].items() if header not in used}
        if columns:
            found.append(Family(prefix, suffix, columns))
            used.update(columns.values())
    return sorted(found, key=lambda family: min(order[header] for header in family.columns.values()))


def _by_initials(headers: Iterable[str], classes: Collection[str]) -> dict[tuple[str, str], dict[str, str]]:
    """`p_home, p_draw, p_away` are for H, D and A, if each class has exactly one such word."""
    class_of = {name.casefold(): name for name in classes if len(name) == 1 and name.isalpha()}
    if not len(class_of) == len(classes) > 1:
        return {}
    words: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for header in headers:
        for start, end in spans(header):
            word, cut = header[start:end], (header[:start], header[end:])
            if word.isalpha() and len(word) > 2 and any(cut) and not parse(word).cues:
                words[cut].append((class_of.get(word[0].casefold(), ""), header))
    whole = sorted(classes)
    return {cut: dict(pairs) for cut, pairs in words.items() if sorted(name for name, _ in pairs) == whole}


def classes_by_agreement(scores: np.ndarray, predicted: np.ndarray, classes: int) -> list[int] | None:
    """The class of each unnamed column of scores, where the predicted labels are their top class."""
    if scores.shape[1] != classes:
        return None
    known = (predicted >= 0) & ~np.isnan(scores).any(axis=1)
    top, predicted = scores.argmax(axis=1)[known], predicted[known]
    shown = {int(column): int(np.bincount(predicted[top == column]).argmax()) for column in np.unique(top)}
    rest = [name for name in range(classes) if name not in set(shown.values())]
    if len(rest) > 1 or len(shown) + len(rest) != classes:
        return None
    order = [shown[column] if column in shown else rest[0] for column in range(classes)]
    return order if np.mean(np.array(order)[top] == predicted) >= 0.98 else None
