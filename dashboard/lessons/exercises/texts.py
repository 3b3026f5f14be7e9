"""Exercises on generated text. The sentences are model-written, and the numbers in the tables are made up."""

import math
from random import Random

import numpy as np

import metrics
from dashboard.lessons.kit.exercises import rounded
from dashboard.lessons.kit.lesson import Blank, Exercise
from metrics.text import bleu_counts
from metrics.text.embeddings import mean_matches

WORD_CHOICES = (
    ("the",),
    ("old", "small", "brown", "tired"),
    ("dog", "cat", "goat", "hen"),
    ("sat", "slept", "stood", "waited"),
    ("by", "near", "behind", "under"),
    ("the",),
    ("red", "wet", "tall", "broken"),
    ("gate", "tree", "cart", "wall"),
)
"""These are the choices for each position in a sentence."""


def clip_the_ngrams(random: Random) -> Exercise | None:
    """Ask for the components of BLEU, and ROUGE-1 recall, for an output with a repeated word."""
    reference = [*map(random.choice, WORD_CHOICES)]
    output = [reference[i] for i in sorted(random.sample(range(8), random.randint(5, 6)))]
    output[random.randrange(len(output))] = random.choice(("big", "ran", "door", "bird"))
    output.insert(random.randrange(len(output)), repeated := random.choice(output))
    texts = [" ".join(reference)], [" ".join(output)]
    bleu, length = bleu_counts(*texts).parts(), len(output)
    unigrams, bigrams = map(round, bleu.matches[:2])
    unigram_precision, bigram_precision = bleu.precisions[:2]
    unclipped = sum(word in reference for word in output)
    recall = metrics.rouge_score(*texts, variant="1", measure="recall")
    return Exercise(
        "BLEU's components and ROUGE-1",
        "Compute the output's unigram precision, bigram precision, brevity penalty and ROUGE-1 recall. Each "
        "word is one token. Use clipped counts, without smoothing. For a shorter output, the brevity penalty "
        "is exp(1 − reference length / output length).",
        [["Reference", *texts[0]], ["Output", *texts[1]]],
        [
            Blank(
                "Unigram precision",
                unigram_precision,
                [
                    (
                        unclipped / length,
                        "Clip the counts: a word counts at most as often as in the reference.",
                    ),
                    (recall, "You divided by the reference's length, which gives recall."),
                ],
            ),
            Blank(
                "Bigram precision",
                bigram_precision,
                [
                    (bigrams / length, "A text has one fewer bigram than it has words."),
                    (unigram_precision, "That is the unigram precision. A bigram is two consecutive words."),
                ],
            ),
            Blank(
                "Brevity penalty",
                bleu.brevity_penalty,
                [
                    (1, "The output is shorter than the reference, so the penalty is below 1."),
                    (math.exp(1 - length / 8), "The two lengths are swapped."),
                ],
            ),
            Blank(
                "ROUGE-1 recall",
                recall,
                [
                    (unigram_precision, "That is the precision. Recall divides by the reference's length."),
                    (unclipped / 8, "ROUGE also clips repeated words."),
                ],
            ),
        ],
        [
            f"“{repeated}” has a count of {output.count(repeated)} in the output and "
            f"{reference.count(repeated)} in the reference. After clipping, unigram precision is "
            f"{unigrams}/{length} = {rounded(unigram_precision)}.",
            f"The output's {length} words make {length - 1} bigrams, so bigram precision is "
            f"{bigrams}/{length - 1} = {rounded(bigram_precision)}.",
            f"The reference has 8 words, so the brevity penalty is exp(1 − 8/{length}) = "
            f"{rounded(bleu.brevity_penalty)}.",
            f"ROUGE-1 recall is {unigrams}/8 = {rounded(recall)}.",
        ],
    )


def mean_surprise(random: Random) -> Exercise | None:
    """Ask for the perplexity of a short text."""
    words = [random.choice(WORD_CHOICES[i]) for i in random.choice(((0, 2, 3), (0, 1, 2, 3)))]
    exponents = [random.randint(1, 6) for _ in words]
    if sum(exponents) % len(words):
        return None
    inverses = 2 ** np.array(exponents)
    perplexity = metrics.perplexity([-np.log(inverses)])
    wrong_answers = [
        (inverses.mean(), "That is the arithmetic mean of 1/p. Perplexity is the geometric mean."),
        (inverses.prod(), "That is the product. Take its nth root, where n is the number of words."),
        (math.log(perplexity), "That is the cross-entropy in nats. Perplexity is e to that power."),
        (math.log2(perplexity), "That is the cross-entropy in bits. Perplexity is 2 to that power."),
        (1 / perplexity, "That is the geometric mean of p. Perplexity is its reciprocal."),
    ]
    return Exercise(
        "Compute a perplexity",
        "A language model gave these probabilities to the words of a text. Compute the perplexity per word, "
        "counting only the words shown.",
        [["Word", *words], ["Probability", *(f"1/{inverse}" for inverse in inverses)]],
        [Blank("Perplexity", perplexity, [(float(value), hint) for value, hint in wrong_answers])],
        [
            f"Multiply 1/p for each word: {' × '.join(map(str, inverses))} = {inverses.prod():,}, which is "
            f"2 to the power {sum(exponents)}.",
            f"There are {len(words)} words, so the geometric mean is 2 to the power "
            f"{sum(exponents)}/{len(words)}.",
            f"The perplexity is {rounded(perplexity)}.",
        ],
    )


def best_matches(random: Random) -> Exercise:
    """Ask for BERTScore from a table of cosine similarities."""
    reference = [random.choice(WORD_CHOICES[i]) for i in (1, 2, 3, 7)]
    output = [random.choice(WORD_CHOICES[i]) for i in (2, 3)]
    tenths = np.array([[random.randint(1, 4) for _ in reference] for _ in output])
    for row, word in enumerate(output):
        tenths[row, row + 1] = 10 if word == reference[row + 1] else random.randint(6, 9)
    cosines = tenths / 10
    reference_best, output_best = cosines.max(axis=0), cosines.max(axis=1)
    p, r, f = mean_matches(reference_best, output_best, np.ones(4), np.ones(2))
    overall_mean = (cosines.mean(), "That is the mean of the whole table. Use only each word's best match.")
    return Exercise(
        "Compute a BERTScore",
        "The table gives made-up cosine similarities between the reference's words (columns) and the "
        "output's words (rows). Compute BERTScore's recall, precision and F1. Weight all words equally, with "
        "no baseline rescaling.",
        [["", *reference], *([word, *map(rounded, row)] for word, row in zip(output, cosines, strict=True))],
        [
            Blank(
                "Recall",
                r,
                [(p, "That is the precision. Recall averages over the reference's words."), overall_mean],
            ),
            Blank(
                "Precision",
                p,
                [(r, "That is the recall. Precision averages over the output's words."), overall_mean],
            ),
            Blank(
                "F1",
                f,
                [((p + r) / 2, "That is the arithmetic mean. Use the harmonic mean, 2PR / (P + R).")],
            ),
        ],
        [
            f"Recall is the mean of each column's maximum: ({' + '.join(map(rounded, reference_best))}) / 4 "
            f"= {rounded(r)}.",
            f"Precision is the mean of each row's maximum: ({' + '.join(map(rounded, output_best))}) / 2 = "
            f"{rounded(p)}.",
            f"F1 = 2 × {rounded(p)} × {rounded(r)} / ({rounded(p)} + {rounded(r)}) = {rounded(f)}.",
        ],
    )
