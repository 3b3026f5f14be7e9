"""The options of a select box or a multiselect.

The browser identifies an option by its label alone. So labels must be unique, and a pick can arrive under a
label from an earlier run.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dashboard.intake.headers import unique_name


@dataclass
class OptionLabels:
    """The labels that one widget has shown."""

    values: dict[str, Any] = field(default_factory=dict)
    """The value behind each label, including labels that are no longer shown."""
    just_picked: dict[Any, str] = field(default_factory=dict)
    """The labels in the change that caused this run, by value."""

    def show(self, choices: Mapping[Any, str]) -> dict[Any, str]:
        """Return a unique label for each value.

        Options that were just picked keep their labels for this run. Relabelling them would overwrite the
        widget's state, and with it the next pick or the search that is being typed.
        """
        kept, self.just_picked = self.just_picked, {}
        labels, taken = {}, set[str]()
        for value, wanted in choices.items():
            label = kept.get(value, wanted)
            labels[value] = unique_name(label, taken) if label in taken else label
            taken.add(labels[value])
        self.values |= {label: value for value, label in labels.items()}
        return labels

    def read(self, labels: Iterable[str], choices: Mapping[Any, str]) -> tuple[Any, ...]:
        """Return the values that were picked, except any that is no longer a choice."""
        picks = ((self.values[label], label) for label in labels if label in self.values)
        self.just_picked = {value: label for value, label in picks if value in choices}
        return tuple(self.just_picked)
