"""Edits of a number that both sentences give.

Each makes a pair on either side of one of the guide's rules. The labels follow from how a pair is
made, with a wide margin, and not from `text.quantities`.
"""

import re
from dataclasses import dataclass
from math import floor, log10
from random import Random

import inflect
from text_to_num import alpha2digit

from parasure.corpus.augmentation.editing import (
    CONTRADICTION,
    IMPRECISE,
    EditablePair,
    EditedPair,
    replaced,
)
from parasure.text.quantities.quantity import POINTS, Quantity
from parasure.text.quantities.units import DURATION, PLAIN, TEMPERATURE, Unit, convert, unit_at
from parasure.text.words import Sentence, Span, is_past

_PARTS = re.compile(r"([$€£¥]?)(\d[\d,]*(?:\.(\d+))?)((?: ?[^\d-]+)?)")
_BEFORE_A_NAME = (
    "between",
    "a",
    "an",
    "the",
    "its",
    "their",
    "his",
    "her",
    "all",
    "first",
    "last",
    "next",
)
_INFLECT = inflect.engine()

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


@dataclass(frozen=True)
class Figure:
    """In "$2.5 million" the sign is "$", the number 2.5 and the rest " million"."""

    sentence: Sentence
    span: Span
    sign: str
    number: float
    decimals: int
    rest: str
    is_spelt: bool
    units: tuple[Unit, ...]

    def written(self, number: float, decimals: int | None = None) -> str:
        """Another number in this one's style."""
        is_small = self.is_spelt and number < 100 and not number % 1
        text = in_words(number) if is_small else in_digits(number, decimals)
        return f"{self.sign}{text}{self.rest}"

    def replaced(self, text: str) -> str:
        """The whole sentence."""
        return replaced(self.sentence, (self.span, text))


def shared_figure(source: EditablePair, random: Random) -> tuple[Figure, Figure] | None:
    """One amount that both sentences give exactly, once, and that could take a hedge."""
    values = [match.one.value for match in source.matches]
    found = [
        (one, other)
        for match in source.matches
        if match.relation == "equal" and values.count(match.one.value) == 1
        if (one := _figure(source.one, match.one)) and (other := _figure(source.other, match.other))
        if one.number == other.number
    ]
    return random.choice(found) if found else None


def in_digits(number: float, decimals: int | None = None) -> str:
    text = f"{number:,.{4 if decimals is None else decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals is None else text


def in_words(number: float) -> str:
    return str(_INFLECT.number_to_words(in_digits(number))).replace(",", "")


def to_digits(number: float, digits: int) -> float:
    """Rounded to that many significant digits."""
    return round(number, digits - 1 - floor(log10(abs(number)))) if number else 0


def _figure(sentence: Sentence, quantity: Quantity) -> Figure | None:
    start, stop = quantity.span
    if quantity.hedge != "exact" or quantity.is_doubtful or quantity.unit.dimension in POINTS:
        return None
    if quantity.top is not None or quantity.is_limit:  # a rule's figure can't be rounded or bounded
        return None
    before, after = sentence.words[max(0, start - 1) : start], sentence.words[stop : stop + 1]
    is_name = start > 0 and (before[0].is_capital and before[0].is_content)
    if is_name or sentence.at(start - 1) in _BEFORE_A_NAME or sentence.touches_previous(start):
        return None
    counts_nothing = not (after and after[0].is_content and not after[0].is_capital)
    if sentence.at(stop) in ("-", "/", "to") or (quantity.unit == PLAIN and counts_nothing):
        return None
    written = sentence.written(quantity.span)
    is_spelt = not re.search(r"\d", written)
    parts = _PARTS.fullmatch(alpha2digit(written, "en", 0) if is_spelt else written)
    if parts is None or (number := float(parts[2].replace(",", ""))) in (0, 1):
        return None
    units = tuple(reading.unit for reading in quantity.readings)
    style = (len(parts[3] or ""), parts[4], is_spelt, units)
    return Figure(sentence, quantity.span, parts[1], number, *style)


def respell(source: EditablePair, random: Random) -> list[EditedPair]:
    if not (found := shared_figure(source, random)):
        return []
    other, first = found[1], source.one.text
    style = random.random()
    same, wrong = (_respelled(other, n, style) for n in (other.number, changed(other, random)))
    if not (same and wrong) or same == source.one.written(found[0].span):
        return []
    made = [
        EditedPair("respelled_number", source.label, first, other.replaced(same)),
        EditedPair("changed_value", CONTRADICTION, first, other.replaced(wrong)),
    ]
    return made[: random.randint(1, 2)]


def change(source: EditablePair, random: Random) -> list[EditedPair]:
    if not (found := shared_figure(source, random)):
        return []
    number = changed(found[1], random)
    first, second = (each.replaced(each.written(number, each.decimals)) for each in found)
    made = [
        EditedPair("changed_value", CONTRADICTION, source.one.text, second),
        EditedPair("same_value", source.label, first, second),
    ]
    return made[: random.randint(1, 2)]


def round_off(source: EditablePair, random: Random) -> list[EditedPair]:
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
        EditedPair("rounded", IMPRECISE, first, right),
        EditedPair("wrong_rounding", CONTRADICTION, first, wrong),
    ]
    return made[: 1 + (abs(far - exact) > 0.25 * exact and random.random() < 0.6)]


def bound(source: EditablePair, random: Random) -> list[EditedPair]:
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
        return [EditedPair("bound", IMPRECISE, first, right)]
    made = [
        EditedPair("bound", IMPRECISE, first, right),
        EditedPair("broken_bound", CONTRADICTION, first, wrong),
    ]
    return made[: 1 + (random.random() < 0.6)]


def convert_unit(source: EditablePair, random: Random) -> list[EditedPair]:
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
        EditedPair("right_conversion", IMPRECISE, first, right),
        EditedPair("wrong_conversion", CONTRADICTION, first, wrong),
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
