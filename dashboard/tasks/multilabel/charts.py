"""The slider that sets one threshold for all labels, and a small confusion matrix for each label."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import Chart, Html, Slot
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import BEP_PIN, Frame, Mark, Stops
from dashboard.display.thresholds import stop_values, threshold_text
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Settings, read_rule
from dashboard.tasks.common.tiles import SlotReader
from dashboard.tasks.multilabel.evaluation import label_sets_at, micro_ranking, shared_threshold
from dashboard.tasks.multilabel.threshold_modes import ThresholdOverrides
from metrics import rules
from metrics.label_sweep import sweep
from metrics.multilabel import LabelSets

MAX_STOPS, MAX_STOPS_IF_LARGE, LARGE_ROW_COUNT = 400, 200, 200_000
CELL_NAMES = {"tp": "true pos.", "fn": "false neg.", "fp": "false pos.", "tn": "true neg."}
PRESETS = {
    "bep": ("BEP", "The break-even point, where micro precision equals micro recall"),
    "f1": ("Best micro F1", "The shared threshold with the highest micro F1"),
}


def label_sets_by_threshold(
    evaluation: Evaluation, values: Sequence[float], fixed_thresholds: ThresholdOverrides
) -> Callable[[float], LabelSets]:
    """Return a function from a shared threshold to its exact counts. Those at `values` are precomputed."""
    predictions, overrides = evaluation.predictions, dict(fixed_thresholds)
    results = sweep(predictions.truth, evaluation.scores, predictions.sample_weight, values, overrides)
    precomputed = dict(zip(values, results, strict=True))

    def sets(threshold: float) -> LabelSets:
        if threshold in precomputed:
            return precomputed[threshold]
        return label_sets_at(
            evaluation, tuple(overrides.get(label, threshold) for label in range(len(evaluation.classes)))
        )

    return sets


def shared_stops(
    evaluation: Evaluation, frame: Callable[[LabelSets], Frame], fixed_thresholds: ThresholdOverrides
) -> Stops:
    """Return the stops of the shared slider, each with `frame` of the exact counts there."""
    micro = micro_ranking(evaluation)
    marks = [
        Mark(label, threshold, BEP_PIN if rule == "bep" else "", hint)
        for rule, (label, hint) in PRESETS.items()
        if not fixed_thresholds and math.isfinite(threshold := rules.choose(micro, read_rule(rule)).threshold)
    ]
    special = [shared_threshold(evaluation.with_settings(Settings())), *(mark.value for mark in marks)]
    max_stops = MAX_STOPS if len(evaluation.predictions) < LARGE_ROW_COUNT else MAX_STOPS_IF_LARGE
    values = stop_values(micro, max_stops, special)
    sets, text = label_sets_by_threshold(evaluation, values, fixed_thresholds), partial(threshold_text, micro)
    return Stops(values, lambda threshold: frame(sets(threshold)), text, Scale.of(micro).place, marks)


@cached
def pooled_scores_chart(evaluation: Evaluation) -> Chart:
    micro = micro_ranking(evaluation)
    caption = "Scores of all labels together. A label is predicted if its score is at or above the threshold."
    return replace(distribution_chart(micro, Scale.of(micro), ("absent", "present")), caption=caption)


def matrices_frame(sets: LabelSets, shown: Sequence[int]) -> dict[str, str]:
    """Return the values of the slots in `label_matrices`."""
    return {
        f"{key}_{i}": formatting.count(getattr(sets.class_counts[i], key))
        for i in shown
        for key in CELL_NAMES
    }


def label_matrices(
    names: Sequence[str], shown: Sequence[int], read: SlotReader, cell_names: Mapping[str, str] = CELL_NAMES
) -> Html:
    """Return a 2×2 confusion matrix for each label, as HTML because a dozen live plots would lag."""

    def cell(key: str, label: int) -> Markup:
        value = read(f"{key}_{label}")
        slot = value.name if isinstance(value, Slot) else None
        count = tag("b", "" if slot else value, data_slot=slot, data_metric=f"{key}_{label}")
        return tag("div", tag("span", cell_names[key]), count, style=f"--tone:var(--be-{key})")

    cards = (
        tag(
            "div",
            tag("div", names[label], class_="be-title", title=names[label]),
            *(cell(key, label) for key in CELL_NAMES),
            class_="be-label-matrix",
        )
        for label in shown
    )
    return Html(tag("div", *cards, class_="be-label-matrices"))
