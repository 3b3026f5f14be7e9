"""The conditions under which a check is refused or fails, because its value would be unreliable."""

from collections.abc import Iterator, Sequence

from dashboard.errors import InputError
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.rules import is_tuned_on_this_file, live_rule_of, threshold_settings
from dashboard.evaluation.run_scores import all_runs, has_several_runs
from dashboard.evaluation.thresholds import scale_mismatch_warning
from dashboard.findings import Finding, OpenQuestion
from dashboard.messages import Message, Names, joined
from dashboard.settings.requirement import COST_NAMES, Requirement
from metrics.catalogue import CATALOGUE

_PER_RUN_FINDINGS = ("incomplete-rows", "training-rows", "unscored-test-set")


def _required(evaluation: Evaluation) -> list[str]:
    settings = evaluation.settings
    return [Requirement.parse(text).key for text in (*settings.require, *settings.require_each)]


def _threshold_dependent(run: Evaluation, keys: Sequence[str]) -> list[str]:
    return [key for key in keys if key in COST_NAMES or run.depends_on_settings(CATALOGUE[key])]


def ask_before_checking(
    evaluation: Evaluation, checked: Sequence[Evaluation], compared: Sequence[Evaluation], keys: Sequence[str]
) -> None:
    """Refuse a check that needs a choice first. The `compared` runs are tested on these `keys`."""
    for runs, wanted in ((checked, _required(evaluation)), (compared, keys)):
        for run in runs:
            if (affected := _threshold_dependent(run, wanted)) and is_tuned_on_this_file(run):
                _refuse_a_tuned_threshold(run, affected[0])
    uses_intervals = evaluation.settings.cautious or evaluation.settings.baseline is not None
    if uses_intervals and (offer := evaluation.predictions.finding("maybe-a-unit")):
        question = joined(
            [offer.text, "These checks use confidence intervals, so say whether the rows are correlated."]
        )
        raise OpenQuestion(question, [*filter(None, [offer.remedy, offer.dismissal])])


def _refuse_a_tuned_threshold(run: Evaluation, key: str) -> None:
    options = ("--threshold", "--tune-on", "--tune-file")
    if run.predictions.validation is None:
        cause = Message(
            "The threshold of {model} was tuned on the rows being checked, so a check on {key} would be "
            "optimistic and could not detect drift.",
            model=Names.models(run.model.name),
            key=key,
        )
        raise InputError(cause, "Give the threshold as a number, or tune it on a validation set.", *options)
    if shared := run.predictions.validation.finding("ids-on-both-sides"):
        advice = f"For a check on {key}, give the threshold as a number, or tune it on other cases."
        raise InputError(shared.text, advice, *options)


def refuse_saved_thresholds_off_the_scale(evaluation: Evaluation) -> None:
    """Refuse a check at a threshold that was saved for scores on another scale than this file's."""
    settings, keys = evaluation.settings, _required(evaluation)
    if settings.baseline is not None:
        keys += settings.metrics or ()
    if not (keys := [key for key in keys if key in CATALOGUE or key in COST_NAMES]):
        return
    runs = evaluation.for_each_model()
    if has_several_runs(evaluation):
        runs = [run.evaluation for run in all_runs(evaluation).by_run.values() if run]
    for run in runs:
        if not (run.has_scores and (affected := _threshold_dependent(run, keys))):
            continue
        numbers = (wanted for wanted in threshold_settings(run) if isinstance(wanted, int | float))
        if finding := next(
            (finding for number in numbers for finding in scale_mismatch_warning(run, number)), None
        ):
            raise InputError(
                joined([finding.text, "The threshold comes from the saved settings."]),
                f"For a check on {affected[0]}, give a threshold on this file's scale.",
                "--threshold",
            )


def check_blockers(evaluation: Evaluation, runs: Sequence[Evaluation]) -> Iterator[str]:
    """Describe each problem of the file, or of these runs, that fails their checks, with its remedy."""
    file_findings = (
        finding for finding in evaluation.predictions.findings if finding.code not in _PER_RUN_FINDINGS
    )
    run_findings = (finding for run in runs for finding in run.predictions.findings)
    return (
        joined([finding.text, finding.fails_checks])
        for finding in (*file_findings, *run_findings)
        if finding.fails_checks
    )


def rule_threshold_note(evaluation: Evaluation) -> Iterator[Finding]:
    """Note when the threshold of a check is computed again for each file."""
    keys = _required(evaluation)
    if any(
        live_rule_of(model) and _threshold_dependent(model, keys) for model in evaluation.for_each_model()
    ):
        text = (
            "The rule chooses the threshold again for each file, so the checks cannot catch a drift in the "
            "scores. To hold the file to an approved threshold, give that as a number."
        )
        yield Finding.note("checked-at-a-rule", text)
