"""Findings about a clustering."""

from collections.abc import Iterator

from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import few_rows, has_multiple_classes, suspiciously_good
from dashboard.findings import Finding
from dashboard.tasks.clustering.noise import noise_findings
from metrics import clustering
from metrics.contingency import Contingency


def result_findings(evaluation: Evaluation) -> Iterator[Finding]:
    table = evaluation.summary(Contingency)
    classes, clusters = clustering.group_counts(table)
    yield from noise_findings(evaluation)
    if clusters == 1 or classes == 1:
        single = "cluster" if clusters == 1 else "true class"
        text = (
            f"There is only one {single}, so the metrics are set by convention and do not measure the model."
        )
        yield Finding.warning("one-group", text)
    elif clusters == table.total:
        text = "Every row is in its own cluster, so purity and homogeneity are trivially 1."
        yield Finding.warning("all-singletons", text).with_lay_text(
            "Every group has just one member, so the groups only appear to be perfect."
        )
    if clustering.pairs(table) is None:
        text = "ARI, AMI and the Rand index are undefined, because some sample weights are not integers."
        yield Finding.note("fractional-weights", text)


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    if has_multiple_classes(evaluation):
        yield from suspiciously_good(evaluation, "nmi")
    yield from few_rows(evaluation)
