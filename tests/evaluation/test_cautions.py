import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.settings import Settings, Threshold
from dashboard.tasks.registry import evaluate
from tests.intake import synthetic
from tests.intake.synthetic import loaded

PETS = synthetic.PETS[synthetic.k]
BASELINE = "no-better-than-a-guess"
ORDINARY = [
    {"label": synthetic.y, "score": synthetic.p},
    {"label": PETS, **synthetic.per_class("p_{}", synthetic.PETS, synthetic.probs)},
    {
        "labels": synthetic.joined(synthetic.tag_truth, "|"),
        **synthetic.per_class("p_{}", synthetic.TAGS, synthetic.tag_scores),
    },
    {"actual": synthetic.price, "predicted": synthetic.price_pred},
    {"label": PETS, "cluster": synthetic.groups},
    {"reference": synthetic.sentences, "output": synthetic.rewritten},
]


def cautions(columns, settings=None, **roles):
    return evaluate(loaded(columns, **roles), settings or Settings()).findings_on("cautions")


def caution_text(columns, settings=None, **roles):
    return " ".join(finding.text for finding in cautions(columns, settings, **roles))


def codes(columns, settings=None, **roles):
    return [finding.code for finding in cautions(columns, settings, **roles)]


@pytest.mark.parametrize("columns", ORDINARY)
def test_an_ordinary_model_gets_no_warning(columns):
    assert caution_text(columns) == ""


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"label": synthetic.y, "score": (synthetic.y + synthetic.noise) / 2}, "binary"),
        ({"label": synthetic.y, "predicted": synthetic.y}, "binary"),
        ({"label": PETS, "predicted": PETS}, "multiclass"),
        (
            {
                "labels": synthetic.joined(synthetic.tag_truth, "|"),
                "predicted": synthetic.joined(synthetic.tag_truth, "|"),
            },
            "multilabel",
        ),
        ({"actual": synthetic.price, "predicted": synthetic.price + synthetic.noise / 10}, "regression"),
        ({"label": PETS, "cluster": synthetic.k}, "clustering"),
        ({"reference": synthetic.sentences, "output": synthetic.sentences}, "text"),
    ],
)
def test_a_perfect_score_is_suspect_in_every_task(columns, task):
    assert "too-good" in codes(columns, task=task)


def finding_with(code, columns, settings=None, **roles):
    return next((finding for finding in cautions(columns, settings, **roles) if finding.code == code), None)


def test_accuracy_at_the_majority_baseline_gets_a_warning_while_it_is_shown():
    columns, share = ORDINARY[0], f"{1 - synthetic.y.mean():.3f}"
    expected = f"({share}) does not exceed that of always predicting '0', the majority class ({share})"
    assert expected in caution_text(columns, Settings(threshold=1.0))
    assert caution_text(columns, Settings(threshold=1.0, metrics=("recall",))) == ""


@pytest.mark.parametrize("rule", ["cost:1,1000", "recall:1", "top:95%"])
def test_the_accuracy_warning_is_dropped_when_a_rule_chose_the_threshold(rule):
    columns = ORDINARY[0]
    evaluation = evaluate(loaded(columns), Settings(threshold=rule))
    threshold, model = evaluation.threshold, evaluation.model.name
    assert sk.accuracy_score(synthetic.y, synthetic.p >= threshold) < 1 - synthetic.y.mean()

    saved = Settings(thresholds=(Threshold(model, None, threshold, rule),))
    assert BASELINE not in codes(columns, Settings(threshold=rule))
    assert BASELINE not in codes(columns, saved)
    assert BASELINE in codes(columns, Settings(threshold=threshold))
    assert BASELINE in codes(columns, saved.with_threshold(model, None, threshold))


def test_a_rule_that_sets_no_threshold_keeps_the_accuracy_warning():
    rule = Settings(threshold="f1")
    assert BASELINE in codes({"label": synthetic.y, "predicted": 0 * synthetic.y}, rule)
    shuffled_scores = synthetic.per_class("p_{}", synthetic.PETS, synthetic.probs[:, [1, 2, 0]])
    assert BASELINE in codes({"label": PETS, **shuffled_scores}, rule)


def test_the_hamming_loss_warning_is_dropped_when_a_rule_chose_the_thresholds():
    columns = ORDINARY[2]
    assert BASELINE in codes(columns, Settings(threshold=0.01))
    evaluation = evaluate(loaded(columns), Settings(threshold="top:99%"))
    assert evaluation.value("hamming_loss") > synthetic.tag_truth.mean()
    assert BASELINE not in codes(columns, evaluation.settings)
    saved = tuple(Threshold(evaluation.model.name, tag, 0.01, "recall:1") for tag in synthetic.TAGS)
    assert BASELINE not in codes(columns, Settings(thresholds=saved))


def low_recall_finding(*true_positives):
    """Return the finding for classes a, b, ... of 100 rows each, beside a class z that is always correct."""
    names = "abcde"[: len(true_positives)]
    truth = np.repeat([*names, "z"], 100)
    predicted = truth.copy()
    for name, correct in zip(names, true_positives, strict=True):
        predicted[np.flatnonzero(truth == name)[correct:]] = "z"
    return finding_with("failing-class", {"label": truth, "predicted": predicted}, task="multiclass")


def test_recall_below_half_is_a_neutral_note():
    finding = low_recall_finding(40, 90)
    assert (finding.level, finding.text) == ("info", "Recall is 40% for 'a' (40 of 100).")
    assert low_recall_finding(49, 90).level == "info"
    assert low_recall_finding(50, 90) is None


def test_recall_below_a_quarter_of_the_overall_recall_is_a_warning():
    # With x true positives, overall recall is (x + 200) / 300, and x / 100 is a quarter of it at x = 18.2.
    assert low_recall_finding(19, 100).level == "info"
    finding = low_recall_finding(18, 100)
    assert (finding.level, finding.text) == (
        "warning",
        "Recall is 18% for 'a' (18 of 100). Micro-averaged recall is 73%.",
    )


def test_only_the_three_lowest_recalls_are_listed():
    assert low_recall_finding(45, 30, 40, 35).text == (
        "Recall is below 50% for 4 classes. The lowest values are 30% for 'b' (30 of 100), "
        "35% for 'd' (35 of 100) and 40% for 'c' (40 of 100)."
    )


def test_few_positives_are_counted_in_rows_not_in_weight():
    columns = {"label": [1, 1, 0, 0], "predicted": [1, 0, 0, 1], "n": [15, 5, 900, 1]}
    assert "only 20 positives" in caution_text(columns, count="n")
    assert "only 2 positives" in caution_text(columns, weight="n")
    assert caution_text({**columns, "n": [150, 50, 900, 1]}, count="n") == ""


def test_a_rare_class_among_many_is_named():
    label = np.where(np.arange(synthetic.SIZE) < 3, "yak", PETS)
    assert "only 3 rows of 'yak'" in caution_text(
        {"label": label, "predicted": synthetic.PETS[synthetic.top]}
    )


@pytest.mark.parametrize(("distinct", "level"), [(2, "warning"), (3, "info"), (10, "info"), (11, None)])
def test_few_distinct_scores_are_a_warning_only_if_they_look_like_labels(distinct, level):
    scores = np.resize(np.linspace(0.05, 0.95, distinct), synthetic.SIZE)
    finding = finding_with("few-values", {"label": synthetic.y, "score": scores})
    assert (finding and finding.level) == level
    assert not finding or f"only {distinct} distinct values" in finding.text


def test_few_distinct_regression_predictions_are_a_note():
    columns = {"actual": synthetic.price, "predicted": np.where(synthetic.price_pred > 100, 115.5, 84.5)}
    assert finding_with("few-values", columns, task="regression").level == "info"


def test_a_constant_score_gets_a_warning():
    assert finding_with(
        "constant-output", {"label": synthetic.y, "score": np.full(synthetic.SIZE, 0.3)}
    ).is_warning


def test_a_single_true_class_gets_no_extra_caution():
    assert caution_text({"label": [1] * 60, "predicted": [1] * 60}, task="binary") == ""
