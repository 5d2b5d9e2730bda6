"""The file formats, told by extension."""

from pathlib import Path
from typing import Literal

from parasure.common.errors import DataError

Format = Literal["csv", "tsv", "jsonl", "parquet"]

SEPARATORS = {"csv": ",", "tsv": "\t"}
_EXTENSIONS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in _EXTENSIONS:
        raise DataError(
            f"Can't tell the format of {path} from its name. Use one of: {', '.join(_EXTENSIONS)}."
        )
    return _EXTENSIONS[path.suffix.lower()]
