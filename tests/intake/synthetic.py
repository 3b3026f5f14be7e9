"""Synthetic columns from which the tests build files in many layouts."""

import numpy as np

from dashboard.intake import load
from dashboard.settings import Roles
from tests.reading import read_bytes
from tests.tables import from_columns

SIZE = 300
rng = np.random.default_rng(11)


def loaded(columns, **roles):
    return load(from_columns("made", columns), Roles(**roles))


def from_text(text, **roles):
    return load(read_bytes(text.encode(), "made.csv"), Roles(**roles))


def finding_texts(predictions):
    return " ".join(finding.text for finding in predictions.findings)


def codes(predictions):
    return [finding.code for finding in predictions.findings]


def remedies(predictions):
    return [finding.remedy for finding in predictions.findings if finding.remedy]


def sigmoid(logit):
    return 1 / (1 + np.exp(-logit))


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def named_labels(flags, no, yes):
    return np.where(flags, yes, no)


def per_class(pattern, names, matrix):
    return {pattern.format(name): matrix[:, i] for i, name in enumerate(names)}


ids = rng.permutation(SIZE) + 1000
noise = rng.random(SIZE).round(4)
coin = rng.integers(0, 2, SIZE)
age = rng.integers(18, 80, SIZE)
fold = rng.integers(0, 5, SIZE)

# Two classes
y = (rng.random(SIZE) < 0.3).astype(int)
logit = (2 * y - 1.4 + rng.normal(size=SIZE)).round(4)
p = sigmoid(logit).round(4)
q = (1 - p).round(4)
p2 = sigmoid(0.7 * logit + 0.6 * rng.normal(size=SIZE)).round(4)
y_pred, y_pred2 = (p >= 0.5).astype(int), (p2 >= 0.5).astype(int)
confidence = np.maximum(p, q)

# Three classes
PETS = np.array(["cat", "dog", "sea lion"])
k = rng.integers(0, 3, SIZE)
logits = (1.5 * np.eye(3)[k] + rng.normal(size=(SIZE, 3))).round(4)
probs = softmax(logits).round(6)
probs2 = softmax(logits + rng.normal(size=(SIZE, 3))).round(6)
top, top2 = probs.argmax(axis=1), probs2.argmax(axis=1)
groups = np.array([2, 0, 1])[top]

# Several labels a row
TAGS = np.array(["jazz", "pop", "rock"])
tag_truth = (rng.random((SIZE, 3)) < 0.35).astype(int)
tag_scores = sigmoid(2.5 * tag_truth - 1.5 + rng.normal(size=tag_truth.shape)).round(4)
tag_predicted = (tag_scores >= 0.5).astype(int)


def joined(marks, separator):
    return [separator.join(TAGS[row == 1]) for row in marks]


# A quantity
price = rng.normal(100, 20, SIZE).round(2)
price_pred, price_pred2 = ((price + rng.normal(0, noise_sd, SIZE)).round(2) for noise_sd in (8, 12))

# Texts
WORDS = np.array([a + b for a in ("ka", "lo", "mi", "su", "te") for b in ("n", "ra", "sh", "vo", "x", "ly")])
_drawn = rng.choice(WORDS, (SIZE, 8))
sentences, rewritten, rewritten2 = (
    [
        " ".join(row)
        for row in np.where(rng.random(_drawn.shape) < share, rng.choice(WORDS, _drawn.shape), _drawn)
    ]
    for share in (0, 0.3, 0.5)
)
prompts = [" ".join(row).upper().replace("A", "Q") + " zz?" for row in rng.choice(WORDS, (SIZE, 4))]
logprobs = [(-rng.exponential(size=length)).round(3).tolist() for length in rng.integers(3, 30, SIZE)]
