"""Units of measure, as Pint defines them, and the ways in which English text writes them."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from typing import Any

from parasure.text.words import FUNCTION_WORDS, Sentence


@dataclass(frozen=True)
class Unit:
    """A unit of measure, in which a value is `value * size + offset` base units."""

    dimension: str
    size: float = 1
    offset: float = 0
    name: str = field(default="", compare=False)  # as Pint knows it


PLAIN, WHOLE = Unit("count", name="count"), Unit("share", name="dimensionless")
TEMPERATURE, DURATION = "kelvin", "second"
CURRENCY_SIGNS = {"$": "dollar", "€": "euro", "£": "sterling", "¥": "yen", "₹": "rupee"}
CURRENCY_CODES = {"usd": "dollar", "eur": "euro", "gbp": "sterling", "jpy": "yen", "inr": "rupee"}
CURRENCY_CODES |= {"rs": "rupee"}
CURRENCIES = frozenset(CURRENCY_SIGNS.values())

# Where everyday English differs from Pint. A bar separates the readings of one spelling.
_EVERYDAY = {
    **CURRENCY_SIGNS,
    **CURRENCY_CODES,
    **{name: f"{name} | imperial_{name}" for name in ("gallon", "quart", "pint")},
    **dict.fromkeys(("oz", "ounce"), "ounce | fluid_ounce"),
    **dict.fromkeys(("%", "pct", "per cent"), "percent"),
    **dict.fromkeys(("kmh", "kmph"), "kph"),
    **dict.fromkeys(("c", "° c", "℃", "centigrade"), "degC"),
    **dict.fromkeys(("f", "° f", "℉"), "degF"),
    "°": "degree",
    "barrel": "oil_barrel",
    "calorie": "kilocalorie",
    "cent": "centidollar | centieuro",
    "centuries": "century",
    "gal": "gallon | imperial_gallon",
    "decade": "decayear",
    "pence": "centisterling",
    "pound": "pound | sterling",
    "ton": "metric_ton | short_ton | long_ton",
    "basis point": "centipercentage_point",
    "fl oz": "fluid_ounce",
    "inches": "inch",
    "kilo": "kilogram",
    "annum": "year",
    "mo": "month",
    "wk": "week",
}
# Pint knows these as units, but in a text they are things that are counted.
_HOMONYMS = frozenset(
    """
    bag barn chain circle cord count cycle dot drop grade hand league link mil pc pixel point pole
    pt revolution rod shake shot st turn
    """.split()  # noqa: SIM905
)
# The units whose symbols take prefixes, and which ones they take.
_SMALL, _LARGE = ("nano", "micro", "milli"), ("kilo", "mega", "giga", "tera")
_PREFIXES = {
    ("meter", "gram", "liter"): (*_SMALL, "centi", "deci", "kilo", "mega"),
    ("second", "mole", "bar", "ampere_hour", "sievert"): _SMALL,
    ("watt", "volt", "ampere", "hertz", "joule", "newton", "ohm", "watt_hour"): _SMALL + _LARGE,
    ("pascal", "calorie", "electron_volt"): ("milli", "hecto", *_LARGE),
    ("farad",): ("pico", *_SMALL),
    ("byte", "bit", "bps", "Bps"): (*_LARGE, "peta", "kibi", "mebi", "gibi", "tebi"),
}
_MISTYPED = frozenset(("Mm", "Mg", "Ml", "ML", "kb"))  # these are more often typos than meant
_POWERS = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}
_RATE_WORDS = ("a", "an", "each", "every")
_RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_RATES |= dict.fromkeys(("yearly", "annually"), "year")

Readings = tuple[tuple[Unit, ...], int]  # the possible units, and the place after their last word


def convert(value: float, unit: Unit, to: Unit) -> float:
    """Convert a value from one unit to another of the same dimension."""
    return value if unit == to else (value * unit.size + unit.offset - to.offset) / to.size


def unit_at(sentence: Sentence, start: int) -> Readings:
    """Return each reading of the unit at this word, such as `square feet`, and the place after it.

    If no unit starts there, there are no readings and the place is `start`.
    """
    is_hyphen = sentence.at(start) == "-" and sentence.touches_previous(start)
    place = start + (is_hyphen and sentence.at(start + 1)[:1].isalpha())  # "5-year"
    if power := _POWERS.get(sentence.at(place)):
        units, stop = _named_at(sentence, place + 1 + (sentence.at(place + 1) == "."))
        units = tuple(unit_named(f"{unit.name} ** {power}") for unit in units if not unit.offset)
    else:
        units, stop = _named_at(sentence, place)
        if sentence.at(place) in ("degree", "degrees", "deg"):
            scales, end = _named_at(sentence, place + 1)
            if scales and scales[0].dimension == TEMPERATURE:
                return scales, end
    return (units, stop) if units else ((), start)


def is_currency_at(sentence: Sentence, place: int) -> bool:
    """Return whether a currency's name or code starts at this word."""
    return any(unit.dimension in CURRENCIES for unit in unit_at(sentence, place)[0])


def per_unit(units: tuple[Unit, ...], sentence: Sentence, start: int) -> Readings:
    """Divide the units by any `/kg`, `per mile`, `a day` or `daily` that starts at this word."""
    word = sentence.at(start)
    stop = start + 1
    below: tuple[Unit, ...]
    if word in _RATES:
        below = (unit_named(_RATES[word]),)
    elif word in ("/", "per", *_RATE_WORDS):
        below, stop = unit_at(sentence, start + 1)
        below = tuple(u for u in below if word not in _RATE_WORDS or u.dimension == DURATION)
    else:
        return units, start
    pairs = list(product(units, below))
    if not pairs or not all(unit.name and not unit.offset for pair in pairs for unit in pair):
        return units, start
    rates = tuple(unit_named(f"({above.name}) / ({divisor.name})") for above, divisor in pairs)
    return per_unit(rates, sentence, stop) if rates[0].name.count("/") < 2 else (rates, stop)


@lru_cache(maxsize=5000)
def unit_named(name: str) -> Unit:
    """Return the unit for an expression in Pint's syntax, such as `mile / hour`."""
    zero, one = (_registry().Quantity(value, name).to_root_units() for value in (0.0, 1.0))
    powers = sorted(one.unit_items())
    dimension = " ".join(base if power == 1 else f"{base}^{power:g}" for base, power in powers)
    size, offset = (float(f"{x:.12g}") for x in (one.m - zero.m, zero.m))
    return Unit(dimension or WHOLE.dimension, size, offset, name)


def _named_at(sentence: Sentence, start: int) -> Readings:
    """Read the longest name of a unit at this word, as in `fluid ounces` and `kilowatt-hours`."""
    word = sentence.at(start)
    if not (word[:1].isalpha() or word in _EVERYDAY or word == "‰"):
        return (), start
    last = start + 1 + (sentence.at(start + 1) == "-")
    if sentence.at(last).isalpha():
        both = f"{word} {sentence.at(last)}"
        if units := _units(both):
            return units, last + 1
    return _units(sentence.written_at(start)), start + 1


@lru_cache(maxsize=50_000)
def _units(written: str) -> tuple[Unit, ...]:
    if match := re.fullmatch(r"(\w*[a-z])([23²³])", written):
        lengths = (unit for unit in _units(match[1]) if unit.dimension == "meter")
        return tuple(unit_named(f"{unit.name} ** {2 + (match[2] in '3³')}") for unit in lengths)
    word = written.lower()
    everyday = _EVERYDAY.get(word) or (len(word) > 2 and _EVERYDAY.get(word.removesuffix("s")))
    names = everyday.split(" | ") if everyday else _by_symbol(written) or _by_name(word)
    return tuple(map(unit_named, names))


def _by_symbol(written: str) -> list[str]:
    """Return Pint's names for a symbol. One in the wrong case, like `MG`, may have several."""
    symbol = re.sub("^(?:[\u03bc\u00b5]|mc(?=g)|u(?=[gmlLF]))", "\u00b5", written)
    symbol = re.sub("(?i)^([km]g|km|ml)s$", r"\1", symbol)  # the few that people make plural
    alike = _symbols().get(symbol.lower(), {})
    if symbol in alike and symbol not in _MISTYPED:
        return [alike[symbol]]
    if len(symbol) == 1 or symbol.lower() in FUNCTION_WORDS:
        return []
    is_bits_or_bytes = symbol[-1] in "bB" and not symbol.islower()
    fitting = (
        name for known, name in alike.items() if not is_bits_or_bytes or known[-1] == symbol[-1]
    )
    return list(dict.fromkeys(fitting))


def _by_name(word: str) -> list[str]:
    """Return Pint's name for a word, without reading `has` as hectares or `pinch` as a picoinch."""
    if word in FUNCTION_WORDS or word.removesuffix("s") in _HOMONYMS or not word.isascii():
        return []
    if len(word) < 2 and word != "h":
        return []
    readings = _registry().parse_unit_name(word.replace(" ", "_"))
    names = [prefix + name for prefix, name, _ in readings if word.startswith(prefix)]
    return ["hour"] if word == "h" else [name for name in names if _is_linear(name)][:1]


def _is_linear(name: str) -> bool:
    """Return whether a unit converts by a factor, unlike decibels and octaves."""
    try:
        zero, one, two = (_registry().Quantity(n, name).to_root_units().m for n in (0.0, 1.0, 2.0))
    except (TypeError, AttributeError):
        return False
    return bool(abs(two - 2 * one + zero) <= 1e-9 * abs(one))


@cache
def _symbols() -> dict[str, dict[str, str]]:
    """Return Pint's name for each symbol, grouped by the symbol in lower case."""
    usual = {"bit": ("b", "bit"), "bps": ("bps",), "liter": ("l", "L"), "ohm": ("\u03a9",)}
    symbols: dict[str, dict[str, str]] = {}
    for units, prefixes in _PREFIXES.items():
        for unit, prefix in product(units, ("", *prefixes)):
            start = _registry().get_symbol(f"{prefix}meter")[:-1].replace("\u03bc", "\u00b5")
            for end in usual.get(unit) or (_registry().get_symbol(unit),):
                symbols.setdefault((start + end).lower(), {})[start + end] = prefix + unit
    symbols["nm"]["Nm"] = "newton * meter"
    return symbols


@cache
def _registry() -> Any:
    import pint  # this and the registry take half a second, and many texts have no number

    registry: Any = pint.UnitRegistry()
    for name in (*sorted(CURRENCIES), "percentage_point"):
        registry.define(f"{name} = [{name}]")
    registry.define("Bps = byte / second")
    return registry
