"""What keeps a check from passing on a number that a known problem undermines."""

from collections.abc import Iterator, Sequence

from dashboard.errors import InputError
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.rules import bare_rule, chosen_thresholds, tuned_afresh
from dashboard.evaluation.run_scores import all_runs, has_several_runs
from dashboard.evaluation.thresholds import off_the_scale
from dashboard.findings import Finding, OpenQuestion
from dashboard.settings.requirement import COST_NAMES, Requirement
from metrics.catalogue import CATALOGUE

_OF_THE_RUN_IN_VIEW = ("incomplete-rows", "training-rows", "unscored-test-set")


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
    if shared := run.predictions.tuning.finding("ids-on-both-sides"):
        raise InputError(
            f"{shared.text} For a check on {key}, give the threshold as a number (--threshold), or tune "
            "it on other cases (--tune-on or --tune-file)."
        )


def refuse_saved_thresholds_off_the_scale(evaluation: Evaluation) -> None:
    """Refuse a check at a threshold that was saved for scores on another scale than this file's."""
    settings, keys = evaluation.settings, _required(evaluation)
    if settings.baseline is not None:
        keys += settings.metrics or ()
    if not (keys := [key for key in keys if key in CATALOGUE or key in COST_NAMES]):
        return
    runs = evaluation.for_each_model()
    if has_several_runs(evaluation):
        runs = [run.evaluation for run in all_runs(evaluation).scored.values() if run]
    for run in runs:
        if not (run.has_scores and (moved := _follow_the_threshold(run, keys))):
            continue
        numbers = (wanted for wanted in chosen_thresholds(run) if isinstance(wanted, int | float))
        if found := next((found for number in numbers for found in off_the_scale(run, number)), None):
            raise InputError(
                f"{found.text} It comes from the saved settings. For a check on {moved[0]}, give the "
                "threshold on this file's scale (--threshold)."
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
