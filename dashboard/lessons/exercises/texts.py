"""Exercises on generated text. The sentences are model-written, and the probabilities and cosines made up."""

import math
from random import Random

import numpy as np

import metrics
from dashboard.lessons.kit.exercises import short
from dashboard.lessons.kit.lesson import Blank, Exercise
from metrics.text import bleu_counts
from metrics.text.embeddings import mean_matches

PARTS = (
    ("the",),
    ("old", "small", "brown", "tired"),
    ("dog", "cat", "goat", "hen"),
    ("sat", "slept", "stood", "waited"),
    ("by", "near", "behind", "under"),
    ("the",),
    ("red", "wet", "tall", "broken"),
    ("gate", "tree", "cart", "wall"),
)
"""The choices for each word of a sentence."""


def clip_the_ngrams(random: Random) -> Exercise | None:
    reference = [*map(random.choice, PARTS)]
    output = [reference[at] for at in sorted(random.sample(range(8), random.randint(5, 6)))]
    output[random.randrange(len(output))] = random.choice(("big", "ran", "door", "bird"))
    output.insert(random.randrange(len(output)), repeated := random.choice(output))
    texts = [" ".join(reference)], [" ".join(output)]
    bleu, length = bleu_counts(*texts).parts(), len(output)
    (words, bigrams), (of_words, of_bigrams) = map(round, bleu.matches[:2]), bleu.precisions[:2]
    found, covered = (
        sum(word in reference for word in output),
        metrics.rouge_score(*texts, variant="1", measure="recall"),
    )
    return Exercise(
        "Clip the n-grams",
        "Find the share of the output's words, and of its bigrams (two words in a row), that the reference "
        "has. Clip the repeats.",
        [["Reference", *texts[0]], ["Output", *texts[1]]],
        [
            Blank(
                "Precision of words",
                of_words,
                [
                    (found / length, "A word counts only as often as the reference has it."),
                    (covered, "That divides by the reference's length, which makes it a recall."),
                ],
            ),
            Blank(
                "Precision of bigrams",
                of_bigrams,
                [
                    (bigrams / length, "There is one bigram fewer than there are words."),
                    (of_words, "That is for single words."),
                ],
            ),
            Blank(
                "Brevity penalty",
                bleu.brevity_penalty,
                [
                    (1, "The output is the shorter, so there is a penalty."),
                    (math.exp(1 - length / 8), "The lengths are swapped. The power is 1 − reference/output."),
                ],
            ),
            Blank(
                "ROUGE-1 recall",
                covered,
                [
                    (of_words, "That is the precision. Recall divides by the reference's length."),
                    (found / 8, "ROUGE clips the repeats too."),
                ],
            ),
        ],
        [
            f"The output has “{repeated}” {output.count(repeated)} times, and the reference only "
            f"{reference.count(repeated)}. With that clipped, {words} of its {length} words match: "
            f"{short(of_words)}.",
            f"Its {length} words make {length - 1} bigrams, and the reference has {bigrams}: "
            f"{short(of_bigrams)}.",
            f"It has {length} words against 8, so the penalty is e to the power 1 − 8/{length}: "
            f"{short(bleu.brevity_penalty)}.",
            f"The matches cover {words} of the reference's 8 words: {short(covered)}.",
        ],
    )


def mean_surprise(random: Random) -> Exercise | None:
    words = [random.choice(PARTS[at]) for at in random.choice(((0, 2, 3), (0, 1, 2, 3)))]
    powers = [random.randint(1, 6) for _ in words]
    if sum(powers) % len(words):
        return None
    inverses = 2 ** np.array(powers)
    perplexity = metrics.perplexity([-np.log(inverses)])
    slips = [
        (inverses.mean(), "That is the arithmetic mean of 1/p. Perplexity is the geometric mean."),
        (inverses.prod(), "That is the product. Take its root, for the number of words."),
        (math.log(perplexity), "That is the mean loss. Perplexity is e to that power."),
        (math.log2(perplexity), "That is the mean loss in bits. Perplexity is 2 to that power."),
        (1 / perplexity, "That is the geometric mean of p. Perplexity is 1 over it."),
    ]
    return Exercise(
        "Compute a perplexity",
        "A language model gave these probabilities to the words that really came.",
        [["Word", *words], ["Probability", *(f"1/{each}" for each in inverses)]],
        [Blank("Perplexity", perplexity, [(float(value), slip) for value, slip in slips])],
        [
            f"Multiply 1/p for each word: {' × '.join(map(str, inverses))} = {inverses.prod():,}, which is "
            f"2 to the power {sum(powers)}.",
            f"There are {len(words)} words, so take that root of it: 2 to the power "
            f"{sum(powers)}/{len(words)}.",
            f"The perplexity is {short(perplexity)}.",
        ],
    )


def best_matches(random: Random) -> Exercise:
    reference, output = (
        [random.choice(PARTS[at]) for at in (1, 2, 3, 7)],
        [random.choice(PARTS[at]) for at in (2, 3)],
    )
    tenths = np.array([[random.randint(1, 4) for _ in reference] for _ in output])
    for line, word in enumerate(output):
        tenths[line, line + 1] = 10 if word == reference[line + 1] else random.randint(6, 9)
    cosines = tenths / 10
    of_reference, of_output = cosines.max(axis=0), cosines.max(axis=1)
    p, r, f = mean_matches(of_reference, of_output, np.ones(4), np.ones(2))
    every = (cosines.mean(), "That is the mean of every cosine. Each word takes only its best match.")
    return Exercise(
        "Compute a BERTScore",
        "These made-up cosines have the reference's words across the top, and the output's down the side.",
        [["", *reference], *([word, *map(short, line)] for word, line in zip(output, cosines, strict=True))],
        [
            Blank(
                "Recall", r, [(p, "That is the precision. Recall goes through the reference's words."), every]
            ),
            Blank(
                "Precision", p, [(r, "That is the recall. Precision goes through the output's words."), every]
            ),
            Blank(
                "BERTScore",
                f,
                [((p + r) / 2, "That is the arithmetic mean. Take the harmonic one, 2PR / (P + R).")],
            ),
        ],
        [
            f"Recall is the mean of each column's best: ({' + '.join(map(short, of_reference))}) / 4 = "
            f"{short(r)}.",
            f"Precision is the mean of each line's best: ({' + '.join(map(short, of_output))}) / 2 = "
            f"{short(p)}.",
            f"BERTScore = 2 × {short(p)} × {short(r)} / ({short(p)} + {short(r)}) = {short(f)}.",
        ],
    )
