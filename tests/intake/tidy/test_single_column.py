"""The only column of a headerless file."""

import pytest

from dashboard.command.job import Job
from dashboard.intake.reading import File
from dashboard.settings import Roles, Settings
from tests.intake.tables import read

TRUTH = File("data.csv", b"id,label\n11,1\n12,0\n13,1\n14,0\n")
FIRST = File("prob_a.csv", b"0.9\n0.2\n0.7\n0.4\n")
SECOND = File("prob_b.csv", b"0.6\n0.1\n0.3\n0.5\n")


@pytest.mark.parametrize(
    ("file", "name"),
    [("y_pred.csv", "y_pred"), ("test.ref", "test.ref"), ("dev.out.txt", "dev.out"), ("2.csv", "1")],
)
def test_it_is_named_after_the_file(file, name):
    assert [*read("1\n0\n1\n", file).columns] == [name]


def test_saved_settings_can_call_it_by_number():
    job = Job({}, Settings(roles=Roles(truth=("label",), scores=("1", "1 (prob_b)")), model="1 (prob_b)"))
    evaluation = job.evaluate(job.load([TRUTH, FIRST, SECOND]))
    assert evaluation.predictions.roles.scores == ("prob_a", "prob_b")
    assert evaluation.value("roc_auc") == 0.75


def test_a_flag_means_that_column_in_each_file():
    job = Job({"--score": ["1"]}, Settings(roles=Roles(truth=("label",), scores=("1",))))
    assert job.load([TRUTH, FIRST, SECOND]).roles.scores == ("prob_a", "prob_b")


@pytest.mark.parametrize(("names", "truth"), [(("a", "b"), "a"), (("y_pred", "y_true"), "y_true")])
def test_the_first_file_is_the_truth_unless_the_names_say_otherwise(names, truth):
    files = [File(f"{names[0]}.csv", b"1\n0\n1\n0\n"), File(f"{names[1]}.csv", b"1\n0\n1\n1\n")]
    assert Job({}, Settings()).load(files).roles.truth == (truth,)
