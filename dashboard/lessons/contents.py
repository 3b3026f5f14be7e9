"""The lessons in order, by the names of their modules, and the paths through them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from dashboard.errors import InputError
from dashboard.phrases import quoted


class Entry(NamedTuple):
    part: str
    title: str
    idea: str


_DECISIONS, _CURVES = "Yes-or-no decisions", "Curves and areas"
_TRUST = "Probabilities, costs and luck"
_TASKS, _TEXT = "Classes, quantities and clusters", "Generated text"

CONTENTS = {
    "confusion-matrix": Entry(
        _DECISIONS, "The confusion matrix", "One threshold sorts every row into four cells."
    ),
    "accuracy-trap": Entry(_DECISIONS, "The accuracy trap", "Where positives are rare, doing nothing wins."),
    "precision-recall": Entry(_DECISIONS, "Precision, recall and F1", "Catch more, or be right more often."),
    "pr-curve": Entry(
        _DECISIONS, "The PR curve and the BEP", "Every threshold at once, and where it breaks even."
    ),
    "roc-curve": Entry(_CURVES, "Building the ROC curve", "Up for a positive, right for a negative."),
    "auc": Entry(_CURVES, "AUC is a probability", "How often a positive outranks a negative."),
    "imbalance": Entry(_CURVES, "ROC against PR under imbalance", "One curve stays and the other sinks."),
    "comparing-curves": Entry(_CURVES, "Comparing curves", "When one model wins, and when it depends."),
    "calibration": Entry(_TRUST, "Calibration", "A good ranking can still give wrong probabilities."),
    "choosing-a-threshold": Entry(_TRUST, "Choosing a threshold", "Costs choose it, and new rows test it."),
    "uncertainty": Entry(_TRUST, "How sure is a number?", "Small test sets wobble, and tuning flatters."),
    "averages": Entry(_TASKS, "Macro, micro and weighted", "Does each class get a vote, or each row?"),
    "regression": Entry(_TASKS, "Regression errors", "Each metric minds a different kind of error."),
    "mutual-information": Entry(
        _TASKS, "Entropy, MI and NMI", "What a row's cluster tells you of its class."
    ),
    "ari": Entry(_TASKS, "ARI by counting pairs", "Agreement on pairs, less what chance would give."),
    "bleu-rouge": Entry(_TEXT, "BLEU and ROUGE", "Count the words that two texts share."),
    "perplexity": Entry(_TEXT, "Perplexity", "How many words the model is choosing among."),
    "beyond-overlap": Entry(_TEXT, "Beyond overlap", "Embeddings forgive a paraphrase, and a negation too."),
}


def address_of(name: str) -> str:
    return f"learn-{name}"


class Course(NamedTuple):
    """Some lessons, in the order in which they are read."""

    title: str = "Learn"
    lessons: tuple[str, ...] = tuple(CONTENTS)
    path: str = ""
    """Its key in `PATHS`, which the app's links carry along."""
    idea: str = "Each lesson has one idea, one thing to move, and practice at its end."
    offline: bool = False
    """With no Python behind its pages, they draw on prepared texts and numbers."""

    @classmethod
    def of(cls, lessons: Sequence[str]) -> Self:
        """An empty list means all. The lessons of a path get its title."""
        if unknown := [name for name in lessons if name not in CONTENTS]:
            raise InputError(f"There is no lesson {quoted(unknown)}. Choose among {quoted(CONTENTS, 99)}.")
        chosen = tuple(dict.fromkeys(lessons or CONTENTS))
        return cls(next((each.title for each in PATHS.values() if each.lessons == chosen), "Lessons"), chosen)

    def query(self, **parts: str) -> dict[str, str]:
        return {key: part for key, part in {**parts, "path": self.path}.items() if part}


_CLASSIFICATION = tuple(name for name, each in CONTENTS.items() if each.part in (_DECISIONS, _CURVES, _TRUST))
_THRESHOLDS = ("confusion-matrix", "precision-recall", "pr-curve", "roc-curve", "choosing-a-threshold")
EVERYTHING = Course()
PATHS = {
    each.path: each
    for each in (
        Course(
            "An hour on thresholds",
            _THRESHOLDS,
            "thresholds",
            "From four counts to two curves, and a threshold chosen by its cost.",
        ),
        Course(
            "A week on classification",
            (*_CLASSIFICATION, "averages"),
            "classification",
            "Rates, curves, probabilities and luck, and then many classes.",
        ),
        Course(
            "Generation metrics",
            ("bleu-rouge", "perplexity", "beyond-overlap"),
            "generation",
            "Judging text by its words, its likelihood and its meaning.",
        ),
    )
}
