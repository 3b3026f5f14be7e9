"""Columns with the header of an earlier source: a second model, the truth again, or its prediction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import parse
from dashboard.intake.roles.class_columns import follows_from_scores
from dashboard.intake.roles.detected import NAME_THE_TRUTH
from dashboard.intake.roles.survey import Profile, Survey, names, outputs_of
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.vocabulary import Cue
from dashboard.settings import Roles


def implied_roles(survey: Survey) -> Roles | None:
    """Where the predictions stand under the truth's own headers, as in a solution and a submission."""
    asked, table = survey.asked, survey.table
    if asked.predicted is not None or asked.scores is not None:
        return None
    pairs = [pair for origin in table.origins[1:] for pair in _answers(survey, origin)]
    if not pairs:
        return None
    truth, outputs = (names({*side}) for side in zip(*pairs, strict=True))
    is_open = asked.truth is None and len(truth) == len(outputs)
    if asked.truth == outputs or (is_open and _is_reversed(table, *pairs[0])):
        truth, outputs = outputs, truth
    if asked.truth is not None and {*asked.truth} != {*truth}:
        return None
    yes_or_no = all(each.two_valued for each in survey.of(truth))
    if yes_or_no and any(each.fractional for each in survey.of(outputs)):
        return replace(asked, truth=truth, scores=outputs)
    return replace(asked, truth=truth, predicted=outputs)


def _answers(survey: Survey, origin: Origin) -> list[tuple[Profile, Profile]]:
    """Each column of this source that predicts its namesake, after that namesake."""
    own = survey.of(origin.columns)
    pairs = [(survey[each.column.namesake], each) for each in own if each.column.namesake]
    pairs = [(first, each) for first, each in pairs if not first.aside or first.flag]
    earlier = survey.table.origin_of(pairs[0][0].name) if pairs else None
    if earlier is None or any(each.named_output for each in survey.of(earlier.columns) if not each.aside):
        return []
    differ = [(first, each) for first, each in pairs if not np.array_equal(first.cells, each.cells)]
    if outputs := [each for each in own if each.named_output and not each.aside]:
        return [(first, each) for first, each in differ if follows_from_scores(survey, each, outputs)]
    agreeing = (first for first, each in pairs if (first, each) not in differ)
    if len(pairs) > 1 and any(first.header.says(Cue.TRUTH, Cue.LABEL) for first in agreeing):
        return []
    # A model may be wholly right about one label of several, or about the only column.
    flags = [(first, each) for first, each in pairs if first.flag or each.flag]
    if len(flags) > 1 and {*differ} <= {*flags}:
        return flags
    return next((lone for lone in (differ, pairs) if len(lone) == 1), [])


def _named_like_truth(table: DataTable, column: str) -> int:
    """How much the name of the column's source speaks for the truth."""
    header = parse(origin.name if (origin := table.origin_of(column)) else "")
    if header.says(Cue.PREDICTED, Cue.MODEL) or "submission" in header.words:
        return -1
    return 2 * (header.says(Cue.TRUTH) or "solution" in header.words) + header.says(Cue.LABEL)


def _is_reversed(table: DataTable, first: Profile, second: Profile) -> bool:
    """Whether the truth is in the later source: by the values, or else by what the sources are called."""
    if first.fractional != second.fractional:
        return first.fractional
    return _named_like_truth(table, second.name) > _named_like_truth(table, first.name)


def which_is_true(table: DataTable, asked: Roles, roles: Roles) -> list[Finding]:
    """A warning where only their order tells the truth from the predictions."""
    truth, outputs = roles.truth or (), roles.predicted or ()
    if asked.truth or roles.scores or len(outputs) != len(truth):
        return []
    if _named_like_truth(table, truth[0]) != _named_like_truth(table, outputs[0]):
        return []
    here, there = table.source_of(truth[0]), table.source_of(outputs[0])
    text = (
        f"'{here}' and '{there}' have the same headers. '{here}' came first, so it was taken for the truth."
    )
    remedy = Remedy(f"Take the truth from '{there}'", "--truth", outputs)
    return [Finding.warning("doubtful-truth", text, remedy).failing_checks(NAME_THE_TRUTH)]


def without_features(survey: Survey, truth: Sequence[str]) -> Survey:
    """Among several sources, what stands beside the truth is a feature, unless it is named otherwise."""
    origin = survey.table.origin_of(truth[0]) if truth and len(survey.table.origins) > 1 else None
    beside = [each for each in survey.unclaimed(*truth) if origin and each.name in origin.columns]
    elsewhere = [each for each in survey.free(*truth) if each not in beside]
    copied = any(
        each.column.namesake in names(beside) for each in survey.profiles.values() if each.fractional
    )
    if not beside or not elsewhere or copied or any(each.named_output and not each.aside for each in beside):
        return survey
    return replace(
        survey, profiles={name: each for name, each in survey.profiles.items() if each not in beside}
    )


def with_namesakes(table: DataTable, columns: Sequence[str], origins: Sequence[Origin]) -> tuple[str, ...]:
    """The columns, and those of these sources that have their headers."""
    more = (name for origin in origins for name in origin.columns if table.columns[name].namesake in columns)
    return tuple(dict.fromkeys([*columns, *more]))


def idle_sources(table: DataTable, roles: Roles) -> list[Origin]:
    """Those that hold none of the predictions."""
    return [origin for origin in table.origins if {*origin.columns}.isdisjoint(outputs_of(roles))]
