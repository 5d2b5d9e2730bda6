"""From what a user names as input to the files that hold it."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import xxhash
from fsspec.utils import glob_translate

from parasure.common.console import say
from parasure.common.errors import DataError, ParameterError, first_line, is_full_disk
from parasure.tables.formats import READABLE, extension_of
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.readers.text_files import BLOCK
from parasure.tables.records import LONGEST_RECORD, too_long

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


@dataclass(frozen=True)
class InputFile:
    place: Location
    label: str | None = None  # tells it from the others, where there may be several


def find_inputs(
    locations: Sequence[PathOrUrl | Location], split: str | None, output: Location, scratch: Path
) -> list[InputFile]:
    """In order. What can be read only once is copied into `scratch`."""
    files: list[InputFile] = []
    for number, location in enumerate(locations):
        if location == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise DataError(
                    "Nothing is piped to standard input. Pipe the input in, or name a file."
                )
            _check_is_not(output, Path("/dev/stdin"))
            found = [_copied(sys.stdin.buffer, scratch / f"input-{number}", "standard input")]
        elif names_a_data_set(location):
            paths = cached_split(str(location), split)
            found = [InputFile(replace(Location.at(path), shown=str(location))) for path in paths]
        elif split:
            raise ParameterError(f"{location} is no Hub data set, so leave out --split.")
        else:
            found = _files_at(Location.at(location), output, scratch / f"input-{number}")
        files += [
            replace(file, label=str(file.place)) if len(locations) > 1 else file for file in found
        ]
    return files


def check_apart(files: Sequence[InputFile], output: Location) -> None:
    for file in files:
        if file.place.is_within(output):
            raise _is_the_input(output)
        if file.place.local:
            _check_is_not(output, file.place.local)


def files_in(folder: Location) -> list[InputFile]:
    files = [InputFile(folder / name, name) for name in folder.files()]
    if known := _chosen(folder, files, lambda name: extension_of(name) in READABLE):
        return known
    raise DataError(f"{folder} holds no {', '.join(READABLE)} file. Name the files, or a glob.")


def content_hash(files: Sequence[InputFile]) -> str:
    """Of all that reading depends on: the bytes, and what the names say."""
    whole = xxhash.xxh3_128()
    for file in files:
        content = xxhash.xxh3_128()
        with file.place.open() as opened:
            for block in iter(partial(opened.read, BLOCK), b""):
                content.update(block)
        whole.update(ascii((file.label, extension_of(file.place.name), content.digest())).encode())
    return whole.hexdigest()


def _files_at(place: Location, output: Location, copy: Path) -> list[InputFile]:
    kind = place.kind()
    if kind == "other" and place.local:
        with place.open() as pipe:
            return [_copied(pipe, copy, str(place))]
    if kind is None and not re.search(r"[*?\[]", place.path):
        raise DataError(f"There is no file at {place}. Check the path.")
    # The first run would work, and the second would score the first one's results.
    inside = kind == "directory" and output.is_within(place)
    if inside or (kind is None and re.fullmatch(glob_translate(place.url), output.url)):
        raise ParameterError(f"{output} would be part of the input, {place}. Put it elsewhere.")
    files = files_in(place) if kind == "directory" else [InputFile(place)] if kind else _glob(place)
    check_apart(files, output)
    return files


def _glob(pattern: Location) -> list[InputFile]:
    start = len(re.split(r"[*?\[]", pattern.path)[0].rpartition("/")[0]) + 1
    files = [InputFile(place, place.path[start:]) for place in pattern.matches()]
    if not (files := _chosen(pattern, files, lambda _: True)):
        raise DataError(f"There is no file at {pattern}, and none matches it. Check the path.")
    return files


def _chosen(
    where: Location, files: list[InputFile], fits: Callable[[str], bool]
) -> list[InputFile]:
    """Without hidden files, Excel's lock files and Spark's own, which start with `_`."""
    chosen, others = [], []
    for file in files:
        name = str(file.label)
        if not re.search(r"(^|/)(\.|~\$|_SUCCESS$)", name):
            if fits(name) and not re.search("(^|/)_", name):
                chosen.append(file)
            else:
                others.append(name)
    if chosen and others:
        say(f"{where}: leaving out {others[0]} and {len(others) - 1:,} more. Name any to read it.")
    return chosen


def _copied(stream: IO[bytes], path: Path, name: str) -> InputFile:
    unbroken = 0  # since anything that could end a record; UTF-8 takes up to 4 bytes a character
    with path.open("wb") as copy:
        for block in iter(partial(stream.read, BLOCK), b""):
            unbroken = 0 if any(end in block for end in b"\n\r}]") else unbroken + len(block)
            if unbroken > 4 * LONGEST_RECORD:
                raise too_long(f"A line of {name}")
            copy.write(block)
    return InputFile(replace(Location.at(path), shown=name))


def _check_is_not(output: Location, path: Path) -> None:
    if output.local and output.local.exists() and path.exists() and output.local.samefile(path):
        raise _is_the_input(output)


def _is_the_input(output: Location) -> ParameterError:
    return ParameterError(f"{output} is the input itself. Give another output path.")
