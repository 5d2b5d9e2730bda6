"""Which quantity of one sentence goes with which of the other, and how the two agree."""

import re
from collections import Counter
from itertools import combinations, product
from math import isclose
from typing import NamedTuple

from parasure.text.quantities.agreement import Relation, relation
from parasure.text.quantities.identifiers import is_code_word
from parasure.text.quantities.parsing import quantities
from parasure.text.quantities.quantity import CODE, DATE, POINTS, Quantity
from parasure.text.quantities.units import PLAIN, WHOLE
from parasure.text.words import FALLING, Sentence, Span, stem

_REACH = 3  # content words on each side
_MOST = 30  # quantities of each sentence, as each meets each
# Equal values go together unless much speaks against it. Others need a like setting.
_BONUS: dict[Relation, float] = {
    "equal": 5,
    "converted": 2.5,
    "rounded": 2.5,
    "bounded": 0.25,
    "unclear": 0.25,
    "conflicting": 0,
}
_ENOUGH, _ENOUGH_IF_DOUBTFUL = 1, 3
_STANDS_FOR_A_MINUS = frozenset(
    map(stem, (*FALLING, "loss", "deficit", "owe", "below", "overdrawn"))
)
_UNIT_SYMBOL = re.compile(r"[^\W\daeiou]{1,4}|[a-z]?[A-Z]{2,4}")


class Match(NamedTuple):
    relation: Relation
    one: Quantity
    other: Quantity


class _Setting(NamedTuple):
    quantity: Quantity
    before: str  # stems, like the others
    after: str  # the content word that follows at once, such as the thing counted
    near: frozenset[str]
    symbol: str  # what follows a plain number at once, if it looks like a unit that isn't known
    tag: str  # a code beside an amount, as in `CAD 50`, `12 V DC` and `£500 pcm`


def match_quantities(one: Sentence, other: Sentence) -> list[Match]:
    """In the order of `one`. A quantity is in at most one match, and no match is `unclear`."""
    left = _settings(one)
    right = _settings(other) if left else []
    related = []
    for a, b in product(left, right):
        is_alike = one.written(a.quantity.span) == other.written(b.quantity.span)
        if found := "equal" if is_alike else _relation_in_context(a, b):
            related.append((a, b, found))
    clear = [each for each in related if each[2] != "unclear"]
    rivals = Counter((side, id(each[side])) for each in clear for side in (0, 1))

    # Figures are often given in the same order, as in "rose $2, or 4 percent, to $52".
    in_order = set(zip(map(id, left), map(id, right), strict=False))
    is_parallel = len(left) == len(right) > 1

    def score(a: _Setting, b: _Setting, found: Relation) -> float:
        is_only = max(rivals[0, id(a)], rivals[1, id(b)]) <= 1
        counted = a.quantity.unit == b.quantity.unit == PLAIN
        likeness = 2 * (a.after == b.after != "") + 0.5 * (
            is_parallel and (id(a), id(b)) in in_order
        )
        likeness += (1.5 if a.before in a.near else 0.5) * (a.before == b.before)
        likeness += 2 * len(a.near & b.near) / max(1, min(len(a.near), len(b.near)))
        likeness += (0.5 if counted else 1) * is_only
        other_things = counted and a.after and b.after and a.after not in b.near
        return _BONUS[found] + likeness - bool(other_things and b.after not in a.near)

    taken: list[tuple[_Setting, _Setting, Relation]] = []
    for points, (a, b, found) in sorted(
        ((score(*each), each) for each in related), key=lambda each: -each[0]
    ):
        doubtful = a.quantity.is_doubtful or b.quantity.is_doubtful
        enough = points >= (_ENOUGH_IF_DOUBTFUL if doubtful else _ENOUGH)
        if enough and all(a is not x and b is not y for x, y, _ in taken):
            taken.append((a, b, found))
    _uncross(taken)
    matches = [Match(found, a.quantity, b.quantity) for a, b, found in taken if found != "unclear"]
    return sorted(matches, key=lambda match: match.one.span)


def _relation_in_context(a: _Setting, b: _Setting) -> Relation | None:
    """The words around two quantities can unsettle what their values say."""
    one, other = a.quantity, b.quantity
    if one.unit == other.unit == DATE and not any(map(all, zip(one.date, other.date, strict=True))):
        return None  # a month and a year
    found = relation(one, other)
    if found and (a.symbol or b.symbol) and a.after and b.after and a.symbol != b.symbol:
        return "unclear"
    if found != "conflicting":
        return "unclear" if found and a.tag != b.tag else found
    is_told_in_words = one.value * other.value < 0 and not _STANDS_FOR_A_MINUS.isdisjoint(
        (a if one.value > 0 else b).near | {(a if one.value > 0 else b).before}
    )  # "fell 5%" and "-5%"
    shares = [q.value * q.unit.size for q in (one, other) if q.unit.dimension == WHOLE.dimension]
    is_the_rest = len(shares) == 2 and isclose(sum(shares), 1) and a.near != b.near
    return "unclear" if is_told_in_words or is_the_rest else found


def _settings(sentence: Sentence) -> list[_Setting]:
    found = quantities(sentence)[:_MOST]
    inside = {place for quantity in found for place in quantity.span.places}
    content = [at for at in sentence.content(Span(0, len(sentence))) if at not in inside]
    settings = []
    for quantity in found:
        start, stop = quantity.span
        stop += sentence.at(stop) == "-"
        near = [at for at in content if at < start][-_REACH:]
        near += [at for at in content if at >= stop][:_REACH]
        after = sentence.stems[stop] if stop in near else ""
        stems = frozenset(sentence.stems[at] for at in near)
        before = sentence.stems[start - 1] if start else ""
        word = sentence.written(Span(stop, stop + 1)) if after and quantity.unit == PLAIN else ""
        symbol = word if _UNIT_SYMBOL.fullmatch(word) else ""
        settings.append(_Setting(quantity, before, after, stems, symbol, _tag(sentence, quantity)))
    return settings


def _tag(sentence: Sentence, quantity: Quantity) -> str:
    start, stop = quantity.span
    if quantity.unit.dimension in POINTS - {CODE.dimension}:
        return ""
    if is_code_word(sentence, start - 1):
        return sentence.at(start - 1)
    is_tagged = quantity.unit != PLAIN and sentence.is_content(stop)
    word = sentence.written(Span(stop, stop + 1)) if is_tagged else ""
    return word.lower() if _UNIT_SYMBOL.fullmatch(word) else ""


def _uncross(taken: list[tuple[_Setting, _Setting, Relation]]) -> None:
    """The values of "3 dead and 5 hurt" conflict with those of "5 dead and 3 hurt"."""
    for first, second in combinations(range(len(taken)), 2):
        (a, b, _), (x, y, _) = taken[first], taken[second]
        nouns = a.after == y.after != x.after == b.after and a.after and b.after
        ends = a.before == y.before and x.before == b.before
        if nouns or (ends and {a.before, b.before} == {"from", "to"}):
            found = relation(a.quantity, y.quantity), relation(x.quantity, b.quantity)
            if found == ("conflicting", "conflicting"):
                taken[first], taken[second] = (a, y, "conflicting"), (x, b, "conflicting")
