"""Resolving the paths, folders, globs, pipes and data sets that a user names to input files."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

import xxhash
from fsspec.utils import glob_translate

from parasure.common.console import say
from parasure.common.errors import DataError, DataWarning, ParameterError, first_line, is_full_disk
from parasure.tables.formats import DOCUMENTS, READABLE, extension_of
from parasure.tables.locations import Location, PathOrUrl, Source, is_url
from parasure.tables.readers.text_files import BLOCK
from parasure.tables.records import LONGEST_RECORD, too_long

_HUB_NAME = re.compile(r"hf://(?:datasets/)?([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/([^/*]+))?/?")
_ABOUT_OR_HIDDEN = re.compile(r"(?i)(^|/)([._]|readme|licen[cs]e|changelog|notice|contributing)")

# What to take from a folder. With `either`, it is whichever kind the folder has more of.
Wanted = Literal["tables", "documents", "either", "both"]


def _is_hub_data_set(location: object) -> bool:
    """Tell whether an `hf://` URL names a data set. Others name files, which fsspec reads."""
    match = _HUB_NAME.fullmatch(str(location))
    return match is not None and extension_of(match[3] or "") not in READABLE


def _cached_split(location: str, split: str | None) -> list[Path]:
    """Download a Hub data set, and return the Arrow files in which its split is cached."""
    from datasets import load_dataset  # takes seconds

    match = _HUB_NAME.fullmatch(location)
    assert match
    try:
        splits = load_dataset(match[1], match[3], revision=match[2])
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
    """One file to read."""

    location: Location
    label: str | None = None  # for the `source_file` column, if the input may be several files


def find_inputs(
    locations: Sequence[Source],
    split: str | None,
    output: Location,
    scratch: Path,
    wanted: Wanted = "tables",
) -> list[InputFile]:
    """Return the files that the `locations` name, in order.

    A pipe can be read only once, so it is copied into `scratch`. Raises `ParameterError` if
    `output` is an input, or would become one in a second run.
    """
    files: list[InputFile] = []
    for number, location in enumerate(locations):
        if location == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise DataError(
                    "Nothing is piped to standard input. Pipe the input in, or name a file."
                )
            _check_is_not(output, Path("/dev/stdin"))
            named = [_copied(sys.stdin.buffer, scratch / f"input-{number}", "standard input")]
        elif _is_hub_data_set(location):
            paths = _cached_split(str(location), split)
            named = [InputFile(replace(Location.at(path), shown=str(location))) for path in paths]
        elif split:
            raise ParameterError(f"{location} is no Hub data set, so leave out --split.")
        else:
            copy = scratch / f"input-{number}"
            named = _files_at(Location.at(location), output, copy, wanted)
        files += [
            replace(file, label=str(file.location)) if len(locations) > 1 else file
            for file in named
        ]
    return files


def check_exist(sources: Sequence[PathOrUrl]) -> None:
    """Refuse a mistyped path before a model is loaded, which can take minutes."""
    for source in sources:
        if source != "-" and not is_url(source):
            _check_is_there(location := Location.at(source), location.kind())


def check_apart(files: Sequence[InputFile], output: Location) -> None:
    """Raise `ParameterError` if writing `output` would replace one of the files."""
    for file in files:
        if file.location.is_within(output):
            raise _overwrites_input(output)
        if file.location.local:
            _check_is_not(output, file.location.local)


def files_in(folder: Location, wanted: Wanted = "tables") -> list[InputFile]:
    """Return the wanted files in or below a folder, sorted by name.

    Text files go with either kind, and a file such as a README doesn't count as a document.
    """
    files = [InputFile(folder / name, name) for name in folder.files()]
    names = [str(file.label) for file in files]
    kinds = [extension_of(name) for name in names if not _ABOUT_OR_HIDDEN.search(name)]
    tables = sum(kind in READABLE and kind != ".txt" for kind in kinds)
    documents = sum(kind in DOCUMENTS for kind in kinds)
    has_lists = any(extension_of(name) in READABLE for name in names)
    if wanted == "either" or (wanted == "both" and not documents):
        wanted = "documents" if documents > tables or not has_lists else "tables"
    by_kind = {"tables": READABLE, "documents": (*DOCUMENTS, ".txt")}
    extensions = by_kind.get(wanted, (*READABLE, *DOCUMENTS))
    if readable := _without_hidden(folder, files, extensions):
        return readable
    raise DataError(f"{folder} holds no {', '.join(extensions)} file. Name the files, or a glob.")


def content_hash(files: Sequence[InputFile]) -> str:
    """Hash all that reading the files depends on: their bytes, labels and extensions."""
    whole = xxhash.xxh3_128()
    for file in files:
        content = xxhash.xxh3_128()
        with file.location.open() as opened:
            while block := opened.read(BLOCK):
                content.update(block)
        whole.update(
            ascii((file.label, extension_of(file.location.name), content.digest())).encode()
        )
    return whole.hexdigest()


def _files_at(location: Location, output: Location, copy: Path, wanted: Wanted) -> list[InputFile]:
    kind = location.kind()
    if kind == "other" and location.local:
        with location.open() as pipe:
            return [_copied(pipe, copy, str(location))]
    _check_is_there(location, kind)
    # The first run would work, and the second would score the first one's results.
    inside = kind == "directory" and output.is_within(location)
    if inside or (kind is None and re.fullmatch(glob_translate(location.url), output.url)):
        raise ParameterError(f"{output} would be part of the input, {location}. Put it elsewhere.")
    if kind is None:
        files = _glob(location)
    else:
        files = files_in(location, wanted) if kind == "directory" else [InputFile(location)]
    check_apart(files, output)
    return files


def _check_is_there(location: Location, kind: str | None) -> None:
    if kind is None and not re.search(r"[*?\[]", location.path):
        raise DataError(f"There is no file at {location}. Check the path.")


def _glob(pattern: Location) -> list[InputFile]:
    start = len(re.split(r"[*?\[]", pattern.path)[0].rpartition("/")[0]) + 1
    files = [InputFile(location, location.path[start:]) for location in pattern.matches()]
    if not (files := _without_hidden(pattern, files, None)):
        raise DataError(f"There is no file at {pattern}, and none matches it. Check the path.")
    return files


def _without_hidden(
    source: Location, files: list[InputFile], extensions: Sequence[str] | None
) -> list[InputFile]:
    """Drop hidden files, Excel's lock files and Spark's metadata, which starts with `_`."""
    chosen = []
    others = []
    for file in files:
        name = str(file.label)
        if not re.search(r"(^|/)(\.|~\$|_SUCCESS$)", name):
            if (not extensions or extension_of(name) in extensions) and not re.search(
                "(^|/)_", name
            ):
                chosen.append(file)
            else:
                others.append(name)
    if chosen and others:
        say(
            f"{source}: leaving out {others[0]} and {len(others) - 1:,} more. Name any to read it.",
            DataWarning,
        )
    return chosen


def _copied(stream: IO[bytes], path: Path, name: str) -> InputFile:
    unbroken = 0  # bytes since anything that could end a record
    with path.open("wb") as copy:
        while block := stream.read(BLOCK):
            unbroken = 0 if any(end in block for end in b"\n\r}]") else unbroken + len(block)
            if unbroken > 4 * LONGEST_RECORD:  # a character takes up to 4 bytes
                raise too_long(f"A line of {name}")
            copy.write(block)
    return InputFile(replace(Location.at(path), shown=name))


def _check_is_not(output: Location, path: Path) -> None:
    if output.local and output.local.exists() and path.exists() and output.local.samefile(path):
        raise _overwrites_input(output)


def _overwrites_input(output: Location) -> ParameterError:
    return ParameterError(f"{output} is the input itself. Give another output path.")
