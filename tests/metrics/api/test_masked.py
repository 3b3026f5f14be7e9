"""No public function reads the data under a mask."""

import inspect
import math

import numpy as np
import pyarrow as pa
import pytest

import metrics
from metrics import text

pytestmark = pytest.mark.filterwarnings("ignore:Warning. converting a masked element")

LABELS, MASK = [0, 1, 1, 0], [False, False, True, False]
REFUSAL = "masked|missing"
REQUIRED = {
    "fbeta_score": {"beta": 2},
    "choose_threshold": {"rule": "f1"},
    "net_benefit": {"threshold": 0.5},
}
OF_ROWS = [
    name
    for name in metrics.__all__
    if inspect.isfunction(function := getattr(metrics, name))
    and next(iter(inspect.signature(function).parameters)) in ("y_true", "y1", "labels_true")
]


@pytest.mark.parametrize("container", [np.ma.array, list, lambda values: list(values[:, None])])
def test_every_function_refuses_a_masked_truth_prediction_or_weight(container):
    assert len(OF_ROWS) > 50
    hidden = container(np.ma.array(LABELS, mask=MASK))
    for name in OF_ROWS:
        function, keywords = getattr(metrics, name), REQUIRED.get(name, {})
        calls = [((hidden, LABELS), {}), ((LABELS, hidden), {})]
        if "sample_weight" in inspect.signature(function).parameters:
            calls.append(((LABELS, LABELS), {"sample_weight": hidden}))
        for arguments, weight in calls:
            with pytest.raises(ValueError, match=REFUSAL):
                function(*arguments, **keywords, **weight)


@pytest.mark.parametrize(
    "labels",
    [
        list(np.ma.array([*"abba"], mask=MASK)),
        list(np.ma.array([*"abba"], mask=[True, False, False, False])),
        np.ma.array([(1, 2)] * 4, dtype="i8,i8", mask=[(False, hidden) for hidden in MASK]),
        pa.chunked_array([pa.array(["a", "b", None, "a"]).dictionary_encode()]),
    ],
    ids=["text", "first text", "structured", "null in an Arrow dictionary"],
)
def test_hidden_labels_of_any_type_are_refused(labels):
    for function in (metrics.accuracy_score, metrics.rand_score):
        with pytest.raises(ValueError, match=REFUSAL):
            function(labels, [*"abba"])


def test_a_mask_that_hides_nothing_is_accepted():
    assert metrics.mean_absolute_error(np.ma.array([1, 2], mask=False), list(np.ma.array([[2], [5]]))) == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda hidden: text.bleu_score(["a"] * 4, ["a"] * 4, sample_weight=hidden),
        lambda hidden: text.rouge_score(["a"] * 4, hidden.astype(str)),
        lambda hidden: text.perplexity_from_loss(hidden, [1] * 4),
        lambda hidden: text.perplexity_from_loss([0] * 4, hidden),
        lambda hidden: text.embedding_similarity([hidden], [[1] * 4]),
        lambda hidden: text.bertscore(np.eye(4), np.eye(4), reference_weight=hidden),
    ],
)
def test_text_metrics_refuse_masked_values(call):
    with pytest.raises(ValueError, match=REFUSAL):
        call(np.ma.array(LABELS, mask=MASK))


def test_masked_padding_is_not_among_the_tokens():
    padded = np.ma.masked_equal([[-1, -2, -100], [-3, -100, -100]], -100)
    assert text.perplexity(padded) == pytest.approx(math.exp(2))
