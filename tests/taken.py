"""What "Downloads" offers for a file, and whether its script gives the page's numbers."""

import csv
import io
import math
from contextlib import chdir, redirect_stdout

import numpy as np
import pandas as pd
import pytest

from dashboard.display.blocks import Code, Download, Sentence
from dashboard.intake import load
from dashboard.intake.samples import SAMPLES
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from dashboard.views.downloads import downloads
from metrics.catalogue import for_task
from tests.reading import read_bytes

EMAILS = [("label", "score"), (1, 0.9), (0, 0.8), (1, 0.8), (0, 0.3), (1, 0.2), (0, 0.1)]


class Taken:
    """What the fold holds for a file, with every metric chosen or just the usual ones."""

    def __init__(self, name, content, settings=None, label=None, usual=False):
        settings = settings or Settings()
        self.name, self.content = name, content
        evaluation = evaluate(load(read_bytes(content, name, settings.reading), settings.roles), settings)
        evaluation = evaluation.for_class(label) if label else evaluation
        every = tuple(metric.key for metric in for_task(evaluation.task.name))
        self.evaluation = evaluation.with_metrics(settings.metrics or (None if usual else every))
        blocks = [
            inner for block in downloads(self.evaluation) for inner in getattr(block, "blocks", [block])
        ]
        self.files = {block.file_name: block.build for block in blocks if isinstance(block, Download)}
        self.script = next((block.text for block in blocks if isinstance(block, Code)), None)
        self.said = " ".join(block.text for block in blocks if isinstance(block, Sentence))
        self.reads_own_file = "rows.csv" not in self.files

    def table(self, name):
        return pd.read_csv(io.BytesIO(self.files[name]()))

    def check(self, folder):
        """Run the script beside the one file that it asks for, and compare with the page."""
        name, content = (
            (self.name, self.content) if self.reads_own_file else ("rows.csv", self.files["rows.csv"]())
        )
        (folder / name).write_bytes(content)
        with chdir(folder), redirect_stdout(io.StringIO()) as out:
            exec(self.script, {})
        printed = {key: float(value) for key, value in map(str.split, out.getvalue().splitlines())}
        model, page = self.evaluation.model, self.evaluation.values(self.evaluation.selected_metrics)
        expected = {key: value for key, value in page.items() if not math.isnan(value) and key != "pr_auc"}
        if model.scores is not None and model.scores.ndim > 1 and (np.diff(np.sort(model.scores)) == 0).any():
            printed, expected = ({k: v for k, v in d.items() if k[:4] != "top_"} for d in (printed, expected))
        assert printed == pytest.approx(expected, rel=1e-7, abs=1e-9), (self.name, printed, expected)
        return self


def taken_from(key, settings=None, label=None, usual=False, **more):
    content = SAMPLES[key].path.read_bytes()
    if more:
        frame = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)
        content = (
            frame.assign(**{k: np.resize(v, len(frame)) for k, v in more.items()})
            .to_csv(index=False)
            .encode()
        )
    return Taken(f"{key}.csv", content, settings, label, usual)


def written(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue().encode()
