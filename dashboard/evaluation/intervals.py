"""Cached confidence intervals for a model's metrics. The methods are in `metrics.uncertainty.methods`."""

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
class LazySource:
    """A `Source` that is built on demand. Its stamp identifies it, and serves as the cache key."""

    cache_key: Hashable
    source: Callable[[], Source] = field(compare=False)


def sampling_of(predictions: Predictions, effort: float = 1.0) -> Sampling:
    """Describe how to resample these rows.

    A subset gets a proportional share of the resampling effort, so all groups together cost about as much as
    the whole file.
    """
    share = len(predictions) / max(len(predictions.table), len(predictions), 1)
    return Sampling(predictions.count, predictions.weight, effort * share, unit=predictions.unit)


def sampling_per_model(predictions: Predictions) -> Sampling:
    """Describe how to resample for one model, with less effort if the file has many."""
    return sampling_of(predictions, min(MODELS_AT_FULL_EFFORT / len(predictions.models), 1))


@cached_up_to(512)
def cached_intervals(
    predictions: Predictions,
    lazy_source: LazySource,
    metrics: tuple[Metric, ...],
    progress: Callable[[float], None],
) -> dict[str, Interval]:
    return metric_intervals(lazy_source.source(), metrics, sampling_per_model(predictions), progress)
