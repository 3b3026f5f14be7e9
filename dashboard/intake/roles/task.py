"""Finding the task from the truth and from what stands beside it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.limits import MAX_CLASSES
from dashboard.intake.roles import multilabel, text
from dashboard.intake.roles.classes import class_key, encode, missing_words
from dashboard.intake.roles.detected import Detected
from dashboard.intake.roles.outputs import class_columns, holds_classes, score_vectors
from dashboard.intake.roles.relations import correlation, same_scale, share_classes
from dashboard.intake.roles.scores import has_clear_score
from dashboard.intake.roles.sets import separator
from dashboard.intake.roles.survey import ENOUGH_ROWS, FEW_CLASSES, Profile, Survey
from dashboard.intake.vocabulary import QUANTITIES, REFERENCES, Cue
from dashboard.phrases import quoted
from metrics.catalogue.record import TaskName

Found = Detected[TaskName]
_RATINGS = 5
"""So few whole numbers are classes, such as stars, even where they have an order."""


def find_task(survey: Survey, truths: Sequence[Profile]) -> Found:
    if not truths:
        return Found("text", "The file holds the log-probabilities of tokens.")
    truth = truths[0]
    if len(truths) > 1:
        filled = [each for each in truths if each.column.kind != "empty"]
        if all(each.two_valued for each in filled):
            return _by_label_columns(survey, truths)
        if all(each.numeric and REFERENCES.isdisjoint(each.header.words) for each in filled):
            raise InputError(
                f"{quoted(each.name for each in truths)} hold numbers, but several truths must be texts or "
                "say yes or no. Choose one column, and judge each in turn (--truth)."
            )
        return Found("text", "There are several reference texts.")
    predicted = _predicted(survey, truth)
    if truth.column.kind == "list":
        if text.holds_sentences(truth) or any(each.prose for each in predicted):
            return Found("text", "Each row has a list of reference texts.")
        return _by_label_columns(survey, truths)
    if separator([each.column for each in (truth, *predicted) if not each.fractional]):
        return Found("multilabel", "The cells hold lists of labels.")
    if truth.fractional:
        return Found("regression", "The truth is a quantity.")
    labels = [each for each in predicted if holds_classes(truth, each) and not each.named_cluster]
    clusters = [each for each in predicted if each.named_cluster]
    if clusters and not labels and not (truth.two_valued and has_clear_score(survey, truth)):
        return Found("clustering", f"'{clusters[0].name}' is named like a clustering.")
    found = (
        _by_numbers(survey, truth, predicted, labels)
        if truth.numeric
        else _by_texts(survey, truth, predicted)
    )
    return found or _by_classes(survey, truth, predicted, labels)


def _ask(best: TaskName, other: TaskName, why: str) -> Found:
    return Found(best, doubt=f"The task could be {best} or {other}: {why}. Choose the task (--task).")


def _predicted(survey: Survey, truth: Profile) -> list[Profile]:
    if survey.asked.predicted is not None:
        return survey.of(survey.asked.predicted)
    free = survey.free(truth.name)
    named = [each for each in free if each.named_predicted or each.named_cluster]
    alike = [each for each in free if each.column.kind == truth.column.kind and not each.named_score]
    return named or [each for each in alike if len(free) == 1 or not truth.two_valued]


def _by_label_columns(survey: Survey, truths: Sequence[Profile]) -> Found:
    if multilabel.is_one_hot(survey, truths):
        return Found("multiclass", "Every row has exactly one class, in the truth and in the prediction.")
    return Found("multilabel", "A row can have several labels.")


def _has_class_scores(survey: Survey, truth: Profile) -> bool:
    vectors = survey.of(survey.asked.scores) or score_vectors(survey, truth)
    if len(survey.asked.scores or ()) > 2 or any(each.width > 2 for each in vectors):
        return True
    return bool(class_columns(survey, truth, truth.column.labels().names))


def _by_numbers(
    survey: Survey, truth: Profile, predicted: Sequence[Profile], labels: Sequence[Profile]
) -> Found | None:
    """Whole numbers are quantities or classes. None where they are classes."""
    amounts = [
        each
        for each in predicted
        if each.fractional and not each.in_0_1 and not each.header.says(Cue.PROBABILITY)
    ]
    if truth.two_valued:
        if not truth.flag and any(same_scale(truth, each) for each in amounts):
            return _ask(
                "regression", "binary", "the truth has two values, and the prediction lies between them"
            )
        return None
    if _has_class_scores(survey, truth):
        return None
    estimates = [each for each in amounts if each.named_predicted and not each.named_score]
    whole = [each for each in labels or predicted if each.numeric and not each.fractional]
    if estimates and labels and truth.distinct <= FEW_CLASSES:
        return _ask("regression", "multiclass", "some predictions are whole numbers and some are not")
    if estimates or (not whole and any(each.fractional for each in predicted)):
        return Found("regression", "The truth is a number, and the prediction falls between whole numbers.")
    if not whole:
        return Found("regression", "The truth is a quantity.") if truth.distinct > FEW_CLASSES else None
    span = truth.finite.max() - truth.finite.min() + 1
    called = any(each.header.says(Cue.KIND) or "label" in each.header.words for each in (truth, whole[0]))
    wrong = truth.numbers != whole[0].numbers
    near_misses = correlation(truth.numbers[wrong], whole[0].numbers[wrong]) > 0.6
    measured = any(QUANTITIES.intersection(each.header.words) for each in (truth, whole[0]))
    often_near = near_misses and wrong.sum() >= ENOUGH_ROWS and wrong.mean() > 0.4
    if not called and truth.distinct > _RATINGS and (measured or often_near):
        why = (
            "The truth is named like a quantity." if measured else "The predictions miss, but seldom by much."
        )
        text = f"'{truth.name}' holds whole numbers, which were read as a quantity and not as classes."
        note = Finding.note("whole-numbers", text, Remedy("Read them as classes", "--task", "multiclass"))
        return Found("regression", why, finding=note if truth.distinct <= FEW_CLASSES else None)
    if truth.distinct <= FEW_CLASSES and (span <= 2 * truth.distinct or not truth.varied):
        return None
    if wrong.mean() > 0.5 and (near_misses or (span > 3 * truth.distinct and not called)):
        return Found("regression", "The truth has many values, and the predictions are seldom exact.")
    if called or (wrong.mean() <= 0.7 and not near_misses):
        return None
    return _ask("regression", "multiclass", f"'{truth.name}' holds many different whole numbers")


def _by_texts(survey: Survey, truth: Profile, predicted: Sequence[Profile]) -> Found | None:
    """Texts are written or are classes. None where they are classes."""
    written = [each for each in predicted if each.column.kind == "text"]
    if truth.prose:
        return Found("text", "The truth is made of sentences.")
    if any(each.prose and not share_classes(truth, each) for each in written):
        if truth.varied or text.holds_sentences(truth):
            return Found("text", "The predictions are sentences.")
        return _ask("text", "multiclass", "the truth repeats, but the predictions are sentences")
    if not truth.varied or not written or _has_class_scores(survey, truth):
        return None
    if len(truth.full.labels().names) > MAX_CLASSES:
        return Found("text", "The truth has too many different values to be classes.")
    if truth.header.says(Cue.KIND) or "label" in truth.header.words:
        return None
    if truth.header.says(Cue.OUTPUT) or {"reference", "ref", "text"} & set(truth.header.words):
        return Found("text", "The truth is named like a reference text, and hardly repeats.")
    if truth.distinct <= FEW_CLASSES:
        return None
    return _ask("text", "multiclass", f"most rows of '{truth.name}' differ from each other")


def _by_classes(
    survey: Survey, truth: Profile, predicted: Sequence[Profile], labels: Sequence[Profile]
) -> Found:
    columns = [
        each.full.labels()
        for each in (truth, *labels)
        if each is truth or not _says_only_yes_or_no(truth, each)
    ]
    own, every = set(columns[0].names), {name for each in columns for name in each.names}
    scored = len({class_key(name) for name in every - missing_words(every, two=True)}) == 2 and (
        bool(survey.asked.scores) or has_clear_score(survey, truth)
    )
    classes = encode(columns, two=scored, undone=survey.table.undone).classes
    by_class = (survey.of(each.columns.values()) for each in class_columns(survey, truth, sorted(own)))
    wider = any(len(each) > 2 and (len(own) > 2 or not _rise_together(each)) for each in by_class)
    if wider or any(each.width > 2 for each in score_vectors(survey, truth)):
        return Found("multiclass", "There are scores for more than two classes.")
    more_words = any(each.discrete and each.distinct > 2 and not each.numeric for each in predicted)
    if len(classes) <= 2 and (labels or scored or not more_words):
        return Found(
            "binary", "The truth has two classes." if len(own) > 1 else "The truth has one class of two."
        )
    if not _has_class_scores(survey, truth):
        groups = [
            each
            for each in predicted
            if each.discrete and (each.named_predicted or (len(predicted) == 1 and not each.varied))
        ]
        if groups and not any(_same_names(truth, each) for each in groups):
            why = f"'{groups[0].name}' does not name its groups as '{truth.name}' does"
            return _ask("clustering", "multiclass", why)
    return Found("multiclass", f"There are {len(classes):,} classes.")


def _rise_together(scores: Sequence[Profile]) -> bool:
    """Classes' scores compete. Those of `model_v0`, `model_v1` and `model_v2` agree."""
    return all(correlation(scores[0].numbers, each.numbers) > 0 for each in scores[1:])


def _says_only_yes_or_no(truth: Profile, predicted: Profile) -> bool:
    """A predicted 0 or 1 adds no class to a truth of Yes and No."""
    return (
        truth.two_valued
        and predicted.flag
        and predicted.values != truth.values
        and (truth.flag or not predicted.values & truth.values)
    )


def _same_names(truth: Profile, predicted: Profile) -> bool:
    """False where the two share no class, or would agree far better if the groups were renamed."""
    if not truth.values & predicted.values:
        return False
    if not (truth.numeric and predicted.numeric):
        return True
    if truth.distinct > 1 and set(truth.finite - 1) == set(predicted.finite) and truth.finite.min() == 1:
        return False
    if len(truth.cells) < max(ENOUGH_ROWS, 5 * predicted.distinct):
        return True
    best: dict[str, tuple[str, int]] = {}
    for (group, name), size in Counter(zip(predicted.cells, truth.cells, strict=True)).most_common():
        best.setdefault(group, (name, size))
    renamed = sum(dict(sorted(best.values())).values()) / len(truth.cells)
    return bool(renamed < np.mean(truth.cells == predicted.cells) + 0.25)
