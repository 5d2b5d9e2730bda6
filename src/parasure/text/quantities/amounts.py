"""Reading one amount: a number with its sign, currency or unit."""

import re
import unicodedata

from parasure.text.quantities.dates import spoken_day, year_at
from parasure.text.quantities.hedges import hedge_after
from parasure.text.quantities.identifiers import code_of, is_label
from parasure.text.quantities.numbers import (
    ARTICLES,
    Number,
    after_joint,
    and_a_half,
    number_at,
    sign_at,
)
from parasure.text.quantities.quantity import QUARTER, RANK, Quantity
from parasure.text.quantities.units import (
    CURRENCIES,
    CURRENCY_CODES,
    CURRENCY_SIGNS,
    DURATION,
    PLAIN,
    WHOLE,
    Unit,
    per_unit,
    unit_at,
    unit_named,
)
from parasure.text.words import Sentence, Span

MULTIPLES = {"once": 1, "twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3}

_SELDOM_NUMBERS = frozenset(("one", "first", "second", "a", "an", "half"))
_UNGROUPED = re.compile(r"[0-9]+(\.[0-9]+)?")
_DECIMALS_OR_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,eE])")
_COUNT_AND_SIZE = re.compile(r"[1-9] ([1-9][0-9]{2}) ?[a-z]")  # "2 500 mg tablets"
# The unit that a letter after a number may stand for, besides its usual reading.
_OTHER_UNITS = {"m": "minute", "K": "kelvin", "B": "byte"}


def is_currency(word: str) -> bool:
    """Return whether a word in lower case is a currency's sign or code."""
    return word in CURRENCY_CODES or (len(word) == 1 and unicodedata.category(word) == "Sc")


def amount_at(sentence: Sentence, start: int, last_stop: int) -> Quantity | None:
    """Return the amount that starts at this word, or None if none does.

    `last_stop` is the place after the sentence's previous quantity, or 0 if there is none.
    """
    sign = sign_at(sentence, start) if is_currency(sentence.at(start + 1)) else 0
    place = start + abs(sign)
    is_money = is_currency(sentence.at(place))
    first = place + is_money + (sentence.plain[place : place + 2] == ["rs", "."])
    if (number := number_at(sentence, first, is_money)) is None:
        return None if is_money else _without_a_number(sentence, start, last_stop)
    if sign < 0:
        number = number._replace(value=-number.value)
    hedge, after_hedge = hedge_after(sentence, number.stop)
    units, stop = unit_at(sentence, after_joint(sentence, number))
    if units or is_money or hedge == "exact":
        hedge = "exact"
    else:
        units, stop = unit_at(sentence, after_hedge)  # "5+ years"
    if is_money:
        stop = stop if units and units[-1].dimension in CURRENCIES else number.stop
        units = (_currency(sentence, place),)
    elif number.kind == "ordinal" or not units or _is_a_lettered_label(sentence, start, number):
        return _without_a_unit(sentence, start, number)
    elif units[0].dimension == DURATION:
        number = and_a_half(sentence, number._replace(stop=stop))
        stop = number.stop
    elif sentence.plain[stop : stop + 2] == ["below", "zero"]:
        number = number._replace(value=-number.value)
        stop += 2
    units, stop = per_unit(units, sentence, stop)
    quantity = _with_all_readings(sentence, Span(start, stop), number, units)
    if _may_be_negative(sentence, quantity, last_stop):
        opposite = quantity._replace(value=-quantity.value, alternatives=())
        quantity = quantity._replace(alternatives=(*quantity.alternatives, opposite))
    return quantity._replace(hedge=hedge)


def _may_be_negative(sentence: Sentence, amount: Quantity, last_stop: int) -> bool:
    """Return whether the amount is in brackets, as a loss in accounts is, or after a long dash."""
    start, stop = amount.span
    if sentence.at(start - 1) == "\u2014":
        return sentence.touches_previous(start) and not sentence.touches_previous(start - 1)
    is_bracketed = (sentence.at(start - 1), sentence.at(stop)) == ("(", ")")
    return is_bracketed and amount.unit.dimension in CURRENCIES and not 0 < last_stop == start - 1


def _currency(sentence: Sentence, place: int) -> Unit:
    """Return the currency of a sign or code. Letters before a sign, as in `A$`, change it."""
    word = sentence.at(place)
    country = sentence.at(place - 1) if sentence.touches_previous(place) else ""
    name = CURRENCY_SIGNS.get(word) or CURRENCY_CODES.get(word)
    is_other = country.isalpha() and country != "us"
    return unit_named(name) if name and not is_other else Unit(country * is_other + word)


def _with_all_readings(
    sentence: Sentence, span: Span, number: Number, units: tuple[Unit, ...]
) -> Quantity:
    """Return the amount with its other possible readings, as for "1.250" and "5m"."""
    readings = [Quantity(span, number.value, number.step, unit) for unit in units]
    if _DECIMALS_OR_THOUSANDS.search(sentence.written(Span(span.start, number.stop))):
        thousands = number.times(1000)
        readings += [Quantity(span, thousands.value, thousands.step, unit) for unit in units]
    count_and_size = _COUNT_AND_SIZE.match(sentence.written(span))
    if count_and_size and sentence.is_content(span.stop):
        readings += [Quantity(span, int(count_and_size[1]), 1, unit) for unit in units]
    last = span.stop - 1
    letter = sentence.written_at(last)
    is_money = units[0].dimension in CURRENCIES
    if letter in _OTHER_UNITS and last > span.start and not is_money and "/" not in units[0].name:
        digits, millions = number.times(1 / number.scale), number.times(1e6)
        readings.append(Quantity(span, digits.value, digits.step, unit_named(_OTHER_UNITS[letter])))
        if letter == "m" and sentence.at(span.stop).isalpha():  # "5m users"
            readings.append(Quantity(span, millions.value, millions.step))
    return readings[0]._replace(alternatives=tuple(readings[1:]))


def _is_a_lettered_label(sentence: Sentence, start: int, number: Number) -> bool:
    """Return whether the letter after a number is part of a label, as in "seat 12A"."""
    is_one_letter = len(sentence.at(number.stop)) == 1 and sentence.at(number.stop).isalpha()
    is_attached = is_one_letter and sentence.touches_previous(number.stop)
    is_capital = is_attached and sentence.words[number.stop].is_capital
    return is_capital and is_label(sentence, Span(start, number.stop + 1))


def _without_a_unit(sentence: Sentence, start: int, number: Number) -> Quantity:
    """Read a bare number as an ordinal, a year, an identifier, a rate or a count."""
    span = Span(start, number.stop)
    word = sentence.at(start)
    around = sentence.at(start - 1), sentence.at(span.stop)
    is_doubtful = (word in _SELDOM_NUMBERS and span.stop == start + 1) or (
        word.isalpha() and "-" in around
    )
    if number.kind == "ordinal":
        return _ordinal(sentence, span, number.value, is_doubtful)
    written = sentence.written(span)
    is_ungrouped = bool(_UNGROUPED.fullmatch(written))
    is_named = is_label(sentence, span)
    if (is_ungrouped and len(written) == 4) or (word.isalpha() and number.value % 1000):
        is_year = not is_named or (
            1900 < number.value < 2040 and sentence.words[start - 1].is_capital
        )
        if is_year and (year := year_at(sentence, span, number.value)):
            return year
    if re.fullmatch("0[0-9]+", written) or (is_named and re.fullmatch("[0-9.]+[A-Z]?", written)):
        return code_of(sentence, span)
    is_counting = sentence.at(span.stop).isalpha() and sentence.words[span.stop].is_content
    unit = WHOLE if number.kind == "fraction" else PLAIN
    for place in range(span.stop, span.stop + 1 + is_counting):  # "5 requests per second"
        rates, stop = per_unit((unit,), sentence, place)
        if rates != (unit,):
            return _with_all_readings(sentence, Span(start, stop), number, rates)
    follows_a_noun = sentence.is_content(start - 1)
    is_named_after = around[0] in ARTICLES and not around[1].endswith("s")  # "a 504 error"
    may_be_code = is_ungrouped and (follows_a_noun or is_named_after or not is_counting)
    quantity = _with_all_readings(sentence, span, number, (unit,))
    return quantity._replace(is_doubtful=is_doubtful, may_be_code=may_be_code)


def _ordinal(sentence: Sentence, span: Span, value: float, is_doubtful: bool) -> Quantity:
    place = span.stop + (sentence.at(span.stop) == "-")
    if sentence.at(place) == "quarter" and value <= 4:
        return Quantity(Span(span.start, place + 1), value, unit=QUARTER)
    rank = Quantity(span, value, unit=RANK, is_doubtful=is_doubtful)
    return spoken_day(sentence, span, value) or rank


def _without_a_number(sentence: Sentence, start: int, last_stop: int) -> Quantity | None:
    """Read an amount that has no numeral, such as "twice" or "an hour and a half"."""
    word = sentence.at(start)
    if word in MULTIPLES:
        (unit, *_), stop = per_unit((PLAIN,), sentence, start + 1)  # "twice a day"
        multiple = Quantity(Span(start, stop), MULTIPLES[word], 1, unit, is_doubtful=unit == PLAIN)
        return None if word == "once" and unit == PLAIN else multiple
    name = sentence.at(start + 1)
    is_singular_unit = len(name) > 2 and name != "second" and not name.endswith("s")
    if word not in ARTICLES or (last_stop and start - last_stop < 2) or not is_singular_unit:
        return None
    units, stop = unit_at(sentence, start + 1)
    if not units:
        return None
    number = and_a_half(sentence, Number(1, 1, stop))
    quantity = _with_all_readings(sentence, Span(start, number.stop), number, units)
    return quantity._replace(is_doubtful=number.stop == stop)
