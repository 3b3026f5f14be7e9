"""The only error that is shown to users. Any other exception that escapes is a bug."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dashboard.messages import Flag, Message, joined, render


class InputError(ValueError):
    """A file or a setting that cannot be used.

    `cause` says what is wrong and where, `advice` says what to do, and `options` are the command-line
    options that do it. Either text can be a `Message`, which keeps the names that it mentions.
    """

    has_source = False

    def __init__(self, cause: str, advice: str = "", *options: str | Flag) -> None:
        super().__init__(cause)
        self.cause, self.advice, self.options = cause, advice, options

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> Message:
        return Message("{text}", *self.options, text=joined([self.cause, self.advice]))

    def describe(self, write_flag: Callable[[Flag], str]) -> str:
        """Return the whole error, with each option as `write_flag` gives it."""
        return render(self.message, write_flag)

    def amend(self, before: str = "", after: str = "") -> None:
        """Add sentences in place, so that an error that is raised again keeps its type and its answers."""
        self.cause = joined([before, self.cause])
        if after:
            self.advice = joined([Message("{advice}", *self.options, advice=self.advice), after])
            self.options = ()

    def name_source(self, source: str) -> None:
        self.amend(before=f"In '{source}':")
        self.has_source = True


def unusable_path(error: OSError) -> str:
    if error.filename is None:
        return f"Input or output failed: {error.strerror or error}."
    return f"Cannot use '{error.filename}': {error.strerror}. Check the path."


@contextmanager
def as_input_error() -> Iterator[None]:
    """Convert a `ValueError` from `metrics`, which names the cause and the fix, to an `InputError`."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
