"""ROC AUC is the probability that a random positive scores higher than a random negative."""

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import ROC_AXES, roc_guides
from dashboard.lessons.exercises.rankings import count_the_pairs
from dashboard.lessons.kit.drawing import dots, drag_handle, label, log_scale, relabelled_axis, square_picture
from dashboard.lessons.kit.examples import EMAIL_SCORES, EMAILS, EMAILS_INTRO, normal_quantiles, sample_scores
from dashboard.lessons.kit.formulas import Formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows
from metrics.ranking import Ranking, gini, roc_auc, roc_points

CORRECT, INCORRECT = theme.GOOD, theme.FN
PAIR_RESULTS = {
    1: ("Ranked correctly: the positive scores higher.", CORRECT),
    -1: ("Ranked incorrectly: the negative scores higher.", INCORRECT),
    0: ("The scores are tied, which counts as half.", theme.MUTED),
}
MAX_PAIRS = 5000


def _class_layout(x_axis: theme.Figure) -> theme.Figure:
    y_axis = theme.bare_axis(-0.55, 1.6, tickvals=[0, 1], ticktext=["negatives", "positives"], tickangle=-90)
    return theme.layout(x_axis, y_axis, margin={"l": 26, "r": 12, "t": 8, "b": 44})


def _score_dots(
    positive: np.ndarray, negative: np.ndarray, opacity: float, jitter: float
) -> list[theme.Figure]:
    """Return each class's scores as dots, spread vertically by `jitter` so that they can be counted."""
    positive_y, negative_y = (jitter * np.linspace(-1, 1, len(scores)) for scores in (positive, negative))
    return [
        dots(positive, 1 + positive_y, theme.faded(theme.TP, opacity), size=14),
        dots(negative, negative_y, theme.faded(theme.TN, opacity), "square", 12),
    ]


def _rank_formulas(ranking: Ranking) -> list[Formula]:
    """Return AUC and the Gini coefficient as fractions of the pairs, for a ranking without ties."""
    pairs = round(ranking.positives * ranking.negatives)
    correct_pairs = round(roc_auc(ranking) * pairs)
    correct, incorrect = term(correct_pairs, CORRECT), term(pairs - correct_pairs, INCORRECT)
    auc_steps = fraction(term("correct", CORRECT), "pairs"), fraction(correct, str(pairs))
    gini_steps = (fraction(spaced(correct, "−", incorrect), str(pairs)),)
    return [
        Formula("roc_auc", "AUC", roc_auc(ranking), auc_steps),
        Formula("gini", "Gini coefficient", gini(ranking), gini_steps),
    ]


def random_pairs(scored: ScoredRows = EMAILS) -> Experiment:
    ranking, random, auc = scored.ranking, np.random.default_rng(11), roc_auc(scored.ranking)
    positive, negative = sample_scores(ranking, MAX_PAIRS, MAX_PAIRS, random)
    correct = np.cumsum((positive > negative) + 0.5 * (positive == negative))
    sizes = np.unique(np.geomspace(1, MAX_PAIRS, 110).round().astype(int))
    position = log_scale(1, MAX_PAIRS)
    x, estimates = np.array([*map(position, sizes)]).round(4), (correct[sizes - 1] / sizes).round(4)
    typical = [np.unique([*map(scored.scale.place, scores[:100])]) for scores in (positive, negative)]
    background = _score_dots(typical[0], typical[1], opacity=0.3, jitter=0)
    pair_layout = _class_layout(theme.unit_axis("Score", **scored.scale.ticks()))
    size_axis = relabelled_axis("Pairs drawn", {position(size): f"{size:,}" for size in (1, 10, 100, 1000)})
    estimate_layout = theme.layout(size_axis, theme.unit_axis(""))
    auc_line = [theme.reference_line([0, 1], [auc] * 2, theme.INK), label(1, auc, "AUC", "top left")]

    def scene(size: float) -> Scene:
        last, is_drawn = int(size) - 1, sizes <= size
        estimate = correct[last] / size
        ends = [scored.scale.place(positive[last]), scored.scale.place(negative[last])]
        result, colour = PAIR_RESULTS[
            int(positive[last] > negative[last]) - int(positive[last] < negative[last])
        ]
        pair = [
            *background,
            theme.line(ends, [1, 0], colour, width=4),
            dots(ends, [1, 0], [theme.TP, theme.TN], ["circle", "square"], 22),
        ]
        history = [
            *auc_line,
            theme.line(x[is_drawn], estimates[is_drawn], CORRECT, width=3),
            drag_handle(position(size), estimate, CORRECT),
        ]
        steps = (
            fraction(term("correct", CORRECT), "drawn"),
            fraction(term(correct[last], CORRECT), formatting.count(size)),
        )
        caption = "The fraction converges to the AUC."
        pictures = [
            Picture("The latest pair", result, pair, pair_layout),
            Picture("Fraction ranked correctly", caption, history, estimate_layout, x=position(size)),
        ]
        formulas = [
            Formula("estimate", "Fraction correct", estimate, steps),
            Formula("roc_auc", "AUC", auc, ("area under ROC curve",)),
        ]
        sentence = (
            f"After {formatting.counted(size, 'pair')}, {formatting.percent(estimate)} are ranked correctly, "
            f"with a tie counted as half. Over all possible pairs it is {formatting.percent(auc)}: the AUC."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Pairs drawn", sizes.tolist(), 12, scene, position=position)


def _interpret(auc: float) -> str:
    if auc == 1:
        return "Every positive scores above every negative, so some threshold classifies perfectly."
    if auc == 0:
        return "Every pair is reversed, so negating the scores would give a perfect model."
    if auc == 0.5:
        return "That is the same as random guessing."
    if auc > 0.5:
        return "That is better than random guessing."
    return f"That is worse than random guessing. Negating the scores would give an AUC of {1 - auc:.3f}."


def all_pairs() -> Experiment:
    positive, negative = normal_quantiles(8)[::-1], normal_quantiles(12)[::-1]
    y, x = (np.mgrid[:8, :12] + 0.5) / np.array([8, 12])[:, None, None]

    def scene(shift: float) -> Scene:
        is_correct = (positive + shift)[:, None] > negative
        ranking = Ranking.of(np.arange(20) < 8, np.concatenate([positive + shift, negative]))
        grid = [
            dots(x[is_correct], y[is_correct], CORRECT, size=12),
            dots(x[~is_correct], y[~is_correct], INCORRECT, "x", 10),
            theme.line(*roc_points(ranking), theme.ACCENT, width=3.5),
        ]
        scores = [*_score_dots(positive + shift, negative, opacity=1, jitter=0.4), drag_handle(shift, 1.5)]
        layout = _class_layout(theme.axis("Score", range=[-5.6, 5.6]))
        pictures = [
            Picture("Scores", "Drag the positives past the negatives.", scores, layout, 360, x=shift),
            square_picture("All 96 pairs", "Correctly ranked pairs lie under the ROC curve.", grid, ROC_AXES),
        ]
        sentence = f"Pairs ranked correctly: {is_correct.sum()} of 96. {_interpret(roc_auc(ranking))}"
        return Scene(pictures, _rank_formulas(ranking), sentence)

    shifts, shortcuts = [i / 10 for i in range(-40, 41)], {"AUC 0": -4.0, "AUC 0.5": 0.0, "AUC 1": 4.0}
    return Experiment("Mean score of the positives", shifts, 1.2, scene, "{:.1f}".format, shortcuts=shortcuts)


def monotonic_transform() -> Experiment:
    truth, scores = np.array([truth for _, truth in EMAILS.rows]), np.array(EMAIL_SCORES) / 100

    def scene(log_exponent: float) -> Scene:
        exponent = 2**log_exponent
        transformed = scores**exponent
        ranking = Ranking.of(truth, transformed)
        mapping = [
            theme.reference_line([0, 1], [0, 1]),
            dots(scores[truth], transformed[truth], theme.TP, size=13),
            dots(scores[~truth], transformed[~truth], theme.TN, "square", 12),
            drag_handle(0.5, 0.5**exponent),
        ]
        curve = [*roc_guides(), theme.line(*roc_points(ranking), theme.ACCENT, width=3.5)]
        caption, axes = "The values change, but their order does not.", ("Original score", "New score")
        pictures = [
            square_picture("Transformed scores", caption, mapping, axes, y=0.5**exponent),
            square_picture("ROC curve", "The curve does not change.", curve, ROC_AXES),
        ]
        brier = metrics.brier_score_loss(truth, transformed)
        formulas = [
            *_rank_formulas(ranking),
            Formula("brier", "Brier score", brier, ("mean (score − label)²",)),
        ]
        sentence = (
            f"The mean score is now {transformed.mean():.2f}, and {ranking.counts_at(0.5).flagged} emails "
            "score at least 0.5. The Brier score depends on these values. AUC depends only on their order."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment(
        "Exponent applied to scores",
        [i / 10 for i in range(-30, 31)],
        1,
        scene,
        lambda log_exponent: f"{2**log_exponent:.2f}",
        shortcuts={"Original": 0},
    )


LESSON = Lesson(
    [
        Step(
            "Draw random pairs",
            "AUC is the area under the ROC curve. It equals the probability that a random positive scores "
            "higher than a random negative. Draw more such pairs, and the fraction that is ranked correctly "
            "approaches the AUC.",
            random_pairs,
            BINARY_SCORES,
            EMAILS_INTRO,
            "This step draws random pairs from the unchanged data.",
        ),
        Step(
            "Count every pair",
            "8 positives and 12 negatives make 96 pairs, one per cell of the ROC grid. The curve separates "
            "the correctly ranked pairs from the rest, so its area is a probability. The Gini coefficient "
            "(Somers' D) is the fraction correct minus the fraction incorrect, or 2 × AUC − 1.",
            all_pairs,
        ),
        Step(
            "Only the ranking matters",
            "Raising every score to the same power keeps their order (a monotonic transformation), so AUC "
            "and the Gini coefficient do not change. The Brier score does change: it is the mean squared "
            "difference between the score and the true label (0 or 1).",
            monotonic_transform,
        ),
    ],
    "Saying that AUC ranges from 0.5 to 1. It ranges from 0 to 1. A value well below 0.5 means that the "
    "ranking is reversed, often because the wrong class was taken as the positive class.",
    [
        Question(
            "A model's AUC is 0.2. What is the AUC if you negate every score?",
            ("0.2", "0.5", "0.8"),
            "0.8",
            "Negating the scores reverses the order of every pair, so the AUC becomes 1 − 0.2.",
        ),
        Question(
            "You divide every score by 10. What happens to the AUC?",
            ("It rises", "It stays the same", "It falls"),
            "It stays the same",
            "The order is unchanged. So a high AUC does not show that the scores are accurate probabilities.",
        ),
    ],
    [count_the_pairs],
)
