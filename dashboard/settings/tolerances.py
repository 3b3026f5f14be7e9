"""The tolerances of the verdicts: how large a difference must be before it matters in practice."""

from dataclasses import dataclass
from typing import Annotated

from dashboard.errors import InputError
from dashboard.settings.flags import FlagSpec
from dashboard.settings.numbers import read_number


def read_tolerance(text: str) -> float:
    if (tolerance := read_number(text)) is None or tolerance <= 0:
        raise InputError(
            f"Invalid tolerance '{text}'.", "Enter a number above 0 in the metric's own units, such as 0.01."
        )
    return tolerance


def read_calibration_tolerance(text: str) -> float:
    if (tolerance := read_number(text)) is None or not 0 < tolerance < 1:
        raise InputError(
            f"Invalid calibration tolerance '{text}'.",
            "Enter a number between 0 and 1, such as 0.03 for 3 percentage points.",
        )
    return tolerance


def read_skill_tolerance(text: str) -> float:
    if (tolerance := read_number(text)) is None or not 0 < tolerance < 1:
        raise InputError(f"Invalid skill tolerance '{text}'.", "Enter a number between 0 and 1, such as 0.1.")
    return tolerance


_MODELS = FlagSpec(
    "--model-tolerance",
    "X",
    "the smallest difference between models that matters, in the units of the verdict's metric",
    parse=read_tolerance,
)
_GROUPS = FlagSpec(
    "--group-tolerance",
    "X",
    "the smallest difference between groups that matters, in each tested metric's units",
    parse=read_tolerance,
)
_CALIBRATION = FlagSpec(
    "--calibration-tolerance",
    "X",
    "the smallest mean calibration error that matters, such as 0.03",
    parse=read_calibration_tolerance,
)
_BASELINE = FlagSpec(
    "--skill-tolerance",
    "X",
    "the smallest gain over a no-skill baseline that matters, as a fraction of the possible gain",
    parse=read_skill_tolerance,
)


@dataclass(frozen=True)
class Tolerances:
    """The tolerances that the user has set. None selects the default."""

    models: Annotated[float | None, _MODELS] = None
    groups: Annotated[float | None, _GROUPS] = None
    calibration: Annotated[float | None, _CALIBRATION] = None
    baseline: Annotated[float | None, _BASELINE] = None


DEFAULT_TOLERANCES = Tolerances()
