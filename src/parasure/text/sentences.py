"""Splitting a long text into sentences, each with its place and its context.

A bundle's calibration for passages rests on these results. See `PASSAGES_VERSION`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sentencex import get_sentence_boundaries

from parasure.text.blocks import Block, Kind, blocks
from parasure.text.normalise import normalise
from parasure.text.words import is_negation

# Raise it when a change here or in `parasure.scoring.passages` can change a passage's logits.
PASSAGES_VERSION = 2

_FEWEST_SENTENCES = 3  # of a passage, each with at least as many words
_POSSIBLE_END = re.compile(r"[.!?\u2026\u3002](?![0-9a-z])|[\r\n]")
_SAME_LENGTH = str.maketrans("\u2018\u2019\u201c\u201d\u00a0\t", "''\"\"  ")
_EMPHASIS = re.compile(r"(\*\*|`)([^\s*`](?:[^*`]*[^\s*`])?)\1")
_BREAKS = ("; ", ": ", ", ", " ")  # where an overlong sentence is best cut
_STEPS = re.compile(
    r"(?i)^to\b|\b(steps?|in (this )?order|how to|procedure|method|instructions|directions"
    r"|install\w*|set(ting )?up)\b"
)
_LONGEST_TITLE = 5  # words, past which a heading or a lead-in may state something itself
_POLITE = re.compile(
    r"(?i)(sure( thing)?|certainly|of course|(great|good) question|(hi|hello|dear)( \w+){0,2}"
    r"|(many )?thank(s| you)( for \w+( out| us)?)?|(i )?hope (this|that) helps|happy to help"
    r"|(kind|best) (regards|wishes)|let me know if you (have|need) (any|more)[ \w]{0,30})[.!,]?"
)


@dataclass(frozen=True)
class Segment:
    """What is judged as one: a sentence, a heading, a table's row or a line of code."""

    start: int  # in code points of the whole text
    end: int
    text: str  # normalised, and without markup
    kind: Kind  # of its block
    block: int
    headings: tuple[str, ...] = ()  # those above it, the outermost first
    lead_in: str = ""  # the words that introduce its list, such as "You may not:"
    steps: int | None = None  # identifies the list, if it is one of steps, whose order matters

    @property
    def standalone(self) -> str:
        """The text, after its lead-in if it is no sentence by itself."""
        is_whole = self.text[0].isupper() and self.text.endswith((".", "!", "?"))
        return self.text if is_whole or not self.lead_in else f"{self.lead_in} {self.text}"

    @property
    def is_title(self) -> bool:
        """Whether it only introduces other segments or is polite, and so states nothing."""
        words = self.text.lower().split()
        introduces = self.kind == "heading" or (self.text.endswith(":") and self.kind != "code")
        is_plain = len(words) <= _LONGEST_TITLE and not any(map(is_negation, words))
        return (introduces and is_plain) or bool(_POLITE.fullmatch(self.text))


def is_passage(text: str) -> bool:
    """Return whether a text has three sentences or more, not counting very short ones."""
    if len(_POSSIBLE_END.findall(text.strip()[:-1])) < _FEWEST_SENTENCES - 1:
        return False
    sizes = (len(segment.text.split()) for segment in segments(text))
    return sum(size >= _FEWEST_SENTENCES for size in sizes) >= _FEWEST_SENTENCES


def segments(text: str, longest: int = 500) -> list[Segment]:
    """Split a plain or Markdown text into segments of at most `longest` characters.

    Example:
        >>> [(s.text, s.headings) for s in segments("# Fees\\nPay in May. VAT is\\nextra.")]
        [('Fees', ()), ('Pay in May.', ('Fees',)), ('VAT is extra.', ('Fees',))]
    """
    result: list[Segment] = []
    open_headings: list[tuple[int, str]] = []
    lead_ins: list[tuple[int, str]] = []  # with the depth of their blocks
    for number, block in enumerate(blocks(text)):
        if block.kind == "heading":
            open_headings = [entry for entry in open_headings if entry[0] < block.level]
        depth = block.level if block.kind == "item" else 0
        lead_ins = [entry for entry in lead_ins if entry[0] < depth]
        headings = tuple(heading for _, heading in open_headings)
        lead_in = lead_ins[-1][1] if lead_ins else ""
        has_steps = _STEPS.search(lead_in or "".join(headings[-1:]))
        context = headings, lead_in, block.numbered_list if has_steps else None
        parts = [
            Segment(start, end, plain, block.kind, number, *context)
            for start, end, written in _parts(block, longest)
            if (plain := _plain(written, block.kind))
        ]
        result += parts
        if parts and block.kind == "heading":
            open_headings.append((block.level, parts[0].text.rstrip(":")))
        elif parts and parts[-1].text.endswith(":"):
            lead_ins.append((depth, parts[-1].text))
    return result


def _parts(block: Block, longest: int) -> Iterator[tuple[int, int, str]]:
    """Yield the offsets and the text of a block's sentences."""
    text = block.text
    spans = [(0, len(text))]
    if block.kind in ("paragraph", "item"):
        bounds = get_sentence_boundaries("en", text.translate(_SAME_LENGTH))
        spans = [(bound["start_index"], bound["end_index"]) for bound in bounds]
    for span in spans:
        for start, end in _shortened(text, *span, longest):
            part = text[start:end]
            start, end = end - len(part.lstrip()), start + len(part.rstrip())
            if block.kind == "row":
                yield block.start, block.end, part
            else:
                yield block.start + start, block.start + end, part


def _shortened(text: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    """Cut a span into parts of at most `longest` characters, at punctuation if there is any."""
    while end - start > longest:
        latest = min(start + longest, end - longest // 4)
        places = (text.rfind(mark, start + longest // 4, latest) + 1 for mark in _BREAKS)
        cut = next(filter(None, places), latest)
        yield start, cut
        start = cut
    yield start, end


def _plain(text: str, kind: Kind) -> str:
    if kind == "code":
        return " ".join(text.split())
    return normalise(_EMPHASIS.sub(r"\2", text))
