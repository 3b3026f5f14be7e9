"""Is A really better than B?"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Fold,
    Grid,
    Heading,
    Inline,
    Later,
    Needs,
    Sentence,
    Switch,
    choice,
)
from dashboard.display.findings import finding_blocks, warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import (
    against,
    comparisons,
    mixed_thresholds,
    thresholds_in_use,
)
from dashboard.evaluation.result import findings_of_all
from dashboard.evaluation.scoreboard import JUDGE_BY, Scoreboard, second_opinion, verdict
from dashboard.intake import pooled_columns
from dashboard.intake.samples import FIRST_SAMPLE, SAMPLES
from dashboard.progress import Progress
from dashboard.settings import Option, Settings, filters_in_words
from dashboard.tasks.common.classes import open_class
from dashboard.views.compare import charts, curves
from dashboard.views.compare.runs import runs_blocks
from dashboard.views.compare.tables import all_pairs, pair_table, values_table
from metrics.catalogue import Metric

PAIR = Option("compare_pair", "")
BASELINE = Option("compare_baseline", "")
"""Empty sets each model against the best."""
RULES = {"": "default", "bep": "BEP", "f1": "best F1", "youden": "Youden's J"}
EACH_ITS_OWN = "each its own"


def compare(evaluation: Evaluation) -> list[Block]:
    several, experiment = len(evaluation.predictions.models) > 1, evaluation.predictions.experiment
    picker = _class_picker(evaluation)
    if evaluation.opened_class is not None:
        # The chosen metrics are averages over the classes, which one class does not have.
        settings = replace(evaluation.settings, metrics=None)
        evaluation = evaluation.opened.with_settings(settings)
    if pooled := pooled_columns(evaluation.predictions):
        kept = filters_in_words(each for each in evaluation.settings.filters if each.column in pooled)
        title = f"Row by row, where {kept}" if kept else "Row by row, with all of them pooled"
        below = [Fold(title, lambda: _row_by_row(evaluation, []))] if several else []
        return [Later(partial(runs_blocks, evaluation, picker)), *below]
    if not several:
        text = (
            "Comparing needs two models or more on the same rows. "
            "Give each model its own columns in the file, or add a second file below."
        )
        alike = (key for key, sample in SAMPLES.items() if sample.task == evaluation.task.name)
        return [Needs(text, next(alike, FIRST_SAMPLE))]
    table = Later(partial(runs_blocks, evaluation, []))
    by_fold = [Fold("Mean and SD over the folds", lambda: [table])] if experiment and experiment.folds else []
    return [*_row_by_row(evaluation, picker), *by_fold]


def _row_by_row(evaluation: Evaluation, picker: Sequence[Block]) -> list[Block]:
    if (run_models := evaluation.task.run_models) is None:
        return _page(evaluation, picker)

    def once_they_have_run(progress: Progress) -> list[Block]:
        run_models(evaluation, (), progress)
        return _page(evaluation, picker)

    return [Later(once_they_have_run)]


def _page(evaluation: Evaluation, picker: Sequence[Block]) -> list[Block]:
    board = Scoreboard.of(evaluation)
    controls = [*_judge_choice(board), *_rule_choice(evaluation), *picker]
    switches = [control for control in controls if isinstance(control, Switch)]

    def answer(progress: Progress) -> list[Block]:
        found = verdict(board, progress)
        return [Sentence(found.headline, "lead"), Sentence(found.numbers)]

    table: list[Block] = [values_table(board)]
    if evaluation.task.thresholds:
        table += curves.curve_blocks([evaluation.for_model(name) for name in _best_first(board)])
    ranked = [Later(partial(_ranked, board, board.judge))] if board.judge else []
    doubts = [*curves.all_like_chance(evaluation), *evaluation.findings_on("intervals")]
    return [
        Later(answer),
        Later(lambda progress: [Sentence(second_opinion(board, progress))]),
        *finding_blocks([*doubts, *mixed_thresholds(evaluation)]),
        *([Inline(switches)] if switches else []),
        *(control for control in controls if not isinstance(control, Switch)),
        *([*ranked, *table] if len(evaluation.predictions.models) > 2 else [*table, *ranked]),
        *([Later(partial(_pairs, board))] if board.judge else []),
        *_notes(evaluation),
    ]


def _class_picker(evaluation: Evaluation) -> list[Block]:
    if (rest := evaluation.task.one_vs_rest) is None:
        return []
    choices: dict[str | None, str] = {None: "all", **{name: name for name in evaluation.classes}}
    return [choice(rest.one.capitalize(), choices, evaluation.opened_class, open_class)]


def _judge_choice(board: Scoreboard) -> list[Block]:
    able, judge = {key: metric.name for key, metric in board.judges.items()}, board.judge
    return [choice("Judge by", able, judge.key, JUDGE_BY.apply)] if judge and len(able) > 1 else []


def _rule_choice(evaluation: Evaluation) -> list[Block]:
    """Sets every model's threshold, here and on the other pages, by one rule."""
    if not (in_use := thresholds_in_use(evaluation)):
        return []
    rule = in_use.pop() if len(in_use) == 1 else EACH_ITS_OWN
    shown = "" if rule is None else rule if isinstance(rule, str) else formatting.exact(rule)

    def adopt(settings: Settings, chosen: str) -> Settings:
        if chosen == shown:
            return settings
        for each in evaluation.for_each_model():
            settings = each.set_threshold(settings, chosen or None) if each.has_threshold else settings
        return settings if chosen else replace(settings, threshold=None)

    return [Switch("Thresholds", {**RULES, shown: RULES.get(shown, shown)}, shown, adopt)]


def _best_first(board: Scoreboard) -> list[str]:
    ranked = dict(board.standings(board.judge)) if board.judge else {}
    return list(dict.fromkeys([*ranked, *(model.name for model in board.evaluation.predictions.models)]))


def _ranked(board: Scoreboard, judge: Metric, progress: Progress) -> list[Block]:
    """Each model against the best, or against the user's baseline."""
    evaluation, values = board.evaluation, dict(board.standings(judge))
    places = {model.name: place for place, model in enumerate(evaluation.predictions.models)}
    baseline = picked if (picked := evaluation.settings.get(BASELINE)) in values else ""
    reference = baseline or next(iter(values))
    tests = against(comparisons(evaluation, [judge.key], progress), reference)
    gaps = charts.ranked_chart(judge, values, reference, tests, places)
    if len(places) > 2:
        names = {"": "the best", **{name: phrases.clipped(name) for name in places if name in values}}
        return [choice("Against", names, baseline, BASELINE.apply), gaps]
    own = {name: evaluation.for_model(name).intervals([judge.key], progress)[judge.key] for name in values}
    return [Grid([charts.value_chart(judge, values, own, places), gaps], least=320)]


def _pairs(board: Scoreboard, progress: Progress) -> list[Block]:
    evaluation = board.evaluation
    tests = comparisons(evaluation, board.keys, progress)
    by_pair = {(test.metric, each.a, each.b): each for test in tests for each in (test, test.reversed())}
    pairs = {"\n".join(sorted(pair)): pair for pair in itertools.combinations(_best_first(board), 2)}
    shown = picked if (picked := evaluation.settings.get(PAIR)) in pairs else next(iter(pairs))
    a, b = pairs[shown]
    labels = {key: " and ".join(map(phrases.clipped, pair)) for key, pair in pairs.items()}
    return [
        Heading("Every difference"),
        *([choice("Pair", labels, shown, PAIR.apply)] if len(pairs) > 1 else []),
        pair_table(evaluation, a, b, [by_pair[key, a, b] for key in board.keys if (key, a, b) in by_pair]),
        Fold("All pairs, to download", lambda: all_pairs(tests)),
    ]


def _notes(evaluation: Evaluation) -> list[Block]:
    """What Explore says of each model. What it says of all alike is said once."""
    by_model = {each.model.name: each.findings_on("result") for each in evaluation.for_each_model()}
    warnings, notes = warnings_and_notes(findings_of_all(by_model))
    return [*warnings, *([Fold("Notes on these numbers", lambda: notes)] if notes else [])]
