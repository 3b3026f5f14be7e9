"""Exercises that are answered by dragging a threshold slider to one of ten scores."""

from collections.abc import Callable, Sequence
from random import Random

from dashboard.display import formatting
from dashboard.display.charts.curves import pr_guides, pr_line, roc_guides, roc_line
from dashboard.lessons.exercises.rankings import THRESHOLD_RULE, random_rows, top_k_counts
from dashboard.lessons.kit.lesson import Blank, Exercise, Experiment, Picture, Scene
from dashboard.lessons.kit.outcomes import dotted_matrix, pr_picture, roc_picture, score_strip
from dashboard.lessons.kit.scored import ScoredRows, row_table
from metrics.cost_matrix import CostMatrix, flag_none_cost, total_cost
from metrics.counts import Counts, fpr, precision, recall

DRAG_CAPTION = "You can also drag the ring."


def _roc_curve(scored: ScoredRows, counts: Counts) -> Picture:
    return roc_picture(DRAG_CAPTION, [*roc_guides(), *roc_line(scored.curves)], counts)


def _pr_curve(scored: ScoredRows, counts: Counts) -> Picture:
    return pr_picture(DRAG_CAPTION, [*pr_guides(None), *pr_line(scored.curves)], counts)


def _threshold_exercise(
    title: str,
    question: str,
    scored: ScoredRows,
    answer: float,
    hint: Callable[[Counts], str],
    solution: Sequence[str],
    picture: Callable[[ScoredRows, Counts], Picture] = dotted_matrix,
) -> Exercise | None:
    """Return the exercise, or None if the slider would start on the answer. `hint` explains a wrong one."""
    scores = [score for score, _ in scored.rows]
    if answer not in scores[1:]:
        return None
    strip, counts_at = score_strip(scored), scored.ranking.counts_at

    def scene(threshold: float) -> Scene:
        return Scene([picture(scored, counts_at(threshold))], [], "", strip(threshold))

    slider = Experiment(
        "Threshold", scores, scores[0], scene, formatting.exact, scored.scale.place, filled="right"
    )
    wrong_answers = [(score, hint(counts_at(score))) for score in scores if score != answer]
    blank = Blank("Threshold", answer, wrong_answers, exact=True)
    return Exercise(title, f"{question} {THRESHOLD_RULE}", row_table(scored), [blank], solution, slider)


def reach_a_recall(random: Random) -> Exercise | None:
    scored, required_tp = random_rows(random, 5), random.choice((3, 4))
    minimum = f"{20 * required_tp}%"
    answer = max(score for score, _ in scored.rows if scored.ranking.counts_at(score).tp >= required_tp)

    def hint(counts: Counts) -> str:
        if counts.tp < required_tp:
            return f"Recall is {recall(counts):.0%} here, which is below {minimum}."
        return f"Recall is {recall(counts):.0%} here, but a higher threshold also reaches {minimum}."

    question = f"Which of these scores is the highest threshold that gives a recall of at least {minimum}?"
    solution = [
        f"There are 5 actual positives, so a recall of {minimum} needs {required_tp} true positives.",
        f"Going down from the highest score, that is first reached at {answer:g}.",
    ]
    return _threshold_exercise("Reach a minimum recall", question, scored, answer, hint, solution)


def spend_false_alarms(random: Random) -> Exercise | None:
    """Ask for the lowest threshold within a maximum false positive rate."""
    scored, allowed_fp = random_rows(random, 5), random.choice((1, 2))
    maximum = f"{20 * allowed_fp}%"
    k = max((k for k in range(1, 11) if top_k_counts(scored, k).fp <= allowed_fp), default=1)
    answer = scored.rows[k - 1][0]

    def hint(counts: Counts) -> str:
        if counts.fp > allowed_fp:
            return f"FPR is {fpr(counts):.0%} here, which is above {maximum}."
        return f"FPR is {fpr(counts):.0%} here, but a lower threshold also stays within {maximum}."

    question = (
        "Which of these scores is the lowest threshold that gives a false positive rate (FPR) of at most "
        f"{maximum}?"
    )
    solution = [
        f"There are 5 actual negatives, so {maximum} allows "
        f"{formatting.counted(allowed_fp, 'false positive')}.",
        "Go down from the highest score, and stop before the next false positive would exceed that: at "
        f"{answer:g}.",
    ]
    title = "Limit the false positive rate"
    return _threshold_exercise(title, question, scored, answer, hint, solution, _roc_curve)


def break_even_threshold(random: Random) -> Exercise | None:
    positives = random.randint(3, 6)
    scored = random_rows(random, positives)
    answer = scored.threshold_for("bep")
    # If the top row were negative, precision and recall would also be equal there, at 0.
    if not scored.rows[0][1]:
        return None

    def hint(counts: Counts) -> str:
        advice = "Lower the threshold." if counts.flagged < positives else "Raise the threshold."
        return f"Precision is {precision(counts):.0%} and recall is {recall(counts):.0%} here. {advice}"

    question = "Which of these scores is the threshold at which precision equals recall?"
    solution = [
        f"They are equal when the number of predicted positives equals the {positives} actual positives.",
        f"The top {positives} rows end at the score {answer:g}.",
    ]
    title = "Find the break-even threshold"
    return _threshold_exercise(title, question, scored, answer, hint, solution, _pr_curve)


def cheapest_threshold(random: Random) -> Exercise | None:
    scored = random_rows(random, random.randint(4, 5))
    costs = CostMatrix(fp=random.randint(1, 3), fn=random.randint(2, 5))
    totals = [total_cost(top_k_counts(scored, k), costs) for k in range(1, 11)]
    if costs.fp == costs.fn or totals.count(min(totals)) > 1:
        return None
    answer = scored.threshold_for(f"cost:{costs.fp},{costs.fn}")

    def hint(counts: Counts) -> str:
        return (
            f"The total cost here is {costs.fp} × {counts.fp} + {costs.fn} × {counts.fn} = "
            f"{total_cost(counts, costs):g}. Another threshold costs less."
        )

    question = (
        f"A false positive costs {costs.fp} and a false negative costs {costs.fn}. Which of these scores is "
        "the threshold with the lowest total cost?"
    )
    solution = [
        f"Predicting every row negative costs {flag_none_cost(scored.ranking, costs):g}. Going down "
        f"from the highest score, each positive saves {costs.fn} and each negative adds {costs.fp}.",
        f"So the ten thresholds cost {', '.join(f'{total:g}' for total in totals)}.",
        f"The lowest cost is {min(totals):g}, at the score {answer:g}.",
    ]
    return _threshold_exercise("Find the lowest-cost threshold", question, scored, answer, hint, solution)
