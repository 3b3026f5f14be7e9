"""The user's choices as one frozen value, and its three written forms: flags, a file and a link."""

from dashboard.settings.values import (
    FLAGS,
    NO_TUNING,
    DisplayName,
    Filter,
    Option,
    Reading,
    Roles,
    Scenario,
    Settings,
    SourceOption,
    Threshold,
    TuningRecord,
    Wording,
    filters_in_words,
    read_rule,
)

__all__ = [
    "FLAGS",
    "NO_TUNING",
    "DisplayName",
    "Filter",
    "Option",
    "Reading",
    "Roles",
    "Scenario",
    "Settings",
    "SourceOption",
    "Threshold",
    "TuningRecord",
    "Wording",
    "filters_in_words",
    "read_rule",
]
