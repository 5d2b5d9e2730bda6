"""Reading one number, in digits or in words."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from text_to_num import Token, find_numbers

from parasure.language.words import Sentence

_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "bn": 1e9, "mn": 1e6}
_MONEY_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}  # "$5m", but "5m" may be metres
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_BINARY_PARTS = (16, 32, 64)  # of inches and of bond prices, while "9/11" is a date
_SIGNS = ("-", "\u2212")
_MOST_DIGITS, _MOST_WORDS = 15, 12
ARTICLES = ("a", "an")


class Number(NamedTuple):
    value: float
    step: float  # of its last digit that counts: 0.1 for 2.5, and 100 for 1,200
    stop: int  # the place after its last word
    kind: str = "cardinal"  # or "ordinal", or "fraction" for a part of one, such as two-thirds


def number_at(sentence: Sentence, start: int, is_money: bool = False) -> Number | None:
    word = sentence.at(start)
    is_sign = word in _SIGNS and sentence.touches_previous(start + 1)
    if word == "minus" or (is_sign and not sentence.touches_previous(start)):
        found = _unsigned(sentence, start + 1, is_money)
        return found and found._replace(value=-found.value)
    return _unsigned(sentence, start, is_money)


def may_start_a_number(word: str) -> bool:
    """Whether `number_at` can find anything at this word, which is in lower case."""
    is_numeric = any(char.isnumeric() for char in word[:2])
    return is_numeric or word in (*_SIGNS, *ARTICLES, "minus", "half") or _in_words((word,))[1] > 0


def _unsigned(sentence: Sentence, start: int, is_money: bool) -> Number | None:
    found = _fraction(sentence, start) or _digits(sentence, start) or _spelt(sentence, start)
    if found is None and sentence.at(start) in ARTICLES and sentence.at(start + 1) in _SCALES:
        found = _spelt(sentence, start + 1) or Number(1, 1, start + 1)
    if found is None or found.kind == "ordinal":
        return found
    found = and_a_half(sentence, found)
    scales = _SCALES | _MONEY_SCALES if is_money else _SCALES
    while True:
        place = after_joint(sentence, found)
        place += sentence.at(place) == "-" and sentence.touches_previous(place)  # "$70-million"
        if (scale := scales.get(sentence.at(place))) is None:
            return found
        found = Number(found.value * scale, found.step * (scale if scale != 12 else 1), place + 1)


def after_joint(sentence: Sentence, number: Number) -> int:
    """The place after the number, and after the "of a" in "a quarter of a mile"."""
    place = number.stop
    if number.kind == "fraction":
        place += sentence.at(place) in ("of", "-")
        place += sentence.at(place) in ARTICLES
    return place


def and_a_half(sentence: Sentence, number: Number) -> Number:
    place = number.stop + (sentence.at(number.stop) == "and")
    part = _fraction(sentence, place)
    if (
        part
        and number.kind == "cardinal"
        and (place > number.stop or not sentence.at(place).isalpha())
    ):
        return Number(number.value + part.value, part.step, part.stop)
    return number


def _fraction(sentence: Sentence, start: int) -> Number | None:
    word = sentence.at(start)
    if len(word) == 1 and 0 < (value := unicodedata.numeric(word, 0)) < 1:
        return Number(value, value / 4, start + 1, "fraction")
    if word == "half" and sentence.at(start - 1) not in ("the", "first", "second", "last"):
        return Number(0.5, 0.1, start + 1, "fraction")
    place = start + 1 + (sentence.at(start + 1) in ("-", "/"))
    if sentence.at(start + 1) == "/" and "/" not in (
        sentence.at(start - 1),
        sentence.at(place + 1),
    ):
        above, below = (_small(each) for each in (word, sentence.at(place)))
        below *= below < 10 or below in _BINARY_PARTS
    elif (below := _PARTS.get(sentence.at(place).removesuffix("s"), 0)) and word.isalpha():
        above = 1 if word in ARTICLES else int(_in_words((word,))[0])
        follows = sentence.words[place + 1 : place + 2]
        if word in ARTICLES and below != 2 and follows and follows[0].is_content:
            below *= sentence.at(place + 1) in _SCALES  # "a third day"
    else:
        return None
    if not 0 < above < below or _in_words((word,))[2]:
        return None
    return Number(above / below, 0.2 / below, place + 1, "fraction")


def _small(word: str) -> int:
    return int(word) if word.isascii() and word.isdigit() and len(word) <= 2 else 0


def _digits(sentence: Sentence, start: int) -> Number | None:
    word = sentence.at(start).replace(",", "")
    digits = word.rstrip("stndrh")
    whole, _, decimals = digits.partition(".")
    if not (word.isascii() and (whole + decimals).isdigit()) or len(digits) > _MOST_DIGITS:
        return None
    if digits != word:
        return Number(float(digits), 1, start + 1, "ordinal")
    return Number(float(digits), 10 ** -len(decimals) if decimals else _step(whole), start + 1)


def _step(whole: str) -> float:
    return float(10 ** (len(whole) - len(whole.rstrip("0")))) if int(whole) else 1


def _spelt(sentence: Sentence, start: int) -> Number | None:
    word = sentence.at(start)
    if not _in_words((word,))[1] or word == "o" or word.endswith("s"):  # "hundreds"
        return None
    places = range(start, min(len(sentence), start + _MOST_WORDS))
    kept = [at for at in places if sentence.plain[at] != "-" or not sentence.touches_previous(at)]
    words = tuple(sentence.plain[place] for place in kept)
    value, count, is_ordinal = _in_words(words)
    if count > 1 and words[count - 1].removesuffix("s") == "second" and words[count:]:
        value, count, is_ordinal = _in_words(words[: count - 1])  # "a thirty-second advert"
    step = 0.1 if value % 1 else _step(str(int(value)))
    return Number(value, step, kept[count - 1] + 1, "ordinal" if is_ordinal else "cardinal")


class _Word(Token):  # type: ignore[misc]  # text2num has no type stubs
    def __init__(self, word: str) -> None:
        self.word = word

    def text(self) -> str:
        return self.word


@lru_cache(maxsize=50_000)
def _in_words(words: tuple[str, ...]) -> tuple[float, int, bool]:
    """The number that these start with, how many words it takes, and whether it is an ordinal."""
    for found in find_numbers([_Word(word) for word in words], "en", 0):
        if found.start == 0:
            return found.value, found.end, found.is_ordinal
    return 0, 0, False
