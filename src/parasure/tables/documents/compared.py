"""The two things that `compare` takes: texts, or documents."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from parasure.common.errors import DataError
from parasure.tables.documents.document import Document
from parasure.tables.documents.reading import read_document
from parasure.tables.formats import DOCUMENTS, READABLE, extension_of
from parasure.tables.locations import Location
from parasure.tables.options import from_flags

Compared = str | os.PathLike[str] | Document  # a string is a text, and never a file's name

_NAMES = ("first text", "second text")


def compared_documents(given: Sequence[Compared], encoding: str | None) -> list[Document]:
    """Read each path, and take each string as a text.

    Raises:
        DataError: A file can't be read, or both strings name documents that exist.
    """
    encoding = from_flags(encoding=encoding).encoding
    if all(map(_names_a_document, given)):
        raise DataError(
            f"{given[0]} and {given[1]} are files. To compare what they hold, pass each as a "
            "`pathlib.Path`. To compare the names, use `parasure.score`."
        )
    return [_document(name, side, encoding) for name, side in zip(_NAMES, given, strict=True)]


def has_extension(text: str) -> bool:
    """Tell whether a text ends like the name of a document or a table."""
    return extension_of(text) in (*DOCUMENTS, *READABLE)


def _names_a_document(given: Compared) -> bool:
    # pathlib raises an error for a text that is too long for a name.
    return isinstance(given, str) and has_extension(given) and os.path.isfile(given)  # noqa: PTH113


def _document(name: str, given: Compared, encoding: str | None) -> Document:
    if isinstance(given, Document):
        return given
    if isinstance(given, str):
        return Document.of_text(name, given)
    if not isinstance(given, os.PathLike):
        raise DataError(f"The {name} is {given!r:.60}. Pass a string, or a document's path.")
    document = _read(Location.at(given), encoding)
    if not any(map(str.isalnum, document.text)):
        raise DataError(f"{given} has no text. Check the file.")
    return replace(document, path=Path(given).expanduser())


def _read(location: Location, encoding: str | None) -> Document:
    if (kind := location.kind()) in (None, "directory"):
        raise DataError(f"There is no file at {location}. Check the path.")
    if kind == "file":
        return read_document(location, encoding)
    with location.open() as pipe, tempfile.NamedTemporaryFile() as copy:  # a pipe is read only once
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        return replace(read_document(Location.at(copy.name), encoding), name=str(location))
