"""Signs that two sentences can't both be true, other than their values."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product

from parasure.explain.findings import Comparison, Finding
from parasure.text.quantities.parsing import quantities
from parasure.text.words import (
    AUXILIARIES,
    NEGATING_PREFIXES,
    NEGATING_VERBS,
    NEGATIONS,
    OPPOSITES,
    Sentence,
    Span,
    stem,
)

_SCOPE = 2  # content words after a negation
_LONGEST_ROLE, _MOST_RUNS = 6, 12
_LISTING = frozenset(("and", "or", ",", "&", "/"))


def negations(pair: Comparison, of_shared_words: bool) -> Iterator[Finding]:
    """In the sentence that has more. One of other words may be no more than an added detail."""
    found = [_negators(sentence) for sentence in pair.sentences]
    if len(found[0]) == len(found[1]):
        return
    side = int(len(found[1]) > len(found[0]))
    own = pair.sentences[side]
    for at in found[side]:
        if pair.alignment.partners[side][at] is not None:
            continue
        scope = own.content(Span(at + 1, len(own)))[:_SCOPE]
        head = next((place for place in scope if own.stems[place] in pair.stems[1 - side]), None)
        if (head is not None) != of_shared_words:
            continue
        start = at - (own.plain[at] == "not" and own.at(at - 1) in AUXILIARIES)
        stop = 1 + (head if head is not None else scope[0] if scope else at)
        yield Finding("negation", (None, Span(start, stop)) if side else (Span(start, stop), None))


def _negators(sentence: Sentence) -> list[int]:
    bounds = {place for quantity in quantities(sentence) for place in quantity.span.places}
    return [
        at
        for at, word in enumerate(sentence.plain)
        if at not in bounds  # "no more than five"
        and (
            (word in NEGATING_VERBS and sentence.at(at + 1) == "to")
            or (
                (word in NEGATIONS or word.endswith("n't"))
                and sentence.at(at + 1) != "only"
                and not (sentence.at(at + 1) == "." and sentence.at(at + 2).isdigit())  # "No. 2"
            )
        )
    ]


def opposites(pair: Comparison) -> Iterator[Finding]:
    one, other = pair.sentences
    left, right = (
        [at for at, each in enumerate(own.stems) if each not in pair.stems[1 - side]]
        for side, own in enumerate(pair.sentences)
    )
    for a, b in product(left, right):
        spans = Span(a, a + 1), Span(b, b + 1)
        short, long = sorted((one.plain[a], other.plain[b]), key=len)
        negated = (
            len(short) > 3 and long.endswith(short) and long[: -len(short)] in NEGATING_PREFIXES
        )
        if negated or other.stems[b] in _opposites().get(one.stems[a], ()):
            # "on" and "off" are common, and opposed only in one place.
            is_content = one.words[a].is_content and other.words[b].is_content
            if is_content or _like_neighbours(one, spans[0], other, spans[1]):
                yield Finding("opposite", spans)


@cache
def _opposites() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for sides in OPPOSITES:
        for own, others in (sides, sides[::-1]):
            for word in own:
                found.setdefault(stem(word), set()).update(map(stem, others))
    return found


def swapped_roles(pair: Comparison, any_names: bool = False) -> Iterator[Finding]:
    """Two short runs that have changed places, around something that is more than an "and".

    They must have changed neighbours too, unless both are names and `any_names` is set.
    """
    one, other = pair.sentences
    runs = [run for run in pair.alignment.shared if len(run[0].places) <= _LONGEST_ROLE]
    found = []
    for (a, moved_a), (b, moved_b) in combinations(sorted(runs[:_MOST_RUNS]), 2):
        between = one.plain[a.stop : b.start], other.plain[moved_b.stop : moved_a.start]
        same_voice = between[0].count("by") == between[1].count("by")
        if same_voice and all(set(words) - _LISTING for words in between):
            alike = _like_neighbours(one, a, other, moved_b) + _like_neighbours(
                one, b, other, moved_a
            )
            names = all(one.words[one.content(run)[-1]].is_capital for run in (a, b))
            if alike + (2 + any_names) * names >= 3:
                spans = Span(a.start, b.stop), Span(moved_b.start, moved_a.stop)
                found.append((alike + names, pair.finding("roles", *spans)))
    yield from _best(found)


def _like_neighbours(one: Sentence, left: Span, other: Sentence, right: Span) -> int:
    places = (left.start - 1, right.start - 1), (left.stop, right.stop)
    return sum(one.at(a) == other.at(b) for a, b in places)


def changed_names(pair: Comparison) -> Iterator[Finding]:
    """A name in each sentence that the other lacks, and that is no part of a shared name."""
    left, right = (_new_names(pair, side) for side in (0, 1))
    one, other = pair.sentences
    found = []
    for a, b in product(left, right):
        # Any word has a capital at the start, and starting alike says nothing.
        alike = _like_neighbours(one, a, other, b) - (a.start == b.start == 0)
        if alike or Span(0, 1) not in (a, b):
            found.append((alike, Finding("name", (a, b))))
    yield from _best(found)


def _best(found: Sequence[tuple[int, Finding]]) -> Iterator[Finding]:
    if found:
        yield max(found, key=lambda each: each[0])[1]


def _new_names(pair: Comparison, side: int) -> list[Span]:
    words, names, start = pair.sentences[side].words, [], 0
    for stop in range(len(words) + 1):
        if stop == len(words) or not (words[stop].is_capital and words[stop].is_content):
            name, start = Span(start, stop), stop + 1
            if name.places and name.stop - 1 in pair.novel(side, name):
                names.append(name)
    matched = {at for _, *both in pair.matches for at in both[side].span.places}
    return [name for name in names if name.start not in matched]
