"""The glossary of metrics and other terms, and the guide to choosing a metric."""

import math
from collections.abc import Sequence

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Drawn, Grid, Heading, Html, Inline, Link, Sentence
from dashboard.display.live.markup import NOTHING, tag
from dashboard.display.live.wire import to_json
from dashboard.lessons.concepts import CONCEPTS, Concept
from dashboard.lessons.contents import CONTENTS, EVERYTHING, Course, address_of
from metrics.catalogue import CATALOGUE, Metric, search
from metrics.catalogue.index import named

Term = Metric | Concept
ENTRIES: dict[str, Term] = {**CATALOGUE, **CONCEPTS}
HEADING = [Heading("Glossary", 1)]
SEARCH_HINT = "Search by any name: sensitivity, TPR, 召回率, 平衡点"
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
        ("A large error is far worse than a small one", "Square the errors.", "rmse r2"),
        (
            "There are outliers, or you must explain it",
            "Use the absolute errors.",
            "mae median_absolute_error",
        ),
        ("An error matters relative to size", "Mind true values at or near 0.", "rmsle mape wape"),
    ),
    "Clusters": (
        ("You have true classes to compare with", "Prefer a score that is adjusted for chance.", "ari ami"),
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


def _facts(metric: Metric) -> dict[str, str]:
    return {
        "Range": f"{_range(metric)}. {DIRECTIONS[metric.direction]}",
        "Chance": metric.chance,
        "Use it": metric.use,
        "It misleads": metric.pitfall,
    }


def _entry(term: Term, course: Course = EVERYTHING, opened: bool = False) -> list[Drawn]:
    facts = (_facts(term) if isinstance(term, Metric) else {}) | {"Also called": ", ".join(term.aliases)}
    card = tag(
        "article",
        tag("h3", term.name, tag("span", term.chinese, lang="zh", class_="be-quiet"), class_="be-heading"),
        tag("p", term.meaning),
        tag("code", term.formula) if term.formula else NOTHING,
        tag("dl", *(tag("dt", name) + tag("dd", fact) if fact else NOTHING for name, fact in facts.items())),
        class_="be-entry be-opened" if opened else "be-entry",
        data_entry=term.key,
        data_names=to_json(term.names) if course.offline else None,
    )
    if term.lesson not in course.lessons:
        return [Html(card)]
    return [Html(card), Link(f"Lesson: {CONTENTS[term.lesson].title} →", address_of(term.lesson))]


def _section(heading: str, terms: Sequence[Term], course: Course = EVERYTHING) -> list[Block]:
    return [Heading(heading), Grid([_entry(term, course) for term in terms], least=380)] if terms else []


def _advice(kind: str, situation: str, advice: str, keys: str) -> list[Drawn]:
    links = [Link(CATALOGUE[key].name, "glossary", {"metric": key}) for key in keys.split()]
    heading = tag("p", tag("span", kind, class_="be-kicker"), situation, class_="be-advice")
    return [Html(heading), Sentence(advice, "caption"), Inline(links)]


def whole_glossary(course: Course = EVERYTHING) -> list[Block]:
    """An entry links to its lesson if the course has it."""
    guide = Grid([_advice(kind, *each) for kind, cases in GUIDE.items() for each in cases], least=230)
    blocks: list[Block] = [Heading("Which metric should I use?"), guide]
    headings = {name: lesson.title for name, lesson in CONTENTS.items()} | {"": "Other terms"}
    for name, heading in headings.items():
        blocks += _section(heading, [term for term in ENTRIES.values() if term.lesson == name], course)
    return blocks


def glossary_blocks(wanted: str = "", opened: str = "") -> list[Block]:
    """What a search finds; without one, the entry that the address has `opened`, or else everything."""
    wanted = wanted.strip()
    if not wanted and (term := ENTRIES.get(opened)):
        related = [each for each in ENTRIES.values() if each.lesson == term.lesson and each is not term]
        return [
            Grid([_entry(term, opened=True)]),
            Link("All metrics, and which one to use", "glossary"),
            *_section("Related entries", related),
        ]
    name = wanted or opened
    if not name:
        return whole_glossary()
    if found := named(name, ENTRIES.values()) or [*search(name)]:
        return [Grid([_entry(found[0], opened=True)]), *_section("Other matches", found[1:])]
    lack = f"Nothing goes by “{phrases.clipped(name, 60)}”. Try another name, or look through the list below."
    return [Sentence(lack, "info"), *whole_glossary()]
