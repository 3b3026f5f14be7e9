"""Step 3: accept the best candidate if it clears a minimum and a margin, and otherwise ask."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.choosing import remarks
from dashboard.intake.choosing.candidate import Candidate
from dashboard.intake.choosing.candidates import candidates, likely_truths
from dashboard.intake.choosing.headers import AS_A_LABEL, WITH_A_SUBJECT, truth_wording
from dashboard.intake.choosing.signals import (
    Weighed,
    is_among_features,
    is_named,
    is_plainly_named,
    score,
    spells_the_classes,
)
from dashboard.intake.predictions import Reason
from dashboard.intake.roles.detected import CHOSEN, Unsure
from dashboard.intake.roles.draft import numbers_of
from dashboard.intake.roles.relations import twins
from dashboard.intake.roles.sources import idle_sources, with_namesakes
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import Cue
from dashboard.phrases import quoted
from dashboard.settings import Roles

MINIMUM = 3
"""The points that the truth, and the models, each need unless the user chose them."""
MARGIN = 2
"""The lead that the best reading needs over any other that gives one of its columns another role."""
_MOST_TRIED, _FURTHEST_OFFERED = 6, 6
_HALVES = {
    "truth": "the truth is",
    "predictions": "the predictions are",
    "either": "the truth or the predictions are",
}


@dataclass(frozen=True)
class Choice:
    roles: Roles
    reasons: list[Reason]
    findings: list[Finding]


def choose(survey: Survey) -> Choice:
    """Raise `Unsure` with the likeliest readings, which are yet to be loaded, where none is clearly right."""
    ranked = _ranked(survey)
    _refuse_a_broken_column(survey, ranked)
    if not ranked or not _is_clear(ranked[0], ranked):
        raise _question(survey, ranked)
    # Of several targets that each have their own predictions, the first in the file opens.
    targets = ranked[:1]
    for other in ranked[1:]:
        if (
            is_plainly_named(other.candidate)
            and _is_enough(other)
            and not any(_are_rivals(other, t) for t in targets)
        ):
            targets.append(other)
    close = [t for t in targets if _is_as_likely(t, ranked[0]) and _is_clear(t, ranked)]
    best = min(close, key=lambda target: target.candidate.outputs[0].position)
    found = remarks.on_choice(best, [target.candidate for target in targets if target is not best])
    roles = _with_later_sources(best.candidate)
    return Choice(roles, [*_reasons(best, roles)], [*found])


def _ranked(survey: Survey) -> list[Weighed]:
    """Score the candidates, best first. Of those that would give the same result, only one stays."""

    def order(scored: Weighed) -> tuple[float, bool]:
        return -round(scored.total, 6), any(truth.numeric for truth in scored.candidate.truths)

    ranked: list[Weighed] = []
    for scored in sorted(map(score, candidates(survey)), key=order):
        same = [at for at, kept in enumerate(ranked) if _is_the_same(scored.candidate, kept.candidate)]
        if not same:
            ranked.append(scored)
        elif spells_the_classes(scored.candidate) and not spells_the_classes(ranked[same[0]].candidate):
            ranked[same[0]] = replace(ranked[same[0]], candidate=scored.candidate)
    return ranked


def _is_the_same(a: Candidate, b: Candidate) -> bool:
    """A class's id and its name are one truth. So are two references that bring each other along."""
    if a.truth is None or b.truth is None or a.truth.name == b.truth.name:
        return (a.task, names(a.truths)) == (b.task, names(b.truths)) and a.columns == b.columns
    is_exchanged = a.truth.name in b.columns or b.truth.name in a.columns
    is_a_copy = a.truth.numeric and np.array_equal(a.truth.numbers, b.truth.numbers, equal_nan=True)
    return (is_a_copy or (twins(a.truth, b.truth) and not a.truth.varied)) and not is_exchanged


def _are_rivals(a: Weighed, b: Weighed) -> bool:
    return a is not b and not a.candidate.columns.isdisjoint(b.candidate.columns)


def _is_as_likely(target: Weighed, best: Weighed) -> bool:
    own, other = (max(map(truth_wording, each.candidate.truths), default=0) for each in (target, best))
    return best.total - target.total < 2 * MARGIN or own >= max(other, WITH_A_SUBJECT)


def _is_clear(scored: Weighed, ranked: Sequence[Weighed]) -> bool:
    close = (other for other in ranked if scored.total - other.total < MARGIN)
    return _is_enough(scored) and not any(_are_rivals(scored, other) for other in close)


def _has_a_truth(scored: Weighed) -> bool:
    reading = scored.candidate
    is_plausible = scored.is_shown("truth") or not (reading.truths and is_among_features(reading))
    return reading.survey.asked.truth is not None or (scored.of("truth") >= MINIMUM and is_plausible)


def _is_only_a_relabelling(scored: Weighed) -> bool:
    """Other names than the truth's may be clusters, but may as well be a classifier's codes."""
    reading = scored.candidate
    return reading.task == "clustering" and not (reading.survey.asked.task or scored.is_shown("task"))


def _is_enough(scored: Weighed) -> bool:
    asked, has_truth = scored.candidate.survey.asked, _has_a_truth(scored)
    if _is_only_a_relabelling(scored):
        return False
    if outputs_of(asked):
        return has_truth
    is_all_guessed = not (asked.truth or scored.is_shown("truth") or scored.is_shown("models"))
    return has_truth and scored.of("models") >= MINIMUM and not (is_all_guessed and scored.candidate.others)


def _with_later_sources(reading: Candidate) -> Roles:
    """A later source with the same headers holds more models, unless the user has named others."""
    table, asked, roles = reading.survey.table, reading.survey.asked, reading.roles
    in_use = [
        origin
        for origin in table.origins
        if not outputs_of(asked) or origin not in idle_sources(table, asked)
    ]
    predicted, scores = (
        with_namesakes(table, found or (), in_use) if given is None else given
        for given, found in ((asked.predicted, roles.predicted), (asked.scores, roles.scores))
    )
    return replace(roles, predicted=predicted, scores=scores)


def _reasons(best: Weighed, roles: Roles) -> Iterator[Reason]:
    asked = best.candidate.survey.asked
    yield Reason("task", (), CHOSEN if asked.task else best.why("task") or "No other task fits the columns.")
    if roles.truth:
        yield Reason("truth", roles.truth, CHOSEN if asked.truth else best.why("truth"))
    why = best.why("models") or "It goes with the columns that you chose."
    if roles.predicted:
        yield Reason("predicted", roles.predicted, CHOSEN if asked.predicted else why)
    if roles.scores:
        yield Reason("scores", roles.scores, CHOSEN if asked.scores else why)


def _refuse_a_broken_column(survey: Survey, ranked: Sequence[Weighed]) -> None:
    """Name the fault of a column that is plainly the truth or a score, rather than use a feature for it."""
    best = ranked[0].candidate if ranked else None
    lacks_truth = survey.asked.truth is None and not (best and all(map(truth_wording, best.truths)))
    for column in survey.unclaimed():
        header = column.header
        if (
            lacks_truth
            and header.says(Cue.TRUTH, Cue.LABEL)
            and not column.named_predicted
            and column.full.kind == "empty"
        ):
            raise InputError(
                f"Column '{column.name}' is empty. Fill in the truth, or choose its column (--truth)."
            )
        is_a_score = header.says(Cue.PROBABILITY) or "score" in header.words
        is_unread = is_a_score and column.column.kind == "text" and column.varied and not column.aside
        if is_unread and not (best and is_named(best)) and not outputs_of(survey.asked):
            numbers_of(survey.table, column.name)  # Raises an error that names the first cell of text.


def _question(survey: Survey, ranked: Sequence[Weighed]) -> Unsure:
    asked = survey.asked
    named = [c for c in survey.free() if truth_wording(c) >= AS_A_LABEL or c.header.says(Cue.TRUTH)]
    has_outputs = bool(outputs_of(asked)) or any(
        c.named_output and not truth_wording(c) for c in survey.free()
    )
    is_alone = len([c for c in survey.unclaimed() if not c.identifier]) < 2 and asked.truth is None
    has_truth = bool(asked.truth or named) or bool(
        ranked and has_outputs and ranked[0].of("truth") > 2 * MINIMUM
    )
    if has_outputs:
        lacks = "" if has_truth else "truth"
    else:
        lacks = "predictions" if has_truth or is_alone else "either"
    more = f" If {_HALVES[lacks]} in another file, add it (--with)." if lacks else ""
    if ranked:
        offered = [s for s in ranked[:_MOST_TRIED] if ranked[0].total - s.total <= _FURTHEST_OFFERED]
        answers = [_answer(scored, offered) for scored in offered]
        return Unsure(_doubt(offered) + more, ranked[0].candidate.roles, lacks, answers)
    truths = likely_truths(survey)
    truth = next(iter(truths), ())
    others = [column.name for column in survey.unclaimed(*truth) if not column.identifier]
    if not truths or (has_outputs and not has_truth):
        text = f"No column holds the truth; the file has only {quoted(survey.profiles)} (--truth)."
    elif not others:
        text = f"There is nothing to compare with {quoted(truth)}."
    else:
        text = (
            f"{_stray_class(survey, survey.of(truth))}No column looks like a prediction of "
            f"{quoted(truth) or 'the texts'}. Choose among {quoted(others, most=12)} "
            "(--predicted or --score), or change the truth or the task (--truth, --task)."
        )
    return Unsure(text + more, replace(asked, truth=truth or asked.truth), lacks)


def _doubt(ranked: Sequence[Weighed]) -> str:
    best = ranked[0].candidate
    close = [scored.candidate for scored in ranked if ranked[0].total - scored.total < MARGIN]
    columns = [column.name for column in best.survey.unclaimed() if not column.identifier]
    if len({names(c.truths) for c in close}) > 1 or not _has_a_truth(ranked[0]):
        flags = "(--truth)" if is_named(best) else "(--truth, --predicted, --score)"
        able = [*dict.fromkeys(name for each in ranked for name in names(each.candidate.truths))]
        able = able if is_named(best) else columns
        if len(able) == 1:
            return f"It is not clear whether {quoted(able)} is the truth {flags}."
        return f"It is not clear which of {quoted(able, 8)} is the truth {flags}."
    if len(tasks := dict.fromkeys(candidate.task for candidate in close)) > 1:
        return f"The task could be {' or '.join(tasks)} (--task)."
    if _is_only_a_relabelling(ranked[0]):
        return (
            f"The values of {quoted(names(best.outputs))} are not the classes of "
            f"{quoted(names(best.truths))}. Score them as clusters (--task), or use the same class names."
        )
    others = quoted([name for name in columns if name not in names(best.truths)], 8)
    truth = quoted(names(best.truths))
    return f"It is not clear which of {others} predicts {truth} (--predicted or --score)."


def _answer(scored: Weighed, offered: Sequence[Weighed]) -> Remedy:
    """Spell a reading with the fewest options that select it."""
    reading, roles = scored.candidate, scored.candidate.roles
    same_truth = [
        other.candidate for other in offered if names(other.candidate.truths) == names(reading.truths)
    ]
    options: dict[str, object] = {"--truth": roles.truth}
    if len({other.task for other in same_truth}) > 1 or _is_only_a_relabelling(scored):
        options["--task"] = reading.task
    if not is_named(reading) or sum(other.task == reading.task for other in same_truth) > 1:
        options |= {"--predicted": roles.predicted, "--score": roles.scores}
    first, *rest = [Remedy("", flag, value) for flag, value in options.items() if value] or [
        Remedy("", "--task", "text")
    ]
    label = f"{quoted(names(reading.outputs), 3)} against {quoted(roles.truth or (), 2) or 'no reference'}"
    return replace(first, label=label, also=tuple(rest))


def _stray_class(survey: Survey, truths: Sequence[Profile]) -> str:
    """A mistyped label makes two classes three, and then their one score no longer fits."""
    if len(truths) != 1 or not truths[0].discrete:
        return ""
    labels = truths[0].full.labels()
    sizes = labels.sizes()
    rare = np.argsort(-sizes, kind="stable")[2:]
    if not len(rare) or sizes[rare].sum() > 0.05 * sizes.sum():
        return ""
    rows = survey.table.row_numbers(np.isin(labels.codes, rare))
    return (
        f"Besides its two main classes, '{truths[0].name}' holds {quoted(labels.names[at] for at in rare)}, "
        f"first in row {rows[0]}. If that is a slip, correct it. "
    )
