"""A number that both sentences of a pair give, and ways to write another in its place."""

import re
from dataclasses import dataclass
from math import floor, log10
from random import Random

import inflect
from text_to_num import alpha2digit

from parasure.augmentation.source import Source, replaced
from parasure.language.quantity import POINTS, Quantity
from parasure.language.units import PLAIN, Unit
from parasure.language.words import Sentence, Span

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


def shared_figure(source: Source, random: Random) -> tuple[Figure, Figure] | None:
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
