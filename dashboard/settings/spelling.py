"""How a setting is spelt on the command line and in a link. Its field declares that, with `Annotated`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import reduce
from typing import Any, Literal, get_args, get_origin

Section = Literal["columns", "results", "deciding", "reading", "report", "checks"]


@dataclass(frozen=True)
class Spelling:
    flag: str = ""
    metavar: str | None = None
    help: str = ""
    section: Section = "results"
    """Where `--help` lists the flag. Only `report` takes those of "report", and `score` those of "checks"."""
    choices: Sequence[str] | None = None
    link: str = ""
    """The key in a link, if links carry it."""
    separator: str = ","
    """Between several values in a link."""
    parse: Callable[[str], Any] = str
    merge: Callable[[Any, Any], Any] | None = None
    """From the settings and the flag's value to the new settings, where that is more than one field."""
    joins: bool = False
    """The setting is one text, in which the values of a repeated flag are parted by `|`."""
    adds: bool = False
    """The flag adds to the values that the setting has."""


@dataclass(frozen=True)
class Field:
    """A setting that has a spelling."""

    path: tuple[str, ...]
    """Its place in the settings, such as ("roles", "truth")."""
    type: Any
    spelling: Spelling

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def repeats(self) -> bool:
        return any(get_origin(each) is tuple for each in (self.type, *get_args(self.type)))

    @property
    def is_switch(self) -> bool:
        return bool in get_args(self.type)

    def get(self, settings: Any) -> Any:
        return reduce(getattr, self.path, settings)

    def set(self, settings: Any, value: Any) -> Any:
        return replaced(settings, self.path, value)

    def parse(self, given: Any) -> Any:
        """From a text or, where it repeats, from several."""
        if self.repeats:
            return tuple(dict.fromkeys(map(self.spelling.parse, given)))
        if self.spelling.joins:
            return "|".join(given)
        return given if self.is_switch else self.spelling.parse(given)

    def apply(self, settings: Any, value: Any) -> Any:
        """What the flag does."""
        if self.spelling.adds:
            value = tuple(dict.fromkeys([*self.get(settings), *value]))
        return (self.spelling.merge or self.set)(settings, value)


def replaced(record: Any, path: Sequence[str], value: Any) -> Any:
    name, *rest = path
    return replace(record, **{name: replaced(getattr(record, name), rest, value) if rest else value})


def spelt_fields(record: Any, path: tuple[str, ...] = ()) -> Iterator[Field]:
    for each in fields(record):
        kind, *notes = get_args(each.type) or (each.type,)
        if notes and isinstance(notes[0], Spelling):
            yield Field((*path, each.name), kind, notes[0])
        elif is_dataclass(each.type):
            yield from spelt_fields(each.type, (*path, each.name))
