"""What the two arguments of `parasure compare` stand for: texts, or files."""

import os
from collections.abc import Sequence
from pathlib import Path

from parasure.common.errors import DataError
from parasure.tables.documents.compared import has_extension


def texts_or_paths(arguments: Sequence[str]) -> list[str | Path]:
    """Take each argument that names a file or a pipe as a path, and any other as a text.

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
    for argument, is_file in zip(arguments, are_files, strict=True):
        is_one_word = len(argument.split()) == 1
        if not is_file and is_one_word + has_extension(argument) + any(are_files) >= 2:
            raise DataError(f"There is no file at {argument}. Check the path.")
    return [Path(a) if is_file else a for a, is_file in zip(arguments, are_files, strict=True)]
