"""How a setting is written on the command line and in a link. Each field declares that with `Annotated`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import reduce
from typing import Any, Literal, get_args, get_origin

Section = Literal["columns", "results", "thresholds", "reading", "report", "checks"]


@dataclass(frozen=True)
class FlagSpec:
    flag: str = ""
    metavar: str | None = None
    help: str = ""
    section: Section = "results"
    """Where `--help` lists the flag. Only `report` takes those of "report", and `score` those of "checks"."""
    choices: Sequence[str] | None = None
    link: str = ""
    """The key in a link, if links carry it."""
    separator: str = ","
    """Separates several values in a link."""
    parse: Callable[[str], Any] = str
    merge: Callable[[Any, Any], Any] | None = None
    """For a flag that sets several fields: takes the settings and the value, and returns new settings."""
    joins: bool = False
    """The setting is one text, in which the values of a repeated flag are separated by `|`."""
    adds: bool = False
    """The flag adds to the values that the setting has."""


@dataclass(frozen=True)
class SettingField:
    """A setting that can be given as a flag or in a link."""

    path: tuple[str, ...]
    """Its place in the settings, such as ("roles", "truth")."""
    type: Any
    spec: FlagSpec

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def repeats(self) -> bool:
        return any(get_origin(member) is tuple for member in (self.type, *get_args(self.type)))

    @property
    def is_switch(self) -> bool:
        return bool in get_args(self.type)

    def get(self, settings: Any) -> Any:
        return reduce(getattr, self.path, settings)

    def set(self, settings: Any, value: Any) -> Any:
        return replaced(settings, self.path, value)

    def parse(self, given: Any) -> Any:
        """Parse one text, or a list of texts if the flag repeats."""
        if self.repeats:
            return tuple(dict.fromkeys(map(self.spec.parse, given)))
        if self.spec.joins:
            return "|".join(given)
        return given if self.is_switch else self.spec.parse(given)

    def apply(self, settings: Any, value: Any) -> Any:
        """Return the settings after the flag is given with this value."""
        if self.spec.adds:
            value = tuple(dict.fromkeys([*self.get(settings), *value]))
        return (self.spec.merge or self.set)(settings, value)


def replaced(record: Any, path: Sequence[str], value: Any) -> Any:
    name, *rest = path
    return replace(record, **{name: replaced(getattr(record, name), rest, value) if rest else value})


def flag_fields(record: Any, path: tuple[str, ...] = ()) -> Iterator[SettingField]:
    for field in fields(record):
        kind, *metadata = get_args(field.type) or (field.type,)
        if metadata and isinstance(metadata[0], FlagSpec):
            yield SettingField((*path, field.name), kind, metadata[0])
        elif is_dataclass(field.type):
            yield from flag_fields(field.type, (*path, field.name))
