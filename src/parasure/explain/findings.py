"""What two sentences share and how they differ, whatever their label."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from parasure.explain.alignment import Alignment
from parasure.text.quantities.matching import Match, match_quantities
from parasure.text.quantities.quantity import RANK, TIMES, Quantity
from parasure.text.quantities.units import PLAIN
from parasure.text.words import Sentence, Span

Kind = Literal[
    "shared",
    "equal",
    "rounded",
    "converted",
    "bounded",
    "value",
    "time",
    "negation",
    "opposite",
    "roles",
    "name",
    "added",
    "replaced",
]
_MIN_WEIGHT = 2  # of a main difference: one name, or two other words
_SIGNS_BEFORE, _SIGNS_AFTER = frozenset("$€£¥₹#"), frozenset("%")


class Finding(NamedTuple):
    """Something that two sentences share or differ in, and where it is in each."""

    kind: Kind
    spans: tuple[Span | None, ...]  # None for a sentence that lacks it


class Comparison:
    """Two sentences with their quantities matched and their words aligned.

    A `side` is 0 for the first sentence and 1 for the second.
    """

    def __init__(self, one: str, other: str) -> None:
        self.sentences = Sentence(one), Sentence(other)
        self.matches = match_quantities(*self.sentences)
        self._reworded = [match for match in self.matches if not self._is_verbatim(match)]
        # Aligning these keeps a reworded value from counting as an added detail.
        same = [(match.one.span, match.other.span) for match in self._reworded]
        self.alignment = Alignment.of(*self.sentences, same)
        self.stems = [frozenset(sentence.stems) for sentence in self.sentences]

    def shared(self) -> Iterator[Finding]:
        """Yield the runs of words that both sentences have, the longest first."""
        for left, right in self.alignment.shared:
            start, stop = _trimmed(self.sentences[0], left, keep_opening=False)
            shift = right.start - left.start
            yield Finding("shared", (Span(start, stop), Span(start + shift, stop + shift)))

    def values(self) -> Iterator[Finding]:
        """Yield the matched quantities, except those that are written alike."""
        for relation, one, other in self._reworded:
            is_time = one.unit.dimension in TIMES
            assert relation != "unclear"
            kind = relation if relation != "conflicting" else "time" if is_time else "value"
            yield Finding(kind, (self._with_noun(0, one), self._with_noun(1, other)))

    def novel(self, side: int, span: Span) -> list[int]:
        """Return the places of the span's content words that the other sentence lacks."""
        sentence = self.sentences[side]
        other_stems = self.stems[1 - side]
        return [at for at in sentence.content(span) if sentence.stems[at] not in other_stems]

    def main_differences(self) -> list[Finding]:
        """Return the weighty differences, or else the first. Slight ones are mostly rewording."""
        ranked = self.differences
        enough = max([_MIN_WEIGHT, *(0.3 * weight for weight in ranked.values())])
        return [finding for finding, weight in ranked.items() if weight >= enough] or [*ranked][:1]

    @cached_property
    def differences(self) -> dict[Finding, float]:
        """Return the added and replaced words with their weights, the heaviest first."""
        left, right = (
            {
                gap: weight
                for gap in self.alignment.gaps(side)
                if (weight := self._weight(side, gap))
            }
            for side in (0, 1)
        )
        weighted: list[tuple[float, Finding]] = []
        slots = [(self.alignment.same_slot(a, b), a, b) for a in left for b in right]
        for sides, a, b in sorted(slots, key=lambda slot: -slot[0]):
            if sides and a in left and b in right:
                one, other = left.pop(a), right.pop(b)
                if self._letters(0, a) == self._letters(1, b):  # "e-mail" and "email"
                    continue
                # Each side's words may be synonyms of the other's, and so count for less.
                one, other = one - 0.6 * min(one, other), other - 0.6 * min(one, other)
                if sides == 2:
                    weighted.append((max(one, other), self.finding("replaced", a, b)))
                else:
                    weighted.append((one, self.finding("added", a, None)))
                    weighted.append((other, self.finding("added", None, b)))
        weighted += [(weight, self.finding("added", gap, None)) for gap, weight in left.items()]
        weighted += [(weight, self.finding("added", None, gap)) for gap, weight in right.items()]
        return {finding: weight for weight, finding in sorted(weighted, key=lambda item: -item[0])}

    def _letters(self, side: int, gap: Span) -> str:
        sentence = self.sentences[side]
        words = sentence.written(_trimmed(sentence, gap, keep_opening=False)).lower()
        return words if any(map(str.isdigit, words)) else "".join(filter(str.isalpha, words))

    def _weight(self, side: int, gap: Span) -> float:
        """Weigh a gap's new words. A name or a number counts double, as it can't be a synonym."""
        words = [(at, self.sentences[side].words[at]) for at in self.novel(side, gap)]
        return sum(
            1 + bool((at and word.is_capital and word.plain[1:]) or word.plain[0].isdigit())
            for at, word in words
        )

    def finding(self, kind: Kind, *spans: Span | None) -> Finding:
        """Return a finding for a span of each sentence, trimmed to the words worth quoting."""
        one, other = (
            span and _trimmed(sentence, span, keep_opening=True)
            for sentence, span in zip(self.sentences, spans, strict=True)
        )
        return Finding(kind, (one, other))

    def _is_verbatim(self, match: Match) -> bool:
        one, other = self.sentences
        words = one.plain[slice(*match.one.span)], other.plain[slice(*match.other.span)]
        return match.relation == "equal" and words[0] == words[1]

    def _with_noun(self, side: int, quantity: Quantity) -> Span:
        """Return the quantity's span, including the noun that a bare number counts."""
        start, stop = quantity.span
        sentence = self.sentences[side]
        if quantity.unit in (PLAIN, RANK) and sentence.at(stop).isalpha():
            return Span(start, stop + sentence.words[stop].is_content)
        return quantity.span


def _trimmed(sentence: Sentence, span: Span, keep_opening: bool) -> Span:
    """Trim a span to its first and last content words, keeping a currency or percent sign.

    `keep_opening` also keeps leading function words, such as the "on" of "on Monday".
    """
    content = sentence.content(span)
    start, stop = content[0], content[-1] + 1
    while start > span.start and (
        sentence.plain[start - 1] in _SIGNS_BEFORE
        or (keep_opening and sentence.plain[start - 1][0].isalpha())
    ):
        start -= 1
    return Span(start, stop + (stop < span.stop and sentence.plain[stop] in _SIGNS_AFTER))
