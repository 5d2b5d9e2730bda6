"""Whether two quantities can both be true of one thing."""

from math import inf, isclose
from typing import Literal, get_args

from parasure.language.quantities import CLOCK, PLAIN, POINTS, Quantity
from parasure.language.units import TEMPERATURE, Unit, convert

# From the closest to the furthest.
Relation = Literal["equal", "converted", "rounded", "bounded", "conflicting"]
_ORDER = get_args(Relation)

# The largest gaps that pass, as shares of the value.
_UNHEDGED_ROUNDING = 0.05  # 1,240 as "1,200", but not 12 as "10"
_ABOUT, _ROUGHEST = 0.1, 0.2
_LOOSE_CONVERSION = 0.03
_ROUGHEST_DEGREES = 2
# "A decade" is a number of years, as "a dozen" is of things.
_NUMBER_WORDS = ({"year", "10*year"}, {"year", "100*year"}, {"week", "2*week"})


def relation(one: Quantity, other: Quantity) -> Relation | None:
    """The closest that any reading of their units gives. None if they measure other things."""
    found = [
        _relation(one, unit, other, other_unit)
        for unit in one.units
        for other_unit in other.units
        if unit.dimension == other_unit.dimension
    ]
    if not found and (PLAIN,) in (one.units, other.units) and one.value == other.value:
        named = {unit.dimension for unit in (*one.units, *other.units)} & {"weekday", "month"}
        return None if named else "equal" if one.hedge == other.hedge else "rounded"
    return min(found, key=_ORDER.index, default=None)


def _relation(one: Quantity, unit: Unit, other: Quantity, other_unit: Unit) -> Relation:
    hedges = {one.hedge, other.hedge}
    if unit.dimension in POINTS:
        return _of_points(one, unit, other, other_unit)
    value = convert(other.value, other_unit, unit)
    step = abs(convert(other.value + other.step, other_unit, unit) - value)
    gap, size = abs(one.value - value), max(abs(one.value), abs(value))
    is_converted = unit != other_unit and unit.dimension not in ("share", "count")
    if isclose(one.value, value, rel_tol=1e-9) and len(hedges) == 1:
        is_respelled = {unit.size, other_unit.size} in _NUMBER_WORDS
        return "converted" if is_converted and not is_respelled else "equal"
    half_step = max(one.step, step) / 2
    if is_converted and unit.dimension == TEMPERATURE:
        allowed = min(max(half_step, 0.6), _ROUGHEST_DEGREES) * (2 if "about" in hedges else 1)
    elif "about" in hedges:
        allowed = max(_ABOUT * size, min(half_step, _ROUGHEST * size))
        allowed *= one.hedge != other.hedge or is_converted or one.step != step
    elif is_converted:
        allowed = max(_LOOSE_CONVERSION * size, min(half_step, _ROUGHEST * size))
    elif isclose(one.step, step):
        allowed = 0
    else:
        has_decimals = one.value % 1 or other.value % 1
        allowed = half_step if has_decimals else min(half_step, _UNHEDGED_ROUNDING * size)
    if hedges & {"least", "most"}:
        slack = allowed if is_converted or "about" in hedges else 0
        (low, high), (other_low, other_high) = _range(one.value, one), _range(value, other)
        fits = max(low, other_low) <= min(high, other_high) + slack
        return "bounded" if fits else "conflicting"
    if gap <= allowed * (1 + 1e-9):
        return "converted" if is_converted else "rounded"
    return "conflicting"


def _range(value: float, quantity: Quantity) -> tuple[float, float]:
    return -inf if quantity.hedge == "most" else value, inf if quantity.hedge == "least" else value


def _of_points(one: Quantity, unit: Unit, other: Quantity, other_unit: Unit) -> Relation:
    gap = abs(one.value - other.value)
    if unit.dimension == CLOCK.dimension:
        day = 60 * min(int(unit.size), int(other_unit.size))
        gap = min(gap % day, day - gap % day)
    if "about" in (one.hedge, other.hedge) and gap <= 20:
        return "rounded" if gap or one.hedge != other.hedge else "equal"
    return "conflicting" if gap else "equal"
