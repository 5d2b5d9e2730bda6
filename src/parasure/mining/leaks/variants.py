"""Seeing one item through other names and figures."""

from itertools import pairwise

from parasure.mining.leaks.items import words
from parasure.text.quantities.parsing import quantities
from parasure.text.words import FUNCTION_WORDS, Sentence, Span, stem

_SENTENCE_STARTS_AFTER = frozenset(("", ".", "!", "?", ":", ")", '"'))
_Value = tuple[object, tuple[int, int]]  # a figure or a name, and its offsets


def values_differ(one: str, other: str) -> bool:
    """Return whether each text has a figure, or each has a name, that the other lacks."""
    sides = zip(_own_values(one, other), _own_values(other, one), strict=True)
    return any(own and others for own, others in sides)


def with_values_of(item: str, text: str) -> str:
    """Put an item's figures and names in place of a text's own, if they are as many."""
    replacements = []
    for wanted, own in zip(_own_values(item, text), _own_values(text, item), strict=True):
        written = {value: item[slice(*offsets)] for value, offsets in wanted}
        distinct = dict.fromkeys(value for value, _ in own)
        if len(written) == len(distinct):
            swap = dict(zip(distinct, written.values(), strict=True))
            replacements += [(offsets, swap[value]) for value, offsets in own]
    for (start, end), replacement in sorted(replacements, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def wording_shared(one: str, other: str) -> float:
    """Return how alike two wordings are from 0 to 1, whatever their own figures and names.

    It is the mean of two Dice coefficients: of content words, and of pairs of words in a row.
    """
    first, second = (words(_masked(a, b)) for a, b in ((one, other), (other, one)))
    stems = ({stem(w) for w in side if w not in FUNCTION_WORDS} - {"0"} for side in (first, second))
    pairs = (set(pairwise(side)) for side in (first, second))
    return sum(2 * len(a & b) / max(1, len(a) + len(b)) for a, b in (stems, pairs)) / 2


def _masked(text: str, other: str) -> str:
    for _, (start, end) in sorted(
        (value for kind in _own_values(text, other) for value in kind), key=lambda v: -v[1][0]
    ):
        text = f"{text[:start]} 0 {text[end:]}"
    return text


def _own_values(text: str, other: str) -> tuple[list[_Value], list[_Value]]:
    """Return the figures, and the names, that a text has and the other lacks."""
    sentence, other_sentence = Sentence(text), Sentence(other)
    known = {quantity.value for quantity in quantities(other_sentence)}
    found = [quantity for quantity in quantities(sentence) if not quantity.is_doubtful]
    figures = [(q.value, sentence.characters(q.span)) for q in found if q.value not in known]
    taken = {at for quantity in found for at in quantity.span.places}
    capitals = [
        at
        for at, word in enumerate(sentence.words)
        if word.is_capital and word.is_content and word.plain[1:] and at not in taken
    ]
    # At a sentence's start, a capital shows a name only if it has one elsewhere too.
    inner = {
        sentence.stems[n] for n in capitals if sentence.at(n - 1) not in _SENTENCE_STARTS_AFTER
    }
    new = inner - set(other_sentence.stems)
    names: list[_Value] = [
        (sentence.stems[at], sentence.characters(Span(at, at + 1)))
        for at in capitals
        if sentence.stems[at] in new
    ]
    return list(figures), names
