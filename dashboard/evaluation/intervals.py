"""The rows behind a summary, and the intervals from them. `metrics.uncertainty.methods` says how."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from dashboard.evaluation.cache import cached_up_to
from dashboard.intake.predictions import Predictions
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.sources import Source

MODELS_AT_FULL_EFFORT = 3


@dataclass(frozen=True)
class Evidence:
    """A source that is not made yet. Two with the same stamp are the same, so results are kept by it."""

    stamp: Hashable
    source: Callable[[], Source] = field(compare=False)


def sampling_of(predictions: Predictions, effort: float = 1.0) -> Sampling:
    """A slice gets its share of the effort, so all the slices together cost about as much as the whole."""
    share = len(predictions) / max(len(predictions.table), len(predictions), 1)
    return Sampling(predictions.count, predictions.weight, effort * share, unit=predictions.unit)


def sampling_per_model(predictions: Predictions) -> Sampling:
    """Many models share the effort too."""
    return sampling_of(predictions, min(MODELS_AT_FULL_EFFORT / len(predictions.models), 1))


@cached_up_to(512)
def intervals_of(
    predictions: Predictions, rows: Evidence, metrics: tuple[Metric, ...], progress: Callable[[float], None]
) -> dict[str, Interval]:
    return metric_intervals(rows.source(), metrics, sampling_per_model(predictions), progress)
