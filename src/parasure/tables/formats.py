"""The file formats, and the names and first bytes that tell them."""

import os
from typing import Literal

from parasure.common.errors import DataError

Format = Literal["csv", "tsv", "jsonl", "parquet", "xlsx"]

SEPARATORS = {"csv": ",", "tsv": "\t"}
GZIP = b"\x1f\x8b"
_EXTENSIONS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
READABLE = (*_EXTENSIONS, ".json", ".txt", ".tab", ".arrow", ".feather")
_SIGNATURES = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "xlsx",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",  # a stream
}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as a plain .xlsx file",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"%PDF-": "a PDF file. Give a table of pairs",
}


def extension_of(name: str) -> str:
    """In lower case, and without `.gz`."""
    _, point, extension = name.lower().removesuffix(".gz").rpartition(".")
    return point + extension if point else ""


def format_of(path: str | os.PathLike[str]) -> Format:
    """The format in which to write a file of this name."""
    kind = _EXTENSIONS.get(extension_of(str(path)))
    if kind is None or (kind in ("parquet", "xlsx") and str(path).lower().endswith(".gz")):
        raise DataError(
            f"Can't tell the format of {path} from its name. Use one of: {', '.join(_EXTENSIONS)}. "
            "For a folder of Parquet parts, end the name with a slash."
        )
    return kind


def binary_format(name: str, start: bytes) -> str | None:
    """`parquet`, `xlsx` or `arrow` by a file's first bytes, or None for text."""
    for signature, what in _REFUSED.items():
        if start.startswith(signature):
            raise DataError(f"{name} is {what}.")
    return next((kind for first, kind in _SIGNATURES.items() if start.startswith(first)), None)
