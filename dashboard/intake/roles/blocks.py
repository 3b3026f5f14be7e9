"""One model's columns where there is one to a class, or a vector in each cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.headers import Header, parse
from dashboard.intake.limits import MAX_CLASSES
from dashboard.intake.predictions import Model
from dashboard.intake.roles.draft import Draft, model_name, pair_up
from dashboard.intake.roles.families import Family, families
from dashboard.intake.roles.survey import sample_rows
from dashboard.phrases import quoted


@dataclass(frozen=True)
class ColumnBlock:
    columns: tuple[str, ...]
    header: Header
    title: str
    classes: tuple[str, ...] = ()
    """The class of each column, where the headers say."""


def blocks_of(draft: Draft, headers: Sequence[str], classes: Sequence[str]) -> list[ColumnBlock]:
    """Group columns by model. A column that fits a group's pattern may add a class that no row has."""
    vectors = [name for name in headers if draft.table.columns[name].kind == "list"]
    scalars = [name for name in headers if name not in vectors]
    found = families(scalars, classes)
    found = [family for family in found if len(family.columns) > 1] or found[:1]
    taken = {header for family in found for header in family.columns.values()}
    unmatched = []
    for header in (name for name in scalars if name not in taken):
        fitting = [family for family in found if family.middle(header) not in (None, *family.columns)]
        if fitting:
            family = max(fitting, key=lambda each: len(each.prefix + each.suffix))
            family.columns[family.middle(header) or header] = header
        else:
            unmatched.append(header)
    blocks = [*map(_named, found), *(ColumnBlock((name,), parse(name), name) for name in vectors)]
    if unmatched:
        blocks.append(ColumnBlock(tuple(unmatched), parse(""), ""))
    return sorted(blocks, key=lambda block: headers.index(block.columns[0]))


def _named(family: Family) -> ColumnBlock:
    return ColumnBlock(tuple(family.columns.values()), family.header, family.title, tuple(family.columns))


def arranged(values: np.ndarray, own: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """The columns of `values`, which are for `own`, in the order of `classes`, with 0 for any other class."""
    if tuple(own) == tuple(classes):
        return values
    position = {name: i for i, name in enumerate(classes)}
    result = np.zeros((len(values), len(classes)), dtype=values.dtype, order="F")
    result[:, [position[name] for name in own]] = values
    return result


def models_of(
    scores: Sequence[tuple[ColumnBlock, np.ndarray]],
    labels: Sequence[tuple[ColumnBlock, np.ndarray]],
    agreement: Callable[[np.ndarray, np.ndarray], float],
) -> list[Model]:
    """Pair each model's scores with its predicted labels."""

    def agreed(i: int, j: int) -> float:
        sample = sample_rows(len(scores[i][1]))
        return agreement(scores[i][1][sample], labels[j][1][sample])

    pairs = pair_up([block.header for block, _ in scores], [block.header for block, _ in labels], agreed)
    nothing = ColumnBlock((), parse(""), ""), None
    models = []
    for i, j in pairs:
        scored, values = nothing if i is None else scores[i]
        decided, predicted = nothing if j is None else labels[j]
        column = decided.columns[0] if len(decided.columns) == 1 else None
        title = (scored.title or decided.title) if len(pairs) > 1 else ""
        models.append(Model(model_name(scored.columns, column, title), predicted, values))
    return models


def do_without(draft: Draft, fault: str) -> None:
    """Scores that cannot be matched to the classes: go on with the predicted labels if there are any."""
    if not draft.roles.predicted:
        raise InputError(f"{fault} Name a column after each class, or use predicted labels (--predicted).")
    draft.warn("unused-scores", f"{fault} Those scores are not used.")


def unnamed_fault(block: ColumnBlock) -> str:
    return f"The scores in {quoted(block.columns)} do not say which class each is for."


def check_size(classes: Sequence[str], columns: Sequence[str]) -> None:
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes in {quoted(columns)}, and the limit is {MAX_CLASSES:,}. "
            "If these are quantities, texts or clusters, choose that task (--task); else merge rare classes."
        )
