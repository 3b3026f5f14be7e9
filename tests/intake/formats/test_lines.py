"""Plain text with one sentence per line."""

import pytest

from dashboard.errors import InputError
from dashboard.intake import AmbiguousRolesError, load
from dashboard.intake.reading import File, read_files
from dashboard.settings import Reading
from tests.intake.tables import read

LINES = {
    "prose": [
        "# The true label, predicted",
        "",
        '"Go," she said, "now."',
        "Total",
        "It rained all day.",
        "--",
    ],
    "one comma each": ["Well, it rained all day.", "No, the shop is shut.", "Later, we walked home."],
    "equal lengths": ["the cat sat down here", "a dog ran off again", "my bird flew far away"],
    "chinese": ["今天下雨，我们没有出门。", "他说，明天会更好。", "", "如果有空，请给我打电话。"],
    "code": ["def f(a, b):\treturn a + b", "x = [1, 2, 3]", "if x:\t\tprint(x);\ty = 1", "int n = 0;"],
    "fence": ["Run it like this:", "```", "make all the targets", "```", "Then read the log."],
    "line separators": ["One line\u2028that goes on.", "Another one\x0c is here.", "The last is here."],
}


def texts(table):
    return {name: column.texts().tolist() for name, column in table.columns.items()}


def pair(reference, output):
    return texts(
        read_files([File("test.ref", reference.encode()), File("out.txt", output.encode())], Reading())
    )


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", LINES)
def test_every_line_is_a_row_as_it_was_written(kind, end):
    assert texts(read(end.join(LINES[kind]) + end, "dev.hyp.en")) == {"dev.hyp.en": LINES[kind]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("reference, output\nthe cat sat down, a cat sat down\nit rained all day, it rained a lot\n", 2),
        ("the cat sat down\ta cat sat down\nit rained all day\tit rained a lot\n", 2),
        ("what a fine film, pos, pos\nnot worth the time, neg, pos\ndull from the start, neg, neg\n", 3),
        ("a 1 0.9\nb 0 0.2\nc 1 0.7\n", 3),
    ],
)
def test_a_table_with_words_in_it_is_still_a_table(text, names):
    assert len(read(text, "results.txt").columns) == names


def test_a_column_of_sentences_keeps_its_header():
    assert texts(read("prediction\nit rained all day\nthe cat sat down\n", "a.txt")) == {
        "prediction": ["it rained all day", "the cat sat down"]
    }


def test_short_outputs_beside_sentences_keep_their_empty_lines():
    assert pair("It rained all day.\nThe cat sat down.\nWe walked home.\n", "rain\n\nhome\n")["out"] == [
        "rain",
        "",
        "home",
    ]


@pytest.mark.parametrize(("ending", "last"), [("\n", ""), ("We ran home.\n\n\n", "We ran home.")])
def test_trailing_blank_lines_are_trimmed_to_the_other_files_length(ending, last):
    both = pair("It rained all day.\nWe walked home.\n", "It rained a lot.\n" + ending)
    assert both["out"] == ["It rained a lot.", last]


def test_files_of_different_lengths_are_not_paired():
    with pytest.raises(InputError, match=r"has 2 rows and 'out\.txt' has 1"):
        pair("It rained all day.\nWe walked home.\n", "It rained a lot.\n")


def test_the_user_can_ask_for_lines():
    assert texts(read("a,b\n\nc,d\n", "ref.txt", delimiter="none")) == {"ref": ["a,b", "", "c,d"]}


@pytest.mark.parametrize(("name", "lacks"), [("ref.txt", "predictions"), ("hyp.txt", "truth")])
def test_one_file_waits_for_the_other(name, lacks):
    with pytest.raises(AmbiguousRolesError, match="--with") as raised:
        load(read("\n".join(LINES["one comma each"]), name))
    assert raised.value.missing_role == lacks


@pytest.mark.parametrize("name", ["README", "readme.txt", "notes.md"])
def test_documentation_is_rejected(name):
    with pytest.raises(InputError, match="prose, not a table"):
        read("Dear all, here it is.\nThe model did well this week.\nSee you on Monday at nine.\n", name)
