"""Whether two quantities can both be true of one thing."""

from collections.abc import Iterable
from itertools import product
from math import inf, isclose, log10
from typing import Literal

from parasure.text.quantities.identifiers import compare_codes
from parasure.text.quantities.quantity import CLOCK, CODE, DATE, DECADE, POINTS, Quantity
from parasure.text.quantities.units import (
    CURRENCIES,
    DURATION,
    PLAIN,
    TEMPERATURE,
    WHOLE,
    Unit,
    convert,
)

# Two quantities are `unclear` if they may well be of one thing, but the text doesn't settle how
# they agree. They get no mark, and an explanation claims nothing about them.
Relation = Literal["equal", "converted", "rounded", "bounded", "conflicting", "unclear"]

# The largest gaps that still count as agreement, as shares of the value.
_UNHEDGED_ROUNDING = 0.051  # 1,240 as "1,200", but not 12 as "10" or 0.5 as "1"
_ABOUT_SHARE, _ROUGHEST_SHARE = 0.1, 0.2
_LOOSE_CONVERSION = 0.03
_ROUGHEST_DEGREES = 2
_ABOUT_MINUTES = 20
_FREEZING, _BOILING = 273.15, 373.15  # in kelvins
_LOWER_BOUNDS, _UPPER_BOUNDS = ("above", "least"), ("below", "most")
# "A decade" is a number of years, as "a dozen" is of things.
_NUMBER_WORDS = ({"year", "decayear"}, {"year", "century"}, {"week", "fortnight"})


def relation(one: Quantity, other: Quantity) -> Relation | None:
    """Return how two quantities agree, or None if they measure different things.

    Where their readings give different answers, the relation is `unclear`. But a conversion that
    is right for one reading counts, as it shows which gallon or ton was meant.
    """
    pairs: Iterable[tuple[Quantity, Quantity]] = product(one.readings, other.readings)
    units = [[reading.unit for reading in quantity.readings] for quantity in (one, other)]
    if units[0] == units[1] and one.unit != DATE:  # written alike, and so meant alike
        pairs = zip(one.readings, other.readings, strict=True)
    relations = {_relate_readings(a, b) for a, b in pairs if a.unit.dimension == b.unit.dimension}
    if len(relations) == 1:
        return relations.pop()
    if relations:
        return "converted" if relations - {"conflicting", "unclear"} == {"converted"} else "unclear"
    return _relate_across_dimensions(one, other)


def _relate_across_dimensions(one: Quantity, other: Quantity) -> Relation | None:
    """Relate amounts in two currencies, or a bare number and a quantity that has a unit."""
    if {one.unit.dimension, other.unit.dimension} <= CURRENCIES:
        return "conflicting" if one.value == other.value else None
    plain, named = (one, other) if one.unit == PLAIN else (other, one)
    if plain.unit != PLAIN:
        return None
    if named.unit == CODE:
        is_whole = plain.step >= 1 and plain.hedge == "exact" and plain.top is None
        return (
            "equal" if is_whole and compare_codes(named.code, f"{plain.value:.0f}") else "unclear"
        )
    if (plain.value, plain.top) != (named.value, named.top):
        return None
    is_only_respelt = named.unit in (WHOLE, DATE) and plain.hedge == named.hedge and plain.value
    return "equal" if is_only_respelt else "unclear"


def _relate_readings(one: Quantity, other: Quantity) -> Relation:
    if one.unit.dimension in POINTS:
        return _relate_points(one, other)
    if one.is_qualified != other.is_qualified or one.lean * other.lean < 0:
        return "unclear"
    if one.top is not None or other.top is not None:
        return _relate_ranges(one, other)
    if {one.hedge, other.hedge} <= {"exact", "about"}:
        return _relate_values(one, other)
    return _relate_bounds(one, other)


def _relate_values(one: Quantity, other: Quantity) -> Relation:
    """Relate two single values, each of which is exact or approximate."""
    value = convert(other.value, other.unit, one.unit)
    is_converted = one.unit != other.unit and one.unit.dimension != WHOLE.dimension
    is_same = value == one.value or (one.unit != other.unit and isclose(value, one.value))
    if is_same and one.hedge == other.hedge:
        may_be_codes = (one.may_be_code and other.may_be_code) or (
            one.unit == PLAIN and max(one.step, other.step) < 1
        )
        if may_be_codes and one.step != other.step:
            return "unclear"  # 3.1 and 3.10
        is_respelt = {one.unit.name, other.unit.name} in _NUMBER_WORDS
        return "converted" if is_converted and not is_respelt else "equal"
    if abs(one.value - value) <= _tolerance(one, other) * (1 + 1e-9) or is_same:
        if "about" not in (one.hedge, other.hedge):
            if _is_inexact(one.unit, other.unit):
                return "converted" if _is_close_conversion(one, other) else "unclear"
            if one.is_limit or other.is_limit:
                return "conflicting"
            if not (_may_be_rounded(one) and _may_be_rounded(other)):
                return "unclear"
        return "converted" if is_converted else "rounded"
    degrees = one.value * one.unit.size, other.value * other.unit.size
    is_a_change = (
        one.unit.dimension == TEMPERATURE and is_converted and isclose(*degrees, rel_tol=0.1)
    )
    return "unclear" if is_a_change else "conflicting"  # 2 °C warmer is 3.6 °F warmer


def _may_be_rounded(quantity: Quantity) -> bool:
    """Return whether a figure without a hedge may still be rounded.

    News reports and large figures often are. Doses, prices and sizes are not.
    """
    is_large = abs(quantity.value) >= (1e3 if quantity.unit == PLAIN else 1e4)
    return not quantity.may_be_code and (is_large or quantity.is_reported)


def _is_close_conversion(one: Quantity, other: Quantity) -> bool:
    """Return whether two values in different units are close enough to mean the same.

    This is stricter than rounding, since 39 °C is a fever and 100 °F hardly is.
    """
    a, b = (q.value * q.unit.size + q.unit.offset for q in (one, other))
    if one.unit.dimension == TEMPERATURE:
        return abs(a - b) <= (0.6 if a < _BOILING else _LOOSE_CONVERSION * (a - _FREEZING))
    is_rule = one.is_limit or other.is_limit
    return isclose(a, b, rel_tol=_LOOSE_CONVERSION if is_rule else _ABOUT_SHARE)


def _tolerance(one: Quantity, other: Quantity) -> float:
    """Return the largest gap that rounding explains, in the unit of `one`."""
    size = max(abs(one.value), abs(convert(other.value, other.unit, one.unit)))
    step = other.step * other.unit.size / one.unit.size
    half_step = max(one.step, step) / 2
    is_about = "about" in (one.hedge, other.hedge)
    is_inexact = _is_inexact(one.unit, other.unit)
    if is_inexact and one.unit.dimension == TEMPERATURE:
        roughest = max(_ROUGHEST_DEGREES, _LOOSE_CONVERSION * size)  # an oven's dial is coarse
        return min(max(half_step, 0.6), roughest) * (2 if is_about else 1)
    if is_inexact or (is_about and not (one.hedge == other.hedge and isclose(one.step, step))):
        least = _ABOUT_SHARE if is_about else _LOOSE_CONVERSION
        return max(least * size, min(half_step, _ROUGHEST_SHARE * size))
    return 0 if isclose(one.step, step) else min(half_step, _UNHEDGED_ROUNDING * size)


def _is_inexact(unit: Unit, other: Unit) -> bool:
    """Return whether a conversion has to be rounded, unlike that of grams to kilograms."""
    if unit.offset != other.offset:
        return True
    ratio = max(unit.size / other.size, other.size / unit.size)
    if unit.dimension == DURATION:
        return not isclose(ratio, round(ratio))
    is_binary = "bit" in unit.dimension and ratio > 8  # a terabyte may be 1,024 GB
    return is_binary or not isclose(log10(ratio), round(log10(ratio)), abs_tol=1e-9)


def _relate_bounds(one: Quantity, other: Quantity) -> Relation:
    """Relate two values of which at least one is a bound, such as "more than 100".

    Two reports of a rising toll can both hold. Two limits in a rule are two different rules.
    """
    as_values = _relate_values(*(q._replace(hedge="exact", is_limit=True) for q in (one, other)))
    if as_values == "unclear" and _is_inexact(one.unit, other.unit):
        return as_values
    is_same_value = as_values in ("equal", "converted")
    if one.hedge == other.hedge and is_same_value:
        return as_values
    sides = [(q.hedge in _LOWER_BOUNDS) - (q.hedge in _UPPER_BOUNDS) for q in (one, other)]
    is_rule = one.is_limit or other.is_limit
    if sides[0] == sides[1]:
        if is_rule:
            return "conflicting"
        return "bounded" if sides[0] > 0 and one.is_reported and other.is_reported else "unclear"
    if is_same_value:
        is_strict = {one.hedge, other.hedge} & {"above", "below"}
        if all(sides):
            return "conflicting" if is_strict or is_rule else "unclear"
        return "unclear" if is_strict or is_rule else "bounded"
    if not _overlap(one, other):
        return "unclear" if one.is_qualified else "conflicting"
    is_open = all(sides) or one.is_qualified or (one.is_limit and other.is_limit)
    return "unclear" if is_open else "bounded"


def _relate_ranges(one: Quantity, other: Quantity) -> Relation:
    if not _overlap(one, other):
        return "unclear" if one.is_qualified or other.is_qualified else "conflicting"
    if one.top is None or other.top is None:
        single = one if one.top is None else other
        is_an_end = single.value in (one.top, other.top) or one.value == other.value
        is_open = is_an_end or (one.is_limit and other.is_limit)
        return "bounded" if single.hedge in ("exact", "about") and not is_open else "unclear"
    tops = one._replace(value=one.top), other._replace(value=other.top)
    ends = {_relate_values(one, other), _relate_values(*tops)}
    if ends <= {"equal", "converted"}:
        return "converted" if "converted" in ends else "equal"
    is_one_end_moved = ends == {"equal", "conflicting"}
    return "conflicting" if is_one_end_moved or one.is_limit or other.is_limit else "unclear"


def _overlap(one: Quantity, other: Quantity) -> bool:
    """Return whether some value fits both, allowing for a conversion's rounding and for "about"."""
    is_loose = _is_inexact(one.unit, other.unit) or "about" in (one.hedge, other.hedge)
    low, high = _interval(one, one.unit)
    other_low, other_high = _interval(other, one.unit)
    return max(low, other_low) <= min(high, other_high) + is_loose * _tolerance(one, other)


def _interval(quantity: Quantity, unit: Unit) -> tuple[float, float]:
    top = quantity.value if quantity.top is None else quantity.top
    low, high = (convert(end, quantity.unit, unit) for end in (quantity.value, top))
    hedge = quantity.hedge
    return -inf if hedge in _UPPER_BOUNDS else low, inf if hedge in _LOWER_BOUNDS else high


def _relate_points(one: Quantity, other: Quantity) -> Relation:
    is_same: bool | None = one.value == other.value
    if one.unit == CODE:
        is_same = compare_codes(one.code, other.code)
    elif one.unit == DATE:
        is_same = _compare_dates(one, other)
    elif one.unit == DECADE and not is_same and min(one.value, other.value) < 100:
        is_same = None if one.value % 100 == other.value % 100 else False
    elif one.unit.dimension == CLOCK.dimension:
        return _relate_clocks(one, other)
    return "unclear" if is_same is None else "equal" if is_same else "conflicting"


def _compare_dates(one: Quantity, other: Quantity) -> bool | None:
    """Return whether two dates are the same, or None if one is only less exact than the other."""
    if (one.top is None) != (other.top is None):
        years, single = (one, other) if other.top is None else (other, one)
        year = single.date[0]
        return None if year is None or years.value <= year <= (years.top or 0) else False
    parts = zip((*one.date, one.top), (*other.date, other.top), strict=True)
    differing = [(a, b) for a, b in parts if a != b]
    if differing == [(one.date[0], other.date[0])] and all((*one.date, *other.date)):
        return None if abs((one.date[0] or 0) - (other.date[0] or 0)) == 100 else False  # 1/2/30
    return all(None in pair for pair in differing) and (None if differing else True)


def _relate_clocks(one: Quantity, other: Quantity) -> Relation:
    if one.code != other.code:  # their zones
        return "unclear"
    day = 60 * min(one.unit.size, other.unit.size)
    gap = min((one.value - other.value) % day, (other.value - one.value) % day)
    is_about = "about" in (one.hedge, other.hedge)
    if gap > _ABOUT_MINUTES * is_about:
        return "conflicting"
    if one.unit != other.unit:  # "seven o'clock" may be 7:00 or 19:00
        return "unclear"
    return "rounded" if gap or one.hedge != other.hedge else "equal"
