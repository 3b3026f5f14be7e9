"""NumPy, Arrow, ORC and ARFF files, as their own libraries save them."""

import io

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import orc

from dashboard.errors import InputError
from tests.intake.tables import CLEAN, read, table_values


def written(save):
    save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_the_arrays_of_an_npz_are_columns(save):
    table = read(written(lambda file: save(file, **CLEAN, class_names=["no", "yes"])), "run.npz")
    assert table_values(table) == CLEAN
    assert "'class_names'" in table.findings[0].text


@pytest.mark.parametrize(
    ("array", "column"),
    [
        (np.array([0.9, 0.1], "float32"), [0.9, 0.1]),
        (np.array([[3], [4]], ">i2"), [3, 4]),
        (np.array([[0.25, 0.75], [0.5, 0.5]]), [[0.25, 0.75], [0.5, 0.5]]),
        (np.array(["猫", "dog"]), ["猫", "dog"]),
    ],
)
def test_an_npy_is_a_column_named_after_its_file(array, column):
    assert table_values(read(written(lambda file: np.save(file, array)), "y_pred.npy")) == {"y_pred": column}


class Trap:
    def __reduce__(self):
        return pytest.fail, ("An array was unpickled.",)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_an_array_of_objects_is_never_unpickled(save):
    with pytest.raises(InputError, match="pickled objects"):
        read(written(lambda file: save(file, np.array([Trap()], object))))


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_with_the_types_that_polars_writes(writer):
    names = pa.array(["yes", "no"], pa.string_view())
    codes = pa.array([int(label == "no") for label in CLEAN["label"]], pa.uint32())
    table = pa.table({"label": pa.DictionaryArray.from_arrays(codes, names), "score": CLEAN["score"]})
    with writer(file := io.BytesIO(), table.schema) as opened:
        opened.write_table(table)
    assert table_values(read(file.getvalue())) == CLEAN


def test_orc():
    assert table_values(read(written(lambda file: orc.write_table(pa.table(CLEAN), file)))) == CLEAN


def test_arff_escapes_and_instance_weights():
    rows = "'it\\'s, \\\"so\\\"',0.5,{3}\n'two\\nlines',?\n"
    table = read(f"@relation r\n@attribute said string\n@attribute p numeric\n@data\n{rows}")
    assert table_values(table) == {"said": ['it\'s, "so"', "two\nlines"], "p": [0.5, None], "weight": [3, 1]}
