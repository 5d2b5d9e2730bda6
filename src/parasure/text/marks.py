"""Writing into two sentences how their quantities agree, as an encoder does no arithmetic.

A bundle is calibrated on this exact function, with all of this package that it calls. A change to
its results needs a new `MARKS_VERSION`, by which a bundle knows to calibrate again.
"""

import re

from parasure.text.quantities.dates import MONTHS
from parasure.text.quantities.matching import Match, match_quantities
from parasure.text.quantities.quantity import RANK, TIMES, Quantity
from parasure.text.words import Sentence

SAME, NEAR, CONFLICT, OTHER_TIME = "[same]", "[near]", "[conflict]", "[time]"

_PERIODS = frozenset((*MONTHS, "day", "week", "month", "quarter", "half", "year", "season", "term"))
_SEEN = 4000  # characters of each sentence, which is more than 512 tokens hold
_LIKE_A_MARK = re.compile(r"\[(same|near|conflict|time)\]", re.IGNORECASE)


def marked(first: str, second: str) -> tuple[str, str]:
    """A mark follows each quantity that the other sentence gives in other words."""
    first, second = (_LIKE_A_MARK.sub(r"(\1)", text) for text in (first, second))
    one, other = Sentence(first[:_SEEN]), Sentence(second[:_SEEN])
    found = [(m, mark) for m in match_quantities(one, other) if (mark := _mark(m, one, other))]
    return (
        _with_marks(first, one, [(match.one, mark) for match, mark in found]),
        _with_marks(second, other, [(match.other, mark) for match, mark in found]),
    )


def _mark(match: Match, one: Sentence, other: Sentence) -> str | None:
    if match.relation == "equal":
        alike = one.written(match.one.span).lower() == other.written(match.other.span).lower()
        return None if alike else SAME
    if match.relation != "conflicting":
        return NEAR
    return OTHER_TIME if _is_a_time(match.one, one) else CONFLICT


def _is_a_time(quantity: Quantity, sentence: Sentence) -> bool:
    if quantity.unit == RANK:  # "the third week"
        start, stop = quantity.span
        around = sentence.plain[max(0, start - 2) : stop + 2]
        return not _PERIODS.isdisjoint(around)
    return quantity.unit.dimension in TIMES


def _with_marks(text: str, sentence: Sentence, marks: list[tuple[Quantity, str]]) -> str:
    ends = [(sentence.characters(quantity.span)[1], mark) for quantity, mark in marks]
    for end, mark in sorted(ends, reverse=True):
        text = f"{text[:end]} {mark}{text[end:]}"
    return text
