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
from dashboard.display.charts import compare as charts
from dashboard.display.export import to_csv
from dashboard.display.formatting import signed
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import comparisons as analysis
from dashboard.evaluation import core as results
from dashboard.evaluation.comparisons import Comparison
from dashboard.evaluation.intervals import interval_notes, intervals
from dashboard.evaluation.scoreboard import (
    JUDGE_BY,
    judge_of,
    judges,
    second_opinion,
    standings,
    values_on_show,
    verdict,
)
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.samples import SAMPLES
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import tiles as common
from dashboard.views.compare import curves
from metrics.catalogue import CATALOGUE, Metric

PAIR = Option("compare_pair", "")
RULES = {"": "usual", "bep": "BEP", "f1": "best F1", "youden": "Youden's J"}
EACH_ITS_OWN = "each its own"
MOST_LETTERS_IN_A_SWITCH = 110
MOST_IN_A_CHART = 10


def compare(predictions: Predictions, settings: Settings) -> list[Block]:
    if len(predictions.models) < 2:
        text = (
            "Comparing needs two models or more on the same rows. "
            "Give each model its own columns in the file, or add a second file below."
        )
        return [Needs(text, next(key for key, each in SAMPLES.items() if each.task == predictions.task))]
    if predictions.task == "text":
        return [Later(lambda progress: _after_language_models(predictions, settings, progress))]
    picker = _class_picker(predictions, settings)
    if picker and settings.label in predictions.classes:
        # The chosen metrics are averages over the classes, which one class does not have.
        predictions, settings = common.opened_class(predictions, settings)[0], replace(settings, metrics=None)
    return _page(predictions, settings, picker)


def _after_language_models(predictions: Predictions, settings: Settings, progress: Progress) -> list[Block]:
    results.request(predictions, settings, (), progress)
    return _page(predictions, settings, [])


def _page(predictions: Predictions, settings: Settings, picker: Sequence[Block]) -> list[Block]:
    judge = judge_of(predictions, settings)
    controls = [*_judge_choice(predictions, settings, judge), *_rule_choice(predictions, settings), *picker]
    switches = [control for control in controls if isinstance(control, Switch)]
    blocks: list[Block] = [
        Later(lambda progress: [Sentence(verdict(predictions, settings, progress), "lead")]),
        Later(lambda progress: [Sentence(second_opinion(predictions, settings, progress))]),
        *common.note_blocks(interval_notes(predictions)),
        *_mixed_thresholds(predictions, settings),
        *([Inline(switches)] if switches else []),
        *(control for control in controls if not isinstance(control, Switch)),
        scoreboard(predictions, settings),
    ]
    if predictions.task == "binary":
        blocks += curves.curve_blocks(predictions, settings, _best_first(predictions, settings, judge))
    if judge:
        blocks.append(Later(lambda progress: _differences(predictions, settings, judge, progress)))
    return blocks + _notes(predictions, settings)


def _choice(label: str, choices: Mapping[Any, str], value: Any, apply: Apply) -> Switch | Select:
    fits = sum(len(text) + 3 for text in choices.values()) <= MOST_LETTERS_IN_A_SWITCH
    return (Switch if fits else Select)(label, choices, value, apply)


def _class_picker(predictions: Predictions, settings: Settings) -> list[Block]:
    if predictions.task not in ("multiclass", "multilabel"):
        return []
    label = "Class" if predictions.task == "multiclass" else "Label"
    choices: dict[str | None, str] = {None: "all", **{name: name for name in predictions.classes}}
    shown = settings.label if settings.label in predictions.classes else None
    return [_choice(label, choices, shown, lambda settings, name: replace(settings, label=name))]


def _judge_choice(predictions: Predictions, settings: Settings, judge: Metric | None) -> list[Block]:
    able = {metric.key: metric.name for metric in judges(predictions, settings)}
    if judge is None or len(able) < 2:
        return []
    return [_choice("Judge by", able, judge.key, JUDGE_BY.apply)]


def _with_a_threshold(predictions: Predictions) -> list[Model]:
    return [
        model for model in predictions.models if predictions.task == "binary" and model.scores is not None
    ]


def _rules_in_use(predictions: Predictions, settings: Settings) -> set[float | str]:
    wanted = (
        settings.threshold_for(model.name, predictions.label) for model in _with_a_threshold(predictions)
    )
    return {"" if each is None else each for each in wanted}


def _rule_choice(predictions: Predictions, settings: Settings) -> list[Block]:
    """Sets every model's threshold, here and on the other pages, by one rule."""
    if not (rules := _rules_in_use(predictions, settings)):
        return []
    rule = rules.pop() if len(rules) == 1 else EACH_ITS_OWN
    shown = rule if isinstance(rule, str) else formatting.exact(rule)

    def adopt(settings: Settings, chosen: str) -> Settings:
        if chosen == shown:
            return settings
        for model in _with_a_threshold(predictions):
            settings = settings.with_threshold(model.name, predictions.label, chosen or None)
        return settings if chosen else replace(settings, threshold=None)

    return [Switch("Thresholds", {**RULES, shown: RULES.get(shown, shown)}, shown, adopt)]


def _mixed_thresholds(predictions: Predictions, settings: Settings) -> list[Block]:
    if len(_rules_in_use(predictions, settings)) < 2:
        return []
    text = "The thresholds were set in different ways, which can favour one model. Pick one rule for all."
    return [Sentence(text, "warning")]


def _best_first(predictions: Predictions, settings: Settings, judge: Metric | None) -> list[Model]:
    ranked = [name for name, _ in standings(predictions, settings, judge)] if judge else []
    return [predictions.model(name) for name in dict.fromkeys(ranked + [m.name for m in predictions.models])]


def scoreboard(predictions: Predictions, settings: Settings) -> Table:
    """A row for each model, with the best value of each metric marked."""
    values = values_on_show(predictions, settings)
    cuts = {
        model: threshold_text(
            binary.ranking_of(predictions, model), binary.cut_of(predictions, model, settings).threshold
        )
        for model in _with_a_threshold(predictions)
    }
    rows: list[list[str | Cell]] = [
        [
            Cell(
                phrases.clipped(model.name, 32),
                hint=model.name,
                colour=common.model_colour(predictions, model),
            ),
            *([cuts.get(model, "none")] if cuts else []),
            *(_value_cell(metric, by_model, model.name) for metric, by_model in values.items()),
        ]
        for model in predictions.models
    ]
    header = ["Model", *(["Threshold"] if cuts else []), *(metric.name for metric in values)]
    return Table(header, rows, caption="★ marks the best on these rows, which may be by chance.")


def _value_cell(metric: Metric, values: Mapping[str, float], name: str) -> Cell:
    value = values[name]
    merits = [-math.inf if math.isnan(each) else metric.merit(each) for each in values.values()]
    is_top = [math.isclose(each, max(merits), rel_tol=1e-12) for each in merits]
    best = analysis.is_comparable(metric) and is_top[list(values).index(name)] and not all(is_top)
    text = formatting.metric_value(metric, value)
    return Cell(f"★ {text}" if best else text, strong=best, hint=getattr(value, "reason", ""))


def _differences(
    predictions: Predictions, settings: Settings, judge: Metric, progress: Progress
) -> list[Block]:
    keys = [metric.key for metric in values_on_show(predictions, settings)]
    tests = analysis.comparisons(predictions, settings, keys, progress)
    by_pair = {(test.metric, each.a, each.b): each for test in tests for each in (test, test.reversed())}
    ranked = dict(standings(predictions, settings, judge)[:MOST_IN_A_CHART])
    places = {model.name: place for place, model in enumerate(predictions.models)}
    own = {
        name: intervals(predictions, predictions.model(name), settings, [judge.key], progress)[judge.key]
        for name in ranked
    }
    # With more than three models, each is set against the best alone.
    drawn = list(itertools.combinations(ranked, 2))[: max(len(ranked) - 1, 3)]
    gaps = [by_pair[judge.key, a, b] for a, b in drawn if (judge.key, a, b) in by_pair]
    pictures = [charts.value_chart(judge, ranked, own, places), charts.gap_chart(judge, gaps, places)]

    names = [model.name for model in _best_first(predictions, settings, judge)]
    pairs = {"\n".join(sorted(pair)): pair for pair in itertools.combinations(names, 2)}
    shown = settings.get(PAIR) if settings.get(PAIR) in pairs else next(iter(pairs))
    a, b = pairs[shown]
    labels = {key: " and ".join(map(phrases.clipped, pair)) for key, pair in pairs.items()}
    choice = _choice("Pair", labels, shown, PAIR.apply)
    return [
        Grid(pictures, least=320),
        Heading("Every difference"),
        *([choice] if len(pairs) > 1 else []),
        _pair_table(predictions, a, b, [by_pair[key, a, b] for key in keys if (key, a, b) in by_pair]),
        Fold("All pairs, to download", lambda: _all_pairs(tests)),
    ]


def _p_text(p: float) -> str:
    return "" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def _pair_table(predictions: Predictions, a: str, b: str, tests: Sequence[Comparison]) -> Table:
    rows: list[list[str | Cell]] = []
    for test in tests:
        metric = CATALOGUE[test.metric]
        colour = common.model_colour(predictions, predictions.model(test.winner)) if test.winner else ""
        ends = "none" if test.reason else f"{signed(metric, test.low)} to {signed(metric, test.high)}"
        verdict = Cell(test.verdict, strong=bool(test.winner), colour=colour)
        numbers = signed(metric, test.difference), Cell(ends, hint=test.reason or ""), _p_text(test.p)
        rows.append([metric.name, verdict, *numbers, test.method])
    caption = f"Each difference is {a} minus {b}. A model is called better where p is under 0.05."
    if (models := len(predictions.models)) > 2:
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


def _notes(predictions: Predictions, settings: Settings) -> list[Block]:
    """What Explore says of each model. What it says of all alike is said once."""
    notes = {model.name: results.model_notes(predictions, model, settings) for model in predictions.models}
    said = results.notes_of_all(notes)
    quiet = common.note_blocks(note for note in said if note.level != "warning")
    warnings: list[Block] = [*common.note_blocks(note for note in said if note.level == "warning")]
    return warnings + ([Fold("Notes on these numbers", lambda: quiet)] if quiet else [])
