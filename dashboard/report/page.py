"""The Present page as one HTML file that needs no server and no network."""

import re
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from markupsafe import escape

from dashboard.display.live.mount import mount, script, styles
from dashboard.display.live.wire import to_script_json
from dashboard.evaluation import Evaluation
from dashboard.progress import Progress, silent
from dashboard.views.present.panel import Presentation, story_panel

HERE = Path(__file__).parent


def _filled(html: str, row: Mapping[str, Any], late: Mapping[str, str]) -> str:
    """The page with its words in place, to read before any script has run, or where none may."""

    def fill(element: re.Match[str]) -> str:
        cell = (row if element["kind"] == "slot" else late).get(element["name"], "")
        return element[0] + (cell["$html"] if isinstance(cell, dict) else str(escape(cell)))

    return re.sub(r'<\w+ [^>]*?\bdata-(?P<kind>slot|late)="(?P<name>[^"]*)"[^>]*>', fill, html)


def report(evaluation: Evaluation, progress: Progress = silent) -> bytes:
    presentation = Presentation.of(evaluation)
    page = mount(story_panel(presentation, for_report=True), offline=True)
    still = mount(story_panel(presentation, for_report=True, still=True), offline=True).data
    late = {name: html for work in page.sheet.late for name, html in work(progress).items()}
    data = to_script_json({"page": {**page.data, "stamp": "report"}, "late": {"report": late}})
    text = Template((HERE / "page.html").read_text(encoding="utf-8")).substitute(
        title=escape(presentation.words.title),
        styles=styles() + (HERE / "page.css").read_text(encoding="utf-8"),
        still=_filled(still["html"], still["row"], late),
        data=data,
        # Inside a script element, "</script" would end it and "<!--" would change how it is read.
        script=re.sub(
            r"<(?=/script|!--)", r"\\x3C", script() + (HERE / "page.js").read_text(encoding="utf-8")
        ),
    )
    return text.encode()
