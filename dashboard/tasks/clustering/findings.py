"""What must be said about a clustering's scores."""

from collections.abc import Iterator

from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import few_rows, is_varied, too_good
from dashboard.findings import Finding
from dashboard.tasks.clustering.noise import noise_findings
from metrics import clustering
from metrics.contingency import Contingency


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    table = evaluation.summary(Contingency)
    classes, clusters = clustering.group_counts(table)
    yield from noise_findings(evaluation)
    if clusters == 1 or classes == 1:
        single = "cluster" if clusters == 1 else "true class"
        text = f"There is only one {single}, so each score is a convention and says nothing about the model."
        yield Finding.warning("one-group", text)
    elif clusters == table.total:
        text = "Every row is a cluster of its own, so purity and homogeneity are 1 whatever the model knows."
        yield Finding.warning("all-singletons", text)
    if clustering.pairs(table) is None:
        text = "Some weights are fractions. ARI, AMI and the Rand index count whole rows."
        yield Finding.note("fractional-weights", text)


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    if is_varied(evaluation):
        yield from too_good(evaluation, "nmi")
    yield from few_rows(evaluation)
