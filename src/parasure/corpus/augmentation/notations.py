"""Edits that write a value in two notations which look nothing alike, or two values that do.

An encoder can't tell these apart by their tokens, so they teach it to read the quantity marks.
"""

from collections.abc import Callable
from random import Random

from parasure.common.labels import CONTRADICTION, IMPRECISE
from parasure.corpus.augmentation.amounts import in_words, shared_figure
from parasure.corpus.augmentation.editing import EditablePair, EditedPair, ended_with
from parasure.corpus.augmentation.times import is_undated
from parasure.text.quantities.units import PLAIN

_SCALES = {
    1e3: ("k", " thousand"),
    1e5: (" lakh",),
    1e6: ("M", " million", " million"),
    1e7: (" crore",),
    1e9: ("bn", " billion"),
}
# Units that differ only by a prefix, the larger first, with their ratio.
_PREFIXED = (
    *((f"k{unit}", unit, 1000) for unit in ("m", "g", "W", "V", "Hz")),
    *((unit, f"m{unit}", 1000) for unit in ("g", "L", "W", "A", "s")),
    *((f"G{unit}", f"M{unit}", 1000) for unit in ("B", "W", "Hz")),
    ("mg", "µg", 1000),
    ("MWh", "kWh", 1000),
    ("litres", "millilitres", 1000),
    ("tonnes", "kilograms", 1000),
    ("metres", "centimetres", 100),
    ("hours", "minutes", 60),
    ("minutes", "seconds", 60),
    ("days", "hours", 24),
    ("years", "months", 12),
)


def large_number(source: EditablePair, random: Random) -> list[EditedPair]:
    """Put a large count or sum in place of the pair's own, in two notations."""
    if not (figures := shared_figure(source, random)):
        return []
    one, other = figures
    if one.rest or other.rest or not (one.sign or one.units == (PLAIN,)):
        return []
    digits, power = random.randint(11, random.choice((99, 999))), 10 ** random.randint(2, 7)
    number = digits * power
    wrong = random.choice((number * 10, number // 10, (digits + digits // 3) * power))
    first, same = random.sample(_notations(number), 2)
    texts = first, same, random.choice(_notations(wrong))
    return _both_outcomes(
        source.label,
        one.replaced(one.sign + texts[0]),
        *(other.replaced(other.sign + text) for text in texts[1:]),
    )


def unit_prefix(source: EditablePair, random: Random) -> list[EditedPair]:
    """End both sentences with one measurement, in a larger and a smaller unit."""
    large, small, ratio = random.choice(_PREFIXED)
    number = random.choice((0.25, 0.5, 0.75, 1.5, 2.5, 4.5, *range(2, 20)))
    wrong = random.choice((number, number * ratio * 10, number * ratio * 2, number * ratio / 4))
    frame = random.choice((", at {}", ", for {}", ", with {} in all"))
    amounts = f"{number:g} {large}", f"{number * ratio:,g} {small}", f"{wrong:,g} {small}"
    return _appended(source, IMPRECISE, *map(frame.format, amounts))


def spoken_year(source: EditablePair, random: Random) -> list[EditedPair]:
    """End both sentences with a year, in digits and as it is spoken."""

    def spoken(year: int) -> str:
        century, rest = divmod(year, 100)
        return in_words(year) if rest < 10 else f"{in_words(century)} {in_words(rest)}"

    return _dated(source, random, random.randint(1950, 2030), " in {}", str, spoken)


def spoken_time(source: EditablePair, random: Random) -> list[EditedPair]:
    """End both sentences with a time of day, in digits and as it is spoken."""

    def in_digits(step: int) -> str:
        return f"{step // 12}:{step % 12 * 5:02}"

    def spoken(step: int) -> str:
        hour, minute = step // 12, step % 12 * 5
        gap = {15: "quarter", 30: "half"}.get(min(minute, 60 - minute))
        gap = gap or in_words(min(minute, 60 - minute))
        if not minute or hour > 11:
            clock = f"{(hour - 1) % 12 + 1}" + f":{minute:02}" * bool(minute)
            return f"{clock} {'pm' if hour > 11 else 'am'}"
        return f"{gap} past {in_words(hour)}" if minute <= 30 else f"{gap} to {in_words(hour + 1)}"

    # A step is five minutes.
    return _dated(source, random, random.randint(30, 200), " at {}", in_digits, spoken)


def _notations(number: int) -> list[str]:
    mantissa, _, exponent = f"{number:.2e}".partition("e+")
    mantissa = f"{float(mantissa):g}"
    scaled = [
        f"{number / scale:g}{name}"
        for scale, names in _SCALES.items()
        if 1 <= number / scale < 1000
        for name in names
    ]
    grouped = f"{number:,}"
    powers = f"{mantissa}e{int(exponent)}", f"{mantissa} x 10^{int(exponent)}"
    return [grouped, str(number), grouped.replace(",", " "), in_words(number), *scaled, *powers]


def _dated(
    source: EditablePair,
    random: Random,
    value: int,
    frame: str,
    in_digits: Callable[[int], str],
    spoken: Callable[[int], str],
) -> list[EditedPair]:
    if not (is_undated(source.one) and is_undated(source.other)):
        return []
    wrong = value + random.choice((-12, -10, -2, -1, 1, 2, 10, 12))
    endings = map(frame.format, (in_digits(value), spoken(value), spoken(wrong)))
    return _appended(source, source.label, *endings)


def _appended(
    source: EditablePair, label: str, first: str, same: str, wrong: str
) -> list[EditedPair]:
    one, other = source.one.text, source.other.text
    if source.matches or not (one.endswith(".") and other.endswith(".")):
        return []
    return _both_outcomes(
        label, ended_with(one, first), ended_with(other, same), ended_with(other, wrong)
    )


def _both_outcomes(label: str, first: str, same: str, wrong: str) -> list[EditedPair]:
    return [
        EditedPair("other_notation", label, first, same),
        EditedPair("other_value", CONTRADICTION, first, wrong),
    ]
