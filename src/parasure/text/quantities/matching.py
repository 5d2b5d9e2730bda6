"""Which quantity of one sentence goes with which of the other, and how the two agree."""

import re
from bisect import bisect_left
from collections import Counter
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import isclose
from typing import NamedTuple

from parasure.text.quantities.agreement import Relation, relation
from parasure.text.quantities.identifiers import is_code_word
from parasure.text.quantities.parsing import quantities
from parasure.text.quantities.quantity import CODE, DATE, POINTS, Quantity
from parasure.text.quantities.units import PLAIN, WHOLE
from parasure.text.words import FALLING, Sentence, Span, stem

# Whose quantities are kept, as a text is often in several pairs. Many more would cost more in
# garbage collection than they save.
RECENT_SENTENCES = 256
_REACH = 3  # content words on each side
_MAX_QUANTITIES = 30  # of each sentence, since comparing them takes quadratic time
# Equal values match unless much speaks against it. Other values need similar words around them.
_BONUS: dict[Relation, float] = {
    "equal": 5,
    "converted": 2.5,
    "rounded": 2.5,
    "bounded": 0.25,
    "unclear": 0.25,
    "conflicting": 0,
}
_MIN_SCORE, _MIN_SCORE_IF_DOUBTFUL = 1, 3
_STANDS_FOR_A_MINUS = frozenset(
    map(stem, (*FALLING, "loss", "deficit", "owe", "below", "overdrawn"))
)
_UNIT_SYMBOL = re.compile(r"[^\W\daeiou]{1,4}|[a-z]?[A-Z]{2,4}")


class Match(NamedTuple):
    """A quantity from each sentence that are about the same thing, and how they agree."""

    relation: Relation
    one: Quantity
    other: Quantity


@dataclass(eq=False)
class _Mention:
    """A quantity with the words around it."""

    quantity: Quantity
    before: str  # the stem of the word before it
    after: str  # the stem of a content word right after it, such as the thing counted
    near: frozenset[str]  # the stems of the nearest content words
    symbol: str  # the word right after a plain number, if it looks like an unknown unit
    tag: str  # a code beside an amount, as in `CAD 50`, `12 V DC` and `£500 pcm`


_Candidate = tuple[_Mention, _Mention, Relation]


def match_quantities(one: Sentence, other: Sentence) -> list[Match]:
    """Pair up the quantities of two sentences that are about the same thing.

    The matches are in the order of `one`. A quantity is in at most one, and none is `unclear`.
    """
    left = _mentions(one)
    right = _mentions(other) if left else []
    if right is left:  # they are told apart by identity
        right = list(map(copy, left))
    candidates: list[_Candidate] = []
    for a, b in product(left, right):
        is_alike = one.written(a.quantity.span) == other.written(b.quantity.span)
        if agreement := "equal" if is_alike else _relation_in_context(a, b):
            candidates.append((a, b, agreement))
    rivals = Counter(m for a, b, agreement in candidates if agreement != "unclear" for m in (a, b))
    # Figures are often given in the same order, as in "rose $2, or 4 percent, to $52".
    in_order = set(zip(left, right, strict=True)) if len(left) == len(right) > 1 else set()

    def score(candidate: _Candidate) -> float:
        a, b, agreement = candidate
        is_only = max(rivals[a], rivals[b]) <= 1
        counted = a.quantity.unit == b.quantity.unit == PLAIN
        likeness = 2 * (a.after == b.after != "") + 0.5 * ((a, b) in in_order)
        likeness += (1.5 if a.before in a.near else 0.5) * (a.before == b.before)
        likeness += 2 * len(a.near & b.near) / max(1, min(len(a.near), len(b.near)))
        likeness += (0.5 if counted else 1) * is_only
        other_things = counted and a.after and b.after and a.after not in b.near
        return _BONUS[agreement] + likeness - bool(other_things and b.after not in a.near)

    taken: list[_Candidate] = []
    for candidate in sorted(candidates, key=score, reverse=True):
        a, b, _ = candidate
        doubtful = a.quantity.is_doubtful or b.quantity.is_doubtful
        needed = _MIN_SCORE_IF_DOUBTFUL if doubtful else _MIN_SCORE
        if all(a is not x and b is not y for x, y, _ in taken) and score(candidate) >= needed:
            taken.append(candidate)
    _uncross(taken)
    matches = [Match(kind, a.quantity, b.quantity) for a, b, kind in taken if kind != "unclear"]
    return sorted(matches, key=lambda match: match.one.span)


def has_quantity(sentence: Sentence) -> bool:
    """Tell whether a sentence has a quantity, without which nothing in another can match."""
    return bool(_mentions(sentence))


def _relation_in_context(a: _Mention, b: _Mention) -> Relation | None:
    """Return how two quantities agree, or `unclear` if the words around them cast doubt on it."""
    one, other = a.quantity, b.quantity
    if one.unit == other.unit == DATE and not any(map(all, zip(one.date, other.date, strict=True))):
        return None  # a month and a year
    agreement = relation(one, other)
    if agreement and (a.symbol or b.symbol) and a.after and b.after and a.symbol != b.symbol:
        return "unclear"
    if agreement != "conflicting":
        return "unclear" if agreement and a.tag != b.tag else agreement
    positive = a if one.value > 0 else b
    has_minus_word = bool(_STANDS_FOR_A_MINUS & {positive.before, *positive.near})
    is_told_in_words = one.value * other.value < 0 and has_minus_word  # "fell 5%" and "-5%"
    shares = [q.value * q.unit.size for q in (one, other) if q.unit.dimension == WHOLE.dimension]
    is_the_rest = len(shares) == 2 and isclose(sum(shares), 1) and a.near != b.near
    return "unclear" if is_told_in_words or is_the_rest else agreement


@lru_cache(maxsize=RECENT_SENTENCES)
def _mentions(sentence: Sentence) -> list[_Mention]:
    if not (all_quantities := quantities(sentence)[:_MAX_QUANTITIES]):
        return []
    inside = {place for quantity in all_quantities for place in quantity.span.places}
    content = [at for at in sentence.content(Span(0, len(sentence))) if at not in inside]
    mentions = []
    for quantity in all_quantities:
        start, stop = quantity.span
        stop += sentence.at(stop) == "-"
        near = content[: bisect_left(content, start)][-_REACH:]
        near += content[bisect_left(content, stop) :][:_REACH]
        after = sentence.stems[stop] if stop in near else ""
        stems = frozenset(sentence.stems[at] for at in near)
        before = sentence.stems[start - 1] if start else ""
        word = sentence.written_at(stop) if after and quantity.unit == PLAIN else ""
        symbol = word if _UNIT_SYMBOL.fullmatch(word) else ""
        mentions.append(_Mention(quantity, before, after, stems, symbol, _tag(sentence, quantity)))
    return mentions


def _tag(sentence: Sentence, quantity: Quantity) -> str:
    start, stop = quantity.span
    if quantity.unit.dimension in POINTS - {CODE.dimension}:
        return ""
    if is_code_word(sentence, start - 1):
        return sentence.at(start - 1)
    is_tagged = quantity.unit != PLAIN and sentence.is_content(stop)
    word = sentence.written_at(stop) if is_tagged else ""
    return word.lower() if _UNIT_SYMBOL.fullmatch(word) else ""


def _uncross(taken: list[_Candidate]) -> None:
    """Pair equal values again if they swapped what they count, so that they conflict.

    An example is "3 dead and 5 hurt" against "5 dead and 3 hurt".
    """
    for first, second in combinations(range(len(taken)), 2):
        (a, b, _), (x, y, _) = taken[first], taken[second]
        nouns = a.after == y.after != x.after == b.after and a.after and b.after
        ends = a.before == y.before and x.before == b.before
        if nouns or (ends and {a.before, b.before} == {"from", "to"}):
            relations = relation(a.quantity, y.quantity), relation(x.quantity, b.quantity)
            if relations == ("conflicting", "conflicting"):
                taken[first], taken[second] = (a, y, "conflicting"), (x, b, "conflicting")
