"""Unicode is always read correctly. A guessed legacy encoding is shown, and the user can change it."""

import pytest

from dashboard.errors import InputError
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.intake.reading import File, read_files
from dashboard.settings import Reading, Settings
from tests.command import run
from tests.intake.tables import read, table_values


def encoded(words, encoding):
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
        ("gbk", ["A类", "阳性（复查）"]),
        ("cp1252", ["café", "Größe"]),
        ("cp1252", ["ação", "não"]),
        ("cp1252", ["männlich", "grün"]),
        ("cp1252", ["it’s", "fee in €"]),
        ("cp1251", ["кошка", "собака"]),
    ],
)
def test_encoding_is_detected(encoding, words):
    assert table_values(read(encoded(words, encoding)))["label"] == words


SHORT_WORDS = [
    *(["α", "β"], ["да", "нет"], ["Łódź", "Plzeň"], ["é", "è"], ["25°", "±"], ["ə", "ʃ"]),
    *(["✓", "✗"], ["👍", "👎"], ["猫", "狗"], ["+AGE-", "+ZeVnLIqe-"]),
]


@pytest.mark.parametrize("repeats", [1, 150])
@pytest.mark.parametrize("words", SHORT_WORDS)
def test_short_words_in_utf8_stay_as_they_are(words, repeats):
    table = read(encoded(words * repeats, "utf-8"))
    assert (table_values(table)["label"], table.findings) == (words * repeats, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "gb18030"])
@pytest.mark.parametrize("words", SHORT_WORDS)
def test_byte_order_mark_determines_the_encoding(words, encoding):
    table = read("\ufeff".encode(encoding) + encoded(words, encoding))
    assert (table_values(table)["label"], table.findings) == (words, ())


def test_byte_order_mark_is_trusted_despite_an_invalid_byte():
    table = read(encoded(["да", "нет"], "utf-8-sig") + b"\xe9,0.5\n")
    assert table_values(table)["label"] == ["да", "нет", "\ufffd"]
    assert [finding.code for finding in table.findings] == ["invalid-characters"]


def test_utf8_that_starts_far_into_the_file_is_read_correctly():
    assert table_values(read(encoded(["cat"] * 50_000 + ["да"], "utf-8")))["label"][-1] == "да"


@pytest.mark.parametrize("words", [["失去", "模式"], ["通路", "猫"], ["女", "未知"]])
def test_gbk_that_is_valid_utf8_too_is_read_as_utf8_unless_the_user_says_gbk(words):
    data = encoded(words, "gbk")
    assert table_values(read(data))["label"] == [word.encode("gbk").decode("utf-8") for word in words]
    assert table_values(read(data, encoding="gbk"))["label"] == words


def test_a_guess_is_shown_with_a_sample_word():
    (finding,) = read(encoded(["Größe", "grün"], "cp1252")).findings
    assert (finding.text, finding.is_default) == (
        "Encoding guessed as Western (Windows-1252). Sample: 'Größe'.",
        True,
    )


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1251", "спам"), ("cp932", "ねこです"), ("cp949", "고양이"), ("big5", "陽性"), ("cp1252", "Größe")],
)
def test_changing_a_guess_offers_the_readable_encodings_with_previews(encoding, word):
    files = [File("a.csv", encoded([word], encoding))]
    (finding,) = read_files(files, Reading()).findings
    asking = finding.remedy.apply(Settings())
    with pytest.raises(AmbiguousFileError, match="--encoding") as raised:
        read_files(files, asking.reading)
    assert raised.value.previews[encoding] == word
    assert "utf-8" not in raised.value.candidates
    answer = dict(zip(raised.value.candidates, raised.value.answers, strict=True))[encoding]
    table = read_files(files, answer.apply(asking).reading)
    assert (table_values(table)["label"], table.findings) == ([word], ())


def test_utf8_is_offered_where_only_a_few_bytes_are_broken():
    with pytest.raises(AmbiguousFileError) as raised:
        read(encoded(["да", "нет"] * 20, "utf-8") + b"\xe9,0.5\n", encoding="ask")
    assert raised.value.previews["utf-8"] == "да"


def test_the_command_can_be_told_never_to_guess(tmp_path):
    for encoding, status in (("utf-8", 0), ("utf-16", 0), ("cp1252", 2)):
        (tmp_path / "a.csv").write_text("actual,predicted\ncafé,café\nthé,café\nthé,thé\n", encoding)
        assert run("score", tmp_path / "a.csv", "--encoding", "ask")[0] == status


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("words", [["cat", "dog"], ["да", "нет"]])
def test_utf16_without_a_mark_that_is_valid_utf8_too_raises_a_question(words, encoding):
    with pytest.raises(AmbiguousFileError, match="--encoding") as raised:
        read(data := encoded(words, encoding))
    (answer,) = raised.value.answers
    assert table_values(read(data, own=answer.value))["label"] == words


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1251", "кошка"), ("cp932", "ねこです"), ("big5", "陽性"), ("gbk", "失去")]
)
def test_explicit_encoding_overrides_detection(encoding, word):
    assert table_values(read(encoded([word], encoding), encoding=encoding))["label"] == [word]


def test_a_few_broken_bytes_in_the_chosen_encoding_are_counted():
    table = read(encoded(["猫", "狗"] * 20, "utf-8") + b"\xe7\x8c,0.5\n", encoding="utf-8")
    assert table_values(table)["label"][-2:] == ["狗", "\ufffd"]
    assert "(1 in total)" in table.findings[0].text


@pytest.mark.parametrize(
    ("encoding", "message"), [("ascii", "not valid ascii"), ("klingon", "Unknown encoding")]
)
def test_a_wrong_encoding_is_rejected(encoding, message):
    with pytest.raises(InputError, match=message):
        read("a,b\né,1\n", encoding=encoding)


def test_the_encoding_of_pasted_text_is_not_guessed():
    pasted = File("Pasted text", encoded(["да", "нет"], "utf-8"), "utf-8")
    assert table_values(read_files([pasted], Reading()))["label"] == ["да", "нет"]
