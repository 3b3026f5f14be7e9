"""The one error that is shown to users. Anything else that escapes is a fault of ours."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or a choice that cannot be used. The message says what is wrong, where, and what to do."""

    names_a_source = False

    def amend(self, before: str = "", after: str = "") -> None:
        """In place, so that an error that is raised again keeps its type and its answers."""
        self.args = (" ".join(filter(None, [before, *self.args, after])),)

    def name_source(self, source: str) -> None:
        self.amend(before=f"In '{source}':")
        self.names_a_source = True


def unusable_path(error: OSError) -> str:
    if error.filename is None:
        return f"Input or output failed: {error.strerror or error}."
    return f"Cannot use '{error.filename}': {error.strerror}. Check the path."


@contextmanager
def shown_to_the_user() -> Iterator[None]:
    """Around a call into `metrics`, whose `ValueError` already names the cause and the remedy."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
