"""Align models whose rows are stacked under a column such as `model`, so that they can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.arrays import to_numpy
from dashboard.intake.predictions import ExcludedRows, IncompleteRows, Predictions
from dashboard.intake.roles.profiles import ColumnProfile, column_names
from dashboard.intake.vocabulary import HYPERPARAMETER_WORDS, Cue
from dashboard.messages import Message, Names
from dashboard.phrases import row_count

_MAX_MODELS = 30


def align_stacked_models(predictions: Predictions, others: Sequence[ColumnProfile]) -> Predictions:
    """Make each block of rows a model, if all blocks hold the same cases. `others` have no role yet."""
    model_columns = [col for col in others if 1 < col.n_unique <= _MAX_MODELS and _identifies_runs(col)]
    model_columns.sort(key=lambda column: (column.numeric, not is_model_name_column(column)))
    keys = [col for col in others if col not in model_columns and _could_be_key(col)]
    keys.sort(key=lambda column: not column.is_id)
    for columns in _groupings(model_columns):
        titles, block = _blocks(predictions, columns)
        if not 1 < len(titles) <= _MAX_MODELS:
            continue
        for key, positions in _alignments(predictions, block, len(titles), keys):
            # A sorted truth matches in any blocks of equal size, so it is weak evidence on its own.
            is_model_column = not keys and any(
                is_model_name_column(col) for col in model_columns if col.name in columns
            )
            if _same_cases(predictions, positions) and (
                key or is_model_column or is_shuffled(predictions, positions[0])
            ):
                return _unstack(predictions, columns, titles, positions, key)
    return predictions


def is_model_name_column(column: ColumnProfile) -> bool:
    header = column.header
    return column.kind == "text" and header.has_cue(Cue.MODEL) and header.has_only_cues(Cue.MODEL, Cue.ID)


def _identifies_runs(column: ColumnProfile) -> bool:
    header = column.header
    remainder = replace(header, stem=header.stem - HYPERPARAMETER_WORDS)
    named = header.stem & HYPERPARAMETER_WORDS or (header.has_cue(Cue.MODEL) and not column.fractional)
    return bool(named) and remainder.has_only_cues(Cue.MODEL, Cue.ID) and not header.has_cue(Cue.PREDICTED)


def _could_be_key(column: ColumnProfile) -> bool:
    has_many_values = column.kind in ("text", "date") and column.n_unique > _MAX_MODELS
    return not column.fractional and column.kind != "list" and (column.is_id or has_many_values)


def _groupings(model_columns: Sequence[ColumnProfile]) -> list[tuple[str, ...]]:
    """List ways to tell runs apart, finest first: all the columns together if that helps, then each alone."""
    single: list[tuple[str, ...]] = [
        (col.name,) for col in sorted(model_columns, key=lambda column: -column.n_unique)
    ]
    joint = len(set(zip(*(col.cells for col in model_columns), strict=True)))
    if model_columns and joint > max(col.n_unique for col in model_columns):
        return [column_names(model_columns), *single]
    return single


def _blocks(predictions: Predictions, columns: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return each block's title and each row's block number. There are no titles if a cell is empty."""
    table, titles, block = predictions.table, [""], np.zeros(len(predictions), np.int64)
    for column in map(table.columns.__getitem__, columns):
        labels = column.labels()
        codes = labels.codes[predictions.rows]
        if len(titles) * len(labels.names) > _MAX_MODELS**2 or codes.min() < 0:
            return [], block
        words = [f"{column.name}={name}" if column.kind == "number" else name for name in labels.names]
        titles = [f"{title} {word}".strip() for title in titles for word in words]
        block = block * len(words) + codes
    used = np.bincount(block, minlength=len(titles)) > 0
    return [*compress(titles, used)], (np.cumsum(used) - 1)[block]


def _alignments(
    predictions: Predictions, block: np.ndarray, size: int, keys: Sequence[ColumnProfile]
) -> Iterator[tuple[str | None, np.ndarray]]:
    """Yield ways to match rows across blocks, each as the id column and a (blocks, cases) array of rows."""
    for key in keys:
        cases = to_numpy(key.full.cells.dictionary_encode().indices, -1)[predictions.rows]
        known, width = np.flatnonzero(cases >= 0), int(cases.max()) + 1
        if width > 2 * len(predictions) / size:  # Most ids are missing from some block.
            continue
        positions = np.full((size, width), -1)
        positions[block[known], cases[known]] = known
        shared = (positions >= 0).all(axis=0)
        if np.count_nonzero(positions >= 0) == len(known) and shared.sum() * size >= 0.8 * len(predictions):
            yield key.name, positions[:, shared][:, np.argsort(positions[0, shared])]
    # Matching by order is unsafe if an excluded row has shifted the later ones.
    if len(set(np.bincount(block).tolist())) == 1 and len(predictions) > 2 * size and not predictions.dropped:
        yield None, np.argsort(block, kind="stable").reshape(size, -1)


def _same_cases(predictions: Predictions, positions: np.ndarray) -> bool:
    shared = [
        values for values in (predictions.truth, predictions.weight, predictions.count) if values is not None
    ]
    return all(
        np.array_equal(values[positions[0]], values[rows]) for values in shared for rows in positions[1:]
    )


def is_shuffled(predictions: Predictions, rows: np.ndarray) -> bool:
    """Return whether the truth changes often between these rows, so that a match is not due to sorting."""
    truth = predictions.truth[rows]
    changes = (truth[1:] != truth[:-1]).reshape(len(rows) - 1, -1).any(axis=1)
    return int(changes.sum()) > max(5, len(predictions.classes))


def has_one_truth_per_id(truth: np.ndarray, ids: np.ndarray) -> bool:
    """Return whether rows with the same id have the same truth. `ids` are small non-negative integers."""
    row_of = np.zeros(ids.max(initial=0) + 1, np.intp)
    row_of[ids] = np.arange(len(ids))
    return np.array_equal(truth, truth[row_of[ids]])


def _unstack(
    predictions: Predictions,
    columns: tuple[str, ...],
    titles: list[str],
    positions: np.ndarray,
    key: str | None,
) -> Predictions:
    models = tuple(
        replace(
            model.take(rows),
            name=title if len(predictions.models) == 1 else f"{title} {model.name}",
            rows=predictions.rows[rows],
            label_column=model.label_column and f"{title} {model.label_column}",
        )
        for title, rows in zip(titles, positions, strict=True)
        for model in predictions.models
    )
    template = (
        "Found {count} models in {columns}. Their rows were matched by {key}."
        if key
        else "Found {count} models in {columns}. Rows are matched by position, as their labels agree."
    )
    text = Message(template, count=len(titles), columns=Names.columns(columns), key=Names.columns(key or ()))
    notes = [Finding.note("stacked-models", text)]
    left_out = predictions.excluded
    if positions.size < len(predictions):
        unmatched = np.delete(predictions.rows, positions.ravel())
        left_out += (ExcludedRows("no matching row for at least one other model", unmatched),)
        text = Message(
            "Excluded {rows} from cases that not every model predicts.", rows=row_count(len(unmatched))
        )
        notes.append(Finding.note("unmatched-cases", text))
    incomplete = predictions.incomplete
    if key:
        incomplete = _once_per_case(predictions, key, np.delete(predictions.rows, positions.ravel()))
    return replace(
        predictions.take(positions[0]),
        models=models,
        findings=(*predictions.findings, *notes),
        excluded=left_out,
        stacked_by=columns,
        incomplete=incomplete,
    )


def _once_per_case(predictions: Predictions, key: str, unmatched: np.ndarray) -> tuple[IncompleteRows, ...]:
    """Count each incomplete case once towards the coverage, although it has a row for each model."""
    gaps = [
        *predictions.incomplete,
        IncompleteRows("no prediction from at least one model", unmatched, "prediction"),
    ]
    if not any(len(gap.rows) for gap in gaps):
        return ()
    cases, seen, counted = predictions.table.columns[key].labels().codes, np.empty(0, int), []
    for gap in gaps:
        distinct, first = np.unique(cases[gap.rows], return_index=True)
        counted.append(replace(gap, rows=gap.rows[first[~np.isin(distinct, seen)]]))
        seen = np.concatenate([seen, distinct])
    return tuple(counted)


def constant_across_models(predictions: Predictions, columns: Sequence[str]) -> tuple[str, ...]:
    """Return the columns whose values are the same in every model's rows, as a slice's must be."""
    if not predictions.stacked_by:
        return tuple(columns)
    sample = [model.rows[:500] for model in predictions.models if model.rows is not None]
    return tuple(
        name
        for name in columns
        if len({tuple(predictions.table.columns[name].take(rows).texts()) for rows in sample}) == 1
    )
