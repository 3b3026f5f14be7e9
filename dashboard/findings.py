"""Something that the user should know. docs/findings.md lists every code, with its cause and its remedy."""

import shlex
from dataclasses import dataclass
from typing import Any, Literal, Self

from dashboard.settings import FLAGS, Settings

Audience = Literal["analyst", "everyone"]


@dataclass(frozen=True)
class Remedy:
    """A change of one setting. The page shows it as a button, and the command as an option."""

    label: str
    flag: str
    value: Any

    def apply(self, settings: Settings) -> Settings:
        return FLAGS[self.flag].apply(settings, self.value)

    @property
    def option(self) -> str:
        values = self.value if FLAGS[self.flag].repeats else [self.value]
        return shlex.join(word for value in values for word in (self.flag, str(value)))


@dataclass(frozen=True)
class Finding:
    code: str
    """The same in every release. Logic may read this, and never the text."""
    level: Literal["info", "warning"]
    audience: Audience
    """What is for everyone goes into the report."""
    text: str
    remedy: Remedy | None

    @classmethod
    def note(cls, code: str, text: str, remedy: Remedy | None = None) -> Self:
        return cls(code, "info", "analyst", text, remedy)

    @classmethod
    def warning(
        cls, code: str, text: str, remedy: Remedy | None = None, audience: Audience = "everyone"
    ) -> Self:
        """Something that may change what the result means."""
        return cls(code, "warning", audience, text, remedy)

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"
