"""Two classes: which columns are scores, and reading them with the predicted labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.classes import code, missing_words, named, opposite, polarity, usual_positive
from dashboard.intake.draft import Draft, model_name, numbers_of, pair_up
from dashboard.intake.families import families
from dashboard.intake.headers import parse, squeeze
from dashboard.intake.phrases import quoted
from dashboard.intake.predictions import Model, Note
from dashboard.intake.problems.outputs import about, predicted_labels, score_vectors, unnamed_labels
from dashboard.intake.problems.sides import Score, agreement, for_positive, scores_of, turned
from dashboard.intake.survey import (
    CHOSEN,
    ENOUGH_ROWS,
    NONE,
    Choice,
    Columns,
    Profile,
    Survey,
    correlation,
    is_cut_of,
    names,
    share_classes,
    spread,
    sums_to_one,
    twins,
)
from dashboard.intake.table import Labels
from dashboard.intake.vocabulary import Cue


def outputs(survey: Survey, truths: Sequence[Profile]) -> tuple[Columns, Columns]:
    truth, asked = truths[0], survey.asked
    labels = predicted_labels(survey, truth) if asked.predicted is None else Choice(asked.predicted)
    scores = find_scores(survey, truth, labels.value) if asked.scores is None else Choice(asked.scores)
    if not labels.value and asked.predicted is None:
        labels = _cut_labels(survey, truth, scores.value) if scores.value else unnamed_labels(survey, truth)
    return labels, scores


def find_scores(survey: Survey, truth: Profile, labels: Sequence[str]) -> Columns:
    taken = (truth.name, *labels)
    numeric = [each for each in survey.free(*taken) if each.numeric and not each.header.says(Cue.TRUTH)]
    numeric = [each for each in numeric if each.fractional or each.distinct > 2 or each.named_score]
    clear = about(survey, truth, [each for each in numeric if _clearly_score(each, truth)])
    clear += [each for each in _class_columns(survey, truth, taken) if each not in clear]
    clear += [each for each in score_vectors(survey, truth) if each.width <= 2]
    vague = [each for each in numeric if each not in clear and (each.named_score or each.named_predicted)]
    if clear:
        alike = [each for each in vague if each.unit and _tracks(each, clear, 0.6)]
        alike += [each for each in numeric if each not in clear + alike and _complements(each, clear)]
        return Choice(names(_without_raw(clear + alike)), "Named like a score, and holds numbers.")
    if labels:
        cut = [each for each in numeric if any(_is_cut(survey[label], each) for label in labels)]
        cut += [each for each in vague if each.unit and each.fractional and each not in cut]
        return Choice(names(cut), "Goes with the predicted labels.") if cut else NONE
    return _unnamed_scores(survey, truth, vague or numeric, numeric)


def has_clear_score(survey: Survey, truth: Profile) -> bool:
    return any(each.fractional and _clearly_score(each, truth) for each in survey.free(truth.name))


def _clearly_score(column: Profile, truth: Profile) -> bool:
    """`credit_score` may be a feature; `rf_score`, `churn_score` beside `churn`, and `x_proba` are not."""
    header = column.header
    if header.says(Cue.PREDICTED) or (header.says(Cue.PROBABILITY) and column.unit):
        return True
    own = replace(header, stem=frozenset(word for word in header.stem - truth.header.stem if len(word) > 1))
    if column.named_score:
        return own.says_only(Cue.MODEL, Cue.OUTPUT) or "logit" in header.words
    return (
        column.named_predicted and column.fractional and (column.unit or own.says_only(Cue.MODEL, Cue.OUTPUT))
    )


def _class_columns(survey: Survey, truth: Profile, taken: Sequence[str]) -> list[Profile]:
    """Columns that are named after a class, or after the truth with no more than a letter or a model added."""
    numeric = [each.name for each in survey.unclaimed(*taken) if each.numeric and each.unit]
    found = []
    for family in families(numeric, truth.column.labels().names, {"true": "1", "false": "0"}):
        members, header = survey.of(family.columns.values()), family.header
        if header.says(Cue.TRUTH, Cue.FEATURE, Cue.DERIVED) or not any(each.fractional for each in members):
            continue
        by_word = all(len(name) > 1 and not name.lstrip("-").isdigit() for name in family.columns)
        if sums_to_one([each.numbers for each in members]) or (by_word and header.says_only(Cue.MODEL)):
            found += members
    return found


def _tracks(column: Profile, others: Sequence[Profile], least: float) -> bool:
    return any(each.numeric and correlation(column.numbers, each.numbers) >= least for each in others)


def _complements(column: Profile, others: Sequence[Profile]) -> bool:
    near = [each for each in others if each.numeric and abs(each.position - column.position) == 1]
    return column.fractional and any(sums_to_one([column.numbers, each.numbers]) for each in near)


def _without_raw(scores: Sequence[Profile]) -> list[Profile]:
    """A logit beside its own probability is the same model again."""
    probabilities = [each for each in scores if each.unit]

    def repeats(raw: Profile) -> bool:
        same = [each for each in probabilities if each.header.stem == raw.header.stem]
        return bool(same) and ("logit" in raw.header.words or _tracks(raw, same, 0.999))

    return [each for each in scores if each.unit or not each.numeric or not repeats(each)]


def _is_cut(labels: Profile, score: Profile) -> bool:
    return is_cut_of(labels, score) and (score.named_score or len(labels.cells) >= ENOUGH_ROWS)


def _unnamed_scores(
    survey: Survey, truth: Profile, likely: Sequence[Profile], numeric: Sequence[Profile]
) -> Columns:
    for each in survey.free(truth.name):
        if each.header.says(Cue.PROBABILITY, Cue.SCORE) and each.header.says_only() and not each.discrete:
            numbers_of(survey.table, each.name)
    if not likely:
        return NONE
    if len(numeric) == 1 and (numeric[0].named_score or len(survey.free(truth.name)) <= 2):
        only = numeric[0]
        if only.named_score or only.unit or not survey.table.has_header:
            return Choice((only.name,), "The only column of numbers that could be a score.")
    unit = [each for each in likely if each.unit]
    if unit and all(each.named_score for each in unit):
        return Choice(names(unit), "Named like a score, and lies between 0 and 1.")
    doubt = f"No column is clearly a score. {quoted(names(unit or likely))} could be. Name each with --score."
    return Choice(names((unit or likely)[-5:]), doubt=doubt)


def _cut_labels(survey: Survey, truth: Profile, scores: Sequence[str]) -> Columns:
    """Labels under any name that are a score cut at a threshold, or that a score is the confidence in."""
    found = []
    for each in survey.free(truth.name, *scores):
        if not share_classes(truth, each) or twins(truth, each):
            continue
        called = each.header.says(Cue.LABEL, Cue.KIND, Cue.OUTPUT) and each.header.says_only(Cue.OUTPUT)
        sure = [score for score in survey.of(scores) if score.unit and (score.finite >= 0.5).all()]
        if any(_is_cut(each, score) for score in survey.of(scores)) or (called and sure):
            found.append(each)
    return Choice(names(found), "Holds the truth's classes, and follows from the score.") if found else NONE


def read(draft: Draft) -> None:
    roles = draft.roles
    classes, truth, labels, flags = _two_classes(draft)
    scores = scores_of(draft, classes, list(labels.values()))
    draft.positive = _positive(draft, classes, truth, scores)
    positive = draft.positive.value
    draft.classes = (classes[1 - classes.index(positive)], positive)
    draft.truth = truth == classes.index(positive)
    predicted = {name: codes == classes.index(positive) for name, codes in labels.items()}
    for name, flagged in flags.items():
        predicted[name] = flagged
        draft.warn(f"'{name}' does not use the truth's class names. Its yes is read as '{positive}'.")
    columns, sample = roles.predicted or (), spread(len(truth))

    def agreed(i: int, j: int) -> float:
        return agreement(scores[i], classes, positive, predicted[columns[j]], sample)

    pairs = pair_up([each.header for each in scores], [parse(name) for name in columns], agreed)
    for i, j in pairs:
        score, column = None if i is None else scores[i], None if j is None else columns[j]
        flagged = None if column is None else predicted[column]
        if score is None:
            draft.models.append(Model(model_name((), column), flagged))
            continue
        name = model_name(score.columns, column, score.title if len(pairs) > 1 else "")
        values = for_positive(draft, score, flagged)
        draft.models.append(Model(name, flagged, turned(values) if name in roles.flipped else values))


def _two_classes(
    draft: Draft,
) -> tuple[tuple[str, ...], np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The classes, the truth's codes, the predicted codes, and predictions that say only yes or no."""
    table, roles, column = draft.table, draft.roles, draft.truth_column
    truth = table.columns[column].labels()
    labels, flags = {}, {}
    for name in roles.predicted or ():
        labels[name] = _in_truths_words(table.columns[name].labels(), truth)
        signs = polarity(_present(labels[name]))
        known = {squeeze(each) for each in _present(truth)}
        if signs and len(known) == 2 and not known & {squeeze(each) for each in signs}:
            own = labels.pop(name)
            said = np.array([*(signs.get(each, -1) for each in own.names), -1], dtype=np.int8)[own.codes]
            flags[name] = said == 1
            draft.lacks("prediction", [name], said < 0)
    coded = code([truth, *labels.values()], two=True)
    draft.notes += coded.notes
    classes = coded.classes
    if len(classes) > 2:
        raise InputError(
            f"A binary task has two classes, but there are {len(classes):,} in {quoted([column, *labels])}: "
            f"{quoted(classes)}. Choose another task with --task, or other columns; scores go with --score."
        )
    if not classes:
        raise InputError(f"Column '{column}' is empty. Name the column of true classes with --truth.")
    for name, codes in zip([column, *labels], coded.columns, strict=True):
        draft.lacks("truth" if name == column else "prediction", [name], codes < 0)
    if len(classes) == 1:
        classes = (classes[0], _absent_class(draft, classes[0]))
    return classes, coded.columns[0], dict(zip(labels, coded.columns[1:], strict=True)), flags


def _present(labels: Labels) -> set[str]:
    return set(labels.names) - missing_words(labels.names, two=True)


def _in_truths_words(labels: Labels, truth: Labels) -> Labels:
    """A predicted 1 or True is the truth's Yes."""
    theirs, ours = polarity(_present(labels)), polarity(_present(truth))
    if not theirs or not ours or set(theirs) <= set(ours):
        return labels
    word = {not said: opposite(name) for name, said in ours.items()} | {
        said: name for name, said in ours.items()
    }
    return Labels(
        labels.codes, tuple(word[theirs[name]] if name in theirs else name for name in labels.names)
    )


def _absent_class(draft: Draft, only: str) -> str:
    """The second class of a file that has one: from a score column's name, the user, or the usual opposite."""
    headers, wanted = draft.roles.scores or (), draft.roles.positive
    for family in families(headers, [only]) if len(headers) == 2 else ():
        for header in set(headers) - set(family.columns.values()):
            other = family.middle(header)
            if other and sums_to_one([numbers_of(draft.table, each) for each in headers]):
                return other
    return wanted if wanted and named(wanted, [only]) is None else opposite(only)


def _positive(
    draft: Draft, classes: tuple[str, ...], truth: np.ndarray, scores: Sequence[Score]
) -> Choice[str]:
    if (wanted := draft.roles.positive) is not None:
        if (name := named(wanted, classes)) is None:
            raise InputError(f"There is no class '{wanted}'. Pass one of {quoted(classes)} with --positive.")
        return Choice(name, CHOSEN)
    said = {next(iter(score.by_class)) if len(score.by_class) == 1 else None for score in scores}
    if len(said) == 1 and (name := said.pop()) is not None:
        return Choice(name, "The score column is named after it.")
    if (name := usual_positive(classes)) is not None:
        return Choice(
            name, "It is the usual word for positive, or stands against the usual word for negative."
        )
    count = None if draft.roles.count is None else numbers_of(draft.table, draft.roles.count)
    sizes = [np.count_nonzero(truth == i) if count is None else np.nansum(count[truth == i]) for i in (0, 1)]
    if classes[1] == opposite(classes[0]) and not sizes[1]:
        return Choice(classes[0], "It is the only class.")
    if any(not score.by_class for score in scores):
        draft.notes.append(
            Note(f"A high score is read as '{classes[bool(sizes[1] <= sizes[0])]}', the rarer class.")
        )
    return Choice(classes[bool(sizes[1] <= sizes[0])], "It is the rarer class.")
