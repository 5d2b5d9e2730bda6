"""What two sentences share and how they differ, whatever their label."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from parasure.explain.alignment import Alignment
from parasure.text.quantities.matching import match_quantities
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
_SLIGHT = 2  # less weight than one name, or two other words
_OPENING_MARKS, _CLOSING_MARKS = frozenset("$€£¥₹#"), frozenset("%")


class Finding(NamedTuple):
    kind: Kind
    spans: tuple[Span | None, ...]  # in each sentence


class Comparison:
    def __init__(self, one: str, other: str) -> None:
        self.sentences = Sentence(one), Sentence(other)
        self.matches = match_quantities(*self.sentences)
        # A value in other words is no added detail. The same words are left to the runs.
        same = [
            (each.one.span, each.other.span)
            for each in self.matches
            if each.relation != "equal" or not self._is_literal(each.one.span, each.other.span)
        ]
        self.alignment = Alignment.of(*self.sentences, same)
        self.stems = [frozenset(sentence.stems) for sentence in self.sentences]

    def shared(self) -> Iterator[Finding]:
        """The longest first."""
        for left, right in self.alignment.shared:
            start, stop = trimmed(self.sentences[0], left, keep_opening=False)
            shift = right.start - left.start
            yield Finding("shared", (Span(start, stop), Span(start + shift, stop + shift)))

    def values(self) -> Iterator[Finding]:
        """All matched quantities but those that are written alike."""
        for relation, one, other in self.matches:
            if relation == "equal" and self._is_literal(one.span, other.span):
                continue
            is_time = one.unit.dimension in TIMES
            assert relation != "unclear"
            kind = relation if relation != "conflicting" else "time" if is_time else "value"
            yield Finding(kind, (self._with_noun(0, one), self._with_noun(1, other)))

    def novel(self, side: int, span: Span) -> list[int]:
        """The places of its content words that the other sentence lacks."""
        sentence, others = self.sentences[side], self.stems[1 - side]
        return [at for at in sentence.content(span) if sentence.stems[at] not in others]

    def main_differences(self) -> list[Finding]:
        """Without the slight ones, which are mostly other wording, unless there is no other."""
        ranked = self.differences
        enough = max([_SLIGHT, *(0.3 * weight for weight in ranked.values())])
        return [finding for finding, weight in ranked.items() if weight >= enough] or [*ranked][:1]

    @cached_property
    def differences(self) -> dict[Finding, float]:
        """Words that one sentence adds, or has in place of the other's. The weightiest first."""
        left, right = (
            {
                gap: weight
                for gap in self.alignment.gaps(side)
                if (weight := self._weight(side, gap))
            }
            for side in (0, 1)
        )
        found: list[tuple[float, Finding]] = []
        slots = [(self.alignment.same_slot(a, b), a, b) for a in left for b in right]
        for sides, a, b in sorted(slots, key=lambda slot: -slot[0]):
            if sides and a in left and b in right:
                one, other = left.pop(a), right.pop(b)
                if self._letters(0, a) == self._letters(1, b):  # "e-mail" and "email"
                    continue
                # Each side's words may be synonyms of the other's, and so count for less.
                one, other = one - 0.6 * min(one, other), other - 0.6 * min(one, other)
                if sides == 2:
                    found.append((max(one, other), self.finding("replaced", a, b)))
                else:
                    found.append((one, self.finding("added", a, None)))
                    found.append((other, self.finding("added", None, b)))
        found += [(weight, self.finding("added", gap, None)) for gap, weight in left.items()]
        found += [(weight, self.finding("added", None, gap)) for gap, weight in right.items()]
        return {finding: weight for weight, finding in sorted(found, key=lambda each: -each[0])}

    def _letters(self, side: int, gap: Span) -> str:
        sentence = self.sentences[side]
        words = sentence.written(trimmed(sentence, gap, keep_opening=False)).lower()
        return words if any(map(str.isdigit, words)) else "".join(filter(str.isalpha, words))

    def _weight(self, side: int, gap: Span) -> float:
        """A name or a number is a fact, while another word may be a synonym."""
        words = [(at, self.sentences[side].words[at]) for at in self.novel(side, gap)]
        return sum(
            1 + bool((at and word.is_capital and word.plain[1:]) or word.plain[0].isdigit())
            for at, word in words
        )

    def finding(self, kind: Kind, *spans: Span | None) -> Finding:
        one, other = (
            span and trimmed(sentence, span, keep_opening=True)
            for sentence, span in zip(self.sentences, spans, strict=True)
        )
        return Finding(kind, (one, other))

    def _is_literal(self, left: Span, right: Span) -> bool:
        return self.sentences[0].plain[slice(*left)] == self.sentences[1].plain[slice(*right)]

    def _with_noun(self, side: int, quantity: Quantity) -> Span:
        """With what it counts."""
        (start, stop), sentence = quantity.span, self.sentences[side]
        if quantity.unit in (PLAIN, RANK) and sentence.at(stop).isalpha():
            return Span(start, stop + sentence.words[stop].is_content)
        return quantity.span


def trimmed(sentence: Sentence, span: Span, keep_opening: bool) -> Span:
    """From its first to its last content word, or from the "on" of "on Monday"."""
    content = sentence.content(span)
    start, stop = content[0], content[-1] + 1
    while start > span.start and (
        sentence.plain[start - 1] in _OPENING_MARKS
        or (keep_opening and sentence.plain[start - 1][0].isalpha())
    ):
        start -= 1
    return Span(start, stop + (stop < span.stop and sentence.plain[stop] in _CLOSING_MARKS))
