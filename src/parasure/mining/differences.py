"""Differences between two texts that code can see, and that a model is apt to overlook.

Any one of them keeps both texts, however sure the model is. The rules lean towards finding one:
a false alarm only sends a pair to review, while a miss can lose a record.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import regex

from parasure.explain import conflicts
from parasure.explain.findings import Comparison
from parasure.mining.copies import copy_key, indentation
from parasure.text.quantities.parsing import quantities
from parasure.text.words import Sentence, Span

_OPENING = "\"'(\u00ab\u00bf\u00a1"
_CLOSING = "\"')\u00bb.,;:!?\u2026"
_WORD = regex.compile(r"[\p{Latin}\p{M}]+(?:['\u2013\u2014-][\p{Latin}\p{M}]+)*|[\u2013\u2014]")
_MIXED_CASE = regex.compile(r"\p{L}\p{Ll}\p{Lu}|\b\p{Ll}\p{Lu}")
_SENTENCE_STARTS_AFTER = frozenset(("", ".", "!", "?", ":", '"'))
_HEADLINE_WORDS = 4
_TEMPLATE_WORDS = 10  # with this many shared at the two ends, a model overlooks the middle

# These frame a request, and add nothing to what it is about.
_FRAMING = frozenset(
    "please kindly thanks thank hi hello hey sorry get got make makes need want way steps".split()  # noqa: SIM905
)
_QUALIFIERS = frozenset(("must", "shall", "should", "may", "might", "some", "also", "still", "too"))
_OF_PLACE = frozenset(("at", "in", "on", "for", "of"))  # which often stand for each other
_PREPOSITIONS = _OF_PLACE | {"by", "to", "from", "before", "after", "until", "since"}
_TENSES = {
    "past": {"was", "were", "did", "wasn't", "weren't", "didn't"},
    "perfect": {"been"},
    "present": {"is", "are", "am", "do", "does", "isn't", "aren't", "don't", "doesn't"},
    "future": {"will", "'ll", "won't"},
}

# Within each class, words of one group can stand for each other, and words of two groups can't.
_CLOSED_CLASSES = {
    "question words": "how | why | when | where | who whom whose",
    "obligation or possibility": "must shall | should ought | may might can could cannot can't",
    "scope": "all every each always everyone everything | some sometimes someone | most usually "
    "| only solely",
    "order in time": "before until | after since | during",
    "a verb's particle": "in | out | up | down | off",
    "person": "he him his | she her hers",
    "`and` against `or`": "and both | or either",
}


def visible_difference(first: str, second: str) -> str | None:
    """Name a difference between the two texts that may matter, or return None if none shows.

    Example:
        >>> visible_difference("Run grep -r on it.", "Run grep -R on it.")
        'they differ in figures, identifiers or symbols'
    """
    pair = Comparison(*sorted((copy_key(first), copy_key(second))))
    by_rule = (name for name, differs in _RULES.items() if differs(pair))
    return next((f"they differ in {name}" for name in chain(by_rule, _closed_classes(pair))), None)


def _literals_differ(pair: Comparison) -> bool:
    """Whether anything but the ordinary words differs, by a single character or in its order.

    That covers figures, identifiers, versions, URLs, operators, emoji and other scripts. A value
    that is only spelt another way, as "twelve" for "12", is left out.
    """
    equal = [(m.one.span, m.other.span) for m in pair.matches if m.relation == "equal"]
    respelt = [spans for spans in equal if _is_respelt(pair, *spans)]
    literals = []
    for side, sentence in enumerate(pair.sentences):
        if {quantity.span for quantity in quantities(sentence)} - {spans[side] for spans in equal}:
            return True
        text = sentence.text
        for start, stop in (sentence.characters(spans[side]) for spans in respelt):
            text = text[:start] + "x" * (stop - start) + text[stop:]
        literals.append([piece for piece in map(_bare, text.split()) if not _is_ordinary(piece)])
    return literals[0] != literals[1]


def _bare(piece: str) -> str:
    """Strip punctuation, except where it is a symbol beside a figure, as in 12", (500) and 5!."""
    bare = piece.lstrip(_OPENING).rstrip(_CLOSING)
    return (piece.rstrip(".,;:?") if bare[-1:].isdigit() else bare) or piece


def _is_respelt(pair: Comparison, *spans: Span) -> bool:
    """Whether one value is written in two ways. Other digits, as in 007 and 7, may be two ids."""
    one, other = (text.written(span) for text, span in zip(pair.sentences, spans, strict=True))
    digits = {"".join(filter(str.isdigit, value)) for value in (one, other)} - {""}
    return one != other and len(digits) < 2


def _is_ordinary(piece: str) -> bool:
    return bool(_WORD.fullmatch(piece)) and not _MIXED_CASE.search(piece)


def _case_differs(pair: Comparison) -> bool:
    """Whether a word's case differs, as in Mb and MB, other than by starting a sentence."""
    if any(map(_is_a_headline, pair.sentences)):
        return False
    one, other = map(_spellings, pair.sentences)
    endings = [_endings(sentence) for sentence in pair.sentences]
    return any(one[word] != other[word] for word in one.keys() & other.keys() - {"i"}) or any(
        endings[0][word] != endings[1][word] for word in endings[0].keys() & endings[1].keys()
    )


def _endings(sentence: Sentence) -> dict[str, str]:
    """Map each word to its spelling after the first letter, where case always counts."""
    return {word: sentence.written(Span(at, at + 1))[1:] for at, word in enumerate(sentence.plain)}


def _is_a_headline(sentence: Sentence) -> bool:
    """Whether every word has a capital, which then says nothing about any of them."""
    words = [word for word in sentence.words if word.is_content and word.plain.isalpha()]
    return len(words) >= _HEADLINE_WORDS and all(word.is_capital for word in words)


def _spellings(sentence: Sentence) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    for at, word in enumerate(sentence.plain):
        written = sentence.written(Span(at, at + 1))
        if not _starts_a_sentence(sentence, at):
            spellings.setdefault(word, set()).add(written)
    return spellings


def _names_differ(pair: Comparison) -> bool:
    """Whether one text has a name that the other lacks."""
    return any(
        sentence.words[at].is_capital and not _starts_a_sentence(sentence, at)
        for side, sentence in enumerate(pair.sentences)
        for at in pair.novel(side, Span(0, len(sentence)))
    )


def _starts_a_sentence(sentence: Sentence, at: int) -> bool:
    return sentence.at(at - 1) in _SENTENCE_STARTS_AFTER


def _indentation_differs(pair: Comparison) -> bool:
    """Whether the indentation differs, which carries meaning in code."""
    one, other = ([indentation(line) for line in s.text.splitlines()] for s in pair.sentences)
    return any(one + other) and one != other


def _template_slots_differ(pair: Comparison) -> bool:
    """Whether the texts share a long start and end, and have different words between."""
    one, other = (sentence.plain for sentence in pair.sentences)
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    between = [
        {sentence.stems[at] for at in sentence.content(Span(start, len(sentence) - end))}
        for sentence in pair.sentences
    ]
    return start + end >= _TEMPLATE_WORDS and between[0] != between[1]


def _shared_start(one: list[str], other: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _details_differ(pair: Comparison) -> bool:
    """Whether one text only adds words to the other, so that they can't be a rewording."""
    one, other = (_new_words(pair, side) - _FRAMING for side in (0, 1))
    qualifiers = [_QUALIFIERS.intersection(sentence.plain) for sentence in pair.sentences]
    return bool(one) != bool(other) or (not one and bool(qualifiers[0]) != bool(qualifiers[1]))


def _one_word_differs(pair: Comparison) -> bool:
    """Whether one word is replaced. A model can take "staging" and "production" for synonyms."""
    return len(_new_words(pair, 0)) == len(_new_words(pair, 1)) == 1


def _new_words(pair: Comparison, side: int) -> set[str]:
    sentence, partners = pair.sentences[side], pair.alignment.partners[side]
    novel = (at for at in pair.novel(side, Span(0, len(sentence))) if partners[at] is None)
    return {sentence.plain[at] for at in novel}


def _tenses_differ(pair: Comparison) -> bool:
    """Whether the content words are the same, and the auxiliaries put them at another time."""
    one, other = (
        {tense for tense, words in _TENSES.items() if words & set(sentence.plain)}
        for sentence in pair.sentences
    )
    is_only_change = (_new_words(pair, 0) | _new_words(pair, 1)) <= _FRAMING
    return is_only_change and one != other and bool((one and other) or "future" in one | other)


def _directions_differ(pair: Comparison) -> bool:
    """Whether what follows "from" in one text follows "to" in the other."""
    (source, target), (other_source, other_target) = (
        [_objects_of(sentence, words) for words in (("from",), ("to", "into"))]
        for sentence in pair.sentences
    )
    return bool((source - target) & (other_target - other_source)) or bool(
        (target - source) & (other_source - other_target)
    )


def _prepositions_differ(pair: Comparison) -> bool:
    """Whether the word before a shared value differs, as in "by $5" and "to $5"."""
    one, other = pair.sentences
    before = (
        {one.at(m.one.span.start - 1), other.at(m.other.span.start - 1)} for m in pair.matches
    )
    return any(len(words) == 2 and words <= _PREPOSITIONS and words - _OF_PLACE for words in before)


def _objects_of(sentence: Sentence, prepositions: tuple[str, ...]) -> set[str]:
    starts = (at for at, word in enumerate(sentence.plain) if word in prepositions)
    spans = (Span(at, min(len(sentence), at + 4)) for at in starts)
    return {sentence.stems[at] for span in spans for at in sentence.content(span)[:1]}


def _closed_classes(pair: Comparison) -> Iterator[str]:
    """Yield the classes of which each text has a group of words that the other lacks."""
    one, other = (set(sentence.plain) for sentence in pair.sentences)
    for name, listed in _CLOSED_CLASSES.items():
        groups = [set(group.split()) for group in listed.split("|")]
        first, second = (
            {n for n, group in enumerate(groups) if group & words} for words in (one, other)
        )
        if first - second and second - first:
            yield name


_RULES: dict[str, Callable[[Comparison], bool]] = {
    "figures, identifiers or symbols": _literals_differ,
    "letter case": _case_differs,
    "names": _names_differ,
    "indentation": _indentation_differs,
    "the words within a shared template": _template_slots_differ,
    "a detail that only one has": _details_differ,
    "tense": _tenses_differ,
    "direction": _directions_differ,
    "the word before a value": _prepositions_differ,
    "negation": lambda pair: any(conflicts.negations(pair, of_shared_words=True)),
    "words that are opposites": lambda pair: any(conflicts.opposites(pair)),
    "who does what to whom": lambda pair: any(conflicts.swapped_roles(pair, True)),
    "just one word": _one_word_differs,
}
