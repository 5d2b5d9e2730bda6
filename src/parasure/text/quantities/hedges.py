"""The words around an amount that make it approximate, a bound, or the limit in a rule."""

from parasure.text.quantities.quantity import CLOCK, POINTS, Hedge, Quantity
from parasure.text.quantities.units import PLAIN
from parasure.text.words import Sentence, Span, is_negation, is_past

_BEFORE: dict[Hedge, str] = {
    "about": "about, around, roughly, approximately, approx, approx ., some, nearly, almost, circa,"
    " close to, an estimated, just over, just under, just above, just below, ~, \u2248",
    "above": "more than, over, above, in excess of, greater than, higher than, longer than,"
    " older than, larger than, exceed, exceeds, exceeded, exceeding, topped, >",
    "least": "at least, upwards of, minimum of, no fewer than, no less than, not less than, > =,"
    " \u2265, greater than or equal to, more than or equal to, equal to or greater than,"
    " at or above, no earlier than, minimum, min ., min",
    "below": "less than, fewer than, under, below, lower than, shorter than, younger than,"
    " smaller than, <",
    "most": "up to, at most, within, maximum of, no more than, not more than, no longer than,"
    " not exceed, as many as, as much as, as large as, < =, \u2264, less than or equal to,"
    " equal to or less than, at or below, no greater than, not to exceed, no later than, maximum,"
    " max ., max",
}
_AFTER: dict[Hedge, str] = {
    "about": "or so",
    "least": "or more, or over, or above, or older, or higher, or longer, and over, and above,"
    " and older, and up, minimum, min",
    "most": "or less, or fewer, or under, or below, or younger, or lower, and under, and below,"
    " maximum, max",
}
_HEDGES_BEFORE, _HEDGES_AFTER = (
    {tuple(words.split()): hedge for hedge, text in side.items() for words in text.split(",")}
    for side in (_BEFORE, _AFTER)
)
_LEANS = {"over": 1, "above": 1, "under": -1, "below": -1, "nearly": -1, "almost": -1}
_QUALIFIERS = (["±"], ["\u2260"], ["!", "="], ["+", "/", "-"], ["plus", "or", "minus"])
_LONGEST_HEDGE, _CLAUSE_REACH = 5, 14  # words
_LIMIT_STEMS = frozenset(
    "limit maximum minimum max min cap capac quota threshold deadlin timeout must shall".split()  # noqa: SIM905
)
_RULE_STEMS = frozenset(
    """
    may should can cannot can't requir need allow permit elig qualifi if unless onli never don't do
    within
    """.split()  # noqa: SIM905
)  # near one of these, a bound is the limit in a rule
_MOVES = ("go", "rise", "climb", "move", "push", "bring", "edg")  # "went up to 50" is no bound


def hedged(sentence: Sentence, quantity: Quantity, last_stop: int) -> Quantity:
    """Return the quantity with its hedge, and with what its clause says about how exact it is.

    `last_stop` is the place after the sentence's previous quantity, or 0 if there is none.
    """
    dimension = quantity.unit.dimension
    if dimension in POINTS - {CLOCK.dimension}:
        return quantity
    span, hedge = _hedge(sentence, quantity, last_stop)
    if dimension == CLOCK.dimension:
        return quantity._replace(span=span, hedge=hedge) if hedge == "about" else quantity
    clause = _clause_around(sentence, quantity.span)
    start, stop = quantity.span
    stems = {*sentence.stems[clause.start : start], *sentence.stems[stop : clause.stop]}
    is_bound = hedge not in ("exact", "about")
    before = sentence.plain[max(0, clause.start - 1) : span.start]
    is_negated = is_bound and any(map(is_negation, before))
    is_qualified = is_negated or any(before[-len(words) :] == words for words in _QUALIFIERS)
    is_reported = any(map(is_past, sentence.plain[slice(*clause)]))
    lean = _LEANS.get(sentence.at(quantity.span.start - 1), 0) if hedge == "about" else 0

    def with_hedge(reading: Quantity) -> Quantity:
        return reading._replace(
            span=span,
            hedge=hedge if reading.top is None else "exact",
            is_doubtful=reading.is_doubtful and hedge == "exact",
            is_limit=bool(stems & _LIMIT_STEMS or (is_bound and stems & _RULE_STEMS)),
            is_qualified=is_qualified,
            is_reported=is_reported,
            lean=lean,
            alternatives=tuple(map(with_hedge, reading.alternatives)),
        )

    return with_hedge(quantity)


def hedge_after(sentence: Sentence, place: int) -> tuple[Hedge, int]:
    """Return the hedge of a "+", "or more" or "maximum" at this place, and the place after it."""
    if sentence.at(place) == "+" and sentence.touches_previous(place):
        is_sum = sentence.touches_previous(place + 1) and sentence.at(place + 1)[0].isalnum()
        return ("exact", place) if is_sum else ("least", place + 1)
    for stop in (place + 2, place + 1):
        if stop <= len(sentence) and (hedge := _HEDGES_AFTER.get((*sentence.plain[place:stop],))):
            describes_a_noun = stop == place + 1 and sentence.at(stop)[:1].isalnum()
            return ("exact", place) if describes_a_noun else (hedge, stop)  # "$5 minimum wage"
    return "exact", place


def _hedge(sentence: Sentence, quantity: Quantity, last_stop: int) -> tuple[Span, Hedge]:
    """Return the quantity's span, widened to include its hedge, and that hedge."""
    span = start, stop = quantity.span
    if quantity.hedge != "exact":  # "5 or more years"
        return span, quantity.hedge
    hedge: Hedge | None
    hedge, end = hedge_after(sentence, stop)
    if hedge != "exact":
        return Span(start, end), hedge
    is_counting = quantity.unit == PLAIN and sentence.at(stop).isalpha()
    if is_counting and sentence.at(stop + 1) == "or":  # "5 items or more"
        hedge, end = hedge_after(sentence, stop + 1)
        if hedge != "exact" and sentence.at(end) != "than":
            return span, hedge
    for first in range(max(last_stop, start - _LONGEST_HEDGE), start):
        if (hedge := _HEDGES_BEFORE.get(tuple(sentence.plain[first:start]))) is None:
            continue
        is_a_move = sentence.at(first) == "up" and first and sentence.stems[first - 1] in _MOVES
        is_an_arrow = ">" in sentence.plain[first:start] and sentence.at(start - 2) in ("-", "=")
        if not is_a_move and not is_an_arrow:
            return Span(first, stop), hedge
    return span, "exact"


def _clause_around(sentence: Sentence, span: Span) -> Span:
    start, stop = span
    words = sentence.plain
    first, last = max(0, start - _CLAUSE_REACH), min(len(words), stop + _CLAUSE_REACH)
    while start > first and words[start - 1] not in ".;!?":
        start -= 1
    while stop < last and words[stop] not in ".;!?":
        stop += 1
    return Span(start, stop)
