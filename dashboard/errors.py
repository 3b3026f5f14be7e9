"""The one error that is shown to users. Anything else that escapes is a fault of ours."""


class InputError(ValueError):
    """A file or a choice that cannot be used. The message says what is wrong, where, and what to do."""
