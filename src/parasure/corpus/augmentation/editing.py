"""The pairs that edits take and return, and helpers that change a sentence's text."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from parasure.text.quantities.matching import Match, match_quantities
from parasure.text.words import Sentence, Span

_ALWAYS_CAPITALISED = ("i", "mr", "mrs", "ms", "dr")


class EditedPair(NamedTuple):
    """A new training pair, with its label and the name of the rule that gives that label."""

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
        """Return the quantities of the two sentences, paired up."""
        return match_quantities(self.one, self.other)


def replaced(sentence: Sentence, *changes: tuple[Span, str]) -> str:
    """Return the sentence with new text in each span. The spans must not overlap."""
    text = sentence.text
    for span, new in sorted(changes, reverse=True):
        start, stop = sentence.characters(span)
        text = text[:start] + (_capitalised(new) if span.start == 0 else new) + text[stop:]
    return text


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def opened_with(opening: str, text: str) -> str:
    """Put a phrase and a comma before a sentence, and lower its capital unless it is a name."""
    first = Sentence(text.partition(" ")[0])
    if len(first) and not first.words[0].is_content and first.at(0) not in _ALWAYS_CAPITALISED:
        text = text[0].lower() + text[1:]
    return f"{_capitalised(opening)}, {text}"


def ended_with(text: str, ending: str) -> str:
    """Put `ending`, which starts with its own space or comma, before the final full stop."""
    return f"{text.removesuffix('.')}{ending}."


def is_plain(sentence: Sentence) -> bool:
    """Return whether it is a statement without a quotation, so words can go at either end."""
    text = sentence.text
    return text.endswith(".") and '"' not in text and text[0].isupper()
