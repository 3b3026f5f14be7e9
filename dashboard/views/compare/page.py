"""Is A really better than B?"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Apply,
    Block,
    Cell,
    Download,
    Fold,
    Grid,
    Heading,
    Inline,
    Later,
    Needs,
    Rows,
    Select,
    Sentence,
    Switch,
    Table,
)
from dashboard.display.export import to_csv
from dashboard.display.findings import finding_blocks, warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import (
    Comparison,
    comparisons,
    is_comparable,
    mixed_thresholds,
    thresholds_in_use,
)
from dashboard.evaluation.result import findings_of_all
from dashboard.evaluation.scoreboard import JUDGE_BY, Scoreboard, second_opinion, verdict
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.intake.samples import FIRST_SAMPLE, SAMPLES
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.common.classes import open_class
from dashboard.views.compare import charts, curves
from metrics.catalogue import CATALOGUE, Metric
from metrics.undefined import reason_of

PAIR = Option("compare_pair", "")
RULES = {"": "usual", "bep": "BEP", "f1": "best F1", "youden": "Youden's J"}
EACH_ITS_OWN = "each its own"
MOST_LETTERS_IN_A_SWITCH = 110
MOST_IN_A_CHART = 10


def compare(evaluation: Evaluation) -> list[Block]:
    if len(evaluation.predictions.models) < 2:
        text = (
            "Comparing needs two models or more on the same rows. "
            "Give each model its own columns in the file, or add a second file below."
        )
        alike = (key for key, sample in SAMPLES.items() if sample.task == evaluation.task.name)
        return [Needs(text, next(alike, FIRST_SAMPLE))]
    picker = _class_picker(evaluation)
    if evaluation.opened_class is not None:
        # The chosen metrics are averages over the classes, which one class does not have.
        settings = replace(evaluation.settings, metrics=None)
        evaluation = evaluation.for_class(evaluation.opened_class).with_settings(settings)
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
    blocks: list[Block] = [
        Later(lambda progress: [Sentence(verdict(board, progress), "lead")]),
        Later(lambda progress: [Sentence(second_opinion(board, progress))]),
        *finding_blocks([*evaluation.findings_on("intervals"), *mixed_thresholds(evaluation)]),
        *([Inline(switches)] if switches else []),
        *(control for control in controls if not isinstance(control, Switch)),
        _values_table(board),
    ]
    if evaluation.task.thresholds:
        blocks += curves.curve_blocks([evaluation.for_model(name) for name in _best_first(board)])
    if judge := board.judge:
        blocks.append(Later(lambda progress: _differences(board, judge, progress)))
    return blocks + _notes(evaluation)


def _choice(label: str, choices: Mapping[Any, str], value: Any, apply: Apply) -> Switch | Select:
    fits = sum(len(text) + 3 for text in choices.values()) <= MOST_LETTERS_IN_A_SWITCH
    return (Switch if fits else Select)(label, choices, value, apply)


def _class_picker(evaluation: Evaluation) -> list[Block]:
    if (rest := evaluation.task.one_vs_rest) is None:
        return []
    choices: dict[str | None, str] = {None: "all", **{name: name for name in evaluation.classes}}
    return [_choice(rest.one.capitalize(), choices, evaluation.opened_class, open_class)]


def _judge_choice(board: Scoreboard) -> list[Block]:
    able, judge = {key: metric.name for key, metric in board.judges.items()}, board.judge
    return [_choice("Judge by", able, judge.key, JUDGE_BY.apply)] if judge and len(able) > 1 else []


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


def _values_table(board: Scoreboard) -> Table:
    """A row for each model, with the best value of each metric marked."""
    models = {each.model.name: each for each in board.evaluation.for_each_model()}
    thresholds = {name: threshold_shown(each) for name, each in models.items() if each.has_threshold}
    rows: list[list[str | Cell]] = [
        [
            Cell(phrases.clipped(name, 32), hint=name, colour=each.colour),
            *([thresholds.get(name, "none")] if thresholds else []),
            *(_value_cell(metric, by_model, name) for metric, by_model in board.values.items()),
        ]
        for name, each in models.items()
    ]
    header = ["Model", *(["Threshold"] if thresholds else []), *(metric.name for metric in board.values)]
    return Table(header, rows, caption="★ marks the best on these rows, which may be by chance.")


def _value_cell(metric: Metric, values: Mapping[str, float], name: str) -> Cell:
    merits = {each: -math.inf if math.isnan(value) else metric.merit(value) for each, value in values.items()}
    top = [each for each in merits if math.isclose(merits[each], max(merits.values()), rel_tol=1e-12)]
    best = is_comparable(metric) and name in top and len(top) < len(values)
    text = formatting.metric_value(metric, values[name])
    return Cell(f"★ {text}" if best else text, strong=best, hint=reason_of(values[name]) or "")


def _differences(board: Scoreboard, judge: Metric, progress: Progress) -> list[Block]:
    evaluation = board.evaluation
    tests = comparisons(evaluation, board.keys, progress)
    by_pair = {(test.metric, each.a, each.b): each for test in tests for each in (test, test.reversed())}
    ranked = dict(board.standings(judge)[:MOST_IN_A_CHART])
    places = {model.name: place for place, model in enumerate(evaluation.predictions.models)}
    own = {name: evaluation.for_model(name).intervals([judge.key], progress)[judge.key] for name in ranked}
    # With more than three models, each is set against the best alone.
    drawn = list(itertools.combinations(ranked, 2))[: max(len(ranked) - 1, 3)]
    gaps = [by_pair[judge.key, a, b] for a, b in drawn if (judge.key, a, b) in by_pair]
    pictures = [charts.value_chart(judge, ranked, own, places), charts.gap_chart(judge, gaps, places)]

    pairs = {"\n".join(sorted(pair)): pair for pair in itertools.combinations(_best_first(board), 2)}
    shown = picked if (picked := evaluation.settings.get(PAIR)) in pairs else next(iter(pairs))
    a, b = pairs[shown]
    labels = {key: " and ".join(map(phrases.clipped, pair)) for key, pair in pairs.items()}
    return [
        Grid(pictures, least=320),
        Heading("Every difference"),
        *([_choice("Pair", labels, shown, PAIR.apply)] if len(pairs) > 1 else []),
        _pair_table(evaluation, a, b, [by_pair[key, a, b] for key in board.keys if (key, a, b) in by_pair]),
        Fold("All pairs, to download", lambda: _all_pairs(tests)),
    ]


def _p_text(p: float) -> str:
    return "" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def _pair_table(evaluation: Evaluation, a: str, b: str, tests: Sequence[Comparison]) -> Table:
    rows: list[list[str | Cell]] = []
    for test in tests:
        metric = CATALOGUE[test.metric]
        colour = evaluation.for_model(test.winner).colour if test.winner else ""
        ends = (
            "none"
            if test.reason
            else f"{formatting.signed(metric, test.low)} to {formatting.signed(metric, test.high)}"
        )
        verdict = Cell(test.verdict, strong=bool(test.winner), colour=colour)
        numbers = (
            formatting.signed(metric, test.difference),
            Cell(ends, hint=test.reason or ""),
            _p_text(test.p),
        )
        rows.append([metric.name, verdict, *numbers, test.method])
    caption = f"Each difference is {a} minus {b}. A model is called better where p is under 0.05."
    if (models := len(evaluation.predictions.models)) > 2:
        caption += f" p has Holm's correction for {math.comb(models, 2)} pairs; the intervals do not."
    return Table(
        ["Metric", "Verdict", "Difference", "95% interval", "p", "Test"],
        rows,
        caption=caption,
        words=(0, 1, 5),
    )


def _all_pairs(tests: Sequence[Comparison]) -> list[Block]:
    frame = pd.DataFrame([test.as_json() for test in tests])
    return [
        Rows(frame.head(1000), index=False),
        Download("Download as CSV", "comparisons.csv", lambda: to_csv(frame)),
    ]


def _notes(evaluation: Evaluation) -> list[Block]:
    """What Explore says of each model. What it says of all alike is said once."""
    by_model = {each.model.name: each.findings_on("result") for each in evaluation.for_each_model()}
    warnings, notes = warnings_and_notes(findings_of_all(by_model))
    return [*warnings, *([Fold("Notes on these numbers", lambda: notes)] if notes else [])]
