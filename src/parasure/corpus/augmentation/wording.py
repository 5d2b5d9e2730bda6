"""Edits of words: a negation, an opposite, and an added detail."""

from itertools import permutations
from random import Random

from parasure.common.labels import CONTRADICTION, IMPRECISE, PRECISE
from parasure.corpus.augmentation.editing import (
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
_OPPOSITE_PAIRS = """rose/fell rise/fall rising/falling gained/lost gains/losses higher/lower
    highest/lowest increased/decreased increase/decrease raised/lowered profit/loss won/lost
    win/lose victory/defeat approved/rejected accepted/refused supported/opposed support/oppose
    agreed/refused admitted/denied confirmed/denied allowed/banned allow/forbid opened/closed
    began/ended started/stopped begin/end bought/sold buy/sell hired/fired arrived/departed
    included/excluded including/excluding better/worse best/worst good/bad before/after
    earlier/later early/late above/below more/less many/few large/small larger/smaller
    largest/smallest biggest/smallest long/short faster/slower strong/weak stronger/weaker
    easy/difficult older/younger alive/dead died/survived killed/saved positive/negative
    safe/dangerous north/south northern/southern east/west eastern/western inside/outside
    always/never public/private legal/illegal likely/unlikely able/unable possible/impossible
    known/unknown successful/unsuccessful guilty/innocent convicted/acquitted major/minor
    first/last former/future men/women important/trivial similar/different failed/managed"""
_OPPOSITES = {
    word: opposite
    for pair in _OPPOSITE_PAIRS.split()
    for word, opposite in permutations(pair.split("/"))
}


def negate(source: EditablePair, random: Random) -> list[EditedPair]:
    """Negate the second sentence, which conflicts, and where possible both, which doesn't."""
    verb, other_verb = _main_verb(source.one), _main_verb(source.other)
    if other_verb is None or source.label != PRECISE:
        return []
    second = _negated(source.other, other_verb, random)
    edits = [EditedPair("negation", CONTRADICTION, source.one.text, second)]
    if verb is not None and source.one.at(verb + 1) == source.other.at(other_verb + 1):
        edits.append(
            EditedPair("both_negated", PRECISE, _negated(source.one, verb, random), second)
        )
    return edits


def oppose(source: EditablePair, random: Random) -> list[EditedPair]:
    """Give a shared word its opposite: in the second sentence, which conflicts, and in both."""
    sentences = source.one, source.other
    shared = [
        word.plain
        for word in source.other.words
        if word.plain in _OPPOSITES and not word.is_capital
        if all(s.plain.count(word.plain) == 1 for s in sentences)
    ]
    if not shared:
        return []
    word = random.choice(shared)
    places = (sentence.plain.index(word) for sentence in sentences)
    first, second = (
        replaced(sentence, (Span(place, place + 1), _OPPOSITES[word]))
        for sentence, place in zip(sentences, places, strict=True)
    )
    return [
        EditedPair("opposite", CONTRADICTION, source.one.text, second),
        EditedPair("both_opposite", source.label, first, second),
    ][: random.choice((1, 1, 2))]


def add_detail(source: EditablePair, random: Random) -> list[EditedPair]:
    """Add a date or a source to one sentence, which is imprecise, and make a precise twin."""
    sentences = source.one, source.other
    first, second = source.one.text, source.other.text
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
    """Return the position of the first auxiliary, if it is early and nothing is negated."""
    if any(word in NEGATIONS or word.endswith("n't") for word in sentence.plain):
        return None
    for index, word in enumerate(sentence.plain[:12]):
        if word in _SIDE_CLAUSES:
            break
        follows = sentence.at(index + 1)
        is_auxiliary = not word.startswith("ha") or follows == "been" or follows.endswith("ed")
        if index and word in _NEGATABLE:
            return index if is_auxiliary and follows.isalpha() else None
    return None


def _negated(sentence: Sentence, index: int, random: Random) -> str:
    word = sentence.at(index)
    wordings = [f"{word} not", _NEGATABLE[word]]
    return replaced(sentence, (Span(index, index + 1), random.choice(wordings)))
