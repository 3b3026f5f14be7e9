import csv
import io

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.findings import merge_similar
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.intake.reading import File, read_files
from dashboard.messages import Flag, for_page
from dashboard.settings import Reading
from tests.intake.tables import CLEAN, CSV, ROWS, read, table_values
from tests.reading import read_bytes, read_path

GERMAN = CSV.replace(",", ";").replace(".", ",")
UNTIDY = {
    "tabs": CSV.replace(",", "\t"),
    "aligned with spaces": CSV.replace(",", "    ").replace("no", "  no"),
    "space after the comma": CSV.replace(",", ", ").replace("0.7", '"0.7"'),
    "full-width commas": CSV.replace(",", "，"),
    "decimal commas": GERMAN,
    "sep line": "sep=;\r\n" + GERMAN,
    "old Mac line ends": CSV.replace("\n", "\r"),
    "doubled line ends": CSV.replace("\n", "\r\r\n"),
    "blank lines": "\n\n" + CSV.replace("\n", "\n\n  \n"),
    "title": "Results of run 3\n" + CSV,
    "title with a comma": "Predictions, final\n\n" + CSV,
    "title with a comma over semicolons": "Results, final\n" + GERMAN,
    "padded title": "Results,\n,\n" + CSV,
    "metadata": "Model:,forest\nRows:,6\nDate,2024-01-02\n\n" + CSV,
    "comments": "# made by train.py, seed 3\n" + CSV.replace("yes,0.7", "# second half\nyes,0.7"),
    "header as a comment": "# " + CSV,
    "fence": "Here it is, as asked:\n```csv\n" + CSV + "```\nAnything else, say so.\n",
    "Markdown table": "| label | score |\n|:--|--:|\n"
    + "".join(f"| {r.replace(',', ' | ')} |\n" for r in ROWS.split()),
    "database console": "+-----+-----+\n|label|score|\n+-----+-----+\n"
    + "".join(f"|{row.replace(',', '|')}|\n" for row in ROWS.split())
    + "+-----+-----+\nonly showing top 6 rows\n",
    "ruled": "label,score\n-----,-----\n" + ROWS + "=====,=====\n",
    "units": "label,score\n,(0-1)\n" + ROWS,
    "no units": "label,score\n-,-\n" + ROWS,
    "total": CSV + ",\nTotal,2.635\n",
    "mean": CSV + "Average,0.439\n",
    "unnamed total": CSV + ",2.635\n",
    "subtotals": CSV.replace("yes,0.7", "Subtotal,1.285\nyes,0.7") + "Subtotal,1.35\n",
    "note below": CSV + "\nSource: the test set\n",
    "header again": CSV.replace("yes,0.7", "label,score\nyes,0.7"),
    "stray spaces in the header": "  label , score\u00a0\n" + ROWS,
    "trailing delimiter": CSV.replace("\n", ",\n"),
    "trailing delimiter below the header": "label,score\n" + ROWS.replace("\n", ",\n"),
    "trailing delimiter in the header": "label,score,\n" + ROWS,
    "percent": "label,score\nyes,91%\nno,25%\nno,12.5%\nyes,70%\nno,5%\nyes,60 %\n",
    "names of groups": "Data,\n" + CSV,
    "end-of-file mark": CSV + "\x1a",
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_an_untidy_file_gives_the_clean_table(kind):
    assert table_values(read(UNTIDY[kind])) == CLEAN


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("title", "Results of run 3"),
        ("total", "totals were skipped: 9"),
        ("units", "(0-1)"),
        ("note below", "9"),
    ],
)
def test_skipped_rows_are_reported(kind, expected):
    assert any(expected in finding.text for finding in read(UNTIDY[kind]).findings_at("info"))


def test_notes_that_differ_only_in_source_and_row_number_are_merged():
    files = [File(f"{name}.csv", ("Results\n" + "\n" * gap + CSV).encode()) for gap, name in enumerate("abc")]
    findings = merge_similar(read_files(files, Reading()).findings)
    (note,) = (finding for finding in findings if finding.code == "skipped-rows")
    assert note.text.startswith("In 'a.csv': The table starts in row 2.")
    assert "'b.csv' and 'c.csv'" in note.text


def test_a_clean_file_has_no_notes():
    assert read(CSV).findings == ()


def test_rows_have_the_numbers_that_a_spreadsheet_shows():
    table = read('Title\n\nlabel,score\n"a\nb",0.5\n\nc,0.25\n')
    assert table.row_numbers(np.arange(2)).tolist() == [4, 6]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, None),
        ("1\t0.9\n0\t0.2\n", None),
        ("0,1\n1,1\n0,0\n1,0\n", None),
        ("cat,dog\ndog,dog\ncat,cat\n", None),
        ("true,false\nfalse,false\ntrue,true\n", None),
        ("the cat sat on the mat all day,a cat sat on the mat\nit rained,it poured\n", None),
        ("true,pred\ntrue,false\nfalse,false\n", ["true", "pred"]),
        ("species,guess\ncat,dog\ndog,dog\n", ["species", "guess"]),
        ("0,1\n1,0.9\n0,0.2\n1,0.6\n", ["0", "1"]),
        (",0\n0,cat\n1,dog\n2,cat\n", ["index", "0"]),
        ("label,0,1\n0,0.9,0.1\n1,0.2,0.8\n", ["label", "0", "1"]),
        ("y,3,5\ncat,0.9,0.1\ndog,0.2,0.8\n", ["y", "3", "5"]),
        (",y,p\n0,1,0.9\n1,0,0.2\n", ["index", "y", "p"]),
        ("Unnamed: 0,y,p\n0,1,0.9\n1,0,0.2\n", ["index", "y", "p"]),
        ("y,p,p\n1,0.9,0.8\n0,0.2,0.1\n", ["y", "p", "p (2)"]),
        ('"obs" "pred"\n"1" "a" "b"\n"2" "b" "b"\n"3" "a" "a"\n', ["index", "obs", "pred"]),
        ("obs\tprob\nr1\t1\t0.9\nr2\t0\t0.2\n", ["index", "obs", "prob"]),
        ("# y p\n1.0e+00 9.0e-01\n0.0e+00 2.0e-01\n", ["y", "p"]),
        (
            "y,a,,b,\n,pred,score,pred,score\n1,1,0.9,0,0.4\n0,0,0.2,0,0.1\n",
            ["y", "a pred", "a score", "b pred", "b score"],
        ),
        ("y,y\ntrue,pred\n1,0\n0,0\n1,1\n", ["y true", "y pred"]),
        ("Actual,Predicted\nclass,class\n1,0\n0,0\n1,1\n", ["Actual class", "Predicted class"]),
    ],
)
def test_header_is_detected(text, names):
    table = read(text)
    assert table.has_header == bool(names)
    assert list(table.columns) == (names or ["1", "2"])
    assert names or len(table) == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "actual,guess\nLABEL_0,LABEL_1\nLABEL_2,LABEL_2\nLABEL_3,LABEL_2\nLABEL_2,LABEL_3\n",
        "y_true,y_pred\nclass 1,class 2\nclass 3,class 3\nclass 4,class 4\n",
        "answer,model\nParis,Paris\n7,7\n12,13\n3,3\n5,5\n",
        "source,translation\nes verdad,it is true\nhola,hello\n",
        "y_true,y_pred\nrare,\ncat,dog\ndog,cat\n",
        "tags,pred\n#a,#b\n#b,#b\n#a,#a\n",
        "y_true,y_pred\n1,1\nall,1\n" + "2,2\n" * 20,
    ],
)
def test_an_unusual_row_near_the_top_is_still_data(text):
    table = read(text)
    assert (",".join(table.columns), len(table)) == (text.split("\n")[0], text.count("\n") - 1)


@pytest.mark.parametrize("footer", ["Total,4", "\nAccuracy,0.5"])
def test_summary_row_below_text_columns_is_skipped(footer):
    assert len(read(f"y,p\ncat,dog\ncat,cat\ndog,dog\ndog,cat\n{footer}\n")) == 4


def test_malformed_rows_in_a_large_file_keep_their_numbers():
    rows = '"a\nb",' + "1" * 200 + "\n"
    table = read("y,p\n" + rows * 6000 + "\nx,1,2\n" + rows * 6000)
    assert table.row_numbers([5999, 6000, 11999]).tolist() == [6001, 6004, 12003]
    assert "(1 in total): 6003" in table.findings_at("warning")[0].text


def test_the_user_can_say_whether_there_is_a_header():
    assert table_values(read("0,1\n1,1\n0,0\n", header=True)) == {"0": [1, 0], "1": [1, 0]}
    assert table_values(read("a,b\nc,d\n", header=False)) == {"1": ["a", "c"], "2": ["b", "d"]}


@pytest.mark.parametrize(
    ("text", "field", "option"),
    [
        ("1,pending\n0,0.2\n1,0.9\n0,0.4\n", "header", "--no-header"),
        ("a,b;c\nd,e;f\n", "delimiter", "--delimiter"),
        ("y\tp\n1,234\t2,345\n3,456\t4,567\n", "decimal", "--decimal"),
        ("y;p\n1.234;987\n950;1.020\n", "decimal", "--decimal"),
    ],
)
def test_an_ambiguous_file_raises_a_question_and_each_answer_reads_it(text, field, option):
    with pytest.raises(AmbiguousFileError, match=option) as raised:
        read(text)
    first, second = (table_values(read(text, own=answer.value)) for answer in raised.value.answers)
    assert raised.value.field == field
    assert first != second


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,pending\n0,0.2\n1,0.9\n0,0.4\n", (Flag("--header", True), Flag("--header", False))),
        ("a,b;c\nd,e;f\n", (Flag("--delimiter"),)),
    ],
)
def test_a_question_keeps_its_options_out_of_its_text(text, options):
    with pytest.raises(AmbiguousFileError) as raised:
        read(text)
    assert raised.value.options == options
    assert "--" not in for_page(raised.value.message)


def test_a_question_about_one_of_several_sources_names_the_option_for_that_source():
    files = [File("a.csv", CSV.encode()), File("b.csv", b"a,b;c\nd,e;f\n")]
    with pytest.raises(AmbiguousFileError) as raised:
        read_files(files, Reading())
    assert raised.value.cause == "In 'b.csv': The delimiter could be a comma or a semicolon."
    assert raised.value.options == (Flag("--read", "b.csv:delimiter=…"),)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x;y\n1.234,5;1\n2,5;0\n", [1234.5, 2.5]),
        ("x;y\n1.234;0,5\n987;0,25\n", [1234, 987]),
        ("x;y\n1,234;0,5\n2,500;0,25\n", [1.234, 2.5]),
        ('x,y\n"1,234",1\n987,0\n', [1234, 987]),
        ('x,y\n"0,5",1\n"0,25",0\n', [0.5, 0.25]),
        ('x,y\n"2,1",1\n1,0\n"1,2",0\n', ["2,1", "1", "1,2"]),
        ("x\n0,55\n0,25\n", [0.55, 0.25]),
        ('x,y\n"1,2",1\n"0,2,5",0\n"3,4",0\n', ["1,2", "0,2,5", "3,4"]),
    ],
)
def test_decimal_separator_is_inferred_from_other_cells(text, values):
    assert table_values(read(text))["x"] == values


def test_row_of_empty_cells_is_kept_and_blank_line_is_skipped():
    assert table_values(read("y_true,y_pred\n,\na|b,a\n\nb,\n,\n")) == {
        "y_true": [None, "a|b", "b", None],
        "y_pred": [None, "a", None, None],
    }


@pytest.mark.parametrize("word", ["Average", "total", "---", "# 1"])
def test_a_class_that_looks_like_a_total_or_a_rule_stays(word):
    assert len(read(f"label,score\nGood,0.5\n{word},0.25\nGood,0.1\n{word},0.75\n")) == 4


def test_a_first_row_with_a_bad_cell_is_not_mistaken_for_units():
    table = read("id,score\na1,pending\na2,0.5\na3,0.25\na4,0.75\n")
    assert table.columns["score"].numbers().text_rows.tolist() == [0]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('ref,hyp\n"one\n\ntwo, ""2""",x\nb,y\n', ['one\n\ntwo, "2"', "b"]),
        ('ref,hyp\n"say \\"hi\\", then go",x\nb,y\n', ['say "hi", then go', "b"]),
        ('ref,hyp\n"C:\\",x\n"b",y\n', ["C:\\", "b"]),
        ('ref,hyp\n"open,x\n5" nail,y\nc,z\n', ['"open', '5" nail', "c"]),
        ('ref\thyp\n"Go," he said.\tx\n"Stop"\ty\n', ['"Go," he said.', '"Stop"']),
        ('ref\thyp\n"It began\tx\nand ended"\ty\n', ['"It began', 'and ended"']),
        ('ref\thyp\n"one\ntwo"\tx\n"a ""b"""\ty\n', ["one\ntwo", 'a "b"']),
        ('ref,hyp\n"Run:\n```\nls\n```\n",x\nb,y\n', ["Run:\n```\nls\n```\n", "b"]),
    ],
)
def test_quotes_are_read_as_the_writer_meant_them(text, cells):
    assert read(text).columns["ref"].texts().tolist() == cells


@pytest.mark.parametrize("odd", ["yes,0,5", "0.5"])
def test_misaligned_row_is_excluded_and_reported(odd):
    table = read(CSV.replace("yes,0.7", f"{odd}\nyes,0.7"))
    assert table_values(table) == CLEAN
    assert "excluded (1 in total): 5" in table.findings_at("warning")[0].text


def test_short_row_is_padded_and_reported():
    table = read(CSV + "no\n")
    assert table_values(table)["score"][-1] is None
    assert "padded with empty cells (1 in total): 8" in table.findings_at("warning")[0].text


@pytest.mark.parametrize("text", ["label,score\n1,0,91\n0,0,25\n1,0,7\n", CSV + "no,0,5\nno,0,25\n"])
def test_many_malformed_rows_are_rejected(text):
    with pytest.raises(InputError, match="Quote any cells"):
        read(text)


@pytest.mark.parametrize("last", ["0.5", "n/a", "0.5\nTotal rows: many"])
def test_a_large_file_reads_like_a_small_one(last, tmp_path):
    scores = np.random.default_rng(0).random(100_000).tolist()
    (tmp_path / "large.csv").write_text(
        "y,p\n" + "".join(f"01,{score}\n" for score in scores) + f"1,{last}\n"
    )
    table = read_path(tmp_path / "large.csv")
    assert table_values(table)["p"] == [*scores, None if last == "n/a" else 0.5]
    assert table.columns["y"].labels().names == ("01", "1")


@pytest.mark.parametrize("header", ["y_true,y_pred", "truth,mine", "label,prediction"])
@pytest.mark.parametrize(
    "rows", ["true,true NA,false false,false", "True,False NA,NA", "TRUE,TRUE FALSE,FALSE"]
)
def test_a_first_row_of_booleans_is_not_part_of_the_header(header, rows):
    table = read("\n".join([header, *rows.split()]))
    assert (list(table.columns), len(table)) == (header.split(","), len(rows.split()))


@pytest.mark.parametrize("rows", ["target,target other,noise", "LABEL_0,LABEL_0 LABEL_1,LABEL_2"])
def test_classes_that_sound_like_headers_are_data(rows):
    assert len(read("\n".join(["actual,predicted", *rows.split()]))) == 2


def test_large_file_is_read_in_blocks_with_progress(monkeypatch):
    monkeypatch.setattr("dashboard.intake.formats.delimited._MIN_BLOCK_BYTES", 2**12)
    monkeypatch.setattr("dashboard.intake.formats.delimited._MAX_BLOCK_BYTES", 2**15)
    fractions = []
    content = "n,text\n" + "".join(f'{n},"two\nlines"\n' for n in range(40_000))
    table = read_bytes(content.encode(), "large.csv", progress=lambda fraction, _: fractions.append(fraction))
    assert table_values(table) == {"n": list(range(40_000)), "text": ["two\nlines"] * 40_000}
    assert fractions == sorted(fractions) and np.diff(fractions).max() < 0.25


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_a_backslash_before_a_quote_is_text_in_a_valid_file(delimiter):
    rows = [['"Is it locked? \\"', 'He said "no".'], ['Say "yes" now', "a\\\\b"], ["plain", "text"]]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([["ref", "hyp"], *rows])
    assert [*map(list, zip(*table_values(read(written.getvalue())).values(), strict=True))] == rows


@pytest.mark.parametrize(
    ("first", "below", "is_header"),
    [
        ("1400,1300,1200", "0.2,0.5,0.75", True),
        ("1,0,0", "0.2,0.5,0.75", False),
        ("14,13,12", "2.5,3.5,0.5", False),
    ],
)
def test_integers_are_a_header_only_above_probabilities(first, below, is_header):
    table = read(first + f"\n{below}" * 6)
    assert (table.has_header, len(table)) == (is_header, 6 if is_header else 7)
