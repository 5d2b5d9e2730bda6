"""Edits of words: a negation, and an added detail."""

from random import Random

from parasure.corpus.augmentation.editing import (
    CONTRADICTION,
    IMPRECISE,
    PRECISE,
    EditablePair,
    EditedPair,
    ended_with,
    is_plain,
    opened_with,
    replaced,
)
from parasure.corpus.augmentation.times import dated, is_undated, periods
from parasure.text.words import NEGATIONS, Sentence, Span

_NEGATABLE = {"will": "won't", "can": "can't"}
_NEGATABLE |= {word: f"{word}n't" for word in ("is", "are", "was", "were", "has", "have")}
_SIDE_CLAUSES = frozenset(("who", "which", "if", "when", "until", "unless", "whether", "where"))
_SOURCES = ("officials", "a spokeswoman", "the report", "witnesses", "local media", "experts")
_LINKS = ("meanwhile", "however", "also", "indeed")


def negate(source: EditablePair, random: Random) -> list[EditedPair]:
    place, other_place = _main_verb(source.one), _main_verb(source.other)
    if other_place is None or source.label != PRECISE:
        return []
    second = _negated(source.other, other_place, random)
    made = [EditedPair("negation", CONTRADICTION, source.one.text, second)]
    if place is not None and source.one.at(place + 1) == source.other.at(other_place + 1):
        made.append(
            EditedPair("both_negated", PRECISE, _negated(source.one, place, random), second)
        )
    return made


def add_detail(source: EditablePair, random: Random) -> list[EditedPair]:
    sentences, first, second = (source.one, source.other), source.one.text, source.other.text
    if source.label != PRECISE or not all(is_plain(s) and "say" not in s.stems for s in sentences):
        return []
    if all(map(is_undated, sentences)) and random.random() < 0.5:
        period = periods(random)[0]
        both = dated(first, period, random), dated(second, period, random)
    else:
        who = random.choice(_SOURCES)
        both = opened_with(f"according to {who}", first), ended_with(second, f", {who} said")
    same = both if random.random() < 0.7 else (first, opened_with(random.choice(_LINKS), second))
    added = random.choice([(first, both[1]), (both[0], second)])
    return [
        EditedPair("added_detail", IMPRECISE, *added),
        EditedPair("no_new_detail", PRECISE, *same),
    ]


def _main_verb(sentence: Sentence) -> int | None:
    """The first auxiliary, if it is early in a sentence that has no negation."""
    if any(word in NEGATIONS or word.endswith("n't") for word in sentence.plain):
        return None
    for place, word in enumerate(sentence.plain[:12]):
        if word in _SIDE_CLAUSES:
            break
        follows = sentence.at(place + 1)
        is_auxiliary = not word.startswith("ha") or follows == "been" or follows.endswith("ed")
        if place and word in _NEGATABLE:
            return place if is_auxiliary and follows.isalpha() else None
    return None


def _negated(sentence: Sentence, place: int, random: Random) -> str:
    word = sentence.at(place)
    forms = [f"{word} not", _NEGATABLE[word]]
    return replaced(sentence, (Span(place, place + 1), random.choice(forms)))
