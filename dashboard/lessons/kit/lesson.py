"""The parts of a lesson. At its core, each step is a function from the slider's value to a `Scene`."""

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

BEP_SHORTCUT = "BEP"
"""The shortcut with this label is also marked on the slider's track."""


@dataclass(frozen=True)
class Picture:
    """A chart at one slider value. It must have the same traces, in the same order, at every value."""

    title: str
    caption: str
    data: Sequence[Mapping[str, Any]]
    layout: Figure
    height: int | None = 330
    """A height of None makes the chart square."""
    x: Any = None
    y: Any = None
    """Dragging on the chart moves the slider to the value whose `x`, `y` or both are nearest."""


@dataclass(frozen=True)
class Scene:
    """Everything that a step shows at one slider value."""

    pictures: Sequence[Picture]
    formulas: Sequence[Formula]
    sentence: str
    above: Picture | None = None
    """This picture is aligned with the slider's track, so its x axis runs from 0 to 1."""
    passage: Markup | None = None
    """This marked-up text is shown above the pictures."""

    @property
    def numbers(self) -> dict[str, float]:
        return {formula.key: formula.value for formula in self.formulas}


@dataclass(frozen=True)
class Experiment:
    """A slider, and the scene to show at each of its values."""

    label: str
    values: Sequence[float]
    initial: float
    scene: Callable[[float], Scene]
    format_value: Callable[[float], str] = formatting.count
    position: Callable[[float], float] | None = None
    """This maps a value to its position on the track, from 0 to 1. The default is linear."""
    shortcuts: Mapping[str, float] = field(default_factory=dict)
    """Each label becomes a button that sets the slider to that value."""
    filled: Side = "left"


@dataclass(frozen=True)
class DataRequirement:
    """What a step needs from the visitor's data. `read` extracts it, or returns None if it is missing."""

    message: str
    """This sentence tells the visitor what the step needs."""
    sample: str
    """This is the key of a sample that meets the requirement."""
    read: Callable[[Evaluation], Any]


class TextInput(NamedTuple):
    label: str
    option: Option[str]
    max_length: int
    lines: int = 1
    placeholder: str = ""


@dataclass(frozen=True)
class Step:
    """One screen of a lesson.

    `build` is called with no argument for the built-in example, with the result of `requirement.read` for the
    visitor's data, or with one string for each of `text_inputs`.
    """

    title: str
    text: str
    build: Callable[..., Experiment]
    requirement: DataRequirement | None = None
    example_intro: str = ""
    """This introduces the built-in example, so it is omitted on the visitor's data."""
    data_note: str = "This step uses the data unchanged."
    """This tells the visitor how the step modifies their data."""
    text_inputs: tuple[TextInput, ...] = ()
    presets: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """These named texts replace the text inputs in an offline course, which cannot run Python."""


@dataclass(frozen=True)
class Question:
    """A multiple-choice question, shown under each step."""

    text: str
    choices: tuple[str, ...]
    answer: str
    explanation: str


@dataclass(frozen=True)
class Blank:
    """One number that an exercise asks for."""

    label: str
    answer: float
    wrong_answers: Sequence[tuple[float, str]]
    """These are the likely wrong answers, each with the hint to show for it."""
    exact: bool = False
    """Counts and thresholds must be exact. Other answers must be correct to two decimal places."""


@dataclass(frozen=True)
class Exercise:
    title: str
    question: str
    table: Sequence[Sequence[object]]
    """Each row of this table starts with its name."""
    blanks: Sequence[Blank]
    solution: Sequence[str]
    experiment: Experiment | None = None
    """If set, the student answers the only blank by dragging this slider."""
    roc_grid: tuple[int, int] | None = None
    """If set, the worksheet has an empty ROC grid for this many negatives and positives."""


ExerciseGenerator = Callable[[Random], Exercise | None]
"""A generator draws one exercise, or returns None to reject the draw. Its name is part of the random seed."""


@dataclass(frozen=True)
class Lesson:
    steps: Sequence[Step]
    common_mistake: str
    questions: Sequence[Question]
    exercises: Sequence[ExerciseGenerator]
