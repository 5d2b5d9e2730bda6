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

_Phrases = dict[tuple[bool, bool], list[Span]]  # by whether they are names, and whether plural

_MOST_WORDS = 26
_TRIES = 80
_BEFORE_A_VERB = AUXILIARIES | {"to", "be", "been", "not", "he", "she", "it", "they", "we", "you"}
_BEFORE_A_NOUN = {"the", "a", "an", "its", "his", "her", "their", "our", "your", "my", "of", "'s"}
_BEFORE_A_NOUN |= {"in", "for", "with", "from", "at", "on", "by", "this", "each", "every"}


class LookAlikes:
    """Edits that make irrelevant pairs which look alike, with words from a second pair."""

    def __init__(self, sources: Sequence[EditablePair]) -> None:
        self._short = [source for source in sources if len(source.other) <= _MOST_WORDS]
        self._phrases = {source: _phrases(source.other) for source in self._short}
        self._donors = [source for source in self._short if self._phrases[source]]

    def same_frame(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Put the names and nouns of an unrelated sentence into this one's frame."""
        phrases = self._phrases.get(source, {})
        if sum(map(len, phrases.values())) < 2:
            return []
        for donor in _unrelated(source, self._donors, random):
            donated = self._phrases[donor]
            if all(len(donated.get(kind, ())) >= len(spans) for kind, spans in phrases.items()):
                changes = [
                    (span, _mid_sentence(donor.other, new))
                    for kind, spans in phrases.items()
                    for span, new in zip(spans, donated[kind], strict=False)
                ]
                second = replaced(source.other, *changes)
                return [
                    EditedPair("same_frame", IRRELEVANT, source.one.text, second, donor.pair_id)
                ]
        return []

    def same_number(self, source: EditablePair, random: Random) -> list[EditedPair]:
        """Give an unrelated sentence this one's number, and perhaps give both a date."""
        if source not in self._phrases or not (figures := shared_figure(source, random)):
            return []
        for donor in _unrelated(source, self._short, random):
            donated = shared_figure(donor, random)
            if donated and donated[1].units == figures[1].units:
                first = source.other.text
                second = donated[1].replaced(source.other.written(figures[1].span))
                if is_undated(source.other) and is_undated(donor.other) and random.random() < 0.5:
                    period = periods(random)[0]
                    first, second = dated(first, period, random), dated(second, period, random)
                return [EditedPair("same_number", IRRELEVANT, first, second, donor.pair_id)]
        return []


def _unrelated(
    source: EditablePair, others: Sequence[EditablePair], random: Random
) -> Iterator[EditablePair]:
    """Yield those of a random sample of `others` that share no content word with `source`."""
    subjects = _subjects(source.one) | _subjects(source.other)
    for other in random.sample(others, min(_TRIES, len(others))):
        if subjects.isdisjoint(_subjects(other.other)):
            yield other


def _subjects(sentence: Sentence) -> set[str]:
    return {word.stem for word in sentence.words if word.is_content and word.plain.isalpha()}


def _mid_sentence(sentence: Sentence, span: Span) -> str:
    """Return the span's text without a capital, unless it is a name."""
    text = sentence.written(span)
    return text if sentence.words[span.stop - 1].is_capital else text[0].lower() + text[1:]


def _phrases(sentence: Sentence) -> _Phrases:
    """Find the sentence's names and noun phrases, or none if some words may be verbs."""
    counted = {index for quantity in quantities(sentence) for index in quantity.span.places}

    def names_a_thing(index: int) -> bool:
        word = sentence.words[index]
        is_verb = is_past(word.plain) or word.plain.endswith("ly")
        is_verb = is_verb or sentence.at(index - 1) in _BEFORE_A_VERB
        return word.is_content and index not in counted and (word.is_capital or not is_verb)

    phrases = defaultdict(list)
    for is_thing, run in groupby(range(len(sentence)), names_a_thing):
        if is_thing:
            indices = list(run)
            start, last = indices[0], sentence.words[indices[-1]]
            is_led = sentence.at(start - 1) in _BEFORE_A_NOUN or start - 1 in counted or not start
            has_a_verb = len(indices) > 2 or any(sentence.at(p).endswith("s") for p in indices[:-1])
            if not last.is_capital and (has_a_verb or not is_led):
                return {}
            kind = last.is_capital, last.plain.endswith("s") and not last.is_capital
            phrases[kind].append(Span(start, indices[-1] + 1))
    is_a_clause = any(is_past(word) or word in AUXILIARIES for word in sentence.plain)
    return phrases if is_a_clause else {}
