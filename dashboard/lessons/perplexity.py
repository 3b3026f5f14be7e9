"""Perplexity is the effective number of words that a language model is choosing among."""

import math

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.texts import mean_surprise
from dashboard.lessons.kit.drawing import drag_handle, label, log_scale
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from metrics.text import perplexity

NEXT_WORDS = ("mat", "rug", "bed", "box", "car", "log", "bin", "wall")
SENTENCE = {"the": 2, "cat": 8, "sat": 4, "on": 2, "a": 2}
"""Each word is given with 1/p, the inverse of its made-up probability."""
INVERSE_PROBABILITIES = (
    1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64,
    100, 150, 250, 400, 600, 1000, 1500, 2500, 4000, 6000, 10000,
)  # fmt: skip


def _words_axis(words: list[str], title: str) -> theme.Figure:
    ticks = {
        "tickvals": list(range(len(words))),
        "ticktext": words,
        "tickfont": {"size": 14, "color": theme.INK},
    }
    return theme.bare_axis(-0.6, len(words) - 0.4, title=title, tickangle=0, **ticks)


def one_word() -> Experiment:
    layout = theme.layout(
        _words_axis(list(NEXT_WORDS), "The cat sat on the …"), theme.unit_axis("Probability")
    )

    def scene(choices: float) -> Scene:
        probability = 1 / choices
        bars = [
            theme.box(
                i - 0.42,
                i + 0.42,
                0,
                probability if i < choices else 0.0,
                theme.faded(theme.TN, 0.6) if i else theme.ACCENT,
            )
            for i in range(len(NEXT_WORDS))
        ]
        value, p = perplexity([[math.log(probability)]]), term(f"{probability:.3g}", theme.ACCENT)
        sentence = (
            f"The model spreads its probability equally over {choices:g} words, so the correct one gets "
            f"{probability:.0%}. The perplexity is {value:.0f}."
            if choices > 1
            else "The model is certain and correct. A perplexity of 1 is the best possible."
        )
        data = [*bars, drag_handle(choices - 1, probability)]
        picture = Picture("The next word", "The actual next word is “mat”.", data, layout, 380, x=choices - 1)
        loss_steps = (spaced("−ln", term("p", theme.ACCENT)), spaced("−ln", p))
        formulas = [
            Formula("loss", "Cross-entropy loss", math.log(value), loss_steps),
            Formula("perplexity", "Perplexity", value, (power("e", "loss"), fraction("1", p))),
        ]
        return Scene([picture], formulas, sentence)

    return Experiment("Equally likely next words", range(1, len(NEXT_WORDS) + 1), 4, scene)


def whole_sentence() -> Experiment:
    ticks = {"tickvals": list(range(5)), "ticktext": [f"{10**n:,}" for n in range(5)]}
    layout = theme.layout(
        _words_axis([*SENTENCE, "mat"], ""), theme.axis("1/p (log scale)", range=[-0.1, 4.2], **ticks)
    )
    layout["margin"]["l"] = 66
    colours = [*[theme.TN] * len(SENTENCE), theme.ACCENT]

    def scene(last: float) -> Scene:
        inverses = np.array([*SENTENCE.values(), last])
        value = perplexity([-np.log(inverses)])
        data = [
            theme.box(i - 0.4, i + 0.4, 0, math.log10(inverses[i]), theme.faded(colours[i], 0.7))
            for i in range(6)
        ]
        level = math.log10(value)
        data += [
            theme.line([-0.6, 5.6], [level] * 2, theme.BEP, width=3),
            label(2.5, level + 0.05, f"<b>perplexity {value:.1f}</b>", "top right", theme.BEP),
            drag_handle(5, math.log10(last)),
        ]
        product = spaced(" × ").join(map(term, inverses.tolist(), colours))
        caption = "On a log scale, perplexity is the mean height. Drag the last bar."
        picture = Picture("How unlikely each word was", caption, data, layout, 380, y=math.log10(last))
        formulas = [
            Formula("loss", "Cross-entropy loss", math.log(value), ("mean of −ln p",)),
            Formula("perplexity", "Perplexity", value, (power("e", "loss"), root(product, "6")), theme.BEP),
        ]
        sentence = (
            f"“mat” has a probability of {probability_text(last)}. Over the sentence, the model does as well "
            f"as if it chose among {value:.1f} equally likely words each time."
        )
        return Scene([picture], formulas, sentence)

    def probability_text(inverse: float) -> str:
        return f"1/{formatting.count(inverse)}" if inverse > 1 else "1"

    position = log_scale(INVERSE_PROBABILITIES[0], INVERSE_PROBABILITIES[-1])
    return Experiment("Probability of “mat”", INVERSE_PROBABILITIES, 250, scene, probability_text, position)


LESSON = Lesson(
    [
        Step(
            "One word",
            "A language model gives every possible next word a probability. If the actual next word gets "
            "probability p, the cross-entropy loss is −ln p and the perplexity is 1/p. Lower is better. "
            "Spread the probability over more words, and perplexity counts them.",
            one_word,
        ),
        Step(
            "A whole sentence",
            "Over a text, perplexity is the geometric mean of 1/p for each word. Lower the last word's "
            "probability, and see how much one word can raise it. (These probabilities are made up.)",
            whole_sentence,
        ),
    ],
    "Comparing models that use different tokenisers. Perplexity is per token (a word or part of a word), so "
    "smaller tokens tend to lower it for the same text. Also, a low perplexity means that a text is "
    "predictable, not that it is true or useful.",
    [
        Question(
            "A model has a vocabulary of 50,000 words and gives each the same probability. What is its "
            "perplexity?",
            ("1", "About 11", "50,000"),
            "50,000",
            "It is choosing among all 50,000 words. The 11 is its cross-entropy loss: ln 50,000 is 10.8.",
        ),
        Question(
            "A text has two words, with the probabilities 1/2 and 1/8. What is its perplexity?",
            ("4", "5", "16"),
            "4",
            "It is the geometric mean of 2 and 8, the square root of 16. Their arithmetic mean would be 5.",
        ),
    ],
    [mean_surprise],
)
