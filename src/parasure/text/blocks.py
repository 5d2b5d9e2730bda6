"""The headings, paragraphs, list items, table rows and code of a plain or Markdown text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from parasure.text.words import FUNCTION_WORDS, is_negation

Kind = Literal["heading", "paragraph", "item", "row", "code"]

# Indented code, HTML and link definitions are left as prose, because plain text indents paragraphs.
_MARKDOWN = MarkdownIt("zero").enable(
    ["blockquote", "fence", "heading", "hr", "lheading", "list", "table"]
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_BULLET = re.compile(r"(?:[•◦▪‣●]|\(?(?:[a-z]|[ivx]{2,4})\)|\(\d{1,2}\))\s+")
_CLAUSE_NUMBER = re.compile(r"""(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}\.)\s+(?=["“(*]*[A-Z])""")
_PLAIN_HEADING_LEVEL = 7  # below all of Markdown's
_NARROWEST_WRAP = 40


@dataclass(frozen=True)
class Block:
    """A run of lines that belong together. The offsets leave out its bullet or number."""

    kind: Kind
    start: int
    end: int
    text: str  # as long as `end - start`, with spaces for markup, except in a row
    level: int = 0  # of a heading from 1, or the depth of a list item
    numbered_list: int | None = None  # the first line of the one that it is in


def blocks(text: str) -> list[Block]:
    """Divide a text into blocks, in order. Every line that has a letter or digit is in one."""
    parsed = list(_Parser(text).blocks())
    # A single block that starts with a number may start with a quantity, as in "2.5 GB is enough".
    is_numbered = sum(bool(_CLAUSE_NUMBER.match(block.text)) for block in parsed) > 1
    plain = [_without_label(block, is_numbered) for block in parsed]
    return [
        replace(block, kind="heading", level=_PLAIN_HEADING_LEVEL)
        if after and _looks_like_a_heading(block, after)
        else block
        for block, after in pairwise([*plain, None])
        if block
    ]


class _Parser:
    """Finds the place in the text of each block that markdown-it reports by its lines."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = _LINE.findall(text)
        self._starts = list(accumulate(map(len, self._lines), initial=0))

    def blocks(self) -> Iterator[Block]:
        tokens = _MARKDOWN.parse(self._text)
        lists: list[int | None] = []
        header: list[str] = []
        done = 0  # lines
        for at, token in enumerate(tokens):
            first, stop = token.map or (0, 0)
            if token.type.endswith("list_open"):
                lists.append(first if token.tag == "ol" else None)
            elif token.type.endswith("list_close"):
                lists.pop()
            if token.type not in ("heading_open", "paragraph_open", "fence", "tr_open"):
                continue
            yield from self._whole_lines("paragraph", done, first)  # nested too deep to parse
            done = stop
            if token.type == "fence":
                yield from self._whole_lines("code", first + 1, stop)
            elif token.type == "heading_open":
                lines = self._content_spans(tokens[at + 1])
                yield replace(self._joined("heading", lines), level=int(token.tag[1]))
            elif token.type == "paragraph_open":
                for lines in self._unwrapped(self._content_spans(tokens[at + 1])):
                    block = self._joined("item" if lists else "paragraph", lines)
                    yield replace(block, level=len(lists), numbered_list=(lists or [None])[-1])
            else:
                cells = list(_cells(tokens, at))
                is_header = tokens[at - 1].type == "thead_open"
                header = cells if is_header else header
                if not is_header or tokens[at + 3 * len(cells) + 3].type != "tbody_open":
                    yield from self._row(first, [] if is_header else header, cells)
        yield from self._whole_lines("paragraph", done, len(self._lines))

    def _whole_lines(self, kind: Kind, first: int, stop: int) -> Iterator[Block]:
        for number in range(first, min(stop, len(self._lines))):
            if any(map(str.isalnum, line := self._lines[number])):
                yield self._joined(kind, [self._span(number, line)])

    def _row(self, line: int, header: list[str], cells: list[str]) -> Iterator[Block]:
        """Write a table's row so that it can be read alone, with each cell after its heading."""
        for block in self._whole_lines("row", line, line + 1):
            if sum(map(str.isalnum, block.text)) > sum(map(str.isalnum, "".join(cells))):
                yield block  # it has more cells than the header, and the parser dropped some
            else:
                named = zip(header or [""] * len(cells), cells, strict=True)
                parts = (f"{name}: {cell}" if name else cell for name, cell in named if cell)
                yield replace(block, text="; ".join(parts))

    def _content_spans(self, inline: Token) -> list[tuple[int, int]]:
        assert inline.map
        # The parser strips blank-looking lines, such as a form feed, from the content.
        numbers = range(*inline.map)
        content = inline.content.split("\n")
        if len(content) != len(numbers):
            content = [self._lines[number] for number in numbers]
        return list(map(self._span, numbers, content))

    def _span(self, number: int, content: str) -> tuple[int, int]:
        content = content.strip().replace("\ufffd", "\0")
        line = self._lines[number].replace("\ufffd", "\0")  # as the parser writes a null
        start = self._starts[number] + max(0, line.rfind(content))
        return start, start + len(content)

    def _unwrapped(self, lines: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
        """Split a paragraph's lines where a break was meant, and not made by wrapping."""
        width = max(_NARROWEST_WRAP, *(end - start for start, end in lines))
        run = lines[:1]
        for (start, end), line in pairwise(lines):
            text = self._text[slice(*line)]
            would_have_fitted = end - start + len(text.partition(" ")[0]) < 0.8 * width
            is_mid_phrase = self._text[start:end].rpartition(" ")[2].lower() in FUNCTION_WORDS
            starts_anew = would_have_fitted and not (is_mid_phrase or text[:1].islower())
            follows_a_stop = self._text[start:end].endswith((".", ":", ";", " and", " or"))
            is_labelled = follows_a_stop and (_BULLET.match(text) or _CLAUSE_NUMBER.match(text))
            if is_labelled or text[:1] in "•◦▪‣●" or starts_anew:
                yield run
                run = []
            run.append(line)
        yield run

    def _joined(self, kind: Kind, lines: Sequence[tuple[int, int]]) -> Block:
        gaps = [" " * (start - end) for (_, end), (start, _) in pairwise(lines)]
        parts = (
            self._text[slice(*line)] + gap for line, gap in zip(lines, [*gaps, ""], strict=True)
        )
        return Block(kind, lines[0][0], lines[-1][1], "".join(parts))


def _cells(tokens: list[Token], row: int) -> Iterator[str]:
    while tokens[row + 1].type != "tr_close":
        row += 3
        yield tokens[row - 1].content


def _without_label(block: Block, is_numbered: bool) -> Block:
    """Drop a bullet or a clause's number, so that renumbering changes nothing."""
    if block.kind in ("row", "code"):
        return block
    if bullet := _BULLET.match(block.text):
        block = replace(block, kind="item", level=block.level + 1)
    number = (is_numbered or block.kind == "heading") and _CLAUSE_NUMBER.match(block.text)
    size = label.end() if (label := bullet or number) else 0
    return replace(block, start=block.start + size, text=block.text[size:])


def _looks_like_a_heading(block: Block, after: Block) -> bool:
    """Whether a paragraph is a title without markup, above prose or a list."""
    words = block.text.strip("*_: ").split()
    if block.kind != "paragraph" or not 0 < len(words) <= 8 or words[-1][-1] in ".!?,;":
        return False
    is_open = words[-1].lower() in FUNCTION_WORDS or is_negation(words[-1].lower())
    if is_open and block.text.endswith(":") and after.kind == "item":
        return False  # the items complete it, as they do "You may not:"
    if block.text.startswith("**") and block.text.endswith(("**", "**:")):
        return True
    is_title_case = not any(word.islower() and word not in FUNCTION_WORDS for word in words)
    is_above_text = after.kind != "paragraph" or after.text.rstrip().endswith((".", ":", "?", "!"))
    is_a_statement = ":" in "".join(words) or any(map(str.isdigit, "".join(words[:-1])))
    return is_above_text and not is_a_statement and (is_title_case or len(words) <= 3)
