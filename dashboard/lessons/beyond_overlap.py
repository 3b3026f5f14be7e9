"""Cosine similarity, BERTScore and MoverScore on a paraphrase and on a negation."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.texts import best_matches
from dashboard.lessons.kit.drawing import axisless_layout, dots, label
from dashboard.lessons.kit.embeddings import OUTPUTS, REFERENCE, StoredEmbedding, stored_embeddings
from dashboard.lessons.kit.formulas import Formula, fraction, harmonic_fraction, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from metrics.text import Transport, bertscore, embedding_similarity, rouge_score, token_distances

REFERENCE_COLOUR, OUTPUT_COLOUR, SCORE_COLOUR = theme.series(2), theme.series(1), theme.ACCENT
COMMENTS = {
    "Unrelated": "“{text}” is unrelated to the reference, yet {name} is {score}. It is rarely near 0.",
    "Paraphrase": (
        "“{text}” has the same meaning but no word in common. ROUGE-1 (word overlap) is {rouge}, but {name} "
        "is {score}."
    ),
    "Synonyms": (
        "“{text}” has the same meaning with some words changed. ROUGE-1 (word overlap) is {rouge}, and "
        "{name} is {score}."
    ),
    "Opposite": (
        "“{text}” has the opposite meaning, yet {name} is {score}, because “bad” and “good” appear in "
        "similar contexts."
    ),
    "Negation": "“{text}” reverses the meaning, yet {name} is {score}: higher than for the paraphrase.",
    "Copy": "“{text}” is an exact copy, so it gets the maximum on every metric.",
}
Explainer = Callable[[StoredEmbedding, StoredEmbedding], tuple[Picture, list[Formula]]]
"""Given the reference and an output, this returns a picture and formulas. The last formula is the metric."""


def _compare_outputs(name: str, explain: Explainer) -> Experiment:
    kinds, texts, embeddings = list(OUTPUTS), list(OUTPUTS.values()), stored_embeddings()
    results = [explain(embeddings[REFERENCE], embeddings[text]) for text in texts]
    scores = [formulas[-1].value for _, formulas in results]
    rouges, rows = [rouge_score([REFERENCE], [text], variant="1") for text in texts], list(range(len(texts)))
    overview = [
        theme.segments([*zip(rouges, rows, scores, rows, strict=True)], theme.LINE, 3),
        dots(rouges, rows, theme.TN, "square", 12) | {"name": "ROUGE-1", "showlegend": True},
        dots(scores, rows, SCORE_COLOUR, size=14) | {"name": name, "showlegend": True},
    ]
    layout = theme.layout(
        theme.unit_axis("", range=[-0.05, 1.05]),
        theme.bare_axis(len(texts) - 0.5, -0.5, tickvals=rows, ticktext=kinds),
        legend=True,
    )
    layout["margin"] |= {"l": 76, "b": 24}

    def scene(value: float) -> Scene:
        row = int(value)
        picture, formulas = results[row]
        highlight = theme.box(-0.05, 1.05, row - 0.45, row + 0.45, theme.faded(SCORE_COLOUR, 0.12))
        all_outputs = Picture(
            "All six outputs", "Click a row to select it.", [highlight, *overview], layout, y=row
        )
        sentence = COMMENTS[kinds[row]].format(
            text=texts[row],
            name=name,
            score=formatting.number(scores[row]),
            rouge=formatting.number(rouges[row]),
        )
        rouge = Formula("rouge_1", "ROUGE-1", rouges[row], colour=theme.TN)
        return Scene([picture, all_outputs], [*formulas, rouge], sentence)

    shortcuts = {"Paraphrase": 1, "Negation": 4}
    return Experiment("Output to score", rows, 1, scene, lambda row: kinds[int(row)], shortcuts=shortcuts)


def _cosine_similarity(reference: StoredEmbedding, output: StoredEmbedding) -> tuple[Picture, list[Formula]]:
    cosine = embedding_similarity(reference.last_layer, output.last_layer)
    angle = math.acos(cosine)
    arc, x, y = np.linspace(0, angle, 20), cosine, math.sin(angle)
    output_text = " ".join(output.tokens[output.is_text])
    data = [
        theme.trace(
            [0, *(0.4 * np.cos(arc))],
            [0, *(0.4 * np.sin(arc))],
            "none",
            fill="toself",
            fillcolor=theme.faded(SCORE_COLOUR, 0.2),
        ),
        theme.reference_line([x, x], [0, y]),
        theme.line([0, 1], [0, 0], REFERENCE_COLOUR, width=4),
        theme.line([0, x], [0, y], OUTPUT_COLOUR, width=4),
        dots([1, x], [0, y], [REFERENCE_COLOUR, OUTPUT_COLOUR], size=13),
        label(1.03, -0.05, REFERENCE, "bottom left", REFERENCE_COLOUR),
        label(x + 0.03, y + 0.07, output_text, "top left" if cosine > 0.6 else "top center", OUTPUT_COLOUR),
    ]
    layout = axisless_layout((-0.08, 1.08), (-0.18, 1.05))
    layout["yaxis"]["scaleanchor"] = "x"
    picture = Picture(
        "The two mean embeddings", "The angle between them is to scale.", data, layout, x=x, y=y
    )
    step = spaced("cos", term(f"{math.degrees(angle):.1f}°", SCORE_COLOUR))
    return picture, [Formula("similarity", "Cosine similarity", cosine, (step,), SCORE_COLOUR)]


def _alignment_picture(
    title: str,
    caption: str,
    texts: tuple[StoredEmbedding, StoredEmbedding],
    strength: np.ndarray,
    notes: list[str],
) -> Picture:
    """Link the reference's tokens (left) to the output's (right), with a `strength` from 0 to 1 per pair."""
    left, right = (np.linspace(0, 1, len(text.tokens)) for text in texts)
    levels = np.ceil(strength * 4 - 1e-9)
    data = [
        theme.segments(
            [(0, left[i], 1, right[j]) for i, j in np.argwhere(levels == level)],
            theme.faded(SCORE_COLOUR, 0.2 + 0.17 * level),
            1.5 * level,
        )
        for level in range(1, 5)
    ]
    for text, heights, x, side, colour in zip(
        texts, (left, right), (0, 1), ("left", "right"), (REFERENCE_COLOUR, OUTPUT_COLOUR), strict=True
    ):
        labels = [
            f" {token} " if is_word else f" {'start' if token == text.tokens[0] else 'end'} "
            for token, is_word in zip(text.tokens, text.is_text, strict=True)
        ]
        data += [
            dots([x] * len(heights), heights, colour, size=10),
            theme.text_labels(
                [x + 0.05 * (2 * x - 1)] * len(heights),
                heights,
                labels,
                size=16,
                colour=np.where(text.is_text, theme.INK, theme.faded(theme.MUTED, 0.7)),
                at=f"middle {side}",
            ),
        ]
    data.append(
        theme.text_labels([-0.75] * len(notes), left[: len(notes)], notes, size=13, at="middle right")
    )
    return Picture(title, caption, data, axisless_layout((-0.78, 1.65), (1.06, -0.06)))


def _bertscore(reference: StoredEmbedding, output: StoredEmbedding) -> tuple[Picture, list[Formula]]:
    score = bertscore(
        reference.layer, output.layer, reference_weight=reference.is_text, candidate_weight=output.is_text
    )
    best = score.cosines.max(axis=1)
    strength = np.where((score.cosines == best[:, None]) & reference.is_text[:, None], score.cosines, 0)
    notes = [
        f"{cosine:.2f}" if is_word else "" for cosine, is_word in zip(best, reference.is_text, strict=True)
    ]
    p = term(formatting.number(score.precision), OUTPUT_COLOUR)
    r = term(formatting.number(score.recall), REFERENCE_COLOUR)
    caption = "Each reference word (left), with its highest similarity."
    return _alignment_picture("Best matches for recall", caption, (reference, output), strength, notes), [
        Formula("bertscore_recall", "Recall", score.recall, ("mean best similarity",), REFERENCE_COLOUR),
        Formula("bertscore", "BERTScore", score.f, (harmonic_fraction(p, r),), SCORE_COLOUR),
    ]


def _moverscore(reference: StoredEmbedding, output: StoredEmbedding) -> tuple[Picture, list[Formula]]:
    transport = Transport(output.plan, token_distances(reference.last_layer, output.last_layer))
    strength = output.plan * len(reference.tokens)
    caption = "A thicker line moves more weight."
    step = fraction("1", f"1 + {formatting.number(transport.cost)}")
    return _alignment_picture("The optimal transport plan", caption, (reference, output), strength, []), [
        Formula("cost", "Transport cost", transport.cost, ("Σ weight × distance",)),
        Formula("moverscore", "MoverScore", transport.score, (step,), SCORE_COLOUR),
    ]


LESSON = Lesson(
    [
        Step(
            "Cosine similarity",
            "An embedding is a vector that a pretrained model (here DistilBERT) gives each word. Words used "
            "in similar contexts get similar vectors. Cosine similarity is the cosine of the angle between "
            f"two texts' mean embeddings. The reference text is “{REFERENCE}”.",
            lambda: _compare_outputs("cosine similarity", _cosine_similarity),
        ),
        Step(
            "BERTScore",
            "BERTScore matches each word to the word in the other text with the highest cosine similarity. "
            "Recall is the mean similarity over the reference's words, and precision is the mean over the "
            "output's words. The score is their harmonic mean (F1).",
            lambda: _compare_outputs("BERTScore", _bertscore),
        ),
        Step(
            "MoverScore",
            "MoverScore spreads a total weight of 1 over each text's tokens, and finds the cheapest way to "
            "move one distribution onto the other. That cost is the earth mover's distance. Unlike in "
            "BERTScore, a word that matches several others must split its weight among them.",
            lambda: _compare_outputs("MoverScore", _moverscore),
        ),
    ],
    "Reading 0.9 as “90% correct”. These scores are concentrated near the top of their range, and even "
    "unrelated texts score far above 0. They measure similarity, not factual correctness. Compare scores "
    "only if they come from the same embedding model.",
    [
        Question(
            f"The reference is “{REFERENCE}”. Which output has the higher BERTScore?",
            (OUTPUTS["Paraphrase"], OUTPUTS["Negation"]),
            OUTPUTS["Negation"],
            "Five of its six words have a near-perfect match. Embedding-based metrics give credit to a "
            "paraphrase, but barely penalise a negation.",
        ),
        Question(
            f"What is the BERTScore of “{OUTPUTS['Unrelated']}” against that reference?",
            ("About 0", "About 0.2", "About 0.6"),
            "About 0.6",
            "Any two English sentences have somewhat similar embeddings, and each word is scored by its best "
            "match.",
        ),
    ],
    [best_matches],
)
