"""Sample logs from lm-evaluation-harness."""

import json

import pytest

from dashboard.errors import InputError
from tests.intake.tables import read, table_values


def log(*samples):
    return read("\n".join(json.dumps({"doc_id": index} | sample) for index, sample in enumerate(samples)))


def choice(target, scores, **fields):
    """Build a multiple-choice sample. `scores` has the log-likelihood of each choice."""
    return {
        "doc": {"subject": "maths", "answer": str(target)},
        "target": str(target),
        "arguments": {f"gen_args_{n}": {"arg_0": "Q", "arg_1": f" {text}"} for n, text in enumerate(scores)},
        "filtered_resps": [[str(score), "False"] for score in scores.values()],
        **fields,
    }


def answers(table):
    return {name: cells for name, cells in table_values(table).items() if not name.startswith("doc")}


def test_the_prediction_is_the_likeliest_choice():
    table = log(choice(1, {"A": -10.5, "B": -9}, acc=1.0), choice(1, {"A": -1, "B": -2}, acc=0.0))
    assert table_values(table) == {
        "doc_id": [0, 1],
        "doc.subject": ["maths", "maths"],
        "target": ["B", "B"],
        "prediction": ["B", "A"],
    }
    assert [finding.code for finding in table.findings] == ["harness-samples"]


def test_older_logs_have_numbers_and_lists():
    sample = {"target": 0, "arguments": [["Q", " no"], ["Q", " yes"]], "acc": 0.0}
    table = log(sample | {"filtered_resps": [[-2.0, False], [-1.0, True]]})
    assert answers(table) == {"target": ["no"], "prediction": ["yes"]}


def test_acc_norm_is_a_second_prediction():
    table = log(
        choice(1, {"ox": -4, "elephant": -8}, acc=0.0, acc_norm=1.0),
        choice(0, {"red": -1, "tan": -5, "blue": -9}, acc=1.0, acc_norm=1.0),
    )
    assert answers(table) == {"target": [1, 0], "prediction": [0, 0], "prediction_norm": [1, 0]}


def test_acc_decides_whether_a_number_is_an_index_or_a_choice():
    table = log(choice(1, {"1": -1, "0": -2}, acc=1.0), choice(0, {"1": -1, "0": -2}, acc=0.0))
    assert answers(table) == {"target": [1, 0], "prediction": [1, 1]}


def test_choices_that_differ_only_in_their_context():
    sample = {"target": "won.", "arguments": [["Ann", " won."], ["Bo", " won."]]}
    sample["filtered_resps"] = [[-2, False], [-1, False]]
    assert answers(log(sample | {"acc": 1.0}, sample | {"acc": 0.0})) == {
        "target": [1, 0],
        "prediction": [1, 1],
    }


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (choice(0, {"A": -1, "B": -2}, acc=0.73), "agrees with 'acc'"),
        (choice([0, 1], {"A": -1, "B": -2}, acc=1.0), "several correct choices"),
        (choice("word", {"word": -1}, acc=1), "has no prediction"),
        (
            {"target": "a b", "filtered_resps": ["-12.5"], "word_perplexity": [-12.5, 2]},
            "has no prediction",
        ),
    ],
)
def test_a_log_without_one_answer_for_each_sample_is_rejected(sample, cause):
    with pytest.raises(InputError, match=cause):
        log(sample)


def test_each_filter_of_a_generation_task_is_a_column():
    def sample(doc_id, name, response):
        target = f"Add them.\n#### {doc_id + 7}"
        return {"doc_id": doc_id, "target": target, "filter": name, "filtered_resps": [response]}

    table = log(
        sample(0, "strict", "7"), sample(1, "strict", "9"), sample(0, "loose", "6"), sample(1, "loose", "8")
    )
    assert answers(table) == {"target": [7, 8], "prediction strict": [7, 9], "prediction loose": [6, 8]}


@pytest.mark.parametrize(("response", "warnings"), [(" Paris", []), ("paris", ["harness-scoring"])])
def test_a_more_lenient_exact_match_is_reported(response, warnings):
    table = log({"target": "Paris", "filtered_resps": [response], "exact_match": 1.0})
    assert [finding.code for finding in table.findings_at("warning")] == warnings
