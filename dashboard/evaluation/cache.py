"""Caching results on the predictions that they came from, so that they are freed with the file.

The first argument of a cached function is `Predictions` or an `Evaluation`. The function receives the
evaluation with default settings, so its result cannot go stale. Pass any setting it needs as an argument.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_up_to(size: int, *, for_each_model: bool = True) -> Callable[[Function], Function]:
    """Cache the latest `size` results by model and arguments, ignoring any `progress` keyword."""

    def decorate(function: Any) -> Any:
        @wraps(function)
        def lookup(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            predictions, model = (
                (owner, None) if isinstance(owner, Predictions) else (owner.predictions, owner.model)
            )
            cache = predictions.cache.setdefault((function, for_each_model and model), {})
            key = (model, args, tuple(pair for pair in kwargs.items() if pair[0] != "progress"))
            try:
                result = cache.pop(key)
            except KeyError:
                result = function(owner.with_settings(Settings()) if model else owner, *args, **kwargs)
            cache[key] = result
            for stale in list(cache)[:-size]:
                cache.pop(stale, None)
            return result

        return lookup

    return decorate


cached = cached_up_to(16)
cached_latest = cached_up_to(1, for_each_model=False)
"""Caches a single result. Use it for results as large as the data."""
