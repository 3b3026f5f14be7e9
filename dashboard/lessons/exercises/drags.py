"""Exercises on a picture: one of ten scores is the threshold that is asked for."""

from collections.abc import Callable, Sequence
from random import Random

from dashboard.display import formatting
from dashboard.display.charts.curves import pr_guides, pr_line, roc_guides, roc_line
from dashboard.lessons.exercises.rankings import some_rows, top
from dashboard.lessons.kit.lesson import Blank, Exercise, Experiment, Picture, Scene
from dashboard.lessons.kit.outcomes import (
    dotted_matrix,
    pr_picture,
    roc_picture,
    score_strip,
)
from dashboard.lessons.kit.scored import Scored, row_table
from metrics.counts import Counts, fpr, precision, recall
from metrics.money import Prices, cost_of_flagging_nobody, total_cost

DRAGGABLE = "The ring can be dragged too."


def _on_roc(scored: Scored, counts: Counts) -> Picture:
    return roc_picture(DRAGGABLE, [*roc_guides(), *roc_line(scored.curves)], counts)


def _on_pr(scored: Scored, counts: Counts) -> Picture:
    return pr_picture(DRAGGABLE, [*pr_guides(None), *pr_line(scored.curves)], counts)


def _drag(
    title: str,
    ask: str,
    scored: Scored,
    answer: float,
    fault: Callable[[Counts], str],
    working: Sequence[str],
    picture: Callable[[Scored, Counts], Picture] = dotted_matrix,
) -> Exercise | None:
    """`fault` says what is wrong with any other threshold. The slider starts at the top score."""
    scores, strip, counts_at = (
        [score for score, _ in scored.rows],
        score_strip(scored),
        scored.ranking.counts_at,
    )
    if answer not in scores[1:]:
        return None

    def scene(threshold: float) -> Scene:
        return Scene([picture(scored, counts_at(threshold))], [], "", strip(threshold))

    slider = Experiment(
        "Threshold", scores, scores[0], scene, formatting.exact, scored.scale.place, filled="right"
    )
    slips = [(score, fault(counts_at(score))) for score in scores if score != answer]
    return Exercise(
        title, ask, row_table(scored), [Blank("Threshold", answer, slips, exact=True)], working, slider
    )


def reach_a_recall(random: Random) -> Exercise | None:
    scored, wanted = some_rows(random, 5), random.choice((3, 4))
    floor = f"{20 * wanted}%"
    answer = max(score for score, _ in scored.rows if scored.ranking.counts_at(score).tp >= wanted)

    def fault(counts: Counts) -> str:
        verdict = (
            f"short of {floor}" if counts.tp < wanted else "enough, but a higher threshold is enough too"
        )
        return f"Recall is {recall(counts):.0%} here. That is {verdict}."

    ask = f"Which score is the highest threshold at which recall is at least {floor}?"
    working = [
        f"Five rows are positive, so {floor} means catching {wanted}.",
        f"Going down the ranking, that many are first caught at the score {answer:g}.",
    ]
    return _drag("Reach a recall", ask, scored, answer, fault, working)


def spend_false_alarms(random: Random) -> Exercise | None:
    scored, allowed = some_rows(random, 5), random.choice((1, 2))
    ceiling = f"{20 * allowed}%"
    flagged = max((rows for rows in range(1, 11) if top(scored, rows).fp <= allowed), default=1)
    answer = scored.rows[flagged - 1][0]

    def fault(counts: Counts) -> str:
        verdict = (
            f"over {ceiling}" if counts.fp > allowed else "allowed, but a lower threshold is allowed too"
        )
        return f"The false positive rate is {fpr(counts):.0%} here. That is {verdict}."

    ask = f"Which score is the lowest threshold at which the false positive rate is at most {ceiling}?"
    working = [
        f"Five rows are negative, so {ceiling} allows {formatting.counted(allowed, 'false alarm')}.",
        f"Go down the ranking until one more row would be a false alarm too many. That is at {answer:g}.",
    ]
    return _drag("Keep to a false positive rate", ask, scored, answer, fault, working, _on_roc)


def break_even_threshold(random: Random) -> Exercise | None:
    positives = random.randint(3, 6)
    scored = some_rows(random, positives)
    answer = scored.threshold_for("bep")
    # With a negative on top, both would be 0 there as well.
    if not scored.rows[0][1]:
        return None

    def fault(counts: Counts) -> str:
        way = "more" if counts.flagged < positives else "fewer"
        return f"Precision is {precision(counts):.0%} here, and recall {recall(counts):.0%}. Flag {way} rows."

    ask = "Which score is the threshold at which precision equals recall?"
    working = [
        f"They are equal when as many rows are flagged as are positive, which is {positives}.",
        f"Going down the ranking, that many are flagged at the score {answer:g}.",
    ]
    return _drag("Break even", ask, scored, answer, fault, working, _on_pr)


def cheapest_threshold(random: Random) -> Exercise | None:
    scored, prices = (
        some_rows(random, random.randint(4, 5)),
        Prices(fp=random.randint(1, 3), fn=random.randint(2, 5)),
    )
    costs = [total_cost(top(scored, rows), prices) for rows in range(1, 11)]
    if prices.fp == prices.fn or costs.count(min(costs)) > 1:
        return None
    answer = scored.threshold_for(f"cost:{prices.fp},{prices.fn}")

    def fault(counts: Counts) -> str:
        bill = f"{prices.fp} × {counts.fp} + {prices.fn} × {counts.fn} = {total_cost(counts, prices):g}"
        return f"Here the cost is {bill}. Another threshold costs less."

    ask = f"A false alarm costs {prices.fp} and a miss {prices.fn}. Which score is the cheapest threshold?"
    working = [
        f"Flagging nothing costs {cost_of_flagging_nobody(scored.ranking, prices):g}. From the top, each "
        f"positive saves {prices.fn} and each negative adds {prices.fp}.",
        f"So the ten thresholds cost {', '.join(f'{cost:g}' for cost in costs)}.",
        f"The least is {min(costs):g}, at the score {answer:g}.",
    ]
    return _drag("Find the cheapest threshold", ask, scored, answer, fault, working)
