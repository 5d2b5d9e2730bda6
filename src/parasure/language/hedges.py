"""The words around an amount that make it approximate, a bound, or the limit in a rule."""

from dataclasses import replace

from parasure.language.quantity import CLOCK, POINTS, Hedge, Quantity
from parasure.language.vocabulary import NEGATIONS, is_past
from parasure.language.words import Sentence, Span

_BEFORE: dict[Hedge, str] = {
    "about": "about, around, roughly, approximately, approx, approx ., some, nearly, almost, circa,"
    " close to, an estimated, just over, just under, just above, just below, ~, \u2248",
    "above": "more than, over, above, in excess of, greater than, higher than, longer than,"
    " older than, larger than, exceed, exceeds, exceeded, exceeding, topped, >",
    "least": "at least, upwards of, minimum of, no fewer than, no less than, not less than, > =,"
    " \u2265",
    "below": "less than, fewer than, under, below, lower than, shorter than, younger than,"
    " smaller than, <",
    "most": "up to, at most, within, maximum of, no more than, not more than, no longer than,"
    " not exceed, as many as, as much as, as large as, < =, \u2264",
}
_AFTER: dict[Hedge, str] = {
    "about": "or so",
    "least": "or more, or over, or above, or older, or higher, or longer, and over, and above,"
    " and older, and up",
    "most": "or less, or fewer, or under, or below, or younger, or lower, and under, and below",
}
_HEDGES_BEFORE, _HEDGES_AFTER = (
    {tuple(words.split()): hedge for hedge, text in side.items() for words in text.split(",")}
    for side in (_BEFORE, _AFTER)
)
_LONGEST_HEDGE, _REACH = 3, 14  # words
_LIMITS = frozenset(
    "limit maximum minimum max min cap quota threshold deadlin timeout must shall".split()  # noqa: SIM905
)  # as stems
_RULES = frozenset(
    """
    may should can cannot can't requir need allow permit elig qualifi if unless onli never don't do
    within
    """.split()  # noqa: SIM905
)  # which make a limit of a bound
_MOVES = ("go", "rise", "climb", "move", "push", "bring", "edg")  # "went up to 50" is no bound


def hedged(sentence: Sentence, quantity: Quantity, free: int) -> Quantity:
    """The quantity with its hedge. `free` is the first place after the quantity before it."""
    dimension = quantity.unit.dimension
    if dimension in POINTS - {CLOCK.dimension}:
        return quantity
    span, hedge = _hedge(sentence, quantity.span, free)
    if dimension == CLOCK.dimension:
        return replace(quantity, span=span, hedge=hedge) if hedge == "about" else quantity
    clause = _clause_around(sentence, quantity.span)
    stems = {sentence.stems[at] for at in clause.places if at not in quantity.span.places}
    is_bound = hedge not in ("exact", "about")
    before = sentence.plain[clause.start : span.start]

    def with_hedge(reading: Quantity) -> Quantity:
        return replace(
            reading,
            span=span,
            hedge=hedge if reading.top is None else "exact",
            is_doubtful=reading.is_doubtful and hedge == "exact",
            is_limit=bool(stems & _LIMITS or (is_bound and stems & _RULES)),
            is_negated=is_bound and any(w in NEGATIONS or w.endswith("n't") for w in before),
            is_reported=is_bound and any(map(is_past, sentence.plain[slice(*clause)])),
            alternatives=tuple(map(with_hedge, reading.alternatives)),
        )

    return with_hedge(quantity)


def _hedge(sentence: Sentence, span: Span, free: int) -> tuple[Span, Hedge]:
    start, stop = span
    if sentence.at(stop) == "+" and sentence.touches_previous(stop):
        is_sum = sentence.touches_previous(stop + 1) and sentence.at(stop + 1)[0].isalnum()
        return (span, "exact") if is_sum else (Span(start, stop + 1), "least")
    if hedge := _HEDGES_AFTER.get(tuple(sentence.plain[stop : stop + 2])):
        return Span(start, stop + 2), hedge
    for first in range(max(free, start - _LONGEST_HEDGE), start):
        hedge = _HEDGES_BEFORE.get(tuple(sentence.plain[first:start]))
        is_a_move = sentence.at(first) == "up" and first and sentence.stems[first - 1] in _MOVES
        is_an_arrow = sentence.at(first) == ">" and sentence.at(first - 1) in ("-", "=")
        if hedge and not is_a_move and not is_an_arrow:
            return Span(first, stop), hedge
    return span, "exact"


def _clause_around(sentence: Sentence, span: Span) -> Span:
    start, stop = span
    while start > max(0, span.start - _REACH) and sentence.at(start - 1) not in ".;!?":
        start -= 1
    while stop < min(len(sentence), span.stop + _REACH) and sentence.at(stop) not in ".;!?":
        stop += 1
    return Span(start, stop)
