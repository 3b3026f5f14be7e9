"""The layout of the Compare page."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Deferred,
    Fold,
    Grid,
    Heading,
    Inline,
    SampleOffer,
    Sentence,
    Switch,
    switch_or_select,
)
from dashboard.display.findings import finding_blocks, warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import (
    compare_models,
    mixed_thresholds_warning,
    rankable_metrics,
    relative_to,
    thresholds_in_use,
)
from dashboard.evaluation.result import merge_model_findings
from dashboard.evaluation.scoreboard import Scoreboard, comparison_verdict, other_metrics_summary
from dashboard.intake import separating_columns
from dashboard.intake.samples import DEFAULT_SAMPLE, SAMPLES
from dashboard.progress import Progress
from dashboard.settings import Option, Settings, filters_in_words
from dashboard.tasks.common.classes import open_class
from dashboard.views.compare import charts, curves
from dashboard.views.compare.controls import metric_choice, tolerance_button, tolerance_editor
from dashboard.views.compare.runs import runs_blocks
from dashboard.views.compare.tables import all_pairs, pair_table, values_table
from metrics.catalogue import Metric
from metrics.class_rankings import ClassRankings
from metrics.ranking import Ranking

PAIR = Option("compare_pair", "")
REFERENCE = Option("compare_baseline", "")
"""The model that the others are plotted against. If it is empty, that is the best model."""
RULES = {"": "default", "bep": "BEP", "f1": "best F1", "youden": "Youden's J"}
MIXED_RULES = "set per model"


def compare(evaluation: Evaluation) -> list[Block]:
    has_several_models, experiment = len(evaluation.predictions.models) > 1, evaluation.predictions.experiment
    picker = _class_picker(evaluation)
    if evaluation.selected_class is not None:
        # The selected metrics are averages over classes, which do not apply to a single class.
        settings = replace(evaluation.settings, metrics=None)
        evaluation = evaluation.for_selected_class.with_settings(settings)
    if pooled := separating_columns(evaluation.predictions):
        run = filters_in_words(filter_ for filter_ in evaluation.settings.filters if filter_.column in pooled)
        title = f"Compare models on the rows where {run}" if run else "Compare models on all runs pooled"
        below = [Fold(title, lambda: _model_comparison(evaluation, []))] if has_several_models else []
        return [Deferred(partial(runs_blocks, evaluation, picker)), *below]
    if not has_several_models:
        text = (
            "A comparison needs predictions from at least two models on the same rows. "
            "Give each model its own columns, or add a second file below."
        )
        same_task = (key for key, sample in SAMPLES.items() if sample.task == evaluation.task.name)
        return [SampleOffer(text, next(same_task, DEFAULT_SAMPLE))]
    table = Deferred(partial(runs_blocks, evaluation, [], with_tolerance=False))
    note = Sentence(
        "This test also allows for variation between training sets, "
        "so it can differ from the test on the pooled rows above.",
        "caption",
    )
    by_fold = (
        [Fold("Mean and SD over the folds", lambda: [note, table])] if experiment and experiment.folds else []
    )
    return [*_model_comparison(evaluation, picker), *by_fold]


def _model_comparison(evaluation: Evaluation, picker: Sequence[Block]) -> list[Block]:
    if (run_models := evaluation.task.run_models) is None:
        return _page(evaluation, picker)

    def after_running_models(progress: Progress) -> list[Block]:
        run_models(evaluation, (), progress)
        return _page(evaluation, picker)

    return [Deferred(after_running_models)]


def _page(evaluation: Evaluation, picker: Sequence[Block]) -> list[Block]:
    board = Scoreboard.of(evaluation)
    primary, settings = board.primary, evaluation.settings
    controls = [*_rule_choice(evaluation), *picker]
    values: list[Block] = [values_table(board)]
    if evaluation.task.thresholds:
        values += curves.curve_blocks([evaluation.for_model(name) for name in _best_first(board)])
    summary: list[Block] = [Deferred(lambda progress: [comparison_verdict(board, progress).as_block()])]
    results = values
    if primary:
        controls = [*metric_choice(rankable_metrics(evaluation), primary), *controls]
        summary += [Deferred(partial(_other_metrics, board, primary)), *tolerance_editor(settings, primary)]
        differences = Deferred(partial(_difference_charts, board, primary))
        results = [differences, *values] if len(evaluation.predictions.models) > 2 else [*values, differences]
        results.append(Deferred(partial(_pairwise_tests, board)))
    switches = [control for control in controls if isinstance(control, Switch)]
    findings = [*curves.all_at_chance(evaluation), *evaluation.findings_on("intervals")]
    return [
        *summary,
        *_derived_model_caveat(evaluation, primary),
        *finding_blocks([*findings, *mixed_thresholds_warning(evaluation)]),
        *([Inline(switches)] if switches else []),
        *(control for control in controls if not isinstance(control, Switch)),
        *results,
        *_notes(evaluation),
    ]


def _derived_model_caveat(evaluation: Evaluation, primary: Metric | None) -> list[Block]:
    """Say that a ranking metric cannot show what a derived model is for."""
    is_ranking = primary is not None and evaluation.summary_type(primary) in (Ranking, ClassRankings)
    if any(model.expected_costs for model in evaluation.predictions.models):
        return [
            Sentence(
                "An expected-saving model ranks rows by money. Judge it by its total cost, on Decide.",
                "caption",
            )
        ]
    if not (is_ranking and any(model.fit for model in evaluation.predictions.models)):
        return []
    text = (
        "Calibration changes the probabilities, and can lower a ranking metric slightly through ties and "
        "cross-fitting. Judge it by the Brier score or the log loss."
    )
    return [Sentence(text, "caption")]


def _other_metrics(board: Scoreboard, primary: Metric, progress: Progress) -> list[Block]:
    """Summarise the other metrics, on a line that also has the button to change the tolerance."""
    (best, _), *_ = board.ranked_models(primary)
    test, *_ = relative_to(compare_models(board.evaluation, [primary.key], progress), best).values()
    button = tolerance_button(board.evaluation.settings, test.tolerance)
    return [Inline([Sentence(other_metrics_summary(board, progress)), *button])]


def _class_picker(evaluation: Evaluation) -> list[Block]:
    if (rest := evaluation.task.one_vs_rest) is None:
        return []
    choices: dict[str | None, str] = {None: "all", **{name: name for name in evaluation.classes}}
    return [switch_or_select(rest.one.capitalize(), choices, evaluation.selected_class, open_class)]


def _rule_choice(evaluation: Evaluation) -> list[Block]:
    """Offer one rule that sets every model's threshold, on every page."""
    if not (in_use := thresholds_in_use(evaluation)):
        return []
    rule = in_use.pop() if len(in_use) == 1 else MIXED_RULES
    current = "" if rule is None else rule if isinstance(rule, str) else formatting.exact(rule)

    def apply_rule(settings: Settings, selected: str) -> Settings:
        if selected == current:
            return settings
        for model in evaluation.for_each_model():
            if model.has_threshold:
                settings = model.set_threshold(settings, selected or None)
        return settings if selected else replace(settings, threshold=None)

    return [Switch("Thresholds", {**RULES, current: RULES.get(current, current)}, current, apply_rule)]


def _best_first(board: Scoreboard) -> list[str]:
    ranked = dict(board.ranked_models(board.primary)) if board.primary else {}
    return list(dict.fromkeys([*ranked, *(model.name for model in board.evaluation.predictions.models)]))


def _difference_charts(board: Scoreboard, metric: Metric, progress: Progress) -> list[Block]:
    """Plot each model's difference from the best model, or from the reference that the user selected."""
    evaluation, values = board.evaluation, dict(board.ranked_models(metric))
    indices = {model.name: index for index, model in enumerate(evaluation.predictions.models)}
    selected = saved if (saved := evaluation.settings.get(REFERENCE)) in values else ""
    reference = selected or next(iter(values))
    tests = relative_to(compare_models(evaluation, [metric.key], progress), reference)
    differences = charts.difference_chart(metric, values, reference, tests, indices)
    if len(indices) > 2:
        names = {"": "best", **{name: phrases.clipped(name) for name in indices if name in values}}
        return [switch_or_select("Reference", names, selected, REFERENCE.apply), differences]
    intervals = {
        name: evaluation.for_model(name).intervals([metric.key], progress)[metric.key] for name in values
    }
    return [Grid([charts.value_chart(metric, values, intervals, indices), differences], min_width=320)]


def _pairwise_tests(board: Scoreboard, progress: Progress) -> list[Block]:
    evaluation = board.evaluation
    tests = compare_models(evaluation, board.keys, progress)
    both_directions = (oriented for test in tests for oriented in (test, test.reversed()))
    by_pair = {(test.metric, test.a, test.b): test for test in both_directions}
    pairs = {"\n".join(sorted(pair)): pair for pair in itertools.combinations(_best_first(board), 2)}
    selected = saved if (saved := evaluation.settings.get(PAIR)) in pairs else next(iter(pairs))
    a, b = pairs[selected]
    labels = {key: " vs. ".join(map(phrases.clipped, pair)) for key, pair in pairs.items()}
    return [
        Heading("Pairwise tests"),
        *([switch_or_select("Pair", labels, selected, PAIR.apply)] if len(pairs) > 1 else []),
        pair_table(evaluation, a, b, [by_pair[key, a, b] for key in board.keys if (key, a, b) in by_pair]),
        Fold("Download all pairs", lambda: all_pairs(tests)),
    ]


def _notes(evaluation: Evaluation) -> list[Block]:
    """Show each model's findings from Explore. A finding that all the models share appears once."""
    by_model = {model.model.name: model.findings_on("result") for model in evaluation.for_each_model()}
    warnings, notes = warnings_and_notes(merge_model_findings(by_model))
    return [*warnings, *([Fold("Notes on these numbers", lambda: notes)] if notes else [])]
