"""The `breakeven` command. Each subcommand imports what it needs, so `score` never loads the app."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dashboard import __version__
from dashboard.errors import InputError

if TYPE_CHECKING:
    from dashboard.intake.predictions import Predictions
    from dashboard.settings import Settings

COMMANDS = """\
commands:
  breakeven [FILE]                       open the dashboard, on FILE if given
  breakeven score FILE [--json]          print the metrics
  breakeven report FILE -o report.html   write the offline report

Each command has its own --help."""


def _file_parser(command: str, description: str) -> argparse.ArgumentParser:
    from dashboard.analysis.clustering.noise import NOISE
    from metrics.catalogue import TASKS
    from metrics.rules import FORMS

    parser = argparse.ArgumentParser(prog=f"breakeven {command}", description=description)
    parser.add_argument("file", type=Path, metavar="FILE", help="a file of predictions, or a folder of parts")
    add = parser.add_argument_group(
        "columns", "Found from the file unless given. COL is a header, or a position from 1."
    ).add_argument
    add("--task", choices=TASKS)
    add(
        "--truth",
        metavar="COL",
        action="append",
        help="repeats, for several references or a column per label",
    )
    add("--predicted", metavar="COL", action="append", help="repeats")
    add("--score", metavar="COL", action="append", dest="scores", help="repeats")
    add("--positive", metavar="LABEL", help="the positive class")
    add("--weight", metavar="COL", help="how much each row matters")
    add("--count", metavar="COL", help="how many rows each row stands for")
    add(
        "--flip",
        metavar="MODEL",
        action="append",
        dest="flipped",
        help="a low score of this model is positive",
    )
    add = parser.add_argument_group("results").add_argument
    add("--threshold", metavar="X", help=f"a number, or {FORMS}".replace("%", "%%"))
    add("--metric", metavar="KEY", action="append", help="repeats")
    add("--where", metavar="COL=X", action="append", help="keep rows: split=test, age=30..40; repeats")
    add("--noise", choices=NOISE.among, help="what to make of the cluster -1")
    add("--intervals", action="store_true", help="add 95%% intervals and, between models, paired tests")
    add("--settings", metavar="FILE", type=Path, help="saved from the app; other options win over it")
    add = parser.add_argument_group("reading", "Needed only where the file is ambiguous.").add_argument
    add(
        "--with",
        metavar="FILE",
        type=Path,
        action="append",
        dest="others",
        help="join another file's columns",
    )
    add("--join-on", metavar="COL", help="the id that matches their rows")
    add("--sheet", help="a workbook's sheet or an archive's member")
    add("--encoding")
    add("--delimiter")
    add("--decimal", choices=".,")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    return parser


def _overridden(part: Any, options: argparse.Namespace) -> Any:
    """A part of the settings, with the options that are named like its fields."""
    given = {name: value for name in vars(part) if (value := getattr(options, name, None)) is not None}
    return replace(part, **{name: tuple(v) if isinstance(v, list) else v for name, v in given.items()})


def _settings(options: argparse.Namespace) -> "Settings":
    from dashboard.analysis.clustering.noise import NOISE
    from dashboard.link import parse_filter, parse_threshold
    from dashboard.settings import Settings
    from dashboard.settings_file import parse_settings

    saved = parse_settings(options.settings.read_bytes()) if options.settings else Settings()
    settings = replace(
        saved, reading=_overridden(saved.reading, options), roles=_overridden(saved.roles, options)
    )
    for text in options.where or ():
        settings = settings.with_filter(parse_filter(text))
    if options.noise:
        settings = settings.set(NOISE, options.noise)
    if options.threshold is not None:
        settings = replace(settings, threshold=parse_threshold(options.threshold), thresholds=())
    return replace(settings, metrics=tuple(dict.fromkeys(options.metric))) if options.metric else settings


def _progress(share: float, doing: str) -> None:
    if sys.stderr.isatty():
        bar = f"[{'#' * round(20 * share):<20}] {doing}" if share < 1 else ""
        print(f"\r{bar[:79]:<79}\r", end="", file=sys.stderr, flush=True)


def _open(options: argparse.Namespace) -> tuple["Predictions", "Settings"]:
    from dashboard.analysis import results
    from dashboard.intake import load
    from dashboard.intake.source import from_paths
    from dashboard.settings_file import check_fit

    settings = _settings(options)
    table = from_paths(options.file, *options.others or ()).read(settings.reading, _progress)
    predictions = load(table, settings.roles)
    check_fit(settings, predictions)
    has_scores = any(model.scores is not None for model in predictions.models)
    if options.threshold is not None and not (has_scores and predictions.task in ("binary", "multilabel")):
        raise InputError(
            f"--threshold needs binary or multilabel scores, and this file was read as {predictions.task} "
            f"{'scores' if has_scores else 'predictions with no scores'}. Leave it out, or pass --score."
        )
    predictions = results.in_view(predictions, settings)
    results.request(predictions, settings, options.metric or (), _progress)
    return predictions, settings


def _score(arguments: Sequence[str]) -> None:
    parser = _file_parser("score", "Print the metrics of a file of predictions.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)

    from dashboard.analysis.score import score, with_intervals
    from dashboard.printout import choices, printout

    predictions, settings = _open(options)
    result = score(predictions, settings, settings.metrics or () if options.metric else ())
    if options.intervals:
        result = with_intervals(result, predictions, settings, _progress)
    _progress(1, "")
    if options.json:
        print(json.dumps(result, indent=2, allow_nan=False))
    else:
        print(printout(result, predictions.table.name, choices(predictions)))


def _report(arguments: Sequence[str]) -> None:
    parser = _file_parser("report", "Write the Present page as one HTML file that works offline.")
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"), metavar="FILE")
    parser.add_argument("--model", metavar="NAME", help="the model to present; the first unless given")
    options = parser.parse_args(arguments)

    from dashboard.report import report
    from dashboard.settings_file import check_fit

    inputs = (options.file, options.settings, *(options.others or ()))
    if any(path and path.resolve() == options.output.resolve() for path in inputs):
        raise InputError(f"The report would overwrite '{options.output}'. Name another file with -o.")
    predictions, settings = _open(options)
    settings = replace(settings, model=options.model or settings.model)
    check_fit(settings, predictions)
    options.output.write_bytes(report(predictions, settings, _progress))
    _progress(1, "")
    print(f"Wrote {options.output}")


def _serve(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="breakeven",
        description="Judge a model from its predictions.",
        epilog=COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "file", type=Path, metavar="FILE", nargs="?", help="the file that the dashboard opens on"
    )
    parser.add_argument("--port", type=int, metavar="N", help="8501, or the next free one, unless given")
    parser.add_argument("--host", metavar="H", help="the address to listen on; 127.0.0.1 unless given")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--version", action="version", version=f"breakeven {__version__}")
    options = parser.parse_args(arguments)

    from dashboard.launcher import launch

    launch(options.file, options.host, options.port, browser=not options.no_browser)


def _refuse(cause: str) -> int:
    from dashboard.printout import printable

    _progress(1, "")
    print(printable(f"breakeven: {cause}"), file=sys.stderr)
    return 2


SUBCOMMANDS: dict[str, Callable[[Sequence[str]], None]] = {"score": _score, "report": _report}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments and arguments[0] in SUBCOMMANDS:
            SUBCOMMANDS[arguments[0]](arguments[1:])
        else:
            _serve(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, `head` say, has all that it wants. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(f"Cannot use '{error.filename}': {error.strerror}. Check the path.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
