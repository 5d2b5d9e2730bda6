"""Opening a document in whatever format it has."""

from collections.abc import Iterator

from parasure.common.errors import DataError
from parasure.tables.documents.document import Document, Part, Unit
from parasure.tables.formats import extension_of
from parasure.tables.locations import Location
from parasure.tables.readers.text_files import TextFile, spelt_out
from parasure.tables.records import LONGEST_TEXT

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"{\\rtf": "an RTF file",
}
_HTML_STARTS = ("<!doctype html", "<html")


def read_document(
    location: Location, encoding: str | None = None, longest: int = LONGEST_TEXT
) -> Document:
    """Read a text, Markdown, HTML, Word or PDF file of at most `longest` characters.

    Raises:
        DataError: The file is damaged, too long, in another format, or a scan without text.
    """
    with location.open() as file:
        start = file.read(64)
    for signature, kind in _REFUSED.items():
        if start.startswith(signature):
            raise DataError(f"{location} is {kind}. Save it as a plain .docx file, or as PDF.")
    unit: Unit = "line"
    extension = extension_of(location.name)
    is_html = start.decode("utf-8-sig", "ignore").lstrip().lower().startswith(_HTML_STARTS)
    # The libraries for these formats are slow to import.
    if b"%PDF-" in start or extension == ".pdf":
        from parasure.tables.documents.pdf import pdf_parts

        unit, parts = "page", pdf_parts(location, longest)
    elif start.startswith(b"PK\x03\x04") or extension == ".docx":
        from parasure.tables.documents.markup import word_parts

        unit, parts = "paragraph", word_parts(location)
    elif is_html or extension in (".html", ".htm"):
        from parasure.tables.documents.markup import html_parts

        parts = html_parts(location, encoding)
    else:
        parts = _lines(location, encoding)
    return Document.of(spelt_out(str(location)), unit, parts, longest)


def _lines(location: Location, encoding: str | None) -> Iterator[Part]:
    file = TextFile.of(location, encoding)
    if "\0" in file.start():
        raise DataError(f"{location} is not text. Give a text, Markdown, HTML, Word or PDF file.")
    return enumerate(map(spelt_out, file.lines()), 1)
