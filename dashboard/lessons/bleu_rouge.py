"""Matches, clipping and the brevity penalty, on sentences short enough to check by eye."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from markupsafe import Markup

from dashboard.display import formatting, theme
from dashboard.display.charts.highlights import marked_texts
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.texts import clip_the_ngrams
from dashboard.lessons.kit.drawing import bars
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Prompt, Question, Scene, Step
from dashboard.settings import Option
from metrics.text import bleu_counts, ngram_overlap, rouge_scores
from metrics.text.tokens import bleu_tokens, rouge_tokens

REFERENCE = "the cat sat on the mat by the front door"
WORDS = REFERENCE.split()
NGRAMS = ("Unigrams", "Bigrams", "Trigrams", "4-grams")
HEIGHT, LONGEST, MOST_ROWS = 250, 400, 40
TOO_SHORT = " Under four tokens, the longer n-grams are left out here. A test set of such texts scores 0."
Pair = tuple[Sequence[str], str]


def _marked(references: Sequence[str], output: str, order: int) -> Markup:
    """Only the output's words are clipped by BLEU, so a reference's spare ones go unmarked."""
    overlap = ngram_overlap(references, output, order)
    plain = tuple(
        replace(each, ngrams=tuple("matched" if fate == "matched" else "unmatched" for fate in each.ngrams))
        for each in overlap.references
    )
    return marked_texts(replace(overlap, references=plain))


def _where_they_part(references: Sequence[str], output: str) -> str:
    """Said only where BLEU would change if it read these texts as ROUGE does."""

    def bleu(read: Callable[[str], str]) -> float:
        return bleu_counts([[*map(read, references)]], [read(output)]).parts(effective_order=True).value

    lowered = bleu(str.lower)
    bare = bleu(lambda text: " ".join(token.text for token in rouge_tokens(text)) or text)
    ways = {"tells capitals from small letters": bleu(str), "counts punctuation": bare}
    found = " and ".join(way for way, other in ways.items() if not math.isclose(other, lowered))
    return f" Here the two read differently: BLEU {found}, and ROUGE does not." if found else ""


def _scene(references: Sequence[str], output: str, order: int = 1) -> Scene:
    bleu = bleu_counts([references], [output]).parts(effective_order=True)
    rouge = rouge_scores([references], [output], variants=["1", "2", "L"])
    matched = [
        (f"{name}: {hits:g} of {total:g}", share, theme.TP)
        for name, hits, total, share in zip(NGRAMS, bleu.matches, bleu.totals, bleu.precisions, strict=True)
    ]
    rouges = {
        "ROUGE-1 precision": "rouge_1_precision",
        "ROUGE-1 recall": "rouge_1_recall",
        "ROUGE-2 F": "rouge_2",
        "ROUGE-L F": "rouge_l",
    }
    shares = [
        fraction(term(hits or round(smoothed * total, 3), theme.TP if hits else theme.TN), f"{total:g}")
        for hits, total, smoothed in zip(bleu.matches, bleu.totals, bleu.smoothed, strict=False)
    ]
    mean = root(spaced(" × ").join(shares), str(len(shares))) if len(shares) > 1 else spaced(*shares) or "0"
    length, wanted = bleu.candidate_length, bleu.reference_length
    brevity = (power("e", f"1 − {wanted:g}/{length:g}"),) if 0 < length < wanted else ()
    smoothing = (
        " A grey count stands in for no match." if bleu.value and not all(bleu.matches[: len(shares)]) else ""
    )
    precisions = f"The share of the output found in the reference.{smoothing}"
    overlaps = [(name, rouge.score(key), theme.series(2)) for name, key in rouges.items()]
    pictures = [
        bars("BLEU's four precisions", precisions, matched, HEIGHT),
        bars("ROUGE", "Recall is the share of the reference found in the output.", overlaps, HEIGHT),
    ]
    formulas = [
        Formula("brevity_penalty", "Brevity", bleu.brevity_penalty, brevity),
        Formula("bleu", "BLEU", bleu.value, (spaced(f"{bleu.brevity_penalty:.3g} ×", mean),)),
    ]
    sentence = (
        f"The reference has {bleu.matches[0]:g} of the output's {formatting.counted(length, 'token')}. "
        f"BLEU is {bleu.value:.3f} and ROUGE-L {rouge.score('rouge_l'):.3f}, whatever the words mean."
        + _where_they_part(references, output)
        + (TOO_SHORT if 0 < length < 4 else "")
    )
    return Scene(pictures, formulas, sentence, passage=_marked(references, output, order))


def matches() -> Experiment:
    swaps = [(8, "back"), (1, "kitten"), (5, "rug"), (2, "rested"), (6, "near"), (9, "entrance")]

    def scene(changed: float) -> Scene:
        edits = dict(swaps[: int(changed)])
        shown = _scene([REFERENCE], " ".join(edits.get(at, word) for at, word in enumerate(WORDS)))
        reading = (
            f"With {formatting.counted(changed, 'word')} of 10 changed, BLEU is {shown.numbers['bleu']:.3f}. "
            "A new word breaks every n-gram that it is in."
        )
        return replace(
            shown, sentence=reading if changed else "An exact copy matches every n-gram, and scores 1."
        )

    return Experiment("Words changed", range(len(swaps) + 1), 1, scene)


def clipping() -> Experiment:
    def scene(repeats: float) -> Scene:
        output = ["the"] * int(repeats) + WORDS[int(repeats) :]
        said, allowed = output.count("the"), WORDS.count("the")
        clipped = {0: "none is", 1: "one is"}.get(said - allowed, f"{said - allowed} are")
        reading = f"The output says “the” {said} times and the reference {allowed}, so {clipped} clipped."
        return replace(_scene([REFERENCE], " ".join(output)), sentence=reading)

    return Experiment("Words set to “the”", range(1, 11), 4, scene)


def brevity() -> Experiment:
    def scene(kept: float) -> Scene:
        shown = _scene([REFERENCE], " ".join(WORDS[: int(kept)]))
        reading = (
            f"Every word is right, and the output has {kept:g} of the 10. The brevity penalty leaves "
            f"{formatting.percent(shown.numbers['brevity_penalty'])} of the score."
            if kept < len(WORDS)
            else "The output is as long as the reference, so there is no brevity penalty."
        )
        return replace(shown, sentence=reading)

    return Experiment("Words kept", range(1, 11), 6, scene)


def typed(reference: str, output: str) -> Experiment:
    if not bleu_tokens(reference):
        raise InputError("There is no reference to compare with. Type a sentence in “Reference”.")
    return Experiment("N-gram length", range(1, 5), 1, lambda order: _scene([reference], output, int(order)))


def _short_rows(evaluation: Evaluation) -> list[Pair] | None:
    if "bleu" not in evaluation.offered:
        return None
    rows = zip(evaluation.predictions.truth[:1000], evaluation.predicted, strict=False)
    return [
        (truth, output) for truth, output in rows if truth and max(map(len, (*truth, output))) <= LONGEST
    ][:MOST_ROWS] or None


def reworded(given: Sequence[Pair] = ()) -> Experiment:
    outputs = (
        "by the front door the cat sat on the mat",
        "the mat sat on the cat by the front door",
        "the cat never sat on the mat by the front door",
        "a kitten rested on a rug near the entrance",
    )
    rows = given or [([REFERENCE], output) for output in outputs]
    return Experiment("Output", range(1, len(rows) + 1), 1, lambda number: _scene(*rows[int(number) - 1]))


LESSON = Lesson(
    [
        Step(
            "Matches",
            "An n-gram is n words in a row: a unigram is one, a bigram two. BLEU looks up the output's "
            "n-grams in a reference, for n from 1 to 4, and takes the geometric mean of the four shares "
            "found. ROUGE also asks how much of the reference was covered; ROUGE-L counts the most words in "
            "the same order.",
            matches,
        ),
        Step(
            "Clipping",
            "Could a system score well by repeating one safe word? No: a word counts only as often as the "
            "reference has it. The rest are clipped, and are underlined with dashes here.",
            clipping,
        ),
        Step(
            "The brevity penalty",
            "BLEU's shares are precisions, so a short, safe output would get them all. A penalty for being "
            "shorter than the reference stands in for recall. ROUGE measures recall directly.",
            brevity,
        ),
        Step(
            "Wording, not meaning",
            "Go through the outputs, and judge each one yourself before you look at its scores.",
            reworded,
            DataRequirement(
                f"generated texts with references, of up to {LONGEST} characters", "translations", _short_rows
            ),
            "Two of these four keep the meaning, and two break it.",
            f"The texts are unchanged, but only the first {MOST_ROWS} of up to {LONGEST} characters are "
            "shown, and each is scored alone.",
        ),
        Step(
            "Your own sentence",
            "BLEU tells “The” from “the”, and counts a comma as a word. ROUGE ignores both case and "
            "punctuation. Text with no spaces, such as Chinese, is cut into characters. Try your own.",
            typed,
            typed=(
                Prompt("Reference", Option("lesson_reference", REFERENCE), LONGEST),
                Prompt("Output", Option("lesson_output", "the cat sat on the the rug"), LONGEST),
            ),
            presets={
                "A repeat": (REFERENCE, "the cat sat on the the rug"),
                "Capitals": (REFERENCE, REFERENCE.title()),
                "Punctuation": (REFERENCE, "the cat sat, on the mat, by the front door."),
                "Backwards": (REFERENCE, " ".join(reversed(WORDS))),
                "Too long": (REFERENCE, f"{REFERENCE} and did not move all day"),
                "Chinese": ("猫坐在门口的垫子上", "猫坐在垫子上"),
            },
        ),
    ],
    "Averaging the BLEU of single sentences. A test set's BLEU pools the counts of all its sentences "
    "first, and comes out differently. Scores also depend on how texts are split into words, so compare "
    "only like with like.",
    [
        Question(
            "The reference is “the cat is on the mat” and the output “the the the the”. What share of its "
            "words match?",
            ("1 of 4", "2 of 4", "4 of 4"),
            "2 of 4",
            "The reference has “the” twice, so the count is clipped at 2.",
        ),
        Question(
            "The output is exactly the first five words of a ten-word reference. What is its BLEU?",
            ("0.368", "0.5", "1"),
            "0.368",
            "All four precisions are 1, and the brevity penalty is e to the power 1 − 10/5. ROUGE-1 recall "
            "is 0.5.",
        ),
    ],
    [clip_the_ngrams],
)
