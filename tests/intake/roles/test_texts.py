"""Reading a text task: references, model outputs and token log-probabilities."""

import numpy as np
import pytest

from dashboard.errors import InputError
from tests.intake.synthetic import finding_texts, loaded, logprobs, rewritten, rewritten2, sentences

A, B, C = "the red door is open", "a cat sleeps all day", "rain fell on the hills"
totals, lengths = np.array([-sum(row) for row in logprobs]), np.array([len(row) for row in logprobs])


@pytest.mark.parametrize(
    "references", [{"ref1": [A, B, C], "ref2": [B, "", " "]}, {"references": [[A, B], [B], [C, ""]]}]
)
def test_row_can_have_several_references_and_blanks_are_ignored(references):
    predictions = loaded({**references, "hypothesis": [A, C, B]})
    assert (predictions.task, predictions.truth.tolist()) == ("text", [(A, B), (B,), (C,)])


def test_empty_output_is_kept_but_a_row_without_a_reference_is_excluded():
    predictions = loaded({"reference": [A, B, None, C], "output": [A, None, C, "None"]})
    assert predictions.models[0].predicted.tolist() == [A, "", "None"]
    assert [excluded.rows.tolist() for excluded in predictions.excluded] == [[2]]


@pytest.mark.parametrize("cells", [logprobs, [str(row) for row in logprobs]])
def test_log_probabilities_need_no_references(cells):
    predictions = loaded({"text": sentences, "token_logprobs": cells})
    assert (predictions.task, set(predictions.truth)) == ("text", {()})
    assert [row.tolist() for row in predictions.models[0].token_logprobs] == logprobs


def test_each_model_gets_its_own_log_probabilities():
    columns = {"reference": sentences, "system_a": rewritten, "system_b": rewritten2}
    first, second = loaded(
        {**columns, "system_b_logprobs": logprobs[::-1], "system_a_logprobs": logprobs}
    ).models
    assert (first.name, second.name) == ("system_a", "system_b")
    assert (first.token_logprobs[0].tolist(), second.token_logprobs[0].tolist()) == (
        logprobs[0],
        logprobs[-1],
    )


@pytest.mark.parametrize(
    ("header", "values", "reported"),
    [
        ("sum_loss", totals, ""),
        ("total_logprob", -totals, ""),
        ("mean_nll", totals / lengths, ""),
        ("loss", totals, "summed loss"),
        ("loss", totals / lengths, "mean loss"),
    ],
)
def test_loss_and_token_count_give_the_summed_loss_of_each_row(header, values, reported):
    predictions = loaded({header: values, "n_tokens": lengths})
    np.testing.assert_allclose(predictions.models[0].token_loss, np.column_stack([totals, lengths]))
    assert reported in finding_texts(predictions) and bool(predictions.findings) == bool(reported)


def test_first_token_without_a_value_is_skipped():
    predictions = loaded({"logprobs": ["[null, -1.5, -2.0]", "[null, -0.5]"]})
    assert [row.tolist() for row in predictions.models[0].token_logprobs] == [[-1.5, -2.0], [-0.5]]


def test_probabilities_are_not_accepted_as_log_probabilities():
    with pytest.raises(InputError, match="above 0 in row 2"):
        loaded({"logprobs": [[-0.1, -0.2], [0.5, 0.25, 0.5]]})


def test_triple_bar_separates_the_references_in_a_cell():
    predictions = loaded(
        {"references": ["a dog runs ||| one dog is running", "a b | c"], "output": ["a dog", "a b c"]}
    )
    assert predictions.truth.tolist() == [("a dog runs", "one dog is running"), ("a b | c",)]


def test_excluded_row_is_not_counted_as_an_empty_output():
    predictions = loaded(
        {"reference": ["the ferry is late", "", "bring a warm coat"], "output": ["the ferry is slow", "", ""]}
    )
    assert "'output' has an empty output in 1 of 2 rows" in predictions.findings[0].text
