"""Time `metrics` against scikit-learn and rapidstats: python -m benchmarks.metrics_speed"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import rapidstats.metrics
from sklearn import metrics as sk

import metrics
from benchmarks.timing import print_table, seconds
from metrics import ranking
from metrics.catalogue import for_task
from metrics.probability import Probabilities

ROWS = 1_000_000
CLASSES = 20


def binary_rows(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return 0/1 labels and distinct probabilities."""
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(np.int64)
    return truth, 1 / (1 + np.exp(1 - 1.5 * truth - random.normal(size=rows)))


def class_rows(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=rows)
    return truth, np.where(random.random(rows) < 0.7, truth, random.integers(classes, size=rows))


def everything_from_summaries(truth: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Compute every binary metric and both curves from one sort, as the dashboard does."""
    positive = truth == 1
    ranked = ranking.Ranking.of(positive, scores)
    ranking.roc_points(ranked), ranking.pr_points(ranked)
    summaries = {
        type(summary): summary
        for summary in (ranked, ranked.counts_at(0.5), Probabilities.of(positive, scores))
    }
    return {
        metric.key: read(summaries[kind])
        for metric in for_task("binary")
        for kind, read in metric.reads.items()
        if kind in summaries
    }


def everything_by_name(library: Any, truth: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Compute the binary metrics that scikit-learn has, and both curves, with one call each."""
    flagged = (scores >= 0.5).astype(np.int64)
    library.confusion_matrix(truth, flagged)
    library.roc_curve(truth, scores), library.precision_recall_curve(truth, scores)
    return {
        "accuracy": library.accuracy_score(truth, flagged),
        "balanced_accuracy": library.balanced_accuracy_score(truth, flagged),
        "precision": library.precision_score(truth, flagged),
        "recall": library.recall_score(truth, flagged),
        "f1": library.f1_score(truth, flagged),
        "f1_macro": library.f1_score(truth, flagged, average="macro"),
        "f1_weighted": library.f1_score(truth, flagged, average="weighted"),
        "mcc": library.matthews_corrcoef(truth, flagged),
        "kappa": library.cohen_kappa_score(truth, flagged),
        "roc_auc": library.roc_auc_score(truth, scores),
        "average_precision": library.average_precision_score(truth, scores),
        "log_loss": library.log_loss(truth, scores),
        "brier": library.brier_score_loss(truth, scores),
    }


def compare(name: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any]) -> list[str]:
    """Return one row of the table, after checking that both libraries give the same result."""
    start = time.perf_counter()
    expected = theirs()
    first_run = time.perf_counter() - start
    actual = ours()
    if isinstance(expected, dict):
        actual, expected = [actual[key] for key in expected], list(expected.values())
    np.testing.assert_allclose(actual, expected, rtol=1e-7)
    our_time, their_time = seconds(ours, 7), first_run if first_run > 3 else seconds(theirs, 3)
    speedup = their_time / our_time
    return [
        name,
        f"{our_time * 1e3:,.0f} ms",
        peer,
        f"{their_time * 1e3:,.0f} ms",
        f"{speedup:.1f}x",
    ]


def same_call(name: str, function: str, *args: Any, **keywords: Any) -> list[str]:
    ours, theirs = (partial(getattr(library, function), *args, **keywords) for library in (metrics, sk))
    return compare(name, ours, "scikit-learn", theirs)


def speed_rows() -> list[list[str]]:
    truth, scores = binary_rows(ROWS)
    weights = np.random.default_rng(1).random(ROWS)
    classes = class_rows(ROWS, CLASSES)
    names = np.array([f"class {code}" for code in range(CLASSES)])
    words = [names[codes] for codes in classes]
    texts = {
        "an array of text": words,
        "a list of text": [labels.tolist() for labels in words],
        "a pandas column of text": [pd.Series(labels.tolist()) for labels in words],
    }
    our_auc = partial(metrics.roc_auc_score, truth, scores)
    rapid_auc = partial(rapidstats.metrics.roc_auc, truth, scores)
    summarised = partial(everything_from_summaries, truth, scores)
    our_calls, their_calls = (
        partial(everything_by_name, library, truth, scores) for library in (metrics, sk)
    )
    return [
        same_call("ROC AUC, distinct scores", "roc_auc_score", truth, scores),
        compare("ROC AUC, distinct scores", our_auc, "rapidstats", rapid_auc),
        same_call("ROC AUC, logits", "roc_auc_score", truth, np.log(scores / (1 - scores))),
        same_call("ROC AUC, weighted", "roc_auc_score", truth, scores, sample_weight=weights),
        compare("Every binary metric and both curves, one sort", summarised, "scikit-learn", their_calls),
        compare("The same, with a call for each", our_calls, "scikit-learn", their_calls),
        same_call("Macro F1, 20 classes", "f1_score", *classes, average="macro"),
        *(
            same_call(f"Macro F1, as {kind}", "f1_score", *labels, average="macro")
            for kind, labels in texts.items()
        ),
        same_call("ARI, 20 classes", "adjusted_rand_score", *classes),
        *(same_call(f"ARI, as {kind}", "adjusted_rand_score", *labels) for kind, labels in texts.items()),
        same_call("AMI, 20 classes", "adjusted_mutual_info_score", *classes),
    ]


def footprint(name: str, run: Callable[..., Any], *args: Any) -> list[str]:
    tracemalloc.start()
    start = time.perf_counter()
    run(*args)
    elapsed, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [name, f"{elapsed:.2f} s", f"{peak / 1e6:,.0f} MB"]


def main() -> None:
    print_table([f"{ROWS:,} rows", "Ours", "Peer", "Peer's time", "Speed-up"], speed_rows())
    many, clusters = binary_rows(10 * ROWS), class_rows(10 * ROWS, 100_000)
    print_table(
        [f"{10 * ROWS:,} rows", "Time", "Peak memory beyond the input"],
        [
            footprint("Every binary metric and both curves", everything_from_summaries, *many),
            footprint("ARI, 100,000 clusters", metrics.adjusted_rand_score, *clusters),
            footprint("AMI, 100,000 clusters", metrics.adjusted_mutual_info_score, *clusters),
        ],
    )


if __name__ == "__main__":
    main()
