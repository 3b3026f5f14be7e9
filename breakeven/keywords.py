"""Translating between Python keywords and the command's options."""

import difflib
import keyword
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from dashboard.command.job import TASK_FLAGS
from dashboard.errors import InputError, unusable_path
from dashboard.messages import Flag
from dashboard.phrases import quoted
from dashboard.settings import FLAGS


def _keyword(flag: str) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


_OTHER_FLAGS = ("--intervals", "--settings", "--class", "--with", "--tune-file")
KEYWORDS = {_keyword(flag): flag for flag in (*FLAGS, *TASK_FLAGS, *_OTHER_FLAGS)}
_SCIKIT_LEARN_NAMES = {
    "y_true": "truth",
    "y_score": "score",
    "y_pred": "predicted",
    "pos_label": "positive",
    "sample_weight": "weight",
}


def normalise_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the options that are None, and replace scikit-learn's keyword names by ours."""
    keywords: dict[str, Any] = {}
    for given, value in options.items():
        if (name := _SCIKIT_LEARN_NAMES.get(given, given)) not in KEYWORDS:
            similar = difflib.get_close_matches(name, KEYWORDS, 1)
            advice = f"Did you mean {similar[0]}=?" if similar else f"The options are {', '.join(KEYWORDS)}."
            raise InputError(f"There is no option '{name}'.", advice)
        if value is not None and keywords.setdefault(name, value) is not value:
            raise InputError(f"{name}= is given twice, under two names.", "Remove one.")
    return keywords


def as_flags(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options by flag, with each value as the command line would give it."""
    return {KEYWORDS[name]: _flag_value(name, value) for name, value in options.items()}


def _flag_value(name: str, value: Any) -> Any:
    flag = KEYWORDS[name]
    field = FLAGS.get(flag)
    if flag == "--intervals" or (field and field.is_switch):
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name}= must be True or False, not {value!r}.")
        return bool(value)
    if flag == "--settings" and not isinstance(value, str | os.PathLike):
        raise InputError("settings= must be the path of a file that was saved from the app.")
    if flag in ("--settings", "--with", "--tune-file"):
        return value
    if isinstance(value, Mapping) and flag in ("--where", "--tune-on"):
        value = [f"{column}={'|'.join(_texts(values))}" for column, values in value.items()]
    texts = _texts(value)
    choices = field.spec.choices if field else TASK_FLAGS[flag].choices if flag in TASK_FLAGS else None
    if unknown := [text for text in texts if choices and text not in tuple(choices)]:
        raise InputError(f"{name}= cannot be '{unknown[0]}'.", f"Choose from {quoted(choices or (), 12)}.")
    if field and (field.repeats or field.spec.joins):
        return texts
    if len(texts) != 1:
        raise InputError(f"{name}= takes one value, but {len(texts):,} were given.")
    return texts[0]


def _texts(value: Any) -> list[str]:
    several = isinstance(value, list | tuple | set) or np.ndim(value) > 0
    return [str(item) for item in (value if several else [value])]


def as_keyword(flag: Flag) -> str:
    """Write `--truth` as `truth=`, and `--flip a --flip b` as `flip=['a', 'b']`."""
    values = [value if isinstance(value, bool) else str(value) for value in flag.values]
    written = repr(values[0] if len(values) == 1 else values) if values else ""
    return ", ".join([f"{_keyword(flag.name)}={written}", *map(as_keyword, flag.also)])


@contextmanager
def as_value_errors() -> Iterator[None]:
    """Raise bad input as a plain `ValueError`, whose message names keywords rather than options."""
    try:
        yield
    except InputError as error:
        raise ValueError(error.describe(as_keyword)) from None
    except OSError as error:
        if error.filename is None:
            raise
        raise ValueError(unusable_path(error)) from None
