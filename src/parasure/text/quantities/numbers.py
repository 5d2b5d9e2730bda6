"""Reading one number, in digits or in words."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from text_to_num import Token, find_numbers

from parasure.text.quantities.units import is_currency_at
from parasure.text.words import Sentence

ARTICLES = ("a", "an")
DASHES = ("-", "\u2212", "\u2013", "\u2010", "\u2011", "\u2012")

_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "bn": 1e9, "bln": 1e9, "mn": 1e6, "mln": 1e6, "tn": 1e12}
_SCALES |= {"lakh": 1e5, "lakhs": 1e5, "crore": 1e7, "crores": 1e7}
_SCALES |= {"lac": 1e5, "lacs": 1e5, "mio": 1e6, "trn": 1e12}
_INFORMAL_SCALES = {"grand": 1e3, "mil": 1e6, "cr": 1e7}  # unless a noun follows
_SUFFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_MONEY_SUFFIXES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}  # in either case
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_BINARY_PARTS = (16, 32, 64)  # of inches and of bond prices, while "9/11" is a date
_SLASHES = ("/", "\u2044")
_MAX_DIGITS, _MAX_WORDS = 15, 12

_DIGITS = re.compile(
    r"""
    (?: (?P<english> [1-9]\d{0,2}(?:,\d{3})+ | \d{1,2}(?:,\d\d)+,\d{3} )  # the second is Indian
      | (?P<spaced> [1-9]\d{0,2} (?P<gap>[ \u00a0\u2009\u202f'\u2019_]) \d{3} (?:(?P=gap)\d{3})* )
        (?![ -]?\d)  # as a telephone number would go on
      | (?! \d{1,3} (?:\.[12]\d\d){3} (?!\.?\d) )  # an IP address
        (?P<dotted> [1-9]\d{0,2} (?: (?:\.\d{3}){2,} | \.\d{3}(?=,\d) ) )
      | (?P<plain> \d+ | (?=\.\d) )
    ) (?!\d)
    (?: \.(?P<decimals>\d+) | (?(english)(?!)|,(?P<comma_decimals>\d+)) )?
    (?: [eE](?P<exponent>[-+\u2212]?\d{1,2})\b
      | (?P<times> \ ?(?:[x\u00d7*\u00b7]|times)\ ?10 )?
        (?P<power> (?:\^|\*\*)[-+\u2212\u2013]?\d{1,2} | ⁻?[⁰¹²³⁴-⁹]{1,2} )
    )?
    """,
    re.VERBOSE | re.ASCII,
)

Kind = Literal["cardinal", "ordinal", "fraction"]


class Number(NamedTuple):
    """A number as it was read from a sentence, without a unit."""

    value: float
    step: float  # the size of its last significant digit: 0.1 for 2.5, and 100 for 1,200
    stop: int  # the place after its last word
    kind: Kind = "cardinal"
    scale: float = 1  # what a word or a suffix has multiplied it by

    def times(self, factor: float) -> "Number":
        """Multiply without binary rounding error, so that 1.1 million is exactly 1,100,000."""
        value, step = (float(f"{x * factor:.15g}") for x in (self.value, self.step))
        return self._replace(value=value, step=step, scale=self.scale * factor)


def number_at(sentence: Sentence, start: int, is_money: bool = False) -> Number | None:
    """Return the number that starts at this word, with its sign and its scale, or None."""
    sign = sign_at(sentence, start)
    number = _unsigned(sentence, start + abs(sign), is_money)
    return number._replace(value=-number.value) if number and sign < 0 else number


def sign_at(sentence: Sentence, place: int) -> int:
    """Return -1 for a minus sign, 1 for a plus sign, and 0 for a hyphen or any other word."""
    word, before = sentence.at(place), sentence.at(place - 1)
    if word in ("minus", "negative"):
        return 0 if before[-1:].isdigit() or before in ("or", ",") else -1
    if word != "+" and word not in DASHES:
        return 0
    joins = sentence.touches_previous(place) and (before[-1].isalnum() or before in ")%-/")
    if joins or not sentence.touches_previous(place + 1):
        return 0
    return 1 if word == "+" else -1


def may_start_a_number(word: str) -> bool:
    """Return whether `number_at` can find anything at this word, which is in lower case."""
    if any(char.isnumeric() for char in word[:2]):
        return True
    return (
        word in (*DASHES, *ARTICLES, "+", "minus", "negative", "half") or _in_words((word,))[1] > 0
    )


def after_joint(sentence: Sentence, number: Number) -> int:
    """Return the place after the number, and after the "of a" in "a quarter of a mile"."""
    place = number.stop
    if number.kind == "fraction":
        place += sentence.at(place) in ("of", "-")
        place += sentence.at(place) in ARTICLES
    return place


def and_a_half(sentence: Sentence, number: Number) -> Number:
    """Return the number plus any fraction that follows it, as in "two and a half" and "2½"."""
    place = number.stop + (sentence.at(number.stop) == "and")
    follows = place > number.stop or not sentence.at(place).isalpha()
    if number.kind == "cardinal" and follows and (part := _fraction(sentence, place)):
        value, step = part.value * number.scale, part.step * number.scale
        return Number(number.value + value, step, part.stop)  # also "a million and a half"
    return number


def spelt_at(sentence: Sentence, start: int) -> Number | None:
    """Return the number in words that starts at this word, as text2num reads it, or None."""
    word = sentence.at(start)
    if not _in_words((word,))[1] or word == "o" or word.endswith("s"):  # "hundreds"
        return None
    places = range(start, min(len(sentence), start + _MAX_WORDS))
    kept = [at for at in places if not _is_inside_a_number(sentence, at)]
    words = tuple(sentence.plain[place] for place in kept)
    value, count, is_ordinal = _in_words(words)
    if count > 1 and words[count - 1].removesuffix("s") == "second" and words[count:]:
        value, count, is_ordinal = _in_words(words[: count - 1])  # "a thirty-second advert"
    decimals = len(f"{value:.10g}".partition(".")[2]) if value % 1 else 0
    step = 10**-decimals if decimals else _step(str(int(value)))
    kind: Kind = "ordinal" if is_ordinal else "cardinal"
    return Number(value, step, kept[count - 1] + 1, kind, _SCALES.get(words[count - 1], 1))


def _is_inside_a_number(sentence: Sentence, place: int) -> bool:
    """Return whether this is a hyphen or a comma within a number in words, as in "forty-two"."""
    if sentence.plain[place] == ",":
        return _SCALES.get(sentence.at(place - 1), 0) > _SCALES.get(sentence.at(place + 2), 1e99)
    return sentence.plain[place] == "-" and sentence.touches_previous(place)


def _unsigned(sentence: Sentence, start: int, is_money: bool) -> Number | None:
    number = _fraction(sentence, start) or _digits(sentence, start) or spelt_at(sentence, start)
    if number is None and sentence.at(start) in ARTICLES and sentence.at(start + 1) in _SCALES:
        number = spelt_at(sentence, start + 1) or Number(1, 1, start + 1)
    if number is None or number.kind == "ordinal":
        return number
    number = and_a_half(sentence, number)
    if factor := _suffix(sentence, number.stop, is_money):
        return number.times(factor)._replace(stop=number.stop + 1)
    while number.scale < 1e15:
        place = after_joint(sentence, number)
        place += sentence.at(place) == "-" and sentence.touches_previous(place)  # "$70-million"
        if (factor := _scale_at(sentence, place, start)) is None:
            break
        scaled = number.times(factor)._replace(stop=place + 1, kind="cardinal")
        number = scaled._replace(step=number.step) if factor == _SCALES["dozen"] else scaled
    return number


def _scale_at(sentence: Sentence, place: int, start: int) -> float | None:
    word = sentence.at(place)
    if word not in _INFORMAL_SCALES:
        return _SCALES.get(word)
    is_credit = word == "cr" and sentence.at(start - 1) in ("$", "€", "£")
    if is_credit or (sentence.is_content(place + 1) and not is_currency_at(sentence, place + 1)):
        return None
    return _INFORMAL_SCALES[word]


def _suffix(sentence: Sentence, place: int, is_money: bool) -> float | None:
    """Return the factor of a suffix, as in 40k and $5m. Without a currency, `m` may be a unit."""
    is_money |= sentence.at(place) in _MONEY_SUFFIXES and is_currency_at(sentence, place + 1)
    if is_money and (sentence.touches_previous(place) or len(sentence.at(place)) == 1):
        return _MONEY_SUFFIXES.get(sentence.at(place))
    if sentence.touches_previous(place):
        return _SUFFIXES.get(sentence.written_at(place))
    return None


def _fraction(sentence: Sentence, start: int) -> Number | None:
    word = sentence.at(start)
    if len(word) == 1 and 0 < (value := unicodedata.numeric(word, 0)) < 1:
        return Number(value, value / 4, start + 1, "fraction")
    if word == "half" and sentence.at(start - 1) not in ("the", "first", "second", "last"):
        return Number(0.5, 0.1, start + 1, "fraction")
    place = start + 1 + (sentence.at(start + 1) in ("-", *_SLASHES))
    around = sentence.at(start - 1), sentence.at(place + 1)
    if sentence.at(start + 1) in _SLASHES and "/" not in around:
        above, below = _small_integer(word), _small_integer(sentence.at(place))
        below *= below < 10 or below in _BINARY_PARTS
    elif (below := _PARTS.get(sentence.at(place).removesuffix("s"), 0)) and word.isalpha():
        above = 1 if word in ARTICLES else int(_in_words((word,))[0])
        if word in ARTICLES and below != 2 and sentence.is_content(place + 1):
            below *= sentence.at(place + 1) in _SCALES  # "a third day"
    else:
        return None
    if not 0 < above < below or _in_words((word,))[2]:
        return None
    return Number(above / below, 0.2 / below, place + 1, "fraction")


def _small_integer(word: str) -> int:
    return int(word) if word.isascii() and word.isdigit() and len(word) <= 2 else 0


def _digits(sentence: Sentence, start: int) -> Number | None:
    word = sentence.at(start)
    if not word[:2].lstrip(".")[:1].isdigit():
        return None
    if ordinal := re.fullmatch(r"([0-9,]{1,15})(?:st|nd|rd|th)", word):
        return Number(float(ordinal[1].replace(",", "")), 1, start + 1, "ordinal")
    match = _DIGITS.match(sentence.text, sentence.offsets[start][0])
    if match is None or (stop := sentence.place_after(match.end())) is None:
        return None
    whole = re.sub(
        r"\D", "", match["english"] or match["spaced"] or match["dotted"] or match["plain"]
    )
    decimals = match["decimals"] or match["comma_decimals"] or ""
    digits = whole + decimals
    if len(digits.strip("0")) > _MAX_DIGITS or len(digits) > 2 * _MAX_DIGITS:
        return None
    value = float(f"{whole}.{decimals}")
    number = Number(value, 10 ** -len(decimals) if decimals else _step(whole), stop)
    power = unicodedata.normalize("NFKC", match["exponent"] or match["power"] or "")
    if not power:
        return number
    exponent = int(power.lstrip("^*").replace("\u2212", "-").replace("\u2013", "-"))
    if match["exponent"] or match["times"]:
        return number.times(10.0**exponent)
    is_usual_base = value in (2, 10) and not decimals  # else the power is a footnote
    return Number(1, 1, stop).times(value**exponent) if is_usual_base else None


def _step(whole: str) -> float:
    return float(10 ** (len(whole) - len(whole.rstrip("0")))) if int(whole) else 1


class _Word(Token):  # type: ignore[misc]  # text2num has no type stubs
    """A word, wrapped as text2num expects its tokens."""

    def __init__(self, word: str) -> None:
        self.word = word

    def text(self) -> str:
        """Return the word."""
        return self.word


@lru_cache(maxsize=50_000)
def _in_words(words: tuple[str, ...]) -> tuple[float, int, bool]:
    """Return the leading number's value, its length in words, and whether it is an ordinal."""
    for number in find_numbers([_Word(word) for word in words], "en", 0):
        if number.start == 0:
            return number.value, number.end, number.is_ordinal
    return 0, 0, False
