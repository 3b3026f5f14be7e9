"""The slider for one threshold across all labels, and each label's own small matrix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import Chart, Html, Slot
from dashboard.display.charts.matrix import WORDS
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import BEP_PIN, Frame, Mark, Stops
from dashboard.display.thresholds import stop_values, threshold_text
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Settings, read_rule
from dashboard.tasks.common.tiles import Reader
from dashboard.tasks.multilabel.evaluation import pooled, sets_at, shared_threshold
from dashboard.tasks.multilabel.modes import Held
from metrics import rules
from metrics.label_sweep import sweep
from metrics.multilabel import LabelSets

MOST_STOPS, MOST_STOPS_IF_LARGE, LARGE = 400, 200, 200_000
JUMPS = {
    "bep": ("BEP", "Where micro precision equals micro recall"),
    "f1": ("Best micro F1", "The one threshold with the highest micro F1"),
}


def swept(evaluation: Evaluation, values: Sequence[float], held: Held) -> Callable[[float], LabelSets]:
    """The exact decisions at any shared threshold. Those at `values` are worked out in one pass."""
    predictions, own = evaluation.predictions, dict(held)
    found = sweep(predictions.truth, evaluation.scores, predictions.sample_weight, values, own)
    known = dict(zip(values, found, strict=True))

    def sets(threshold: float) -> LabelSets:
        if threshold in known:
            return known[threshold]
        return sets_at(
            evaluation, tuple(own.get(label, threshold) for label in range(len(evaluation.classes)))
        )

    return sets


def shared_stops(evaluation: Evaluation, frame: Callable[[LabelSets], Frame], held: Held) -> Stops:
    """A stop's frame is `frame` of the exact counts there."""
    micro = pooled(evaluation)
    marks = [
        Mark(label, threshold, BEP_PIN if rule == "bep" else "", hint)
        for rule, (label, hint) in JUMPS.items()
        if not held and math.isfinite(threshold := rules.choose(micro, read_rule(rule)).threshold)
    ]
    special = [shared_threshold(evaluation.with_settings(Settings())), *(mark.value for mark in marks)]
    most = MOST_STOPS if len(evaluation.predictions) < LARGE else MOST_STOPS_IF_LARGE
    values = stop_values(micro, most, special)
    sets, text = swept(evaluation, values, held), partial(threshold_text, micro)
    return Stops(values, lambda threshold: frame(sets(threshold)), text, Scale.of(micro).place, marks)


@cached
def pooled_scores_chart(evaluation: Evaluation) -> Chart:
    micro, caption = (
        pooled(evaluation),
        "Scores of all labels together. A label is given at or to the right of the threshold.",
    )
    return replace(distribution_chart(micro, Scale.of(micro), ("absent", "present")), caption=caption)


def matrices_frame(sets: LabelSets, shown: Sequence[int]) -> dict[str, str]:
    """The slots of `label_matrices`."""
    return {
        f"{key}_{i}": formatting.count(getattr(sets.class_counts[i], key)) for i in shown for key in WORDS
    }


def label_matrices(names: Sequence[str], shown: Sequence[int], at: Reader) -> Html:
    """A two-by-two matrix for each label. They are HTML, as a dozen moving plots would lag."""

    def cell(key: str, label: int) -> Markup:
        value = at(f"{key}_{label}")
        slot = value.name if isinstance(value, Slot) else None
        count = tag("b", "" if slot else value, data_slot=slot, data_metric=f"{key}_{label}")
        return tag("div", tag("span", WORDS[key]), count, style=f"--tone:var(--be-{key})")

    cards = (
        tag(
            "div",
            tag("div", names[label], class_="be-title", title=names[label]),
            *(cell(key, label) for key in WORDS),
            class_="be-label-matrix",
        )
        for label in shown
    )
    return Html(tag("div", *cards, class_="be-label-matrices"))
