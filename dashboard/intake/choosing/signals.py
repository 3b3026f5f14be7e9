"""Step 2: one table of signals scores each candidate. Each has a weight, and a reason for the user."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dashboard.intake.choosing import forms
from dashboard.intake.choosing.candidate import Candidate
from dashboard.intake.choosing.headers import (
    AS_A_LABEL,
    FAINTLY,
    PLAIN_OUTPUTS,
    PLAINLY,
    WITH_A_SUBJECT,
    subject_of,
    truth_wording,
)
from dashboard.intake.headers import parse
from dashboard.intake.roles.class_columns import follows_from_scores, has_class_columns, is_decided_by_scores
from dashboard.intake.roles.relations import association, is_error_of, same_scale, share_classes, twins
from dashboard.intake.roles.survey import Profile
from dashboard.intake.vocabulary import RESULTS, WRITERS, Cue

Part = Literal["truth", "models", "task"]
_CAP = 0.5
"""Association counts in full from here, so that a leaky feature gains nothing on the truth."""


class Signal(NamedTuple):
    part: Part
    weight: int
    test: Callable[[Candidate], float]
    """True, false, or a share of the weight from 0 to 1."""
    reason: str
    is_circumstantial: bool = False
    """A feature could give this signal too, so a reading with no other kind is reported as a guess."""


def _of_truth(test: Callable[[Candidate, Profile], float]) -> Callable[[Candidate], float]:
    """Make a test that applies where the truth is a column, or several references."""
    return lambda c: bool(c.truths) and (len(c.truths) == 1 or c.task == "text") and test(c, c.truths[0])


def _worded(level: int) -> Callable[[Candidate], float]:
    return _of_truth(lambda _, truth: truth_wording(truth) == level)


def _echo(c: Candidate, truth: Profile) -> float:
    """In full where a prediction has the truth's whole subject, as `churn_proba` has of `churn`."""
    named = [output for output in c.outputs if output.named_output]
    if truth.header.says(Cue.MODEL, Cue.CLUSTER) and not truth_wording(truth):
        return 0
    if truth.header.stem - Cue.ID.value and any(output.header.stem == truth.header.stem for output in named):
        return 1
    shared = {word for output in named for word in subject_of(output) & subject_of(truth)}
    # As `churn_probability` of `churned`, and `generated_summary` of `original_summary`.
    plain = (
        word
        for o in named
        if o.header.says(Cue.PREDICTED, Cue.PROBABILITY)
        for word in o.header.stem - Cue.ID.value - Cue.MODEL.value
    )
    shared |= {word for word in plain if truth.header.stem & {word, f"{word}d", f"{word}ed"}}
    return 0.6 * any(len(word) > 1 and not word.isdigit() for word in shared)


def _has_a_residual(c: Candidate, truth: Profile) -> bool:
    derived = [
        column for column in c.survey.unclaimed() if column.header.says(Cue.DERIVED) and column.distinct > 1
    ]
    return any(is_error_of(error, truth, output) for error in derived[:5] for output in c.predicted[:5])


def _is_where_a_tool_puts_it(c: Candidate, truth: Profile) -> bool:
    for writer in (writer for writer in WRITERS if {*writer.headers} <= c.survey.profiles.keys()):
        first = c.survey[writer.headers[0]]
        if first is not truth and (
            truth.name == writer.truth if writer.truth else truth.position == first.position - 1
        ):
            return bool(association(truth, first)) or first.name != "Label"
    return False


def _is_estimated_closely(c: Candidate, truth: Profile) -> float:
    """A feature may rise with the predictions, but they do not come near its values."""
    if c.task != "regression" or not len(truth.finite):
        return 0
    with np.errstate(all="ignore"):
        gaps = (np.abs(truth.numbers - output.numbers) / truth.finite.std() for output in c.predicted[:4])
        return max((float(np.fmax(1 - gap, 0).mean()) for gap in gaps), default=0)


def fit(c: Candidate) -> float:
    """Return the strongest association of the truth with one of the first models, whatever its sign."""
    return max((association(c.truths[0], output) for output in c.outputs[:4]), default=0) if c.truths else 0


def _has_own_class_names(c: Candidate, truth: Profile) -> bool:
    """A feature can be 0 or 1 like the predictions, but will not share their class names."""
    in_words = not (truth.numeric or truth.flag or truth.varied) and c.task != "clustering"
    return in_words and any(share_classes(truth, output) for output in c.predicted) and c.task != "text"


def _names_the_scores(c: Candidate, truth: Profile) -> bool:
    return not truth.flag and has_class_columns(c.survey, truth, c.scores)


def spells_the_classes(c: Candidate) -> bool:
    """Whether the outputs write the classes as this truth does, and not as its codes or its names."""
    return c.truth is not None and (_has_own_class_names(c, c.truth) or _names_the_scores(c, c.truth))


def _is_in_another_source(c: Candidate, truth: Profile) -> bool:
    table = c.survey.table
    return all(table.origin_of(truth.name) != table.origin_of(output.name) for output in c.outputs)


def _is_named_by_a_file(c: Candidate, truth: Profile) -> bool:
    own, other = (parse(c.survey.table.source_of(column.name)) for column in (truth, c.outputs[0]))
    is_named = own.says(Cue.TRUTH, Cue.LABEL) or other.says(Cue.PREDICTED) or "submission" in other.words
    return _is_in_another_source(c, truth) and is_named and not own.says(Cue.PREDICTED)


def _is_really_a_prediction(c: Candidate, truth: Profile) -> bool:
    """Whether it follows from the scores, while another column of its classes does not."""
    scores = [column for column in c.survey.free(truth.name) if column.named_score]
    follows = follows_from_scores if truth_wording(truth) else is_decided_by_scores
    if truth_wording(truth) == PLAINLY or not follows(c.survey, truth, [*c.predicted, *scores]):
        return False
    rivals = [
        column
        for column in c.survey.free(truth.name)
        if share_classes(truth, column) and not (column.named_output or column.header.says(Cue.MODEL))
    ]
    rivals = [
        column
        for column in rivals
        if truth_wording(column) or any(association(column, other) for other in (truth, *c.scores[:2]))
    ]
    return any(
        not twins(truth, rival) and not is_decided_by_scores(c.survey, rival, scores) for rival in rivals
    )


def _predicts_another(c: Candidate, truth: Profile) -> float:
    """`predicted_price` says that the truth is a price, and `income` is none."""
    subjects = [
        {word for word in output.header.stem - RESULTS if not word.isdigit()}
        for output in c.outputs
        if output.header.says(Cue.PREDICTED) and not output.header.says(Cue.MODEL)
    ]
    about_others = len(subjects) == len(c.outputs) and all(
        s and s.isdisjoint(truth.header.words) for s in subjects
    )
    is_meaningful = any(len(word) > 2 or not word.isascii() for word in truth.header.words)
    if not (about_others and is_meaningful) or truth_wording(truth) or _has_own_class_names(c, truth):
        return 0
    # An event has many names, and a text beside the input is not the input.
    has_an_input = _says(c.survey.unclaimed(), Cue.INPUT)
    return 0.3 if c.task == "binary" or (c.task == "text" and has_an_input) else 1


def _is_beside_the_models(c: Candidate, truth: Profile) -> bool:
    return any(abs(truth.position - output.position) == 1 for output in c.outputs)


def is_among_features(c: Candidate) -> bool:
    """People put the truth first, last or beside the predictions."""
    is_inside = len({other.position < c.truths[0].position for other in c.others if not other.prose}) == 2
    return is_inside and not _is_beside_the_models(c, c.truths[0]) and not truth_wording(c.truths[0])


def _is_one_of_the_systems(c: Candidate, truth: Profile) -> bool:
    """As `output_a` beside `output_b`, `response` beside `answer`, or any text beside a `reference`."""
    words = truth.header.words
    has_kin = any(o.header.words == ("answer",) or o.header.words[:-1] == words[:-1] != () for o in c.outputs)
    has_a_reference = any(other.prose and truth_wording(other) >= AS_A_LABEL for other in c.others)
    return (has_kin and truth.header.says(Cue.OUTPUT)) or (has_a_reference and truth.prose)


def _looks_like_something_else(c: Candidate, truth: Profile) -> bool:
    if truth.name == "0":  # What pandas calls an array.
        return not any(output.name.isdigit() for output in c.outputs)
    if truth_wording(truth) <= FAINTLY and _is_one_of_the_systems(c, truth):
        return True
    is_an_output = truth.header.says(Cue.MODEL, Cue.CLUSTER) or truth.is_versioned
    is_an_output |= truth.header.says(Cue.SCORE) and not _says(c.outputs, Cue.PREDICTED)
    is_constant = truth.distinct < 2 and bool(c.others) and len(truth.full.labels().names) < 2
    is_a_feature = truth.aside and not _has_own_class_names(c, truth)
    return (is_a_feature or is_an_output or is_constant) and not truth_wording(truth) and not _echo(c, truth)


def _says(columns: Iterable[Profile], *cues: Cue) -> bool:
    return any(column.header.says(*cues) for column in columns)


def is_plainly_named(c: Candidate) -> bool:
    """Whether a header says more than a model's name, which `data_limit_gb` has by chance."""
    return _says(c.outputs, *PLAIN_OUTPUTS)


def _passes_over_a_prediction(c: Candidate) -> bool:
    short = [other for other in c.others if not other.prose]
    has_one = _says(short, Cue.PREDICTED, Cue.CLUSTER) or _says(
        (o for o in short if o.in_0_1), Cue.PROBABILITY
    )
    return has_one and not is_plainly_named(c)


def _is_named_as_an_output(column: Profile, truth: Profile) -> bool:
    header = column.header
    if (
        "score" in header.words
        and subject_of(column) - subject_of(truth)
        and not (column.in_0_1 or column.named_predicted)
    ):
        return False  # A `credit_score` may be a feature.
    return column.named_output or header.says(Cue.MODEL, Cue.LOGPROB) or column.is_versioned


def is_named(c: Candidate) -> bool:
    """Whether any header says that these columns are a model's."""
    is_a_family = len(c.scores) > 1 and (
        c.task != "binary" or bool(c.truth and _names_the_scores(c, c.truth))
    )
    named = sum(_is_named_as_an_output(output, next(iter(c.truths), output)) for output in c.outputs)
    return (
        is_a_family
        or 2 * named >= len(c.outputs)
        or (named > 0 and c.task != "regression" and bool(c.predicted))
    )


def _resembles_the_truth(c: Candidate, truth: Profile) -> bool:
    is_called_a_label = (
        c.task not in ("regression", "clustering")
        and _says(c.outputs, Cue.LABEL, Cue.KIND, Cue.TRUTH)
        and not c.scores
    )
    is_alike = _has_own_class_names(c, truth) or is_called_a_label
    return (is_alike and not c.others) or ((is_alike or c.task == "text") and fit(c) > 0)


def _is_on_scale(c: Candidate, truth: Profile) -> bool:
    return all(o.in_0_1 if c.task == "binary" else not o.numeric or same_scale(truth, o) for o in c.outputs)


def _is_all_that_is_left(c: Candidate, truth: Profile) -> bool:
    if len(c.outputs) > 1:
        return _is_on_scale(c, truth) and all(association(truth, output) for output in c.outputs)
    is_unlabelled = (
        not c.survey.table.has_header or _is_in_another_source(c, truth) or not c.outputs[0].header.words
    )
    return (
        is_unlabelled
        or bool(fit(c))
        or (len(c.survey.profiles) == 2 and not c.outputs[0].flag and _is_on_scale(c, truth))
    )


def _alone_follows_the_truth(c: Candidate, truth: Profile) -> bool:
    if len(c.outputs) > 1 or fit(c) < (0.8 if c.task == "regression" else 0.4) or not _is_on_scale(c, truth):
        return False
    return not any(
        association(truth, other) > fit(c) / 2
        for other in c.others
        if other.column.kind == c.outputs[0].column.kind
    )


def _is_the_only_one(c: Candidate, truth: Profile) -> bool:
    return not _resembles_the_truth(c, truth) and (
        _alone_follows_the_truth if c.others else _is_all_that_is_left
    )(c, truth)


def _unnamed(test: Callable[[Candidate, Profile], float]) -> Callable[[Candidate], float]:
    return _of_truth(lambda c, truth: not is_named(c) and test(c, truth))


SIGNALS = (
    Signal("truth", 8, _worded(PLAINLY), "Named like the truth."),
    Signal("truth", 6, _worded(AS_A_LABEL), "Named like a label."),
    Signal("truth", 5, _worded(WITH_A_SUBJECT), "Its header has a word for the truth."),
    Signal("truth", 1, _worded(FAINTLY), "Its header could name the truth.", True),
    Signal(
        "truth",
        8,
        lambda c: len(c.truths) > 1 and c.task != "text",
        "One column for each label, each with a prediction.",
    ),
    Signal("truth", 8, lambda c: not c.truths, "Perplexity needs no reference."),
    Signal("truth", 5, _of_truth(_echo), "A prediction is named after it."),
    Signal("truth", 6, _of_truth(_has_a_residual), "The file's own errors were computed from it."),
    Signal(
        "truth", 7, _of_truth(_is_where_a_tool_puts_it), "The tool that wrote the file puts the truth there."
    ),
    Signal("truth", 4, _of_truth(_names_the_scores), "The scores are named after its classes."),
    Signal("truth", 3, _of_truth(_has_own_class_names), "The predictions use its class names."),
    Signal("truth", 3, _of_truth(_is_named_by_a_file), "The names of the files say which holds the truth."),
    Signal("truth", 4, lambda c: min(fit(c) / _CAP, 1), "The predictions are associated with it.", True),
    Signal("truth", 3, _of_truth(_is_estimated_closely), "The predictions come close to it.", True),
    Signal("truth", 3, lambda c: not c.others, "No other column could be the truth.", True),
    Signal("truth", 1, _of_truth(_is_beside_the_models), "It stands beside the predictions.", True),
    Signal("truth", -5, _of_truth(_looks_like_something_else), "Named like a feature or an output."),
    Signal("truth", -6, _of_truth(_predicts_another), "The predictions are named after something else."),
    Signal("truth", -12, _of_truth(_is_really_a_prediction), "It follows from the scores."),
    Signal("models", 3, is_named, "Named like a model's output."),
    Signal("models", 2, is_plainly_named, ""),
    Signal("task", -3, _passes_over_a_prediction, "It leaves out a column that is named as a prediction."),
    Signal("models", 3, _unnamed(_resembles_the_truth), "Resembles the truth."),
    Signal("models", 3, _unnamed(_is_the_only_one), "No other column could be the prediction.", True),
    Signal("task", 4, forms.has_two_classes, "The truth has two classes."),
    Signal("task", 4, forms.has_several_classes, "The truth has several classes."),
    Signal("task", 4, forms.has_label_sets, "A row can have several labels."),
    Signal("task", 4, forms.is_a_quantity, "The truth is a quantity."),
    Signal("task", 2, forms.has_other_groups, "The predicted groups have names of their own."),
    Signal("task", 4, forms.is_written, "The truth is written text."),
    Signal("task", -4, forms.is_of_another_form, "The values suit another task."),
)


@dataclass(frozen=True, eq=False)
class Weighed:
    candidate: Candidate
    points: dict[Signal, float]
    """Of each signal that applies."""

    @property
    def total(self) -> float:
        return sum(self.points.values())

    def of(self, part: Part) -> float:
        return sum(points for signal, points in self.points.items() if signal.part == part)

    def is_shown(self, part: Part) -> bool:
        """Whether more than circumstance speaks for this part of the reading."""
        return any(
            s.part == part and points > 0 and not s.is_circumstantial for s, points in self.points.items()
        )

    def why(self, part: Part) -> str:
        """Give the two strongest reasons for this part of the reading."""
        own = [s for s, points in self.points.items() if s.part == part and points > 0 and s.reason]
        return " ".join(signal.reason for signal in sorted(own, key=lambda s: -self.points[s])[:2])


def score(candidate: Candidate) -> Weighed:
    shares = ((signal, float(signal.test(candidate))) for signal in SIGNALS)
    return Weighed(candidate, {signal: signal.weight * share for signal, share in shares if share})
