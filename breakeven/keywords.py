"""The command's options as keywords, and its messages in Python's terms."""

import difflib
import keyword
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from dashboard.command.job import TASK_FLAGS
from dashboard.errors import InputError, unusable_path
from dashboard.findings import OpenQuestion
from dashboard.phrases import quoted
from dashboard.settings import FLAGS


def _keyword(flag: str) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    return name + "_" * keyword.iskeyword(name)


_OTHERS = ("--intervals", "--settings", "--class", "--with", "--tune-file")
KEYWORDS = {_keyword(flag): flag for flag in (*FLAGS, *TASK_FLAGS, *_OTHERS)}
_SCIKIT_LEARNS = {
    "y_true": "truth",
    "y_score": "score",
    "y_pred": "predicted",
    "pos_label": "positive",
    "sample_weight": "weight",
}
_NAMED_FLAG = re.compile(
    r"(?<![\w'“-])(--[a-z]+(?:-[a-z]+)*)(?: ([^\s()]+[:=][^\s()]*[^\s().,]|[^\s()]+(?=\))))?"
)


def by_our_names(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None. scikit-learn's names for them will do."""
    found: dict[str, Any] = {}
    for given, value in options.items():
        if (name := _SCIKIT_LEARNS.get(given, given)) not in KEYWORDS:
            near = difflib.get_close_matches(name, KEYWORDS, 1)
            advice = f"Did you mean {near[0]}=?" if near else f"The options are {', '.join(KEYWORDS)}."
            raise InputError(f"There is no option '{name}'. {advice}")
        if value is not None and found.setdefault(name, value) is not value:
            raise InputError(f"{name}= is given twice, under two names. Leave one out.")
    return found


def as_flags(options: Mapping[str, Any]) -> dict[str, Any]:
    """By flag, each value as the command line would give it."""
    return {KEYWORDS[name]: _written(name, value) for name, value in options.items()}


def _written(name: str, value: Any) -> Any:
    flag = KEYWORDS[name]
    field = FLAGS.get(flag)
    if flag == "--intervals" or (field and field.is_switch):
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name}= is True or False, not {value!r}.")
        return bool(value)
    if flag == "--settings" and not isinstance(value, str | os.PathLike):
        raise InputError("settings= is the path of a file that was saved from the app.")
    if flag in ("--settings", "--with", "--tune-file"):
        return value
    if isinstance(value, Mapping) and flag in ("--where", "--tune-on"):
        value = [f"{column}={'|'.join(_texts(kept))}" for column, kept in value.items()]
    texts = _texts(value)
    choices = field.spelling.choices if field else TASK_FLAGS[flag].among if flag in TASK_FLAGS else None
    if unknown := [each for each in texts if choices and each not in tuple(choices)]:
        raise InputError(f"{name}= cannot be '{unknown[0]}'. Choose among {quoted(choices or (), 12)}.")
    if field and (field.repeats or field.spelling.joins):
        return texts
    if len(texts) != 1:
        raise InputError(f"{name}= takes one value, and {len(texts):,} were given.")
    return texts[0]


def _texts(value: Any) -> list[str]:
    several = isinstance(value, list | tuple | set) or np.ndim(value) > 0
    return [str(each) for each in (value if several else [value])]


def in_python(message: str) -> str:
    """`(--truth)` becomes `(truth=)`, and `--threshold cost:1,5` becomes `threshold='cost:1,5'`."""

    def spelt(found: re.Match[str]) -> str:
        if found[1] not in KEYWORDS.values():
            return found[0]
        value = repr(found[2].strip("'")) if found[2] else ""
        return f"{_keyword(found[1])}={value}"

    return _NAMED_FLAG.sub(spelt, message.replace("--header or --no-header", "header=True or False"))


def option_in_python(option: str) -> str:
    """A finding's `--flip a --flip b` as `flip=['a', 'b']`."""
    words, by_flag = shlex.split(option), dict[str, list[str]]()
    for flag, value in zip(words[::2], words[1::2], strict=True):
        by_flag.setdefault(flag, []).append(value)
    return ", ".join(
        f"{_keyword(flag)}={values[0] if len(values) == 1 else values!r}" for flag, values in by_flag.items()
    )


@contextmanager
def refusing_in_python() -> Iterator[None]:
    try:
        yield
    except OpenQuestion as question:
        raise ValueError(
            in_python(
                question.with_answers(
                    lambda flag: option_in_python(str(flag)) if flag.values else str(flag), ", "
                )
            )
        ) from None
    except InputError as error:
        raise ValueError(in_python(str(error))) from None
    except OSError as error:
        if error.filename is None:
            raise
        raise ValueError(unusable_path(error)) from None
