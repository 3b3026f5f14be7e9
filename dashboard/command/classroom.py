"""The commands for teachers: `breakeven lessons` and `breakeven worksheets`."""

import argparse
from collections.abc import Collection, Sequence
from pathlib import Path

from dashboard.command.writing import check_file, check_folder, write_folder
from dashboard.display.formatting import counted
from dashboard.errors import InputError
from dashboard.lessons.contents import CONTENTS, PATHS, Course
from dashboard.lessons.kit.class_options import SEED, VARIANTS
from dashboard.lessons.kit.worksheets import Homework
from dashboard.progress import Progress
from dashboard.report.course import SCRIPT, course_files

WORKSHEETS, KEY = "worksheets.html", "key.html"
SIGNATURE = b'<meta name="generator" content="Breakeven">'


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"breakeven {command}",
        description=description,
        epilog="lessons:\n" + "\n".join(f"  {name:<22}{lesson.title}" for name, lesson in CONTENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to"
    )
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument(
        "--lesson",
        action="append",
        default=[],
        metavar="NAME",
        help="a lesson to include; repeat it to set the order (default: all lessons)",
    )
    selection.add_argument("--path", choices=PATHS, help="include the lessons of this learning path")
    return parser


def _course(options: argparse.Namespace) -> Course:
    return Course.of(PATHS[options.path].lessons if options.path else options.lesson)


def _check_output(folder: Path, names: Collection[str]) -> None:
    """Reject a folder that is not writable, would expose the answer key, or holds other people's pages."""
    check_folder(folder)
    if {KEY, SCRIPT} <= {*names, *(path.name for path in folder.glob("*"))}:
        raise InputError(
            f"The course and the homework cannot share '{folder}', because students would get the answer "
            "key.",
            "Choose another folder.",
            "--output",
        )
    for path in filter(Path.exists, (folder / name for name in names)):
        check_file(path)
        if path.suffix == ".html" and path.is_file() and SIGNATURE not in path.read_bytes():
            raise InputError(
                f"This would overwrite '{path}', which Breakeven did not write.",
                "Choose another folder.",
                "--output",
            )


def write_lessons(arguments: Sequence[str], progress: Progress) -> str:
    """Write the offline course, and return the message to print."""
    description = "Write the lessons and the glossary as web pages that work offline."
    options = _parser("lessons", description).parse_args(arguments)
    course = _course(options)
    _check_output(options.output, [SCRIPT, "index.html"])
    files = course_files(course, progress)
    _check_output(options.output, files)
    write_folder(options.output, files)
    progress(1, "")
    return f"Wrote {counted(len(course.lessons), 'lesson')}. Open {options.output / 'index.html'}"


def write_worksheets(arguments: Sequence[str]) -> str:
    """Write the worksheets and their answer key, and return the message to print."""
    parser = _parser("worksheets", "Write a worksheet for each student, and a separate answer key.")
    parser.add_argument(
        "--variants",
        type=int,
        default=int(VARIANTS.default),
        metavar="N",
        help="the number of worksheets (default: %(default)s)",
    )
    parser.add_argument(
        "--seed", default=SEED.default, help="the random seed: any word or number (default: %(default)s)"
    )
    options = parser.parse_args(arguments)
    homework = Homework(_course(options), options.seed, options.variants)
    _check_output(options.output, [WORKSHEETS, KEY])
    write_folder(options.output, {WORKSHEETS: homework.worksheets(), KEY: homework.answer_key()})
    written = f"{options.output / WORKSHEETS} and {options.output / KEY}"
    return f"Wrote {written}\nBoth are marked set {homework.code}."
