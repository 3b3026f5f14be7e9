"""Settling the roles: the truth first, then the task, then that task's predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.predictions import Reason
from dashboard.intake.roles import binary, clustering, multiclass, multilabel, regression, text
from dashboard.intake.roles.relations import is_cut_of
from dashboard.intake.roles.survey import CHOSEN, NONE, Columns, Detected, Survey, Unsure, names
from dashboard.intake.roles.task import find_task
from dashboard.intake.roles.truth import find_truth
from dashboard.intake.roles.vocabulary import Cue
from dashboard.phrases import quoted
from dashboard.settings import Roles
from metrics.catalogue.record import TaskName

TASK_MODULES = {
    "binary": binary,
    "multiclass": multiclass,
    "multilabel": multilabel,
    "regression": regression,
    "clustering": clustering,
    "text": text,
}


def detect_roles(survey: Survey) -> tuple[TaskName, Roles, list[Reason], list[Finding]]:
    """The task, every column's role, the reasons for them, and warnings about the less certain ones."""
    asked = survey.asked
    if asked.task is not None and asked.task not in TASK_MODULES:
        raise InputError(f"There is no task '{asked.task}'. Choose one of {quoted(TASK_MODULES)} (--task).")
    truth = _truth(survey) if asked.truth is None else Detected(asked.truth, CHOSEN)
    task = find_task(survey, survey.of(truth.value)) if asked.task is None else Detected(asked.task, CHOSEN)
    if task.value == "text" and asked.truth is None and truth.value:
        truth = text.with_other_references(survey, truth)
    if not truth.value and task.value != "text":
        raise InputError(f"A {task.value} task needs the true answers. Choose their column (--truth).")
    predicted, scores = _outputs(survey, task.value, truth.value)
    roles = replace(asked, task=task.value, truth=truth.value, predicted=predicted.value, scores=scores.value)
    choices: dict[Any, Detected[Any]] = {
        "truth": truth,
        "task": task,
        "predicted": predicted,
        "scores": scores,
    }
    if not predicted.value and not scores.value:
        raise _no_predictions(survey, roles, truth.doubt or task.doubt)
    if doubts := [choice.doubt for choice in choices.values() if choice.doubt]:
        raise Unsure(" ".join(doubts[:2]), roles)
    warnings = [Finding.warning("doubtful-truth", truth.caution)] if truth.caution else []
    reasons = [
        Reason(role, () if role == "task" else choices[role].value, choices[role].why)
        for role in ("task", "truth", "predicted", "scores")
        if choices[role].value
    ]
    return task.value, roles, reasons, warnings


def _truth(survey: Survey) -> Columns:
    if survey.asked.task in (None, "text") and text.needs_no_truth(survey):
        return NONE
    if survey.asked.task in (None, "multilabel", "multiclass") and (
        labels := multilabel.label_columns(survey)
    ):
        return labels
    return find_truth(survey)


def _outputs(survey: Survey, task: TaskName, truth: tuple[str, ...]) -> tuple[Columns, Columns]:
    asked = survey.asked
    predicted, scores = TASK_MODULES[task].outputs(survey, survey.of(truth))
    if asked.predicted is not None:
        predicted, scores = (
            Detected(asked.predicted, CHOSEN),
            _of_same_models(survey, scores, asked.predicted),
        )
    if asked.scores is not None:
        scores = Detected(asked.scores, CHOSEN)
        predicted = (
            predicted if asked.predicted is not None else _of_same_models(survey, predicted, asked.scores)
        )
    return predicted, scores


def _of_same_models(survey: Survey, found: Columns, fixed: tuple[str, ...]) -> Columns:
    """Naming one model's scores brings its labels along, but no other model's; and the reverse."""
    chosen, candidates = survey.of(fixed), survey.of(found.value)
    stem = frozenset().union(*(each.header.stem for each in chosen))
    cut = [each for each in candidates if any(is_cut_of(each, c) or is_cut_of(c, each) for c in chosen)]
    kept = cut + [each for each in candidates if each.header.stem & stem and each not in cut]
    if not kept:
        others = [each for each in survey.free() if each.named_score and each.fractional]
        kept = [
            each for each in candidates if not (chosen and any(is_cut_of(each, other) for other in others))
        ]
        if any(each.header.says(Cue.MODEL) for each in chosen):
            kept = [each for each in kept if not each.header.says(Cue.MODEL)]
    return replace(found, value=names(kept)) if kept else NONE


def _no_predictions(survey: Survey, roles: Roles, doubt: str) -> InputError:
    others = [each.name for each in survey.unclaimed(*(roles.truth or ())) if not each.identifier]
    if not others:
        return InputError(
            f"There is nothing to compare with {quoted(roles.truth or survey.profiles)}. "
            "The file needs a column of true answers and a column of predictions or scores."
        )
    message = (
        f"No column looks like a {roles.task} prediction of {quoted(roles.truth or ()) or 'the texts'}. "
        f"Choose among {quoted(others, most=12)} (--predicted or --score), "
        "or change the truth or the task (--truth, --task)."
    )
    return Unsure(" ".join(filter(None, [doubt or _stray_class(survey, roles), message])), roles)


def _stray_class(survey: Survey, roles: Roles) -> str:
    """A mistyped label makes two classes three, and then their one score no longer fits."""
    if roles.task != "multiclass" or len(roles.truth or ()) != 1:
        return ""
    (truth,) = survey.of(roles.truth)
    labels = survey.table.columns[truth.name].labels()
    sizes = np.bincount(labels.codes + 1, minlength=len(labels.names) + 1)[1:]
    rare = np.argsort(-sizes, kind="stable")[2:]
    if not len(rare) or sizes[rare].sum() > 0.05 * sizes.sum():
        return ""
    rows = survey.table.row_numbers(np.isin(labels.codes, rare))
    return (
        f"Besides its two main classes, '{truth.name}' holds {quoted(labels.names[at] for at in rare)}, "
        f"first in row {rows[0]}. If that is a slip, correct it."
    )


def has_several_truths(roles: Roles) -> bool:
    """Whether the task can take its truth from more than one column."""
    return roles.task in ("multilabel", "text")
