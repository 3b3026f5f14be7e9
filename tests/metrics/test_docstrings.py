"""Every public function has a complete numpydoc docstring, and its example runs."""

import doctest
import inspect
import re

import numpy as np
import pytest

import metrics
from metrics import catalogue, counts, ranking, rules, text, uncertainty

EXPORTED = [getattr(metrics, name) for name in metrics.__all__]
SHOWN_IN_THE_DOCS = [
    catalogue.for_task,
    catalogue.search,
    counts.recall,
    ranking.roc_auc,
    rules.choose,
    rules.parse_rule,
    text.bleu_counts,
    uncertainty.delong_interval,
    uncertainty.delong_test,
    uncertainty.wilson,
]
PUBLIC_FUNCTIONS = [*filter(inspect.isfunction, EXPORTED), *SHOWN_IN_THE_DOCS]

for_every_function = pytest.mark.parametrize(
    "function", PUBLIC_FUNCTIONS, ids=lambda function: function.__name__
)


def summary_and_sections(function):
    summary, *parts = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(function), flags=re.MULTILINE)
    return summary, dict(zip(parts[::2], parts[1::2], strict=True))


@for_every_function
def test_docstring_has_a_summary_and_every_section(function):
    summary, sections = summary_and_sections(function)
    assert summary.splitlines()[0].endswith(".")
    assert list(sections) == ["Parameters", "Returns", "Examples"]
    assert re.match(r"\S.*\n    \S", sections["Returns"])
    assert f"{function.__name__}(" in sections["Examples"]


@for_every_function
def test_docstring_describes_every_parameter_in_order(function):
    _, sections = summary_and_sections(function)
    described = dict(re.findall(r"^(\w+) : (.+)\n    \S", sections["Parameters"], flags=re.MULTILINE))
    parameters = inspect.signature(function).parameters
    assert list(described) == list(parameters)
    for name, parameter in parameters.items():
        default = "" if parameter.default is parameter.empty else repr(parameter.default).replace("'", '"')
        assert described[name].partition(", default=")[2] == default


@for_every_function
@pytest.mark.parametrize("legacy", [False, "1.21"], ids=["installed numpy", "numpy 1 printing"])
def test_docstring_example_runs(function, legacy):
    if function is metrics.moverscore:
        pytest.importorskip("ot")
    # The examples start with no names, so that they also run when pasted into a new session.
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {}, function.__name__, None, 0)
    with np.printoptions(legacy=legacy):
        result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted
    assert not result.failed
