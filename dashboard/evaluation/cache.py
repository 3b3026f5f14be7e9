"""Remembering results on the predictions that they came from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from dashboard.intake.predictions import Predictions

P = ParamSpec("P")
R = TypeVar("R")
MOST_KEPT = 16


def cached(
    work: Callable[Concatenate[Predictions, P], R], most: int = MOST_KEPT
) -> Callable[Concatenate[Predictions, P], R]:
    """Keep the latest results of `work`, by its arguments. A `progress` keyword is no part of the key."""

    @wraps(work)
    def recall(predictions: Predictions, /, *args: P.args, **kwargs: P.kwargs) -> R:
        kept: dict[Any, R] = predictions.cache.setdefault(work, {})
        key = (args, tuple((name, value) for name, value in kwargs.items() if name != "progress"))
        try:
            result = kept.pop(key)
        except KeyError:
            result = work(predictions, *args, **kwargs)
        kept[key] = result
        for stale in list(kept)[:-most]:
            kept.pop(stale, None)
        return result

    return recall


def cached_latest(
    work: Callable[Concatenate[Predictions, P], R],
) -> Callable[Concatenate[Predictions, P], R]:
    """For results as large as the data: keep only the latest."""
    return cached(work, most=1)
