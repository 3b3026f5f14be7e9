"""A step for rows that the learner types or pastes: both curves and the BEP, one row at a time."""

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import pr_guides, pr_line, roc_guides, roc_line
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.intake.reading import File, read_files
from dashboard.lessons.kit.formulas import Formula, rate
from dashboard.lessons.kit.lesson import BEP_JUMP, Experiment, Prompt, Scene, Step
from dashboard.lessons.kit.outcomes import (
    pr_picture,
    pr_so_far,
    ranking_strip,
    roc_picture,
    roc_so_far,
)
from dashboard.lessons.kit.practice import small_table
from dashboard.lessons.kit.scored import Scored, down_the_ranking, row_table
from dashboard.settings import Option, Reading, Roles
from metrics.counts import Counts
from metrics.ranking import Ranking, break_even, roc_auc

FORM = "The surest form is the header “class,score”, and then a line such as “spam,0.9” for each row."
LOST_ROWS = ("uneven-rows", "short-rows", "skipped-rows", "incomplete-rows", "no-label-marks")


def _rows(truth: str, scores: str) -> str:
    return "\n".join(["class score", *map(" ".join, zip(truth, scores.split(), strict=True))])


_TENTHS = "0.95 0.85 0.75 0.65 0.55 0.45 0.35 0.25 0.15 0.05"
PRESETS = {
    "A fair model": _rows("ppnpnpnnnn", _TENTHS),
    "Tied scores": _rows("ppnpnpnnpn", "0.9 0.8 0.7 0.6 0.6 0.6 0.4 0.3 0.3 0.1"),
    "One positive": _rows("nnpnnnnnnn", _TENTHS),
    "A perfect model": _rows("ppppnnnnnn", _TENTHS),
    "A useless model": _rows("npnpnnpnpn", _TENTHS),
    "A backwards model": _rows("nnnpnnpnpp", _TENTHS),
}


def _as_a_file(text: str) -> str:
    """Books print pairs in brackets, several kinds of minus, and tables that lie on their side."""
    lines = text.translate(str.maketrans("−–", "--", "()")).strip().splitlines()
    cells = [line.replace(",", " ").split() for line in lines]
    on_its_side = len(cells) == 2 and len(cells[0]) == len(cells[1]) > 3
    return "\n".join(map(",".join, zip(*cells, strict=True)) if on_its_side else lines)


def read_rows(text: str, positive: str) -> Scored:
    """As a file would be read, but a row that would be left out is an error: ten rows are easy to mend."""
    try:
        table = read_files([File("Your rows", _as_a_file(text).encode(errors="replace"), "utf-8")], Reading())
        predictions = load(table, Roles(task="binary", positive=positive.strip() or None))
    except InputError as error:
        cause = phrases.without_options(str(error)).partition(". ")[0].removesuffix(".")
        raise InputError(f"{cause}. {FORM}") from None
    if faults := [each.text for each in predictions.findings if each.code in LOST_ROWS]:
        raise InputError(f"{phrases.without_options(faults[0])} Mend that to see the curves. {FORM}")
    if (scores := predictions.models[0].scores) is None:
        raise InputError(f"No column was taken for the scores. {FORM}")
    ranking = Ranking.of(predictions.truth, scores)
    if not (ranking.positives and ranking.negatives):
        raise InputError("The curves need rows of both classes. Add a row of the other.")
    return Scored(ranking, predictions.classes)


def both_curves(text: str, positive: str = "") -> Experiment:
    scored = read_rows(text, positive)
    strip, curves, point = ranking_strip(scored), scored.curves, break_even(scored.ranking)
    faint = theme.faded(theme.ACCENT, 0.3)
    roc = [*roc_guides(), *roc_line(curves, faint), theme.bep_marker(curves.bep_fpr, point.value)]
    pr = [*pr_guides(None), *pr_line(curves, faint), theme.bep_marker(point.value, point.value)]
    area, name = roc_auc(scored.ranking), phrases.clipped(scored.classes[1])
    doubt = f" They rank worse than chance. Is “{name}” really the positive class?" if area < 0.5 else ""

    def scene(counts: Counts) -> Scene:
        pictures = [
            roc_picture(
                f"The area under it is {formatting.number(area)}.", [*roc, roc_so_far(scored, counts)], counts
            ),
            pr_picture("The diamond is the BEP, on both curves.", [*pr, pr_so_far(scored, counts)], counts),
        ]
        formulas = [
            rate("recall", counts, "Recall, or TPR"),
            rate("fpr", counts, "FPR"),
            rate("precision", counts),
            Formula("bep", "BEP", point.value, colour=theme.BEP),
        ]
        flagged, positives = formatting.count(counts.flagged), formatting.count(counts.positives)
        reading = (
            "This is the BEP."
            if counts.flagged == counts.positives
            else f"The BEP is at {positives} "
            f"flagged{'' if point.exact else ', inside a tie that no threshold parts'}."
        )
        passage = small_table(row_table(scored), round(counts.flagged)) if scored.rows else None
        sentence = f"Flagged: {flagged}. Truly “{name}”: {positives}. {reading}{doubt}"
        return Scene(pictures, formulas, sentence, strip(counts), passage)

    return down_the_ranking(scored, scene, {BEP_JUMP: "bep"})


OWN_ROWS = Step(
    "Your own rows",
    "Take ten rows from a textbook, each with its class and its score, in any order. Step down the "
    "ranking, and check each point against your own working.",
    both_curves,
    typed=(
        Prompt("Rows", Option("lesson_rows", PRESETS["A fair model"]), 3000, lines=4),
        Prompt("Positive class", Option("lesson_positive", ""), 100, placeholder="Found from the rows"),
    ),
    presets={name: (rows,) for name, rows in PRESETS.items()},
)
