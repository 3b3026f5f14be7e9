"""Step 1: generate candidates for each task and each likely truth column, subject to the user's options."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from dashboard.intake.detection import models
from dashboard.intake.detection.candidate import Candidate, Columns
from dashboard.intake.detection.headers import (
    EXPLICIT_NAME,
    EXPLICIT_OUTPUT_CUES,
    LABEL_NAME,
    truth_name_strength,
)
from dashboard.intake.roles import multilabel, text
from dashboard.intake.roles.class_columns import class_columns, is_determined_by_scores, score_vectors
from dashboard.intake.roles.classes import class_key, encode_labels, missing_markers
from dashboard.intake.roles.label_sets import find_separator
from dashboard.intake.roles.preprocessing import preprocess
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, column_names, output_columns
from dashboard.intake.roles.relations import (
    are_equivalent,
    association,
    is_thresholded,
    rank_correlation,
    share_classes,
    sums_to_one,
)
from dashboard.intake.roles.sources import without_features
from dashboard.intake.roles.tools import matching_conventions
from dashboard.intake.vocabulary import REFERENCES, Cue
from metrics.catalogue.record import TaskName

_MAX_NAMED_TRUTHS, _MAX_UNNAMED_TRUTHS = 12, 6


def generate_candidates(profile: TableProfile) -> list[Candidate]:
    candidates: list[Candidate] = []
    is_plain_text = not profile.requested.task and any(
        finding.code == "plain-text" for finding in profile.table.findings
    )
    for truth in likely_truths(profile):
        preprocessed = without_features(preprocess(profile, truth)[0], truth)
        for generate in [_text_candidates] if is_plain_text else _GENERATORS:
            proposed = generate(preprocessed, tuple(preprocessed.select(truth)))
            candidates += (
                _with_single_column_files(candidate)
                for candidate in map(_with_requested_columns, proposed)
                if candidate.outputs
            )
    return candidates


def likely_truths(profile: TableProfile) -> list[tuple[str, ...]]:
    """List the columns, or sets of columns, to try as the truth, with the most explicit header first."""
    if profile.requested.truth is not None:
        return [profile.requested.truth]
    if profile.requested.task in (None, "text") and text.needs_no_truth(profile):
        return [()]
    labels = (
        multilabel.label_columns(profile)
        if profile.requested.task in (None, "multilabel", "multiclass")
        else ()
    )
    eligible = profile.eligible()
    outputs = profile.select(output_columns(profile.requested)) or [
        col for col in eligible if col.named_as_output
    ]
    if labels and all(is_determined_by_scores(profile, col, outputs) for col in profile.select(labels)):
        labels = () if len(profile.table) >= 50 else labels
    possible = [col for col in profile.unassigned(*labels) if _could_be_truth(col)]
    named = sorted(filter(truth_name_strength, possible), key=truth_name_strength, reverse=True)
    named = named[:_MAX_NAMED_TRUTHS]
    named += profile.select(tool.truth for tool in matching_conventions(profile.columns) if tool.truth)
    unnamed = [col for col in possible if not truth_name_strength(col) and not (col.is_metadata or labels)]
    if len(unnamed) > _MAX_UNNAMED_TRUTHS:
        outputs = [col for col in outputs if col.header.has_cue(*EXPLICIT_OUTPUT_CUES)] or outputs
        likely_outputs = (outputs or [col for col in eligible if col.fractional][-3:])[:3]
        stems = {word for col in outputs for word in col.header.stem}

        def plausibility(column: ColumnProfile) -> float:
            strength = max(
                (association(column, output) for output in likely_outputs if output is not column), default=0
            )
            return (
                strength
                + bool(column.header.stem & stems)
                + (column.discrete + column.two_valued) / 4
                + column.position / 1e6
            )

        def is_competitor(column: ColumnProfile) -> bool:
            """Return whether the best-named column, such as `label`, could be a prediction of this one."""
            is_similar = column.position == named[0].position - 1 or share_classes(named[0], column)
            is_related = bool(column.header.stem & stems) or are_equivalent(named[0], column)
            return is_related or (truth_name_strength(named[0]) < EXPLICIT_NAME and is_similar)

        has_strong_name = named and truth_name_strength(named[0]) >= LABEL_NAME and outputs
        competitors = filter(is_competitor, unnamed) if has_strong_name else unnamed
        unnamed = sorted(competitors, key=plausibility, reverse=True)[:_MAX_UNNAMED_TRUTHS]
    return [*filter(None, [labels]), *((col.name,) for col in dict.fromkeys([*named, *unnamed]))]


def _could_be_truth(column: ColumnProfile) -> bool:
    header = column.header
    if column.kind in ("empty", "date") or column.is_id or header.has_cue(Cue.PREDICTED):
        return False
    if (
        header.has_cue(Cue.INPUT)
        and not (truth_name_strength(column) or column.is_predicted_target)
        and column.is_mostly_unique
    ):
        return False
    is_true_probability = header.has_cue(Cue.TRUTH) and not (header.stem and header.words[-1] == "true")
    return is_true_probability or not (header.has_cue(Cue.PROBABILITY) and column.fractional)


def _with_requested_columns(candidate: Candidate) -> Candidate:
    """Apply the user's columns. Choosing a model's scores also selects its labels, and vice versa."""
    profile, requested = candidate.profile, candidate.profile.requested
    predicted, scores = (
        tuple(profile.select(headers)) for headers in (requested.predicted, requested.scores)
    )
    same_models = partial(_same_model_columns, profile=profile)
    return replace(
        candidate,
        predicted=predicted if requested.predicted is not None else same_models(candidate.predicted, scores),
        scores=scores if requested.scores is not None else same_models(candidate.scores, predicted),
    )


def _with_single_column_files(candidate: Candidate) -> Candidate:
    """Add every single-column file as a model, whatever its name, if the first model is such a file."""
    profile, first = candidate.profile, candidate.outputs[0]
    file_columns = [*profile.table.aliases.values()]
    if output_columns(profile.requested) or first.name not in file_columns:
        return candidate
    extra = tuple(
        col
        for col in profile.unassigned(*candidate.columns)
        if col.name in file_columns
        and (col.kind, col.fractional) == (first.kind, first.fractional)
        and not col.header.has_cue(Cue.TRUTH, Cue.INPUT, Cue.ID, Cue.WEIGHT)
        and not col.header.has_only_cues(Cue.SLICE)
    )
    if candidate.predicted:
        return replace(candidate, predicted=candidate.predicted + extra)
    return replace(candidate, scores=candidate.scores + extra)


def _same_model_columns(detected: Columns, chosen: Columns, profile: TableProfile) -> Columns:
    """Return the `detected` columns that belong to the same models as the `chosen` columns."""

    def agree_at_threshold(a: ColumnProfile, b: ColumnProfile) -> bool:
        return is_thresholded(a, b) or is_thresholded(b, a)

    if not chosen:
        return detected
    if matching := [
        col
        for col in detected
        if any(agree_at_threshold(col, other) or col.header.stem & other.header.stem for other in chosen)
    ]:
        return tuple(matching)
    other_scores = [col for col in profile.eligible() if col.named_as_score and col.fractional]
    is_one_model = any(col.header.has_cue(Cue.MODEL) for col in chosen)
    named = (
        col
        for col in detected
        if col.named_as_output or col.header.has_cue(Cue.LABEL, Cue.KIND) or len(detected) > 2
    )
    return tuple(
        col
        for col in named
        if not (is_one_model and col.header.has_cue(Cue.MODEL))
        and not any(is_thresholded(col, score) for score in other_scores)
    )


def _should_propose(profile: TableProfile, *tasks: TaskName, fits: object) -> bool:
    """Return whether to propose one of these tasks.

    A task that the user chose is proposed even if it does not fit, so that its reader can explain why not.
    """
    return bool(fits) if profile.requested.task is None else profile.requested.task in tasks


def _holds_label_lists(profile: TableProfile, truth: ColumnProfile) -> bool:
    predicted = profile.select(profile.requested.predicted) or [
        col for col in profile.eligible(truth.name) if col.named_as_prediction
    ]
    texts = [col.sample for col in (truth, *predicted) if not (col.fractional or col.is_free_text)]
    return truth.kind == "list" or (
        not truth.is_free_text and not truth.fractional and bool(find_separator(texts))
    )


def _classification_candidates(profile: TableProfile, truths: Columns) -> Iterator[Candidate]:
    if not truths or len(truths) > 1 or truths[0].kind == "list":
        if truths and profile.requested.task == "binary":
            yield Candidate(profile, "binary", truths)
        return
    (truth,) = truths
    if not _should_propose(
        profile, "binary", "multiclass", fits=truth.discrete and not _holds_label_lists(profile, truth)
    ):
        return
    labels = tuple(profile.select(profile.requested.predicted)) or models.predicted_labels(profile, truth)
    task = profile.requested.task or ("binary" if _has_two_classes(profile, truth, labels) else "multiclass")
    detected = (
        models.binary_scores(profile, truth, labels)
        if task == "binary"
        else models.class_scores(profile, truth, labels)
    )
    scores = tuple(profile.select(profile.requested.scores)) or detected
    labels = labels or models.unnamed_labels(profile, truth, scores)
    if labels or scores:
        yield Candidate(profile, task, truths, labels, scores)
    if task == "binary" and not scores and not any(col.named_as_prediction for col in labels):
        for unnamed in models.unnamed_scores(profile, truth):
            yield Candidate(profile, task, truths, models.unnamed_labels(profile, truth, unnamed), unnamed)


def _has_two_classes(profile: TableProfile, truth: ColumnProfile, labels: Columns) -> bool:
    if truth.n_unique > 4:  # Allow for two classes and two spellings of a missing value.
        return False
    # A predicted 0 or 1 does not add a class to a truth of Yes and No.
    labels_with_classes = [
        col
        for col in labels
        if not (truth.two_valued and col.is_boolean and (truth.is_boolean or not col.values & truth.values))
    ]
    columns = [col.full.labels() for col in (truth, *labels_with_classes)]
    class_names = {name for col in columns for name in col.names}
    class_keys = {*map(class_key, class_names - missing_markers(class_names, binary=True))}
    has_binary_scores = len(class_keys) == 2 and bool(
        profile.requested.scores or models.binary_scores(profile, truth, labels)
    )
    groups = (
        profile.select(group.columns.values())
        for group in class_columns(profile, truth, sorted(columns[0].names))
    )
    are_multiclass = (len(group) > 2 and _are_class_scores(group) for group in groups)
    if any(are_multiclass) or any(col.vector_length > 2 for col in score_vectors(profile, truth)):
        return False
    return len(encode_labels(columns, binary=has_binary_scores, undone=profile.table.undone).classes) <= 2


def _are_class_scores(scores: Sequence[ColumnProfile]) -> bool:
    """Distinguish per-class scores, which trade off, from several models' scores, which rise together."""
    if all((score.finite >= 0).all() for score in scores):
        return any(sums_to_one([score.numbers / scale for score in scores]) for scale in (1, 100))
    return any(rank_correlation(scores[0].numbers, other.numbers) <= 0 for other in scores[1:])


def _multilabel_candidates(profile: TableProfile, truths: Columns) -> Iterator[Candidate]:
    if not truths:
        return
    is_matrix = len(truths) > 1 or truths[0].kind == "list"
    non_empty = [col for col in truths if col.kind != "empty"]
    fits = (
        all(col.two_valued for col in non_empty)
        if len(truths) > 1
        else _holds_label_lists(profile, truths[0])
    )
    if _should_propose(
        profile,
        "multilabel",
        "multiclass" if is_matrix else "multilabel",
        fits=fits and not models.holds_numeric_vectors(truths[0]),
    ):
        candidate = _with_requested_columns(
            Candidate(profile, "multilabel", truths, *models.multilabel_outputs(profile, truths))
        )
        is_one_hot = profile.requested.task is None and multilabel.is_one_hot(
            truths, candidate.scores or candidate.predicted
        )
        yield replace(candidate, task="multiclass" if is_one_hot else profile.requested.task or "multilabel")


def _regression_candidates(profile: TableProfile, truths: Columns) -> Iterator[Candidate]:
    numeric = [
        (
            col.numeric
            and not col.is_boolean
            and not (len(truths) > 1 and REFERENCES.intersection(col.header.words))
        )
        or models.holds_numeric_vectors(col)
        for col in truths
    ]
    if truths and _should_propose(profile, "regression", fits=all(numeric)):
        for predicted in (
            [()] if output_columns(profile.requested) else models.regression_outputs(profile, truths)
        ):
            yield Candidate(profile, "regression", truths, predicted)


def _clustering_candidates(profile: TableProfile, truths: Columns) -> Iterator[Candidate]:
    if truths and _should_propose(
        profile, "clustering", fits=len(truths) == 1 and truths[0].discrete and not profile.requested.scores
    ):
        for predicted in (
            [()] if output_columns(profile.requested) else models.clustering_outputs(profile, truths[0])
        ):
            yield Candidate(profile, "clustering", truths, predicted)


def _text_candidates(profile: TableProfile, truths: Columns) -> Iterator[Candidate]:
    is_text = [
        col.kind in ("text", "list", "empty") and not (col.is_boolean or col.vector_length) for col in truths
    ]
    are_references = len(truths) > 1 and all(REFERENCES.intersection(col.header.words) for col in truths)
    if not _should_propose(profile, "text", fits=all(is_text) or are_references):
        return
    if truths and profile.requested.truth is None:
        truths = tuple(profile.select(text.with_other_references(profile, truths[0])))
    tokens = tuple(text.token_columns(profile.unassigned(*column_names(truths))))
    for predicted in models.text_outputs(profile, truths, tokens):
        yield Candidate(profile, "text", truths, predicted, tokens)


_GENERATORS: Sequence[Callable[[TableProfile, Columns], Iterator[Candidate]]] = (
    _classification_candidates,
    _multilabel_candidates,
    _regression_candidates,
    _clustering_candidates,
    _text_candidates,
)
