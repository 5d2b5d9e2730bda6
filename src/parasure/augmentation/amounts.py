"""Edits of a number. Each makes a pair on either side of one of the guide's rules.

The labels follow from how a pair is made, with a wide margin, and not from `language.matching`.
"""

import re
from random import Random

from parasure.augmentation.figures import Figure, in_digits, in_words, shared_figure, to_digits
from parasure.augmentation.source import CONTRADICTION, IMPRECISE, Made, Source
from parasure.language.units import DURATION, TEMPERATURE, Unit, convert, unit_at
from parasure.language.vocabulary import is_past
from parasure.language.words import Sentence

_ABOUT = ("about", "about", "around", "roughly", "approximately", "some", "close to")
_ABOVE = ("more than", "more than", "over", "at least", "upwards of")
_BELOW = ("less than", "under", "no more than", "at most", "up to")
_SCALES = {" million": 1e6, " billion": 1e9}
_SIGNS = {"$": " dollars", "€": " euros", "£": " pounds"}
_PERCENT = ("%", " percent", " per cent")
_UNITS = re.split(
    r",\s+",
    """miles, kilometres, km, metres, feet, yards, inches, centimetres, cm, mm, kilograms, kg, lb,
    pounds, grams, ounces, tonnes, mg, litres, gallons, millilitres, ml, pints, cups, seconds,
    minutes, hours, days, weeks, months, years, mph, kph, knots, acres, hectares, square metres,
    square feet, degrees Celsius, degrees Fahrenheit, °C, °F, megabytes, GB, terabytes, kilowatts,
    watts, horsepower""",
)
_FURTHEST_UNIT = 1000


def respell(source: Source, random: Random) -> list[Made]:
    if not (found := shared_figure(source, random)):
        return []
    other, first = found[1], source.one.text
    style = random.random()
    same, wrong = (_respelled(other, n, style) for n in (other.number, changed(other, random)))
    if not (same and wrong) or same == source.one.written(found[0].span):
        return []
    made = [
        Made("respelled_number", source.label, first, other.replaced(same)),
        Made("changed_value", CONTRADICTION, first, other.replaced(wrong)),
    ]
    return made[: random.randint(1, 2)]


def change(source: Source, random: Random) -> list[Made]:
    if not (found := shared_figure(source, random)):
        return []
    number = changed(found[1], random)
    first, second = (each.replaced(each.written(number, each.decimals)) for each in found)
    made = [
        Made("changed_value", CONTRADICTION, source.one.text, second),
        Made("same_value", source.label, first, second),
    ]
    return made[: random.randint(1, 2)]


def round_off(source: Source, random: Random) -> list[Made]:
    if not (found := shared_figure(source, random)) or not (exact := _unround(found[0], random)):
        return []
    one, other = found
    near = to_digits(exact, 1)
    if abs(near - exact) > 0.05 * exact or random.random() < 0.4:
        near = to_digits(exact, 2)
    hedges = [*_ABOUT, *(("nearly", "almost") if near > exact else ("just over",))]
    hedge = "" if near != exact and exact % 1 and random.random() < 0.3 else random.choice(hedges)
    far = to_digits(exact * _far_factor(one, exact, random), random.randint(1, 2))
    far = far if one.decimals else round(far)
    first = one.replaced(one.written(exact))
    right, wrong = (other.replaced(f"{hedge} {other.written(n)}".strip()) for n in (near, far))
    made = [
        Made("rounded", IMPRECISE, first, right),
        Made("wrong_rounding", CONTRADICTION, first, wrong),
    ]
    return made[: 1 + (abs(far - exact) > 0.25 * exact and random.random() < 0.6)]


def bound(source: Source, random: Random) -> list[Made]:
    if not (found := shared_figure(source, random)) or not (exact := _unround(found[0], random)):
        return []
    one, other = found
    limit = to_digits(exact * random.uniform(0.75, 1.25), random.choice((1, 1, 2)))
    if limit == exact or (limit % 1 and not one.decimals) or _is_over_100(one, exact, limit):
        return []
    holds, fails = (_ABOVE, _BELOW) if exact > limit else (_BELOW, _ABOVE)
    first = one.replaced(one.written(exact))
    right, wrong = (
        other.replaced(f"{random.choice(words)} {other.written(limit)}") for words in (holds, fails)
    )
    is_report = any(map(is_past, source.one.plain))  # in which two lower bounds can both hold
    if holds is _ABOVE and is_report and random.random() < 0.3:
        first = one.replaced(f"{random.choice(_ABOVE)} {one.written(exact)}")
        return [Made("bound", IMPRECISE, first, right)]
    made = [
        Made("bound", IMPRECISE, first, right),
        Made("broken_bound", CONTRADICTION, first, wrong),
    ]
    return made[: 1 + (random.random() < 0.6)]


def convert_unit(source: Source, random: Random) -> list[Made]:
    if not (found := shared_figure(source, random)):
        return []
    one, other = found
    unit = one.units[0]
    # Most units in news are of time, and they would crowd out the rest.
    if len(one.units) > 1 or (unit.dimension == DURATION and random.random() < 0.85):
        return []
    names = [name for name in _UNITS if _unit(name).dimension == unit.dimension]
    names = [name for name in names if _unit(name) != unit]
    if not names or not _is_unit(one.rest):
        return []
    name = random.choice(names)
    number = one.number if random.random() < 0.3 else changed(one, random)
    exact = convert(number, unit, _unit(name))
    if not 1.2 < exact < 5000 or not 1 / _FURTHEST_UNIT <= exact / number <= _FURTHEST_UNIT:
        return []
    near = to_digits(exact, random.choice((2, 3)))
    far = to_digits(exact * _far_factor(one, exact, random), 2)
    if unit.dimension == TEMPERATURE:
        near, far = round(exact), round(exact + random.choice((-1, 1)) * random.uniform(10, 40))
    if abs(number - exact) > 0.3 * max(number, exact) and random.random() < 0.2:
        far = number  # the same digits in another unit
    hedge = random.choice(("", "", "about ", "roughly ", "around ")) if near != exact else ""
    first = one.replaced(one.written(number))
    right, wrong = (other.replaced(f"{hedge}{in_digits(n)} {name}") for n in (near, far))
    return [
        Made("right_conversion", IMPRECISE, first, right),
        Made("wrong_conversion", CONTRADICTION, first, wrong),
    ]


def changed(figure: Figure, random: Random) -> float:
    """Another value with as many decimals, of which neither could be a rounding of the other."""
    number, step = figure.number, 10.0**-figure.decimals
    while step >= 1 and not number % (10 * step) and number > 10 * step:
        step *= 10
    steps = round(number / step)
    moves = [1, 2, 3, -1, -2, -3, *(round(steps * share) for share in (0.1, -0.2, 0.5, -0.5))]
    choices = [
        (steps + move) * step
        for move in moves
        if move and steps + move > 1 and (steps + move) % 10
        if steps % 10 or abs(move) > 0.1 * steps
        if not _is_over_100(figure, number, (steps + move) * step)
    ]
    return round(random.choice(choices or [number / 2]), figure.decimals)


def _respelled(figure: Figure, number: float, style: float) -> str | None:
    sign, rest, digits = figure.sign, figure.rest, in_digits(number, figure.decimals)
    forms = []
    if rest in _PERCENT:
        forms += [digits + each for each in _PERCENT if each != rest][:1]
    if rest in _SCALES:
        forms.append(sign + in_digits(number * _SCALES[rest]))
    if is_money := sign in _SIGNS and rest in ("", *_SCALES):
        forms.append(digits + rest + _SIGNS[sign])
    fits_words = is_money or (not sign and rest[:1] in ("", " ", "%"))
    if figure.is_spelt:
        forms.append(sign + digits + rest)
    elif fits_words and not figure.decimals and figure.number < 10_000:
        forms += [in_words(number) + rest.replace("%", " percent") + _SIGNS.get(sign, "")] * 3
    return forms[int(style * len(forms))] if forms else None


def _unround(figure: Figure, random: Random) -> float | None:
    """The number, or one close to it that has digits to round away."""
    number = figure.number
    if number != to_digits(number, 2):
        return number
    if number < 10 and not (figure.decimals or figure.rest in (*_SCALES, *_PERCENT)):
        return None
    near = number * random.uniform(0.96, 1.04)
    exact = round(near, 2) if number < 10 else round(near)
    return None if exact == number or _is_over_100(figure, number, exact) else exact


def _far_factor(figure: Figure, number: float, random: Random) -> float:
    factor = random.uniform(1.5, 2.5)
    is_lower = random.random() < 0.5 or _is_over_100(figure, number, number * factor)
    return 1 / factor if is_lower else factor


def _is_over_100(figure: Figure, old: float, new: float) -> bool:
    return figure.rest in _PERCENT and old <= 100 < new


def _is_unit(text: str) -> bool:
    words = Sentence(text)
    return 0 < unit_at(words, 0)[1] == len(words)


def _unit(name: str) -> Unit:
    return unit_at(Sentence(name), 0)[0][0]
