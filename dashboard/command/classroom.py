"""The commands for a teacher: `breakeven lessons` and `breakeven worksheets`."""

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
        epilog="lessons:\n" + "\n".join(f"  {name:<22}{each.title}" for name, each in CONTENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--lesson",
        action="append",
        default=[],
        metavar="NAME",
        help="repeats, in your order; all unless given",
    )
    which.add_argument("--path", choices=PATHS, help="the lessons of a path that Learn suggests")
    return parser


def _course(options: argparse.Namespace) -> Course:
    return Course.of(PATHS[options.path].lessons if options.path else options.lesson)


def _check(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder that cannot be written, or in which these files would replace someone else's pages."""
    check_folder(folder)
    if {KEY, SCRIPT} <= {*names, *(path.name for path in folder.glob("*"))}:
        raise InputError(
            f"With a course and its homework in '{folder}', students would get the key. Name another folder "
            "with -o."
        )
    for path in filter(Path.exists, (folder / name for name in names)):
        check_file(path)
        if path.suffix == ".html" and path.is_file() and SIGNATURE not in path.read_bytes():
            raise InputError(
                f"That would overwrite '{path}', which Breakeven did not write. Name another folder with -o."
            )


def write_lessons(arguments: Sequence[str], progress: Progress) -> str:
    """Gives what to tell the user."""
    about = "Write the lessons and the glossary as pages that need no server and no network."
    options = _parser("lessons", about).parse_args(arguments)
    course = _course(options)
    _check(options.output, [SCRIPT, "index.html"])
    files = course_files(course, progress)
    _check(options.output, files)
    write_folder(options.output, files)
    progress(1, "")
    return f"Wrote {counted(len(course.lessons), 'lesson')}. Open {options.output / 'index.html'}"


def write_worksheets(arguments: Sequence[str]) -> str:
    parser = _parser("worksheets", "Write a worksheet for each student, and a separate key.")
    parser.add_argument(
        "--variants", type=int, default=int(VARIANTS.default), metavar="N", help="%(default)s unless given"
    )
    parser.add_argument("--seed", default=SEED.default, help="any word or number; %(default)s unless given")
    options = parser.parse_args(arguments)
    homework = Homework(_course(options), options.seed, options.variants)
    _check(options.output, [WORKSHEETS, KEY])
    write_folder(options.output, {WORKSHEETS: homework.worksheets(), KEY: homework.answer_key()})
    written = f"{options.output / WORKSHEETS} and {options.output / KEY}"
    return f"Wrote {written}\nBoth are marked set {homework.code}."
