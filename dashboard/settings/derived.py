"""The settings that add derived models, and the names of those models."""

from dataclasses import dataclass

from metrics.calibrators import FittedMap, Method
from metrics.costs import Costs

CALIBRATED = " (calibrated)"
EXPECTED_SAVING = " (expected saving)"


def source_name(name: str) -> str:
    """Return the name of the model in the file from which this one may be derived."""
    return name.removesuffix(EXPECTED_SAVING).removesuffix(CALIBRATED)


@dataclass(frozen=True)
class PerRowRule:
    """Flag each row whose expected cost is lower if it is flagged. It adds an expected-saving model."""

    costs: Costs
    label: str | None = None
    """The class that it applies to in one-vs-rest evaluation. None applies to any."""


@dataclass(frozen=True)
class SavedMap:
    """A model's approved calibration map, which is applied to new data instead of being fitted again."""

    model: str
    method: Method
    map: FittedMap
    fingerprint: str
    """Identifies the data that the map was fitted on. On that data, it is fitted again."""
    classes: tuple[str, ...] = ()
    """The classes that it was fitted for, in the order of the scores."""


def expected_saving_name(name: str) -> str:
    """Return the name of the model that ranks rows by the expected saving under model `name`."""
    return name.removesuffix(EXPECTED_SAVING) + EXPECTED_SAVING
