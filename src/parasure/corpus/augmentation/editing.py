"""A paraphrase pair as the edits see it, and what they make of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from parasure.text.quantities.matching import Match, match_quantities
from parasure.text.words import Sentence, Span

PRECISE, IMPRECISE, RELEVANT, CONTRADICTION = "precise", "imprecise", "relevant", "contradiction"


class EditedPair(NamedTuple):
    rule: str
    label: str
    first: str
    second: str
    donor: str = ""  # the id of a second pair that gave it words


@dataclass(frozen=True)
class EditablePair:
    """Two normalised sentences that agree. They may be one sentence twice."""

    pair_id: str
    label: str  # precise or imprecise
    one: Sentence
    other: Sentence

    @cached_property
    def matches(self) -> list[Match]:
        return match_quantities(self.one, self.other)


def replaced(sentence: Sentence, *changes: tuple[Span, str]) -> str:
    """The spans must not overlap."""
    text = sentence.text
    for span, new in sorted(changes, reverse=True):
        start, stop = sentence.characters(span)
        text = text[:start] + (capitalised(new) if span.start == 0 else new) + text[stop:]
    return text


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def opened_with(opening: str, text: str) -> str:
    first = Sentence(text.partition(" ")[0])
    is_common = len(first) and not first.words[0].is_content and first.at(0) not in _CAPITALS
    return f"{capitalised(opening)}, {text[0].lower() + text[1:] if is_common else text}"


def ended_with(text: str, ending: str) -> str:
    """`ending` starts with its own space or comma."""
    return f"{text.removesuffix('.')}{ending}."


def is_plain(sentence: Sentence) -> bool:
    """Whether it is one statement without a quotation, so that words can go at either end."""
    text = sentence.text
    return text.endswith(".") and '"' not in text and text[0].isupper()


_CAPITALS = ("i", "mr", "mrs", "ms", "dr")
