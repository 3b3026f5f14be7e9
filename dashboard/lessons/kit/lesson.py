"""What a lesson is made of. Its heart is a plain function from the control's value to a `Scene`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import Side
from dashboard.display.theme import Figure
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.formulas import Formula
from dashboard.settings import Option

BEP_JUMP = "BEP"
"""The label of the one jump that is marked on the track as well."""


@dataclass(frozen=True)
class Picture:
    """A chart at one value of the control. It has the same traces, in the same order, at every value."""

    title: str
    caption: str
    data: Sequence[Mapping[str, Any]]
    layout: Figure
    height: int | None = 330
    """None makes it square."""
    x: Any = None
    y: Any = None
    """Where the reader can take hold of the picture at this value, along either axis or both."""


@dataclass(frozen=True)
class Scene:
    pictures: Sequence[Picture]
    formulas: Sequence[Formula]
    sentence: str
    above: Picture | None = None
    """Sits on the slider's track, with x from 0 to 1."""
    passage: Markup | None = None
    """Marked-up text, shown above the pictures."""

    @property
    def numbers(self) -> dict[str, float]:
        return {formula.key: formula.value for formula in self.formulas}


@dataclass(frozen=True)
class Experiment:
    """One thing to move."""

    label: str
    values: Sequence[float]
    start: float
    scene: Callable[[float], Scene]
    text: Callable[[float], str] = formatting.count
    place: Callable[[float], float] | None = None
    """From a value to the track's 0 to 1; linear unless given."""
    jumps: Mapping[str, float] = field(default_factory=dict)
    filled: Side = "left"


@dataclass(frozen=True)
class DataRequirement:
    """What a step can take from the visitor's data. `read` gives None where the data lacks it."""

    needs: str
    """Completes "This step needs ..."."""
    sample: str
    read: Callable[[Evaluation], Any]


class Prompt(NamedTuple):
    label: str
    option: Option[str]
    most: int
    """Characters."""
    lines: int = 1
    placeholder: str = ""


@dataclass(frozen=True)
class Step:
    """`make` takes nothing for the example, or else what `requirement` reads, or the `typed` texts."""

    title: str
    prose: str
    make: Callable[..., Experiment]
    requirement: DataRequirement | None = None
    example: str = ""
    """Introduces the example, so it is left out on the visitor's data."""
    altered: str = "Nothing in it is changed."
    """What the step does to the visitor's data."""
    typed: tuple[Prompt, ...] = ()
    presets: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """Prepared texts by name, for a page that has no Python to read typed ones."""


@dataclass(frozen=True)
class Question:
    ask: str
    choices: tuple[str, ...]
    answer: str
    why: str


@dataclass(frozen=True)
class Blank:
    """One number to find."""

    label: str
    answer: float
    slips: Sequence[tuple[float, str]]
    """Wrong answers that are likely, each with what it tells the learner."""
    exact: bool = False
    """A count, say. Any other answer is right to two decimals."""


@dataclass(frozen=True)
class Exercise:
    title: str
    ask: str
    given: Sequence[Sequence[object]]
    """A small table, in which each line starts with its name."""
    blanks: Sequence[Blank]
    working: Sequence[str]
    experiment: Experiment | None = None
    """On a screen, the one blank is answered by dragging this."""
    roc_grid: tuple[int, int] | None = None
    """On paper, the negatives and the positives of an empty grid to draw the ROC curve on."""


ExerciseGenerator = Callable[[Random], Exercise | None]
"""Makes an exercise from random numbers. None says that these will not do."""


@dataclass(frozen=True)
class Lesson:
    steps: Sequence[Step]
    mistake: str
    questions: Sequence[Question]
    practice: Sequence[ExerciseGenerator]
