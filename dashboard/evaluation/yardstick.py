"""Whether a model is better than none: the verdict, and the two ways in which a task gets its yardstick."""

import math
from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation.cautions import FEW_ROWS
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.intervals import sampling_of
from dashboard.evaluation.verdicts import FAULT, FINE, UNKNOWN, Verdict, Yardstick
from metrics.catalogue import CATALOGUE
from metrics.uncertainty import Interval
from metrics.uncertainty.bootstrap import NO_SPREAD
from metrics.uncertainty.delong import ONE_SCORE
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.sources import Source
from metrics.undefined import reason_of

LITTLE = 0.1
"""A gain under this part of the way to a perfect score is a little one."""


def _scaled(evaluation: Evaluation, key: str, baseline: float, ends: Interval, without: str) -> Yardstick:
    """`ends` are those of the model's value."""
    metric, value = CATALOGUE[key], evaluation.value(key)
    room = metric.range[metric.direction == "higher"] - baseline
    if reason := reason_of(value) or (not room and "that already gets every one right"):
        return Yardstick(without, math.nan, Interval.absent(reason), "")
    if ends.reason in (NO_SPREAD, ONE_SCORE) and evaluation.predictions.size >= FEW_ROWS:
        ends = Interval(value, value, "")  # It is always right, or it always says the same.
    low, high = sorted((end - baseline) / room for end in (ends.low, ends.high))
    return Yardstick(
        without, (value - baseline) / room, replace(ends, low=low, high=high) if ends else ends, ""
    )


def against_a_constant(evaluation: Evaluation, key: str, baseline: float, without: str) -> Yardstick:
    """Where doing without the model has a known value, as a coin's AUC is."""
    return _scaled(evaluation, key, baseline, evaluation.intervals([key])[key], without)


def against_a_rival(evaluation: Evaluation, key: str, rival: Source, without: str) -> tuple[Yardstick, float]:
    """Where it is a simple model of its own, on the same rows. With that one's value."""
    own, sampling, value = (
        evaluation.evidence(rival.kind).source(),
        sampling_of(evaluation.predictions),
        evaluation.value(key),
    )
    test = metric_differences(own, rival, [CATALOGUE[key]], sampling)[key]
    baseline, ends = value - test.value, test.interval
    if ends:
        ends = replace(ends, low=baseline + ends.low, high=baseline + ends.high)
    elif test.p == 1:
        ends = Interval.absent(NO_SPREAD)
    return _scaled(evaluation, key, baseline, ends, without), baseline


def other_rows(rows: int) -> np.ndarray:
    """For each row another one, at random but the same each time."""
    order, other = np.random.default_rng(0).permutation(rows), np.empty(rows, np.intp)
    other[order] = np.roll(order, 1)
    return other


def share_with_range(evaluation: Evaluation, key: str) -> str:
    ends, share = evaluation.intervals([key])[key], formatting.percent(evaluation.value(key))
    return (
        f"{share} (likely {' to '.join(formatting.percents_apart(ends.low, ends.high))})" if ends else share
    )


def yardstick_verdict(evaluation: Evaluation) -> Verdict:
    """A fault is that the model is no better than none."""
    found = evaluation.task.yardstick(evaluation)
    ends, figures = found.interval, "" if math.isnan(found.gain) else found.figures
    if not ends:
        text = f"There is no telling whether the model does better than {found.without}"
        return Verdict(UNKNOWN, f"{text}: {ends.reason}.", figures)
    if ends.low > 1e-9:
        how = (
            "better than {}, beyond chance"
            if found.gain >= LITTLE
            else "only a little better than {}, though beyond chance"
        )
        # A little that is sure to stay little is as good as none.
        outcome = FINE if found.gain >= LITTLE else FAULT if ends.high < LITTLE else UNKNOWN
        return Verdict(outcome, f"The model does {how.format(found.without)}. {found.but}".strip(), figures)
    if ends.high < LITTLE:
        return Verdict(
            FAULT,
            f"The model does {'worse' if ends.high < -1e-9 else 'no better'} than {found.without}.",
            figures,
        )
    things = evaluation.independent(found.scarce or evaluation.wording.rows)
    text = f"The model is not shown to do better than {found.without}: there are too few {things} to tell."
    return Verdict(UNKNOWN, text, figures)
