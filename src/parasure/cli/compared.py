"""What the two arguments of `parasure compare` stand for: texts, or documents."""

import os
from collections.abc import Sequence

from parasure.common.errors import DataError, ParameterError
from parasure.tables.documents.document import Document
from parasure.tables.documents.reading import read_document
from parasure.tables.formats import DOCUMENTS, extension_of
from parasure.tables.locations import Location

_NAMES = ("first text", "second text")


def compared_documents(arguments: Sequence[str], encoding: str | None) -> list[Document]:
    """Read each argument that names a file, and take any other as a text.

    Raises:
        DataError: An argument looks like the name of a document, and there is no such file.
    """
    is_file = [os.path.isfile(argument) for argument in arguments]  # noqa: PTH113 (never raises)
    documents = []
    for name, argument, exists in zip(_NAMES, arguments, is_file, strict=True):
        is_one_word = len(argument.split()) == 1
        has_extension = extension_of(argument) in (*DOCUMENTS, ".txt")
        if exists:
            documents.append(read_document(Location.at(argument), encoding))
            if not any(map(str.isalnum, documents[-1].text)):
                raise DataError(f"{argument} has no text. Check the file.")
        elif (is_one_word and (has_extension or any(is_file))) or (has_extension and any(is_file)):
            raise DataError(f"There is no file at {argument}. Check the path.")
        else:
            documents.append(Document.of_text(name, argument))
    return documents


def check_page_is_new(page: Location, arguments: Sequence[str]) -> None:
    """Raise `ParameterError` if the page would replace a document that is compared."""
    for argument in filter(os.path.isfile, arguments):
        if page.local and page.local.exists() and page.local.samefile(argument):
            raise ParameterError(f"{page} is the input itself. Give another output path.")
