"""The app's arithmetic on scores, as steps of an exported rule.

PostgreSQL raises an error on overflow and underflow, so each step keeps its values in range.
"""

from collections.abc import Iterator, Mapping, Sequence

from dashboard.views.decide.rule_code.parts import CALIBRATED, SAVING, Interpolation, Piecewise, Step, literal
from metrics.calibrators import LARGEST_SCORE, Calibrator, Isotonic, OneClass, PerClass, Sigmoid, Temperature
from metrics.costs import Costs, CostTerm
from metrics.probability import EPSILON

_MAX_EXPONENT = 700.0


def shortest_decimal(name: str, x: str) -> Iterator[Step]:
    """Read a float32 as its shortest decimal, as `widen_float32` does, even if a database has widened it."""
    size, unit, scale, exact = (f"{name}_{part}" for part in ("size", "unit", "scale", "exact"))
    out_of_range = (f"abs({x}) < 1e-14", f"abs({x}) >= 1e6")
    yield Piecewise(size, f"abs({x})", tuple((condition, "1.0") for condition in out_of_range))
    yield Piecewise(unit, f"power(2.0, floor(ln({size}) / ln(2.0)) - 23)")
    yield Piecewise(scale, f"power(10.0, 5 - floor(ln({size}) / ln(10.0)))")
    yield Piecewise(
        exact, f"round({x} / {unit}) * {unit}", tuple((condition, x) for condition in out_of_range)
    )
    *shorter, longest = (f"round({exact} * ({scale} * {n})) / ({scale} * {n})" for n in (1, 10, 100, 1000))
    cases = ((f"abs({rounded} - {exact}) < {unit} / 2", rounded) for rounded in shorter)
    yield Piecewise(name, longest, (*((condition, x) for condition in out_of_range), *cases))


def complement(name: str, x: str, total: float = 1.0) -> Piecewise:
    """Subtract from 1 or 100 without the rounding noise of a short decimal, as `invert_scores` does."""
    scale = literal(1e15 / total)
    rounded = f"round(({literal(total)} - {x}) * {scale}) / {scale}"
    if total != 1:
        return Piecewise(name, rounded)
    return Piecewise(
        name, f"1.0 - {x}", ((f"abs({x}) > 1", f"1.0 - {x}"), (f"round({x} * 1e15) / 1e15 == {x}", rounded))
    )


def _clipped(name: str, x: str, low: float, high: float) -> Piecewise:
    return Piecewise(
        name, x, ((f"{x} < {literal(low)}", literal(low)), (f"{x} > {literal(high)}", literal(high)))
    )


def _share(x: str, maximum: float) -> str:
    return x if maximum == 1 else f"{x} / {literal(maximum)}"


def _column_map(name: str, x: str, fitted: Sigmoid | Isotonic) -> Iterator[Step]:
    if isinstance(fitted, Isotonic):
        yield Interpolation(name, x, tuple(zip(fitted.scores, fitted.probabilities, strict=True)))
        return
    clipped, logit = f"{x}_clipped", f"{x}_logit"
    if fitted.maximum is None:
        yield _clipped(clipped, x, -LARGEST_SCORE, LARGEST_SCORE)
        feature = clipped
    else:
        yield _clipped(clipped, x, EPSILON * fitted.maximum, (1 - EPSILON) * fitted.maximum)
        share = _share(clipped, fitted.maximum)
        feature = f"(ln({share}) - ln(1.0 - {share}))"
    yield Piecewise(logit, f"{literal(fitted.slope)} * {feature} + {literal(fitted.intercept)}")
    limits = ((f"{logit} < -{_MAX_EXPONENT}", "0.0"), (f"{logit} > {_MAX_EXPONENT}", "1.0"))
    yield Piecewise(name, f"1.0 / (1.0 + exp(-{logit}))", limits)


def _softmax(scores: Sequence[str], position: int, fitted: Temperature) -> Iterator[Step]:
    """Divide through by the class's own term, since SQL has no portable maximum of several columns."""
    for x in scores:
        if fitted.maximum is None:
            yield _clipped(f"{x}_logit", x, -LARGEST_SCORE, LARGEST_SCORE)
        else:
            floor = (f"{x} < {literal(EPSILON * fitted.maximum)}", f"ln({literal(EPSILON)})")
            yield Piecewise(f"{x}_logit", f"ln({_share(x, fitted.maximum)})", (floor,))
    others = [x for x in scores if x != scores[position]]
    for x in others:
        gap = f"({x}_logit - {scores[position]}_logit) / {literal(fitted.temperature)}"
        limits = ((f"{gap} < -{_MAX_EXPONENT}", "0.0"), (f"{gap} > {_MAX_EXPONENT}", f"exp({_MAX_EXPONENT})"))
        yield Piecewise(f"{x}_odds", f"exp({gap})", limits)
    yield Piecewise(CALIBRATED, f"1.0 / ({' + '.join(['1.0', *(f'{x}_odds' for x in others)])})")


def single_column_map(calibrator: Calibrator) -> Sigmoid | Isotonic | None:
    """Return the map as a function of one score, or None if it needs the scores of every class."""
    match calibrator:
        case Sigmoid() | Isotonic():
            return calibrator
        case OneClass(PerClass(maps, normalised=False), position):
            return maps[position]
    return None


def calibration(scores: Sequence[str], calibrator: Calibrator) -> Iterator[Step]:
    """Compute `CALIBRATED` from one score or, unless it is a `single_column_map`, from every class's."""
    if fitted := single_column_map(calibrator):
        yield from _column_map(CALIBRATED, scores[0], fitted)
        return
    assert isinstance(calibrator, OneClass)
    if isinstance(calibrator.all_classes, Temperature):
        yield from _softmax(scores, calibrator.position, calibrator.all_classes)
        return
    assert isinstance(calibrator.all_classes, PerClass)
    mapped = [f"{x}_mapped" for x in scores]
    for name, x, class_map in zip(mapped, scores, calibrator.all_classes.maps, strict=True):
        yield from _column_map(name, x, class_map)
    yield Piecewise(CALIBRATED, f"{mapped[calibrator.position]} / ({' + '.join(mapped)})")


def probability(name: str, x: str, maximum: float) -> Piecewise:
    """Convert a percentage if it is one, and drop a value so small that a product could underflow."""
    return Piecewise(name, _share(x, maximum), ((f"abs({x}) < 1e-200", "0.0"),))


def expected_saving(p: str, costs: Costs, amounts: Mapping[str, str]) -> Piecewise:
    """Compute `SAVING` in the same order as `Costs.expected_saving`, so that it rounds in the same way."""

    def cost(term: CostTerm) -> str:
        if not term.column:
            return literal(term.fixed)
        varying = (
            amounts[term.column] if term.rate == 1 else f"({literal(term.rate)} * {amounts[term.column]})"
        )
        return f"({literal(term.fixed)} + {varying})" if term.fixed else varying

    def extra(error: CostTerm, correct: CostTerm) -> str:
        return f"({cost(error)} - {cost(correct)})" if correct.fixed or correct.column else cost(error)

    fp, fn, tp, tn = costs.terms
    return Piecewise(SAVING, f"{p} * {extra(fn, tp)} - (1.0 - {p}) * {extra(fp, tn)}")
