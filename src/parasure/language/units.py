"""Units of measure: their spellings, and their sizes from `scipy.constants`."""

from functools import cache
from math import prod
from typing import NamedTuple

from parasure.language.words import Sentence


class Unit(NamedTuple):
    dimension: str
    size: str = "1"  # numbers and names of constants, as in "kilo*gram" or "mile/hour"


COUNT, SHARE, TEMPERATURE = "count", "share", "temperature"
WHOLE = Unit(SHARE)

# A spelling in two places, such as "pound", has both readings. An "s" may be added to any.
_UNITS = {
    "length": """
        milli: mm, millimetre, millimeter; centi: cm, centimetre, centimeter; 1: m, metre, meter;
        kilo: km, kilometre, kilometer; inch: inch, inches; foot: ft, foot, feet; yard: yd, yard;
        mile: mi, mile; nautical_mile: nautical mile""",
    "area": """
        1: square metre, square meter, sq m, m²; foot*foot: square foot, square feet, sq ft;
        mega: square kilometre, square kilometer, square km, sq km, km²;
        mile*mile: square mile, sq mi; acre: acre; hectare: hectare, ha""",
    "volume": """
        milli*liter: ml, millilitre, milliliter, cc; centi*liter: cl, centilitre;
        liter: l, litre, liter; 1: cubic metre, cubic meter, m³; barrel: barrel;
        gallon: gallon, gal, us gallon; gallon_imp: gallon, gal, imperial gallon;
        gallon/4: quart; gallon/8: pint; gallon_imp/8: pint; gallon/16: cup;
        fluid_ounce: fluid ounce, fl oz, ounce, oz; fluid_ounce/2: tablespoon, tbsp;
        fluid_ounce/6: teaspoon, tsp""",
    "mass": """
        micro*gram: microgram, mcg, µg; milli*gram: mg, milligram; gram: g, gram, gramme;
        1: kg, kilo, kilogram; metric_ton: tonne, ton, metric ton; short_ton: ton;
        ounce: oz, ounce; pound: lb, pound; stone: stone""",
    "duration": """
        milli: ms, millisecond; 1: s, sec, second; minute: min, minute; hour: h, hr, hour;
        day: day; week: week; 2*week: fortnight; year/12: month; year: yr, year;
        10*year: decade; 100*year: century, centuries""",
    "speed": """
        mph: mph, mile per hour, miles per hour, miles an hour; knot: knot;
        kmh: kph, kmh, km / h, km per hour, km an hour, kilometres per hour, kilometres an hour,
            kilometers per hour, kilometers an hour;
        1: m / s, metres per second, meters per second, metres a second, meters a second""",
    TEMPERATURE: """
        Celsius: c, ° c, celsius, centigrade, degree celsius, degrees celsius, degrees c,
            degrees centigrade;
        Fahrenheit: f, ° f, fahrenheit, degree fahrenheit, degrees fahrenheit, degrees f;
        Kelvin: kelvin""",
    "data": """
        1: byte; kilo: kb, kilobyte; mega: mb, megabyte; giga: gb, gigabyte; tera: tb, terabyte""",
    "data rate": """
        kilo: kbps; mega: mbps, megabit, megabits per second;
        giga: gbps, gigabit, gigabits per second""",
    "frequency": "1: hz, hertz; kilo: khz, kilohertz; mega: mhz, megahertz; giga: ghz, gigahertz",
    "power": """
        1: w, watt; kilo: kw, kilowatt; mega: mw, megawatt; giga: gw, gigawatt;
        hp: hp, horsepower""",
    "energy": """
        1: joule; kilo: kj, kilojoule; mega: mj, megajoule; hour: wh, watt hour;
        kilo*calorie: kcal, kilocalorie, calorie;
        kilo*hour: kwh, kilowatt hour; mega*hour: mwh, megawatt hour;
        giga*hour: gwh, gigawatt hour""",
    "pressure": "kilo: kpa, kilopascal; bar: bar; hecto: hpa, millibar; psi: psi",
    SHARE: """
        0.01: %, percent, per cent, pct, percentage point; 0.0001: basis point""",
    "dollars": "1: $, dollar, usd; 0.01: cent",
    "euros": "1: €, euro, eur; 0.01: cent",
    "sterling": "1: £, pound, gbp; 0.01: p, pence",
    "yen": "1: ¥, yen",
    "rupees": "1: ₹, rupee",
}
CURRENCY_SIGNS = frozenset(("$", "€", "£", "¥", "₹", "usd", "eur", "gbp"))
CURRENCIES = frozenset(("dollars", "euros", "sterling", "yen", "rupees"))
_LONGEST = 3  # words


def _by_spelling() -> dict[str, tuple[Unit, ...]]:
    found: dict[str, tuple[Unit, ...]] = {}
    for dimension, text in _UNITS.items():
        for size, spellings in (entry.split(":") for entry in text.split(";")):
            for spelling in map(str.strip, spellings.split(",")):
                for form in (spelling, f"{spelling}s") if len(spelling) > 1 else (spelling,):
                    found[form] = (*found.get(form, ()), Unit(dimension, size.strip()))
    return found


SPELLINGS = _by_spelling()


def unit_at(sentence: Sentence, start: int) -> tuple[tuple[Unit, ...], int]:
    """The readings of the longest unit that starts there, and where it ends."""
    found: tuple[tuple[Unit, ...], int] = ((), start)
    words: list[str] = []
    for place in range(start, min(len(sentence), start + 2 * _LONGEST)):
        if sentence.plain[place] != "-" or not sentence.touches_previous(place):  # "5-year"
            words.append(sentence.plain[place])
            if readings := SPELLINGS.get(" ".join(words)):
                found = readings, place + 1
    return found


def convert(value: float, unit: Unit, to: Unit) -> float:
    """Both must be of one dimension."""
    if unit == to:
        return value
    if unit.dimension == TEMPERATURE:
        from scipy.constants import convert_temperature  # slow to import, and seldom needed

        return float(convert_temperature(value, unit.size, to.size))
    return value * _size(unit.size) / _size(to.size)


@cache
def _size(size: str) -> float:
    if "/" in size:
        above, below = size.split("/")
        return _size(above) / _size(below)
    if "*" in size:
        return prod(map(_size, size.split("*")))
    if size[0].isdigit():
        return float(size)
    from scipy import constants

    return float(getattr(constants, size))
