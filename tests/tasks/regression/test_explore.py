import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.tasks.regression.tolerance import TOLERANCE_KIND
from tests.task_files import FRESH, Explored, pair, sample

pytestmark = pytest.mark.filterwarnings("error")

RELATIVE = FRESH.set(TOLERANCE_KIND, "relative")


def test_a_large_file_is_drawn_as_a_density_and_reports_hidden_outliers():
    truth = np.linspace(1, 2, 3000)
    chart = Explored(pair("regression", truth, np.append(truth[1:], 1e9))).charts["Predicted vs. true"]
    assert [trace["type"] for trace in chart.data] == ["scatter", "heatmap", "scatter"]
    assert chart.layout["yaxis"]["range"][1] < 5
    assert "Outliers not shown: 1 row." in chart.caption


def test_large_values_that_differ_little_keep_their_digits():
    page = Explored(pair("regression", 1e9 + np.array([0.1, 0.2, 0.4]), 1e9 + np.array([0.2, 0.2, 0.3])))
    figure = page.mounts[0].data["charts"][1]
    assert figure["data"][1]["x"] == pytest.approx([0.1, 0.2, 0.4], abs=1e-6)
    assert figure["layout"]["xaxis"]["title"]["text"] == "True value minus 1,000,000,000"


def test_a_relative_band_has_zero_width_at_zero():
    page = Explored(pair("regression", [-10, 5, 10], [-9, 4, 12]), RELATIVE)
    frame = page.panels["tolerance"].stops.frame(20)
    x, y = np.array(frame["band_x"]), np.array(frame["band_y"])
    assert 0 in x
    assert np.abs(y - x) == pytest.approx(np.abs(x) / 5)
    assert frame["within"] == "1.000"


def test_a_negative_tolerance_is_refused():
    with pytest.raises(InputError, match="cannot be negative"):
        Explored(sample("diabetes")).release("tolerance", -1)
