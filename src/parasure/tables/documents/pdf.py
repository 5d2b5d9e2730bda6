"""Reading a PDF's text, and working out its headings, paragraphs and tables from its layout."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low
from typing import Any

import pdfplumber

from parasure.common.errors import DataError
from parasure.tables.documents.document import Document, Part
from parasure.tables.locations import Location
from parasure.tables.records import parsing

logging.getLogger("pdfminer").addHandler(logging.NullHandler())  # it logs each oddity of a font

_MARGIN = 0.08  # the share of a page's height in which a running header or footer can stand
_PAGE_NUMBER = re.compile(r"(?i)\W*(page )?0( (of|/) 0)?\W*")  # once its digits are 0
_LARGER = 1.1  # than the body's type, for a heading
_PARAGRAPH_GAP = 1.25  # times the usual distance between lines
_LONGEST_HEADING = 120  # characters
_SYMBOL_BULLET = re.compile("^[\uf000-\uf8ff]\\s*")  # as Word's fonts encode one


@dataclass(frozen=True)
class _Line:
    """A line of a page, or a whole table as Markdown."""

    page: int
    text: str
    top: float = 0
    size: float = 0  # of its type, and 0 for a table
    is_bold: bool = False
    is_in_margin: bool = False

    @property
    def pattern(self) -> str:
        return re.sub(r"\d+", "0", self.text)


def pdf_parts(location: Location, longest: int) -> Iterator[Part]:
    """Yield the text of a PDF as Markdown, by page, without running headers and footers."""
    lines: list[_Line] = []
    remedy = "Save it again, without a password."
    with location.open() as file, parsing(location, "a readable PDF", remedy):
        Document.of(str(location), "page", _read_pages(location, file, lines), longest)
    body = list(_with_tables_joined(_without_margins(lines)))
    if not body:
        raise _scan(location, "has no text")
    sizes = Counter[float]()
    for line in body:
        sizes[line.size] += len(line.text) * bool(line.size)
    usual_size = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size > _LARGER * usual_size), reverse=True)
    steps = [b.top - a.top for a, b in pairwise(body) if 0 < b.top - a.top < 2.5 * usual_size]
    usual_step = median_low(
        [b.top - a.top for a, b in pairwise(body) if _runs_on(a, b)] or steps or [0]
    )
    everything = " ".join(line.text for line in body)
    is_new = True
    for line, after in pairwise([*body, _Line(0, "")]):
        step = after.top - line.top if after.page == line.page else -1
        goes_on = bool(line.size) and (line.size, line.is_bold) == (after.size, after.is_bold)
        # A new column or page goes on with the paragraph if its sentence is unfinished.
        widest_step = _PARAGRAPH_GAP * usual_step * max(1, line.size / (usual_size or 1))
        goes_on &= step <= widest_step if step > 0 else line.text[-1:] not in ".!?:"
        text, end = line.text, "\n" if goes_on else "\n\n"
        if line.size in larger or (line.is_bold and is_new and not goes_on and text[-1] != "."):
            level = min(5, larger.index(line.size) + 1) if line.size in larger else 6
            is_short = len(text) <= _LONGEST_HEADING
            text, end = f"{'#' * level} " * (is_new and is_short) + text, " " if goes_on else end
        elif goes_on and (broken := re.search(r"\w+-$", text[-40:])) and after.text[0].islower():
            is_compound = broken[0] + after.text.split()[0].rstrip(".,;:") in everything
            text, end = text if is_compound else text[:-1], ""
        yield line.page, text + end
        is_new = not goes_on


def _runs_on(line: _Line, after: _Line) -> bool:
    return after.page == line.page and after.top > line.top and after.text[0].islower()


def _read_pages(location: Location, file: Any, lines: list[_Line]) -> Iterator[Part]:
    """Add each page's lines to `lines`, and yield their text so that its length can be checked."""
    for page in pdfplumber.open(file).pages:
        on_page = list(_page_lines(page))
        area = sum(image["width"] * image["height"] for image in page.images)
        if not on_page and area > page.width * page.height / 2 and page.page_number > 1:
            raise _scan(location, f"has only a picture on page {page.page_number}")
        lines += on_page
        page.close()
        yield from ((line.page, line.text) for line in on_page)


def _page_lines(page: Any) -> Iterator[_Line]:
    """Yield the lines in the order in which the file draws them, which follows any columns."""
    tables = [table for table in page.find_tables() if len(table.columns) > 1]
    done = set()
    for line in page.extract_text_lines(use_text_flow=True, x_tolerance_ratio=0.15):
        x, y = (line["x0"] + line["x1"]) / 2, (line["top"] + line["bottom"]) / 2
        inside = (t for t in tables if t.bbox[0] <= x <= t.bbox[2] and t.bbox[1] <= y <= t.bbox[3])
        if (table := next(inside, None)) is None:
            size = median_low(round(char["size"], 1) for char in line["chars"])
            is_bold = all("bold" in char["fontname"].lower() for char in line["chars"])
            is_in_margin = not _MARGIN < y / page.height < 1 - _MARGIN
            bullet = "• " * any(_is_bullet_of(line, size, s) for s in (*page.curves, *page.rects))
            text = bullet + _SYMBOL_BULLET.sub("• ", line["text"])
            yield _Line(page.page_number, text, line["top"], size, is_bold, is_in_margin)
        elif table.bbox not in done:
            done.add(table.bbox)
            yield _Line(page.page_number, _as_markdown(table.extract()))


def _is_bullet_of(line: dict[str, Any], size: float, shape: dict[str, Any]) -> bool:
    """Whether a shape is a dot just before a line, which is how browsers print a bullet."""
    is_dot = size / 6 < min(shape["width"], shape["height"]) <= shape["width"] < size / 2
    is_beside = line["top"] <= shape["top"] <= shape["bottom"] <= line["bottom"]
    return bool(is_dot and is_beside and 0 < line["x0"] - shape["x1"] < 2 * size)


def _as_markdown(table: list[list[str | None]]) -> str:
    cells = [[" ".join((cell or "").replace("|", "\\|").split()) for cell in row] for row in table]
    rows = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _with_tables_joined(lines: list[_Line]) -> Iterator[_Line]:
    """Give a table that goes on from the page before the header that it has there."""
    header: list[str] = []
    page = 0
    for line in lines:
        rows = [] if line.size else line.text.split("\n")
        if rows and line.page > page and rows[1:2] == header[1:] and rows[0] != header[0]:
            rows = [*header, rows[0], *rows[2:]]
        header, page = rows[:2], line.page
        yield replace(line, text="\n".join(rows)) if rows else line


def _without_margins(lines: list[_Line]) -> list[_Line]:
    """Drop page numbers, and what stands in the top or bottom margin of most pages."""
    pages = len({line.page for line in lines})
    counts = Counter(text for _, text in {(n.page, n.pattern) for n in lines if n.is_in_margin})
    running = {text for text, count in counts.items() if count >= max(2, pages / 2)}
    running |= set(filter(_PAGE_NUMBER.fullmatch, counts))
    return [line for line in lines if not (line.is_in_margin and line.pattern in running)]


def _scan(location: Location, fault: str) -> DataError:
    return DataError(
        f"{location} {fault}, so it may be a scan. Add text to it with an OCR program, such as "
        "OCRmyPDF, or give the document that it was made from."
    )
