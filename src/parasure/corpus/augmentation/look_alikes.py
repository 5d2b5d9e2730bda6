"""Unrelated sentences that share a frame or a number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

from parasure.common.labels import IRRELEVANT
from parasure.corpus.augmentation.amounts import shared_figure
from parasure.corpus.augmentation.editing import EditablePair, EditedPair, replaced
from parasure.corpus.augmentation.times import dated, is_undated, periods
from parasure.text.quantities.parsing import quantities
from parasure.text.words import AUXILIARIES, Sentence, Span, is_past

Phrases = dict[tuple[bool, bool], list[Span]]  # by whether they are names, and whether plural

_LONGEST = 26  # words
_TRIES = 80
_BEFORE_A_VERB = AUXILIARIES | {"to", "be", "been", "not", "he", "she", "it", "they", "we", "you"}
_BEFORE_A_NOUN = {"the", "a", "an", "its", "his", "her", "their", "our", "your", "my", "of", "'s"}
_BEFORE_A_NOUN |= {"in", "for", "with", "from", "at", "on", "by", "this", "each", "every"}


class LookAlikes:
    def __init__(self, sources: Sequence[EditablePair]) -> None:
        self._short = [source for source in sources if len(source.other) <= _LONGEST]
        self._phrases = {source: _phrases(source.other) for source in self._short}
        self._donors = [source for source in self._short if self._phrases[source]]

    def same_frame(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Puts the things that an unrelated sentence speaks of into this one's frame."""
        own = self._phrases.get(source, {})
        if sum(map(len, own.values())) < 2:
            return []
        for donor in _unrelated(source, self._donors, random):
            given = self._phrases[donor]
            if all(len(given.get(kind, ())) >= len(spans) for kind, spans in own.items()):
                changes = [
                    (span, _as_within(donor.other, new))
                    for kind, spans in own.items()
                    for span, new in zip(spans, given[kind], strict=False)
                ]
                second = replaced(source.other, *changes)
                return [
                    EditedPair("same_frame", IRRELEVANT, source.one.text, second, donor.pair_id)
                ]
        return []

    def same_number(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Gives an unrelated sentence this one's number, and perhaps both a date."""
        if source not in self._phrases or not (found := shared_figure(source, random)):
            return []
        for donor in _unrelated(source, self._short, random):
            given = shared_figure(donor, random)
            if given and given[1].units == found[1].units:
                first = source.other.text
                second = given[1].replaced(source.other.written(found[1].span))
                if is_undated(source.other) and is_undated(donor.other) and random.random() < 0.5:
                    period = periods(random)[0]
                    first, second = dated(first, period, random), dated(second, period, random)
                return [EditedPair("same_number", IRRELEVANT, first, second, donor.pair_id)]
        return []


def _unrelated(
    source: EditablePair, others: Sequence[EditablePair], random: Random
) -> Iterator[EditablePair]:
    own = _subjects(source.one) | _subjects(source.other)
    for other in random.sample(others, min(_TRIES, len(others))):
        if own.isdisjoint(_subjects(other.other)):
            yield other


def _subjects(sentence: Sentence) -> set[str]:
    return {word.stem for word in sentence.words if word.is_content and word.plain.isalpha()}


def _as_within(sentence: Sentence, span: Span) -> str:
    text = sentence.written(span)
    return text if sentence.words[span.stop - 1].is_capital else text[0].lower() + text[1:]


def _phrases(sentence: Sentence) -> Phrases:
    """Its names and noun phrases, or none if some words can't be told from verbs."""
    counted = {place for quantity in quantities(sentence) for place in quantity.span.places}

    def names_a_thing(place: int) -> bool:
        word = sentence.words[place]
        is_verb = is_past(word.plain) or word.plain.endswith("ly")
        is_verb = is_verb or sentence.at(place - 1) in _BEFORE_A_VERB
        return word.is_content and place not in counted and (word.is_capital or not is_verb)

    found = defaultdict(list)
    for is_thing, run in groupby(range(len(sentence)), names_a_thing):
        if is_thing:
            places = list(run)
            start, last = places[0], sentence.words[places[-1]]
            is_led = sentence.at(start - 1) in _BEFORE_A_NOUN or start - 1 in counted or not start
            has_a_verb = len(places) > 2 or any(sentence.at(p).endswith("s") for p in places[:-1])
            if not last.is_capital and (has_a_verb or not is_led):
                return {}
            kind = last.is_capital, last.plain.endswith("s") and not last.is_capital
            found[kind].append(Span(start, places[-1] + 1))
    is_a_clause = any(is_past(word) or word in AUXILIARIES for word in sentence.plain)
    return found if is_a_clause else {}
