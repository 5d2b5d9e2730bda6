"""A Hugging Face data set as input: `hf://OWNER/NAME[@REVISION][/CONFIGURATION]`."""

import re
from pathlib import Path

from parasure.common.errors import DataError, first_line, is_full_disk
from parasure.tables.formats import READABLE, extension_of

_NAME = re.compile(r"hf://(?:datasets/)?([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/([^/*]+))?/?")


def names_a_data_set(location: object) -> bool:
    """Other `hf://` URLs name files, which fsspec reads."""
    found = _NAME.fullmatch(str(location))
    return found is not None and extension_of(found[3] or "") not in READABLE


def cached_split(location: str, split: str | None) -> list[Path]:
    """The Arrow files in which `datasets` keeps the split."""
    from datasets import load_dataset  # takes seconds

    found = _NAME.fullmatch(location)
    assert found
    try:
        splits = load_dataset(found[1], found[3], revision=found[2])
    except Exception as error:  # the Hub's errors share no base class with its client's
        if is_full_disk(error):
            raise
        raise DataError(
            f"Can't load {location} ({first_line(error)}). Check the connection and the name, "
            "which is hf://OWNER/NAME or hf://OWNER/NAME/CONFIGURATION."
        ) from error
    if split is None and len(splits) == 1:
        (split,) = splits
    if split not in splits:
        raise DataError(f"{location} has the splits {', '.join(splits)}. Choose one with --split.")
    return [Path(file["filename"]) for file in splits[split].cache_files]
