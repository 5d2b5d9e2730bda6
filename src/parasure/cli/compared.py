"""What the two arguments of `parasure compare` stand for: texts, or documents."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace

from parasure.common.errors import DataError, ParameterError
from parasure.tables.documents.document import Document
from parasure.tables.documents.reading import read_document
from parasure.tables.formats import DOCUMENTS, READABLE, extension_of
from parasure.tables.locations import Location

_NAMES = ("first text", "second text")


def compared_documents(arguments: Sequence[str], encoding: str | None) -> list[Document]:
    """Read each argument that names a file or a pipe, and take any other as a text.

    Raises:
        DataError: An argument looks like the name of a document, and there is no such file.
    """
    # Unlike pathlib's, these functions don't raise an error for a text that is too long for a name.
    exist, are_folders = ([*map(test, arguments)] for test in (os.path.exists, os.path.isdir))
    are_files = [
        exists and not is_folder for exists, is_folder in zip(exist, are_folders, strict=True)
    ]
    if all(exist) and any(are_folders):
        raise DataError(
            f"{arguments[are_folders.index(True)]} is a folder. Name two files, or compare whole "
            "folders with `parasure mine OLD --against NEW`."
        )
    documents = []
    for name, argument, is_file in zip(_NAMES, arguments, are_files, strict=True):
        is_one_word = len(argument.split()) == 1
        has_extension = extension_of(argument) in (*DOCUMENTS, *READABLE)
        if is_file:
            documents.append(_read(argument, encoding))
            if not any(map(str.isalnum, documents[-1].text)):
                raise DataError(f"{argument} has no text. Check the file.")
        elif is_one_word + has_extension + any(are_files) >= 2:
            raise DataError(f"There is no file at {argument}. Check the path.")
        else:
            documents.append(Document.of_text(name, argument))
    return documents


def check_page_is_new(page: Location, arguments: Sequence[str]) -> None:
    """Raise `ParameterError` if the page would replace a document that is compared."""
    for argument in filter(os.path.isfile, arguments):
        if page.local and page.local.exists() and page.local.samefile(argument):
            raise ParameterError(f"{page} is the input itself. Give another output path.")


def _read(path: str, encoding: str | None) -> Document:
    location = Location.at(path)
    if location.kind() != "other":
        return read_document(location, encoding)
    with location.open() as pipe, tempfile.NamedTemporaryFile() as copy:  # a pipe is read only once
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        return replace(read_document(Location.at(copy.name), encoding), name=path)
