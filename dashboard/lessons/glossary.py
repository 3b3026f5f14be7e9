"""The glossary, made from the catalogue, and the guide to choosing a metric."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Drawn, Grid, Heading, Html, Inline, Link, Sentence
from dashboard.display.live.markup import NOTHING, tag
from dashboard.lessons.contents import CONTENTS, address_of
from metrics.catalogue import CATALOGUE, Metric, search

HEADING = [Heading("Glossary", 1)]
DIRECTIONS = {
    "higher": "Higher is better.",
    "lower": "Lower is better.",
    "zero": "Nearer to 0 is better.",
    "none": "Neither way is better: it describes.",
}
GUIDE = {
    "Yes or no": (
        (
            "A miss is the costly error",
            "Fix the recall that you need, then compare precision.",
            "recall precision",
        ),
        (
            "A false alarm is the costly error",
            "Fix the precision that you need, then compare recall.",
            "precision recall",
        ),
        (
            "Positives are rare",
            "Leave accuracy aside, and give the share of positives too.",
            "average_precision f1 mcc",
        ),
        ("No threshold is chosen yet", "Judge the ranking itself.", "roc_auc average_precision bep"),
        ("People will act on the probabilities", "A good ranking is not enough.", "log_loss brier"),
    ),
    "Several classes or labels": (
        (
            "Every class matters, however small",
            "Give each class one vote.",
            "f1_macro balanced_accuracy mean_average_precision",
        ),
        ("Every row matters equally", "Pool the rows.", "accuracy f1_micro hamming_loss"),
    ),
    "Quantities": (
        ("A large miss is far worse than a small one", "Square the errors.", "rmse r2"),
        (
            "There are outliers, or you must explain it",
            "Use the plain size of a miss.",
            "mae median_absolute_error",
        ),
        ("A miss matters relative to size", "Mind true values at or near 0.", "rmsle mape wape"),
    ),
    "Clusters": (
        ("You have true classes to compare with", "Prefer a score that is adjusted for luck.", "ari ami"),
    ),
    "Text": (
        (
            "The wording should match a reference",
            "BLEU suits translation, and ROUGE summaries.",
            "bleu rouge_l",
        ),
        (
            "Other words for the same thing are fine",
            "Read some outputs too: a negation scores well.",
            "bertscore moverscore",
        ),
        ("There is no reference", "Measure how predictable the text is.", "perplexity"),
    ),
}
"""By kind of prediction: a situation, a word of advice, and the keys of the metrics for it."""


def _range(metric: Metric) -> str:
    low, high = (formatting.number(end) if math.isinf(end) else f"{end:g}" for end in metric.range)
    return f"{low} to {high}".replace("-", "−")


def _entry(metric: Metric, opened: bool = False) -> list[Drawn]:
    facts = {
        "Range": f"{_range(metric)}. {DIRECTIONS[metric.direction]}",
        "Chance": metric.chance,
        "Use it": metric.use,
        "It misleads": metric.pitfall,
        "Also called": ", ".join(metric.aliases),
    }
    card = tag(
        "article",
        tag(
            "h3", metric.name, tag("span", metric.chinese, lang="zh", class_="be-quiet"), class_="be-heading"
        ),
        tag("p", metric.meaning),
        tag("code", metric.formula),
        tag("dl", *(tag("dt", name) + tag("dd", fact) if fact else NOTHING for name, fact in facts.items())),
        class_="be-entry be-opened" if opened else "be-entry",
        data_entry=metric.key,
    )
    return [Html(card), Link(f"Lesson: {CONTENTS[metric.lesson].title} →", address_of(metric.lesson))]


def _entries(metrics: Sequence[Metric]) -> Grid:
    return Grid([_entry(metric) for metric in metrics], least=380)


def _advice(kind: str, situation: str, advice: str, keys: str) -> list[Drawn]:
    links = [Link(CATALOGUE[key].name, "glossary", {"metric": key}) for key in keys.split()]
    heading = tag("p", tag("span", kind, class_="be-kicker"), situation, class_="be-advice")
    return [Html(heading), Sentence(advice, "caption"), Inline(links)]


def _everything() -> list[Block]:
    guide = Grid([_advice(kind, *each) for kind, cases in GUIDE.items() for each in cases], least=230)
    blocks: list[Block] = [Heading("Which metric should I use?"), guide]
    for name, lesson in CONTENTS.items():
        if taught := [metric for metric in CATALOGUE.values() if metric.lesson == name]:
            blocks += [Heading(lesson.title), _entries(taught)]
    return blocks


def _others(heading: str, metrics: Sequence[Metric]) -> list[Block]:
    return [Heading(heading), _entries(metrics)] if metrics else []


def glossary_blocks(wanted: str = "", opened: str = "") -> list[Block]:
    """What a search finds; without one, the entry that the address has `opened`, or else everything."""
    wanted = wanted.strip()
    if not wanted and (metric := CATALOGUE.get(opened)):
        related = [each for each in CATALOGUE.values() if each.lesson == metric.lesson and each is not metric]
        return [
            Grid([_entry(metric, opened=True)]),
            Link("All metrics, and which one to use", "glossary"),
            *_others("Related metrics", related),
        ]
    name = wanted or opened
    if not name:
        return _everything()
    if found := search(name):
        return [Grid([_entry(found[0], opened=True)]), *_others("Other matches", found[1:])]
    lack = (
        f"No metric goes by “{phrases.clipped(name, 60)}”. Try another name, or look through the list below."
    )
    return [Sentence(lack, "info"), *_everything()]
