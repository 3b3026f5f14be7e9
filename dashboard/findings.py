"""Something that the user should know. docs/findings.md lists every code, with its cause and its remedy."""

import shlex
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from dashboard.settings import FLAGS, Option, Settings

Audience = Literal["analyst", "everyone"]


@dataclass(frozen=True)
class Remedy:
    """A change of one setting. The page shows it as a button, and the command as an option."""

    label: str
    flag: str
    value: Any

    def apply(self, settings: Settings) -> Settings:
        if self.flag not in FLAGS:  # A task's own flag is named after its option.
            return settings.set(Option(self.flag.removeprefix("--"), ""), self.value)
        return FLAGS[self.flag].apply(settings, self.value)

    @property
    def option(self) -> str:
        values = self.value if isinstance(self.value, tuple) else [self.value]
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
    dismissal: Remedy | None = None
    """Where the finding is a question, the answer "no"."""
    is_default: bool = False
    """It reports a default that was applied, and `remedy` undoes that. It is shown beside the headline."""

    @classmethod
    def default(cls, code: str, text: str, undo: Remedy | None, audience: Audience = "analyst") -> Self:
        """Report, in one short line, a reading that was applied although the user set no option."""
        return cls(code, "info", audience, text, undo, is_default=True)

    @classmethod
    def note(cls, code: str, text: str, remedy: Remedy | None = None) -> Self:
        return cls(code, "info", "analyst", text, remedy)

    @classmethod
    def warning(
        cls, code: str, text: str, remedy: Remedy | None = None, audience: Audience = "everyone"
    ) -> Self:
        """Something that may change what the result means."""
        return cls(code, "warning", audience, text, remedy)

    def about(self, source: str) -> Self:
        """For where there are several files."""
        return replace(self, text=f"In '{source}': {self.text}")

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"


def undo(code: str, label: str) -> Remedy:
    """Take back the reading that the finding of that code reports."""
    return Remedy(label, "--undo", (code,))


def leave_out(code: str, label: str) -> Remedy:
    """Leave out the rows that the finding of that code reports."""
    return Remedy(label, "--leave-out", (code,))
