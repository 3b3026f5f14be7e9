"""A step that draws the ROC curve, the PR curve and the BEP for rows that the student types or pastes."""

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import pr_guides, pr_line, roc_guides, roc_line
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.intake.reading import File, read_files
from dashboard.lessons.kit.formulas import Formula, rate_formula
from dashboard.lessons.kit.lesson import BEP_SHORTCUT, Experiment, Scene, Step, TextInput
from dashboard.lessons.kit.outcomes import partial_pr, partial_roc, pr_picture, ranking_strip, roc_picture
from dashboard.lessons.kit.practice import small_table
from dashboard.lessons.kit.scored import ScoredRows, row_table, top_k_experiment
from dashboard.settings import Option, Reading, Roles
from metrics.counts import Counts
from metrics.ranking import Ranking, break_even, roc_auc

FORMAT_ADVICE = "Start with the header “class,score”, then write one line per row, such as “spam,0.9”."
DROPPED_ROW_CODES = ("uneven-rows", "short-rows", "skipped-rows", "incomplete-rows", "no-label-marks")


def _rows_text(labels: str, scores: str) -> str:
    return "\n".join(["class score", *map(" ".join, zip(labels, scores.split(), strict=True))])


_EVEN_SCORES = "0.95 0.85 0.75 0.65 0.55 0.45 0.35 0.25 0.15 0.05"
PRESETS = {
    "A good model": _rows_text("ppnpnpnnnn", _EVEN_SCORES),
    "Tied scores": _rows_text("ppnpnpnnpn", "0.9 0.8 0.7 0.6 0.6 0.6 0.4 0.3 0.3 0.1"),
    "One positive": _rows_text("nnpnnnnnnn", _EVEN_SCORES),
    "A perfect model": _rows_text("ppppnnnnnn", _EVEN_SCORES),
    "Chance level": _rows_text("npnpnnpnpn", _EVEN_SCORES),
    "Worse than chance": _rows_text("nnnpnnpnpp", _EVEN_SCORES),
}


def _normalise(text: str) -> str:
    """Convert textbook notation (bracketed pairs, typographic minus signs, transposed tables) to a file."""
    lines = text.translate(str.maketrans("−–", "--", "()")).strip().splitlines()
    cells = [line.replace(",", " ").split() for line in lines]
    is_transposed = len(cells) == 2 and len(cells[0]) > 3 and len(cells[0]) == len(cells[1])
    return "\n".join(map(",".join, zip(*cells, strict=True)) if is_transposed else lines)


def read_rows(text: str, positive: str) -> ScoredRows:
    """Read the text like a file, but reject an unusable row instead of dropping it: it is easy to fix."""
    try:
        table = read_files([File("Your rows", _normalise(text).encode(errors="replace"), "utf-8")], Reading())
        predictions = load(table, Roles(task="binary", positive=positive.strip() or None))
    except InputError as error:
        # The original advice refers to controls that a lesson does not have.
        raise InputError(error.cause, FORMAT_ADVICE) from None
    if problems := [finding.text for finding in predictions.findings if finding.code in DROPPED_ROW_CODES]:
        raise InputError(problems[0], f"Fix that to see the curves. {FORMAT_ADVICE}")
    if (scores := predictions.models[0].scores) is None:
        raise InputError("No score column was found.", FORMAT_ADVICE)
    ranking = Ranking.of(predictions.truth, scores)
    if not (ranking.positives and ranking.negatives):
        raise InputError("All the rows have the same class.", "Add a row of the other class.")
    return ScoredRows(ranking, predictions.classes)


def both_curves(text: str, positive: str = "") -> Experiment:
    scored = read_rows(text, positive)
    strip, curves, bep = ranking_strip(scored), scored.curves, break_even(scored.ranking)
    faint = theme.faded(theme.ACCENT, 0.3)
    roc = [*roc_guides(), *roc_line(curves, faint), theme.bep_marker(curves.bep_fpr, bep.value)]
    pr = [*pr_guides(None), *pr_line(curves, faint), theme.bep_marker(bep.value, bep.value)]
    auc, name = roc_auc(scored.ranking), phrases.clipped(scored.classes[1])
    roc_caption = f"The area under the curve (AUC) is {formatting.number(auc)}."
    pr_caption = "The diamond marks the BEP on both curves."

    def scene(counts: Counts) -> Scene:
        pictures = [
            roc_picture(roc_caption, [*roc, partial_roc(scored, counts)], counts),
            pr_picture(pr_caption, [*pr, partial_pr(scored, counts)], counts),
        ]
        formulas = [
            rate_formula("recall", counts, "Recall (TPR)"),
            rate_formula("fpr", counts, "FPR"),
            rate_formula("precision", counts),
            Formula("bep", "BEP", bep.value, colour=theme.BEP),
        ]
        predicted, actual = formatting.count(counts.flagged), formatting.count(counts.positives)
        sentences = [f"Predicted “{name}”: {predicted}. Actually “{name}”: {actual}."]
        if counts.flagged == counts.positives:
            sentences.append("This is the BEP.")
        elif bep.exact:
            sentences.append(f"The BEP is at the top {actual}.")
        else:
            sentences.append(f"The BEP is at the top {actual}, but no threshold can split the tie there.")
        if auc < 0.5:
            sentences.append(f"The ranking is worse than chance. Is “{name}” really the positive class?")
        passage = small_table(row_table(scored), round(counts.flagged)) if scored.rows else None
        return Scene(pictures, formulas, " ".join(sentences), strip(counts), passage)

    return top_k_experiment(scored, scene, {BEP_SHORTCUT: "bep"})


TYPED_ROWS_STEP = Step(
    "Your own rows",
    "Type a few rows, each with its true class and its score, and check each point by hand. The break-even "
    "point (BEP) is where precision equals recall.",
    both_curves,
    text_inputs=(
        TextInput("Rows", Option("lesson_rows", PRESETS["A good model"]), 3000, lines=4),
        TextInput("Positive class", Option("lesson_positive", ""), 100, placeholder="Detected automatically"),
    ),
    presets={name: (rows,) for name, rows in PRESETS.items()},
)
