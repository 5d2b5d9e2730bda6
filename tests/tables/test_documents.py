"""Reading text, Markdown, HTML, Word and PDF into the same sentences."""

import pytest

from parasure.common.errors import DataError
from parasure.tables.documents.reading import read_document
from parasure.tables.locations import Location
from parasure.tables.records import LONGEST_TEXT
from parasure.text.sentences import segments
from support.documents import HTML, MARKDOWN, write_pdf, write_word

EXPECTED = [(segment.standalone, segment.headings) for segment in segments(MARKDOWN)]


def read(path, encoding=None):
    return read_document(Location.at(path), encoding)


def sentences(document):
    return [(segment.standalone, segment.headings) for segment in segments(document.text)]


def place_of(document, words):
    return document.unit, document.number_at(document.text.index(words))


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.md", MARKDOWN.encode(), 12),
        ("a.txt", MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig"), 12),
        ("a.md", MARKDOWN.encode("utf-16"), 12),
        ("a.html", HTML.encode(), 26),
        ("saved page", HTML.replace("utf-8", "windows-1252").encode("cp1252"), 26),
    ],
    ids=["plain", "windows", "utf-16", "html", "old html"],
)
def test_a_file_as_it_was_saved_has_the_same_sentences(tmp_path, name, content, line):
    (tmp_path / name).write_bytes(content)
    document = read(tmp_path / name)
    assert sentences(document) == EXPECTED
    assert place_of(document, "You may not") == ("line", line)


def test_a_word_document_has_the_same_sentences(tmp_path):
    write_word(tmp_path / "a.docx")
    document = read(tmp_path / "a.docx")
    assert sentences(document) == EXPECTED
    assert place_of(document, "Rates") == ("paragraph", 3)


@pytest.mark.parametrize("height", ["29cm", "11cm", "10cm"])
def test_a_printed_page_has_the_same_sentences_wherever_its_pages_end(browser, tmp_path, height):
    with browser.new_page() as page:
        page.set_content(HTML)
        margin = {"top": "1.5cm", "bottom": "1.5cm"}
        page.pdf(path=tmp_path / "a.pdf", width="12cm", height=height, margin=margin)
    assert sentences(read(tmp_path / "a.pdf")) == EXPECTED


def test_a_place_in_a_pdf_is_its_page(tmp_path):
    write_pdf(tmp_path / "a.pdf", "Dogs are welcome.", "Cats are not.")
    assert place_of(read(tmp_path / "a.pdf"), "Cats") == ("page", 2)


@pytest.mark.parametrize(
    ("pages", "fault"), [([None], "has no text"), (["Dogs.", None], "has only a picture on page 2")]
)
def test_a_scan_is_refused(tmp_path, pages, fault):
    write_pdf(tmp_path / "a.pdf", *pages)
    with pytest.raises(DataError, match=f"a.pdf {fault}, so it may be a scan.*OCR"):
        read(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF-1.7\n1 0 obj", "readable PDF"),
        ("a.docx", b"PK\x03\x04 and no more", "valid Word document"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "old or password-protected"),
        ("a.rtf", b"{\\rtf1}", "an RTF file"),
        ("a.md", MARKDOWN.encode("cp1252"), "--encoding"),
        ("a.md", b"Go on.\n" * (LONGEST_TEXT // 7 + 1), "limit for a document, 1,000,000"),
    ],
    ids=["pdf", "docx", "doc", "rtf", "encoding", "length"],
)
def test_a_file_that_cannot_be_read_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read(tmp_path / name)
