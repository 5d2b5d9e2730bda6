"""Edits of names: they change places, with or without a change of meaning, or one is replaced."""

import re
from collections.abc import Sequence
from itertools import combinations, groupby
from random import Random

from parasure.common.labels import CONTRADICTION, IMPRECISE, PRECISE, RELEVANT
from parasure.corpus.augmentation.editing import EditablePair, EditedPair, replaced
from parasure.corpus.augmentation.times import dated, periods
from parasure.text.quantities.dates import MONTHS, WEEKDAYS
from parasure.text.words import AUXILIARIES, Sentence, Span, is_past

# Names on either side of these can change places without a change of meaning.
_SYMMETRIC_LINKS = frozenset(
    ("and", "or", "with", "met", "married", "marry", "against", "v", "vs", "between")
)
_BEFORE_A_PLACE = frozenset(("in", "at", "on", "of", "near", "a", "an"))

# News has few sentences that turn on these, so they are written around a training pair's names.
_MUTUAL = """met, married, divorced, merged with, drew with, tied with, collided with,
    teamed up with, signed a deal with, shook hands with, shared the prize with,
    swapped places with, is engaged to, works with, competes with, borders, lives near,
    is related to, is a neighbour of, is a rival of, is a colleague of, is the same age as,
    is similar to, differs from, is far from, is opposite, held talks with, shares an office with,
    played against, is friends with"""
_DIRECTED = """hired, sued, paid, defeated, acquired, replaced, criticised, invited, fined, trained,
    rescued, outbid, followed, appointed, thanked, interviewed, funded, dismissed"""
_ONE_WAY = """lost to, reports to, is older than, is north of, is a subsidiary of,
    borrowed money from, is the parent of, finished ahead of, resigned because of, works for,
    sold its stake to, apologised to, was angry with, filed a complaint with, depends on,
    is smaller than"""


def swap(source: EditablePair, random: Random) -> list[EditedPair]:
    """Swap two names that have different roles, which makes a contradiction."""
    sentence = source.other
    names = _shared_names(source)
    swaps = [(a, b) for a, b in combinations(names, 2) if _have_roles(sentence, a, b)]
    if not swaps:
        return []
    second = _swapped(sentence, *random.choice(swaps))
    return [EditedPair("swapped_roles", CONTRADICTION, source.one.text, second)]


def reorder(source: EditablePair, random: Random) -> list[EditedPair]:
    """Swap two names around "and" or "or", which keeps the pair's label."""
    sentence = source.other
    swaps = [
        (a, b)
        for a, b in combinations(_shared_names(source), 2)
        if sentence.plain[a.stop : b.start] in (["and"], ["or"])
        if _stands_alone(sentence, Span(a.start, b.stop)) and sentence.at(a.start - 1) != "of"
    ]
    if not swaps or "respectively" in (*sentence.plain, *source.one.plain):
        return []
    second = _swapped(sentence, *random.choice(swaps))
    return [EditedPair("reordered_names", source.label, source.one.text, second)]


def relate(source: EditablePair, random: Random) -> list[EditedPair]:
    """Write two of the pair's names into a mutual or a one-way relation, in both orders."""
    names = [source.other.written(span) for span in _shared_names(source) if len(span.places) < 3]
    if len(names) < 2:
        return []
    a, b = random.sample(names, 2)
    kind = random.choice((_MUTUAL, _MUTUAL, _DIRECTED, _DIRECTED, _ONE_WAY))
    verb = random.choice(re.split(r",\s+", kind))
    first, second = f"{a} {verb} {b}.", f"{b} {verb} {a}."
    agrees = kind is _MUTUAL
    if kind is _DIRECTED and random.random() < 0.7:
        agrees = random.random() < 0.5
        second = f"{b if agrees else a} was {verb} by {a if agrees else b}."
    if is_past(verb.split()[0]) and random.random() < 0.6:
        period = periods(random)[0]
        first, second = dated(first, period, random), dated(second, period, random)
    rule, label = ("reordered_names", PRECISE) if agrees else ("swapped_roles", CONTRADICTION)
    return [EditedPair(rule, label, first, second)]


class Speakers:
    """The pairs that credit a quotation to a named speaker, and an edit of that name."""

    def __init__(self, sources: Sequence[EditablePair]) -> None:
        self._speakers = {source: span for source in sources if (span := _speaker(source))}

    def change(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Credit the quotation to another pair's speaker, and perhaps to a shorter name as well."""
        if not (span := self._speakers.get(source)):
            return []
        donor, donor_span = random.choice(list(self._speakers.items()))
        first = source.one.text
        name, new_name = source.other.written(span), donor.other.written(donor_span)
        if any(word in first for word in new_name.split()):
            return []
        second = replaced(source.other, (span, new_name))
        shorter = name.split()[-1] if " " in name else "the official"
        return [
            EditedPair("changed_name", CONTRADICTION, first, second, donor.pair_id),
            EditedPair("shorter_name", IMPRECISE, first, replaced(source.other, (span, shorter))),
        ][: random.randint(1, 2)]


class Names:
    """The names that the pairs have, and an edit that puts one in another's place."""

    def __init__(self, sources: Sequence[EditablePair]) -> None:
        self._names = {
            source: [
                source.other.written(span)
                for span in _shared_names(source)
                if _stands_alone(source.other, span)
            ]
            for source in sources
        }
        self._donors = [source for source, names in self._names.items() if names]

    def replace(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Replace a name: in the second sentence, which is then about another, and in both."""
        if not self._names[source]:
            return []
        donor = random.choice(self._donors)
        name, new_name = (random.choice(self._names[each]) for each in (source, donor))
        texts = source.one.text, source.other.text
        if any(word in text for word in new_name.split() for text in texts):
            return []
        first, second = (text.replace(name, new_name) for text in texts)
        return [
            EditedPair("another_name", RELEVANT, texts[0], second, donor.pair_id),
            EditedPair("both_renamed", source.label, first, second, donor.pair_id),
        ][: random.choice((1, 1, 2))]


def _speaker(source: EditablePair) -> Span | None:
    """Find a name of one or two words next to "said", after the end of a quotation."""
    sentence = source.other
    for span in _shared_names(source):
        around = {sentence.at(span.start - 1), sentence.at(span.stop)}
        is_quoted = '"' in sentence.plain[max(0, span.start - 2) : span.start]
        if is_quoted and len(span.places) < 3 and around in ({'"', "said"}, {"said", "."}):
            return span
    return None


def _shared_names(source: EditablePair) -> list[Span]:
    """Find the runs of capitalised words in `other` that each sentence has once."""
    sentence = source.other

    def is_name(index: int) -> bool:
        word = sentence.words[index]
        is_date = word.plain in MONTHS or word.plain in WEEKDAYS
        return word.is_capital and word.is_content and not is_date

    runs = [list(run) for named, run in groupby(range(len(sentence)), is_name) if named]
    spans = [Span(run[0], run[-1] + 1) for run in runs]
    return [
        span
        for span in spans
        if all(s.text.count(sentence.written(span)) == 1 for s in (source.one, sentence))
        # A capital at the start shows a name only with some other sign of one.
        if span.stop > 1
        or not source.one.text.startswith(sentence.written(span))
        or _starts_with_a_name(sentence)
    ]


def _starts_with_a_name(sentence: Sentence) -> bool:
    """Return whether the first word is a singular subject without an article."""
    return not sentence.at(0).endswith("s") and is_past(sentence.at(1))


def _stands_alone(sentence: Sentence, name: Span) -> bool:
    """Return whether the span is a whole name, and not the "Bank" in "Bank of Italy"."""
    before, after = sentence.at(name.start - 1), sentence.at(name.stop)
    is_cut = before == "." or (after == "." and name.stop + 1 < len(sentence))
    return not is_cut and {before, after}.isdisjoint(("-", "&", "of", "/", "'", "'s"))


def _have_roles(sentence: Sentence, a: Span, b: Span) -> bool:
    """Return whether the names have different roles, so that swapping them changes the meaning."""
    if not (_stands_alone(sentence, a) and _stands_alone(sentence, b)):
        return False
    before = sentence.at(a.start - 1), sentence.at(b.start - 1)
    between = sentence.plain[a.stop : b.start]
    if not _SYMMETRIC_LINKS.isdisjoint(between) or not all(map(str.isalnum, between)):
        return False
    if before == ("from", "to"):
        return True
    acts = any(is_past(word) or word in AUXILIARIES for word in between[:1])
    follows = sentence.words[b.stop : b.stop + 1]
    describes = any(word.is_content and not is_past(word.plain) for word in follows)
    return acts and not describes and _BEFORE_A_PLACE.isdisjoint(before) and len(between) <= 7


def _swapped(sentence: Sentence, a: Span, b: Span) -> str:
    return replaced(sentence, (a, sentence.written(b)), (b, sentence.written(a)))
