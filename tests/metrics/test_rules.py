import math
from fractions import Fraction

import numpy as np
import pytest

from metrics import choose_threshold
from metrics.grouped import with_upper_bounds
from metrics.ranking import Ranking
from metrics.rules import Choice, above_every_score, choose, parse_rule
from metrics.undefined import reason_of


def pick(truth, scores, text, weights=None):
    return choose(Ranking.of(np.array(truth, bool), np.array(scores, float), weights), parse_rule(text))


def brute_force(truth, scores, repeats, text):
    """Return the rows that the rule should flag, by trying every threshold with exact fractions."""
    word, _, rest = text.partition(":")
    numbers = [Fraction(part) for part in rest.rstrip("%").split(",") if part]
    positives, negatives = int(repeats[truth].sum()), int(repeats[~truth].sum())
    cuts = [scores >= threshold for threshold in sorted(set(scores), reverse=True)]
    if word in ("cost", "top", "fpr", "specificity"):
        cuts.insert(0, np.zeros(len(scores), bool))
    points = [(int(repeats[cut & truth].sum()), int(repeats[cut & ~truth].sum())) for cut in cuts]
    best_precision = max(Fraction(tp, tp + fp) for tp, fp in points if tp + fp)

    def objective(tp, fp):
        fn, tn, recall = positives - tp, negatives - fp, Fraction(tp, positives)
        precision = Fraction(tp, tp + fp or 1)
        if word == "bep":
            return tp + fp >= positives
        if word in ("f1", "fbeta"):
            square = numbers[0] ** 2 if numbers else 1
            return Fraction((1 + square) * tp) / ((1 + square) * tp + square * fn + fp)
        if word == "youden":
            return recall + Fraction(tn, negatives) - 1
        if word == "knee":
            end = Fraction(positives, positives + negatives)
            return precision - (best_precision * (1 - recall) + end * recall)
        if word == "cost":
            return -sum(price * rows for price, rows in zip(numbers, (fp, fn, tp, tn), strict=False))
        if word == "precision":
            return precision >= min(numbers[0], best_precision), recall
        if word == "recall":
            return recall >= numbers[0], precision, tp + fp
        if word == "specificity":
            return Fraction(tn, negatives) >= numbers[0], recall
        if word == "fpr":
            return Fraction(fp, negatives) <= numbers[0] / (100 if rest.endswith("%") else 1), recall
        limit = numbers[0] * (positives + negatives) / 100 if rest.endswith("%") else numbers[0]
        return tp + fp <= limit, tp + fp

    objectives = [objective(*point) for point in points]
    return cuts[objectives.index(max(objectives))]


@pytest.mark.parametrize(
    "text",
    [
        *("bep", "f1", "fbeta:2", "fbeta:0.5", "youden", "knee"),
        *("cost:1,1", "cost:0.1,0.3", "cost:9,1", "cost:2,5,-3,0.5"),
        *("precision:0.6", "precision:0.9", "precision:1", "recall:0.3", "recall:0.8", "recall:1"),
        *("fpr:0", "fpr:0.1", "fpr:25%", "fpr:1", "specificity:0.9", "specificity:0.8", "specificity:1"),
        *("top:0", "top:7", "top:1000", "top:10%", "top:35%"),
    ],
)
def test_a_rule_flags_the_same_rows_as_an_exhaustive_search(text):
    rng = np.random.default_rng(6)
    compared = 0
    for trial in range(90):
        truth = np.append(rng.random(rng.integers(2, 30)) < 0.4, [True, False])
        scores = np.round(rng.normal(truth * 1.0), trial % 2)
        repeats = rng.integers(1, 5, len(truth)) if trial % 3 else np.ones(len(truth), int)
        # Tenths do not add up exactly, and must not break a tie that whole numbers keep.
        scale = 0.1 if trial % 3 == 2 and not text.removeprefix("top:").isdigit() else 1
        choice = pick(truth, scores, text, repeats * scale if trial % 3 else None)
        if text == "knee" and "never rises" in choice.note:
            continue
        flagged = scores >= choice.threshold
        assert flagged.tolist() == brute_force(truth, scores, repeats, text).tolist()
        assert choice.threshold in scores or not flagged.any()
        compared += 1
    assert compared > 70


def test_the_best_f1_does_not_cut_inside_a_tie():
    # Cutting the tie after its positive would give F1 = 1; the whole tie gives 6/9, and none of it 4/5.
    assert pick([1, 1, 1, 0, 0, 0], [0.9, 0.8, 0.5, 0.5, 0.5, 0.5], "f1").threshold == 0.8


def test_the_public_function_takes_named_classes_and_weights():
    truth, scores = ["spam", "ham", "spam"], [0.9, 0.6, 0.3]
    assert choose_threshold(truth, scores, "f1", pos_label="spam").threshold == 0.3
    assert choose_threshold(truth, scores, "f1", pos_label="spam", sample_weight=[1, 9, 1]).threshold == 0.9


def test_an_unreachable_minimum_precision_reports_the_highest_available():
    choice = pick([0, 1, 1, 0], [0.9, 0.8, 0.7, 0.1], "precision:0.9")
    assert (choice.threshold, choice.met) == (0.7, False)
    assert "90%" in choice.note
    assert "66.6%" in choice.note


def test_a_minimum_that_is_reached_exactly_is_met():
    choice = pick([0, 0, 0] + [1] * 7, range(10, 0, -1), "precision:70%")
    assert (choice.threshold, choice.met, choice.note) == (1, True, "")


def test_a_break_even_point_inside_a_tie_is_not_met():
    choice = pick([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], "bep")
    assert (choice.threshold, choice.met) == (0.5, False)


def test_the_knee_is_where_a_clean_run_of_positives_ends():
    truth = [1] * 8 + [0] * 10 + [1] + [0] * 10 + [1]
    assert pick(truth, range(30, 0, -1), "knee").threshold == 23


def test_a_curve_that_falls_from_the_start_has_no_clear_knee():
    choice = pick([1] + [0, 0, 0, 0, 1] * 40, range(201, 0, -1), "knee")
    assert not choice.met
    assert "no clear knee" in choice.note


@pytest.mark.parametrize("text", ["cost:100,1", "top:1", "fpr:0.4"])
def test_flagging_no_rows_is_a_finite_threshold_with_a_note(text):
    choice = pick([0, 1, 0], [0.9, 0.9, 0.2], text)
    assert (choice.threshold, choice.met) == (0.9001, True)
    assert "no rows" in choice.note


@pytest.mark.parametrize(
    "scores",
    [[1, 0], [0, 0], [-3, -5], [1e-300, 0], [5e-324, 0], [1e18 + 256, 1e18], [1e308, -1e308], [2, -math.inf]],
)
def test_the_number_above_every_score_is_above_them_and_finite(scores):
    ranking = Ranking.of(np.array([True, False]), np.array(scores, float))
    assert scores[0] < above_every_score(ranking) < math.inf


def test_infinite_scores_cannot_be_left_unflagged():
    truth, scores = [0, 0, 1], [math.inf, math.inf, 0.5]
    assert pick(truth, scores, "cost:100,1").threshold == 0.5
    assert not pick(truth, scores, "top:1").met
    assert not pick(truth, scores, "fpr:0.5").met
    assert pick([0, 0, 1], [math.inf, 1, 0], "fpr:0.5") == Choice(math.inf)


def test_flagging_no_rows_clears_the_top_bin_of_grouped_scores():
    lower, upper = np.array([0.8, 0.1]), np.array([0.9, 0.2])
    ranking = with_upper_bounds(Ranking.of(np.array([False, True]), lower), lower, upper)
    assert choose(ranking, parse_rule("fpr:0.01")).threshold > 0.9


@pytest.mark.parametrize("text", ["specificity:0.999999", "tnr:99.9999%", "fpr:1e-6"])
def test_a_tiny_false_positive_rate_that_is_reached_exactly_is_allowed(text):
    assert pick([0, 1, 0], [3, 2, 1], text, np.array([1, 1, 999_999.0])) == Choice(2)


def test_a_false_positive_rate_can_be_set_from_negatives_alone():
    assert pick([0] * 100, range(100), "fpr:5%") == Choice(95)


def test_the_expected_cost_rule_has_one_threshold_only_for_fixed_costs():
    truth, scores = [0, 1], [0.1, 0.9]
    assert choose_threshold(truth, scores, "expected:1,4").threshold == 0.2
    for amounts in (None, {"amount": [5, 50]}):
        with pytest.raises(ValueError, match=r"no single threshold.*'cost:8,amount'"):
            choose_threshold(truth, scores, "expected:8,amount", amounts=amounts)


@pytest.mark.parametrize(
    ("truth", "text", "reason"),
    [
        ([0, 0], "f1", "no positive rows"),
        ([0, 0], "recall:0.5", "no positive rows"),
        ([1, 1], "youden", "no negative rows"),
        ([1, 1], "fpr:0.1", "no negative rows"),
        ([0, 1], "knee", "no knee"),
        ([1, 0], "cost:0,0", "the same total cost"),
        ([], "top:3", "no rows"),
    ],
)
def test_an_undefined_choice_has_a_reason(truth, text, reason):
    choice = pick(truth, [0.9, 0.1][: len(truth)], text)
    assert reason in reason_of(choice.threshold)
    assert not choice.met


@pytest.mark.parametrize("text", ["bep", "F1", "fbeta:2", "cost: 1, 5", "cost:1,5,-2,0", "top:5%"])
def test_a_rule_keeps_its_original_text(text):
    assert str(parse_rule(text)) == text


def test_rules_that_mean_the_same_are_equal():
    assert parse_rule("Precision: 90%") == parse_rule("precision:0.9")
    assert parse_rule("precision:0.9") != parse_rule("recall:0.9")


@pytest.mark.parametrize(
    "text",
    [
        *("", "best", "0.5", "f1:2", "bep:", "fbeta", "fbeta:0", "cost:1", "cost:1,2,3", "cost:a*b,1"),
        *(
            "cost:1,inf",
            "cost:1,5%",
            "precision:90",
            "recall:nan",
            "fpr:5",
            "specificity:101%",
            "top:-1",
            "top:0.05",
            "top:101%",
            "share:1",
        ),
    ],
)
def test_an_invalid_rule_lists_the_valid_forms(text):
    with pytest.raises(ValueError, match=r"bep, f1, .* or top:5%"):
        parse_rule(text)
