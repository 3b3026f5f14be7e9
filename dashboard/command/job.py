"""What the command line or a call in Python asks for, and the way from there to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.check_guards import at_a_rule, refuse_saved_thresholds_off_the_scale
from dashboard.evaluation.checks import checks
from dashboard.evaluation.fit import check_fit, check_metrics
from dashboard.evaluation.questions import ask_if_ambiguous
from dashboard.evaluation.result import finding_json, score, with_intervals
from dashboard.intake import Predictions, load
from dashboard.intake.reading import File, read_files
from dashboard.intake.table import DataTable
from dashboard.phrases import quoted
from dashboard.progress import Progress, silent
from dashboard.settings import FLAGS, Roles, Settings, SourceOption
from dashboard.settings.names import as_filed, to_shown, with_aliases_resolved
from dashboard.tasks.registry import TASKS, evaluate
from metrics.floors import FLOORS

TASK_FLAGS = {f"--{option.key}": option for task in TASKS.values() for option in task.flags}
_FOR_A_THRESHOLD = ("--threshold", "--tune-on", "--tune-file", "--confidence")
_FOR_A_BAND = ("--review-from", "--review-capacity", "--review-cost")


def _in_each_lone_column(chosen: Sequence[str] | None, roles: Roles, table: DataTable) -> tuple[str, ...]:
    """Add the columns that are named after their file and have no role, since each is column 1 there."""
    taken = (*(roles.truth or ()), *(roles.predicted or ()), *(roles.scores or ()))
    return (*(chosen or ()), *(name for name in table.aliases.values() if name not in taken))


@dataclass(frozen=True)
class Job:
    given: Mapping[str, Any]
    """By its flag, each option that was given."""
    settings: Settings

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        settings, given = Settings(), {flag: value for flag, value in given.items() if value is not None}
        if "--settings" in given:
            from dashboard.settings.file import parse_settings  # Pydantic is slow to import.

            settings = parse_settings(Path(given["--settings"]).read_bytes())
        for flag, field in FLAGS.items():
            if flag in given:
                settings = field.apply(settings, field.parse(given[flag]))
        for flag, option in TASK_FLAGS.items():
            settings = settings.set(option, given[flag]) if flag in given else settings
        return cls(given, as_filed(settings))

    def tuned_by(self, file: File) -> Self:
        settings = self.settings.with_own(file.name, "use", "tuning")
        return replace(
            self, settings=settings if "--tune-on" in self.given else replace(settings, tune_on=None)
        )

    def load(self, files: Sequence[File], progress: Progress = silent) -> Predictions:
        table = read_files(files, self.settings.reading, progress)
        sources = dict.fromkeys(name for origin in table.origins for name in (origin.file, origin.label))
        for option in map(SourceOption.parse, self.given.get("--read", ())):
            if option.source not in sources:
                raise InputError(
                    f"There is no source '{option.source}'. Choose among {quoted(sources)} (--read)."
                )
        # A header that is given as a flag means that column in each file.
        named = "--score" in self.given or "--predicted" in self.given
        roles = with_aliases_resolved(self.settings, table.aliases).roles
        if "--score" in self.given and self.settings.roles.scores == ("1",):
            roles = replace(roles, scores=_in_each_lone_column(roles.scores, roles, table))
        if "--predicted" in self.given and self.settings.roles.predicted == ("1",):
            roles = replace(roles, predicted=_in_each_lone_column(roles.predicted, roles, table))
        return load(table, roles, in_each_source=named)

    def evaluate(self, predictions: Predictions, progress: Progress = silent) -> Evaluation:
        settings = with_aliases_resolved(self.settings, predictions.table.aliases)
        one_class = self.given.get("--class")
        check_fit(settings if one_class is None else replace(settings, metrics=None), predictions)
        evaluation = evaluate(predictions, settings)
        ask_if_ambiguous(evaluation)
        if one_class is not None:
            evaluation = evaluation.for_class(to_shown(settings).get(("class", one_class), one_class))
            check_metrics(evaluation.predictions, self._asked)
        self._refuse_idle_options(evaluation)
        if evaluation.task.run_models:
            evaluation.task.run_models(evaluation, self._asked, progress)
        return evaluation

    def result(self, evaluation: Evaluation, progress: Progress = silent) -> dict[str, Any]:
        """What `breakeven score` prints."""
        result, required = score(evaluation, self._asked, progress), self.settings.required_keys
        if self.given.get("--intervals"):
            result = with_intervals(result, evaluation, progress)
        if required and evaluation.task.run_models:
            check_metrics(evaluation.predictions, required)
            evaluation.task.run_models(evaluation.with_metrics(required), required, progress)
        if "--settings" in self.given and "--threshold" not in self.given:
            refuse_saved_thresholds_off_the_scale(evaluation)
        if not (found := checks(evaluation, progress)):
            return result
        return result | {
            "findings": [*result["findings"], *map(finding_json, at_a_rule(evaluation))],
            "checks": found,
        }

    @property
    def _asked(self) -> Sequence[str]:
        return self.settings.metrics or () if "--metric" in self.given else ()

    def _refuse_idle_options(self, evaluation: Evaluation) -> None:
        task, settings, given = evaluation.task, evaluation.settings, self.given
        scored = any(each.has_scores for each in evaluation.for_each_model())
        by_label = task.one_vs_rest and task.one_vs_rest.threshold
        for flag in filter(given.__contains__, (*_FOR_A_THRESHOLD, *_FOR_A_BAND)):
            if not (scored and (task.thresholds or (by_label and flag in _FOR_A_THRESHOLD))):
                needs = "binary scores" if flag in _FOR_A_BAND else "binary or multilabel scores"
                remedy = "--class" if scored and task.one_vs_rest else "--score"
                raise InputError(
                    f"{flag} needs {needs}, and this was read as {task.name} "
                    f"{'scores' if scored else 'predictions with no scores'}. Leave it out, or pass {remedy}."
                )
        kinds = {rule.kind for rule in settings.bare_rules}
        if "--confidence" in given and kinds.isdisjoint(FLOORS):
            raise InputError(
                "--confidence goes with a floor. Pass one too, such as --threshold precision:0.9."
            )
        if "--review-from" in given and "--review-capacity" in given:
            raise InputError(
                "--review-from and --review-capacity each set the band's lower edge. Pass only one."
            )
        if "--review-cost" in given and "cost" not in kinds and not (settings.costs or settings.class_costs):
            raise InputError("--review-cost needs the costs of mistakes. Pass --threshold cost:FP,FN too.")
        if "--margin" in given and settings.baseline is None:
            raise InputError("--margin is a loss against a baseline. Pass --baseline too.")
        if given.get("--cautious") and not (settings.require or settings.require_each or settings.baseline):
            raise InputError("--cautious is a way to judge checks. Pass --require or --baseline too.")
