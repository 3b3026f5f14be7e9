"""What `evaluate` gives back."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from breakeven.app import App
from breakeven.keywords import in_python, option_in_python, refusing_in_python
from dashboard.command.job import Job
from dashboard.command.printout import printout, summary
from dashboard.command.writing import check_file, write_files
from dashboard.errors import InputError
from dashboard.evaluation.checks import all_passed
from dashboard.intake.source import DataSource
from dashboard.phrases import quoted
from dashboard.report import figures, notebook_output, report
from dashboard.views.decide.handover import handover
from dashboard.views.present.page import WORDS

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Finding:
    """Something that you should know. docs/findings.md lists the codes."""

    code: str
    level: str
    text: str
    remedy: str | None
    """The keyword that mends it, such as `unit='patient'`."""


class Result:
    """The last line of a notebook cell shows its live panel, and `print` shows every metric."""

    def __init__(self, job: Job, source: DataSource) -> None:
        self._job, self._source = job, source
        self._loaded = job.load(source.files)
        self._evaluation = job.evaluate(self._loaded)
        self._result = job.result(self._evaluation)

    @property
    def task(self) -> str:
        return self._result["task"]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric and a column for each model. What is undefined is NaN."""
        models = {name: each["metrics"] for name, each in self._result["models"].items()}
        return pd.DataFrame(models, dtype=float).rename_axis("metric")

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(found["code"], found["level"], in_python(found["text"]), found.get("option"))
            for found in self._findings_with_keywords()
        ]

    def _findings_with_keywords(self) -> list[dict[str, Any]]:
        findings = self._result["findings"]
        return [
            found | {"option": option_in_python(found["option"])} if "option" in found else found
            for found in findings
        ]

    @property
    def threshold(self) -> float | None:
        """That of the model on show, which is the first unless `model=` names another."""
        return self._result["models"][self._evaluation.model.name].get("threshold")

    @property
    def cost(self) -> float | None:
        """The total for that model, where the costs are known."""
        return self._result["models"][self._evaluation.model.name].get("cost")

    @property
    def passed(self) -> bool:
        """Whether no check of `require=`, `require_each=` or `baseline=` failed."""
        return all_passed(self._result)

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """By title, the charts of the model on show, at its threshold."""
        return figures(self._evaluation)

    def to_dict(self) -> dict[str, Any]:
        """What `breakeven score --json` prints."""
        return json.loads(json.dumps(self._result))

    def save_report(self, path: str | os.PathLike[str] = "report.html", **words: str) -> Path:
        """Write the Present page as one HTML file that works offline.

        `words` are the presenter's: title="Card fraud", rows="payments", positive="are fraud", currency="€".
        """
        with refusing_in_python():
            if unknown := words.keys() - WORDS:
                raise InputError(
                    f"A report has no words for {quoted(unknown)}. Choose among {quoted(WORDS, 9)}."
                )
            output = self._output(path)
            evaluation = self._evaluation
            texts: dict[str, Any] = {name: str(text) for name, text in words.items()}
            wording = replace(evaluation.settings.wording, **texts)
            evaluation = evaluation.with_settings(replace(evaluation.settings, wording=wording))
            write_files({output: report(evaluation)})
            return output

    def save_decision(self, path: str | os.PathLike[str] = "decision.zip") -> Path:
        """Write the threshold as words, SQL, Python, and settings that hold the next file to it."""
        with refusing_in_python():
            if not self._evaluation.has_threshold:
                raise InputError(
                    "A decision needs scores of two classes, or of one against the rest (--class)."
                )
            output = self._output(path)
            write_files({output: handover(self._evaluation)})
            return output

    def _output(self, path: str | os.PathLike[str]) -> Path:
        """Return the path, after checking that it can be written and is not an input."""
        path = Path(path).expanduser()
        check_file(path)
        read = (each.content for each in self._source.files if isinstance(each.content, Path))
        if any(each.resolve() == path.resolve() for each in read):
            raise InputError(f"That would overwrite '{path}'. Name another file.")
        return path

    def open(self, *, port: int | None = None, browser: bool = True) -> App:
        """Start the app on this data, and return at once. It runs until it is closed, or Python ends."""
        settings = replace(self._job.settings, roles=self._loaded.roles)
        label = self._evaluation.as_filed.predictions.label or settings.label
        with refusing_in_python():
            return App.start(self._source, replace(settings, label=label), port, browser=browser)

    def __repr__(self) -> str:
        return in_python(summary(self._result, self._evaluation))

    def __str__(self) -> str:
        result = self._result | {"findings": self._findings_with_keywords()}
        return in_python(printout(result, self._evaluation.predictions))

    def _repr_html_(self) -> str:
        return notebook_output(self._evaluation, intervals=bool(self._job.given.get("--intervals")))
