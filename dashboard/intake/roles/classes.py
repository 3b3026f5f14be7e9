"""Labels as classes: which spellings are one class, which mean missing, and which class is positive."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.roles.headers import spans, squeeze
from dashboard.intake.roles.vocabulary import INITIALS, OPPOSITES
from dashboard.intake.table import Labels, is_missing
from dashboard.phrases import quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_UNNAMED = re.compile(r"LABEL_\d+")
_SIGNS = {word: bool(side) for pair in OPPOSITES for side, word in enumerate(pair)}


@dataclass(frozen=True, eq=False)
class Coded:
    """Columns of labels as positions in one list of classes, with -1 where a label is missing."""

    classes: tuple[str, ...]
    columns: list[np.ndarray]
    findings: list[Finding]


def code(columns: Sequence[Labels], score_headers: Sequence[str] = (), *, two: bool = False) -> Coded:
    """Put the truth, which comes first, and the predicted labels on one list of classes."""
    absent = missing_words({name for labels in columns for name in labels.names}, two=two)
    spelling, notes = spellings(columns, score_headers, absent)
    classes = in_order(set(spelling.values()))
    position = {name: i for i, name in enumerate(classes)}
    kind = np.int8 if two and len(classes) < 100 else np.int32
    coded = []
    for labels in columns:
        lookup = [-1 if name in absent else position[spelling[name]] for name in labels.names]
        coded.append(np.array([*lookup, -1], dtype=kind)[labels.codes])
    return Coded(classes, coded, notes)


def class_key(name: str) -> str:
    """What two spellings of one class have in common. Hugging Face calls the class 2 `LABEL_2`."""
    return squeeze(name).removeprefix("label_") if _UNNAMED.fullmatch(name) else squeeze(name)


def missing_words(names: Collection[str], *, two: bool = False) -> set[str]:
    """`NA` and its like are missing beside numbers, booleans or the two classes of a binary task."""
    words = {name for name in names if is_missing(name)}
    others = {squeeze(name) for name in names if name not in words}
    plain = all(name in ("true", "false") or _NUMBER.fullmatch(name) for name in others)
    return words if others and (plain or (two and len(others) >= 2)) else set()


def spellings(
    columns: Sequence[Labels], score_headers: Sequence[str], absent: Collection[str] = ()
) -> tuple[dict[str, str], list[Finding]]:
    """Each label's class. Case and spaces tell classes apart only if truth and prediction both vary so."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(name for labels in columns for name in labels.names if name not in absent):
        groups[class_key(name)].append(name)
    spelling = {name: name for group in groups.values() for name in group}
    clashes = [group for group in groups.values() if len(group) > 1]
    if not clashes:
        return spelling, []
    truth = columns[0]
    tally = np.bincount(truth.codes[truth.codes >= 0], minlength=len(truth.names))
    rows = Counter(dict(zip(truth.names, tally.tolist(), strict=True)))
    predicted = {name for labels in columns[1:] for name in labels.names}
    predicted |= {header[start:end] for header in score_headers for start, end in spans(header)}
    merged = [group for group in clashes if sum(name in rows and name in predicted for name in group) < 2]
    if len(merged) < len(clashes):
        # Case matters in this file, so a rare class that was never predicted is still a class of its own.
        merged = [group for group in merged if sum(name in rows for name in group) < 2]
    for group in merged:
        spelling |= dict.fromkeys(group, max(group, key=rows.__getitem__))
    examples = quoted(name for group in merged for name in group)
    numbered = any(_UNNAMED.fullmatch(name) for group in merged for name in group)
    text = (
        f"Labels that give the same class number were merged: {examples}."
        if numbered
        else f"Labels that differ only in case or spaces were merged: {examples}."
    )
    return spelling, [Finding.note("merged-labels", text)] if merged else []


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then text with `class2` before `class10`."""

    def key(name: str) -> tuple[float, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
        return float(name) if _NUMBER.fullmatch(name) else np.inf, padded, name

    return tuple(sorted(names, key=key))


def sign(name: str) -> bool | None:
    """True for a usual word for positive, False for its opposite. Weka numbers its classes, as in `2:yes`."""
    return _SIGNS.get(re.sub(r"^\d+:|^LABEL_", "", name).casefold())


def polarity(names: Collection[str]) -> dict[str, bool] | None:
    """Which of one or two labels means yes, where all of them are usual words."""
    for pair in INITIALS:
        if {name.casefold() for name in names} == set(pair):
            return {name: name.casefold() == pair[1] for name in names}
    signs = {name: said for name in names if (said := sign(name)) is not None}
    return signs if 0 < len(names) == len(set(signs.values())) else None


def usual_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the usual word for positive, or the one that stands against its opposite."""
    signs = polarity(classes) or {}
    first, second = ({True: 1, None: 0, False: -1}[signs.get(name, sign(name))] for name in classes)
    return None if first == second else classes[second > first]


def opposite(name: str) -> str:
    """A name for the class that a file with one class lacks."""
    for pair in OPPOSITES:
        if name.casefold() in pair:
            other = pair[1 - pair.index(name.casefold())]
            return other.upper() if name.isupper() else other.title() if name.istitle() else other
    return f"not {name}"


def named(wanted: str, classes: Sequence[str]) -> str | None:
    """The class that the user means: as typed, else without case or spaces, else as a number."""
    if wanted in classes:
        return wanted
    loose = squeeze(re.sub(r"^\s*([+-]?\d+)\.0*\s*$", r"\1", wanted))
    matches = [name for name in classes if loose in (squeeze(name), squeeze(re.sub(r"^\d+:", "", name)))]
    return matches[0] if len(matches) == 1 else None
