"""Reading HTML, and Word documents by way of HTML."""

import re
import zipfile
from collections.abc import Iterator

import lxml.html
import mammoth
from bs4 import UnicodeDammit
from lxml import etree
from markdownify import markdownify

from parasure.common.errors import DataError
from parasure.tables.compression import unpacked
from parasure.tables.documents.document import Part
from parasure.tables.locations import Location
from parasure.tables.records import MOST_UNPACKED_BYTES, check_unpacked_size, parsing

_UNSEEN = ("head", "script", "style", "template", "svg", "img", etree.Comment)
_INLINE = ["a", "b", "strong", "i", "em", "code", "kbd", "samp"]
_LAYOUT = "//table[.//table or .//h1 or .//h2 or .//h3 or not(.//tr[count(*) > 1])]"
_TABLE_PARTS = "./thead | ./tbody | ./tr | ./*/tr | ./tr/* | ./*/tr/*"
# A line's number is carried through the conversion between two of Unicode's noncharacters.
_NUMBER = re.compile("\ufdd0(\\d+)\ufdd1")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0\ufdd1\ufffe\uffff]")


def html_parts(location: Location, encoding: str | None) -> Iterator[Part]:
    """Yield the visible text of an HTML file as Markdown, with its lines in the file."""
    with unpacked(location) as (file, _):
        content = file.read(MOST_UNPACKED_BYTES + 1)
    if len(content) > MOST_UNPACKED_BYTES:
        raise DataError(f"{location} is over the limit of {MOST_UNPACKED_BYTES // 10**6} MB.")
    with parsing(location, "valid HTML", "Save it again, or as text."):
        given = [encoding] if encoding else []
        decoded = UnicodeDammit(content, given, is_html=True, user_encodings=["utf-8", "cp1252"])
        return _as_markdown(decoded.unicode_markup or "")


def word_parts(location: Location) -> Iterator[Part]:
    """Yield the text of a .docx file as Markdown, by paragraph, with tracked changes accepted."""
    remedy = "Save it again as a .docx file, or as PDF."
    with location.open() as file, parsing(location, "a valid Word document", remedy):
        members = zipfile.ZipFile(file).infolist()
        sizes = (sum(m.compress_size for m in members), sum(m.file_size for m in members))
        check_unpacked_size(location, *sizes)
        titles = "p[style-name='Title'] => h1:fresh"
        html = mammoth.convert_to_html(file, style_map=titles, convert_image=lambda _: []).value
        html = re.sub(r'<a href="#(foot|end)note-[^>]*>[^<]*</a>', "", html)  # their numbers
        return _as_markdown(
            re.sub(r"(</(p|h\d)>|(?<![lp]>)</li>|(?=<[ou]l>)(?<!>))", "\\g<0>\n", html)
        )


def _as_markdown(html: str) -> Iterator[Part]:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.html.document_fromstring(_CONTROLS.sub(" ", html).encode() + b"<p>", parser)
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    for table in root.xpath(_LAYOUT):  # such a table only places its cells on the page
        for element in (*table.xpath(_TABLE_PARTS), table):
            element.tag = "div"
    for element in root.iter(etree.Element):
        if text := _CONTROLS.sub(" ", element.text or "").lstrip():
            space = (
                element.text[: -len(text)] if element.tag == "pre" else " " * (text != element.text)
            )
            element.text = f"{space}\ufdd0{element.sourceline or 1}\ufdd1{text}"
    markdown = markdownify(
        lxml.html.tostring(root, encoding="unicode"),
        heading_style="atx",
        bullets="-",
        strip=_INLINE,
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        wrap=True,
        wrap_width=None,
    )
    before, *parts = _NUMBER.split(markdown)
    return zip([1, *map(int, parts[::2])], [before, *parts[1::2]], strict=True)
