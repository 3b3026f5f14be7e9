"""An experiment's rows, parted by data set, method and run; and which of them are the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.predictions import Model, Predictions, RunLayout
from dashboard.intake.roles.sides import invert_scores
from dashboard.intake.roles.survey import survey_of

MOST_RUNS = 5000
"""Of all methods on all data sets together."""


@dataclass(frozen=True, eq=False)
class RunRows:
    """What one method predicted in one run on one data set. A name is "" where it has no column."""

    dataset: str
    method: str
    run: str
    predictions: Predictions
    """With that one model, and in the order of the cases' ids, if they have any."""
    cases: np.ndarray | None
    """A number for each row's id."""


def _parts(rows: Predictions, columns: Sequence[str]) -> np.ndarray:
    """A number for each row, which it shares with those that are alike in these columns."""
    part = np.zeros(len(rows), np.int64)
    for name in columns:
        labels = rows.table.columns[name].labels()
        part = np.unique(part * (len(labels.names) + 1) + labels.codes[rows.rows] + 1, return_inverse=True)[1]
    return part


def _cases(experiment: RunLayout, rows: Predictions, part: np.ndarray) -> np.ndarray | None:
    """From a column, whatever its name, that never repeats within a run and keeps its truth between runs."""
    others = survey_of(rows.table, rows.roles).unclaimed(*experiment.columns)
    able = [each for each in others if each.column.kind in ("number", "text", "date") and not each.fractional]
    for column in sorted(able, key=lambda each: (not each.identifier, -each.distinct))[:4]:
        cases = _parts(rows, [*filter(None, [experiment.dataset]), column.name])
        first = np.unique(cases, return_index=True)[1]
        # One that never recurs may only count the file's lines.
        if len(first) < len(rows) == len(np.unique(cases * (part.max() + 1) + part)) and np.array_equal(
            rows.truth, rows.truth[first[cases]]
        ):
            return cases
    return None


def runs_of(experiment: RunLayout, rows: Predictions) -> list[RunRows]:
    """In the file's order. `rows` are some of the experiment's."""
    part = _parts(rows, experiment.columns)
    if (total := (part.max() + 1) * len(rows.models)) > MOST_RUNS:
        raise InputError(
            f"These columns part the rows into {total:,} runs, and the limit is {MOST_RUNS:,}. "
            "Check the columns of data sets, methods and runs (--dataset, --method, --run)."
        )
    cases = _cases(experiment, rows, part)
    order = np.argsort(part, kind="stable") if cases is None else np.lexsort((cases, part))
    found = []
    for own in sorted(np.split(order, np.cumsum(np.bincount(part))[:-1]), key=np.min):
        some, first = rows.take(own), rows.take(own[:1])
        names = {name: first.values_of(name)[0] or "(empty)" for name in experiment.columns}
        dataset, method = (names.get(name or "", "") for name in (experiment.dataset, experiment.method))
        run = ", ".join(f"{name} {names[name]}" for name in (*experiment.seeds, *experiment.folds))
        for model in some.models:
            name = method if method and len(some.models) == 1 else f"{method} {model.name}".strip()
            alone = replace(some, models=(_as_method(model, name, some),))
            found.append(RunRows(dataset, name, run, alone, None if cases is None else cases[own]))
    return found


def _as_method(model: Model, name: str, rows: Predictions) -> Model:
    """Under its own name, so that the thresholds and flips that name it apply."""
    if name in rows.roles.flipped and rows.task == "binary" and model.scores is not None:
        return replace(model, name=name, scores=invert_scores(model.scores))
    return replace(model, name=name)
