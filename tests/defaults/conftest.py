import pandas as pd
import pytest


@pytest.fixture
def save(tmp_path):
    """Return a function that writes columns, or concatenated frames, to a CSV file."""

    def write(*frames, name="rows.csv", **columns):
        pd.concat([*map(pd.DataFrame, frames or [columns])]).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write
