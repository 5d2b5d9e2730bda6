"""Which runs of words two sentences share, in any order, and what is left of each."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from parasure.text.words import Sentence, Span

_MAX_PLACES = 8  # tried for one word, so that text of one repeated word stays quick

Spans = tuple[Span, Span]


@dataclass(frozen=True)
class Alignment:
    """The words of two sentences, each paired with its partner in the other if it has one."""

    sentences: tuple[Sentence, Sentence]
    shared: list[Spans]  # the longest first; each has a content word
    # For each word of each sentence, the place of its partner in the other.
    partners: tuple[list[int | None], list[int | None]]

    @classmethod
    def of(cls, one: Sentence, other: Sentence, same: list[Spans]) -> Self:
        """Align two sentences by their shared runs of stems, taking the longest runs first.

        `same` are pairs of spans that are already known to say the same in different words.
        """
        partners: tuple[list[int | None], ...] = ([None] * len(one), [None] * len(other))
        for left, right in same:
            for side, (span, partner) in enumerate([(left, right), (right, left)]):
                for at in span.places:
                    is_last = at == span.stop - 1
                    partners[side][at] = partner.stop - 1 if is_last else partner.start
        shared = []
        runs = _runs(one, other)
        while runs:
            _, start, other_start, length = runs.pop()
            free = [
                partners[0][start + n] is None and partners[1][other_start + n] is None
                for n in range(length)
            ]
            if all(free):
                shared.append(
                    (Span(start, start + length), Span(other_start, other_start + length))
                )
                partners[0][start : start + length] = range(other_start, other_start + length)
                partners[1][other_start : other_start + length] = range(start, start + length)
            elif any(free):  # what a longer run has left of this one
                for is_free, steps in groupby(range(length), free.__getitem__):
                    first, *rest = steps
                    if is_free:
                        runs += _ranked_run(one, start + first, other_start + first, 1 + len(rest))
                runs.sort()
        return cls((one, other), shared, (partners[0], partners[1]))

    def gaps(self, side: int) -> list[Span]:
        """Return the runs of words that have no partner, in sentence 0 or 1."""
        partners = self.partners[side]
        runs = groupby(range(len(partners)), lambda at: partners[at] is None)
        spans = (list(places) for is_gap, places in runs if is_gap)
        return [Span(places[0], places[-1] + 1) for places in spans]

    def same_slot(self, left: Span, right: Span) -> int:
        """Count the ends (0 to 2) at which the two spans have neighbours that are partners."""
        one, other = self.sentences
        partners = self.partners[0]
        if left.start and right.start:
            before = partners[left.start - 1] == right.start - 1
        else:
            before = left.start == right.start
        if left.stop < len(one) and right.stop < len(other):
            return before + (partners[left.stop] == right.stop)
        return before + (left.stop >= len(one) - 1 and right.stop >= len(other) - 1)


_Run = tuple[tuple[int, int, int], int, int, int]  # its rank, its two starts, and its length


def _runs(one: Sentence, other: Sentence) -> list[_Run]:
    """Return every run of equal stems that can't be made longer, with the best last."""
    places = defaultdict(list)
    for place, stem in enumerate(other.stems):
        places[stem].append(place)
    left, right = [*one.stems, "\0"], [*other.stems, "\1"]  # unequal ends stop every run
    runs = []
    for start, stem in enumerate(one.stems):
        for other_start in places.get(stem, [])[:_MAX_PLACES]:
            if left[start - 1] != right[other_start - 1]:
                length = 1
                while left[start + length] == right[other_start + length]:
                    length += 1
                runs += _ranked_run(one, start, other_start, length)
    return sorted(runs)


def _ranked_run(one: Sentence, start: int, other_start: int, length: int) -> list[_Run]:
    """Return the run with its rank in a list, which is empty if it has no content word."""
    content = sum(word.is_content for word in one.words[start : start + length])
    rank = (content, length, -abs(start - other_start))
    return [(rank, start, other_start, length)] if content else []
