"""Which class a binary score speaks for, and turning it to speak for the positive one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import Header, bare, parse
from dashboard.intake.roles.classes import other_class, polarity, sign
from dashboard.intake.roles.cuts import closest_cut
from dashboard.intake.roles.detected import Unsure
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.families import Family, classes_by_agreement, families
from dashboard.intake.roles.relations import correlation, sums_to_one
from dashboard.intake.roles.survey import ENOUGH_ROWS, in_0_1, sample_rows
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS, NEGATIONS, NUMBERED, SIGNS, Cue
from dashboard.phrases import quoted


@dataclass(frozen=True, eq=False)
class Score:
    """One model's scores: `by_class` where the columns say which class they are for, else `plain`."""

    columns: tuple[str, ...]
    header: Header
    title: str = ""
    by_class: dict[str, np.ndarray] = field(default_factory=dict)
    plain: np.ndarray = field(default_factory=lambda: np.empty(0))


def scores_of(draft: Draft, classes: tuple[str, ...], labels: Sequence[np.ndarray]) -> list[Score]:
    """Group the score columns into models. `labels` are the predicted codes."""
    headers, sample = draft.roles.scores or (), sample_rows(len(draft.table))
    vectors = [name for name in headers if draft.table.columns[name].kind == "list"]
    found = [_from_vectors(draft, name, classes, labels) for name in vectors]
    plain = {name: draft.numbers(name, "score") for name in headers if name not in vectors}
    for family in families(list(plain), classes, _aliases(classes)):
        columns = family.columns
        if len(columns) == 1:
            columns = _lone_class(draft, family, classes)
        elif not _opposed(family, *(plain[header][sample] for header in columns.values())):
            continue
        if columns:
            by_class = {name: plain.pop(header) for name, header in columns.items()}
            found.append(Score(tuple(columns.values()), family.header, family.title, by_class))
    found += [Score((name,), parse(name), plain=values) for name, values in plain.items()]
    found.sort(key=lambda score: headers.index(score.columns[0]))
    for first, second in pairwise(list(found)):
        if first in found and len(first.columns) == len(second.columns) == 1:
            sides = [next(iter(each.by_class.values()), each.plain) for each in (first, second)]
            if len(first.by_class) < 2 > len(second.by_class) and sums_to_one([s[sample] for s in sides]):
                at = found.index(first)
                found[at : at + 2] = [_joined(draft, first, second, sides, classes, labels)]
    return found


def _aliases(classes: Sequence[str]) -> dict[str, str]:
    """`prob_pos` is for the class 1, and `p1` for the class Yes."""
    class_of = {said: name for name, said in (polarity(classes) or {}).items()}
    if len(class_of) < 2:
        return {}
    words = {word: said for word, said in SIGNS.items() if word.isalnum()}
    return {word: class_of[said] for word, said in (words | dict.fromkeys(NEGATIONS, False)).items()}


def _opposed(family: Family, a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two columns are the two sides of one model, and not two models that are numbered 0 and 1."""
    is_numbered = NUMBERED.intersection(parse(family.prefix).words[-1:])
    look_opposed = not is_numbered and (correlation(a, b) < 0 or "logit" in family.header.words)
    return family.by_word or sums_to_one([a, b]) or look_opposed


def _lone_class(draft: Draft, family: Family, classes: Sequence[str]) -> dict[str, str]:
    """The class that one column names. A digit or a `no` in a header often means something else."""
    ((name, header),) = family.columns.items()
    if header == "0":  # pandas gives this name to the only column of `DataFrame(p)`.
        return {}
    text, before = family.middle(header) or "", parse(family.prefix).words[-1:]
    if len(text) > 1 and sign(text) is None and text.casefold() not in NEGATIONS and not text.isdigit():
        return {other_class(classes, name) if NEGATIONS.intersection(before) else name: header}
    truth = parse(draft.truth_column)
    rest = replace(family.header, stem=family.header.stem - set(truth.words))
    siblings = [family.middle(other) for other in draft.roles.scores or () if other != header]
    counted = NUMBERED.intersection(before) or any(each and len(each) == 1 for each in siblings)
    if counted or text.casefold() in truth.stem or re.match(r"\.0*[1-9]", family.suffix):
        return {}
    scored = rest.says(Cue.PROBABILITY, Cue.SCORE, Cue.PREDICTED, Cue.KIND) or not rest.words
    return family.columns if scored and draft.table.has_header and rest.says_only(Cue.MODEL) else {}


def _from_vectors(draft: Draft, name: str, classes: tuple[str, ...], labels: Sequence[np.ndarray]) -> Score:
    values = draft.matrix([name], "score")
    if values.shape[1] == 1:
        return Score((name,), parse(name), plain=values[:, 0])
    if values.shape[1] > 2:
        raise InputError(
            f"The lists in '{name}' hold {values.shape[1]:,} scores, but a binary task has two classes. "
            "Choose other scores (--score), or the multiclass task (--task)."
        )
    signs = polarity(classes)
    order = sorted(classes, key=signs.__getitem__) if signs and set(classes) & {"1", "True", "true"} else None
    order = _shown_by(labels, values, classes) or order
    if order is None:
        raise InputError(
            f"The lists in '{name}' do not say which score is for which of {quoted(classes)}. "
            "Give each class its own column, or number the classes from 0."
        )
    return Score((name,), parse(name), by_class={each: values[:, i].copy() for i, each in enumerate(order)})


def _shown_by(labels: Sequence[np.ndarray], values: np.ndarray, classes: Sequence[str]) -> list[str] | None:
    sample = sample_rows(len(values))
    orders = (classes_by_agreement(values[sample], codes[sample], 2) for codes in labels)
    return next(([classes[i] for i in order] for order in orders if order), None)


def _joined(
    draft: Draft,
    first: Score,
    second: Score,
    sides: Sequence[np.ndarray],
    classes: tuple[str, ...],
    labels: Sequence[np.ndarray],
) -> Score:
    """Two columns that sum to 1 are one model, though their names do not give both classes."""
    columns, order = first.columns + second.columns, _shown_by(labels, np.column_stack(sides), classes)
    for name in classes:
        other = other_class(classes, name)
        order = (
            [name, other] if name in first.by_class else [other, name] if name in second.by_class else order
        )
    if order is None:
        raise Unsure(
            f"{quoted(columns)} sum to 1, but do not say which is for which of {quoted(classes)}. "
            "Choose one as the score (--score), and its class as the positive one (--positive).",
            replace(draft.roles, scores=second.columns, positive=draft.roles.positive or classes[1]),
        )
    header = replace(first.header, stem=first.header.stem & second.header.stem)
    return Score(columns, header, "_".join(sorted(header.stem)), dict(zip(order, sides, strict=True)))


def agreement(
    score: Score, classes: Sequence[str], positive: str, flagged: np.ndarray, rows: np.ndarray
) -> float:
    """How nearly the predicted labels are this score cut at a threshold, from 0 to 1."""
    negative = other_class(classes, positive)
    values = score.by_class.get(positive, score.by_class.get(negative, score.plain))[rows]
    flagged = flagged[rows][np.argsort(values)]
    size = np.count_nonzero(flagged)
    # Either way up, so that models pair alike whichever class is positive.
    return max(flagged[:size].mean(), flagged[-size:].mean()) if 0 < size < len(flagged) else 0.0


def for_positive(draft: Draft, score: Score, flagged: np.ndarray | None) -> np.ndarray:
    """The scores for the positive class, given the same model's predicted labels if it has any."""
    (negative, positive), columns = draft.classes, quoted(score.columns)
    ours, theirs = score.by_class.get(positive), score.by_class.get(negative)
    if ours is not None and theirs is not None and not (in_0_1(ours) and in_0_1(theirs)):
        with np.errstate(invalid="ignore", over="ignore"):
            if not np.nanstd(np.nan_to_num(ours + theirs, posinf=0, neginf=0)) < 1e-6:
                text = f"The score is the difference of the two classes' scores in {columns}."
                draft.note("score-difference", text, about=columns)
                return np.where(ours == theirs, 0.0, ours - theirs)
    if ours is not None:
        return ours
    if theirs is not None:
        text = f"{columns} is for '{negative}', so it was inverted for '{positive}'."
        draft.note("inverted-scores", text, about=columns)
        return invert_scores(theirs)
    values = score.plain
    whole = 100 if np.fmax.reduce(values) > 1 else 1
    if flagged is not None and _is_confidence(draft, score, flagged, whole):
        text = f"{columns} is the confidence in the predicted class. It was turned into that in '{positive}'."
        draft.note("confidence-scores", text, about=columns)
        return np.where(
            flagged, values, invert_scores(values) if whole == 1 else np.round(whole - values, 13)
        )
    if flagged is not None and _is_upside_down(draft, values, flagged):
        text = f"By the predicted labels, {columns} is for '{negative}'. It was inverted for '{positive}'."
        draft.note("inverted-scores", text, about=columns)
        return invert_scores(values)
    draft.positive_is_a_guess |= flagged is None and draft.positive is not None and draft.positive.by_default
    return values


def _by_label(draft: Draft, values: np.ndarray, flagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = ~np.logical_or.reduce([np.isnan(values), *(gap.rows for gap in draft.gaps)])
    return values[known & flagged], values[known & ~flagged]


def _is_upside_down(draft: Draft, values: np.ndarray, flagged: np.ndarray) -> bool:
    """Whether the model's own labels flag the lowest scores. The truth has no say in this."""
    sample = sample_rows(len(values))
    if len(values) < ENOUGH_ROWS or correlation(values[sample], flagged[sample].astype(float)) > 0:
        return False
    yes, no = _by_label(draft, values, flagged)
    if min(len(yes), len(no)) < 2 or not yes.min() < no.max():
        return False
    if yes.max() <= no.min():
        return True
    labels = np.repeat([True, False], [len(yes), len(no)])
    return closest_cut(labels, -np.concatenate([yes, no]), None).reproduces_labels


def _is_confidence(draft: Draft, score: Score, flagged: np.ndarray, whole: int) -> bool:
    """A confidence is high for both predicted classes: only once it is turned does a cut give the labels."""
    values = score.plain
    if (values < 0).any() or (values > whole).any():
        return False
    if not (values < whole / 2).any() and bare(score.columns[0]) in CONFIDENCE_HEADERS:
        return True
    yes, no = _by_label(draft, values, flagged)
    if not (len(yes) and len(no) and yes.min() < no.max() and no.min() < yes.max()):
        return False
    return bool(
        yes.min() + no.min() >= whole * (1 - 1e-9) and min(np.median(yes), np.median(no)) >= whole / 2
    )


def invert_scores(scores: np.ndarray) -> np.ndarray:
    """The same ranking upside down: 1 - p for probabilities, without rounding dust or new ties; else -s."""
    if not in_0_1(scores):
        return 0.0 - scores
    plain, short = 1 - scores, np.round(scores, 15) == scores
    result = np.where(short, np.round(plain, 15), plain)
    if short.all():
        return result
    distinct, inverse = np.unique(scores, return_inverse=True)
    steps = np.empty(len(distinct))
    steps[inverse] = result
    known = ~np.isnan(steps)
    # Near 1 floats are too coarse to keep tiny probabilities apart. Those move down a float at a time:
    # floats that are not negative are ordered as their bits are.
    offset = np.arange(np.count_nonzero(known))
    bits = np.minimum.accumulate(steps[known].view(np.int64) + offset) - offset
    steps[known] = bits.view(np.float64)
    return steps[inverse]
