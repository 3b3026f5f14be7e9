"""Blocks that every task shows in the same way."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.blocks import Block, Select, Sentence, Tile, Tiles
from dashboard.display.charts import theme
from dashboard.display.formatting import apart
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached_latest
from dashboard.evaluation.intervals import intervals
from dashboard.intake import against_rest
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.phrases import without_options
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.multilabel import evaluation as multilabel
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.undefined import reason_of

_against_rest = cached_latest(against_rest)


def model_colour(predictions: Predictions, model: Model) -> str:
    return theme.series([each.name for each in predictions.models].index(model.name))


def note_blocks(notes: Iterable[Note]) -> list[Sentence]:
    """Warnings first."""
    ordered = sorted(notes, key=lambda note: note.level != "warning")
    return [Sentence(without_options(note.text), note.level) for note in ordered]


def metric_tile(metric: Metric, value: float, detail: str = "") -> Tile:
    """An undefined value shows its reason in place of the detail."""
    return Tile(metric.name, formatting.metric_value(metric, value), reason_of(value) or detail, metric.key)


def tile_intervals(
    predictions: Predictions, model: Model, settings: Settings, metrics: Sequence[Metric]
) -> Callable[[Progress], Mapping[str, tuple[str, str]]]:
    """For `Tiles.intervals`."""

    def texts(progress: Progress) -> dict[str, tuple[str, str]]:
        found = intervals(predictions, model, settings, [metric.key for metric in metrics], progress)
        return {metric.key: _interval_text(metric, found[metric.key]) for metric in metrics}

    return texts


def interval_ends(metric: Metric, interval: Interval) -> str:
    return " to ".join(apart(metric, interval.low, interval.high))


def _interval_text(metric: Metric, interval: Interval) -> tuple[str, str]:
    if not interval:
        return "no interval", f"There is no interval: {interval.reason}."
    return f"95%: {interval_ends(metric, interval)}", f"The 95% interval. Method: {interval.method}."


def metric_tiles(
    predictions: Predictions,
    model: Model,
    settings: Settings,
    value: Callable[[str], float],
    details: Mapping[str, str] | None = None,
) -> Tiles:
    """The chosen metrics with their intervals. By key, `value` gives each and `details` a few words."""
    metrics = results.chosen(predictions, model, settings)
    tiles = [
        metric_tile(metric, value(metric.key), (details or {}).get(metric.key, "")) for metric in metrics
    ]
    return Tiles(tiles, tile_intervals(predictions, model, settings, metrics))


def _label_on_show(predictions: Predictions, settings: Settings) -> str:
    return settings.label if settings.label in predictions.classes else predictions.classes[0]


def opened_class(predictions: Predictions, settings: Settings) -> tuple[Predictions, list[Block]]:
    """A multiclass or multilabel problem as one class against the rest, with the control that picks it.

    Any other problem comes back as it is.
    """
    if predictions.task not in ("multiclass", "multilabel"):
        return predictions, []
    label = _label_on_show(predictions, settings)
    picker = Select(
        "Class against the rest" if predictions.task == "multiclass" else "Label",
        {name: name for name in predictions.classes},
        label,
        lambda settings, value: replace(settings, label=value),
    )
    return _against_rest(predictions, label), [picker]


def with_label_threshold(predictions: Predictions, settings: Settings) -> Settings:
    """For showing one label alone, which must start from the threshold that it has among the rest."""
    model, label = predictions.model(settings.model), _label_on_show(predictions, settings)
    if predictions.task != "multilabel" or model.scores is None:
        return settings
    if settings.threshold_for(model.name, label) is not None:
        return settings
    return settings.with_threshold(model.name, label, multilabel.first_threshold(predictions, model))
