"""The lessons' options that belong to the browser tab, so they persist when other data is opened."""

from contextlib import suppress
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.lessons.contents import Course
from dashboard.settings import Option, Settings
from dashboard.settings.values import Plain

LESSONS = Option("course_lessons", "")
VARIANTS = Option("worksheet_variants", 30.0)
SEED = Option("worksheet_seed", "1")
ON_MY_DATA = Option("lessons_on_my_data", False)
MAX_VARIANTS = 500

ClassOptions = dict[str, Plain]


def check_variants(variants: float | None) -> int:
    if variants is None or variants % 1 or not 1 <= variants <= MAX_VARIANTS:
        raise InputError(f"The number of variants must be a whole number from 1 to {MAX_VARIANTS}.")
    return int(variants)


_VALIDATORS = {
    LESSONS.key: lambda settings: Course.of(settings.get(LESSONS).split()),
    VARIANTS.key: lambda settings: check_variants(settings.get(VARIANTS)),
    SEED.key: lambda settings: settings.get(SEED),
    ON_MY_DATA.key: lambda settings: settings.get(ON_MY_DATA),
}


def class_options(settings: Settings) -> ClassOptions:
    """Return the valid class options in the settings. An invalid one would persist after its file closed."""
    valid = {}
    for key, value in settings.options:
        if key in _VALIDATORS:
            with suppress(InputError):
                _VALIDATORS[key](settings)
                valid[key] = value
    return valid


def without_class_options(settings: Settings) -> Settings:
    return replace(settings, options=tuple(pair for pair in settings.options if pair[0] not in _VALIDATORS))


def with_class_options(settings: Settings, options: ClassOptions) -> Settings:
    return replace(settings, options=tuple(sorted((dict(settings.options) | options).items())))
