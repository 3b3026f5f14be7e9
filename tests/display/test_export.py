import csv
import io

import numpy as np
import pandas as pd
import pytest

from dashboard.display.export import to_csv


def rows(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+1", " =1", "\t1", "\r=1", "＝1"])
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_text_cannot_run_as_a_formula(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype)}).set_index(pd.Index([text], name="row"))
    assert rows(frame) == [["row", f"'{text}"], [f"'{text}"] * 2]


def test_numbers_stay_numbers_with_all_their_digits():
    frame = pd.DataFrame({"a": [-0.1 - 0.2, np.nan], "b": np.float32([0.9, -1]), "c": [-1, "-2.5"]})
    assert rows(frame)[1:] == [["-0.30000000000000004", "0.9", "-1"], ["", "-1.0", "-2.5"]]


def test_csv_starts_with_a_byte_order_mark():
    assert to_csv(pd.DataFrame({"类": ['a,"b"']})) == '\ufeff类\r\n"a,""b"""\r\n'.encode()


def test_repeated_headers_and_missing_cells_are_kept():
    frame = pd.DataFrame([[None, pd.NA, "x"]], columns=["a", "a", "b"])
    assert rows(frame) == [["a", "a", "b"], ["", "", "x"]]
