"""Reading dates, and periods such as years, decades and quarters."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from dateutil.parser import parse, parserinfo

from parasure.text.quantities.numbers import DASHES, spelt_at
from parasure.text.quantities.quantity import DATE, DECADE, QUARTER, WEEKDAY, DateParts, Quantity
from parasure.text.words import Sentence, Span

WEEKDAYS = tuple(names[-1].lower() for names in parserinfo.WEEKDAYS)
MONTHS = {
    name.lower(): number for number, names in enumerate(parserinfo.MONTHS, 1) for name in names
}

_MONTH = rf"(?:{'|'.join(MONTHS)})\b\.?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?\b(?![:.,]\d)", r"[12]\d{3}\b(?![.,]\d)"
_DATE = re.compile(
    rf"""
      {_YEAR} (?P<iso>[-/]) \d\d? (?P=iso) \d\d? (?![-/]?\d)
    | (?P<dotted>19|20)\d\d \. \d\d \. \d\d (?!\.?\d)
    | \d\d? (?P<joint>[-/]) \d\d? (?P=joint) (?:[12]\d)?\d\d (?![-/]?\d)
    | \d\d? \. \d\d? \. (?:19|20)\d\d (?!\.?\d)
    | \d\d? - {_MONTH} - \d\d \b
    | {_DAY} (?:(?:\ day)?\ of\ |[\ -]) {_MONTH} (?:(?:,?\ |-){_YEAR})?
    | {_MONTH} \ (?:the\ )? {_DAY} (?:,?\ {_YEAR})?
    | {_MONTH} (?:,|\ of)? \ {_YEAR}
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# A date is parsed with both defaults, and a part that then differs was not in the text. Both are
# in a leap year and a long month, so that any day fits.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)
_BEFORE_A_DATE = frozenset(
    "in of since until from to last next early late for by during before after".split()  # noqa: SIM905
)
_BEFORE_A_DECADE = frozenset("the his her their my your our early late mid ' -".split())  # noqa: SIM905


class _English(parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Expand a two-digit year by a fixed rule, since dateutil's moves with today's date."""
        return year if century_specified or year >= 100 else year + (1900 if year >= 50 else 2000)


def date_at(sentence: Sentence, start: int) -> Quantity | None:
    """Return the date, month, weekday, quarter or decade that starts at this word, or None."""
    word = sentence.at(start)
    span = Span(start, start + 1)
    if word.removesuffix("s") in WEEKDAYS:
        return Quantity(span, WEEKDAYS.index(word.removesuffix("s")), unit=WEEKDAY)
    if word in ("q1", "q2", "q3", "q4"):
        return Quantity(span, int(word[1]), unit=QUARTER)
    if word in MONTHS and not sentence.words[start].is_capital:  # "may" and "march" are verbs
        return _written_date(sentence, start)
    return (
        _written_date(sentence, start)
        or _month(sentence, start)
        or _decade(sentence, start)
        or _spoken_year(sentence, start)
    )


def year_at(sentence: Sentence, span: Span, year: float) -> Quantity | None:
    """Return the number as a year or a range such as 2016-17, or None if that is unlikely."""
    before, after = sentence.at(span.start - 1), sentence.at(span.stop)
    is_counted = after == "people" or sentence.is_plural(span.stop)
    is_likely = before in _BEFORE_A_DATE - {"to", "of", "for", "by"} or (
        year >= 1900 and not is_counted and before not in ("is", "are", "=")
    )
    if year % 1 or not 1000 < year <= 2100 or not is_likely:
        return None
    quantity = Quantity(span, year, unit=DATE, date=(int(year), None, None))
    end = sentence.at(span.stop + 1)
    if after in (*DASHES, "/") and re.fullmatch(r"(?:[12][0-9])?[0-9]{2}", end):
        top = int(str(int(year))[: 4 - len(end)] + end)
        top += 100 * (end == "00")
        if top > year:
            return quantity._replace(span=Span(span.start, span.stop + 2), top=top)
    return quantity


def spoken_day(sentence: Sentence, span: Span, day: float) -> Quantity | None:
    """Return the date if a month follows this ordinal, as in "fourth of July", or else None."""
    place = span.stop + 1
    if sentence.at(span.stop) != "of" or sentence.at(place) not in MONTHS or day > 31:
        return None
    if (month := date_at(sentence, place)) is None or month.date[2]:
        return None
    return month._replace(span=Span(span.start, month.span.stop), date=(*month.date[:2], int(day)))


def _written_date(sentence: Sentence, start: int) -> Quantity | None:
    match = _DATE.match(sentence.text, sentence.offsets[start][0])
    if match is None or re.search(r"\b(may|march)\b", match[0]):
        return None
    text = match[0].rstrip(".")
    stop = sentence.place_after(match.start() + len(text))
    is_year_first = bool(match["iso"] or match["dotted"])
    readings = _readings(re.sub(" (the|day) ", " ", text), is_year_first)
    if stop is None or not readings:
        return None
    first, *others = (Quantity(Span(start, stop), 0, unit=DATE, date=parts) for parts in readings)
    return first._replace(alternatives=tuple(others))


@lru_cache(maxsize=10_000)
def _readings(text: str, is_year_first: bool) -> list[DateParts]:
    """Parse a date with the month first, and with the day first if that gives another date."""
    readings: list[DateParts] = []
    for dayfirst in (False,) if is_year_first else (False, True):
        with suppress(ValueError, OverflowError):
            one, other = (parse(text, _English(dayfirst), default=date) for date in _DEFAULTS)
            pairs = zip(one.timetuple()[:3], other.timetuple()[:3], strict=True)
            year, month, day = (a if a == b else None for a, b in pairs)
            readings.append((year, month, day))
    return list(dict.fromkeys(readings))


def _month(sentence: Sentence, place: int) -> Quantity | None:
    word = sentence.at(place)
    is_name = len(word) == 3 and (word != "may" or sentence.at(place - 1) not in _BEFORE_A_DATE)
    if word not in MONTHS or is_name:  # such as "Jan" and "May"
        return None
    day = spelt_at(sentence, place + 1 + (sentence.at(place + 1) == "the"))
    if day and day.kind == "ordinal" and day.value <= 31:
        last = day.stop + (sentence.at(day.stop) == ",")
        year = int(sentence.at(last)) if re.fullmatch("[12][0-9]{3}", sentence.at(last)) else None
        span = Span(place, last + 1 if year else day.stop)
        return Quantity(span, 0, unit=DATE, date=(year, MONTHS[word], int(day.value)))
    return Quantity(Span(place, place + 1), 0, unit=DATE, date=(None, MONTHS[word], None))


def _decade(sentence: Sentence, start: int) -> Quantity | None:
    word = sentence.at(start)
    if sentence.at(start + 1) not in ("s", "'s") or not sentence.touches_previous(start + 1):
        return None
    is_short = re.fullmatch("[1-9]0", word) and sentence.at(start - 1) in _BEFORE_A_DECADE
    if is_short or re.fullmatch("[12][0-9]{2}0", word):
        return Quantity(Span(start, start + 2), int(word), unit=DECADE)
    return None


def _spoken_year(sentence: Sentence, start: int) -> Quantity | None:
    """Read a year such as "nineteen seventy-four", "twenty twenty" or "nineteen oh five"."""
    century = spelt_at(sentence, start)
    if century is None or century.kind != "cardinal" or not 10 <= century.value <= 20:
        return None
    place = century.stop + (sentence.at(century.stop) == "-")
    has_zero = sentence.at(place) in ("oh", "o")
    place += has_zero * (1 + (sentence.at(place + 1) == "-"))
    rest = spelt_at(sentence, place)
    if rest is None or rest.kind != "cardinal" or rest.value > 99 or has_zero != (rest.value < 10):
        return None
    if sentence.at(rest.stop) == "-":  # "twenty ten-pound notes"
        return None
    year = int(100 * century.value + rest.value)
    return Quantity(Span(start, rest.stop), year, unit=DATE, date=(year, None, None))
