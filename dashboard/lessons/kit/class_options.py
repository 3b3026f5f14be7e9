"""A teacher's choices for a class. They belong to the browser tab, and not to the data that is open."""

from contextlib import suppress
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.lessons.contents import Course
from dashboard.settings import Option, Settings
from dashboard.settings.values import Plain

LESSONS = Option("course_lessons", "")
VARIANTS = Option("worksheet_variants", 30.0)
SEED = Option("worksheet_seed", "1")
MOST_VARIANTS = 500

ClassOptions = dict[str, Plain]


def checked_variants(variants: float | None) -> int:
    if variants is None or variants % 1 or not 1 <= variants <= MOST_VARIANTS:
        raise InputError(f"The number of variants must be a whole number from 1 to {MOST_VARIANTS}.")
    return int(variants)


_CHECKS = {
    LESSONS.key: lambda settings: Course.of(settings.get(LESSONS).split()),
    VARIANTS.key: lambda settings: checked_variants(settings.get(VARIANTS)),
    SEED.key: lambda settings: settings.get(SEED),
}


def class_options(settings: Settings) -> ClassOptions:
    """Return the valid class options in the settings. An invalid one would outlive its file."""
    found = {}
    for key, value in settings.options:
        if key in _CHECKS:
            with suppress(InputError):
                _CHECKS[key](settings)
                found[key] = value
    return found


def without_class_options(settings: Settings) -> Settings:
    return replace(settings, options=tuple(pair for pair in settings.options if pair[0] not in _CHECKS))


def with_class_options(settings: Settings, options: ClassOptions) -> Settings:
    return replace(settings, options=tuple(sorted((dict(settings.options) | options).items())))
