"""Export a course as a folder of web pages that work offline."""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import parse_qsl, urlencode

from markupsafe import escape

from dashboard.display.blocks import Block, Html, Link, Panel
from dashboard.display.live.markup import tag
from dashboard.display.live.mount import group_html_blocks, mount, script, styles
from dashboard.display.live.wire import to_script_json
from dashboard.lessons.contents import CONTENTS, Course, lesson_url_path
from dashboard.lessons.glossary import HEADING, SEARCH_HINT, full_glossary
from dashboard.lessons.kit.index import index_blocks, index_header
from dashboard.lessons.kit.page import Location, lesson_blocks
from dashboard.progress import Progress, silent
from dashboard.settings import Settings

HERE = Path(__file__).parent
SCRIPT = "breakeven.js"

View = Callable[[Mapping[str, str]], Sequence[Block]]
"""A view returns a page's blocks for the query in its URL."""


def _read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


def _file_name(page: str) -> str:
    return "index.html" if page == "learn" else f"{page}.html"


def _views(page: str, view: View) -> dict[str, list[dict[str, Any]]]:
    """Render every view of a page, by following its links to itself. Each query becomes a URL fragment."""
    queries = [""]

    def address(link: Link) -> str:
        query = urlencode(link.query)
        if link.page == page and page != "glossary" and query not in queries:
            queries.append(query)
        return f"{_file_name(link.page)}#{query}"

    def mounts(query: str) -> Iterator[dict[str, Any]]:
        for run in group_html_blocks(view(dict(parse_qsl(query)))):
            assert isinstance(run, list | Panel), f"{run} needs the app"
            yield mount(run, offline=True, address=address).data

    # Rendering a view appends its links' queries to the list that is being iterated.
    return {query: [*mounts(query)] for query in queries}


def _page(course: Course, page: str, title: str, view: View) -> bytes:
    views = to_script_json(_views(page, view))
    template = Template(_read("course.html"))
    return template.substitute(title=escape(title), course=escape(course.title), views=views).encode()


def course_files(course: Course, progress: Progress = silent) -> dict[str, bytes]:
    """Return the contents of the course's files, keyed by file name."""
    course = course._replace(path="", offline=True)
    search = tag(
        "input", type="search", placeholder=SEARCH_HINT, aria_label="Search the glossary", class_="be-search"
    )
    status = tag("p", class_="be-caption be-matches", role="status")
    pages: dict[str, tuple[str, View]] = {
        "learn": (course.title, lambda _: [*index_header(course), *index_blocks(course)]),
        "glossary": ("Glossary", lambda _: [*HEADING, Html(search + status), *full_glossary(course)]),
    }

    def lesson(name: str) -> View:
        return lambda query: lesson_blocks(Location.of(course, name, query), Settings())

    pages |= {lesson_url_path(name): (CONTENTS[name].title, lesson(name)) for name in course.lessons}
    files = {
        SCRIPT: (script() + _read("course.js")).encode(),
        "breakeven.css": (styles() + styles(lessons=True) + _read("course.css")).encode(),
    }
    for done, (page, (title, view)) in enumerate(pages.items()):
        progress(done / len(pages), f"Writing “{title}”")
        files[_file_name(page)] = _page(course, page, title, view)
    return files


def course_zip(course: Course) -> bytes:
    """Return the course's folder as a zip archive."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as folder:
        for name, content in course_files(course).items():
            folder.writestr(f"breakeven-course/{name}", content)
    return archive.getvalue()
