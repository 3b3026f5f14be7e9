"""What charset_normalizer chose is shown, and the user can overrule it."""

import pytest

from dashboard.errors import InputError
from dashboard.intake.reading import File, read_files
from dashboard.intake.refusals import Ambiguous
from dashboard.settings import Reading
from tests.intake.tables import held, read


def written(words, encoding):
    return ("label,score\n" + "".join(f"{word},0.5\n" for word in words)).encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(
            (name, ["猫", "é"])
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        ("utf-8", ["Łódź", "Plzeň"]),
        ("utf-8", ["кошка", "собака"]),
        ("utf-8", ["25°", "±"]),
        ("gbk", ["猫", "狗"]),
        ("gbk", ["是", "否"]),
        ("gbk", ["女", "未知"]),
        ("gbk", ["A类", "阳性（复查）"]),
        ("cp1252", ["café", "Größe"]),
        ("cp1252", ["männlich", "grün"]),
        ("cp1252", ["it’s", "fee in €"]),
    ],
)
def test_the_encoding_is_found(encoding, words):
    assert held(read(written(words, encoding)))["label"] == words


def test_the_choice_is_shown_with_a_word_to_judge_it_by():
    (note,) = read(written(["Größe", "grün"], "cp1252")).findings
    assert note.text == "The text was read as Western (Windows-1252), in which one word is 'Größe'."


@pytest.mark.parametrize("words", [["α", "β"], ["да", "нет"], ["é", "è"]])
def test_short_utf8_words_that_fit_two_encodings_are_right_or_one_click_from_it(words):
    table = read(data := written(words, "utf-8"))
    if held(table)["label"] != words:
        (note,) = table.findings
        table = read(data, encoding=note.remedy.value)
    assert held(table)["label"] == words


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "кошка"), ("cp932", "ねこです"), ("big5", "陽性"), ("gbk", "失去")]
)
def test_the_user_overrules_the_choice(encoding, word):
    assert held(read(written([word], encoding), encoding=encoding))["label"] == [word]


def test_text_that_fits_no_usual_encoding_is_asked_about():
    with pytest.raises(Ambiguous, match="--encoding") as asked:
        read(data := written(["кошка", "собака"] * 9, "cp1251"))
    (answer,) = (each for each in asked.value.answers if "Cyrillic" in each.label)
    assert held(read(data, own=answer.value))["label"][0] == "кошка"


def test_a_few_broken_bytes_in_the_chosen_encoding_are_counted():
    table = read(written(["猫", "狗"] * 20, "utf-8") + b"\xe7\x8c,0.5\n", encoding="utf-8")
    assert held(table)["label"][-2:] == ["狗", "\ufffd"]
    assert "(1 in all)" in table.findings[0].text


@pytest.mark.parametrize(
    ("encoding", "said"), [("ascii", "not valid ascii"), ("klingon", "no encoding named")]
)
def test_a_wrong_encoding_is_refused(encoding, said):
    with pytest.raises(InputError, match=said):
        read("a,b\né,1\n", encoding=encoding)


def test_the_encoding_of_pasted_text_is_not_guessed():
    pasted = File("Pasted text", written(["да", "нет"], "utf-8"), "utf-8")
    assert held(read_files([pasted], Reading()))["label"] == ["да", "нет"]
