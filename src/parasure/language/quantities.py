"""Finding a sentence's quantities: numbers with their units and hedges, dates and times."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress, product
from typing import Literal

from parasure.language.numbers import (
    ARTICLES,
    Number,
    after_joint,
    and_a_half,
    may_start_a_number,
    number_at,
)
from parasure.language.units import (
    COUNT,
    CURRENCIES,
    CURRENCY_SIGNS,
    SPELLINGS,
    TEMPERATURE,
    WHOLE,
    Unit,
    convert,
    unit_at,
)
from parasure.language.vocabulary import MONTHS, WEEKDAYS
from parasure.language.words import Sentence, Span

Hedge = Literal["exact", "about", "least", "most"]

PLAIN = Unit(COUNT)
# These name a point, so no other value is near enough.
YEAR, MONTH, WEEKDAY, RANK, CODE = map(Unit, ("year", "month", "weekday", "rank", "code"))
DECADE = Unit("decade")
CLOCK, HALF_CLOCK = Unit("clock", "24"), Unit("clock", "12")  # in minutes; without am or pm
POINTS = frozenset(unit.dimension for unit in (YEAR, MONTH, WEEKDAY, RANK, CODE, DECADE, CLOCK))

_BEFORE: dict[Hedge, str] = {
    "about": "about, around, roughly, approximately, approx, some, nearly, almost, close to, circa,"
    " an estimated, just over, just under, just above, just below, ~",
    "least": "more than, over, at least, above, upwards of, in excess of, no fewer than,"
    " no less than, greater than, minimum of, exceeded, exceeds, exceeding, exceed, topped,"
    " higher than, longer than, older than, >",
    "most": "less than, fewer than, under, up to, at most, below, no more than, not more than,"
    " as many as, as much as, maximum of, lower than, shorter than, younger than, within, <",
}
_HEDGES = {
    tuple(words.split()): hedge for hedge, text in _BEFORE.items() for words in text.split(",")
}
_AFTER: dict[tuple[str, ...], Hedge] = {
    ("or", "more"): "least",
    ("or", "less"): "most",
    ("or", "fewer"): "most",
    ("or", "so"): "about",
}
_NAMED_TIMES = {"noon": 720, "midday": 720, "midnight": 0}
_MINUTES = {"half": 30, "quarter": 15}
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3}
_SELDOM_NUMBERS = frozenset(("one", "first", "second", "a", "an", "half", *_MULTIPLES))
_TIME = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?", re.ASCII)


@dataclass(frozen=True)
class Quantity:
    span: Span  # with its hedge and its unit
    value: float
    step: float = 1
    units: tuple[Unit, ...] = (PLAIN,)  # each way to read its unit
    hedge: Hedge = "exact"
    is_doubtful: bool = False  # as "one", "second" and "mother-of-two" often count nothing


def quantities(sentence: Sentence) -> list[Quantity]:
    found: list[Quantity] = []
    for place in compress(range(len(sentence)), map(_may_start, sentence.plain)):
        if place < (free := found[-1].span.stop if found else 0):
            continue
        quantity = (
            _time(sentence, place) or _date(sentence, place) or _amount(sentence, place, free)
        )
        if quantity is None:
            continue
        if found and (joined := _joined(sentence, found[-1], quantity)):
            found[-1] = joined
        else:
            if found and found[-1].units == (PLAIN,) and _is_range(sentence, found[-1], quantity):
                found[-1] = replace(found[-1], units=quantity.units)
            found.append(_hedged(sentence, quantity, free))
    return found


@lru_cache(maxsize=50_000)
def _may_start(word: str) -> bool:
    """Most words can't, and this spares them every rule."""
    named = (_NAMED_TIMES, _MINUTES, _MULTIPLES, MONTHS, CURRENCY_SIGNS)
    is_named = any(word in each for each in named) or word.removesuffix("s") in WEEKDAYS
    return is_named or may_start_a_number(word)


def _time(sentence: Sentence, start: int) -> Quantity | None:
    word, place, minutes = sentence.at(start), start, 0
    if word in _NAMED_TIMES:
        return Quantity(Span(start, start + 1), _NAMED_TIMES[word], 60, (CLOCK,))
    if word in _MINUTES and (sentence.at(start + 1) == "past" or word == "quarter"):
        minutes = _MINUTES[word] * {"past": 1, "to": -1}.get(sentence.at(start + 1), 0)
        place += 2 * bool(minutes)
    if not (minutes or ":" in word or sentence.at(place + 1) in ("am", "pm", "o'clock")):
        return None
    if match := _TIME.fullmatch(sentence.at(place)):
        hour, minutes = float(match[1]), minutes + int(match[2] or 0)
    elif (number := number_at(sentence, place)) and number.stop == place + 1:
        hour = number.value
    else:
        return None
    if hour > 24:
        return None
    suffix, unit = sentence.at(place + 1), CLOCK if hour > 12 or word[0] == "0" else HALF_CLOCK
    if suffix in ("am", "pm"):
        hour, unit = hour % 12 + 12 * (suffix == "pm"), CLOCK
    stop = place + 1 + (suffix in ("am", "pm", "o'clock"))
    return Quantity(Span(start, stop), hour * 60 + minutes, 30 if minutes else 60, (unit,))


def _date(sentence: Sentence, place: int) -> Quantity | None:
    word, span = sentence.at(place), Span(place, place + 1)
    if word.removesuffix("s") in WEEKDAYS:
        return Quantity(span, WEEKDAYS.index(word.removesuffix("s")), 1, (WEEKDAY,))
    return Quantity(span, MONTHS[word], 1, (MONTH,)) if _is_month(sentence, place) else None


def _is_month(sentence: Sentence, place: int) -> bool:
    word = sentence.at(place)
    if word not in MONTHS or not sentence.words[place].is_capital:
        return False
    if len(word) > 3:
        return True
    after = sentence.at(place + 1 + (sentence.at(place + 1) == "."))  # "Jan" and "May" are names
    before = sentence.at(place - 1)
    return after[:1].isdigit() or before[:1].isdigit() or (word == "may" and before in _BY_MAY)


_BY_MAY = ("in", "of", "since", "until", "from", "to", "last", "next", "early", "late", "for", "by")


def _amount(sentence: Sentence, start: int, free: int) -> Quantity | None:
    """`free` is the first place after the quantity before."""
    word = sentence.at(start)
    is_money = word in CURRENCY_SIGNS
    number = number_at(sentence, start + is_money, is_money)
    if number is None:
        return _without_digits(sentence, start, free)
    units, stop = unit_at(sentence, after_joint(sentence, number))
    if sentence.at(stop - 1) == "s" and sentence.touches_previous(stop - 1) and number.step >= 10:
        return Quantity(Span(start, stop), number.value, units=(DECADE,))
    if is_money:
        stop = stop if units and units[-1].dimension in CURRENCIES else number.stop
        units = SPELLINGS[word]
    elif number.kind == "ordinal" or not units:
        units, stop = (_unit_of_bare(sentence, start, number),), number.stop
    elif sentence.at(stop - 1) == "m":  # or million
        return Quantity(Span(start, stop), number.value, number.step, (*units, Unit(COUNT, "1e6")))
    if units[0].dimension == "duration":
        number = and_a_half(sentence, number._replace(stop=stop))
        stop = number.stop
    in_a_compound = (
        units == (PLAIN,) and word.isalpha() and "-" in _neighbours(sentence, start, stop)
    )
    doubtful = in_a_compound or (word in _SELDOM_NUMBERS and stop == start + 1)
    return Quantity(Span(start, stop), number.value, number.step, units, is_doubtful=doubtful)


def _neighbours(sentence: Sentence, start: int, stop: int) -> tuple[str, str]:
    return sentence.at(start - 1), sentence.at(stop)


def _without_digits(sentence: Sentence, start: int, free: int) -> Quantity | None:
    word, span = sentence.at(start), Span(start, start + 1)
    if word in _MULTIPLES:
        return Quantity(span, _MULTIPLES[word], is_doubtful=True)
    if word[:1].isdigit():  # a version or a long id
        return Quantity(span, 0, 1, (CODE,))
    if word not in ARTICLES or (free and start - free < 2):  # "$5 a day" is a rate
        return None
    units, stop = unit_at(sentence, start + 1)
    if not units or len(sentence.at(start + 1)) < 3 or sentence.at(start + 1) == "second":
        return None
    number = and_a_half(sentence, Number(1, 1, stop))
    span = Span(start, number.stop)
    return Quantity(span, number.value, number.step, units, is_doubtful=number.stop == stop)


def _unit_of_bare(sentence: Sentence, start: int, number: Number) -> Unit:
    if number.kind != "cardinal":
        return RANK if number.kind == "ordinal" else WHOLE
    word, after = sentence.at(start), sentence.at(number.stop)
    before = start - 1 - (sentence.at(start - 1) == ".")
    if number.value <= 31 and (_is_month(sentence, before) or _is_month(sentence, number.stop)):
        return RANK
    is_counted = after == "people" or (
        after.endswith("s") and sentence.words[number.stop].is_content
    )
    if len(word) == 4 and word.isdigit() and 1000 < number.value <= 2100 and not is_counted:
        return YEAR
    return PLAIN


def _joined(sentence: Sentence, large: Quantity, small: Quantity) -> Quantity | None:
    """ "5 feet 11 inches", "an hour and ten minutes" and "one in five" are one quantity each."""
    between = sentence.plain[large.span.stop : small.span.start]
    span = Span(large.span.start, small.span.stop)
    if between in (["in"], ["out", "of"]) and large.units == small.units == (PLAIN,):
        if not 0 < large.value < small.value <= 10:
            return None
        return Quantity(span, large.value / small.value, 0.2 / small.value, (WHOLE,), large.hedge)
    if between not in ([], ["and"]):
        return None
    for unit, part in product(large.units, small.units):
        adds_up = unit.dimension == part.dimension not in (*POINTS, TEMPERATURE) and unit != part
        if adds_up and (rest := convert(small.value, part, unit)) < 1:
            return Quantity(span, large.value + rest, convert(1, part, unit), (unit,), large.hedge)
    return None


def _is_range(sentence: Sentence, low: Quantity, high: Quantity) -> bool:
    between = sentence.plain[low.span.stop : high.span.start]
    is_bare = sentence.at(high.span.start) not in CURRENCY_SIGNS
    joins = between in (["to"], ["-"], ["\u2013"], ["and"], ["or"])
    return joins and is_bare and high.units[0].dimension not in POINTS


def _hedged(sentence: Sentence, quantity: Quantity, free: int) -> Quantity:
    (start, stop), dimension = quantity.span, quantity.units[0].dimension
    if hedge := _AFTER.get(tuple(sentence.plain[stop : stop + 2])):
        return replace(quantity, span=Span(start, stop + 2), hedge=hedge)
    for first in range(max(free, start - 3), start):
        hedge = _HEDGES.get(tuple(sentence.plain[first:start]))
        if hedge and (dimension not in POINTS or (hedge == "about" and dimension == "clock")):
            return replace(quantity, span=Span(first, stop), hedge=hedge, is_doubtful=False)
    return quantity
