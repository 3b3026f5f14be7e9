"""Similarity, BERTScore and MoverScore on a paraphrase and on a negation."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.texts import best_matches
from dashboard.lessons.kit.drawing import bare, dots, label
from dashboard.lessons.kit.embedded import OUTPUTS, REFERENCE, Stored, stored
from dashboard.lessons.kit.formulas import Formula, fraction, harmonic_fraction, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from metrics.text import Transport, bertscore, embedding_similarity, rouge_score, token_distances

GIVEN, WRITTEN, SCORE = theme.series(2), theme.series(1), theme.ACCENT
READINGS = {
    "Unrelated": (
        "This has nothing to do with the reference, yet {name} is {score}. These scores seldom come near 0."
    ),
    "Paraphrase": (
        "The same meaning, with no word in common. ROUGE-1 is {rouge}, but {name} gives it {score}."
    ),
    "Synonyms": "The same meaning, with some words changed. ROUGE-1 is {rouge}, and {name} is {score}.",
    "Opposite": "The opposite meaning, yet {name} is {score}: “bad” is used in the same places as “good”.",
    "Negation": "One “not” reverses the meaning, yet {name} is {score}: higher than for the paraphrase.",
    "Copy": "An exact copy gets the top score on every measure.",
}
Measure = Callable[[Stored, Stored], tuple[Picture, list[Formula]]]
"""From the reference and an output, a picture and formulas that end in the score."""


def _through_outputs(measure: Measure) -> Experiment:
    kinds, texts = list(OUTPUTS), list(OUTPUTS.values())
    measured = [measure(stored()[REFERENCE], stored()[text]) for text in texts]
    scores, name = [formulas[-1].value for _, formulas in measured], measured[0][1][-1].name
    overlaps, places = (
        [rouge_score([REFERENCE], [text], variant="1") for text in texts],
        list(range(len(texts))),
    )
    still = [
        theme.segments([*zip(overlaps, places, scores, places, strict=True)], theme.LINE, 3),
        dots(overlaps, places, theme.TN, "square", 12) | {"name": "ROUGE-1", "showlegend": True},
        dots(scores, places, SCORE, size=14) | {"name": name, "showlegend": True},
    ]
    layout = theme.layout(
        theme.unit_axis("", range=[-0.05, 1.05]),
        theme.bare_axis(len(texts) - 0.5, -0.5, tickvals=places, ticktext=kinds),
        legend=True,
    )
    layout["margin"] |= {"l": 76, "b": 24}

    def scene(place: float) -> Scene:
        at = int(place)
        picture, formulas = measured[at]
        band = theme.box(-0.05, 1.05, at - 0.45, at + 0.45, theme.faded(SCORE, 0.12))
        return Scene(
            [picture, Picture("All six outputs", "Press a row to pick it.", [band, *still], layout, y=at)],
            [*formulas, Formula("rouge_1", "ROUGE-1", overlaps[at], colour=theme.TN)],
            f"“{texts[at]}”. "
            + READINGS[kinds[at]].format(
                name=name, score=formatting.number(scores[at]), rouge=formatting.number(overlaps[at])
            ),
        )

    return Experiment(
        "Output", places, 1, scene, lambda place: kinds[int(place)], jumps={"Paraphrase": 1, "Negation": 4}
    )


def _angle(reference: Stored, output: Stored) -> tuple[Picture, list[Formula]]:
    cosine = embedding_similarity(reference.last_layer, output.last_layer)
    angle, arc = math.acos(cosine), np.linspace(0, math.acos(cosine), 20)
    tip = cosine, math.sin(angle)
    data = [
        theme.trace(
            [0, *(0.4 * np.cos(arc))],
            [0, *(0.4 * np.sin(arc))],
            "none",
            fill="toself",
            fillcolor=theme.faded(SCORE, 0.2),
        ),
        theme.guide([cosine] * 2, [0, tip[1]]),
        theme.line([0, 1], [0, 0], GIVEN, width=4),
        theme.line([0, tip[0]], [0, tip[1]], WRITTEN, width=4),
        dots([1, tip[0]], [0, tip[1]], [GIVEN, WRITTEN], size=13),
        label(1.03, -0.05, REFERENCE, "bottom left", GIVEN),
        label(
            tip[0] + 0.03,
            tip[1] + 0.07,
            " ".join(output.tokens[output.is_text]),
            "top left" if cosine > 0.6 else "top center",
            WRITTEN,
        ),
    ]
    layout = bare((-0.08, 1.08), (-0.18, 1.05))
    layout["yaxis"]["scaleanchor"] = "x"
    picture = Picture(
        "Two mean vectors",
        "The true angle between them, in their own plane.",
        data,
        layout,
        x=tip[0],
        y=tip[1],
    )
    working = spaced("cos", term(f"{math.degrees(angle):.1f}°", SCORE))
    return picture, [Formula("similarity", "Similarity", cosine, (working,), SCORE)]


def _linked(
    title: str, caption: str, sides: tuple[Stored, Stored], strength: np.ndarray, notes: list[str]
) -> Picture:
    """The reference's tokens on the left, joined to the output's by lines of `strength` 0 to 1."""
    left, right = (np.linspace(0, 1, len(side.tokens)) for side in sides)
    grades = np.ceil(strength * 4 - 1e-9)
    data = [
        theme.segments(
            [(0, left[i], 1, right[j]) for i, j in np.argwhere(grades == grade)],
            theme.faded(SCORE, 0.2 + 0.17 * grade),
            1.5 * grade,
        )
        for grade in range(1, 5)
    ]
    for side, heights, x, at, colour in zip(
        sides, (left, right), (0, 1), ("left", "right"), (GIVEN, WRITTEN), strict=True
    ):
        shown = [
            f" {token} " if real else f" {'start' if token == side.tokens[0] else 'end'} "
            for token, real in zip(side.tokens, side.is_text, strict=True)
        ]
        data += [
            dots([x] * len(heights), heights, colour, size=10),
            theme.words(
                [x + 0.05 * (2 * x - 1)] * len(heights),
                heights,
                shown,
                size=16,
                colour=np.where(side.is_text, theme.INK, theme.faded(theme.MUTED, 0.7)),
                at=f"middle {at}",
            ),
        ]
    data.append(theme.words([-0.75] * len(notes), left[: len(notes)], notes, size=13, at="middle right"))
    return Picture(title, caption, data, bare((-0.78, 1.65), (1.06, -0.06)))


def _best_matches(reference: Stored, output: Stored) -> tuple[Picture, list[Formula]]:
    score = bertscore(
        reference.layer, output.layer, reference_weight=reference.is_text, candidate_weight=output.is_text
    )
    best = score.cosines.max(axis=1)
    strength = np.where((score.cosines == best[:, None]) & reference.is_text[:, None], score.cosines, 0)
    notes = [f"{cosine:.2f}" if real else "" for cosine, real in zip(best, reference.is_text, strict=True)]
    p, r = term(formatting.number(score.precision), WRITTEN), term(formatting.number(score.recall), GIVEN)
    picture = _linked(
        "Best matches for recall",
        "Each word of the reference, with its best cosine.",
        (reference, output),
        strength,
        notes,
    )
    return picture, [
        Formula("bertscore_recall", "Recall", score.recall, ("mean best cosine",), GIVEN),
        Formula("bertscore", "BERTScore", score.f, (harmonic_fraction(p, r),), SCORE),
    ]


def _moves(reference: Stored, output: Stored) -> tuple[Picture, list[Formula]]:
    moved = Transport(output.plan, token_distances(reference.last_layer, output.last_layer))
    strength = output.plan * len(reference.tokens)
    picture = _linked(
        "The cheapest move", "A thicker line carries more weight.", (reference, output), strength, []
    )
    working = fraction("1", f"1 + {formatting.number(moved.cost)}")
    return picture, [
        Formula("cost", "Cost", moved.cost, ("Σ weight × distance",)),
        Formula("moverscore", "MoverScore", moved.score, (working,), SCORE),
    ]


LESSON = Lesson(
    [
        Step(
            "Similarity",
            "A pretrained model, here DistilBERT, turns each word into a vector, and words that are used "
            "alike get vectors that are close. Similarity is the cosine between two texts' mean vectors. "
            f"The reference is “{REFERENCE}”.",
            lambda: _through_outputs(_angle),
        ),
        Step(
            "BERTScore",
            "BERTScore pairs each word with its closest in the other text. The mean cosine is recall over "
            "the reference's words and precision over the output's. The score is their harmonic mean, like "
            "F1.",
            lambda: _through_outputs(_best_matches),
        ),
        Step(
            "MoverScore",
            "MoverScore spreads a unit of weight over each text's tokens, and finds the cheapest way to "
            "carry one spread onto the other. A word cannot be used twice over: its weight has to be "
            "shared out.",
            lambda: _through_outputs(_moves),
        ),
    ],
    "Reading 0.9 as “90% right”. These scores crowd near the top, and unrelated texts are far above 0. "
    "They measure how alike two texts are, not whether one is true. Compare them only under the same model.",
    [
        Question(
            f"The reference is “{REFERENCE}”. Which output has the higher BERTScore?",
            (OUTPUTS["Paraphrase"], OUTPUTS["Negation"]),
            OUTPUTS["Negation"],
            "Five of its six words have a near-perfect match. Embeddings forgive a paraphrase, but they do "
            "not punish a negation.",
        ),
        Question(
            f"What BERTScore does “{OUTPUTS['Unrelated']}” get against that reference?",
            ("About 0", "About 0.2", "About 0.6"),
            "About 0.6",
            "Any two English sentences have something in common to this model, and each word takes its "
            "best match.",
        ),
    ],
    [best_matches],
)
