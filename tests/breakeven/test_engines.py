"""Tables that DuckDB and Polars count, against scikit-learn and brute force on the rows themselves."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import breakeven
from breakeven import counting
from dashboard.display.thresholds import round_stops, stop_values
from dashboard.intake import limits

ROWS = 120_000
RANDOM = np.random.default_rng(1)
STEPS = np.arange(1001) / 1000


def made():
    label = (RANDOM.random(ROWS) < 0.05).astype(int)
    score, other = (1 / (1 + np.exp(4 - 3 * label - 2 * RANDOM.normal(size=ROWS))) for _ in range(2))
    score[:3003] = np.concatenate([STEPS, np.nextafter(STEPS, 0), np.nextafter(STEPS, 1)])
    kind = RANDOM.integers(0, 6, ROWS)
    return pd.DataFrame(
        {
            "label": label,
            "score": score,
            "other": other,
            "plan": RANDOM.choice(["a", "b", "c"], ROWS),
            "amount": RANDOM.gamma(2, 50, ROWS),
            "day": np.datetime64("2025-01-01", "us") + RANDOM.integers(0, 200 * 86400, ROWS).astype("m8[s]"),
            "kind": kind,
            "answer": np.where(RANDOM.random(ROWS) < 0.7, kind, RANDOM.integers(0, 6, ROWS)),
        }
    )


FRAME = made()
NAMED = {"truth": "label", "score": "score"}


@pytest.fixture(params=["duckdb", "polars"])
def engine(request):
    def table(frame):
        rows = pa.Table.from_pandas(frame, preserve_index=False)
        return duckdb.connect().from_arrow(rows) if request.param == "duckdb" else pl.from_arrow(rows).lazy()

    return table


def model_of(result):
    return next(iter(result.to_dict()["models"].values()))


def assert_counts(scored, truth, flagged):
    assert [scored["metrics"][key] for key in ("tn", "fp", "fn", "tp")] == [
        *sk.confusion_matrix(truth, flagged, labels=[0, 1]).ravel()
    ]


def assert_areas(scored, truth, scores):
    for key, reference in {
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
    }.items():
        assert abs(scored["metrics"][key] - reference(truth, scores)) <= scored["largest_error"][key] + 1e-12


def test_counts_and_losses_are_exact_and_areas_are_within_their_stated_error(engine):
    result = breakeven.evaluate(engine(FRAME), **NAMED, threshold=0.123456789)
    scored, (truth, scores) = model_of(result), (FRAME.label, FRAME.score)
    assert result.to_dict()["rows"] == ROWS
    assert len(result._loaded) < ROWS / 5
    assert_counts(scored, truth, scores >= 0.123456789)
    assert_areas(scored, truth, scores)
    assert scored["largest_error"]["roc_auc"] < 1e-3
    assert scored["metrics"]["log_loss"] == pytest.approx(sk.log_loss(truth, scores), rel=1e-10)
    assert scored["metrics"]["brier"] == pytest.approx(sk.brier_score_loss(truth, scores), rel=1e-10)
    gaps = (truth - scores).groupby(np.searchsorted(np.arange(1, 10) / 10, scores)).sum()
    assert scored["metrics"]["ece"] == pytest.approx(gaps.abs().sum() / ROWS, rel=1e-10)
    assert "grouped-scores" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    "scores",
    [FRAME.score, FRAME.score * 1e9 - 3e8, np.log(FRAME.other), FRAME.score / 1e6 + 0.5],
    ids=["probabilities", "large", "negative", "narrow"],
)
def test_the_counts_at_every_stop_of_a_slider_are_those_of_the_rows(engine, scores):
    ranking = breakeven.evaluate(engine(FRAME.assign(score=scores)), **NAMED)._evaluation.ranking
    stops = np.array([*ranking.thresholds, *stop_values(ranking), *round_stops(ranking)])
    for side, key in ((1, "tp"), (0, "fp")):
        own = np.sort(scores[FRAME.label == side])
        found = [getattr(ranking.counts_at(stop), key) for stop in stops]
        assert found == (len(own) - np.searchsorted(own, stops)).tolist()
    assert len(ranking.thresholds) > 1000


@pytest.mark.parametrize("rule", ["bep", "f1", "recall:0.8", "cost:1,20"])
def test_a_rules_threshold_gives_its_counts_on_the_rows(engine, rule):
    result = breakeven.evaluate(engine(FRAME), **NAMED, threshold=rule)
    assert_counts(model_of(result), FRAME.label, FRAME.score >= result.threshold)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"score": 1 - FRAME.other}, {"score": "score", "flip": "score"}),
        ({"p0": 1 - FRAME.other}, {"score": "p0", "positive": 1}),
        ({"p0": 1 - FRAME.other, "p1": FRAME.other}, {"score": ["p0", "p1"]}),
    ],
    ids=["flipped", "the other class's", "both classes'"],
)
def test_scores_that_are_read_upside_down(engine, columns, options):
    result = breakeven.evaluate(engine(FRAME.assign(**columns)), truth="label", threshold=0.31415, **options)
    assert_counts(model_of(result), FRAME.label, FRAME.other >= 0.31415)
    assert_areas(model_of(result), FRAME.label, FRAME.other)
    assert model_of(result)["metrics"]["log_loss"] == pytest.approx(sk.log_loss(FRAME.label, FRAME.other))


def test_few_distinct_scores_lose_nothing_and_a_float32_is_its_decimal(engine):
    scores = FRAME.other.round(2)
    result = breakeven.evaluate(engine(FRAME.assign(score=scores.astype("float32"))), **NAMED, threshold=0.9)
    assert_counts(model_of(result), FRAME.label, scores >= 0.9)
    assert model_of(result)["metrics"]["roc_auc"] == pytest.approx(
        sk.roc_auc_score(FRAME.label, scores), abs=1e-12
    )
    assert "largest_error" not in model_of(result)


def test_gaps_are_counted_in_rows_and_infinite_scores_rank_at_the_ends(engine):
    frame = FRAME.assign(label=FRAME.label.astype("Int64"), score=np.log(FRAME.other))
    frame.loc[:99, "label"], frame.loc[100:129, "score"] = None, np.nan
    frame.loc[130:139, "score"], frame.loc[140:144, "score"] = np.inf, -np.inf
    result, kept = breakeven.evaluate(engine(frame), **NAMED, threshold=-1.5), frame[130:]
    assert (result.to_dict()["rows"], result.to_dict()["dropped_rows"]) == (ROWS - 130, 130)
    assert_counts(model_of(result), kept.label.astype(int), kept.score >= -1.5)
    assert_areas(model_of(result), kept.label.astype(int), kept.score.clip(-99, 99))
    texts = " ".join(finding.text for finding in result.findings)
    assert f"Excluded 100 of {ROWS:,} rows with no" in texts
    assert "'score' has infinite scores (15 in total)" in texts


def test_filters_groups_and_tuning_rows(engine):
    result = breakeven.evaluate(
        engine(FRAME),
        **NAMED,
        where=["amount=20..150.5", "day=..2025-05-31"],
        tune_on="plan=c",
        threshold="top:500",
        by="plan",
    )
    kept = FRAME[FRAME.amount.between(20, 150.5) & (FRAME.day < "2025-06-01") & (FRAME.plan != "c")]
    scored = model_of(result)
    assert_counts(scored, kept.label, kept.score >= result.threshold)
    assert scored["tuned_on"]["rows"] == (FRAME.plan == "c").sum()
    for name, rows in kept.groupby("plan"):
        assert scored["groups"]["plan"][name]["rows"] == len(rows)
        assert_counts(scored["groups"]["plan"][name], rows.label, rows.score >= result.threshold)
        assert_areas(scored["groups"]["plan"][name], rows.label, rows.score)


def test_numbers_and_dates_are_grouped_in_ranges_that_hold_what_they_say(engine):
    groups = model_of(breakeven.evaluate(engine(FRAME), **NAMED, by=["amount", "day"]))["groups"]
    months = FRAME.day.dt.strftime("%Y-%m").value_counts().to_dict()
    assert {name: group["rows"] for name, group in groups["day"].items()} == months
    assert len(groups["amount"]) == 5
    for name, group in groups["amount"].items():
        low, _, high = name.removesuffix(" and up").partition(" to under ")
        assert group["rows"] == FRAME.amount.between(float(low), float(high or "inf"), "left").sum()


def test_two_models_are_compared_on_the_same_rows(engine):
    options = {"truth": "label", "score": ["score", "other"], "metric": "recall", "intervals": True}
    (found,), (whole,) = (
        breakeven.evaluate(table, **options).to_dict()["comparisons"] for table in (engine(FRAME), FRAME)
    )
    assert found == pytest.approx(whole)


def test_the_threshold_behind_predicted_labels_is_found(engine):
    frame = FRAME.assign(flag=(FRAME.other >= 0.3721489).astype(int))
    result = breakeven.evaluate(engine(frame), truth="label", score="other", predicted="flag")
    assert_counts(model_of(result), frame.label, frame.flag)
    assert ((frame.other >= result.threshold) == frame.flag).all()


def test_the_columns_are_found_though_the_first_rows_lack_a_class(engine):
    frame = FRAME[["kind", "answer"]].set_axis(["y_true", "y_pred"], axis=1).sort_values("y_true")
    result = breakeven.evaluate(engine(frame))
    assert (result.task, len(result._loaded)) == ("multiclass", 36)
    expected = sk.f1_score(FRAME.kind, FRAME.answer, average="macro")
    assert model_of(result)["metrics"]["f1_macro"] == pytest.approx(expected)


def test_clusters_and_weights(engine):
    clusters = breakeven.evaluate(engine(FRAME), truth="plan", predicted="kind", task="clustering")
    assert model_of(clusters)["metrics"]["ami"] == pytest.approx(
        sk.adjusted_mutual_info_score(FRAME.plan, FRAME.kind), abs=1e-10
    )
    weighted = model_of(breakeven.evaluate(engine(FRAME), **NAMED, weight="kind"))["metrics"]
    assert weighted["f1"] == pytest.approx(
        sk.f1_score(FRAME.label, FRAME.score >= 0.5, sample_weight=FRAME.kind)
    )


def test_another_task_is_fetched_up_to_the_limit_and_refused_past_it(engine, monkeypatch):
    options = {"truth": "amount", "predicted": "other"}
    found = model_of(breakeven.evaluate(engine(FRAME), **options))["metrics"]["mae"]
    assert found == pytest.approx(sk.mean_absolute_error(FRAME.amount, FRAME.other))
    monkeypatch.setattr(limits, "MAX_ROWS", ROWS - 1)
    with pytest.raises(
        ValueError, match=r"120,000 rows.*The engine cannot aggregate continuous.*Filter or sample"
    ):
        breakeven.evaluate(engine(FRAME), **options)


def test_with_too_many_lines_the_stops_are_coarser_and_the_error_says_so(engine, monkeypatch):
    monkeypatch.setattr(counting, "MAX_LINES", 3000)
    result = breakeven.evaluate(engine(FRAME), **NAMED, threshold=0.2345)
    assert len(result._loaded) <= 3000
    assert_counts(model_of(result), FRAME.label, FRAME.score >= 0.2345)
    assert_areas(model_of(result), FRAME.label, FRAME.score)


def test_a_report_says_that_the_scores_were_grouped(engine, tmp_path):
    page = breakeven.evaluate(engine(FRAME), **NAMED, by="plan").save_report(tmp_path / "r.html")
    assert "for ROC AUC" in page.read_text(encoding="utf-8")


def test_ranges_suit_the_filter_on_their_column(engine):
    groups = model_of(breakeven.evaluate(engine(FRAME), **NAMED, where="amount=30..40", by="amount"))[
        "groups"
    ]
    assert len(groups["amount"]) == 5
    assert sum(group["rows"] for group in groups["amount"].values()) == FRAME.amount.between(30, 40).sum()


def test_a_bad_cell_is_not_given_the_number_of_a_line_of_counts(engine):
    with pytest.raises(ValueError, match=r"has a negative weight \('-1'\)"):
        breakeven.evaluate(engine(FRAME.assign(kind=FRAME.kind - 1)), **NAMED, weight="kind")
