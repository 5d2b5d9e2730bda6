"""The file formats, and how to recognise them by a file's name or first bytes."""

import re

from parasure.common.errors import DataError

SEPARATORS = {"csv": ",", "tsv": "\t"}
COMPRESSED = r"\.(?:gz|bz2|xz|zst)"  # the pattern of an extension that follows the format's
_WRITABLE = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx")
READABLE = (*_WRITABLE, ".json", ".txt", ".tab", ".arrow", ".feather")
DOCUMENTS = (".md", ".markdown", ".html", ".htm", ".docx", ".pdf")
GUIDE_TAB = "How to label"  # of a workbook from `parasure sample`. It holds no records
_SIGNATURES = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "xlsx",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",  # a stream
}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as a plain .xlsx file",
    b"%PDF-": "a PDF file. Give a table of pairs",
}


def extension_of(name: str) -> str:
    """Return a name's extension in lower case, ignoring one such as `.gz`, or "" if it has none."""
    _, point, extension = re.sub(f"{COMPRESSED}$", "", name.lower()).rpartition(".")
    return point + extension if point else ""


def has_table_extension(name: str) -> bool:
    """Return whether a file's name says that it is a table. A `.txt` file may be anything."""
    return extension_of(name) in set(READABLE) - {".txt"}


def format_of(name: str) -> str:
    """Return the format in which to write a file of this name, or raise `DataError`."""
    extension = extension_of(name)
    if extension not in _WRITABLE or re.search(rf"(?i)\.(parquet|xlsx){COMPRESSED}$", name):
        raise DataError(
            f"Can't tell the format of {name} from its name. Use one of: {', '.join(_WRITABLE)}. "
            "For a folder of Parquet parts, end the name with a slash."
        )
    return "jsonl" if extension == ".ndjson" else extension[1:]


def binary_format(name: str, start: bytes) -> str | None:
    """Return `parquet`, `xlsx` or `arrow` from a file's first bytes, or None for text.

    Raises `DataError` for a known format that can't be read, such as PDF.
    """
    for signature, problem in _REFUSED.items():
        if start.startswith(signature):
            raise DataError(f"{name} is {problem}.")
    return next((kind for magic, kind in _SIGNATURES.items() if start.startswith(magic)), None)
