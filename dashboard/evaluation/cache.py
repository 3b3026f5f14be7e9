"""Keeping results on the predictions that they came from, so that they are freed with the file.

A cached function takes `Predictions` or an `Evaluation` first. It sees an evaluation under the default
settings, so that no change of them can leave its result stale: what it needs of them must be an argument.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_up_to(most: int, *, for_each_model: bool = True) -> Callable[[Function], Function]:
    """Keep so many of the latest results, by model and arguments. A `progress` keyword is no part of that."""

    def decorate(work: Any) -> Any:
        @wraps(work)
        def recall(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            rows, model = (
                (owner, None) if isinstance(owner, Predictions) else (owner.predictions, owner.model)
            )
            kept = rows.cache.setdefault((work, for_each_model and model), {})
            key = (model, args, tuple(pair for pair in kwargs.items() if pair[0] != "progress"))
            try:
                result = kept.pop(key)
            except KeyError:
                result = work(owner.with_settings(Settings()) if model else owner, *args, **kwargs)
            kept[key] = result
            for stale in list(kept)[:-most]:
                kept.pop(stale, None)
            return result

        return recall

    return decorate


cached = cached_up_to(16)
cached_latest = cached_up_to(1, for_each_model=False)
"""For results as large as the data."""
