"""What each column looks like on a sample of its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dashboard.intake.column import Column
from dashboard.intake.headers import Header, bare, parse
from dashboard.intake.roles.classes import class_key, missing_words, polarity
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import Cue
from dashboard.settings import Roles

SAMPLE_ROWS = 2_000
ENOUGH_ROWS = 20
"""With fewer rows, a pattern in the values may well be chance."""
FEW_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    position: int
    column: Column
    """A sample of the rows of `full`."""
    full: Column
    header: Header
    subject: bool
    """Whether its stem is what the file predicts, as with `loss` beside `predicted_loss`."""
    is_join_key: bool
    """Whether the rows of two sources were matched on it alone."""
    associations: dict["Profile", float] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def numeric(self) -> bool:
        return self.column.kind == "number"

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.column.numbers().values

    @cached_property
    def finite(self) -> np.ndarray:
        return self.numbers[np.isfinite(self.numbers)] if self.numeric else np.empty(0)

    @cached_property
    def median(self) -> float:
        return float(np.median(self.finite))

    @cached_property
    def fractional(self) -> bool:
        return bool((self.finite != np.floor(self.finite)).any())

    @cached_property
    def in_0_1(self) -> bool:
        return self.numeric and in_0_1(self.finite)

    @cached_property
    def cells(self) -> np.ndarray:
        """Each row's label without case or spaces; empty where it is missing."""
        labels = self.column.labels()
        absent = missing_words(labels.names, two=True)
        return labels.map(("" if name in absent else class_key(name) for name in labels.names), "", object)

    @cached_property
    def sizes(self) -> Counter[str]:
        """How many rows have each value of `cells`."""
        return Counter(self.cells.tolist())

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's value of `cells`, as its position in `sizes`."""
        places = {cell: place for place, cell in enumerate(self.sizes)}
        return np.fromiter(map(places.__getitem__, self.cells.tolist()), np.intp, len(self.cells))

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(self.sizes) - {""}

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.finite)) if self.numeric else len(self.values)

    @cached_property
    def discrete(self) -> bool:
        """Whether the cells could be classes."""
        return self.column.kind in ("text", "boolean", "number") and not self.fractional and not self.prose

    @cached_property
    def two_valued(self) -> bool:
        return self.discrete and self.distinct <= 2

    @cached_property
    def flag(self) -> bool:
        """Whether every cell is a usual yes or no."""
        return self.two_valued and polarity(self.values) is not None

    @cached_property
    def varied(self) -> bool:
        """Whether most cells differ from each other."""
        return self.distinct > max(2, len(self.column) / 2)

    @cached_property
    def all_differ(self) -> bool:
        """In the whole column. Sorting numbers is several times faster than hashing their text."""
        if self.full.kind == "number":
            values = np.sort(self.full.numbers().values)
            if (values[1:] > values[:-1]).all():
                return True
        return len(self.full.cells.unique()) == len(self.full)

    @cached_property
    def prose(self) -> bool:
        if self.column.kind != "text":
            return False
        return self.distinct > len(self.cells) / 2 and are_sentences(self.column.texts()[:200])

    @cached_property
    def words(self) -> list[set[str]]:
        """The words in each of the first cells. In Chinese and Japanese, each character counts as one."""
        return [
            {*re.findall(r"[\u3040-\u9fff]|\w+", text[:2_000].casefold())}
            for text in self.column.texts()[:100]
        ]

    @cached_property
    def lists(self) -> list[list[str | float]]:
        return (
            [cell for cell in self.column.lists() if cell is not None] if self.column.kind == "list" else []
        )

    @cached_property
    def width(self) -> int:
        """The length of the vectors of numbers in the cells, or 0 where they hold anything else."""
        lengths = {len(cell) for cell in self.lists}
        numbers = all(not isinstance(item, str) for cell in self.lists[:50] for item in cell)
        return lengths.pop() if len(lengths) == 1 and numbers else 0

    @cached_property
    def identifier(self) -> bool:
        if self.is_join_key:
            return True
        if self.header.says(Cue.LABEL, Cue.KIND, Cue.PREDICTED, Cue.PROBABILITY, Cue.SCORE, Cue.CLUSTER):
            return False
        if self.header.says(Cue.ID) or not self.header.words:
            return not self.header.says(Cue.TRUTH) or self.varied
        counts_up = (
            self.distinct > 3
            and len(self.finite) > 3
            and bool((self.finite[1:] - 1 == self.finite[:-1]).all())
        )
        return counts_up and not self.header.says(Cue.TRUTH)

    @cached_property
    def incidental(self) -> bool:
        """Whether this is an id, a date, a runner-up, an error or a bound: never a truth or a prediction."""
        runner_up = re.search(
            r"\btop (?!1\b)(\d+|[kn])\b|\bsecond\b|\b[23] [nr]d\b", " ".join(self.header.words)
        )
        if self.column.kind in ("empty", "date") or self.identifier or runner_up or self.name == ".hat":
            return True
        # `match_probability` is a model's output; `prob_correct` is not.
        foretold = self.header.says(Cue.PROBABILITY) and "correct" not in self.header.words
        return not self.subject and (
            self.header.says(Cue.BOUND) or (self.header.says(Cue.DERIVED) and not foretold)
        )

    @cached_property
    def aside(self) -> bool:
        """Whether this is incidental, or named like a feature, an input, a slice or a weight."""
        header = self.header
        roles = (Cue.TRUTH, Cue.LABEL, Cue.PREDICTED, Cue.PROBABILITY, Cue.SCORE, Cue.CLUSTER)
        other = header.says(Cue.FEATURE, Cue.INPUT, Cue.SLICE, Cue.WEIGHT, Cue.COUNT)
        model = header.says(Cue.MODEL) and self.fractional and not header.says(Cue.FEATURE)
        return self.incidental or (other and not (header.says(*roles) or model or self.subject))

    @cached_property
    def named_predicted(self) -> bool:
        header = self.header
        weakly = header.says(Cue.OUTPUT, Cue.MODEL) and not header.says(Cue.TRUTH, Cue.LABEL)
        return header.says(Cue.PREDICTED) or weakly

    @cached_property
    def named_score(self) -> bool:
        return self.header.says(Cue.PROBABILITY, Cue.SCORE) and (self.numeric or self.width > 0)

    @cached_property
    def is_versioned(self) -> bool:
        """Whether it is a probability under a header such as `v2` or `m1`."""
        return bool(re.fullmatch(r"[vm]\d+", bare(self.name))) and self.fractional and self.in_0_1

    @cached_property
    def named_output(self) -> bool:
        return self.named_predicted or self.named_score or self.named_cluster

    @cached_property
    def named_cluster(self) -> bool:
        return self.header.says(Cue.CLUSTER) and not self.header.says(Cue.TRUTH) and self.discrete


@dataclass(frozen=True, eq=False)
class Survey:
    table: DataTable
    asked: Roles
    profiles: dict[str, Profile] = field(repr=False)
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, name: str) -> Profile:
        return self.profiles[name]

    def of(self, columns: Iterable[str] | None) -> list[Profile]:
        return [self.profiles[name] for name in columns or ()]

    def unclaimed(self, *taken: str) -> list[Profile]:
        """The columns that have no role yet. One that repeats an earlier header follows its namesake."""
        claimed = {*taken, *columns_of(self.asked), *layout_columns(self.asked)}
        return [
            each for name, each in self.profiles.items() if name not in claimed and not each.column.namesake
        ]

    def free(self, *taken: str) -> list[Profile]:
        """The columns that have no role yet, and could have one."""
        return [profile for profile in self.unclaimed(*taken) if not profile.aside]


def survey_of(table: DataTable, asked: Roles) -> Survey:
    sample = table if len(table) <= SAMPLE_ROWS else table.take(sample_rows(len(table)))
    headers = {name: parse(column.namesake or name) for name, column in sample.columns.items()}
    subjects = _subjects(list(headers.values()))
    ids = {origin.ids for origin in table.origins}
    profiles = {}
    for i, (name, column) in enumerate(sample.columns.items()):
        header, full = headers[name], table.columns[name]
        profiles[name] = Profile(name, i, column, full, header, header.stem in subjects, (name,) in ids)
    return Survey(table, asked, profiles)


def _subjects(headers: Sequence[Header]) -> set[frozenset[str]]:
    predicted = [header for header in headers if header.says(Cue.PREDICTED, Cue.PROBABILITY)]
    # Beside a plain `prediction`, the pair `error` and `prediction_error` is only about its errors.
    plain = any(not header.says(Cue.DERIVED, Cue.BOUND) for header in predicted)
    stems = {h.stem for h in predicted if h.stem and not (plain and h.says(Cue.DERIVED, Cue.BOUND))}
    labelled = {header.stem for header in headers if header.says(Cue.LABEL) and header not in predicted}
    stems |= {header.stem for header in predicted if header.stem} & labelled
    return stems & {header.stem for header in headers if not header.says(Cue.PREDICTED, Cue.PROBABILITY)}


def sample_rows(rows: int) -> np.ndarray:
    """Rows from all over the table; at random, as a fixed stride can fall in step with the file's order."""
    if rows <= SAMPLE_ROWS:
        return np.arange(rows)
    return np.unique(np.random.default_rng(0).integers(0, rows, SAMPLE_ROWS))


def outputs_of(roles: Roles) -> tuple[str, ...]:
    return (*(roles.predicted or ()), *(roles.scores or ()))


def columns_of(roles: Roles) -> list[str]:
    named = [*(roles.truth or ()), *outputs_of(roles), roles.weight, roles.count, roles.unit]
    return [*filter(None, named)]


def layout_columns(roles: Roles) -> list[str]:
    """Those that the user says name data sets, methods and runs."""
    return [*filter(None, [roles.dataset, roles.method, *(roles.run or ())])]


def names(profiles: Iterable[Profile]) -> tuple[str, ...]:
    return tuple(profile.name for profile in sorted(profiles, key=lambda profile: profile.position))


def are_sentences(cells: Iterable[object]) -> bool:
    """Three words or more on average. Chinese and Japanese have no spaces, and two characters to a word."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    words = sum(len(text.split()) + len(re.findall("[\u3040-\u9fff]", text)) / 2 for text in texts)
    return words >= 3 * len(texts) > 0


def in_0_1(values: np.ndarray) -> bool:
    """Whether no value lies outside 0..1."""
    return not ((values < 0).any() or (values > 1).any())
