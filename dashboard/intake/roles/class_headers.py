"""Match columns to classes by header, as in `p0, p1` or `.pred_cat, .pred_dog`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from dashboard.intake.headers import Header, alphanumeric, parse, token_spans


@dataclass(frozen=True)
class ClassColumns:
    """A group of columns whose headers are a class name between a shared prefix and suffix."""

    prefix: str
    suffix: str
    columns: dict[str, str]
    """The header for each class."""

    @property
    def header(self) -> Header:
        """The parsed header without the class name."""
        return parse(f"{self.prefix} {self.suffix}")

    @property
    def title(self) -> str:
        return "_".join(filter(None, (part.strip(" _-.:=()[]") for part in (self.prefix, self.suffix))))

    @property
    def has_word_classes(self) -> bool:
        """Whether the class names are words. A digit or a letter could be a model number instead."""
        return all(len(name) > 1 and not name.lstrip("-").isdigit() for name in self.columns)

    def class_in(self, header: str) -> str | None:
        """Return the class name in a header that matches this group's prefix and suffix."""
        start, end = len(self.prefix), len(header) - len(self.suffix)
        # Match whole words only: beside `p0` and `p1`, `pred` is not the class "red".
        if (
            header.startswith(self.prefix)
            and header.endswith(self.suffix)
            and (start, end) in token_spans(header)
        ):
            return header[start:end]
        return None


def group_by_class(
    headers: Iterable[str], classes: Collection[str], aliases: Mapping[str, str] | None = None
) -> list[ClassColumns]:
    """Group the headers that contain a class name by their prefix and suffix, in file order."""
    order = {header: i for i, header in enumerate(headers)}
    exact = {name: name for name in classes}
    normalised = Counter(map(alphanumeric, classes))
    unambiguous = {
        **(aliases or {}),
        **{alphanumeric(name): name for name in classes if normalised[alphanumeric(name)] == 1},
    }
    patterns: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in order:
        for start, end in token_spans(header):
            text = header[start:end]
            if text in exact:
                patterns[header[:start], header[end:]][text] = header
            elif (
                text[0].isalnum()
                and text[-1].isalnum()
                and (name := unambiguous.get(alphanumeric(text))) is not None
            ):
                patterns[header[:start], header[end:]].setdefault(name, header)
    if all(len(columns) < len(classes) for columns in patterns.values()):
        patterns |= _match_initials(order, classes)
    groups: list[ClassColumns] = []
    used: set[str] = set()
    for prefix, suffix in sorted(patterns, key=lambda key: (-len(patterns[key]), len("".join(key)))):
        columns = {name: header for name, header in patterns[prefix, suffix].items() if header not in used}
        if columns:
            groups.append(ClassColumns(prefix, suffix, columns))
            used.update(columns.values())
    return sorted(groups, key=lambda group: min(order[header] for header in group.columns.values()))


def _match_initials(
    headers: Iterable[str], classes: Collection[str]
) -> dict[tuple[str, str], dict[str, str]]:
    """Match `p_home, p_draw, p_away` to the classes H, D and A, if each class has exactly one such word."""
    class_of = {name.casefold(): name for name in classes if len(name) == 1 and name.isalpha()}
    if len(classes) < 2 or len(class_of) != len(classes):
        return {}
    words: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for header in headers:
        for start, end in token_spans(header):
            word, affixes = header[start:end], (header[:start], header[end:])
            if word.isalpha() and len(word) > 2 and any(affixes) and not parse(word).cues:
                words[affixes].append((class_of.get(word[0].casefold(), ""), header))
    all_classes = sorted(classes)
    return {
        affixes: dict(pairs)
        for affixes, pairs in words.items()
        if sorted(name for name, _ in pairs) == all_classes
    }


def infer_class_order(scores: np.ndarray, predicted: np.ndarray, classes: int) -> list[int] | None:
    """Infer the class of each unnamed score column, provided that the predicted labels are their argmax."""
    if scores.shape[1] != classes:
        return None
    known = (predicted >= 0) & ~np.isnan(scores).any(axis=1)
    argmax, predicted = scores.argmax(axis=1)[known], predicted[known]
    class_of = {int(col): int(np.bincount(predicted[argmax == col]).argmax()) for col in np.unique(argmax)}
    rest = [name for name in range(classes) if name not in set(class_of.values())]
    if len(rest) > 1 or len(class_of) + len(rest) != classes:
        return None
    order = [class_of[col] if col in class_of else rest[0] for col in range(classes)]
    return order if np.mean(np.array(order)[argmax] == predicted) >= 0.98 else None
