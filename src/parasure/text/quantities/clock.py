"""Reading a time of day, in digits or as it is spoken."""

import re

from parasure.text.quantities.numbers import DASHES, spelt_at
from parasure.text.quantities.quantity import CLOCK, HALF_CLOCK, Quantity
from parasure.text.quantities.units import unit_at
from parasure.text.words import Sentence, Span

NAMED_TIMES = {"noon": 720, "midday": 720, "midnight": 0}
NAMED_MINUTES = {"half": 30, "quarter": 15}

_DIGITS = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?", re.ASCII)
_SUFFIXES = ("am", "pm", "o'clock", *NAMED_TIMES)
_PARTS_OF_THE_DAY = {"morning": "am", "afternoon": "pm", "evening": "pm"}
_MINUTES_TO = (5, 10, 20, 25)  # "two to four pm" is from two until four
_BEFORE_A_TIME = ("at", "by", "until", "till", "'s")
_ZONE = re.compile(r"[A-Z]{1,3}T|UTC|Z|Eastern|Central|Mountain|Pacific")


def time_at(sentence: Sentence, start: int) -> Quantity | None:
    """Return the time of day that starts at this word, in minutes after midnight, or None."""
    word = sentence.at(start)
    if word in NAMED_TIMES:
        return _with_zone(sentence, Span(start, start + 1), NAMED_TIMES[word], is_whole_day=True)
    minutes, place, is_sure = _minutes_before_the_hour(sentence, start)
    if minutes and sentence.at(place) in NAMED_TIMES:
        minutes = (NAMED_TIMES[sentence.at(place)] + minutes) % 1440
        return _with_zone(sentence, Span(start, place + 1), minutes, is_whole_day=True)
    if (reading := _hour_and_minutes(sentence, place)) is None:
        return None
    hour, minutes_after, stop = reading
    suffix = sentence.at(stop) if sentence.at(stop) in _SUFFIXES else ""
    is_spoken = bool(minutes or (minutes_after and word.isalpha()))
    has_cue = sentence.at(start - 1) in _BEFORE_A_TIME and not _counts_something(sentence, stop)
    am_or_pm, end = _part_of_the_day(sentence, stop + bool(suffix), hour)
    if not (suffix or is_sure or ":" in word or (has_cue and (is_spoken or am_or_pm))):
        return None
    has_seconds = sentence.at(stop) == ":" and sentence.touches_previous(stop + 1)
    if has_seconds or hour > (12 if suffix or is_spoken or am_or_pm else 24):
        return None
    suffix = am_or_pm or suffix
    if am_or_pm and minutes < 0:  # "ten to twelve in the morning" is 11:50 am
        hour, minutes = hour - 1, minutes + 60
    is_whole_day = suffix not in ("", "o'clock") or hour > 12 or word[0] == "0"
    if suffix not in ("", "o'clock"):
        hour = hour % 12 + 12 * (suffix in ("pm", "noon", "midday"))
    return _with_zone(sentence, Span(start, end), 60 * hour + minutes + minutes_after, is_whole_day)


def is_offset(sentence: Sentence, place: int) -> bool:
    """Return whether this word is the number of a time zone, as in `UTC+1`."""
    is_signed = sentence.at(place - 1) in ("+", *DASHES) and sentence.at(place)[:1].isdigit()
    return is_signed and sentence.at(place - 2) in ("utc", "gmt")


def _part_of_the_day(sentence: Sentence, place: int, hour: int) -> tuple[str, int]:
    """Return the am or pm that "in the evening" or "at night" means, and the place after it."""
    words = sentence.plain[place : place + 2]
    if words == ["at", "night"]:
        return "pm" if 6 <= hour < 12 else "am", place + 2
    if words == ["in", "the"] and sentence.at(place + 2) in _PARTS_OF_THE_DAY:
        return _PARTS_OF_THE_DAY[sentence.at(place + 2)], place + 3
    return "", place


def _minutes_before_the_hour(sentence: Sentence, start: int) -> tuple[int, int, bool]:
    """Read the minutes that are spoken before the hour, as in "ten past" and "quarter to".

    Returns the signed minutes, the hour's place, and whether the words can only be a time.
    """
    place = start + (sentence.at(start) == "a")
    word = sentence.at(place)
    if word in NAMED_MINUTES:
        minutes, place = NAMED_MINUTES[word], place + 1
    elif (number := spelt_at(sentence, place)) and number.kind == "cardinal" and number.value < 30:
        minutes, place = int(number.value), number.stop
    elif re.fullmatch("[12]?[0-9]", word) and "past" in sentence.plain[place + 1 : place + 3]:
        minutes, place = int(word), place + 1
    else:
        return 0, start, False
    has_unit = sentence.at(place) in ("minute", "minutes")
    sign = {"past": 1, "to": -1}.get(sentence.at(place + has_unit), 0)
    is_usual = word == "quarter" or has_unit or minutes in _MINUTES_TO
    if not sign or (sign < 0 and (not is_usual or sentence.at(start - 1) == "from")):
        return 0, start, False
    return sign * minutes, place + has_unit + 1, sign > 0 or word == "quarter"


def _hour_and_minutes(sentence: Sentence, place: int) -> tuple[int, int, int] | None:
    """Return the hour and minutes of "8:10" or "eight thirty", and the place after them."""
    if digits := _DIGITS.fullmatch(sentence.at(place)):
        return int(digits[1]), int(digits[2] or 0), place + 1
    if (hour := spelt_at(sentence, place)) is None or hour.kind != "cardinal" or hour.value % 1:
        return None
    start = hour.stop + (sentence.at(hour.stop) in ("-", "oh"))
    minutes = spelt_at(sentence, start)
    if minutes and minutes.kind == "cardinal" and minutes.value < 60:
        return int(hour.value), int(minutes.value), minutes.stop
    return int(hour.value), 0, hour.stop


def _counts_something(sentence: Sentence, place: int) -> bool:
    """Return whether a plural or a unit is at this place, as in "by five to ten points"."""
    return sentence.is_plural(place) or bool(unit_at(sentence, place)[0])


def _with_zone(sentence: Sentence, span: Span, minutes: int, is_whole_day: bool) -> Quantity:
    zone = ""
    place = span.stop + (sentence.at(span.stop) == "(")
    if sentence.at(place):
        written = sentence.written_at(place)
        is_named = sentence.at(place + 1) == "time" and sentence.at(place).isalpha()
        zone = written if is_named or _ZONE.fullmatch(written) else ""
        if is_offset(sentence, place + 2):
            zone = sentence.written(Span(place, place + 3))
    unit = CLOCK if is_whole_day else HALF_CLOCK
    return Quantity(span, minutes, 30 if minutes % 60 else 60, unit, code=zone)
