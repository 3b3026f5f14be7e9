"""AUC as the chance that a positive outranks a negative."""

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import ROC_AXES, roc_guides
from dashboard.lessons.exercises.rankings import count_the_pairs
from dashboard.lessons.kit.drawing import dots, knob, label, log_place, placed_axis, square
from dashboard.lessons.kit.examples import ABOUT_EMAILS, EMAIL_SCORES, EMAILS, normal_quantiles, sample_scores
from dashboard.lessons.kit.formulas import Formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.scored import SCORES, Scored
from metrics.ranking import Ranking, gini, roc_auc, roc_points

WON, LOST = theme.GOOD, theme.FN
RESULTS = {1: ("wins", WON), -1: ("loses", LOST), 0: ("ties, which counts as half", theme.MUTED)}
MOST_DRAWS = 5000


def _two_rows(axis: theme.Figure) -> theme.Figure:
    sides = theme.bare_axis(-0.55, 1.6, tickvals=[0, 1], ticktext=["negatives", "positives"], tickangle=-90)
    return theme.layout(axis, sides, margin={"l": 26, "r": 12, "t": 8, "b": 44})


def _rows(positive: np.ndarray, negative: np.ndarray, opacity: float, fan: float) -> list[theme.Figure]:
    """`fan` spreads each class up and down, so that its dots can be counted."""
    return [
        dots(positive, 1 + fan * np.linspace(-1, 1, len(positive)), theme.faded(theme.TP, opacity), size=14),
        dots(negative, fan * np.linspace(-1, 1, len(negative)), theme.faded(theme.TN, opacity), "square", 12),
    ]


def random_pairs(scored: Scored = EMAILS) -> Experiment:
    ranking, random, area = scored.ranking, np.random.default_rng(11), roc_auc(scored.ranking)
    positive, negative = sample_scores(ranking, MOST_DRAWS, MOST_DRAWS, random)
    wins = np.cumsum((positive > negative) + 0.5 * (positive == negative))
    draws = np.unique(np.geomspace(1, MOST_DRAWS, 110).round().astype(int))
    place = log_place(1, MOST_DRAWS)
    x, shares = np.array([*map(place, draws)]).round(4), (wins[draws - 1] / draws).round(4)
    some = [np.unique([*map(scored.scale.place, each[:100])]) for each in (positive, negative)]
    crowd = _rows(some[0], some[1], opacity=0.3, fan=0)
    scores = _two_rows(theme.unit_axis("Score", **scored.scale.ticks()))
    ticks = placed_axis("Pairs drawn", {place(n): f"{n:,}" for n in (1, 10, 100, 1000)})
    target = [theme.guide([0, 1], [area] * 2, theme.INK), label(1, area, "AUC", "top left")]

    def scene(drawn: float) -> Scene:
        last, shown = int(drawn) - 1, draws <= drawn
        high, low, share = positive[last], negative[last], wins[last] / drawn
        ends = [scored.scale.place(high), scored.scale.place(low)]
        result, colour = RESULTS[int(high > low) - int(high < low)]
        pair = [
            *crowd,
            theme.line(ends, [1, 0], colour, width=4),
            dots(ends, [1, 0], [theme.TP, theme.TN], ["circle", "square"], 22),
        ]
        path = [*target, theme.line(x[shown], shares[shown], WON, width=3), knob(place(drawn), share, WON)]
        working = (
            fraction(term("won", WON), "drawn"),
            fraction(term(wins[last], WON), formatting.count(drawn)),
        )
        caption = "It wanders, and then settles on the AUC."
        pictures = [
            Picture("The latest pair", f"The positive {result}.", pair, scores),
            Picture(
                "Share won so far", caption, path, theme.layout(ticks, theme.unit_axis("")), x=place(drawn)
            ),
        ]
        formulas = [
            Formula("share", "Share won", share, working),
            Formula("roc_auc", "AUC", area, ("area under ROC",)),
        ]
        sentence = (
            f"After {formatting.counted(drawn, 'pair')}, the positive has won {formatting.percent(share)} "
            "of the time, with a tie counted as half. Over all possible pairs it is "
            f"{formatting.percent(area)}: the AUC."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Pairs drawn", draws.tolist(), 12, scene, place=place)


def every_pair() -> Experiment:
    positive, negative = normal_quantiles(8)[::-1], normal_quantiles(12)[::-1]
    up, across = (np.mgrid[:8, :12] + 0.5) / np.array([8, 12])[:, None, None]

    def scene(lead: float) -> Scene:
        won = (positive + lead)[:, None] > negative
        ranking = Ranking.of(np.arange(20) < 8, np.concatenate([positive + lead, negative]))
        area, wins, losses = roc_auc(ranking), int(won.sum()), int((~won).sum())
        readings = {
            1: "Every positive is above every negative, so some threshold is perfect.",
            0.5: "It wins as often as it loses, as a coin would.",
            0: "It is always wrong. Flip the scores, and it is perfect.",
        }
        usual = (
            "That is better than a coin."
            if area > 0.5
            else f"That is worse than a coin. Flipped, it gets {1 - area:.3f}."
        )
        grid = [
            dots(across[won], up[won], WON, size=12),
            dots(across[~won], up[~won], LOST, "x", 10),
            theme.line(*roc_points(ranking), theme.ACCENT, width=3.5),
        ]
        rows = [*_rows(positive + lead, negative, opacity=1, fan=0.4), knob(lead, 1.5)]
        pairs, rank = str(won.size), fraction(spaced(term(wins, WON), "−", term(losses, LOST)), str(won.size))
        layout = _two_rows(theme.axis("Score", range=[-5.6, 5.6]))
        pictures = [
            Picture("Scores", "Drag the positives past the negatives.", rows, layout, 360, x=lead),
            square("All 96 pairs", "The pairs won fill the area under the ROC curve.", grid, ROC_AXES),
        ]
        formulas = [
            Formula(
                "roc_auc",
                "AUC",
                area,
                (fraction(term("won", WON), "pairs"), fraction(term(wins, WON), pairs)),
            ),
            Formula("gini", "2 × AUC − 1", gini(ranking), (rank,)),
        ]
        sentence = f"The positive wins {wins} of the {pairs} pairs. {readings.get(area, usual)}"
        return Scene(pictures, formulas, sentence)

    jumps = {"AUC 0": -4.0, "AUC 0.5": 0.0, "AUC 1": 4.0}
    return Experiment(
        "Positives' lead", [i / 10 for i in range(-40, 41)], 1.2, scene, "{:.1f}".format, jumps=jumps
    )


def only_ranks() -> Experiment:
    truth, scores = np.array([truth for _, truth in EMAILS.rows]), np.array(EMAIL_SCORES) / 100

    def scene(bend: float) -> Scene:
        bent = scores ** (2**bend)
        ranking = Ranking.of(truth, bent)
        mapping = [
            theme.guide([0, 1], [0, 1]),
            dots(scores[truth], bent[truth], theme.TP, size=13),
            dots(scores[~truth], bent[~truth], theme.TN, "square", 12),
            knob(0.5, 0.5 ** (2**bend)),
        ]
        curve = [*roc_guides(), theme.line(*roc_points(ranking), theme.ACCENT, width=3.5)]
        pairs = ranking.positives * ranking.negatives
        wins = round(roc_auc(ranking) * pairs)
        caption = "The values change, but not their order."
        pictures = [
            square("Bend the scores", caption, mapping, ("Old score", "New score"), y=0.5 ** (2**bend)),
            square("ROC curve", "It does not move.", curve, ROC_AXES),
        ]
        won, lost = term(wins, WON), term(pairs - wins, LOST)
        brier = metrics.brier_score_loss(truth, bent)
        formulas = [
            Formula("roc_auc", "AUC", roc_auc(ranking), (fraction(won, f"{pairs:g}"),)),
            Formula("gini", "2 × AUC − 1", gini(ranking), (fraction(spaced(won, "−", lost), f"{pairs:g}"),)),
            Formula("brier", "Brier score", brier, ("mean of (score − truth)²",)),
        ]
        sentence = (
            f"The mean score is now {bent.mean():.2f}, and {ranking.counts_at(0.5).flagged} emails reach "
            "0.5. The Brier score notices. AUC does not, because no two emails have changed places."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment(
        "Power",
        [i / 10 for i in range(-30, 31)],
        1,
        scene,
        lambda bend: f"{2**bend:.2f}",
        jumps={"Unbent": 0},
    )


LESSON = Lesson(
    [
        Step(
            "Draw random pairs",
            "Pick one positive and one negative at random. The positive wins if it has the higher score. "
            "Keep drawing, and the share of wins settles on the area under the ROC curve (AUC).",
            random_pairs,
            SCORES,
            ABOUT_EMAILS,
            altered="Nothing in it is changed. The pairs are drawn from it at random.",
        ),
        Step(
            "Count every pair",
            "Eight positives and twelve negatives make 96 pairs, one for each cell of the ROC grid. The "
            "curve runs exactly between the pairs won and the pairs lost. That is why the area is a "
            "probability.",
            every_pair,
        ),
        Step(
            "Only the ranks matter",
            "Raise every score to a power, and AUC stays. It reads only the order. 2 × AUC − 1, pairs won "
            "less pairs lost, is a rank correlation between score and truth, known as Somers' D or the "
            "Gini coefficient.",
            only_ranks,
        ),
    ],
    "Saying that AUC runs from 0.5 to 1. It runs from 0 to 1. A value well under 0.5 is a model that ranks "
    "backwards, often because the wrong class was taken as the positive one.",
    [
        Question(
            "A model's AUC is 0.2. What does it get if you negate every score?",
            ("0.2", "0.5", "0.8"),
            "0.8",
            "Every pair that it lost is now won, so the AUC becomes 1 − 0.2.",
        ),
        Question(
            "You divide every score by 10. What happens to the AUC?",
            ("It rises", "It stays", "It falls"),
            "It stays",
            "The order is the same. So a high AUC does not show that the scores are calibrated.",
        ),
    ],
    [count_the_pairs],
)
