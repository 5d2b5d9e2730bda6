"""Finding a sentence's quantities: amounts and their ranges, dates, times and identifiers."""

from functools import lru_cache
from itertools import compress, product

from parasure.text.quantities.amounts import MULTIPLES, amount_at, is_currency
from parasure.text.quantities.clock import NAMED_MINUTES, NAMED_TIMES, is_offset, time_at
from parasure.text.quantities.dates import MONTHS, WEEKDAYS, date_at
from parasure.text.quantities.hedges import hedged
from parasure.text.quantities.identifiers import code_around, is_joined, telephone_at
from parasure.text.quantities.numbers import ARTICLES, DASHES, may_start_a_number, number_at
from parasure.text.quantities.quantity import POINTS, Quantity
from parasure.text.quantities.units import PLAIN, TEMPERATURE, WHOLE, convert
from parasure.text.words import FALLING, RISING, Sentence, Span, stem

_CHANGE_STEMS = frozenset(map(stem, (*RISING, *FALLING, "by", "add", "from")))
_RANGE_STEMS = frozenset(map(stem, ("range", "vary", "take", "last", "cost", "aged", "anywhere")))
_VAGUE = ("several", "few", "many", "couple")  # as before "thousand"
_RANGE_JOINTS = (*DASHES, "\u2014", "~", "to", "through")
_DIGITS = frozenset("0123456789")
_LARGEST_RATIO = 1000  # of a range's ends


def quantities(sentence: Sentence) -> list[Quantity]:
    """Return the sentence's quantities in order. Their spans don't overlap."""
    bare: list[Quantity] = []
    for place in compress(range(len(sentence)), map(_may_start, sentence.plain)):
        last_stop = bare[-1].span.stop if bare else 0
        if place < last_stop or (quantity := _quantity_at(sentence, place, last_stop)) is None:
            continue
        if bare and (whole := _combined(sentence, bare[-1], quantity)):
            bare[-1] = whole
        elif bare:
            bare[-1:] = _with_shared_unit(sentence, bare[-1], quantity), quantity
        else:
            bare.append(quantity)
    result: list[Quantity] = []
    for quantity in bare:
        result.append(hedged(sentence, quantity, result[-1].span.stop if result else 0))
    return result


@lru_cache(maxsize=50_000)
def _may_start(word: str) -> bool:
    """Return whether a quantity can start with this word. Most can't, and skip every rule."""
    is_named = any(word in names for names in (NAMED_TIMES, NAMED_MINUTES, MULTIPLES, MONTHS))
    is_named = is_named or word.removesuffix("s") in WEEKDAYS or is_currency(word) or word == "("
    return is_named or _has_digits(word) or may_start_a_number(word)


def _has_digits(word: str) -> bool:
    return not _DIGITS.isdisjoint(word)


def _quantity_at(sentence: Sentence, place: int, last_stop: int) -> Quantity | None:
    has_digits = _has_digits(sentence.at(place))
    word, following = sentence.at(place), sentence.at(place + 1)
    if word in (*ARTICLES, *DASHES, "(", "+") and not _may_start(following):
        return amount_at(sentence, place, last_stop) if word in ARTICLES else None  # "an hour"
    if word == "(":
        return telephone_at(sentence, place)
    is_vague = word.isalpha() and sentence.at(place - 1) in _VAGUE
    is_spelt_power = "to the power" in " ".join(sentence.plain[max(0, place - 4) : place + 4])
    if is_vague or is_spelt_power or is_offset(sentence, place) or is_offset(sentence, place + 1):
        return None
    if has_digits and place > last_stop + (last_stop > 0) and is_joined(sentence, place):
        return code_around(sentence, place, last_stop)
    quantity = (
        time_at(sentence, place)
        or date_at(sentence, place)
        or telephone_at(sentence, place)
        or amount_at(sentence, place, last_stop)
    )
    if quantity and not _runs_on(sentence, quantity):
        return quantity
    return code_around(sentence, place, last_stop) if has_digits else None


def _runs_on(sentence: Sentence, quantity: Quantity) -> bool:
    """Return whether more of an identifier follows, as in `5G` and `3-2` but not in `5-10`."""
    stop = quantity.span.stop
    if sentence.touches_previous(stop) and (sentence.at(stop), sentence.at(stop + 2)) == ("(", ")"):
        return True  # "401(k)"
    if not is_joined(sentence, stop) or not _has_digits(sentence.written(quantity.span)):
        return False
    if sentence.at(stop) not in (*DASHES, "/"):
        return True
    if not _has_digits(sentence.at(stop + 1)):
        return False
    following = time_at(sentence, stop + 1) or amount_at(sentence, stop + 1, stop)
    if following is None:
        return True
    end = following.span.stop
    are_days = sentence.at(quantity.span.start - 1) in MONTHS or sentence.at(end) in MONTHS
    if (are_days and following.unit == PLAIN and following.value <= 31) or (
        _has_digits(sentence.at(end + 1)) and is_joined(sentence, end)
    ):
        return True
    are_times = quantity.unit.dimension == following.unit.dimension == "clock"
    return not (are_times or _range(sentence, quantity, following))


def _combined(sentence: Sentence, first: Quantity, second: Quantity) -> Quantity | None:
    """Join two amounts that are one quantity: "5 to 8 km", "5 feet 11 inches" or "one in five"."""
    between = sentence.plain[first.span.stop : second.span.start]
    span = Span(first.span.start, second.span.stop)
    if len(between) > 2 or first.top is not None or first.unit.dimension in POINTS:
        return None
    are_plain = first.unit == second.unit == PLAIN
    if between in (["in"], ["out", "of"]) and are_plain and 0 < first.value < second.value <= 10:
        return Quantity(span, first.value / second.value, 0.2 / second.value, WHOLE)
    if whole := _range(sentence, first, second):
        return whole
    if between not in ([], ["and"]) or second.unit.dimension in POINTS:
        return None
    is_the_rest = not between and first.step >= 1e5 and 1000 <= second.value < first.step
    if is_the_rest and PLAIN in (first.unit, second.unit):  # "2 lakh 50 thousand"
        unit = second.unit if first.unit == PLAIN else first.unit
        return Quantity(span, first.value + second.value, second.step, unit)
    for large, small in product(first.readings, second.readings):
        dimension = large.unit.dimension
        adds_up = dimension == small.unit.dimension != TEMPERATURE and large.unit != small.unit
        if adds_up and 0 < (rest := convert(small.value, small.unit, large.unit)) < 1:
            step = convert(1, small.unit, large.unit)
            return Quantity(span, large.value + rest, step, large.unit)
    return None


def _range(sentence: Sentence, low: Quantity, high: Quantity) -> Quantity | None:
    """Join two amounts into a range, unless they tell of a change, as "went from 4 to 9" does."""
    start, end = low.span.start, high.span.stop
    joint = " ".join(sentence.plain[low.span.stop : high.span.start])
    before = sentence.at(start - 1)
    is_a_span = before == "from" and stem(sentence.at(start - 2)) in _RANGE_STEMS
    if (joint == "and" and before == "between") or (joint == "to" and is_a_span):
        start -= 1
    elif joint not in _RANGE_JOINTS or (joint == "to" and stem(before) in _CHANGE_STEMS):
        return None
    if low.unit != PLAIN and high.unit == PLAIN and is_currency(sentence.at(low.span.start)):
        high = high._replace(unit=low.unit, alternatives=())  # "$5-10"
    is_rate = low.unit.name and f"({low.unit.name})" in high.unit.name  # "5 mg to 10 mg a day"
    if high.unit.dimension in POINTS or not (low.unit in (PLAIN, high.unit) or is_rate):
        return None
    value, step = low.value, low.step
    scale = _scale_of(sentence, high) / _scale_of(sentence, low)
    if scale >= 100 and value * scale < high.value:  # "5 to 10 million"
        value, step = value * scale, step * scale
    if not value < high.value <= _LARGEST_RATIO * max(abs(value), 1):
        return None
    units = dict.fromkeys(reading.unit for reading in high.readings if reading.value == high.value)
    first, *others = (Quantity(Span(start, end), value, step, u, top=high.value) for u in units)
    return first._replace(alternatives=tuple(others))


def _scale_of(sentence: Sentence, amount: Quantity) -> float:
    """Return what an amount's digits or number word are multiplied by, such as 1,000 for 40k."""
    start = amount.span.start
    is_money = is_currency(sentence.at(start))
    number = number_at(sentence, start + is_money, is_money)
    return number.scale if number else 1


def _with_shared_unit(sentence: Sentence, first: Quantity, second: Quantity) -> Quantity:
    """Give `first` the scale and unit that it shares with `second`, as in "4 or 9 million km"."""
    joint = sentence.plain[first.span.stop : second.span.start]
    if joint not in (["to"], ["and"], ["or"]) or second.unit.dimension in POINTS:
        return first
    if first.unit not in (PLAIN, second.unit) or first.top is not None:
        return first
    scale = _scale_of(sentence, second) / _scale_of(sentence, first)
    if scale >= 1000 and second.value / 10 < first.value * scale < second.value * 10:
        first = Quantity(first.span, first.value * scale, first.step * scale, first.unit)
    if first.unit == second.unit or is_currency(sentence.at(second.span.start)):
        return first
    return first._replace(unit=second.unit, may_be_code=False)
