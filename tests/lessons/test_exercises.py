"""Each exercise solved from what a student sees, its words and its table, with no help from `metrics`."""

import math
import re
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.stats import entropy, gmean
from sklearn import metrics as sk

from dashboard.lessons.contents import CONTENTS
from dashboard.lessons.kit.exercises import answer_text, generate_exercise, short
from dashboard.lessons.kit.lesson import Blank
from dashboard.lessons.kit.page import lesson_of

GENERATORS = {generator.__name__: generator for name in CONTENTS for generator in lesson_of(name).practice}
SEEDS = 150


class Seen:
    def __init__(self, exercise):
        self.lines = {str(name): [*map(str, cells)] for name, *cells in exercise.given}
        self.asked = [float(each) for each in re.findall(r"\d+(?:\.\d+)?", exercise.ask)]

    def numbers(self, name):
        return np.array([float(Fraction(cell.removesuffix("%"))) for cell in self.lines[name]])

    @property
    def cells(self):
        return np.array([self.numbers(name) for name in self.lines if name])

    @property
    def labels(self):
        """A table of counts as rows: each one's line and column."""
        places = np.indices(self.cells.shape).reshape(2, -1)
        return np.repeat(places, self.cells.ravel().astype(int), axis=1)

    @property
    def truth(self):
        return np.array(self.lines["Truth"]) == "+"

    @property
    def scores(self):
        return self.numbers("Score")

    def counts(self, threshold):
        """TP, FP, FN and TN."""
        flagged, truth = self.scores >= threshold, self.truth
        return [int(np.sum(said & real)) for said in (flagged, ~flagged) for real in (truth, ~truth)]

    def only(self, fits):
        (score,) = (score for score in self.scores if fits(*self.counts(score)))
        return score


def fill_the_matrix(seen):
    return seen.counts(*seen.asked)


def three_accuracies(seen):
    truth, said = seen.labels == 0
    return sk.accuracy_score(truth, said), np.mean(~truth), sk.balanced_accuracy_score(truth, said)


def precision_recall_f1(seen):
    return sk.precision_recall_fscore_support(*(seen.labels == 0), average="binary")[:3]


def among_the_rare(seen):
    (recall,), (fpr,), (people,), (sick,) = seen.cells
    caught, alarms = sick * recall / 100, (people - sick) * fpr / 100
    assert caught.is_integer() and alarms.is_integer()
    return alarms, caught / (caught + alarms)


def usual_margin(seen):
    (rows,), (right,) = seen.cells
    outcomes = np.arange(rows) < right
    return outcomes.mean(), approx(1.96 * outcomes.std() / math.sqrt(rows), rel=1e-4), 4 * rows


def find_the_bep(seen):
    tp, fp, _, _ = seen.counts(seen.only(lambda tp, fp, fn, tn: tp and fp == fn))
    return tp + fp, tp / (tp + fp)


def mean_of_precisions(seen):
    return [sk.average_precision_score(seen.truth, seen.scores)]


def next_roc_point(seen):
    fpr, tpr, _ = sk.roc_curve(seen.truth, seen.scores, drop_intermediate=False)
    return fpr[int(seen.asked[0]) + 1], tpr[int(seen.asked[0]) + 1]


def count_the_pairs(seen):
    signs = np.sign(np.subtract.outer(seen.numbers("Positives"), seen.numbers("Negatives")))
    return signs.size, np.sum(signs + 1) / 2, np.mean(signs + 1) / 2


def same_recall(seen):
    for name in "AB":
        caught = np.cumsum(np.array(seen.lines[name]) == "+")
        stop = np.argmax(100 * caught >= seen.asked[0] * caught[-1])
        yield caught[stop] / (stop + 1)


def count_the_cost(seen):
    alarm, miss, threshold = seen.asked
    return [np.dot(seen.counts(threshold), [0, alarm, miss, 0])]


def reach_a_recall(seen):
    return [
        max(score for score in seen.scores if 100 * seen.counts(score)[0] >= seen.asked[0] * seen.truth.sum())
    ]


def spend_false_alarms(seen):
    return [
        min(score for score in seen.scores if 100 * seen.counts(score)[1] <= seen.asked[0] * sum(~seen.truth))
    ]


def break_even_threshold(seen):
    return [seen.only(lambda tp, fp, fn, tn: tp / (tp + fp) == tp / (tp + fn))]


def cheapest_threshold(seen):
    alarm, miss = seen.asked
    least = min(np.dot(seen.counts(score), [0, alarm, miss, 0]) for score in (*seen.scores, 2))
    return [seen.only(lambda tp, fp, fn, tn: alarm * fp + miss * fn == least)]


def two_averages(seen):
    return [sk.f1_score(*seen.labels, average=average) for average in ("macro", "micro")]


def shared_information(seen):
    classes = entropy(seen.cells.sum(axis=1))
    return classes, sk.mutual_info_score(*seen.labels), sk.normalized_mutual_info_score(*seen.labels)


def pairs_behind_ari(seen):
    classes, clusters = seen.lines["Class"], seen.lines["Cluster"]
    sides = (classes, clusters, list(zip(classes, clusters, strict=True)))
    together = [sum(a == b for a, b in combinations(side, 2)) for side in sides]
    return *together, sk.adjusted_rand_score(classes, clusters)


def three_errors(seen):
    return [each(*seen.cells) for each in (sk.mean_absolute_error, sk.root_mean_squared_error, sk.r2_score)]


def two_forecasts(seen):
    chances, days, rainy = seen.cells
    brier = (rainy @ (1 - chances) ** 2 + (days - rainy) @ chances**2) / days.sum()
    return np.abs(rainy - chances * days).sum() / days.sum(), brier


def clip_the_ngrams(seen):
    reference, output = (seen.lines[name][0].split() for name in ("Reference", "Output"))
    words = (Counter(reference) & Counter(output)).total()
    runs = (Counter(pairwise(reference)) & Counter(pairwise(output))).total()
    penalty = min(1, math.exp(1 - len(reference) / len(output)))
    return words / len(output), runs / (len(output) - 1), penalty, words / len(reference)


def mean_surprise(seen):
    return [gmean(1 / seen.numbers("Probability"))]


def best_matches(seen):
    recall, precision = (seen.cells.max(axis=axis).mean() for axis in (0, 1))
    return recall, precision, 2 / (1 / recall + 1 / precision)


def test_every_lesson_ends_with_practice():
    assert [name for name in CONTENTS if not lesson_of(name).practice] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GENERATORS)
def test_on_every_seed_the_answer_is_the_only_right_one_and_the_working_reaches_it(name):
    exercises = [generate_exercise(GENERATORS[name], str(seed)) for seed in range(SEEDS)]
    for exercise in exercises:
        working = " ".join(exercise.working)
        for blank, right in zip(exercise.blanks, globals()[name](Seen(exercise)), strict=True):
            assert approx(blank.answer, abs=1e-12) == right or blank.answer == right, exercise
            assert all(abs(slip - blank.answer) > 0.015 for slip, _ in blank.slips)
            assert re.search(rf"(?<![\d.]){short(blank.answer)}(?!\.?\d)", working), exercise
        assert not re.search(r"\bnan\b|np\.|\d{7}", working + exercise.ask + str(Seen(exercise).lines))
    assert len({repr((each.ask, each.given)) for each in exercises}) > 40


def told(exercise, label, value):
    (blank,) = (each for each in exercise.blanks if each.label == label)
    (said,) = (said for slip, said in blank.slips if abs(slip - value) < 0.005)
    return said


@pytest.mark.parametrize("seed", range(20))
def test_the_usual_slips_are_told_by_name(seed):
    exercise = generate_exercise(GENERATORS["precision_recall_f1"], str(seed))
    precision, recall, _ = precision_recall_f1(Seen(exercise))
    assert told(exercise, "Recall", precision).startswith("That is the precision")
    assert told(exercise, "Precision", recall).startswith("That is the recall")
    assert "arithmetic mean" in told(exercise, "F1", (precision + recall) / 2)

    exercise = generate_exercise(GENERATORS["two_averages"], str(seed))
    p, r, mean_f1, _ = sk.precision_recall_fscore_support(*Seen(exercise).labels, average="macro")
    assert "F1 of the mean precision" in told(exercise, "Macro F1", 2 * p * r / (p + r))
    assert "mean of the F1s" in told(exercise, "Micro F1", mean_f1)


@pytest.mark.parametrize(
    ("answer", "exact", "text"),
    [
        (2 / 3, False, "0.667 (2/3)"),
        (-0.25, False, "−0.25 (−1/4)"),
        (math.e, False, "2.718"),
        (0.55, True, "0.55"),
    ],
)
def test_the_key_gives_a_decimal_and_a_simple_fraction(answer, exact, text):
    assert answer_text(Blank("", answer, [], exact)) == text
