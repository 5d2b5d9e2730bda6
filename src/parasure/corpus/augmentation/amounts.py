"""Edits of a number that both sentences give.

Each makes pairs on both sides of a rule of the labelling guide. A label follows from how its pair
is made, with a wide margin, and not from `text.quantities`.
"""

import re
from dataclasses import dataclass
from math import floor, log10
from random import Random

import inflect
from text_to_num import alpha2digit

from parasure.common.labels import CONTRADICTION, IMPRECISE
from parasure.corpus.augmentation.editing import EditablePair, EditedPair, replaced
from parasure.text.quantities.quantity import POINTS, Quantity
from parasure.text.quantities.units import DURATION, PLAIN, TEMPERATURE, Unit, convert, unit_at
from parasure.text.words import Sentence, Span, is_past

_SIGN_NUMBER_REST = re.compile(r"([$€£¥]?)(\d[\d,]*(?:\.(\d+))?)((?: ?[^\d-]+)?)")
_NO_HEDGE_AFTER = (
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
_LARGEST_UNIT_RATIO = 1000


@dataclass(frozen=True)
class Figure:
    """A number in a sentence, with the way it is written.

    In "$2.5 million" the sign is "$", the number 2.5 and the rest " million".
    """

    sentence: Sentence
    span: Span
    sign: str
    number: float
    decimals: int
    rest: str
    is_spelt: bool
    units: tuple[Unit, ...]

    def written(self, number: float, decimals: int | None = None) -> str:
        """Write another number in this one's style."""
        is_small = self.is_spelt and number < 100 and not number % 1
        text = in_words(number) if is_small else _in_digits(number, decimals)
        return f"{self.sign}{text}{self.rest}"

    def replaced(self, text: str) -> str:
        """Return the whole sentence, with `text` in place of this figure."""
        return replaced(self.sentence, (self.span, text))


def shared_figure(source: EditablePair, random: Random) -> tuple[Figure, Figure] | None:
    """Pick an amount that both sentences give exactly, once, and that could take a hedge."""
    values = [match.one.value for match in source.matches]
    candidates = [
        (one, other)
        for match in source.matches
        if match.relation == "equal" and values.count(match.one.value) == 1
        if (one := _figure(source.one, match.one)) and (other := _figure(source.other, match.other))
        if one.number == other.number
    ]
    return random.choice(candidates) if candidates else None


def _in_digits(number: float, decimals: int | None = None) -> str:
    text = f"{number:,.{4 if decimals is None else decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals is None else text


def in_words(number: float) -> str:
    """Spell a number out in English."""
    return str(_INFLECT.number_to_words(_in_digits(number))).replace(",", "")


def _round_significant(number: float, digits: int) -> float:
    return round(number, digits - 1 - floor(log10(abs(number)))) if number else 0


def _figure(sentence: Sentence, quantity: Quantity) -> Figure | None:
    """Parse a quantity as a figure, or return None if editing it would leave the label in doubt."""
    start, stop = quantity.span
    if quantity.hedge != "exact" or quantity.is_doubtful or quantity.unit.dimension in POINTS:
        return None
    if quantity.top is not None or quantity.is_limit:  # a rule's figure can't be rounded or bounded
        return None
    before, after = sentence.words[max(0, start - 1) : start], sentence.words[stop : stop + 1]
    is_name = start > 0 and (before[0].is_capital and before[0].is_content)
    if is_name or sentence.at(start - 1) in _NO_HEDGE_AFTER or sentence.touches_previous(start):
        return None
    counts_nothing = not (after and after[0].is_content and not after[0].is_capital)
    if sentence.at(stop) in ("-", "/", "to") or (quantity.unit == PLAIN and counts_nothing):
        return None
    written = sentence.written(quantity.span)
    is_spelt = not re.search(r"\d", written)
    parts = _SIGN_NUMBER_REST.fullmatch(alpha2digit(written, "en", 0) if is_spelt else written)
    if parts is None or (number := float(parts[2].replace(",", ""))) in (0, 1):
        return None
    units = tuple(reading.unit for reading in quantity.readings)
    style = (len(parts[3] or ""), parts[4], is_spelt, units)
    return Figure(sentence, quantity.span, parts[1], number, *style)


def respell(source: EditablePair, random: Random) -> list[EditedPair]:
    """Write the number in another style, with the same value and perhaps with another."""
    if not (figures := shared_figure(source, random)):
        return []
    one, other = figures
    first = source.one.text
    style = random.random()
    same, wrong = (
        _respelled(other, n, style) for n in (other.number, changed_number(other, random))
    )
    if not (same and wrong) or same == source.one.written(one.span):
        return []
    edits = [
        EditedPair("respelled_number", source.label, first, other.replaced(same)),
        EditedPair("changed_value", CONTRADICTION, first, other.replaced(wrong)),
    ]
    return edits[: random.randint(1, 2)]


def change(source: EditablePair, random: Random) -> list[EditedPair]:
    """Change the number in one sentence, which conflicts, and perhaps in both, which doesn't."""
    if not (figures := shared_figure(source, random)):
        return []
    number = changed_number(figures[1], random)
    first, second = (figure.replaced(figure.written(number, figure.decimals)) for figure in figures)
    edits = [
        EditedPair("changed_value", CONTRADICTION, source.one.text, second),
        EditedPair("same_value", source.label, first, second),
    ]
    return edits[: random.randint(1, 2)]


def round_off(source: EditablePair, random: Random) -> list[EditedPair]:
    """Round the number in the second sentence: correctly, and perhaps far off as well."""
    if not (figures := shared_figure(source, random)) or not (
        exact := _unround(figures[0], random)
    ):
        return []
    one, other = figures
    near = _round_significant(exact, 1)
    if abs(near - exact) > 0.05 * exact or random.random() < 0.4:
        near = _round_significant(exact, 2)
    hedges = [*_ABOUT, *(("nearly", "almost") if near > exact else ("just over",))]
    hedge = "" if near != exact and exact % 1 and random.random() < 0.3 else random.choice(hedges)
    far = _round_significant(exact * _far_factor(one, exact, random), random.randint(1, 2))
    far = far if one.decimals else round(far)
    first = one.replaced(one.written(exact))
    right, wrong = (other.replaced(f"{hedge} {other.written(n)}".strip()) for n in (near, far))
    edits = [
        EditedPair("rounded", IMPRECISE, first, right),
        EditedPair("wrong_rounding", CONTRADICTION, first, wrong),
    ]
    return edits[: 1 + (abs(far - exact) > 0.25 * exact and random.random() < 0.6)]


def bound(source: EditablePair, random: Random) -> list[EditedPair]:
    """Turn the number in the second sentence into a bound that holds, and perhaps a broken one."""
    if not (figures := shared_figure(source, random)) or not (
        exact := _unround(figures[0], random)
    ):
        return []
    one, other = figures
    limit = _round_significant(exact * random.uniform(0.75, 1.25), random.choice((1, 1, 2)))
    if limit == exact or (limit % 1 and not one.decimals) or _is_over_100(one, exact, limit):
        return []
    holds, fails = (_ABOVE, _BELOW) if exact > limit else (_BELOW, _ABOVE)
    first = one.replaced(one.written(exact))
    right, wrong = (
        other.replaced(f"{random.choice(words)} {other.written(limit)}") for words in (holds, fails)
    )
    is_report = any(map(is_past, source.one.plain))  # there, two lower bounds can both hold
    if holds is _ABOVE and is_report and random.random() < 0.3:
        first = one.replaced(f"{random.choice(_ABOVE)} {one.written(exact)}")
        return [EditedPair("bound", IMPRECISE, first, right)]
    edits = [
        EditedPair("bound", IMPRECISE, first, right),
        EditedPair("broken_bound", CONTRADICTION, first, wrong),
    ]
    return edits[: 1 + (random.random() < 0.6)]


def convert_unit(source: EditablePair, random: Random) -> list[EditedPair]:
    """Give the amount in another unit in the second sentence, once right and once wrong."""
    if not (figures := shared_figure(source, random)):
        return []
    one, other = figures
    unit = one.units[0]
    # Most units in news are of time, and they would crowd out the rest.
    if len(one.units) > 1 or (unit.dimension == DURATION and random.random() < 0.85):
        return []
    names = [name for name in _UNITS if _unit(name).dimension == unit.dimension]
    names = [name for name in names if _unit(name) != unit]
    if not names or not _is_unit(one.rest):
        return []
    name = random.choice(names)
    number = one.number if random.random() < 0.3 else changed_number(one, random)
    exact = convert(number, unit, _unit(name))
    if (
        not 1.2 < exact < 5000
        or not 1 / _LARGEST_UNIT_RATIO <= exact / number <= _LARGEST_UNIT_RATIO
    ):
        return []
    near = _round_significant(exact, random.choice((2, 3)))
    far = _round_significant(exact * _far_factor(one, exact, random), 2)
    if unit.dimension == TEMPERATURE:
        near, far = round(exact), round(exact + random.choice((-1, 1)) * random.uniform(10, 40))
    if abs(number - exact) > 0.3 * max(number, exact) and random.random() < 0.2:
        far = number  # the same digits in another unit
    hedge = random.choice(("", "", "about ", "roughly ", "around ")) if near != exact else ""
    first = one.replaced(one.written(number))
    right, wrong = (other.replaced(f"{hedge}{_in_digits(n)} {name}") for n in (near, far))
    return [
        EditedPair("right_conversion", IMPRECISE, first, right),
        EditedPair("wrong_conversion", CONTRADICTION, first, wrong),
    ]


def changed_number(figure: Figure, random: Random) -> float:
    """Pick another value with as many decimals, such that neither is a rounding of the other."""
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
    """Write `number` in another style than the figure's. `style`, in [0, 1), picks which."""
    sign, rest, digits = figure.sign, figure.rest, _in_digits(number, figure.decimals)
    spellings = []
    if rest in _PERCENT:
        spellings += [digits + percent for percent in _PERCENT if percent != rest][:1]
    if rest in _SCALES:
        spellings.append(sign + _in_digits(number * _SCALES[rest]))
    if is_money := sign in _SIGNS and rest in ("", *_SCALES):
        spellings.append(digits + rest + _SIGNS[sign])
    fits_words = is_money or (not sign and rest[:1] in ("", " ", "%"))
    if figure.is_spelt:
        spellings.append(sign + digits + rest)
    elif fits_words and not figure.decimals and figure.number < 10_000:
        spellings += [in_words(number) + rest.replace("%", " percent") + _SIGNS.get(sign, "")] * 3
    return spellings[int(style * len(spellings))] if spellings else None


def _unround(figure: Figure, random: Random) -> float | None:
    """Return the number, or one close to it that has digits to round away."""
    number = figure.number
    if number != _round_significant(number, 2):
        return number
    if number < 10 and not (figure.decimals or figure.rest in (*_SCALES, *_PERCENT)):
        return None
    near = number * random.uniform(0.96, 1.04)
    exact = round(near, 2) if number < 10 else round(near)
    return None if exact == number or _is_over_100(figure, number, exact) else exact


def _far_factor(figure: Figure, number: float, random: Random) -> float:
    """Draw a factor that moves a number too far for any rounding to explain."""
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
