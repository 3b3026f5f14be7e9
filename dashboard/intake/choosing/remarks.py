"""What the user should know about an accepted reading: what is only a guess, and what was left unused."""

from collections.abc import Iterator, Sequence

from dashboard.findings import Finding, Remedy
from dashboard.intake.choosing.candidate import Candidate
from dashboard.intake.choosing.headers import PLAINLY, subject_of, truth_wording
from dashboard.intake.choosing.models import is_a_repeat
from dashboard.intake.choosing.signals import Weighed, fit
from dashboard.intake.roles.class_columns import is_decided_by_scores
from dashboard.intake.roles.detected import NAME_THE_TRUTH
from dashboard.intake.roles.relations import association, correlation, same_scale, share_classes, twins
from dashboard.intake.roles.survey import FEW_CLASSES, Profile, names, outputs_of
from dashboard.intake.vocabulary import BASELINES, Cue
from dashboard.phrases import quoted

_ROWS_TO_JUDGE = 50


def on_choice(best: Weighed, other_targets: Sequence[Candidate]) -> Iterator[Finding]:
    reading, asked = best.candidate, best.candidate.survey.asked
    if asked.truth is None and reading.truth and (doubt := _doubt_on_the_truth(best, reading.truth)):
        confirm = Remedy("It is the truth", "--truth", (reading.truth.name,))
        yield Finding.warning("doubtful-truth", doubt, confirm).failing_checks(NAME_THE_TRUTH)
    if not outputs_of(asked):
        yield from _doubt_on_the_models(best)
        yield from _unused_models(reading, other_targets)
    if targets := [names(target.truths) for target in other_targets]:
        text = f"The file also predicts {quoted([truth[0] for truth in targets], 4)}."
        yield Finding.default(
            "other-targets", text, Remedy(f"Score '{targets[0][0]}'", "--truth", targets[0])
        )
    truth = reading.truth
    is_whole = truth and truth.numeric and not any(column.fractional for column in (truth, *reading.outputs))
    if (
        truth
        and is_whole
        and reading.task == "regression"
        and not asked.task
        and truth.distinct <= FEW_CLASSES
    ):
        text = f"'{truth.name}' holds whole numbers, which were read as a quantity and not as classes."
        yield Finding.note("whole-numbers", text, Remedy("Read them as classes", "--task", "multiclass"))


def _doubt_on_the_truth(best: Weighed, truth: Profile) -> str:
    reading = best.candidate
    can_judge = len(truth.cells) >= _ROWS_TO_JUDGE and truth.distinct > 1
    if (
        can_judge
        and truth_wording(truth) < PLAINLY
        and is_decided_by_scores(reading.survey, truth, reading.scores)
    ):
        return (
            f"'{truth.name}' follows exactly from the scores. Either the model is perfect, "
            "or this column is its prediction and the file has no truth."
        )
    if best.is_shown("truth") or truth_wording(truth):
        return ""
    if reading.others or any(
        subject_of(column)
        for column in reading.outputs
        if column.header.says(Cue.PREDICTED) and not column.header.says(Cue.MODEL)
    ):
        return f"No column is named like the truth. '{truth.name}' fits best; check that it is the truth."
    origin = reading.survey.table.origin_of(truth.name)
    if can_judge and not fit(reading) and not (origin and len(origin.columns) == 1):
        return f"No column is named like the truth, and the predictions hardly follow '{truth.name}'."
    return ""


def _doubt_on_the_models(best: Weighed) -> Iterator[Finding]:
    reading, table = best.candidate, best.candidate.survey.table
    found = names(reading.outputs)
    is_apart = not (table.has_header and reading.truths) or table.origin_of(found[0]) != table.origin_of(
        reading.truths[0].name
    )
    if not best.is_shown("models") and not is_apart:
        text = f"No column is named like a prediction, so the choice of {quoted(found)} is a guess."
        confirm = Remedy(
            "Keep this choice", "--score" if reading.scores else "--predicted", names(reading.scores) or found
        )
        advice = "Name the columns of the predictions (--predicted or --score)."
        yield Finding.warning("doubtful-predictions", text, confirm).failing_checks(advice)


def _unused_models(reading: Candidate, other_targets: Sequence[Candidate]) -> Iterator[Finding]:
    """Name the columns that behave like the models, but may be features."""
    if reading.truth is None or reading.task == "multilabel":
        return
    truth, taken = reading.truth, {name for target in other_targets for name in target.columns}
    spare = [
        c
        for c in reading.survey.unclaimed(*reading.columns, *taken)
        if not (c.incidental or truth_wording(c) or twins(truth, c))
    ]
    spare = [c for c in spare if not c.aside or (c.header.says(Cue.SLICE) and c.fractional)]

    def is_as_good(column: Profile) -> bool:
        return not BASELINES.isdisjoint(column.header.words[:1]) or association(truth, column) > max(
            0.3, 0.7 * fit(reading)
        )

    def is_alike(column: Profile, output: Profile) -> bool:
        if column.fractional and output.fractional:
            is_scaled = column.in_0_1 == output.in_0_1 and same_scale(output, column)
            is_own = (not is_a_repeat(column, output) and not column.header.says(Cue.PROBABILITY)) or bool(
                column.header.stem
            )
            least = 0.3 if column.named_output else 0.7
            return (
                is_scaled
                and is_own
                and (is_as_good(column) or correlation(column.numbers, output.numbers) > least)
            )
        if column.fractional:  # A score without a name, beside the labels that it gave.
            return reading.task == "binary" and column.in_0_1 and association(output, column) > 0.9
        if not (output.prose or share_classes(output, column)) or twins(column, output):
            return False
        is_telling = column.named_output or not column.flag
        return is_as_good(column) or (is_telling and association(output, column) > 0.4)

    alike = [c for c in spare if any(is_alike(c, output) for output in reading.outputs[:5])]
    scores = [c for c in alike if c.fractional and reading.task != "regression"]
    for flag, known, more in (
        ("--score", reading.scores, scores if reading.task == "binary" else []),
        ("--predicted", reading.predicted, [column for column in alike if column not in scores]),
    ):
        if found := names(more):
            verb = "is" if len(found) == 1 else "are"
            text = f"{quoted(found)} may hold more predictions, and {verb} not scored."
            yield Finding.default(
                "maybe-more-models", text, Remedy("Add as models", flag, (*names(known), *found))
            )
