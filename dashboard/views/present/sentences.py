"""Each metric as a sentence for someone who has never heard of it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.live.markup import tag
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Story
from dashboard.phrases import agreeing, capitalised
from dashboard.settings import Wording
from metrics.catalogue import Metric
from metrics.counts import Counts
from metrics.uncertainty import Interval, wilson
from metrics.undefined import reason_of

SENTENCES: dict[str, str] = {
    "recall": "Of the {rows} that {positive}, {value} are caught.",
    "precision": "Of the {rows} that are flagged, {value} really {positive}.",
    "fpr": "Of the other {rows}, {value} raise a false alarm.",
    "fnr": "Of the {rows} that {positive}, {value} are missed.",
    "specificity": "Of the other {rows}, {value} are rightly left alone.",
    "npv": "Of the {rows} left alone, {value} needed nothing.",
    "accuracy": "The model gets {value} of all {rows} right.",
    "balanced_accuracy": "If every class were equally common, it would be right {value} of the time.",
    "f1": "Catching many and raising few false alarms, as one mark: {value} of the best possible.",
    "roc_auc": "Given one of each kind, it ranks the right one higher {percent} of the time (a coin: 50%).",
    "average_precision": "Across all thresholds, about {percent} of the {rows} flagged really {positive}.",
    "bep": "Flagging as many {rows} as there are that {positive} catches {value} of them.",
    "top_2_accuracy": "The true class is among its first two guesses for {value} of {rows}.",
    "top_3_accuracy": "The true class is among its first three guesses for {value} of {rows}.",
    "top_5_accuracy": "The true class is among its first five guesses for {value} of {rows}.",
    "f1_macro": "With every class counting the same, it earns {value} of the best possible mark.",
    "hamming_loss": "Of all its yes-or-no calls on a label, {value} are wrong.",
    "mae": "On average, an estimate is off by {value}.",
    "median_absolute_error": "Half of the estimates are off by {value} or less.",
    "rmse": "With large misses counting extra, the typical miss is {value}.",
    "max_error": "The worst estimate is off by {value}.",
    "bias": "On average, an estimate minus the true value is {value}. Zero would lean neither way.",
    "mape": "On average, an estimate is off by {value} of the true value.",
    "wape": "The misses add up to {value} of the true total.",
    "r2": "Against always guessing the average, it removes {percent} of the squared error.",
    "ari": "Pair by pair, the groups agree with the classes at {value}, where chance is 0 and perfect is 1.",
    "ami": "How much the group tells about the class: {value}, where chance is 0 and perfect is 1.",
    "purity": "Naming each group after its largest class would be right for {value} of {rows}.",
    "bleu": "Runs of up to four words match the reference at a rate of {value}, after a penalty for brevity.",
    "rouge_1": "On average, {value} of the words are shared with the reference.",
    "rouge_2": "On average, {value} of the word pairs are shared with the reference.",
    "rouge_l": "On average, {value} of the wording is shared with the reference, in the same order.",
    "exact_match": "{value} of {rows} match the reference to the letter.",
    "perplexity": "At each step the model is as unsure as if it chose among {value} words.",
}
"""A metric without one gets its meaning from the catalogue."""

_ROWS = re.compile(r"“.*?”|(?<!\w)'.*?'(?!\w)|\b(?P<side>positive )?(?P<row>[Rr]ow)(?P<many>s)?\b")

SHARES: dict[str, Callable[[Counts], tuple[float, float]]] = {
    "recall": lambda c: (c.tp, c.positives),
    "fnr": lambda c: (c.fn, c.positives),
    "precision": lambda c: (c.tp, c.flagged),
    "fpr": lambda c: (c.fp, c.negatives),
    "specificity": lambda c: (c.tn, c.negatives),
    "npv": lambda c: (c.tn, c.tn + c.fn),
    "accuracy": lambda c: (c.tp + c.tn, c.total),
}
"""The metrics whose range the four counts settle, so that it can follow the slider."""


def shown(metric: Metric, value: float, words: Wording) -> str:
    if metric.unit == "share":
        return formatting.percent(value, 1)
    if metric.unit == "target" and not reason_of(value):
        return formatting.amount(value, words.affixes)
    return formatting.metric_value(metric, value)


def template_for(story: Story, key: str, value: float) -> str | None:
    # A negative R² removes no error.
    return None if key == "r2" and not value >= 0 else story.sentences.get(key) or SENTENCES.get(key)


def sentence(story: Story, metric: Metric, value: float, words: Wording) -> str:
    if reason := reason_of(value):
        return f"It has no value here: {reason}."
    if (template := template_for(story, metric.key, value)) is None:
        return metric.meaning
    return template.format(
        **vars(words), value=shown(metric, value, words), percent=formatting.percent(value)
    )


def likely(metric: Metric, interval: Interval, words: Wording) -> str:
    if not interval:
        return f"No range: {interval.reason}."
    low, high = (shown(metric, end, words) for end in (interval.low, interval.high))
    return f"likely {low} to {high}" if low != high else f"likely {interval.low:.6g} to {interval.high:.6g}"


def likely_share(metric: Metric, counts: Counts, words: Wording) -> str:
    part, whole = SHARES[metric.key](counts)
    return likely(metric, wilson(part, whole), words) if whole else ""


def in_own_words(text: str, evaluation: Evaluation) -> str:
    """One of the analyst's sentences, with the presenter's word for the rows. Quoted names stay."""
    words = evaluation.wording
    if not evaluation.settings.wording.rows.strip():
        return text

    def swapped(found: re.Match[str]) -> str:
        if found["row"] is None:
            return found[0]
        noun = words.rows if found["many"] else words.row
        if found["side"] == "positive " and evaluation.settings.wording.positive:
            return f"{noun} that {agreeing(words.positive, 2 if found['many'] else 1)}"
        return (found["side"] or "") + (capitalised(noun) if found["row"][0] == "R" else noun)

    return _ROWS.sub(swapped, text)


def total_cell(slots: Mapping[str, Any]) -> Markup:
    return slots["total"] + tag("small", slots["total_likely"], class_="be-under")
