"""The record of one quantity in a text, and the units of dates, times and identifiers."""

from typing import Literal, NamedTuple

from parasure.text.quantities.units import PLAIN, Unit
from parasure.text.words import Span

# `above` and `below` exclude the value itself. `least` and `most` include it.
Hedge = Literal["exact", "about", "above", "least", "below", "most"]
DateParts = tuple[int | None, int | None, int | None]  # the year, the month and the day

DATE, WEEKDAY, DECADE, QUARTER = map(Unit, ("date", "weekday", "decade", "quarter"))
CLOCK, HALF_CLOCK = Unit("clock", 24), Unit("clock", 12)  # HALF_CLOCK lacks am or pm
RANK, CODE = Unit("rank"), Unit("code")
TIMES = frozenset(unit.dimension for unit in (DATE, WEEKDAY, DECADE, QUARTER, CLOCK))
# Quantities of these dimensions name one point, so two of them can't agree by rounding.
POINTS = TIMES | {RANK.dimension, CODE.dimension}


class Quantity(NamedTuple):
    """An amount, a date, a time of day or an identifier."""

    span: Span  # including its hedge and its unit
    value: float
    step: float = 1  # the size of its last significant digit: 0.1 for 2.5, and 100 for 1,200
    unit: Unit = PLAIN
    top: float | None = None  # where a range ends
    hedge: Hedge = "exact"
    date: DateParts = (None, None, None)
    code: str = ""  # an identifier's characters, or the zone of a time
    alternatives: tuple["Quantity", ...] = ()  # other readings, as of 5m or 03/04/2025
    is_doubtful: bool = False  # it may count nothing, like "one", "second" or "mother-of-two"
    may_be_code: bool = False  # nothing shows that it counts or measures
    is_limit: bool = False  # it is part of a rule, and so holds exactly
    is_qualified: bool = False  # it follows a plus-or-minus sign, or its bound is negated
    lean: int = 0  # 1 for "just over", and -1 for "nearly"
    is_reported: bool = False  # it is told in the past tense, as a toll in the news is

    @property
    def readings(self) -> tuple["Quantity", ...]:
        """Return every way to read the quantity, starting with the likeliest."""
        return self, *self.alternatives
