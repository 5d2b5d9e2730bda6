"""Signs that two sentences can't both be true, other than their values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, groupby, product

from parasure.explain.findings import Comparison, Finding
from parasure.text.quantities.parsing import quantities
from parasure.text.words import (
    AUXILIARIES,
    NEGATING_PREFIXES,
    NEGATING_VERBS,
    OPPOSITES,
    Sentence,
    Span,
    is_negation,
    stem,
)

_SCOPE = 2  # content words after a negation
_LONGEST_ROLE, _MAX_RUNS = 6, 12
_LISTING = frozenset(("and", "or", ",", "&", "/"))


def negations(pair: Comparison, of_shared_words: bool) -> Iterator[Finding]:
    """Yield the unmatched negations in the sentence that has more of them.

    With `of_shared_words`, they are those of words that both sentences have. Otherwise they are
    those of other words, which may be no more than an added detail.
    """
    negators = [_negators(sentence) for sentence in pair.sentences]
    if len(negators[0]) == len(negators[1]):
        return
    side = int(len(negators[1]) > len(negators[0]))
    sentence = pair.sentences[side]
    for at in negators[side]:
        if pair.alignment.partners[side][at] is not None:
            continue
        scope = sentence.content(Span(at + 1, len(sentence)))[:_SCOPE]
        head = next((p for p in scope if sentence.stems[p] in pair.stems[1 - side]), None)
        if (head is not None) != of_shared_words:
            continue
        start = at - (sentence.plain[at] == "not" and sentence.at(at - 1) in AUXILIARIES)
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
                is_negation(word)
                and sentence.at(at + 1) != "only"
                and not (sentence.at(at + 1) == "." and sentence.at(at + 2).isdigit())  # "No. 2"
            )
        )
    ]


def opposites(pair: Comparison) -> Iterator[Finding]:
    """Yield each pair of opposites, such as "rose" and "fell", in which the sentences differ."""
    one, other = pair.sentences
    left, right = (
        [at for at, word in enumerate(sentence.stems) if word not in pair.stems[1 - side]]
        for side, sentence in enumerate(pair.sentences)
    )
    for a, b in product(left, right):
        spans = Span(a, a + 1), Span(b, b + 1)
        short, long = sorted((one.plain[a], other.plain[b]), key=len)
        negated = (
            len(short) > 3 and long.endswith(short) and long[: -len(short)] in NEGATING_PREFIXES
        )
        if negated or other.stems[b] in _opposite_stems().get(one.stems[a], ()):
            # "on" and "off" are common, and opposed only in one place.
            is_content = one.words[a].is_content and other.words[b].is_content
            if is_content or _same_neighbours(pair, *spans):
                yield Finding("opposite", spans)


@cache
def _opposite_stems() -> dict[str, set[str]]:
    stems: dict[str, set[str]] = defaultdict(set)
    for sides in OPPOSITES:
        for words, others in (sides, sides[::-1]):
            for word in words:
                stems[stem(word)].update(map(stem, others))
    return stems


def swapped_roles(pair: Comparison, any_names: bool = False) -> Iterator[Finding]:
    """Yield the clearest case of two short phrases that changed places, if there is one.

    More than an "and" must stand between them. They must have swapped neighbours too, unless both
    are names and `any_names` is set.
    """
    one, other = pair.sentences
    runs = [run for run in pair.alignment.shared if len(run[0].places) <= _LONGEST_ROLE]
    scored = []
    for (a, moved_a), (b, moved_b) in combinations(sorted(runs[:_MAX_RUNS]), 2):
        between = one.plain[a.stop : b.start], other.plain[moved_b.stop : moved_a.start]
        same_voice = between[0].count("by") == between[1].count("by")
        if same_voice and all(set(words) - _LISTING for words in between):
            alike = _same_neighbours(pair, a, moved_b) + _same_neighbours(pair, b, moved_a)
            names = all(one.words[one.content(run)[-1]].is_capital for run in (a, b))
            if alike + (2 + any_names) * names >= 3:
                spans = Span(a.start, b.stop), Span(moved_b.start, moved_a.stop)
                scored.append((alike + names, pair.finding("roles", *spans)))
    yield from _best(scored)


def _same_neighbours(pair: Comparison, left: Span, right: Span) -> int:
    """Count the ends (0 to 2) at which a span of each sentence has the same word beside it."""
    one, other = pair.sentences
    places = (left.start - 1, right.start - 1), (left.stop, right.stop)
    return sum(one.at(a) == other.at(b) for a, b in places)


def changed_names(pair: Comparison) -> Iterator[Finding]:
    """Yield the clearest case of each sentence having a name that the other lacks, if any."""
    left, right = (_new_names(pair, side) for side in (0, 1))
    scored = []
    for a, b in product(left, right):
        # Any word has a capital at the start, and starting alike says nothing.
        alike = _same_neighbours(pair, a, b) - (a.start == b.start == 0)
        if alike or Span(0, 1) not in (a, b):
            scored.append((alike, Finding("name", (a, b))))
    yield from _best(scored)


def _best(scored: Sequence[tuple[int, Finding]]) -> Iterator[Finding]:
    if scored:
        yield max(scored, key=lambda item: item[0])[1]


def _new_names(pair: Comparison, side: int) -> list[Span]:
    """Return the runs of capitalised words whose last word the other sentence lacks."""
    in_name = [word.is_capital and word.is_content for word in pair.sentences[side].words]
    runs = groupby(range(len(in_name)), in_name.__getitem__)
    names = [list(places) for is_name, places in runs if is_name]
    matched = {at for _, *both in pair.matches for at in both[side].span.places}
    spans = (Span(name[0], name[-1] + 1) for name in names if name[0] not in matched)
    return [span for span in spans if span.stop - 1 in pair.novel(side, span)]
