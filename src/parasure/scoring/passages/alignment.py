"""Finding, for each sentence of one text, the sentences of the other that may say the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from parasure.runtime import embedder
from parasure.runtime.embedder import Vectors, unit
from parasure.text.sentences import Segment
from parasure.text.subjects import subject_headings, subject_of
from parasure.text.words import Sentence

# What each adds to the cosine of two sentences. They were chosen on the development documents.
_SHARED_WORDS, _NEIGHBOURS, _HEADING, _HAS_A_COPY, _OTHER_SUBJECT = 0.3, 0.2, 0.15, -0.2, -1.0
_CANDIDATES = 8
# Another sentence joins a piece if the words that it matches, with these added, gain enough.
_POINTS_BACK, _ADJACENT, _LEAST_GAIN = 0.3, 0.1, 0.1
_OTHER_FIGURE = 0.35  # the most by which a figure matches another, as all embed much alike
_WORD_NOISE = 0.1  # by which any sentence can improve a word's cosine


class Side:
    """One of the two texts, as segments. A segment is known by its position."""

    def __init__(self, segments: Sequence[Segment], subjects: set[str]) -> None:
        self.segments = segments
        self.texts = [segment.standalone for segment in segments]
        self.subjects = [", ".join(subject_of(segment, subjects)) for segment in segments]
        self.titles = np.array([segment.is_title for segment in segments])
        self.titles &= not self.titles.all()
        self.words = lru_cache(4 * _CANDIDATES)(self._words)

    def joined(self, positions: Iterable[int], with_subject: bool) -> str:
        """Return some segments as one text, in their order, and perhaps after their subject."""
        chosen = sorted(positions)
        parts = [self.subjects[chosen[0]] + ":"] * (with_subject and bool(self.subjects[chosen[0]]))
        for at in chosen:
            segment, text = self.segments[at], self.texts[at]
            if segment.lead_in and any(part.startswith(segment.lead_in) for part in parts):
                text = segment.text
            parts.append(text if text[-1] in '.!?:;,"' or len(chosen) == 1 else f"{text};")
        return " ".join(parts)

    def around(self, positions: Iterable[int], *steps: int) -> set[int]:
        """Add to some segments those that lie these steps away, in the same section."""
        return {
            at + step
            for at in positions
            for step in (0, *steps)
            if 0 <= at + step < len(self.segments)
            and self.segments[at + step].headings == self.segments[at].headings
        }

    @cached_property
    def vectors(self) -> Vectors:
        return embedder.embed(self.texts)

    @cached_property
    def surroundings(self) -> Vectors:
        """Each segment's neighbours, as one vector."""
        padded = np.pad(self.vectors, ((1, 1), (0, 0)))
        return unit(padded[:-2] + self.vectors + padded[2:])

    @cached_property
    def headings(self) -> Vectors:
        """Each segment's nearest heading, or a zero vector."""
        titles = ["".join(segment.headings[-1:]) for segment in self.segments]
        has_one: Vectors = np.array([[bool(title)] for title in titles], np.float32)
        return embedder.embed(titles) * has_one

    @cached_property
    def stems(self) -> list[set[str]]:
        return [{w.stem for w in Sentence(text).words if w.is_content} for text in self.texts]

    def _words(self, at: int) -> tuple[list[str], Vectors]:
        """Return the stems and the vectors of a segment's content words."""
        sentence = Sentence(self.texts[at])
        content = [place for place, word in enumerate(sentence.words) if word.is_content]
        vectors = embedder.embed_words(sentence.text, [sentence.offsets[n] for n in content])
        return [sentence.stems[place] for place in content], vectors


class Alignment:
    """The links between two texts. A `side` is 0 or 1, and `at` is a position in that text."""

    def __init__(self, first: Sequence[Segment], second: Sequence[Segment]) -> None:
        subjects = [subject_headings([segments]) for segments in (first, second)]
        self.sides = Side(first, subjects[0]), Side(second, subjects[1])
        self.copies = [self._copies(side) for side in (0, 1)]
        self._has_copy = [np.array([at is not None for at in side]) for side in self.copies]
        self.candidates = cache(self._candidates)
        self.cover = cache(self._cover)

    def nearest(self, side: int, at: int) -> int:
        """Return the segment of the other text that is most like this one."""
        copy = self.copies[side][at]
        return self.candidates(side, at)[0][0] if copy is None else copy

    def is_mutual(self, side: int, at: int) -> bool:
        """Return whether a segment is the nearest of its own nearest."""
        return self.nearest(1 - side, self.nearest(side, at)) == at

    def cosine(self, side: int, at: int) -> float:
        """Return the cosine of a segment and its nearest."""
        own, other = self.sides[side], self.sides[1 - side]
        return float(own.vectors[at] @ other.vectors[self.nearest(side, at)])

    def _cover(self, side: int, at: int) -> list[int]:
        """Return the fewest segments of the other text that match this one's words well.

        They are several where sentences were merged or split. The nearest is first.
        """
        if (copy := self.copies[side][at]) is not None:
            return [copy]
        ranked = self.candidates(side, at)
        chosen = [ranked[0][0]]
        matches = {near: self.word_matches(side, at, [near]) for near, _ in ranked}
        while len(chosen) < len(ranked):
            matched = np.max([matches[near] for near in chosen], axis=0)
            gains = {
                near: np.clip(matches[near] - matched - _WORD_NOISE, 0, None).sum()
                + score
                - ranked[0][1]
                + _POINTS_BACK * (self.nearest(1 - side, near) == at)
                + _ADJACENT * any(abs(near - member) == 1 for member in chosen)
                for near, score in ranked
                if near not in chosen
            }
            best = max(gains, key=gains.__getitem__)
            if gains[best] < _LEAST_GAIN:
                break
            chosen.append(best)
        return chosen

    def word_matches(self, side: int, at: int, piece: Iterable[int]) -> Vectors:
        """Return, for each content word of a segment, its cosine with the closest in the piece."""
        stems, vectors = self.sides[side].words(at)
        best = np.zeros(len(stems), np.float32)
        ceiling = np.array([_OTHER_FIGURE if s[0].isdigit() else 1 for s in stems], np.float32)
        for near in piece:
            other_stems, other_vectors = self.sides[1 - side].words(near)
            cosines = (vectors @ other_vectors.T).max(axis=1, initial=0)
            best = np.maximum(best, np.minimum(cosines, ceiling))
            best[np.isin(stems, other_stems)] = 1
        return best

    def _candidates(self, side: int, at: int) -> list[tuple[int, float]]:
        """Rank the other text's segments that are most like this one, with their scores."""
        own, other = self.sides[side], self.sides[1 - side]
        # A sentence that both texts have is seldom the source of another, and nor is a title.
        other_is_taken = self._has_copy[1 - side] | (other.titles != own.titles[at])
        scores = (
            other.vectors @ own.vectors[at]
            + _NEIGHBOURS * (other.surroundings @ own.surroundings[at])
            + _HEADING * (other.headings @ own.headings[at])
            + _HAS_A_COPY * other_is_taken
            + _OTHER_SUBJECT * self._is_other_subject(side, own.subjects[at])
        )
        stems = own.stems[at]
        nearest = np.argsort(-scores, kind="stable")[: 4 * _CANDIDATES].tolist()
        shares = {near: len(stems & other.stems[near]) / max(1, len(stems)) for near in nearest}
        ranked = [(near, float(scores[near]) + _SHARED_WORDS * shares[near]) for near in nearest]
        return sorted(ranked, key=lambda entry: -entry[1])[:_CANDIDATES]

    def _is_other_subject(self, side: int, subject: str) -> NDArray[np.bool_]:
        others = np.array(self.sides[1 - side].subjects)
        partners = ["", *self._same_subjects[side].get(subject, others)]
        return ~np.isin(others, partners)

    @cached_property
    def _same_subjects(self) -> list[dict[str, list[str]]]:
        """For each side, map each subject to its likeliest names in the other text."""
        names = [sorted(set(side.subjects) - {""}) for side in self.sides]
        partners: list[defaultdict[str, list[str]]] = [defaultdict(list), defaultdict(list)]
        for side in (0, 1) if all(names) else ():
            for name in names[side]:
                partner = name if name in names[1 - side] else _closest(name, names[1 - side])
                partners[side][name].append(partner)
                if partner not in names[side] or partner == name:
                    partners[1 - side][partner].append(name)
        return list(map(dict, partners))

    def _copies(self, side: int) -> list[int | None]:
        """Find each segment's word-for-word copy in the other text, about the same subject."""
        own, other = self.sides[side], self.sides[1 - side]
        places: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for at, text in enumerate(other.texts):
            places[text].setdefault(other.subjects[at], at)
        copies = []
        for text, subject in zip(own.texts, own.subjects, strict=True):
            by_subject = places.get(text, {})
            partners = (*self._same_subjects[side].get(subject, by_subject), "")
            copies.append(next((by_subject[s] for s in partners if s in by_subject), None))
        return copies


def _closest(name: str, others: list[str]) -> str:
    vectors = embedder.embed([name, *others])
    return others[int((vectors[1:] @ vectors[0]).argmax())]
