"""What keeps a check from passing on a number that a known problem undermines."""

from collections.abc import Iterator, Sequence

from dashboard.errors import InputError
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.rules import bare_rule, tuned_afresh
from dashboard.findings import Finding, OpenQuestion
from dashboard.settings.requirement import COST_NAMES, Requirement
from metrics.catalogue import CATALOGUE

_OF_THE_RUN_IN_VIEW = ("incomplete-rows", "training-rows")


def _required(evaluation: Evaluation) -> list[str]:
    settings = evaluation.settings
    return [Requirement.parse(text).key for text in (*settings.require, *settings.require_each)]


def _follow_the_threshold(run: Evaluation, keys: Sequence[str]) -> list[str]:
    return [key for key in keys if key in COST_NAMES or run.follows_settings(CATALOGUE[key])]


def ask_before_checking(
    evaluation: Evaluation, checked: Sequence[Evaluation], compared: Sequence[Evaluation], keys: Sequence[str]
) -> None:
    """Refuse a check that needs a choice first. The `compared` runs meet a baseline on these `keys`."""
    for runs, wanted in ((checked, _required(evaluation)), (compared, keys)):
        for run in runs:
            if (moved := _follow_the_threshold(run, wanted)) and tuned_afresh(run):
                _refuse_a_tuned_threshold(run, moved[0])
    uses_intervals = evaluation.settings.cautious or evaluation.settings.baseline is not None
    if uses_intervals and (offer := evaluation.predictions.finding("maybe-a-unit")):
        question = f"{offer.text} These checks rest on them, so say whether the rows are correlated."
        raise OpenQuestion(question, [*filter(None, [offer.remedy, offer.dismissal])])


def _refuse_a_tuned_threshold(run: Evaluation, key: str) -> None:
    if run.predictions.tuning is None:
        raise InputError(
            f"The threshold of '{run.model.name}' was chosen from the labels of the rows being checked, so a "
            f"check on {key} would be optimistic and could not catch a drift. Give the threshold as a number "
            "(--threshold), or choose it on a validation set (--tune-on or --tune-file)."
        )
    if shared := run.predictions.finding("ids-on-both-sides"):
        raise InputError(
            f"{shared.text} For a check on {key}, give the threshold as a number (--threshold), or tune "
            "it on other cases (--tune-on or --tune-file)."
        )


def obstacles(evaluation: Evaluation, runs: Sequence[Evaluation]) -> Iterator[str]:
    """Describe each problem of the file, or of these runs, that fails their checks, with its remedy."""
    of_the_file = (
        found for found in evaluation.predictions.findings if found.code not in _OF_THE_RUN_IN_VIEW
    )
    of_the_runs = (found for run in runs for found in run.predictions.findings)
    return (
        f"{found.text} {found.fails_checks}" for found in (*of_the_file, *of_the_runs) if found.fails_checks
    )


def at_a_rule(evaluation: Evaluation) -> Iterator[Finding]:
    """Note where the threshold of a check is computed again for each file."""
    keys = _required(evaluation)
    if any(bare_rule(model) and _follow_the_threshold(model, keys) for model in evaluation.for_each_model()):
        text = (
            "The rule chooses the threshold again for each file, so the checks cannot catch a drift in the "
            "scores. To hold the file to an approved threshold, give that as a number."
        )
        yield Finding.note("checked-at-a-rule", text)
