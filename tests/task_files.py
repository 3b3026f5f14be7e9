"""Synthetic multiclass, multilabel, regression and clustering files, and what a page sends for one."""

import html
import json
import re

import numpy as np

from dashboard.display import blocks as b
from dashboard.display.live.mount import group_html_blocks, mount
from dashboard.intake import load
from dashboard.intake.samples import SAMPLES
from dashboard.progress import silent
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from tests.reading import read_path
from tests.tables import from_columns

FRESH = Settings()


def sample(key):
    return load(read_path(SAMPLES[key].path))


def loaded(task, columns, **roles):
    for role in ("weight", "count"):
        if role in columns:
            roles[role] = role
    return load(from_columns("synthetic.csv", columns), Roles(task=task, **roles))


def pair(task, truth, predicted, **more):
    columns = {"y_true": truth, "y_pred": predicted, **more}
    return loaded(task, columns, truth=("y_true",), predicted=("y_pred",))


def scored_classes(rows, names, **more):
    random = np.random.default_rng(0)
    truth = np.append(np.arange(len(names)), random.integers(len(names), size=rows))[:rows]
    scores = np.exp(random.normal(size=(rows, len(names))) + 2 * (truth[:, None] == np.arange(len(names))))
    scores /= scores.sum(axis=1, keepdims=True)
    columns = {f"proba_{name}": scores[:, i] for i, name in enumerate(names)}
    return loaded("multiclass", {"y_true": np.array(names)[truth], **columns, **more})


def scored_labels(rows, names, cuts=None, **more):
    """With `cuts`, one for each label, the file has predicted labels too."""
    random, columns = np.random.default_rng(0), {}
    for i, name in enumerate(names):
        truth = random.random(rows) < 0.5 / (1 + i % 4)
        scores = (1 / (1 + np.exp(random.normal(size=rows) + 1.2 - 2 * truth))).round(4)
        columns |= {f"{name}_true": truth.astype(int), f"{name}_proba": scores}
        if cuts:
            columns[f"{name}_pred"] = (scores >= cuts[i]).astype(int)
    return loaded("multilabel", columns | more)


def noisy_numbers(rows, **more):
    random = np.random.default_rng(0)
    truth = random.lognormal(3, 0.5, rows)
    return pair("regression", truth, truth + random.standard_t(4, rows) * truth / 10, **more)


def noisy_groups(task, rows, groups, **more):
    random = np.random.default_rng(0)
    truth = random.integers(groups, size=rows)
    predicted = np.where(random.random(rows) < 0.7, truth, random.integers(groups, size=rows))
    return pair(task, truth, predicted, **more)


def notes(predictions, settings=FRESH):
    """What the task says of how the first model's numbers came about."""
    return " ".join(finding.text for finding in evaluate(predictions, settings).findings_on("result"))


def note_codes(predictions, settings=FRESH):
    return [finding.code for finding in evaluate(predictions, settings).findings_on("result")]


def unpacked(blocks):
    """With whatever is folded away or put off built in its place."""
    for block in blocks:
        if isinstance(block, b.Fold | b.Deferred):
            yield from unpacked(block.build() if isinstance(block, b.Fold) else block.build(silent))
        elif isinstance(block, b.UpdatedOnRelease):
            yield from unpacked(block.blocks)
        else:
            yield block


class Explored:
    """The Explore page without a browser."""

    def __init__(self, predictions, settings=FRESH):
        self.predictions, self.settings = predictions, settings
        evaluation = evaluate(predictions, settings)
        self.blocks = list(unpacked(evaluation.task.explore(evaluation)))
        self.mounts = [
            mount(run) for run in group_html_blocks(self.blocks) if isinstance(run, list | b.Panel)
        ]
        self.panels = {block.key: block for block in self.blocks if isinstance(block, b.Panel)}
        self.charts = {chart.title: chart for mounted in self.mounts for chart in mounted.context.charts}
        self.sent = json.dumps([mounted.data for mounted in self.mounts])
        self.html = "".join(map(self._filled, self.mounts))
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", " ", self.html)).split())

    @staticmethod
    def _filled(made):
        def fill(found):
            return found[0] + html.escape(made.data["row"][found[1]])

        return re.sub(r'data-slot="([^"]+)"[^>]*>', fill, made.data["html"])

    def metric(self, key):
        return float(re.search(f'data-metric="{key}"[^>]*>([^<]*)', self.html)[1].replace(",", ""))

    def press(self, label):
        for made in self.mounts:
            if found := re.search(rf'data-action="(\d+)"[^>]*>{re.escape(label)}', made.data["html"]):
                return Explored(self.predictions, made.context.actions[int(found[1])](self.settings, None))
        raise LookupError(label)

    def release(self, key, value):
        return Explored(self.predictions, self.panels[key].on_release(self.settings, value))
