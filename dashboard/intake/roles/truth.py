"""Finding the truth: by name where a name says so, checked against the predictions, else by the values."""

from collections.abc import Sequence

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import squeeze
from dashboard.intake.roles.decided import follows_from_scores, is_decided_by_scores, is_top_class
from dashboard.intake.roles.detected import NAME_THE_TRUTH, Columns, Detected, Unsure
from dashboard.intake.roles.families import families
from dashboard.intake.roles.outputs import class_columns, holds_classes
from dashboard.intake.roles.relations import (
    is_error_of,
    related,
    same_scale,
    share_classes,
    strength,
    thresholded,
    twins,
)
from dashboard.intake.roles.sets import labels_in, separator
from dashboard.intake.roles.survey import ENOUGH_ROWS, FEW_CLASSES, Profile, Survey, names, outputs_of
from dashboard.intake.vocabulary import WRITERS, Cue
from dashboard.phrases import quoted

CERTAIN, LIKELY, POSSIBLE = 4, 3, 2
"""How firmly a header names the truth: `y_true`; `label` or `actual_price`; `class` or `clf_target`."""


def find_truth(survey: Survey) -> Columns:
    outputs = _outputs(survey)
    predictions = [each for each in outputs if each.header.says(Cue.PREDICTED, Cue.PROBABILITY)]
    # caret names each score column after its class, which may be `real` or `target`.
    texts = (each for each in survey.profiles.values() if each.column.kind == "text")
    classes = {name for each in texts if each.distinct <= FEW_CLASSES for name in each.values}
    rank = {
        each: _rank(each, predictions)
        for each in survey.unclaimed()
        if not (each.fractional and each.in_0_1 and squeeze(each.name) in classes)
    }
    outputs = [each for each in outputs if rank.get(each, 0) < LIKELY] if len(outputs) > 1 else outputs
    taken = set(outputs)
    pool = [each for each in rank if each not in taken and (rank[each] or not each.aside)]
    fit = {each: _fit(survey, each, outputs) for each in pool}
    best_fit = max(fit.values(), default=0)
    needed = {CERTAIN: 0, LIKELY: min(1, best_fit), POSSIBLE: best_fit}
    named = [each for each in pool if rank[each] and fit[each] >= needed[rank[each]]]
    if not any(rank[each] >= LIKELY for each in named) and (written := _by_writer(survey, outputs)):
        return written
    if not named and (shown := _vouched_for(survey, pool, outputs) or _outcome(survey, outputs)):
        return shown
    if named:
        return _by_name(survey, named, {each: (rank[each], fit[each]) for each in pool}, outputs)
    for each in survey.unclaimed():
        if each.header.says(Cue.TRUTH, Cue.LABEL) and not each.named_predicted and each.full.kind == "empty":
            raise InputError(
                f"Column '{each.name}' is empty. Fill in the true answers, or choose their column (--truth)."
            )
    if not best_fit and (unlikely := _unlikely(survey, outputs)):
        return _by_values(survey, unlikely, [each for each in outputs if each not in unlikely])
    if not best_fit:
        return _without_a_fit(survey, pool, outputs)
    return _by_values(survey, [each for each in pool if fit[each] == best_fit], outputs)


def _by_name(
    survey: Survey, named: list[Profile], merit: dict[Profile, tuple[int, int]], outputs: Sequence[Profile]
) -> Columns:
    """The best-named column, unless it is a prediction. `merit` is each candidate's rank and fit."""
    first = max(named, key=merit.__getitem__)
    rank, fit = merit[first]
    if rank < CERTAIN and follows_from_scores(survey, first, outputs):
        rivals = [each for each in merit if share_classes(first, each) and not twins(first, each)]
        # Where one model is perfect, another's labels must not become the truth.
        rivals = [each for each in rivals if not is_decided_by_scores(survey, each, outputs)]
        rivals = [each for each in rivals if merit[each][0]] or [
            each for each in rivals if related(first, each)
        ]
        if rivals:
            why = f"'{first.name}' follows from the score, so it is the prediction, and this has its classes."
            sure = len(rivals) == 1 and (merit[rivals[0]][0] or len(first.cells) >= ENOUGH_ROWS)
            rivals.sort(key=lambda each: -strength(each, first))
            return Detected((rivals[0].name,), why, "" if sure else _which(survey, [*rivals, first]))
    # A class's id and its name are one truth. Take the one that the predictions use, else the name.
    same = [
        first,
        *(each for each in merit if (merit[each][0] or merit[each][1] > fit) and twins(first, each)),
    ]
    chosen = max(same, key=lambda each: (merit[each][1], not each.numeric, merit[each][0]))
    level = [each for each in named if merit[each] == merit[first] and each not in same]
    why = "Named like the truth." if chosen.header.cues else "A prediction is named after it."
    caution = ""
    if rank < CERTAIN and len(first.cells) >= 50 and is_decided_by_scores(survey, first, outputs):
        caution = (
            f"'{chosen.name}' follows exactly from the scores. Either the model is perfect, "
            "or this column is its prediction and the file has no truth."
        )
    elif _is_old_pycaret_output(survey, first, outputs):
        before = survey.of(survey.profiles)[-2]
        return Detected((before.name,), doubt=_which(survey, [before, first]))
    return Detected(
        (chosen.name,), why, _which(survey, [chosen, *level]) if level else "", _doubtful(caution)
    )


def _is_old_pycaret_output(survey: Survey, column: Profile, outputs: Sequence[Profile]) -> bool:
    """PyCaret 2 adds a predicted quantity as a last column `Label`, right after the truth."""
    *others, last = survey.profiles.values()
    return (
        column is last
        and last.name == "Label"
        and last.fractional
        and not outputs
        and bool(others)
        and strength(others[-1], last) > 0.5
    )


def _vouched_for(survey: Survey, pool: Sequence[Profile], outputs: Sequence[Profile]) -> Columns | None:
    """The one column from which the file's own `residual` or `correct` was worked out."""
    derived = [each for each in survey.unclaimed() if each.header.says(Cue.DERIVED) and each.distinct > 1]
    found = {
        each: witness
        for witness in derived[:5]
        for output in outputs[:5]
        for each in pool
        if _same_form(each, output) and is_error_of(witness, each, output)
    }
    if len(found) != 1:
        return None
    ((truth, witness),) = found.items()
    return Detected((truth.name,), f"'{witness.name}' was worked out from it and the prediction.")


def _outcome(survey: Survey, outputs: Sequence[Profile]) -> Columns | None:
    """A lone `result` is the truth where there are scores for its classes, and it does not follow them."""
    labels = [each for each in outputs if each.discrete and not each.varied]
    if len(labels) != 1 or labels[0].header.says(Cue.PREDICTED, Cue.MODEL, Cue.CLUSTER):
        return None
    (column,) = labels
    if class_columns(survey, column, column.column.labels().names) and not is_top_class(survey, column):
        return Detected((column.name,), "The scores are named after its classes.")
    return None


def _outputs(survey: Survey) -> list[Profile]:
    """The columns that look like a model's output before the truth is known."""
    free = survey.free()
    if given := survey.of(outputs_of(survey.asked)):
        return given + [each for each in free if each.header.says(Cue.PREDICTED, Cue.PROBABILITY)]
    found = [each for each in free if each.named_output]
    found = [each for each in found if each.header.says(Cue.PREDICTED) or not _says_true(each)]
    # Beside a `prediction` or a `score`, an `answer` or a `response` may well be the truth.
    weak = [each for each in found if each.named_predicted and not each.named_score]
    firm = [each for each in found if each not in weak or each.header.says(Cue.PREDICTED, Cue.MODEL)]
    has_truth = any(_says_true(each) or each.header.says(Cue.LABEL) for each in free if each not in found)
    return firm if firm and not has_truth else found


def _unlikely(survey: Survey, outputs: Sequence[Profile]) -> list[Profile]:
    """Columns such as `score` or `language`, whose names point elsewhere but which fit a prediction."""
    predicted = [each for each in outputs if each.header.says(Cue.PREDICTED)]
    others = [each for each in survey.unclaimed() if not each.incidental and each not in predicted]
    others = [each for each in others if not each.header.says(Cue.PROBABILITY, Cue.MODEL)]
    alike = [each for each in others if any(_same_form(each, output) for output in predicted)]
    return [each for each in alike if any(related(each, output) for output in predicted)] or alike


def _says_true(column: Profile) -> bool:
    """`actual_score` is a truth; `prob_true` and `true_class_prob` are not."""
    return column.header.says(Cue.TRUTH) and not (column.header.says(Cue.PROBABILITY) and column.fractional)


def _rank(column: Profile, predictions: Sequence[Profile]) -> int:
    header = column.header
    if header.says(Cue.PREDICTED) or column.column.kind in ("empty", "date") or column.identifier:
        return 0
    if "correct" in header.words and not (column.flag or column.fractional):
        return LIKELY
    if column.aside:
        return 0
    echoed = bool(header.stem) and any(
        # A number that is named after a system's sentences is a metric of them.
        each.header.stem == header.stem and not (each.prose and column.numeric)
        for each in predictions
    )
    pure = header.says_only(Cue.ID, Cue.OUTPUT, Cue.CLUSTER)
    if _says_true(column):
        # Among texts, the "actual" one is what the system wrote.
        return CERTAIN if (pure or echoed) and not (column.prose and "actual" in header.words) else LIKELY
    if header.says(Cue.PROBABILITY, Cue.SCORE, Cue.CLUSTER):
        return 0
    if (echoed and not header.says(Cue.MODEL)) or (header.says(Cue.LABEL) and pure):
        return LIKELY
    return POSSIBLE if header.says(Cue.LABEL) or (header.says(Cue.KIND, Cue.OUTPUT) and pure) else 0


def _fit(survey: Survey, column: Profile, outputs: Sequence[Profile]) -> int:
    """2 where a prediction has its form or scores name its classes, 3 for both, 1 where one could serve."""
    few = column.discrete and (not column.varied or column.distinct <= 5)
    if few and not column.flag and class_columns(survey, column, column.column.labels().names):
        return 3 if any(_same_form(column, each) for each in outputs) else 2
    if any(_same_form(column, each) for each in outputs) or _lists_scored_labels(column, outputs):
        return 2
    if not outputs:
        return int(column.two_valued and any(each.fractional for each in survey.free(column.name)))
    scored = column.two_valued and any(each.width or each.numeric or each.flag for each in outputs)
    grouped = few and any(each.named_cluster or each.width == column.distinct for each in outputs)
    return int(scored or grouped or (few and survey.asked.task == "clustering"))


def _lists_scored_labels(column: Profile, outputs: Sequence[Profile]) -> bool:
    """Whether the cells are lists such as `a|b`, with an output that is named after each label."""
    if column.column.kind not in ("text", "list") or column.prose or column.width or len(outputs) < 2:
        return False
    mark = separator([column.column])
    labels = labels_in(column.column, mark) if mark or column.lists else ()
    return len(labels) > 1 and any(
        len(each.columns) == len(labels) for each in families(names(outputs), labels)
    )


def _same_form(truth: Profile, output: Profile) -> bool:
    """Whether the output holds this column's classes, its kind of text, or numbers on its scale."""
    if output.named_cluster or (output.named_score and not output.header.says(Cue.PREDICTED)):
        return False
    if output.column.kind == "list" or truth.column.kind == "list":
        return output.column.kind == truth.column.kind
    if output.discrete and not output.varied and (output.distinct <= FEW_CLASSES or not output.numeric):
        most = 3 if output.two_valued else max(3 * output.distinct, 10)
        shared = truth.discrete and (truth.flag or not truth.values.isdisjoint(output.values))
        return shared and truth.distinct <= most and holds_classes(truth, output)
    if len(truth.finite) and len(output.finite):
        if output.in_0_1 and (not truth.in_0_1 or output.header.says(Cue.PROBABILITY, Cue.SCORE)):
            return False
        return not truth.two_valued and same_scale(truth, output)
    return truth.column.kind == output.column.kind == "text" and truth.varied


def _by_writer(survey: Survey, outputs: Sequence[Profile]) -> Columns | None:
    columns = list(survey.profiles.values())
    for writer in WRITERS:
        if all(header in survey.profiles for header in writer.headers):
            position = survey[writer.headers[0]].position
            truth = survey[writer.truth] if writer.truth else columns[position - 1]
            if truth in survey.unclaimed() and any(_same_form(truth, each) for each in outputs):
                return Detected((truth.name,), f"{writer.name} writes the truth there.")
    return None


def _without_a_fit(survey: Survey, pool: list[Profile], outputs: Sequence[Profile]) -> Columns:
    flags = [each for each in survey.unclaimed() if each.flag and each not in outputs]
    pool = sorted(pool, key=lambda each: not each.discrete) or flags
    if not pool:
        message = (
            f"No column holds the true answers; there are only {quoted(survey.profiles)}. "
            "Add the file that has them (--with), or choose their column (--truth)."
        )
        raise Unsure(message, survey.asked, lacks="truth")
    return Detected((pool[0].name,), doubt=_which(survey, pool))


def _by_values(survey: Survey, pool: list[Profile], outputs: Sequence[Profile]) -> Columns:
    """With no name to go by, take the one column that clearly fits the predictions, or ask."""
    outputs = outputs or [each for each in survey.free() if each.fractional]
    if len(pool) > 1 and len(pool[0].cells) >= ENOUGH_ROWS:
        pool = [each for each in pool if not any(thresholded(each, output) for output in outputs)] or pool
    alike = {each: [output for output in outputs if _same_form(each, output)] or outputs for each in pool}
    power = {each: max((strength(each, output) for output in alike[each]), default=0.0) for each in pool}
    pool.sort(key=lambda each: (-round(power[each], 9), each.numeric))
    first, *others = pool
    others = [each for each in others if not twins(first, each)]
    # A feature can be 0 or 1 like the predictions, but will not share their class names.
    own_names = not (first.numeric or first.flag or first.prose) and _fit(survey, first, outputs) > 1
    if first.prose or (not own_names and all(_predicts_another(first, each) for each in alike[first])):
        return Detected((first.name,), doubt=_which(survey, pool))
    linked = any(related(first, output) for output in alike[first])
    if not others and not survey.free(first.name, *names(outputs)):
        unrelated = (
            f"No column is named like the truth, and the predictions hardly follow '{first.name}'. "
            "Check that it is the truth."
        )
        # A clustering does not share the truth's names, so `related` says nothing of it.
        judged = (
            len(first.cells) >= 50 and first.distinct > 1 and not any(each.named_cluster for each in outputs)
        )
        caution = unrelated if judged and not linked and not own_names else ""
        return Detected(
            (first.name,), "The only column that fits the predictions.", finding=_doubtful(caution)
        )
    if (linked or not others) and _has_its_own_score(survey, first, outputs):
        return Detected((first.name,), "A score is named after it.")
    beside = any(abs(first.position - each.position) == 1 for each in outputs)
    ahead = power[first] >= 0.3 and all(power[each] < power[first] - 0.2 for each in others)
    grouped = any(each.named_cluster for each in outputs) and not first.numeric
    if (not others and (own_names or grouped or linked)) or (beside and ahead):
        return Detected(
            (first.name,),
            "It fits the predictions best.",
            finding=None if own_names else lone_truth(first.name),
        )
    return Detected((first.name,), doubt=_which(survey, pool))


def _has_its_own_score(survey: Survey, column: Profile, outputs: Sequence[Profile]) -> bool:
    """As `has_cancer` has `cancer_risk`, unless it is only that score at a threshold."""
    subject = column.header.stem - {"has", "was"}
    scored = any(each.named_score and subject <= each.header.stem for each in outputs)
    return column.flag and bool(subject) and scored and not is_decided_by_scores(survey, column, outputs)


def _predicts_another(column: Profile, output: Profile) -> bool:
    """`predicted_price` says that the truth is a price, and `income` is none."""
    header = output.header
    subject = header.says(Cue.PREDICTED) and not header.says(Cue.MODEL) and not header.says_only(Cue.OUTPUT)
    return subject and header.stem.isdisjoint(column.header.words)


def lone_truth(column: str) -> Finding:
    text = f"No column is named like the truth. '{column}' fits best; check that it is the truth."
    confirm = Remedy("It is the truth", "--truth", (column,))
    return Finding.warning("doubtful-truth", text, confirm).failing_checks(NAME_THE_TRUTH)


def _doubtful(text: str) -> Finding | None:
    return Finding.warning("doubtful-truth", text).failing_checks(NAME_THE_TRUTH) if text else None


def _which(survey: Survey, likely: Sequence[Profile]) -> str:
    forms = {(each.discrete, each.prose, each.varied) for each in likely}
    others = [each for each in survey.unclaimed() if not each.named_output and not each.identifier]
    named = [each for each in others if each.header.says(Cue.TRUTH, Cue.LABEL)]
    alike = [each for each in others if (each.discrete, each.prose, each.varied) in forms]
    listed = survey.choices([likely[0], *named, *likely], alike.__contains__)
    return f"It is not clear which column is the truth. {listed} could be. Choose it (--truth)."
