"""Settling the roles: the truth first, then the task, then that task's predictions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.predictions import Reason
from dashboard.intake.roles import binary, clustering, multiclass, multilabel, regression, text
from dashboard.intake.roles.detected import CHOSEN, NONE, Columns, Detected, Unsure
from dashboard.intake.roles.outputs import only_candidate
from dashboard.intake.roles.relations import related, thresholded
from dashboard.intake.roles.sources import idle_sources, with_namesakes, without_features
from dashboard.intake.roles.survey import Survey, names, outputs_of
from dashboard.intake.roles.task import find_task
from dashboard.intake.roles.truth import find_truth, lone_truth
from dashboard.intake.vocabulary import Cue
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

_HALVES = {
    "truth": "the truth is",
    "predictions": "the predictions are",
    "either": "the truth or the predictions are",
}


def detect_truth(survey: Survey) -> Columns:
    asked = survey.asked
    if asked.task is not None and asked.task not in TASK_MODULES:
        raise InputError(f"There is no task '{asked.task}'. Choose one of {quoted(TASK_MODULES)} (--task).")
    if asked.truth is not None:
        return Detected(asked.truth, CHOSEN)
    if asked.task in (None, "text") and text.needs_no_truth(survey):
        return NONE
    labels = multilabel.label_columns(survey) if asked.task in (None, "multilabel", "multiclass") else None
    return labels or find_truth(survey)


def detect_roles(survey: Survey, truth: Columns) -> tuple[TaskName, Roles, list[Reason], list[Finding]]:
    """The task, every column's role, the reasons for them, and findings on the less certain ones."""
    asked = survey.asked
    task = (
        find_task(without_features(survey, truth.value), survey.of(truth.value))
        if asked.task is None
        else Detected(asked.task, CHOSEN)
    )
    if task.value == "text" and asked.truth is None and truth.value:
        truth = text.with_other_references(survey, truth)
    if not truth.value and task.value != "text":
        raise InputError(f"A {task.value} task needs the true answers. Choose their column (--truth).")
    predicted, scores = _outputs(survey, task.value, truth.value)
    if _is_a_lone_pair(survey, truth, (*predicted.value, *scores.value)):
        truth = _accepted(truth, lone_truth)
        predicted, scores = _accepted(predicted, only_candidate), _accepted(scores, only_candidate)
    # A later source with the same headers holds more models, unless the user has named others.
    in_use = [
        each
        for each in survey.table.origins
        if not outputs_of(asked) or each not in idle_sources(survey.table, asked)
    ]
    if asked.predicted is None:
        predicted = replace(predicted, value=with_namesakes(survey.table, predicted.value, in_use))
    if asked.scores is None:
        scores = replace(scores, value=with_namesakes(survey.table, scores.value, in_use))
    roles = replace(asked, task=task.value, truth=truth.value, predicted=predicted.value, scores=scores.value)
    choices: dict[Any, Detected[Any]] = {
        "truth": truth,
        "task": task,
        "predicted": predicted,
        "scores": scores,
    }
    doubts = [choice.doubt for choice in choices.values() if choice.doubt]
    if doubts or not outputs_of(roles):
        raise _question(survey, roles, doubts, truth_in_doubt=bool(truth.doubt))
    reasons = [
        Reason(role, () if role == "task" else choices[role].value, choices[role].why)
        for role in ("task", "truth", "predicted", "scores")
        if choices[role].value
    ]
    return task.value, roles, reasons, [choice.finding for choice in choices.values() if choice.finding]


def _is_a_lone_pair(survey: Survey, truth: Columns, outputs: tuple[str, ...]) -> bool:
    """There is no question where nothing else could serve, one side is named, and the two go together."""
    if len(truth.value) != 1 or any(not each.identifier for each in survey.unclaimed(*truth.value, *outputs)):
        return False
    column, others = survey[truth.value[0]], survey.of(outputs)
    named = all(each.named_output for each in others) if truth.doubt else len(others) == 1
    return named and not column.named_output and any(related(column, each) for each in others)


def _accepted(choice: Columns, warning: Callable[[str], Finding]) -> Columns:
    """With a warning in place of its question."""
    if choice.doubt and choice.value:
        return Detected(choice.value, "No other column could serve.", finding=warning(choice.value[0]))
    return replace(choice, doubt="")


def _outputs(survey: Survey, task: TaskName, truth: tuple[str, ...]) -> tuple[Columns, Columns]:
    asked = survey.asked
    predicted, scores = TASK_MODULES[task].outputs(without_features(survey, truth), survey.of(truth))
    if asked.predicted is not None:
        predicted = Detected(asked.predicted, CHOSEN)
    elif asked.scores is not None:
        predicted = _of_same_models(survey, predicted, asked.scores)
    if asked.scores is not None:
        scores = Detected(asked.scores, CHOSEN)
    elif asked.predicted is not None:
        scores = _of_same_models(survey, scores, asked.predicted)
    return predicted, scores


def _of_same_models(survey: Survey, found: Columns, fixed: tuple[str, ...]) -> Columns:
    """Naming one model's scores brings its labels along, but no other model's; and the reverse."""
    chosen, candidates = survey.of(fixed), survey.of(found.value)
    stem = frozenset().union(*(each.header.stem for each in chosen))
    cut = [each for each in candidates if any(thresholded(each, c) or thresholded(c, each) for c in chosen)]
    kept = cut + [each for each in candidates if each.header.stem & stem and each not in cut]
    if not kept:
        others = [each for each in survey.free() if each.named_score and each.fractional]
        kept = [
            each for each in candidates if not (chosen and any(thresholded(each, other) for other in others))
        ]
        if any(each.header.says(Cue.MODEL) for each in chosen):
            kept = [each for each in kept if not each.header.says(Cue.MODEL)]
    return replace(found, value=names(kept)) if kept else NONE


def _question(survey: Survey, roles: Roles, doubts: list[str], *, truth_in_doubt: bool) -> Unsure:
    truth = roles.truth or ()
    others = [each.name for each in survey.unclaimed(*truth) if not each.identifier]
    if not outputs_of(roles) and not others:
        doubts = [f"There is nothing to compare with {quoted(truth or survey.profiles)}."]
    elif not outputs_of(roles):
        doubts = [
            *(doubts[:1] or filter(None, [_stray_class(survey, roles)])),
            f"No column looks like a {roles.task} prediction of {quoted(truth) or 'the texts'}. "
            f"Choose among {quoted(others, most=12)} (--predicted or --score), "
            "or change the truth or the task (--truth, --task).",
        ]
    lacks = _lacking(survey, truth, truth_in_doubt=truth_in_doubt, alone=not others)
    more = [f"If {_HALVES[lacks]} in another file, add it (--with)."] if lacks else []
    return Unsure(" ".join([*doubts[:3], *more]), roles, lacks)


def _lacking(survey: Survey, truth: tuple[str, ...], *, truth_in_doubt: bool, alone: bool) -> str:
    """The half that no column is named like, if there is one."""
    free = survey.free()
    named_truth = any(each.header.says(Cue.TRUTH, Cue.LABEL) for each in free if not each.named_output)
    has_truth = named_truth or not truth_in_doubt
    if outputs_of(survey.asked) or any(each.named_output for each in free if each.name not in truth):
        return "" if has_truth else "truth"
    return "predictions" if has_truth or alone else "either"


def _stray_class(survey: Survey, roles: Roles) -> str:
    """A mistyped label makes two classes three, and then their one score no longer fits."""
    if roles.task != "multiclass" or len(roles.truth or ()) != 1:
        return ""
    (truth,) = survey.of(roles.truth)
    labels = truth.full.labels()
    sizes = labels.sizes()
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
