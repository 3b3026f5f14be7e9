"""What the lessons show and say, against `metrics` called on rows, or against working by hand."""

import csv
import math

import numpy as np
import pytest
from dashboard.lessons.kit.embedded import OUTPUTS, REFERENCE, stored
from dashboard.lessons.kit.own_rows import PRESETS, both_curves
from pytest import approx
from scipy.optimize import linprog
from scipy.stats import binomtest, somersd
from sklearn.metrics import brier_score_loss, roc_auc_score

import metrics
from dashboard.intake.samples import SAMPLES
from dashboard.lessons import ari, auc, averages, bleu_rouge, comparing_curves, pr_curve, regression
from dashboard.lessons.kit.examples import binormal, normal_quantiles
from dashboard.lessons.kit.scored import Scored
from metrics.ranking import Ranking
from tests.lessons.scenes import column, experiment, numbers

with SAMPLES["twenty"].path.open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file))
SPAM = np.array([row["actual"] == "spam" for row in ROWS])
SCORE = np.array([float(row["score"]) for row in ROWS])


def rising(values):
    return all(np.diff(values) > 0)


def test_the_cut_moves_emails_between_cells_but_never_changes_the_truth():
    for threshold, shown in numbers("confusion-matrix").items():
        flagged = threshold <= SCORE
        assert shown == approx(
            {"flagged": flagged.sum(), "positives": 8, "accuracy": metrics.accuracy_score(SPAM, flagged)}
        )


def test_the_matrix_has_one_dot_for_each_email_in_its_own_cell():
    drawn = experiment("confusion-matrix").scene(0.5).pictures[0].data[-1]
    cells = np.zeros((2, 2), int)
    np.add.at(cells, (np.round(drawn["y"]).astype(int), np.round(drawn["x"]).astype(int)), 1)
    assert cells.tolist() == metrics.confusion_matrix(SPAM, SCORE >= 0.5, labels=[True, False]).tolist()


def test_flagging_nothing_wins_on_accuracy_once_positives_are_under_a_fifth():
    made = experiment("accuracy-trap")
    for positives, shown in numbers("accuracy-trap").items():
        expected = {
            "accuracy": 0.8,
            "idle_accuracy": 1 - positives / 200,
            "balanced_accuracy": 0.8,
            "idle_balanced": 0.5,
        }
        assert shown == approx(expected)
        assert ("beats" in made.scene(positives).sentence) == (positives < 40)


def test_precision_and_recall_are_those_of_the_flagged_emails():
    for threshold, shown in numbers("precision-recall").items():
        flagged = threshold <= SCORE
        expected = {
            "precision": metrics.precision_score(SPAM, flagged),
            "recall": metrics.recall_score(SPAM, flagged),
        }
        assert shown == approx(expected, nan_ok=True)


def test_f1_lies_between_the_weaker_share_and_the_arithmetic_mean():
    for recall, shown in numbers("precision-recall", 2).items():
        assert shown["f1"] == approx(2 / (1 / 0.9 + 1 / recall))
        assert min(recall, 0.9) - 1e-12 <= shown["f1"] <= shown["plain"] + 1e-12
        assert shown["plain"] > 0.45


def test_the_pr_curve_is_built_from_the_top_of_the_ranking():
    for top, shown in list(numbers("pr-curve").items())[1:]:
        caught = SPAM[: int(top)].sum()
        assert shown == approx({"precision": caught / top, "recall": caught / 8})


def test_precision_equals_recall_only_where_as_many_are_flagged_as_are_positive():
    shown = numbers("pr-curve", 2)
    assert [top for top, each in shown.items() if each["precision"] == each["recall"]] == [8]
    assert shown[8]["precision"] == shown[3]["bep"] == metrics.break_even_point(SPAM, SCORE).value == 0.75


def test_the_bars_add_up_to_average_precision():
    precisions = np.cumsum(SPAM) / np.arange(1, 21)
    shown = numbers("pr-curve", 3)
    assert column(shown, "gathered") == approx([0, *np.cumsum(precisions * SPAM) / 8])
    assert shown[20]["gathered"] == approx(shown[0]["average_precision"])
    assert shown[0]["pr_auc"] == approx(metrics.pr_auc_score(SPAM, SCORE))


def test_the_knee_is_the_highest_point_above_the_line():
    heights = {top: each["height"] for top, each in numbers("pr-curve", 4).items() if top}
    assert max(heights, key=heights.get) == experiment("pr-curve", 4).jumps["Knee"]


@pytest.mark.parametrize("mean", [1, -1], ids=["falls from the start", "never above chance"])
def test_a_curve_with_no_knee_is_not_said_to_have_one(mean):
    made = pr_curve.knee(binormal(mean, positives=150, negatives=850))
    said = [made.scene(top).sentence for top in made.values[1:]]
    assert all("no clear knee" in each or "no knee" in each for each in said)


def test_the_roc_walk_goes_up_right_and_once_diagonally():
    made, shown = experiment("roc-curve"), numbers("roc-curve")
    steps = (
        np.diff([[each["fpr"] * 12, each["recall"] * 8] for each in shown.values()], axis=0).round().tolist()
    )
    words = {(0, 1): "up 1/8.", (1, 0): "right 1/12.", (1, 1): "diagonal"}
    assert (steps.count([0, 1]), steps.count([1, 0]), steps.count([1, 1])) == (7, 11, 1)
    assert all(
        words[*step] in made.scene(top).sentence for step, top in zip(steps, made.values[1:], strict=True)
    )


def test_the_useless_model_is_at_chance_and_not_backwards():
    rows = PRESETS["A useless model"]
    truth, scores = np.array([line.split() for line in rows.splitlines()[1:]]).T
    assert roc_auc_score(truth == "p", scores.astype(float)) == approx(0.5)
    assert "worse than chance" not in both_curves(rows).scene(1).sentence


def test_each_corner_is_where_its_name_says():
    made = experiment("roc-curve", 2)
    found = {
        name: tuple(made.scene(at).numbers[key] for key in ("fpr", "recall"))
        for name, at in made.jumps.items()
    }
    assert found == {"Flag none": (0, 0), "Perfect": (0, 1), "Flag all": (1, 1), "All wrong": (1, 0)}


def test_the_share_of_random_pairs_won_settles_on_the_auc():
    last = numbers("auc")[5000]
    assert last["roc_auc"] == approx(np.mean(SCORE[SPAM][:, None] > SCORE[~SPAM]))
    assert last["share"] == approx(last["roc_auc"], abs=0.01)


def test_a_tied_pair_is_half_a_win_and_is_not_drawn_as_one():
    scene = auc.random_pairs(Scored(Ranking.of(np.array([True, False]), np.array([0.5, 0.5])))).scene(1)
    assert "won 50% of the time, with a tie counted as half" in scene.sentence
    assert scene.pictures[0].data[-2]["line"]["color"] not in (auc.WON, auc.LOST)


def test_auc_is_the_share_of_all_pairs_won_and_runs_from_0_to_1():
    shown = numbers("auc", 2)
    for lead, each in shown.items():
        assert each["roc_auc"] == approx(np.mean(normal_quantiles(8)[:, None] + lead > normal_quantiles(12)))
    assert [shown[lead]["roc_auc"] for lead in experiment("auc", 2).jumps.values()] == [0, 0.5, 1]


def test_bending_the_scores_moves_the_brier_score_but_not_the_rank_correlation():
    shown = numbers("auc", 3)
    assert set(column(shown, "roc_auc")) == {metrics.roc_auc_score(SPAM, SCORE)}
    assert column(shown, "gini") == approx([somersd(SPAM, SCORE).statistic] * len(shown))
    assert np.ptp(column(shown, "brier")) > 0.1


def test_more_negatives_leave_roc_alone_and_sink_precision():
    shown = numbers("imbalance")
    truth, scores = np.arange(3300) < 300, np.concatenate([normal_quantiles(300, 2), normal_quantiles(3000)])
    assert column(shown, "roc_auc") == approx([metrics.roc_auc_score(truth, scores)] * len(shown))
    assert shown[10]["average_precision"] == approx(metrics.average_precision_score(truth, scores))
    assert shown[10]["precision"] == approx(metrics.precision_score(truth, scores >= 1))
    assert rising(column(shown, "average_precision")[::-1]) and rising(column(shown, "precision")[::-1])


@pytest.mark.parametrize(("step", "changes"), [(1, 0), (2, 1)])
def test_the_lead_changes_only_where_curves_cross(step, changes):
    leads = [each["precision_a"] > each["precision_b"] for each in numbers("comparing-curves", step).values()]
    assert leads[0] and np.count_nonzero(np.diff(leads)) == changes


def test_the_three_summaries_change_sides_at_different_points():
    shown = numbers("comparing-curves", 3)
    firsts = {
        next(skill for skill, each in shown.items() if each[key] > 0) for key in comparing_curves.SUMMARIES
    }
    assert len(firsts) == 3 and min(firsts) > min(shown)


@pytest.mark.parametrize(("step", "first", "taken_for"), [(1, 55, 0), (2, 0, 1)])
def test_the_averages_are_those_of_the_spoiled_rows(step, first, taken_for):
    truth = np.repeat([0, 1, 2], [40, 15, 5])
    for wrong, shown in numbers("averages", step).items():
        predicted = truth.copy()
        predicted[first : first + int(wrong)] = taken_for
        assert shown == approx(
            {
                f"f1_{kind}": metrics.f1_score(truth, predicted, average=kind)
                for kind in map(str.lower, averages.AVERAGES)
            }
        )
        assert shown["f1_micro"] == approx(metrics.accuracy_score(truth, predicted))
        assert not wrong or (shown["f1_macro"] < shown["f1_micro"]) == (step == 1)


def test_with_several_labels_micro_f1_parts_from_accuracy():
    for slips, shown in numbers("averages", 3).items():
        assert (shown["accuracy"], shown["hamming_loss"]) == approx((1 - slips / 10, slips / 40))
        assert (shown["f1_micro"] > shown["accuracy"]) == (slips > 0)


def test_one_rare_article_decides_a_third_of_the_map():
    shown = numbers("averages", 4)
    for rank, each in shown.items():
        assert shown[1]["mean_average_precision"] - each["mean_average_precision"] == approx(
            (1 - 1 / rank) / 3
        )


def test_an_outlier_lifts_rmse_more_than_mae():
    for size, shown in numbers("regression").items():
        assert shown == approx({"rmse": math.sqrt((28 + size**2) / 8), "mae": (14 + size) / 8})


def test_rmsle_charges_more_for_the_low_guess():
    for miss, shown in numbers("regression", 2).items():
        assert shown == approx(
            {
                "rmsle_low": math.log(101 / (101 - miss)),
                "rmsle_high": math.log((101 + miss) / 101),
                "rmse": miss,
            }
        )
        assert shown["rmsle_low"] > shown["rmsle_high"]


def test_mape_soars_near_zero_and_is_undefined_there():
    shown = numbers("regression", 3)
    assert set(column(shown, "mae")) == {5}
    assert metrics.reason_of(shown[0]["mape"])
    assert shown[1]["mape"] == approx((5 / 50 + 5 / 40 + 5 / 60 + 5 / 45 + 5) / 5)


def test_r2_goes_below_zero():
    rows, shown = regression.DELIVERIES, numbers("regression", 4)
    assert column(shown, "r2") == approx(
        [metrics.r2_score(rows.truth, rows.predicted + shift) for shift in shown]
    )
    assert min(column(shown, "r2")) < -2


def test_entropy_is_zero_for_one_class_and_peaks_at_an_even_mix():
    entropies = column(numbers("mutual-information"), "entropy_true")
    assert (entropies[0], entropies[10], entropies[20]) == approx((0, math.log(2), 0))
    assert rising(entropies[:11])


def test_merging_loses_information_and_splitting_only_lowers_nmi():
    shown = numbers("mutual-information", 2)
    assert rising(column(shown, "mi")[:4]) and column(shown, "mi")[3:] == approx([math.log(4)] * 21)
    assert shown[4]["nmi"] == 1 and rising(column(shown, "nmi")[3:][::-1])
    assert shown[24]["nmi"] == approx(2 * math.log(4) / (math.log(4) + math.log(24)))


def test_renaming_clusters_changes_accuracy_but_not_nmi():
    shown = numbers("mutual-information", 3)
    assert np.ptp(column(shown, "nmi")) < 1e-12 and np.ptp(column(shown, "accuracy")) > 0.8


def test_counting_all_45_pairs_gives_the_worked_sums():
    expected = {"both": 7, "true": 13, "predicted": 14, "rand": metrics.rand_score(ari.CLASSES, ari.CLUSTERS)}
    assert numbers("ari")[45] == approx(expected)


def test_the_worked_table_has_an_ari_of_0_313_and_can_be_made_perfect_or_worse_than_chance():
    shown = numbers("ari", 2)
    assert shown[0] == approx({"expected": 13 * 14 / 45, "most": 13.5, "ari": 0.313}, abs=5e-4)
    assert rising(column(shown, "ari")) and shown[-2]["ari"] < 0 and shown[3]["ari"] == 1


def test_more_random_clusters_raise_nmi_and_the_rand_index_but_not_ari():
    shown = numbers("ari", 3)
    assert all(rising([shown[count][key] for count in (2, 10, 100)]) for key in ("nmi", "rand"))
    assert max(map(abs, column(shown, "ari"))) < 0.025


def test_on_many_rows_nmi_is_near_0_too_and_the_caption_allows_for_that():
    scene = ari.at_random(np.full(10, 100_000)).scene(100)
    # By chance, MI is about (classes − 1)(clusters − 1) / (2 × rows).
    assert scene.numbers["nmi"] == approx(9 * 99 / 2e6 / (math.log(1000) / 2), rel=0.2)
    assert "Only" not in scene.pictures[0].caption


def test_changing_words_lowers_bleu():
    scores = column(numbers("bleu-rouge"), "bleu")
    assert scores[:2] == approx([1, (9 / 10 * 7 / 9 * 6 / 8 * 5 / 7) ** 0.25]) and rising(scores[::-1])


def test_a_repeated_word_is_clipped():
    scene = experiment("bleu-rouge", 2).scene(10)
    assert scene.passage.count('class="be-clipped"') == 7 and "7 are clipped" in scene.sentence


def test_a_short_correct_output_loses_only_the_brevity_penalty():
    for kept, shown in numbers("bleu-rouge", 3).items():
        assert shown == approx(dict.fromkeys(("bleu", "brevity_penalty"), math.exp(1 - 10 / kept)))


def test_bleu_prefers_a_broken_meaning_to_a_paraphrase():
    _, swapped, negated, paraphrase = column(numbers("bleu-rouge", 4), "bleu")
    assert min(swapped, negated) > 0.4 > 0.1 > paraphrase


@pytest.mark.parametrize("output", ["", "cat", "the cat sat", "猫坐在垫子上", "<b>the cat</b>"])
def test_a_typed_sentence_gets_its_sentence_bleu_and_stays_text(output):
    scene = bleu_rouge.typed("the cat sat down", output).scene(2)
    assert scene.numbers["bleu"] == approx(
        metrics.bleu_score(["the cat sat down"], [output], effective_order=True)
    )
    assert "<b>" not in scene.passage


def test_perplexity_counts_equally_likely_words():
    assert column(numbers("perplexity"), "perplexity") == approx(list(range(1, 9)))


def test_a_sentence_s_perplexity_is_a_geometric_mean():
    for inverse, shown in numbers("perplexity", 2).items():
        assert shown["perplexity"] == approx((256 * inverse) ** (1 / 6))


@pytest.mark.parametrize(("step", "key"), [(1, "similarity"), (2, "bertscore"), (3, "moverscore")])
def test_embeddings_forgive_a_paraphrase_and_a_negation_even_more(step, key):
    shown = dict(zip(OUTPUTS, numbers("beyond-overlap", step).values(), strict=True))
    assert rising(
        [0.4, *(shown[kind][key] for kind in ("Unrelated", "Paraphrase", "Synonyms", "Negation", "Copy"))]
    )
    assert shown["Opposite"][key] > shown["Synonyms"][key]
    assert shown["Paraphrase"]["rouge_1"] == 0 and shown["Copy"][key] == approx(1)


def test_the_stored_transport_is_the_cheapest():
    assert list(stored()) == list(dict.fromkeys([REFERENCE, *OUTPUTS.values()]))
    for text, shown in zip(OUTPUTS.values(), numbers("beyond-overlap", 3).values(), strict=True):
        sides = [stored()[each].last_layer.astype(float) for each in (REFERENCE, text)]
        a, b = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in sides)
        m, n = len(a), len(b)
        sums = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
        cheapest = linprog(
            np.linalg.norm(a[:, None] - b, axis=2).ravel(), A_eq=sums, b_eq=[1 / m] * m + [1 / n] * n
        )
        assert shown["moverscore"] == approx(1 / (1 + cheapest.fun), abs=1e-4)


def test_intervals_are_wilson_s_and_narrow_with_more_rows():
    shown = numbers("uncertainty")
    for size, each in shown.items():
        span = binomtest(round(each["accuracy"] * size), size).proportion_ci(method="wilson")
        assert each["width"] == approx(span.high - span.low)
    assert shown[20]["margin"] == approx(10 * shown[2000]["margin"])


def test_a_tuned_threshold_flatters_and_most_on_few_rows():
    shown = numbers("uncertainty", 2)
    assert min(column(shown, "optimism")) > 0
    assert rising([shown[size]["optimism"] for size in (2000, 200, 20)])


@pytest.mark.parametrize("key", ["log_loss", "brier"])
def test_the_calibrated_probability_scores_best(key):
    shown = numbers("uncertainty", 3)
    assert min(shown, key=lambda claim: shown[claim][key]) == 0.8


def test_a_test_set_s_bleu_is_not_the_mean_of_its_sentences():
    outputs = [bleu_rouge.REFERENCE, "the cat"]
    one_by_one = np.mean(
        [metrics.bleu_score([bleu_rouge.REFERENCE], [each], effective_order=True) for each in outputs]
    )
    assert one_by_one == approx((1 + math.exp(-4)) / 2)
    assert metrics.bleu_score([bleu_rouge.REFERENCE] * 2, outputs) == approx(math.exp(1 - 20 / 12))


@pytest.mark.parametrize(("number", "bend"), [(1, lambda odds, k: odds**k), (2, lambda odds, k: odds * k)])
def test_bending_the_odds_moves_the_brier_score_and_leaves_auc(number, bend):
    chances = np.repeat(np.arange(1, 10) / 10, 100)
    rain = np.tile(np.arange(100), 9) < (100 * chances).round()
    shown = numbers("calibration", number)
    for value, found in shown.items():
        odds = bend(chances / (1 - chances), value)
        bent = odds / (1 + odds)
        assert found["roc_auc"] == approx(roc_auc_score(rain, bent)) == roc_auc_score(rain, chances)
        assert found["brier"] == approx(brier_score_loss(rain, bent))
    assert min(shown, key=lambda value: shown[value]["brier"]) == 1
    assert shown[1]["ece"] == approx(0, abs=1e-12) and shown[3]["ece"] > 0.1


def test_the_cheapest_threshold_is_where_theory_puts_it_and_no_stop_costs_less():
    for found in numbers("choosing-a-threshold", 2).values():
        assert found["threshold"] == approx(found["in_theory"], abs=0.0201)
    costs = {threshold: found["cost"] for threshold, found in numbers("choosing-a-threshold").items()}
    chances = np.arange(1, 100, 2) / 100
    rows = 100 * np.ceil(20 * (1 - chances) ** 3)
    for threshold, cost in costs.items():
        assert cost == approx(rows @ np.where(chances >= threshold, 1 - chances, 4 * chances))
    assert costs[0.2] == min(costs.values()) < costs[0.5]


def test_a_tuned_threshold_costs_more_on_the_next_sample_on_average_but_not_always():
    shown = numbers("choosing-a-threshold", 3)
    gaps = np.subtract(column(shown, "fresh"), column(shown, "tuned"))
    assert shown[40]["optimism"] == approx(gaps.mean()) and gaps.mean() > 2 * gaps.std() / math.sqrt(40)
    said = experiment("choosing-a-threshold", 3).scene(40).sentence
    assert f"{sum(gaps > 0)} times, and less {sum(gaps < 0)} times" in said


@pytest.mark.parametrize(
    ("name", "number", "value", "said"),
    [
        ("bleu-rouge", 2, 1, "3 times and the reference 3, so none is clipped"),
        ("bleu-rouge", 2, 2, "4 times and the reference 3, so one is clipped"),
        ("bleu-rouge", 3, 10, "no brevity penalty"),
        ("mutual-information", 2, 1, "tells you nothing"),
        ("perplexity", 2, 1, "was certain"),
        ("averages", 1, 0, "No row of “fox” is spoiled"),
    ],
)
def test_a_sentence_still_reads_at_the_end_of_its_slider(name, number, value, said):
    assert said in experiment(name, number).scene(value).sentence
