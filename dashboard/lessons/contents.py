"""The lessons in order, by the names of their modules."""

from typing import NamedTuple


class Entry(NamedTuple):
    part: str
    title: str
    idea: str


_DECISIONS, _CURVES = "Yes-or-no decisions", "Curves and areas"
_TASKS, _TEXT = "Classes, quantities and clusters", "Text, and trusting a number"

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
    "averages": Entry(_TASKS, "Macro, micro and weighted", "Does each class get a vote, or each row?"),
    "regression": Entry(_TASKS, "Regression errors", "Each metric minds a different kind of miss."),
    "mutual-information": Entry(
        _TASKS, "Entropy, MI and NMI", "What a row's cluster tells you of its class."
    ),
    "ari": Entry(_TASKS, "ARI by counting pairs", "Agreement on pairs, less what luck would give."),
    "bleu-rouge": Entry(_TEXT, "BLEU and ROUGE", "Count the words that two texts share."),
    "perplexity": Entry(_TEXT, "Perplexity", "How many words the model is choosing among."),
    "beyond-overlap": Entry(_TEXT, "Beyond overlap", "Embeddings forgive a paraphrase, and a negation too."),
    "uncertainty": Entry(_TEXT, "How sure is a number?", "Small test sets wobble, and tuning flatters."),
}


def address_of(name: str) -> str:
    return f"learn-{name}"
