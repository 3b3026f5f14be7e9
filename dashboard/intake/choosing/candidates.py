"""Step 1: each task proposes its readings of each likely truth. The user's options are constraints."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from dashboard.intake.choosing import models
from dashboard.intake.choosing.candidate import Candidate, Columns
from dashboard.intake.choosing.headers import AS_A_LABEL, PLAIN_OUTPUTS, PLAINLY, truth_wording
from dashboard.intake.roles import multilabel, text
from dashboard.intake.roles.class_columns import class_columns, is_decided_by_scores, score_vectors
from dashboard.intake.roles.classes import class_key, encode, missing_words
from dashboard.intake.roles.relations import (
    association,
    correlation,
    share_classes,
    sums_to_one,
    thresholded,
    twins,
)
from dashboard.intake.roles.screening import screened
from dashboard.intake.roles.sets import separator
from dashboard.intake.roles.sources import without_features
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import REFERENCES, WRITERS, Cue
from metrics.catalogue.record import TaskName

_MOST_TRUTHS, _MOST_UNNAMED = 12, 6


def candidates(survey: Survey) -> list[Candidate]:
    found: list[Candidate] = []
    are_sentences = not survey.asked.task and any(each.code == "plain-text" for each in survey.table.findings)
    for truth in likely_truths(survey):
        seen = without_features(screened(survey, truth)[0], truth)
        for propose in [_text] if are_sentences else _PROPOSERS:
            readings = propose(seen, tuple(seen.of(truth)))
            found += (_with_lone_files(own) for own in map(_constrained, readings) if own.outputs)
    return found


def likely_truths(survey: Survey) -> list[tuple[str, ...]]:
    """List the columns, or sets of columns, that are worth trying as the truth. The best named is first."""
    if survey.asked.truth is not None:
        return [survey.asked.truth]
    if survey.asked.task in (None, "text") and text.needs_no_truth(survey):
        return [()]
    labels = (
        multilabel.label_columns(survey) if survey.asked.task in (None, "multilabel", "multiclass") else ()
    )
    free = survey.free()
    outputs = survey.of(outputs_of(survey.asked)) or [column for column in free if column.named_output]
    if labels and all(is_decided_by_scores(survey, column, outputs) for column in survey.of(labels)):
        labels = () if len(survey.table) >= 50 else labels
    able = [column for column in survey.unclaimed(*labels) if _could_be_the_truth(column)]
    named = sorted(filter(truth_wording, able), key=truth_wording, reverse=True)[:_MOST_TRUTHS]
    named += survey.of(w.truth for w in WRITERS if w.truth and {*w.headers} <= survey.profiles.keys())
    unnamed = [column for column in able if not truth_wording(column) and not (column.incidental or labels)]
    if len(unnamed) > _MOST_UNNAMED:
        outputs = [c for c in outputs if c.header.says(*PLAIN_OUTPUTS)] or outputs
        anchors = (outputs or [column for column in free if column.fractional][-3:])[:3]
        stems = {word for column in outputs for word in column.header.stem}

        def promise(column: Profile) -> float:
            fit = max((association(column, anchor) for anchor in anchors if anchor is not column), default=0)
            return (
                fit
                + bool(column.header.stem & stems)
                + (column.discrete + column.two_valued) / 4
                + column.position / 1e6
            )

        def is_a_rival(column: Profile) -> bool:
            """A `label` may be a prediction, of the column before it or of one with the same classes."""
            is_alike = column.position == named[0].position - 1 or share_classes(named[0], column)
            is_kin = bool(column.header.stem & stems) or twins(named[0], column)
            return is_kin or (truth_wording(named[0]) < PLAINLY and is_alike)

        is_settled = named and truth_wording(named[0]) >= AS_A_LABEL and outputs
        rivals = filter(is_a_rival, unnamed) if is_settled else unnamed
        unnamed = sorted(rivals, key=promise, reverse=True)[:_MOST_UNNAMED]
    return [*filter(None, [labels]), *((column.name,) for column in dict.fromkeys([*named, *unnamed]))]


def _could_be_the_truth(column: Profile) -> bool:
    header = column.header
    if column.column.kind in ("empty", "date") or column.identifier or header.says(Cue.PREDICTED):
        return False
    if header.says(Cue.INPUT) and not (truth_wording(column) or column.subject) and column.varied:
        return False
    is_a_true_share = header.says(Cue.TRUTH) and not (header.stem and header.words[-1] == "true")
    return is_a_true_share or not (header.says(Cue.PROBABILITY) and column.fractional)


def _constrained(reading: Candidate) -> Candidate:
    """Put the user's columns in. Naming a model's scores brings its labels along, and the reverse."""
    survey, asked = reading.survey, reading.survey.asked
    predicted, scores = (tuple(survey.of(given)) for given in (asked.predicted, asked.scores))
    return replace(
        reading,
        predicted=_of_the_same_models(reading.predicted, scores, survey)
        if asked.predicted is None
        else predicted,
        scores=_of_the_same_models(reading.scores, predicted, survey) if asked.scores is None else scores,
    )


def _with_lone_files(reading: Candidate) -> Candidate:
    """Where each model has a file of one column, a file is a model whatever it is called."""
    survey, first = reading.survey, reading.outputs[0]
    lone = [*survey.table.aliases.values()]
    if outputs_of(survey.asked) or first.name not in lone:
        return reading
    spare = (
        c
        for c in survey.unclaimed(*reading.columns)
        if c.name in lone and not c.header.says(Cue.TRUTH, Cue.INPUT)
    )
    more = tuple(
        c
        for c in spare
        if (c.column.kind, c.fractional) == (first.column.kind, first.fractional)
        and not c.header.says(Cue.ID, Cue.WEIGHT)
        and not c.header.says_only(Cue.SLICE)
    )
    return (
        replace(reading, predicted=reading.predicted + more)
        if reading.predicted
        else replace(reading, scores=reading.scores + more)
    )


def _of_the_same_models(found: Columns, chosen: Columns, survey: Survey) -> Columns:
    def is_cut_from(a: Profile, b: Profile) -> bool:
        return thresholded(a, b) or thresholded(b, a)

    if not chosen:
        return found
    if own := [
        c
        for c in found
        if any(is_cut_from(c, other) or c.header.stem & other.header.stem for other in chosen)
    ]:
        return tuple(own)
    rivals = [column for column in survey.free() if column.named_score and column.fractional]
    is_one_model = any(column.header.says(Cue.MODEL) for column in chosen)
    named = (c for c in found if c.named_output or c.header.says(Cue.LABEL, Cue.KIND) or len(found) > 2)
    return tuple(
        column
        for column in named
        if not (is_one_model and column.header.says(Cue.MODEL))
        and not any(thresholded(column, r) for r in rivals)
    )


def _wanted(survey: Survey, *tasks: TaskName, fits: object) -> bool:
    """Whether to propose one of these tasks. One that the user chose need not fit: reading says why not."""
    return bool(fits) if survey.asked.task is None else survey.asked.task in tasks


def _lists_labels(survey: Survey, truth: Profile) -> bool:
    predicted = survey.of(survey.asked.predicted) or [c for c in survey.free(truth.name) if c.named_predicted]
    texts = [column.column for column in (truth, *predicted) if not (column.fractional or column.prose)]
    return truth.column.kind == "list" or (
        not truth.prose and not truth.fractional and bool(separator(texts))
    )


def _classification(survey: Survey, truths: Columns) -> Iterator[Candidate]:
    if not truths or len(truths) > 1 or truths[0].column.kind == "list":
        if truths and survey.asked.task == "binary":
            yield Candidate(survey, "binary", truths)
        return
    (truth,) = truths
    if not _wanted(survey, "binary", "multiclass", fits=truth.discrete and not _lists_labels(survey, truth)):
        return
    labels = tuple(survey.of(survey.asked.predicted)) or models.predicted_labels(survey, truth)
    task = survey.asked.task or ("binary" if _has_two_classes(survey, truth, labels) else "multiclass")
    found = (
        models.binary_scores(survey, truth, labels)
        if task == "binary"
        else models.class_scores(survey, truth, labels)
    )
    scores = tuple(survey.of(survey.asked.scores)) or found
    labels = labels or models.unnamed_labels(survey, truth, scores)
    if labels or scores:
        yield Candidate(survey, task, truths, labels, scores)
    if task == "binary" and not scores and not any(column.named_predicted for column in labels):
        for unnamed in models.unnamed_scores(survey, truth):
            yield Candidate(survey, task, truths, models.unnamed_labels(survey, truth, unnamed), unnamed)


def _has_two_classes(survey: Survey, truth: Profile, labels: Columns) -> bool:
    if truth.distinct > 4:  # Two classes, and two ways to write that there is none.
        return False
    # A predicted 0 or 1 adds no class to a truth of Yes and No.
    own_words = [
        c for c in labels if not (truth.two_valued and c.flag and (truth.flag or not c.values & truth.values))
    ]
    columns = [column.full.labels() for column in (truth, *own_words)]
    every = {name for labels in columns for name in labels.names}
    is_scored = len({class_key(name) for name in every - missing_words(every, two=True)}) == 2 and bool(
        survey.asked.scores or models.binary_scores(survey, truth, labels)
    )
    families = (
        survey.of(family.columns.values())
        for family in class_columns(survey, truth, sorted(columns[0].names))
    )
    compete = (len(family) > 2 and _compete(family) for family in families)
    if any(compete) or any(column.width > 2 for column in score_vectors(survey, truth)):
        return False
    return len(encode(columns, two=is_scored, undone=survey.table.undone).classes) <= 2


def _compete(scores: Sequence[Profile]) -> bool:
    """Classes' scores compete, while those of `model_v0`, `model_v1` and `model_v2` rise together."""
    if all((score.finite >= 0).all() for score in scores):
        return any(sums_to_one([score.numbers / whole for score in scores]) for whole in (1, 100))
    return any(correlation(scores[0].numbers, other.numbers) <= 0 for other in scores[1:])


def _multilabel(survey: Survey, truths: Columns) -> Iterator[Candidate]:
    if not truths:
        return
    is_a_table = len(truths) > 1 or truths[0].column.kind == "list"
    filled = [column for column in truths if column.column.kind != "empty"]
    fits = (
        all(column.two_valued for column in filled) if len(truths) > 1 else _lists_labels(survey, truths[0])
    )
    if _wanted(
        survey,
        "multilabel",
        "multiclass" if is_a_table else "multilabel",
        fits=fits and not models.holds_quantities(truths[0]),
    ):
        reading = _constrained(Candidate(survey, "multilabel", truths, *models.label_sets(survey, truths)))
        is_one_hot = survey.asked.task is None and multilabel.is_one_hot(
            truths, reading.scores or reading.predicted
        )
        yield replace(reading, task="multiclass" if is_one_hot else survey.asked.task or "multilabel")


def _regression(survey: Survey, truths: Columns) -> Iterator[Candidate]:
    numeric = [
        (
            column.numeric
            and not column.flag
            and not (len(truths) > 1 and REFERENCES.intersection(column.header.words))
        )
        or models.holds_quantities(column)
        for column in truths
    ]
    if truths and _wanted(survey, "regression", fits=all(numeric)):
        for found in [()] if outputs_of(survey.asked) else models.estimates(survey, truths):
            yield Candidate(survey, "regression", truths, found)


def _clustering(survey: Survey, truths: Columns) -> Iterator[Candidate]:
    if truths and _wanted(
        survey, "clustering", fits=len(truths) == 1 and truths[0].discrete and not survey.asked.scores
    ):
        for found in [()] if outputs_of(survey.asked) else models.clusterings(survey, truths[0]):
            yield Candidate(survey, "clustering", truths, found)


def _text(survey: Survey, truths: Columns) -> Iterator[Candidate]:
    is_written = [c.column.kind in ("text", "list", "empty") and not (c.flag or c.width) for c in truths]
    are_references = len(truths) > 1 and all(
        REFERENCES.intersection(column.header.words) for column in truths
    )
    if not _wanted(survey, "text", fits=all(is_written) or are_references):
        return
    if truths and survey.asked.truth is None:
        truths = tuple(survey.of(text.with_other_references(survey, truths[0])))
    tokens = tuple(text.token_columns(survey.unclaimed(*names(truths))))
    for found in models.written_outputs(survey, truths, tokens):
        yield Candidate(survey, "text", truths, found, tokens)


_PROPOSERS: Sequence[Callable[[Survey, Columns], Iterator[Candidate]]] = (
    _classification,
    _multilabel,
    _regression,
    _clustering,
    _text,
)
