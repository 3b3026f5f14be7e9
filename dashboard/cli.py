"""The `breakeven` command. Each subcommand imports what it needs, so `score` never loads the app."""

import argparse
import atexit
import gc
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
from dashboard.phrases import quoted
from dashboard.settings import FLAGS, Option, Settings, SourceOption, read_rule
from dashboard.settings.names import as_filed, to_shown
from dashboard.settings.spelling import Field

if TYPE_CHECKING:
    from dashboard.evaluation import Evaluation

COMMANDS = """\
commands:
  breakeven [FILE]                       open the dashboard, on FILE if given
  breakeven score FILE [--json]          print the metrics
  breakeven report FILE -o report.html   write the offline report
  breakeven table FILE [--format latex]  print methods by data sets, with the mean and SD over runs

Each command has its own --help."""
POOLED = ("pooled-runs", "pooled-models", "maybe-a-unit", "unmatched-cases")
SECTIONS = {
    "columns": "Found from the file unless given. COL is a header, or a position from 1.",
    "results": None,
    "deciding": "For scores of two classes, or of one class against the rest.",
    "reading": "Needed only where the file is ambiguous.",
    "report": None,
}


def _task_flags() -> list[Option[str]]:
    from dashboard.tasks.registry import TASKS

    return [option for task in TASKS.values() for option in task.flags]


def _file_parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"breakeven {command}", description=description)
    parser.add_argument("file", type=Path, metavar="FILE", help="a file of predictions, or a folder of parts")
    add = {name: parser.add_argument_group(name, about).add_argument for name, about in SECTIONS.items()}
    for flag, field in FLAGS.items():
        if field.spelling.section != "report" or command == "report":
            add[field.spelling.section](flag, dest=field.name, **_argument(field))
    for option in _task_flags():
        add["results"](f"--{option.key}", choices=option.among, help=option.help)
    add["results"]("--intervals", action="store_true", help="add 95%% intervals, and tests between models")
    add["results"](
        "--settings", metavar="FILE", type=Path, help="saved from the app; other options win over it"
    )
    add["deciding"](
        "--tune-file", metavar="FILE", type=Path, help="the rows that choose the threshold, in a file"
    )
    add["deciding"]("--class", dest="one_class", metavar="LABEL", help="judge this class against the rest")
    add["reading"](
        "--with",
        metavar="FILE",
        type=Path,
        action="append",
        dest="others",
        help="join another file: the truth, the predictions or another model; repeats",
    )
    return parser


def _argument(field: Field) -> dict[str, Any]:
    """A setting's flag in argparse's terms."""
    spelling = field.spelling
    repeats = field.repeats or spelling.joins
    about = "; ".join(filter(None, [spelling.help, "repeats" * repeats])).replace("%", "%%")
    if field.is_switch:
        return {"action": argparse.BooleanOptionalAction, "help": about}
    action = "append" if repeats else "store"
    return {"action": action, "metavar": spelling.metavar, "choices": spelling.choices, "help": about}


def _settings(options: argparse.Namespace) -> Settings:
    settings, given = Settings(), vars(options)
    if options.settings:
        from dashboard.settings.file import parse_settings  # Pydantic is slow to import.

        settings = parse_settings(options.settings.read_bytes())
    for field in FLAGS.values():
        if given.get(field.name) is not None:
            settings = field.apply(settings, field.parse(given[field.name]))
    for option in _task_flags():
        settings = settings.set(option, given[option.key]) if given[option.key] else settings
    return as_filed(settings)


def _progress(share: float, doing: str) -> None:
    if sys.stderr.isatty():
        bar = f"[{'#' * round(20 * share):<20}] {doing}" if share < 1 else ""
        print(f"\r{bar[:79]:<79}\r", end="", file=sys.stderr, flush=True)


def _open(options: argparse.Namespace, *, one_run: bool = False) -> "Evaluation":
    from dashboard.evaluation.fit import check_fit
    from dashboard.intake import load, on_one_run
    from dashboard.intake.reading import read_files
    from dashboard.intake.source import from_paths
    from dashboard.tasks.registry import evaluate

    settings = _settings(options)
    files = from_paths(options.file, *options.others or (), *filter(None, [options.tune_file])).files
    if options.tune_file:
        settings = replace(
            settings.with_own(files[-1].name, "use", "tuning"), tune_on=options.tune_on and settings.tune_on
        )
    table = read_files(files, settings.reading, _progress)
    sources = dict.fromkeys(name for origin in table.origins for name in (origin.file, origin.label))
    for option in map(SourceOption.parse, options.own or ()):
        if option.source not in sources:
            raise InputError(
                f"There is no source '{option.source}'. Choose among {quoted(sources)} (--read)."
            )
    # A header that is given as a flag means that column in each file.
    predictions = load(table, settings.roles, in_each_source=bool(options.scores or options.predicted))
    check_fit(settings if options.one_class is None else replace(settings, metrics=None), predictions)
    evaluation = evaluate(predictions, on_one_run(predictions, settings) if one_run else settings)
    if options.one_class is not None:
        evaluation = evaluation.for_class(
            to_shown(settings).get(("class", options.one_class), options.one_class)
        )
        check_fit(Settings(metrics=tuple(_asked(options, evaluation))), evaluation.predictions)
    _check_deciding(options, evaluation)
    if evaluation.task.run_models:
        evaluation.task.run_models(evaluation, _asked(options, evaluation), _progress)
    return evaluation


def _asked(options: argparse.Namespace, evaluation: "Evaluation") -> Sequence[str]:
    return evaluation.settings.metrics or () if options.metrics else ()


def _check_deciding(options: argparse.Namespace, evaluation: "Evaluation") -> None:
    """Refuse an option that would do nothing here."""
    task, settings, given = evaluation.task, evaluation.settings, vars(options)
    scored = [each for each in evaluation.for_each_model() if each.has_scores]
    by_label = task.one_vs_rest and task.one_vs_rest.threshold
    for name in (
        "threshold",
        "tune_on",
        "tune_file",
        "confidence",
        "review_from",
        "review_capacity",
        "review_cost",
    ):
        if given[name] is not None and not (
            scored and (task.thresholds or (by_label and "review" not in name))
        ):
            needs = "binary scores" if "review" in name else "binary or multilabel scores"
            remedy = "--class" if scored and task.one_vs_rest else "--score"
            raise InputError(
                f"--{name.replace('_', '-')} needs {needs}, and this file was read as {task.name} "
                f"{'scores' if scored else 'predictions with no scores'}. Leave it out, or pass {remedy}."
            )
    bare = (settings.threshold, *(each.value for each in settings.thresholds))
    kinds = {read_rule(each).kind for each in bare if isinstance(each, str)}
    if options.confidence and kinds.isdisjoint(("precision", "recall")):
        raise InputError("--confidence goes with a floor. Pass --threshold precision:0.9 or recall:0.8 too.")
    if options.review_from and options.review_capacity:
        raise InputError("--review-from and --review-capacity each set the band's lower edge. Pass only one.")
    if options.review_cost and "cost" not in kinds and not (settings.costs or settings.class_costs):
        raise InputError("--review-cost needs the costs of mistakes. Pass --threshold cost:FP,FN too.")


def _score(arguments: Sequence[str]) -> None:
    parser = _file_parser("score", "Print the metrics of a file of predictions.")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(arguments)

    from dashboard.evaluation.result import score, with_intervals
    from dashboard.printout import printout

    evaluation = _open(options)
    result = score(evaluation, _asked(options, evaluation))
    if options.intervals:
        result = with_intervals(result, evaluation, _progress)
    _progress(1, "")
    if options.json:
        print(json.dumps(result, indent=2, allow_nan=False))
    else:
        print(printout(result, evaluation.predictions))


def _report(arguments: Sequence[str]) -> None:
    parser = _file_parser("report", "Write the Present page as one HTML file that works offline.")
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"), metavar="FILE")
    options = parser.parse_args(arguments)

    from dashboard.report import report

    inputs = (options.file, options.settings, options.tune_file, *(options.others or ()))
    if any(path and path.resolve() == options.output.resolve() for path in inputs):
        raise InputError(f"The report would overwrite '{options.output}'. Name another file with -o.")
    options.output.write_bytes(report(_open(options, one_run=True), _progress))
    _progress(1, "")
    print(f"Wrote {options.output}")


def _table(arguments: Sequence[str]) -> None:
    parser = _file_parser("table", "Print methods by data sets, with the mean and SD over their runs.")
    parser.add_argument("--format", choices=("markdown", "latex", "csv"), default="markdown")
    options = parser.parse_args(arguments)

    from dashboard.evaluation.run_table import run_tables
    from dashboard.printout import printable
    from dashboard.views.compare.paper import FORMATS

    if options.by:
        raise InputError("A table has no groups. Leave --by out, or pass that column as --dataset.")
    evaluation = _open(options)
    if not (metrics := list(evaluation.chosen.values())):
        raise InputError("The file lacks the columns that those metrics need. Choose others (--metric).")
    tables = run_tables(evaluation, metrics, _progress)
    _progress(1, "")
    # What is true only of all the rows pooled is no news here.
    on_the_file = (each for each in evaluation.predictions.findings if each.code not in POOLED)
    for each in (*on_the_file, *tables[0].warnings):
        if each.is_warning:
            advice = f" Try {each.remedy.option}" if each.remedy else ""
            print(printable(f"breakeven: warning: {each.text}{advice}"), file=sys.stderr)
    print(printable(FORMATS[options.format](tables)), end="")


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


SUBCOMMANDS: dict[str, Callable[[Sequence[str]], None]] = {
    "score": _score,
    "report": _report,
    "table": _table,
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments and arguments[0] in SUBCOMMANDS:
            atexit.register(gc.freeze)  # A last sweep over every module is a twentieth of a short run.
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
