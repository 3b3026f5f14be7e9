"""Encode labels as classes: merge spelling variants, recognise missing values and find the positive class."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, undo
from dashboard.intake.column import Labels
from dashboard.intake.headers import token_spans, without_case_or_spaces
from dashboard.intake.parsing import SPREADSHEET_ERRORS, is_missing
from dashboard.intake.vocabulary import IS_POSITIVE_WORD, NEGATIVE_POSITIVE_INITIALS, NEGATIVE_POSITIVE_PAIRS
from dashboard.messages import Message, Names, joined
from dashboard.phrases import quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_PLACEHOLDER_LABEL = re.compile(r"LABEL_\d+")
_DECORATED = re.compile(r"""(\*\*|["'`]|)(.*?[^\s.。!])\s*[.。!]?\1[.。!]?""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class EncodedLabels:
    """Columns of labels as indices into one list of classes, with -1 for a missing label."""

    classes: tuple[str, ...]
    columns: list[np.ndarray]
    findings: list[Finding]


def encode_labels(
    columns: Sequence[Labels],
    score_headers: Sequence[str] = (),
    *,
    binary: bool = False,
    undone: Collection[str],
) -> EncodedLabels:
    """Encode the truth, which comes first, and the predicted labels with one shared list of classes."""
    present = {name for labels in columns for name in labels.names}
    errors = (
        set() if "error-cells" in undone else {name for name in present if name.lower() in SPREADSHEET_ERRORS}
    )
    missing = errors | missing_markers(present - errors, binary=binary)
    spelling, notes = _merge_spellings(columns, score_headers, missing, undone)
    if errors - missing_markers(present, binary=binary):
        text = Message(
            "Spreadsheet errors such as {example} are treated as missing.", example=quoted([min(errors)])
        )
        notes.append(Finding.note("error-cells", text, undo("error-cells", "Keep them as labels")))
    classes = natural_sort(set(spelling.values()))
    position = {name: i for i, name in enumerate(classes)}
    dtype = np.int8 if binary and len(classes) < 100 else np.int32
    codes = {name: -1 if name in missing else position[spelling[name]] for name in present}
    return EncodedLabels(
        classes, [labels.map(map(codes.get, labels.names), -1, dtype) for labels in columns], notes
    )


def class_key(name: str) -> str:
    """Normalise a label so that spellings of one class compare equal, such as `2` and `LABEL_2`."""
    return (
        name.removeprefix("LABEL_")
        if _PLACEHOLDER_LABEL.fullmatch(name)
        else without_case_or_spaces(_strip_decoration(name))
    )


def _strip_decoration(name: str) -> str:
    """Remove the full stop, quotes or asterisks that a language model puts around its answer."""
    match = _DECORATED.fullmatch(name)
    return match[2] if match else name


def missing_markers(names: Collection[str], *, binary: bool = False) -> set[str]:
    """Return labels such as `NA` if the rest are numbers, booleans or a binary task's two classes."""
    markers = {name for name in names if is_missing(name)}
    others = {without_case_or_spaces(name) for name in names if name not in markers}
    are_numbers_or_booleans = all(name in ("true", "false") or _NUMBER.fullmatch(name) for name in others)
    return markers if others and (are_numbers_or_booleans or (binary and len(others) >= 2)) else set()


def _merge_spellings(
    columns: Sequence[Labels], score_headers: Sequence[str], missing: Collection[str], undone: Collection[str]
) -> tuple[dict[str, str], list[Finding]]:
    """Map each label to its class. Variants stay separate only if truth and predictions both use them."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(name for labels in columns for name in labels.names if name not in missing):
        groups[class_key(name)].append(name)
    spelling = {name: name for group in groups.values() for name in group}
    variant_groups = [group for group in groups.values() if len(group) > 1]
    if not variant_groups or "merged-labels" in undone:
        return spelling, []
    true_counts = Counter(dict(zip(columns[0].names, columns[0].counts().tolist(), strict=True)))
    predicted = {name for labels in columns[1:] for name in labels.names}
    predicted |= {header[start:end] for header in score_headers for start, end in token_spans(header)}
    merged = [
        group
        for group in variant_groups
        if sum(name in true_counts and name in predicted for name in group) < 2
    ]
    if len(merged) < len(variant_groups):
        # This file is case-sensitive, so a rare class that is never predicted also stays separate.
        merged = [group for group in merged if sum(name in true_counts for name in group) < 2]
    for group in merged:
        spelling |= dict.fromkeys(group, max(group, key=lambda name: (true_counts[name], -len(name))))
    changes: list[str] = [
        Message("{variant} into {name}", variant=quoted([variant]), name=Names.classes(name))
        for variant, name in spelling.items()
        if variant != name
    ]
    if len(changes) > 4:
        changes[4:] = [f"and {len(changes) - 4:,} more"]
    text = Message(
        "Labels that differ only in case or formatting were merged: {changes}.", changes=joined(changes, ", ")
    )
    note = Finding.note("merged-labels", text, undo("merged-labels", "Keep them separate"))
    return spelling, [note] if merged else []


def natural_sort(names: Iterable[str]) -> tuple[str, ...]:
    """Sort numbers by value, followed by text, with `class2` before `class10`."""

    def key(name: str) -> tuple[float, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
        return float(name) if _NUMBER.fullmatch(name) else np.inf, padded, name

    return tuple(sorted(names, key=key))


def as_boolean(name: str) -> bool | None:
    """Return True for a conventional positive label, False for a negative one, and otherwise None.

    Numbered labels, such as Weka's `2:yes`, are recognised too.
    """
    return IS_POSITIVE_WORD.get(re.sub(r"^\d+:|^LABEL_", "", _strip_decoration(name)).casefold())


def boolean_meanings(names: Collection[str]) -> dict[str, bool] | None:
    """Map one or two conventional yes/no labels to True and False. Return None for any other labels."""
    for pair in NEGATIVE_POSITIVE_INITIALS:
        if {name.casefold() for name in names} == set(pair):
            return {name: name.casefold() == pair[1] for name in names}
    meanings = {name: is_yes for name in names if (is_yes := as_boolean(name)) is not None}
    if not names or len(meanings) < len(names):
        return None
    return meanings if len({*map(class_key, names)}) == len({*meanings.values()}) else None


def conventional_positive(classes: Sequence[str]) -> str | None:
    """Return the one of two classes that is positive by convention, if there is one."""
    meanings = boolean_meanings(classes) or {}
    first, second = ({True: 1, None: 0, False: -1}[meanings.get(name, as_boolean(name))] for name in classes)
    return None if first == second else classes[second > first]


def other_class(pair: Sequence[str], name: str) -> str:
    return pair[1 - pair.index(name)]


def opposite_label(name: str) -> str:
    """Return a name for the other class of a file that has only one."""
    for pair in NEGATIVE_POSITIVE_PAIRS:
        if name.casefold() in pair:
            other = other_class(pair, name.casefold())
            return other.upper() if name.isupper() else other.title() if name.istitle() else other
    return f"not {name}"


def find_class(requested: str, classes: Sequence[str]) -> str | None:
    """Find the class that the user means: exactly, or else ignoring case, spaces and number formatting."""
    if requested in classes:
        return requested
    normalised = without_case_or_spaces(re.sub(r"^\s*([+-]?\d+)\.0*\s*$", r"\1", requested))
    matches = [
        name
        for name in classes
        if normalised in (without_case_or_spaces(name), without_case_or_spaces(re.sub(r"^\d+:", "", name)))
    ]
    return matches[0] if len(matches) == 1 else None


def require_class(requested: str, classes: Sequence[str], option: str) -> str:
    """Return the class that the user gave for `option`, or raise if there is none."""
    if (name := find_class(requested, classes)) is None:
        advice = Message("Choose from {classes}.", classes=Names.classes(classes))
        raise InputError(Message("There is no class {name}.", name=Names.classes(requested)), advice, option)
    return name
