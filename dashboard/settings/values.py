"""Every choice that the user has made, as one frozen value. Controls write it; all else reads it."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import PurePath
from typing import Annotated, Any, Generic, Literal, Self, TypeVar, get_args

from dashboard import phrases
from dashboard.errors import InputError, shown_to_the_user
from dashboard.messages import Message, Names, joined
from dashboard.settings.requirement import COST_NAMES, Requirement
from dashboard.settings.spelling import Spelling, spelt_fields
from dashboard.settings.tolerances import DEFAULT_TOLERANCES, Tolerances
from dashboard.settings.typed import read_number, without_thousands
from metrics.catalogue import key_of
from metrics.catalogue.record import TASKS, TaskName
from metrics.costs import Costs
from metrics.floors import check_confidence
from metrics.rules import FORMS, Rule, parse_rule

Plain = str | float | bool
T = TypeVar("T", str, float, bool)
Texts = tuple[str, ...]

LARGEST_COST = 1e15
_RANGE = re.compile(r"([-+.]?\d.*?)?\.\.([-+.]?\d.*)?")
_reading, _column = partial(Spelling, section="reading"), partial(Spelling, section="columns")


def read_rule(text: str) -> Rule:
    with shown_to_the_user():
        return parse_rule(text)


def read_threshold(text: str) -> float | str:
    """A finite number, or a rule."""
    try:
        value = float(text)
    except ValueError:
        read_rule(text)
        return text
    if not math.isfinite(value):
        raise InputError(f"The threshold '{text}' is not a finite number. Give one such as 0.5, or a rule.")
    return value


def _read_finite(text: str) -> float:
    if (value := read_number(text)) is None:
        raise InputError("A number is missing after an option. Give one such as 0.5.")
    return value


def read_confidence(text: str) -> float:
    with shown_to_the_user():
        return check_confidence(_read_finite(text))


def read_review_cost(text: str) -> float:
    if not 0 <= (cost := _read_finite(text)) <= LARGEST_COST:
        raise InputError(f"A review cannot cost {text}. Give a cost of 0 or more.")
    return cost


def read_margin(text: str) -> float:
    if (margin := _read_finite(text)) < 0:
        raise InputError(f"A margin cannot be {text}. Give the loss that you would accept, 0 or more.")
    return margin


def read_capacity(text: str) -> str:
    try:
        read_rule(f"top:{(plain := without_thousands(text))}")
    except InputError:
        raise InputError(
            f"'{text}' is no limit. Give a whole number of rows, such as 500, or a share, such as 5%."
        ) from None
    return plain


OwnKey = Literal["name", "use", "sheet", "encoding", "delimiter", "decimal", "header", "join_on"]
_OWN_KEYS = [key.replace("_", "-") for key in get_args(OwnKey)]
UNDOABLE = (
    *("merged-cells", "uncalculated-formulas", "error-cells", "time-zones", "durations", "periods"),
    *("no-label-marks", "empty-sets", "merged-labels", "first-of-lists", "unicode-forms"),
    *("repeated-rows", "pooled-runs", "labels-fit-no-threshold"),
)
"""The findings that report a reading which `--undo` takes back."""
LEAVABLE = ("repeated-rows", "minus-one-class", "truths-differ")
"""The findings that report rows which `--leave-out` leaves out."""


@dataclass(frozen=True)
class SourceOption:
    """A source's name, its use or one field of its `Reading`. An empty value leaves it to be found."""

    source: str
    key: OwnKey
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := re.fullmatch(rf"(.+?):({'|'.join(_OWN_KEYS)})=(.*)", text, re.DOTALL)):
            keys = phrases.listed(_OWN_KEYS, 8)
            raise InputError(f"'{text}' is not like b.csv:encoding=gbk (--read). The keys are {keys}.")
        if found[2] == "header" and found[3] not in ("yes", "no"):
            raise InputError(f"In '{text}', header must be yes or no.")
        if found[2] == "use" and found[3] != "tuning":
            raise InputError(f"In '{text}', use must be tuning.")
        return cls(found[1], get_args(OwnKey)[_OWN_KEYS.index(found[2])], found[3])

    def __str__(self) -> str:
        return f"{self.source}:{self.key.replace('_', '-')}={self.value}"


def _with_own(settings: "Settings", options: Sequence[SourceOption]) -> "Settings":
    own = {(each.source, each.key): each for each in (*settings.reading.own, *options)}
    return replace(settings, reading=replace(settings.reading, own=tuple(own.values())))


_SHEET = _reading("--sheet", help="a workbook's sheet or an archive's member", joins=True)
_JOIN_ON = _reading("--join-on", "COL", "the id that matches rows, A=B, or by-position", joins=True)
_OWN = _reading(
    "--read",
    "FILE:KEY=X",
    "any of the above, or a name, for one source: b.csv:encoding=gbk",
    parse=SourceOption.parse,
    merge=_with_own,
)
_UNDO = _reading(
    "--undo", "CODE", "take back the reading that a finding reports", choices=UNDOABLE, adds=True
)
_LEAVE_OUT = _column("--leave-out", "CODE", "the rows that a finding reports", choices=LEAVABLE, adds=True)
_MISSING = _column(
    "--missing",
    help="labelled rows with no prediction: leave them out, or count them as errors",
    choices=("skip", "wrong"),
)
_MINUS_ONE = _column("--minus-one", "LABEL", "the true class that a predicted -1 stands for")


@dataclass(frozen=True)
class Reading:
    """How to turn the bytes into a table. None leaves it to be found from the file."""

    sheet: Annotated[str | None, _SHEET] = None
    encoding: Annotated[str | None, _reading("--encoding")] = None
    delimiter: Annotated[str | None, _reading("--delimiter")] = None
    decimal: Annotated[str | None, _reading("--decimal", choices=".,")] = None
    header: Annotated[bool | None, _reading("--header", help="whether the first row names the columns")] = (
        None
    )
    join_on: Annotated[str | None, _JOIN_ON] = None
    own: Annotated[tuple[SourceOption, ...], _OWN] = ()
    """The fields above are for every source that has none of its own here."""
    undone: Annotated[Texts, _UNDO] = ()

    def of(self, source: str) -> Self:
        own: dict[str, Any] = {each.key: each.value or None for each in self.own if each.source == source}
        own.pop("name", None)
        own.pop("use", None)
        if own.get("header"):
            own["header"] = own["header"] == "yes"
        return replace(self, **own)

    def tunes(self, source: str) -> bool:
        """Whether its rows go under the others, to choose the threshold, rather than beside them."""
        return SourceOption(source, "use", "tuning") in self.own

    def name_of(self, source: str, default: str = "") -> str:
        """The name that the user gave it, else `default`, else its file's without the ending."""
        given = (each.value for each in self.own if (each.source, each.key) == (source, "name"))
        return next(given, "").strip() or default or PurePath(source).stem


@dataclass(frozen=True)
class Roles:
    """Which column is what. None leaves it to be found; an empty one means "no such column"."""

    task: Annotated[TaskName | None, _column("--task", choices=TASKS)] = None
    truth: Annotated[Texts | None, _column("--truth", "COL", "several for references or labels")] = None
    predicted: Annotated[Texts | None, _column("--predicted", "COL")] = None
    scores: Annotated[Texts | None, _column("--score", "COL")] = None
    positive: Annotated[str | None, _column("--positive", "LABEL", "the positive class", link="positive")] = (
        None
    )
    weight: Annotated[str | None, _column("--weight", "COL", "how much each row matters")] = None
    count: Annotated[str | None, _column("--count", "COL", "how many rows each row stands for")] = None
    flipped: Annotated[Texts, _column("--flip", "MODEL", "a low score of this model is positive")] = ()
    leave_out: Annotated[Texts, _LEAVE_OUT] = ()
    unit: Annotated[
        str | None, _column("--unit", "COL", "rows that share this value are not independent")
    ] = None
    dataset: Annotated[str | None, _column("--dataset", "COL", "names each row's data set")] = None
    method: Annotated[str | None, _column("--method", "COL", "names the method that made the row")] = None
    run: Annotated[Texts | None, _column("--run", "COL", "names the row's seed or fold")] = None
    missing: Annotated[Literal["skip", "wrong"] | None, _MISSING] = None
    minus_one: Annotated[str | None, _MINUS_ONE] = None


@dataclass(frozen=True)
class Filter:
    """Keep the rows whose `column` is one of `values` or, for numbers and dates, from `low` to `high`."""

    column: str
    values: tuple[str, ...] = ()
    low: str | None = None
    high: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """`COL=a|b` keeps some values, and `COL=low..high` a range, of which either end may be left out."""
        column, equals, condition = text.partition("=")
        if not equals:
            raise InputError(f"'{text}' is not a filter. Write it as split=test, plan=a|b or age=30..40.")
        if ends := _RANGE.fullmatch(condition):
            return cls(column, (), *ends.groups())
        return cls(column, tuple(condition.split("|")))

    def __bool__(self) -> bool:
        """`NO_TUNING` names no column, and is false."""
        return bool(self.column)

    def __str__(self) -> str:
        condition = "|".join(self.values) if self.values else f"{self.low or ''}..{self.high or ''}"
        return f"{self.column}={condition}"

    def in_words(self) -> Message:
        column = Names.columns(self.column)
        if self.values:
            values = phrases.listed([value or "(empty)" for value in self.values], 3)
            return Message("{column:bare} is {values}", column=column, values=values)
        if self.low is None and self.high is None:
            return Message("{column:bare} is anything", column=column)
        if self.low is None:
            return Message("{column:bare} is at most {high}", column=column, high=self.high)
        if self.high is None:
            return Message("{column:bare} is at least {low}", column=column, low=self.low)
        return Message("{column:bare} is from {low} to {high}", column=column, low=self.low, high=self.high)


NO_TUNING = Filter("")
"""As `Settings.tune_on`, the choice to use no validation set. None leaves that to the default."""


def filters_in_words(filters: Iterable[Filter]) -> Message:
    return joined(map(Filter.in_words, filters), " and ")


@dataclass(frozen=True)
class ChosenOn:
    """The rows that chose a threshold."""

    file: str
    fingerprint: str
    """Tells that file from next week's of the same name."""
    filters: tuple[Filter, ...]
    rows: float

    def in_words(self) -> str:
        rows = phrases.row_count(round(self.rows))
        if not self.filters:
            return f"all {rows} of {self.file}"
        return f"the {rows} of {self.file} where {filters_in_words(self.filters)}"


@dataclass(frozen=True)
class Threshold:
    """One model's threshold; for one class alone where `label` names it."""

    model: str
    label: str | None
    value: float | str
    """A number stays put. A bare rule, such as "f1", is worked out afresh."""
    rule: str | None = None
    """What gave the number, with `confidence` and on `rows`. None where it was set by hand."""
    confidence: float | None = None
    rows: ChosenOn | None = None
    review_from: float | None = None


@dataclass(frozen=True)
class ClassCosts:
    label: str
    costs: Costs


@dataclass(frozen=True)
class Wording:
    """The presenter's own words. An empty one falls back on a neutral word."""

    title: str = ""
    rows: str = ""
    positive: str = ""
    flag: str = ""
    currency: str = ""
    notes: str = ""
    row: str = ""
    """The singular of `rows`."""
    side: Literal["", "before", "after"] = ""
    """Where the currency or unit goes."""
    per: float = 0.0
    """Sums of money are scaled to so many rows."""

    @property
    def affixes(self) -> phrases.Affixes:
        return phrases.Affixes.of(self.currency, self.side)


@dataclass(frozen=True)
class DisplayName:
    kind: Literal["class", "model", "column"]
    name: str
    """In the file."""
    shown: str


@dataclass(frozen=True)
class Scenario:
    """A named position of the live slider."""

    name: str
    value: float
    slider: str
    """Whose slider it is, since one model's threshold means nothing to another."""


@dataclass(frozen=True)
class Option(Generic[T]):
    """A small choice that belongs to one view, declared beside the code that reads it."""

    key: str
    default: T
    among: tuple[T, ...] = ()
    help: str = ""
    """For one that its task offers as a flag, which is then named after the key."""

    def apply(self, settings: "Settings", value: T) -> "Settings":
        """What a control for this option does. The browser sends a whole number as an int."""
        return settings.set(self, type(self.default)(value))


_WHERE = Spelling(
    "--where",
    "COL=X",
    "keep rows: split=test, age=30..40",
    link="where",
    separator=";",
    parse=Filter.parse,
    merge=lambda settings, filters: reduce(Settings.with_filter, filters, settings),
)
_MODEL = Spelling("--model", "NAME", "the model to present; the first unless given", "report", link="model")
_THRESHOLD = Spelling(
    "--threshold",
    "X",
    f"a number, or {FORMS}; a cost may be a column, as in cost:10,5+0.2*amount",
    "deciding",
    parse=read_threshold,
    merge=lambda settings, value: replace(settings, threshold=value, thresholds=()),
)
_CURRENT = Spelling("--current", "NAME", "the model in use today, to compare with", "report")
_BY = Spelling("--by", "COL", "the metrics of each group; a,b crosses two columns")
_deciding = partial(Spelling, section="deciding")
_TUNE_ON = _deciding(
    "--tune-on",
    "COL=X",
    "the rows that choose the threshold; they are not reported. '' for none",
    link="tune",
    parse=lambda text: Filter.parse(text) if text else NO_TUNING,
)
_CONFIDENCE = _deciding(
    "--confidence",
    "C",
    "with a floor, such as 0.95: one that the true rate meets",
    link="confidence",
    parse=read_confidence,
)


def _band_from(settings: "Settings", review_from: float) -> "Settings":
    return replace(settings.without_band(), review_from=review_from)


def _band_holding(settings: "Settings", capacity: str) -> "Settings":
    return replace(settings.without_band(), review_capacity=capacity)


_REVIEW_FROM = _deciding(
    "--review-from",
    "X",
    "review the scores from here up to the threshold",
    parse=_read_finite,
    merge=_band_from,
)
_CAPACITY = _deciding(
    "--review-capacity",
    "N|N%",
    "review so many rows under the threshold",
    parse=read_capacity,
    merge=_band_holding,
)
_REVIEW_COST = _deciding(
    "--review-cost", "C", "what one review costs; a cost rule then chooses both edges", parse=read_review_cost
)

_checking = partial(Spelling, section="checks")
_requiring = partial(_checking, metavar="CHECK", parse=lambda text: str(Requirement.parse(text)), adds=True)
_REQUIRE = _requiring(
    "--require", help="such as 'recall>=0.8' or 'cost_per_row<=2', for every model but the baseline"
)
_REQUIRE_EACH = _requiring("--require-each", help="the same, for every group of --by")
_BASELINE = _checking("--baseline", "MODEL", "no other model may be worse than this one, beyond chance")
_MARGIN = _checking("--margin", "X", "the loss against the baseline that is accepted", parse=read_margin)
_CAUTIOUS = _checking("--cautious", help="judge by the worse end of the 95% interval")


@dataclass(frozen=True)
class Settings:
    """Each field is a key of the settings file. One with a `Spelling` is a flag, or part of a link, too."""

    reading: Reading = Reading()
    roles: Roles = Roles()
    filters: Annotated[tuple[Filter, ...], _WHERE] = ()
    """A row must pass them all."""
    metrics: Annotated[Texts | None, Spelling("--metric", "KEY", link="metrics", parse=key_of)] = None
    """Catalogue keys; None is the task's short list."""
    model: Annotated[str | None, _MODEL] = None
    """The model on show; None is the first."""
    label: Annotated[str | None, Spelling(link="label")] = None
    """The class or label that is opened against the rest."""
    threshold: Annotated[float | str | None, _THRESHOLD] = None
    """The number or rule for every model that has none in `thresholds`."""
    thresholds: tuple[Threshold, ...] = ()
    costs: Costs | None = None
    """For a class among several, only until it has its own in `class_costs`."""
    wording: Wording = Wording()
    scenarios: tuple[Scenario, ...] = ()
    options: tuple[tuple[str, Plain], ...] = ()
    class_costs: tuple[ClassCosts, ...] = ()
    tune_on: Annotated[Filter | None, _TUNE_ON] = None
    confidence: Annotated[float | None, _CONFIDENCE] = None
    """For a floor that is a bare rule."""
    review_from: Annotated[float | None, _REVIEW_FROM] = None
    """For every model that has none in `thresholds`."""
    review_capacity: Annotated[str | None, _CAPACITY] = None
    review_cost: Annotated[float | None, _REVIEW_COST] = None
    current: Annotated[str | None, _CURRENT] = None
    """The model in use today, which Present sets the one on show against."""
    names: tuple[DisplayName, ...] = ()
    by: Annotated[Texts, _BY] = ()
    require: Annotated[Texts, _REQUIRE] = ()
    require_each: Annotated[Texts, _REQUIRE_EACH] = ()
    baseline: Annotated[str | None, _BASELINE] = None
    margin: Annotated[float | None, _MARGIN] = None
    cautious: Annotated[bool | None, _CAUTIOUS] = None
    tolerances: Tolerances = DEFAULT_TOLERANCES

    @property
    def required_keys(self) -> Texts:
        """Of the metrics that the checks name."""
        keys = (Requirement.parse(each).key for each in (*self.require, *self.require_each))
        return tuple(key for key in keys if key not in COST_NAMES)

    @property
    def bare_rules(self) -> list[Rule]:
        """The thresholds that are rules, and so are worked out afresh."""
        wanted = (self.threshold, *(each.value for each in self.thresholds))
        return [read_rule(each) for each in wanted if isinstance(each, str)]

    @property
    def cost_columns(self) -> list[str]:
        priced = (
            self.costs,
            *(each.costs for each in self.class_costs),
            *(each.costs for each in self.bare_rules),
        )
        return [name for costs in priced if costs for name in costs.columns]

    def costs_for(self, label: str | None) -> Costs | None:
        return next((each.costs for each in self.class_costs if each.label == label), self.costs)

    def with_costs(self, label: str | None, costs: Costs) -> Self:
        if label is None:
            return replace(self, costs=None if costs == Costs() else costs)
        others = (each for each in self.class_costs if each.label != label)
        return replace(self, class_costs=(*others, ClassCosts(label, costs)))

    def without_band(self) -> Self:
        thresholds = tuple(replace(each, review_from=None) for each in self.thresholds)
        return replace(self, thresholds=thresholds, review_from=None, review_capacity=None)

    def with_own(self, source: str, key: OwnKey, value: str) -> "Settings":
        return _with_own(self, [SourceOption(source, key, value)])

    def filter_on(self, column: str) -> Filter:
        """The column's filter; where it has none, one that keeps every row."""
        return next((each for each in self.filters if each.column == column), Filter(column))

    def with_filter(self, kept: Filter) -> Self:
        """Replace the filter on that column, and leave those on the others. One with no condition goes."""
        others = tuple(each for each in self.filters if each.column != kept.column)
        return replace(self, filters=others if kept == Filter(kept.column) else (*others, kept))

    def chosen_for(self, model: str, label: str | None = None) -> Threshold | None:
        """The label's own, else the model's."""
        chosen = {(each.model, each.label): each for each in self.thresholds}
        return chosen.get((model, label), chosen.get((model, None)))

    def threshold_for(self, model: str, label: str | None = None) -> float | str | None:
        """Failing those, the one for every model."""
        return chosen.value if (chosen := self.chosen_for(model, label)) else self.threshold

    def with_threshold(self, model: str, label: str | None, value: float | str | None) -> Self:
        """Set one threshold by hand, or forget it with None. A band stays, and may shrink to nothing."""
        edge = chosen.review_from if (chosen := self.chosen_for(model, label)) else None
        edge = min(edge, value) if edge is not None and isinstance(value, float) else edge
        return self.with_chosen(
            model, label, None if value is None else Threshold(model, label, value, review_from=edge)
        )

    def with_chosen(self, model: str, label: str | None, chosen: Threshold | None) -> Self:
        others = tuple(each for each in self.thresholds if (each.model, each.label) != (model, label))
        return replace(self, thresholds=(*others, chosen) if chosen else others)

    def get(self, option: Option[T]) -> T:
        value = dict(self.options).get(option.key, option.default)
        if type(value) is int:
            value = float(value)
        if not isinstance(value, type(option.default)) or (option.among and value not in option.among):
            raise InputError(f"The setting '{option.key}' cannot be {value!r}. Remove it from the settings.")
        return value

    def set(self, option: Option[T], value: T) -> Self:
        return replace(self, options=tuple(sorted({**dict(self.options), option.key: value}.items())))


FIELDS = tuple(spelt_fields(Settings))
FLAGS = {field.spelling.flag: field for field in FIELDS if field.spelling.flag}
