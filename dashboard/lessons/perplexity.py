"""Perplexity as the number of words that a model is choosing among."""

import math

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.texts import mean_surprise
from dashboard.lessons.kit.drawing import knob, label, log_place
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from metrics.text import perplexity

NEXT_WORDS = ("mat", "rug", "bed", "box", "car", "log", "bin", "wall")
SENTENCE = {"the": 2, "cat": 8, "sat": 4, "on": 2, "a": 2}
"""Each word had one chance in this many. The chances are made up."""
INVERSE_CHANCES = (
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


def equal_choices() -> Experiment:
    layout = theme.layout(
        _words_axis(list(NEXT_WORDS), "The cat sat on the …"), theme.unit_axis("Probability")
    )

    def scene(choices: float) -> Scene:
        chance = 1 / choices
        data = [
            theme.box(
                at - 0.42,
                at + 0.42,
                0,
                chance * (at < choices),
                theme.faded(theme.TN, 0.6) if at else theme.ACCENT,
            )
            for at in range(len(NEXT_WORDS))
        ]
        value, shown = perplexity([[math.log(chance)]]), term(f"{chance:.3g}", theme.ACCENT)
        sentence = (
            f"The model is torn between {choices:g} words, so the right one gets {chance:.0%}. Its "
            f"perplexity is {value:.0f}."
            if choices > 1
            else "The model is sure, and it is right. A perplexity of 1 is the best there is."
        )
        caption, last = "The word that really comes next is “mat”.", choices - 1
        picture = Picture("The next word", caption, [*data, knob(last, chance)], layout, 380, x=last)
        formulas = [
            Formula(
                "loss",
                "Loss",
                math.log(value),
                (spaced("−ln", term("p", theme.ACCENT)), spaced("−ln", shown)),
            ),
            Formula("perplexity", "Perplexity", value, (power("e", "loss"), fraction("1", shown))),
        ]
        return Scene([picture], formulas, sentence)

    return Experiment("Words in the running", range(1, len(NEXT_WORDS) + 1), 4, scene)


def one_surprise() -> Experiment:
    ticks = {"tickvals": list(range(5)), "ticktext": [f"{10**n:,}" for n in range(5)]}
    layout = theme.layout(
        _words_axis([*SENTENCE, "mat"], ""), theme.axis("One chance in", range=[-0.1, 4.2], **ticks)
    )
    layout["margin"]["l"] = 66

    def scene(last: float) -> Scene:
        inverses = np.array([*SENTENCE.values(), last])
        value, colours = perplexity([-np.log(inverses)]), [*[theme.TN] * len(SENTENCE), theme.ACCENT]
        data = [
            theme.box(at - 0.4, at + 0.4, 0, math.log10(inverses[at]), theme.faded(colours[at], 0.7))
            for at in range(6)
        ]
        level = math.log10(value)
        data += [
            theme.line([-0.6, 5.6], [level] * 2, theme.BEP, width=3),
            label(2.5, level + 0.05, f"<b>perplexity {value:.1f}</b>", "top right", theme.BEP),
            knob(5, math.log10(last)),
        ]
        product = spaced(" × ").join(term(*each) for each in zip(inverses.tolist(), colours, strict=True))
        caption = "On this scale, perplexity is the mean height. Drag the last bar."
        picture = Picture("How unlikely each word was", caption, data, layout, 380, y=math.log10(last))
        formulas = [
            Formula("loss", "Mean loss", math.log(value), ("mean of −ln p",)),
            Formula(
                "perplexity", "Perplexity", value, (power("e", "mean loss"), root(product, "6")), theme.BEP
            ),
        ]
        chance = f"had one chance in {formatting.count(last)}" if last > 1 else "was certain"
        sentence = (
            f"“mat” {chance}. Over the sentence, the model does as well as "
            f"if it chose among {value:.1f} equally likely words each time."
        )
        return Scene([picture], formulas, sentence)

    return Experiment(
        "“mat” is one in",
        INVERSE_CHANCES,
        250,
        scene,
        place=log_place(INVERSE_CHANCES[0], INVERSE_CHANCES[-1]),
    )


LESSON = Lesson(
    [
        Step(
            "One word",
            "A language model gives every possible next word a probability. Only the probability p of the "
            "word that really comes is scored. Spread the model's bet over more words, and perplexity "
            "counts them.",
            equal_choices,
        ),
        Step(
            "A whole sentence",
            "Over a text, perplexity is the geometric mean of 1/p for each word. These probabilities are "
            "made up. Make the last word a surprise, and see how far one word can lift the whole.",
            one_surprise,
        ),
    ],
    "Comparing models that split text into tokens differently. Perplexity is per token, so smaller tokens "
    "tend to make it lower for the very same text. And a low perplexity means predictable, not true or "
    "useful.",
    [
        Question(
            "A model knows 50,000 words and always gives each the same probability. What is its perplexity?",
            ("1", "About 11", "50,000"),
            "50,000",
            "It is choosing among all of them. The 11 is its loss: ln 50,000 is 10.8.",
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
