"""The slider for one threshold across all labels, and each label's own small matrix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Chart, Html, Slot
from dashboard.display.charts.matrix import NAMES
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import stop_values, threshold_text
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary.evaluation import scores_of
from dashboard.tasks.common.classes import rankings_of
from dashboard.tasks.multilabel import evaluation as multilabel
from metrics import counts as rates
from metrics.label_sweep import sweep
from metrics.multilabel import LabelSets, subset_accuracy
from metrics.ranking import Ranking

MOST_STOPS, MOST_STOPS_IF_LARGE, LARGE = 400, 200, 200_000
JUMPS = {
    "bep": ("BEP", "Where micro precision equals micro recall"),
    "f1": ("Best micro F1", "The one threshold with the highest micro F1"),
}


def shared_stops(
    predictions: Predictions,
    model: Model,
    frame: Callable[[LabelSets], Frame],
    held: Sequence[tuple[int, float]] = (),
) -> Stops:
    """A stop's frame is `frame` of the exact counts there. Labels in `held` keep their threshold."""
    micro, own = rankings_of(predictions, model).micro, dict(held)
    chosen = {rule: multilabel.pooled_choice(predictions, model, rule) for rule in JUMPS}
    marks = [
        Mark(label, chosen[rule], pinned=rule == "bep", hint=hint)
        for rule, (label, hint) in JUMPS.items()
        if math.isfinite(chosen[rule]) and not own
    ]
    special = [multilabel.shared_threshold(predictions, model, Settings()), *(mark.value for mark in marks)]
    values = stop_values(micro, MOST_STOPS if len(predictions) < LARGE else MOST_STOPS_IF_LARGE, special)
    swept = sweep(predictions.truth, scores_of(model), predictions.sample_weight, values, own)
    known = dict(zip(values, swept, strict=True))

    def frame_at(threshold: float) -> Frame:
        if threshold in known:
            return frame(known[threshold])
        cuts = tuple(own.get(label, threshold) for label in range(len(predictions.classes)))
        return frame(multilabel.sets_at(predictions, model, cuts))

    return Stops(values, frame_at, lambda value: threshold_text(micro, value), Scale.of(micro).place, marks)


def set_shared_threshold(model: Model) -> Apply:
    """What releasing the slider does."""
    name = model.name
    return lambda settings, value: settings.with_threshold(name, None, float(value))


def label_sentence(sets: LabelSets) -> str:
    """The result in plain words."""
    pooled = sets.class_counts.pooled()
    exact = f"{formatting.percent(subset_accuracy(sets))} of rows are exactly right."
    if not pooled.flagged:
        return f"Gives no label to any row; {exact}"
    if not pooled.positives:
        return f"No label is true, so every label given is wrong; {exact}"
    found, wrong = formatting.percent(rates.recall(pooled)), formatting.percent(pooled.fp / pooled.flagged)
    return f"Finds {found} of the true labels, and {wrong} of those it gives are wrong; {exact}"


def pooled_scores_chart(micro: Ranking) -> Chart:
    caption = "Scores of all labels together. A label is given at or to the right of the cut."
    return replace(distribution_chart(micro, Scale.of(micro), ("absent", "present")), caption=caption)


def matrices_frame(sets: LabelSets, shown: Sequence[int]) -> dict[str, str]:
    """The slots of `label_matrices`."""
    return {
        f"{key}_{i}": formatting.count(getattr(sets.class_counts[i], key)) for i in shown for key in NAMES
    }


def label_matrices(names: Sequence[str], shown: Sequence[int], at: Callable[[str], Any]) -> Html:
    """A two-by-two matrix for each label. They are HTML, as a dozen moving plots would lag."""

    def cell(key: str, label: int) -> Markup:
        value = at(f"{key}_{label}")
        slot = value.name if isinstance(value, Slot) else None
        count = tag("b", "" if slot else value, data_slot=slot, data_metric=f"{key}_{label}")
        return tag("div", tag("span", NAMES[key].partition(" (")[0]), count, style=f"--tone:var(--be-{key})")

    cards = (
        tag(
            "div",
            tag("div", names[label], class_="be-title", title=names[label]),
            *(cell(key, label) for key in NAMES),
            class_="be-label-matrix",
        )
        for label in shown
    )
    return Html(tag("div", *cards, class_="be-label-matrices"))
