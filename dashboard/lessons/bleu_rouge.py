"""N-gram matches, clipping and the brevity penalty, on sentences short enough to check by hand."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from markupsafe import Markup

from dashboard.display import formatting, theme
from dashboard.display.charts.highlights import marked_texts
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.texts import clip_the_ngrams
from dashboard.lessons.kit.drawing import bar_picture
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Question, Scene, Step, TextInput
from dashboard.settings import Option
from metrics.text import bleu_counts, ngram_overlap, rouge_scores
from metrics.text.tokens import bleu_tokens, rouge_tokens

REFERENCE = "the cat sat on the mat by the front door"
WORDS = REFERENCE.split()
NGRAMS = ("Unigrams", "Bigrams", "Trigrams", "4-grams")
ROUGE_KEYS = {
    "ROUGE-1 precision": "rouge_1_precision",
    "ROUGE-1 recall": "rouge_1_recall",
    "ROUGE-2 F1": "rouge_2",
    "ROUGE-L F1": "rouge_l",
}
HEIGHT, MAX_LENGTH, MAX_ROWS = 250, 400, 40
TOKENISATION_NOTES = {
    (False, False): "",
    (True, False): "Here BLEU is case-sensitive, and ROUGE is not.",
    (False, True): "Here BLEU counts punctuation, and ROUGE does not.",
    (True, True): "Here BLEU is case-sensitive and counts punctuation, and ROUGE ignores both.",
}
"""The key is whether case, and whether punctuation, affects the BLEU score."""
SHORT_OUTPUT_NOTE = (
    "With under four tokens, the longer n-grams are skipped here. Corpus-level BLEU would be 0."
)
TextPair = tuple[Sequence[str], str]


def _highlighted(references: Sequence[str], output: str, order: int) -> Markup:
    """Highlight the matches. BLEU clips only the output's n-grams, so the references show no clipping."""
    overlap = ngram_overlap(references, output, order)
    unclipped = tuple(
        replace(text, ngrams=tuple("matched" if state == "matched" else "unmatched" for state in text.ngrams))
        for text in overlap.references
    )
    return marked_texts(replace(overlap, references=unclipped))


def _tokenisation_note(references: Sequence[str], output: str) -> str:
    """Return a note if BLEU would change when the texts are tokenised as ROUGE does it."""

    def bleu(normalise: Callable[[str], str]) -> float:
        counts = bleu_counts([[*map(normalise, references)]], [normalise(output)])
        return counts.parts(effective_order=True).value

    lowercase = bleu(str.lower)
    words_only = bleu(lambda text: " ".join(token.text for token in rouge_tokens(text)) or text)
    return TOKENISATION_NOTES[not math.isclose(bleu(str), lowercase), not math.isclose(words_only, lowercase)]


def _scene(references: Sequence[str], output: str, order: int = 1) -> Scene:
    bleu = bleu_counts([references], [output]).parts(effective_order=True)
    rouge = rouge_scores([references], [output], variants=["1", "2", "L"])
    precision_bars = [
        (f"{name}: {hits:g} of {total:g}", value, theme.TP)
        for name, hits, total, value in zip(NGRAMS, bleu.matches, bleu.totals, bleu.precisions, strict=True)
    ]
    factors = [
        fraction(term(hits or round(smoothed * total, 3), theme.TP if hits else theme.TN), f"{total:g}")
        for hits, total, smoothed in zip(bleu.matches, bleu.totals, bleu.smoothed, strict=False)
    ]
    mean = (
        root(spaced(" × ").join(factors), str(len(factors))) if len(factors) > 1 else spaced(*factors) or "0"
    )
    length, reference_length = bleu.candidate_length, bleu.reference_length
    penalty_steps = (
        (power("e", f"1 − {reference_length:g}/{length:g}"),) if 0 < length < reference_length else ()
    )
    caption = "The fraction of the output's n-grams found in the reference."
    if bleu.value and not all(bleu.matches[: len(factors)]):
        caption += " A grey count is a smoothed zero."
    rouge_bars = [(name, rouge.score(key), theme.series(2)) for name, key in ROUGE_KEYS.items()]
    pictures = [
        bar_picture("BLEU's n-gram precisions", caption, precision_bars, HEIGHT),
        bar_picture(
            "ROUGE", "Recall is the fraction of the reference found in the output.", rouge_bars, HEIGHT
        ),
    ]
    formulas = [
        Formula("brevity_penalty", "Brevity penalty", bleu.brevity_penalty, penalty_steps),
        Formula("bleu", "BLEU", bleu.value, (spaced(f"{bleu.brevity_penalty:.3g} ×", mean),)),
    ]
    sentences = [
        f"The reference matches {bleu.matches[0]:g} of the output's {formatting.counted(length, 'token')}. "
        f"BLEU is {bleu.value:.3f} and ROUGE-L is {rouge.score('rouge_l'):.3f}, regardless of meaning.",
        _tokenisation_note(references, output),
        SHORT_OUTPUT_NOTE if 0 < length < 4 else "",
    ]
    passage = _highlighted(references, output, order)
    return Scene(pictures, formulas, " ".join(filter(None, sentences)), passage=passage)


def matches() -> Experiment:
    replacements = [(8, "back"), (1, "kitten"), (5, "rug"), (2, "rested"), (6, "near"), (9, "entrance")]

    def scene(changed: float) -> Scene:
        edits = dict(replacements[: int(changed)])
        result = _scene([REFERENCE], " ".join(edits.get(i, word) for i, word in enumerate(WORDS)))
        sentence = (
            f"With {changed:g} of the 10 words changed, BLEU is {result.numbers['bleu']:.3f}. A changed word "
            "breaks every n-gram that contains it."
            if changed
            else "An exact copy matches every n-gram, and scores 1."
        )
        return replace(result, sentence=sentence)

    return Experiment("Words changed", range(len(replacements) + 1), 1, scene)


def clipping() -> Experiment:
    def scene(repeats: float) -> Scene:
        output = ["the"] * int(repeats) + WORDS[int(repeats) :]
        count, limit = output.count("the"), WORDS.count("the")
        counts = f"“the” appears {count} times in the output and {limit} times in the reference."
        effect = f"Its count is clipped from {count} to {limit}." if count > limit else "Nothing is clipped."
        return replace(_scene([REFERENCE], " ".join(output)), sentence=f"{counts} {effect}")

    return Experiment("Words replaced by “the”", range(1, 11), 4, scene)


def brevity_penalty() -> Experiment:
    def scene(length: float) -> Scene:
        result = _scene([REFERENCE], " ".join(WORDS[: int(length)]))
        sentence = (
            f"Every word matches, but the output has only {length:g} of the reference's 10 words. The "
            f"brevity penalty multiplies the score by {formatting.number(result.numbers['brevity_penalty'])}."
            if length < len(WORDS)
            else "The output is as long as the reference, so there is no brevity penalty."
        )
        return replace(result, sentence=sentence)

    return Experiment("Words in the output", range(1, 11), 6, scene)


def typed_sentences(reference: str, output: str) -> Experiment:
    if not bleu_tokens(reference):
        raise InputError("There is no reference to compare with.", "Type a sentence in “Reference”.")
    return Experiment(
        "N-gram length to highlight", range(1, 5), 1, lambda order: _scene([reference], output, int(order))
    )


def _read_short_texts(evaluation: Evaluation) -> list[TextPair] | None:
    if "bleu" not in evaluation.available_metrics:
        return None
    rows = zip(evaluation.predictions.truth[:1000], evaluation.predicted, strict=False)
    return [
        (truth, output) for truth, output in rows if truth and max(map(len, (*truth, output))) <= MAX_LENGTH
    ][:MAX_ROWS] or None


def rewordings(data: Sequence[TextPair] = ()) -> Experiment:
    outputs = (
        "by the front door the cat sat on the mat",
        "the mat sat on the cat by the front door",
        "the cat never sat on the mat by the front door",
        "a kitten rested on a rug near the entrance",
    )
    rows = data or [([REFERENCE], output) for output in outputs]
    return Experiment("Output to score", range(1, len(rows) + 1), 1, lambda row: _scene(*rows[int(row) - 1]))


LESSON = Lesson(
    [
        Step(
            "N-gram matches",
            "Both metrics compare a model's output with a reference (a correct text) by n-grams: sequences "
            "of n words. BLEU is the geometric mean of the n-gram precisions for n = 1 to 4. ROUGE-N also "
            "measures recall, and ROUGE-L uses the longest common subsequence: the most words that appear in "
            "both texts in the same order.",
            matches,
        ),
        Step(
            "Clipping",
            "Repeating one common word does not raise the score. With clipping, an n-gram counts at most as "
            "often as it appears in the reference. Clipped words have a dashed underline.",
            clipping,
        ),
        Step(
            "The brevity penalty",
            "BLEU uses only precision, which a very short output can maximise. So it is multiplied by a "
            "brevity penalty when the output is shorter than the reference.",
            brevity_penalty,
        ),
        Step(
            "Wording, not meaning",
            "Step through the outputs, and judge each one yourself before you look at its scores.",
            rewordings,
            DataRequirement(
                f"This step needs generated texts with references, of up to {MAX_LENGTH} characters.",
                "translations",
                _read_short_texts,
            ),
            "Two of these four outputs keep the meaning, and two change it.",
            f"This step scores the first {MAX_ROWS} texts of up to {MAX_LENGTH} characters, one at a time.",
        ),
        Step(
            "Your own sentence",
            "Both metrics first split text into tokens. BLEU is case-sensitive and keeps punctuation; ROUGE "
            "ignores both. Chinese and similar text is split into characters.",
            typed_sentences,
            text_inputs=(
                TextInput("Reference", Option("lesson_reference", REFERENCE), MAX_LENGTH),
                TextInput("Output", Option("lesson_output", "the cat sat on the the rug"), MAX_LENGTH),
            ),
            presets={
                "Repeated word": (REFERENCE, "the cat sat on the the rug"),
                "Capitals": (REFERENCE, REFERENCE.title()),
                "Punctuation": (REFERENCE, "the cat sat, on the mat, by the front door."),
                "Reversed": (REFERENCE, " ".join(reversed(WORDS))),
                "Too long": (REFERENCE, f"{REFERENCE} and did not move all day"),
                "Chinese": ("猫坐在门口的垫子上", "猫坐在垫子上"),
            },
        ),
    ],
    "Averaging sentence-level BLEU scores. Corpus-level BLEU first sums the n-gram counts over all "
    "sentences, which gives a different result. Scores also depend on tokenisation (how text is split into "
    "words), so compare them only under the same settings.",
    [
        Question(
            "The reference is “the cat is on the mat” and the output is “the the the the”. What is the "
            "clipped unigram precision?",
            ("1 of 4", "2 of 4", "4 of 4"),
            "2 of 4",
            "“the” appears twice in the reference, so its count is clipped to 2.",
        ),
        Question(
            "The output is exactly the first five words of a ten-word reference. What is its BLEU?",
            ("0.368", "0.5", "1"),
            "0.368",
            "All four precisions are 1, and the brevity penalty is exp(1 − 10/5). ROUGE-1 recall is 0.5.",
        ),
    ],
    [clip_the_ngrams],
)
