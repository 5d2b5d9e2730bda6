"""Quantity marks, which tell a model how the numbers in two sentences agree.

An encoder does no arithmetic, so the comparison is written into its input. A bundle is calibrated
on the exact results of `marked`. Any change to them, here or in the code that it calls, needs a
new `MARKS_VERSION`, which tells a bundle that it must be calibrated again.
"""

import re
from functools import lru_cache

from parasure.text.quantities.dates import MONTHS
from parasure.text.quantities.matching import (
    RECENT_SENTENCES,
    Match,
    has_quantity,
    match_quantities,
)
from parasure.text.quantities.quantity import RANK, TIMES, Quantity
from parasure.text.words import Sentence

SAME, NEAR, CONFLICT, OTHER_TIME = "[same]", "[near]", "[conflict]", "[time]"

_PERIODS = frozenset((*MONTHS, "day", "week", "month", "quarter", "half", "year", "season", "term"))
_MAX_CHARACTERS = 4000  # of each sentence, which is more than 512 tokens hold
_LIKE_A_MARK = re.compile(r"\[(same|near|conflict|time)\]", re.IGNORECASE)
_sentence = lru_cache(maxsize=RECENT_SENTENCES)(Sentence)


def marked(first: str, second: str) -> tuple[str, str]:
    """Return both sentences with a mark after each quantity that they write differently.

    Text that already looks like a mark gets round brackets, so that it can't pass for one.

    Example:
        >>> marked("It took twelve days.", "It took 12 days.")
        ('It took twelve days [same].', 'It took 12 days [same].')
    """
    first, second = (_LIKE_A_MARK.sub(r"(\1)", text) for text in (first, second))
    if not has_quantity(one := _sentence(first[:_MAX_CHARACTERS])):
        return first, second
    other = _sentence(second[:_MAX_CHARACTERS])
    marks = [(m, mark) for m in match_quantities(one, other) if (mark := _mark(m, one, other))]
    return (
        _with_marks(first, one, [(match.one, mark) for match, mark in marks]),
        _with_marks(second, other, [(match.other, mark) for match, mark in marks]),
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
