"""Two classes: the truth, the positive class, and each model's scores and predicted labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.column import Labels
from dashboard.intake.headers import parse
from dashboard.intake.predictions import Model
from dashboard.intake.roles.classes import (
    class_key,
    encode,
    find_class,
    missing_words,
    opposite,
    other_class,
    polarity,
    usual_positive,
)
from dashboard.intake.roles.detected import CHOSEN, PositiveClass, Unsure
from dashboard.intake.roles.draft import Draft, model_name, numbers_of, pair_up
from dashboard.intake.roles.families import families
from dashboard.intake.roles.minus_one import has_unclear_minus_one, read_minus_one
from dashboard.intake.roles.relations import correlation, sums_to_one
from dashboard.intake.roles.sides import Score, agreement, for_positive, scores_of
from dashboard.intake.roles.survey import sample_rows
from dashboard.phrases import quoted


def read(draft: Draft) -> None:
    roles = draft.roles
    classes, truth, labels, flags = _two_classes(draft)
    scores = scores_of(draft, classes, list(labels.values()))
    draft.positive = _positive(draft, classes, truth, scores)
    positive = draft.positive.value
    draft.classes = (other_class(classes, positive), positive)
    draft.truth = truth == classes.index(positive)
    predicted = {name: codes == classes.index(positive) for name, codes in labels.items()}
    blank = {name: codes < 0 for name, codes in (labels | flags).items()}
    predicted |= {name: codes == 1 for name, codes in flags.items()}
    for name in predicted:
        if has_unclear_minus_one(draft, name):
            predicted[name] = read_minus_one(draft, name, ~blank[name] & (truth >= 0))
            flags.pop(name, None)
    for name in flags:
        if draft.positive.by_default:
            raise Unsure(
                f"'{name}' does not say which of {quoted(classes)} is its yes. "
                "Choose the positive class (--positive).",
                replace(roles, positive=positive),
            )
        text = f"'{name}' does not use the truth's class names. Its yes is read as '{positive}'."
        draft.findings.append(Finding.default("other-class-names", text, None))
    columns, sample = roles.predicted or (), sample_rows(len(truth))

    def agreed(i: int, j: int) -> float:
        return agreement(scores[i], classes, positive, predicted[columns[j]], sample)

    pairs = pair_up([each.header for each in scores], [parse(name) for name in columns], agreed)
    for i, j in pairs:
        column = None if j is None else columns[j]
        flagged = None if column is None else predicted[column]
        unanswered = blank[column] if column is not None and blank[column].any() else None
        if i is None:
            draft.models.append(Model(model_name((), column), flagged, unanswered=unanswered))
            continue
        name = model_name(scores[i].columns, column, scores[i].title if len(pairs) > 1 else "")
        values = for_positive(draft, scores[i], flagged)
        draft.models.append(Model(name, flagged, values, label_column=column, unanswered=unanswered))
        if flagged is None or name in roles.flipped:
            continue
        if correlation(values[sample], flagged[sample].astype(float)) < -0.3:
            text = (
                f"By '{column}', a high score of '{name}' means '{draft.classes[0]}', not '{positive}'. "
                "Swap the positive class, or flip the scores."
            )
            advice = "Flip the scores, or choose them without the labels (--flip, --score)."
            draft.findings.append(Finding.warning("scores-against-labels", text).failing_checks(advice))


def _two_classes(
    draft: Draft,
) -> tuple[tuple[str, ...], np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The classes, the truth's codes, the predicted codes, and predictions of only yes (1) or no (0)."""
    table, roles, column = draft.table, draft.roles, draft.truth_column
    truth = table.columns[column].labels()
    labels, flags = {}, {}
    for name in roles.predicted or ():
        labels[name] = _in_truths_words(table.columns[name].labels(), truth)
        signs = polarity(_present(labels[name]))
        known = {class_key(each) for each in _present(truth)}
        if signs and len(known) == 2 and not known & {class_key(each) for each in signs}:
            own = labels.pop(name)
            said = own.map((signs.get(each, -1) for each in own.names), -1, np.int8)
            flags[name] = said
            draft.lacks("prediction", [name], said < 0)
    coded = encode([truth, *labels.values()], two=True, undone=table.undone)
    draft.findings += coded.findings
    classes = coded.classes
    if len(classes) > 2:
        raise InputError(
            f"A binary task has two classes, but there are {len(classes):,} in {quoted([column, *labels])}: "
            f"{quoted(classes)}. Choose another task (--task), or other columns; "
            "a column of scores is not one of predicted labels (--score)."
        )
    if not classes:
        raise InputError(f"Column '{column}' is empty. Choose the column of true classes (--truth).")
    for name, codes in zip([column, *labels], coded.columns, strict=True):
        draft.lacks("truth" if name == column else "prediction", [name], codes < 0)
    if len(classes) == 1:
        classes = (classes[0], _absent_class(draft, classes[0]))
    return classes, coded.columns[0], dict(zip(labels, coded.columns[1:], strict=True)), flags


def _present(labels: Labels) -> set[str]:
    return set(labels.names) - missing_words(labels.names, two=True)


def _in_truths_words(labels: Labels, truth: Labels) -> Labels:
    """A predicted 1 or True is the truth's Yes."""
    theirs, ours = polarity(_present(labels)), polarity(_present(truth))
    if not theirs or not ours or {*map(class_key, theirs)} <= {*map(class_key, ours)}:
        return labels
    word = {not said: opposite(name) for name, said in ours.items()} | {
        said: name for name, said in ours.items()
    }
    return Labels(
        labels.codes, tuple(word[theirs[name]] if name in theirs else name for name in labels.names)
    )


def _absent_class(draft: Draft, only: str) -> str:
    """The second class of a file that has one: from a score's header, the user, or the usual opposite."""
    headers, wanted = draft.roles.scores or (), draft.roles.positive
    for family in families(headers, [only]) if len(headers) == 2 else ():
        for header in set(headers) - set(family.columns.values()):
            other = family.middle(header)
            if other and sums_to_one([numbers_of(draft.table, each) for each in headers]):
                return other
    return wanted if wanted and find_class(wanted, [only]) is None else opposite(only)


def _positive(
    draft: Draft, classes: tuple[str, ...], truth: np.ndarray, scores: Sequence[Score]
) -> PositiveClass:
    if (wanted := draft.roles.positive) is not None:
        if (name := find_class(wanted, classes)) is None:
            raise InputError(f"There is no class '{wanted}'. Choose one of {quoted(classes)} (--positive).")
        return PositiveClass(name, CHOSEN)
    said = {next(iter(score.by_class)) if len(score.by_class) == 1 else None for score in scores}
    if len(said) == 1 and (name := said.pop()) is not None:
        return PositiveClass(name, "The score column is named after it.")
    if (name := usual_positive(classes)) is not None:
        return PositiveClass(
            name, "It is the usual word for positive, or the other class is that for negative."
        )
    count = numbers_of(draft.table, draft.roles.count) if draft.roles.count else None
    sizes = [np.count_nonzero(truth == i) if count is None else np.nansum(count[truth == i]) for i in (0, 1)]
    if classes[1] == opposite(classes[0]) and not sizes[1]:
        return PositiveClass(classes[0], "It is the only class.")
    why = "It is the rarer class." if sizes[0] != sizes[1] else "Neither class is rarer, and it sorts last."
    return PositiveClass(classes[bool(sizes[1] <= sizes[0])], why, by_default=True)
