"""Labels as classes: which spellings are one class, which mean missing, and which class is positive."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.findings import Finding, undo
from dashboard.intake.column import Labels
from dashboard.intake.headers import spans, squeeze
from dashboard.intake.spelling import ERRORS, is_missing
from dashboard.intake.vocabulary import INITIALS, OPPOSITES, SIGNS
from dashboard.phrases import listed, quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_UNNAMED = re.compile(r"LABEL_\d+")
_DRESSED = re.compile(r"""(\*\*|["'`]|)(.*?[^\s.。!])\s*[.。!]?\1[.。!]?""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Coded:
    """Columns of labels as positions in one list of classes, with -1 where a label is missing."""

    classes: tuple[str, ...]
    columns: list[np.ndarray]
    findings: list[Finding]


def encode(
    columns: Sequence[Labels],
    score_headers: Sequence[str] = (),
    *,
    two: bool = False,
    undone: Collection[str],
) -> Coded:
    """Put the truth, which comes first, and the predicted labels on one list of classes."""
    present = {name for labels in columns for name in labels.names}
    errors = set() if "error-cells" in undone else {name for name in present if name.lower() in ERRORS}
    absent = errors | missing_words(present - errors, two=two)
    spelling, notes = spellings(columns, score_headers, absent, undone)
    if errors - missing_words(present, two=two):
        text = f"A spreadsheet's error, such as {quoted([min(errors)])}, was read as a missing value."
        notes.append(Finding.note("error-cells", text, undo("error-cells", "Keep it as a label")))
    classes = in_order(set(spelling.values()))
    position = {name: i for i, name in enumerate(classes)}
    kind = np.int8 if two and len(classes) < 100 else np.int32
    codes = {name: -1 if name in absent else position[spelling[name]] for name in present}
    return Coded(classes, [each.map(map(codes.get, each.names), -1, kind) for each in columns], notes)


def class_key(name: str) -> str:
    """What two spellings of one class have in common. Hugging Face calls the class 2 `LABEL_2`."""
    return name.removeprefix("LABEL_") if _UNNAMED.fullmatch(name) else squeeze(_undressed(name))


def _undressed(name: str) -> str:
    """Without the full stop, quotes or stars that a language model puts round its answer."""
    found = _DRESSED.fullmatch(name)
    return found[2] if found else name


def missing_words(names: Collection[str], *, two: bool = False) -> set[str]:
    """`NA` and its like are missing beside numbers, booleans or the two classes of a binary task."""
    words = {name for name in names if is_missing(name)}
    others = {squeeze(name) for name in names if name not in words}
    plain = all(name in ("true", "false") or _NUMBER.fullmatch(name) for name in others)
    return words if others and (plain or (two and len(others) >= 2)) else set()


def spellings(
    columns: Sequence[Labels], score_headers: Sequence[str], absent: Collection[str], undone: Collection[str]
) -> tuple[dict[str, str], list[Finding]]:
    """Each label's class. Case and spaces tell classes apart only if truth and prediction both vary so."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(name for labels in columns for name in labels.names if name not in absent):
        groups[class_key(name)].append(name)
    spelling = {name: name for group in groups.values() for name in group}
    clashes = [group for group in groups.values() if len(group) > 1]
    if not clashes or "merged-labels" in undone:
        return spelling, []
    rows = Counter(dict(zip(columns[0].names, columns[0].sizes().tolist(), strict=True)))
    predicted = {name for labels in columns[1:] for name in labels.names}
    predicted |= {header[start:end] for header in score_headers for start, end in spans(header)}
    merged = [group for group in clashes if sum(name in rows and name in predicted for name in group) < 2]
    if len(merged) < len(clashes):
        # Case matters in this file, so a rare class that was never predicted is still a class of its own.
        merged = [group for group in merged if sum(name in rows for name in group) < 2]
    for group in merged:
        spelling |= dict.fromkeys(group, max(group, key=lambda name: (rows[name], -len(name))))
    changes = [
        f"{quoted([name])} was read as {quoted([own])}" for name, own in spelling.items() if name != own
    ]
    text = f"Labels that differ only in how they are written were merged: {listed(changes, 4)}."
    note = Finding.note("merged-labels", text, undo("merged-labels", "Keep them apart"))
    return spelling, [note] if merged else []


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then text with `class2` before `class10`."""

    def key(name: str) -> tuple[float, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
        return float(name) if _NUMBER.fullmatch(name) else np.inf, padded, name

    return tuple(sorted(names, key=key))


def sign(name: str) -> bool | None:
    """True for a usual word for positive, False for its opposite. Weka numbers its classes, as in `2:yes`."""
    return SIGNS.get(re.sub(r"^\d+:|^LABEL_", "", _undressed(name)).casefold())


def polarity(names: Collection[str]) -> dict[str, bool] | None:
    """Which of one or two labels means yes, where all of them are usual words."""
    for pair in INITIALS:
        if {name.casefold() for name in names} == set(pair):
            return {name: name.casefold() == pair[1] for name in names}
    signs = {name: said for name in names if (said := sign(name)) is not None}
    return (
        signs
        if 0 < len({*map(class_key, names)}) == len({*signs.values()}) and len(signs) == len(names)
        else None
    )


def usual_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the usual word for positive, or the one that stands against its opposite."""
    signs = polarity(classes) or {}
    first, second = ({True: 1, None: 0, False: -1}[signs.get(name, sign(name))] for name in classes)
    return None if first == second else classes[second > first]


def other_class(pair: Sequence[str], name: str) -> str:
    return pair[1 - pair.index(name)]


def opposite(name: str) -> str:
    """A name for the class that a file with one class lacks."""
    for pair in OPPOSITES:
        if name.casefold() in pair:
            other = other_class(pair, name.casefold())
            return other.upper() if name.isupper() else other.title() if name.istitle() else other
    return f"not {name}"


def find_class(wanted: str, classes: Sequence[str]) -> str | None:
    """The class that the user means: as typed, else without case or spaces, else as a number."""
    if wanted in classes:
        return wanted
    loose = squeeze(re.sub(r"^\s*([+-]?\d+)\.0*\s*$", r"\1", wanted))
    matches = [name for name in classes if loose in (squeeze(name), squeeze(re.sub(r"^\d+:", "", name)))]
    return matches[0] if len(matches) == 1 else None
