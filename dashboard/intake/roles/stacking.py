"""Models that are stacked in rows under a column such as `model`, lined up side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.arrays import to_numpy
from dashboard.intake.predictions import Incomplete, LeftOut, Predictions
from dashboard.intake.roles.survey import Profile, names
from dashboard.intake.vocabulary import SETTINGS, Cue
from dashboard.phrases import quoted

_MOST_MODELS = 30


def side_by_side(predictions: Predictions, others: Sequence[Profile]) -> Predictions:
    """A model for each block of rows, if the blocks hold the same cases. `others` have no role."""
    labels = [each for each in others if 1 < each.distinct <= _MOST_MODELS and _names_runs(each)]
    labels.sort(key=lambda each: (each.numeric, not names_models(each)))
    keys = [each for each in others if each not in labels and _could_be_key(each)]
    keys.sort(key=lambda each: not each.identifier)
    for columns in _groupings(labels):
        titles, block = _blocks(predictions, columns)
        if not 1 < len(titles) <= _MOST_MODELS:
            continue
        for key, places in _line_ups(predictions, block, len(titles), keys):
            # A sorted truth is the same in any blocks of one size, so by itself it proves little.
            plain = not keys and any(names_models(each) for each in labels if each.name in columns)
            if _same_cases(predictions, places) and (key or plain or is_shuffled(predictions, places[0])):
                return _unstacked(predictions, columns, titles, places, key)
    return predictions


def names_models(column: Profile) -> bool:
    header = column.header
    return column.column.kind == "text" and header.says(Cue.MODEL) and header.says_only(Cue.MODEL, Cue.ID)


def _names_runs(column: Profile) -> bool:
    header = column.header
    rest = replace(header, stem=header.stem - SETTINGS)
    named = header.stem & SETTINGS or (header.says(Cue.MODEL) and not column.fractional)
    return bool(named) and rest.says_only(Cue.MODEL, Cue.ID) and not header.says(Cue.PREDICTED)


def _could_be_key(column: Profile) -> bool:
    many = column.column.kind in ("text", "date") and column.distinct > _MOST_MODELS
    return not column.fractional and column.column.kind != "list" and (column.identifier or many)


def _groupings(labels: Sequence[Profile]) -> list[tuple[str, ...]]:
    """The one column that tells the most runs apart; before it, several settings that tell more."""
    alone: list[tuple[str, ...]] = [(each.name,) for each in sorted(labels, key=lambda each: -each.distinct)]
    joint = len(set(zip(*(each.cells for each in labels), strict=True)))
    return [names(labels), *alone] if labels and joint > max(each.distinct for each in labels) else alone


def _blocks(predictions: Predictions, columns: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Each block's title in the file's order, and each row's block. No titles where a cell is empty."""
    table, titles, block = predictions.table, [""], np.zeros(len(predictions), np.int64)
    for column in map(table.columns.__getitem__, columns):
        labels = column.labels()
        codes = labels.codes[predictions.rows]
        if len(titles) * len(labels.names) > _MOST_MODELS**2 or codes.min() < 0:
            return [], block
        words = [f"{column.name}={name}" if column.kind == "number" else name for name in labels.names]
        titles = [f"{title} {word}".strip() for title in titles for word in words]
        block = block * len(words) + codes
    used = np.bincount(block, minlength=len(titles)) > 0
    return [title for title, kept in zip(titles, used, strict=True) if kept], (np.cumsum(used) - 1)[block]


def _line_ups(
    predictions: Predictions, block: np.ndarray, size: int, keys: Sequence[Profile]
) -> Iterator[tuple[str | None, np.ndarray]]:
    """Ways to match the blocks' rows, each as the id column and a row of positions for each block."""
    for key in keys:
        cases = to_numpy(key.full.cells.dictionary_encode().indices, -1)[predictions.rows]
        known, width = np.flatnonzero(cases >= 0), int(cases.max()) + 1
        if width > 2 * len(predictions) / size:  # Most ids are not in every block.
            continue
        places = np.full((size, width), -1)
        places[block[known], cases[known]] = known
        shared = (places >= 0).all(axis=0)
        if np.count_nonzero(places >= 0) == len(known) and shared.sum() * size >= 0.8 * len(predictions):
            yield key.name, places[:, shared][:, np.argsort(places[0, shared])]
    # A row that was left out would shift all those after it.
    if len(set(np.bincount(block).tolist())) == 1 and len(predictions) > 2 * size and not predictions.dropped:
        yield None, np.argsort(block, kind="stable").reshape(size, -1)


def _same_cases(predictions: Predictions, places: np.ndarray) -> bool:
    shared = [each for each in (predictions.truth, predictions.weight, predictions.count) if each is not None]
    return all(np.array_equal(each[places[0]], each[rows]) for each in shared for rows in places[1:])


def is_shuffled(predictions: Predictions, rows: np.ndarray) -> bool:
    truth = predictions.truth[rows]
    changes = (truth[1:] != truth[:-1]).reshape(len(rows) - 1, -1).any(axis=1)
    return int(changes.sum()) > max(5, len(predictions.classes))


def _unstacked(
    predictions: Predictions, columns: tuple[str, ...], titles: list[str], places: np.ndarray, key: str | None
) -> Predictions:
    models = tuple(
        replace(
            model.take(rows),
            name=title if len(predictions.models) == 1 else f"{title} {model.name}",
            rows=predictions.rows[rows],
            label_column=model.label_column and f"{title} {model.label_column}",
        )
        for title, rows in zip(titles, places, strict=True)
        for model in predictions.models
    )
    matched = f"by '{key}'" if key else "in their order, which gives each the same truth"
    tell = "tells" if len(columns) == 1 else "tell"
    text = f"{quoted(columns)} {tell} {len(titles)} models apart. Their rows were matched {matched}."
    notes = [Finding.note("stacked-models", text)]
    left_out = predictions.left_out
    if places.size < len(predictions):
        alone = np.delete(predictions.rows, places.ravel())
        left_out += (LeftOut("no partner among the rows of some other model", alone),)
        text = f"Rows of a case that some model lacks were left out ({len(alone):,} in all)."
        notes.append(Finding.note("unmatched-cases", text))
    incomplete = predictions.incomplete
    if key:
        incomplete = _once_per_case(predictions, key, np.delete(predictions.rows, places.ravel()))
    return replace(
        predictions.take(places[0]),
        models=models,
        findings=(*predictions.findings, *notes),
        left_out=left_out,
        stacked_by=columns,
        incomplete=incomplete,
    )


def _once_per_case(predictions: Predictions, key: str, unmatched: np.ndarray) -> tuple[Incomplete, ...]:
    """A case has a row for each model, but counts once towards the coverage."""
    gaps = [*predictions.incomplete, Incomplete("no prediction from some model", unmatched, "prediction")]
    if not any(len(gap.rows) for gap in gaps):
        return ()
    cases, seen, counted = predictions.table.columns[key].labels().codes, np.empty(0, int), []
    for gap in gaps:
        distinct, first = np.unique(cases[gap.rows], return_index=True)
        counted.append(replace(gap, rows=gap.rows[first[~np.isin(distinct, seen)]]))
        seen = np.concatenate([seen, distinct])
    return tuple(counted)


def same_for_each_model(predictions: Predictions, columns: Sequence[str]) -> tuple[str, ...]:
    """Those columns that say the same in each model's rows, as a slice must."""
    if not predictions.stacked_by:
        return tuple(columns)
    sample = [each.rows[:500] for each in predictions.models if each.rows is not None]
    return tuple(
        name
        for name in columns
        if len({tuple(predictions.table.columns[name].take(rows).texts()) for rows in sample}) == 1
    )
