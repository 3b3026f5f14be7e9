"""Forecasts that have a row for each quantile."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.spelling import is_missing
from dashboard.intake.vocabulary import QUANTILES
from dashboard.settings import Roles

_LEVEL = re.compile(r"(?:[qp]_?)?(\d*\.?\d+) ?%?", re.IGNORECASE)
_MOST_LEVELS = 101


def quantile_column(survey: Survey, roles: Roles, others: Sequence[Profile]) -> str | None:
    """Find the column of quantile levels. Unlike a feature's quantiles, they all have the same truths."""
    if roles.task != "regression":
        return None
    for column in others:
        if not could_name_quantiles(column.name) or column.distinct > _MOST_LEVELS:
            continue
        labels = column.full.labels()
        if len(levels := quantile_levels(labels.names)) < 2:
            continue
        truth = survey.of(roles.truth)[0].full.numbers().values
        first, *rest = (
            truth[(labels.codes == labels.names.index(name)) & ~np.isnan(truth)] for name in levels
        )
        if all(len(truths) and np.isin(truths, first).mean() >= 0.9 for truths in rest):
            return column.name
    return None


def could_name_quantiles(header: str) -> bool:
    return "分位" in header or not QUANTILES.isdisjoint(
        word.removesuffix("s") for word in parse(header).words
    )


def quantile_levels(names: Iterable[str]) -> dict[str, float]:
    """Read 0.5, 50, 50%, q50, p50 or median as a share. Return nothing unless nearly every name is one."""
    present = [name for name in names if not is_missing(name)]
    levels = {name: float(found[1]) for name in present if (found := _LEVEL.fullmatch(name))}
    top = max(levels.values(), default=0)
    # Levels that are all small whole numbers are more likely ranks or grades.
    if top > 100 or 1 <= top < 50:
        return {}
    levels = {name: level / 100 if top > 1 else level for name, level in levels.items()}
    levels |= {name: 0.5 for name in present if name.casefold() == "median"}
    return levels if len(levels) >= len(present) - 1 else {}
