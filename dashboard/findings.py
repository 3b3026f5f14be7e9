"""Findings: notes and warnings about the data or the result. docs/findings.md lists every code."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

from dashboard.errors import InputError
from dashboard.messages import Flag, Message, Names, joined, render
from dashboard.phrases import listed
from dashboard.settings import FLAGS, Option, Roles, Settings

Audience = Literal["analyst", "everyone"]


@dataclass(frozen=True)
class Remedy:
    """A change of the settings. The page shows it as a button, and the command as an option."""

    label: str
    flag: str
    value: Any
    preview: str = ""
    """For an answer to an `OpenQuestion`: what choosing it would do, without any metric."""
    also: tuple["Remedy", ...] = ()
    """Further changes that go with it."""
    roles: Roles | None = None
    """For an answer that assigns columns: the roles that resulted when it was tried."""

    def apply(self, settings: Settings) -> Settings:
        for change in self.also:
            settings = change.apply(settings)
        if self.flag not in FLAGS:  # A task's own flag is named after its option.
            return settings.set(Option(self.flag.removeprefix("--"), ""), self.value)
        return FLAGS[self.flag].apply(settings, self.value)

    @property
    def as_flag(self) -> Flag:
        flags = [Flag(self.flag, self.value), *(change.as_flag for change in self.also)]
        first, *others = [flag for flag in flags if flag.values] or flags
        return replace(first, also=(*first.also, *others))

    @property
    def option(self) -> Message:
        """The change as it is typed on the command line."""
        return Message("{flag}", flag=self.as_flag)


@dataclass(frozen=True)
class Finding:
    code: str
    """Stable across releases. Logic may read this, and never the text."""
    level: Literal["info", "warning"]
    audience: Audience
    """Only findings for everyone go into the report."""
    text: str
    remedy: Remedy | None
    dismissal: Remedy | None = None
    """Where the finding is a question, the answer "no"."""
    is_default: bool = False
    """It reports a default that was applied, and `remedy` undoes that. It is shown beside the headline."""
    fails_checks: str = ""
    """If set, no check passes while this finding stands. It is a sentence that says how to resolve it."""
    subject: str = ""
    """The model, column or source that it is about, as the text writes it. See `merge_similar`."""
    lay_text: str = ""
    """Replaces `text` on Present and in the report, if that is too technical for a lay reader."""

    @classmethod
    def default(cls, code: str, text: str, undo: Remedy | None, audience: Audience = "analyst") -> Self:
        """Report, in one short line, a default that was applied."""
        return cls(code, "info", audience, text, undo, is_default=True)

    @classmethod
    def note(cls, code: str, text: str, remedy: Remedy | None = None) -> Self:
        return cls(code, "info", "analyst", text, remedy)

    @classmethod
    def warning(
        cls, code: str, text: str, remedy: Remedy | None = None, audience: Audience = "everyone"
    ) -> Self:
        """Report something that may change what the result means."""
        return cls(code, "warning", audience, text, remedy)

    def failing_checks(self, advice: str, *options: str | Flag) -> Self:
        return replace(self, fails_checks=Message("{advice}", *options, advice=advice))

    def with_lay_text(self, text: str) -> Self:
        return replace(self, lay_text=text)

    def about(self, source: str) -> Self:
        """Say which of several files the finding is about."""
        subject = f"'{source}'"
        return replace(
            self, text=Message("In {source}: {text}", source=subject, text=self.text), subject=subject
        )

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"


def _wording(field: Any, subject: str, *, with_numbers: bool) -> object:
    """Return what a message says apart from its subject, and optionally apart from its numbers."""
    if isinstance(field, Message):
        parts = (_wording(part, subject, with_numbers=with_numbers) for part in field.fields.values())
        return field.template, *parts
    if isinstance(field, Real) and not with_numbers:
        return None
    text = format(field, "bare") if isinstance(field, Names) else format(field)
    return None if subject in (text, f"'{text}'", format(field)) else text


def merge_similar(findings: Iterable[Finding]) -> list[Finding]:
    """Merge findings that differ only in their subject, or three or more that also differ in numbers."""
    groups: dict[object, list[Finding]] = {}
    for position, finding in enumerate(findings):
        wording = _wording(finding.text, finding.subject, with_numbers=False)
        key = finding.code, finding.fails_checks, finding.remedy and finding.remedy.option, wording
        groups.setdefault(key if finding.subject else position, []).append(finding)
    merged = []
    for first, *others in groups.values():
        subjects = [*dict.fromkeys(other.subject for other in others if other.subject != first.subject)]
        wordings = {
            _wording(finding.text, finding.subject, with_numbers=True) for finding in (first, *others)
        }
        if others and len(subjects) == len(others) and (len(wordings) == 1 or len(others) > 1):
            text = joined([first.text, f"Likewise for {listed(subjects, 20)}."])
            merged.append(replace(first, text=text, subject=""))
        else:
            merged += [first, *others]
    return merged


class OpenQuestion(InputError):
    """The file has several readings with different results. No metric is shown until one is chosen."""

    def __init__(
        self, question: str, answers: Sequence[Remedy], advice: str = "", *options: str | Flag
    ) -> None:
        super().__init__(question, advice, *options)
        self.answers = answers

    def __str__(self) -> str:
        return self.describe(str)

    def describe(self, write_flag: Callable[[Flag], str]) -> str:
        """List each answer under the question, after the options that choose it."""
        options = [write_flag(answer.as_flag) for answer in self.answers]
        lines = (
            f"  {option:<{max(map(len, options))}}  {answer.label}. {answer.preview}".rstrip()
            for option, answer in zip(options, self.answers, strict=True)
        )
        return "\n".join([render(self.message, write_flag), *lines])

    @property
    def text(self) -> str:
        return self.message


def undo(code: str, label: str) -> Remedy:
    """Return the remedy that turns off the default which the finding of this code reports."""
    return Remedy(label, "--undo", (code,))


def leave_out(code: str, label: str) -> Remedy:
    """Return the remedy that excludes the rows which the finding of this code reports."""
    return Remedy(label, "--leave-out", (code,))
